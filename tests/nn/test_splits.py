import numpy as np
import pandas as pd
import pytest

from chalkgrad.nn import features
from chalkgrad.nn import functional as F

X, Y = np.arange(23)[:, None], np.arange(23)


@pytest.mark.parametrize(("validation", "size"), [(0.3, 7), (5, 5)])
def test_a_split_keeps_pairs_together_and_loses_nothing(validation, size):
    table = pd.DataFrame({"x": Y, "y": Y}, index=Y[::-1])
    (X_train, y_train), (X_val, y_val) = features.split(table[["x"]], table.y, validation, seed=0)
    assert len(y_val) == size
    assert X_train[:, 0].tolist() + X_val[:, 0].tolist() == y_train.tolist() + y_val.tolist()
    assert sorted(y_train.tolist() + y_val.tolist()) == Y.tolist()
    assert y_val.tolist() == features.split(X, Y, validation, seed=0)[1][1].tolist()
    assert y_val.tolist() != features.split(X, Y, validation, seed=1)[1][1].tolist()
    assert features.split(X, Y, validation, shuffle=False)[1][1].tolist() == Y[-size:].tolist()


@pytest.mark.parametrize("stratify", [False, True])
def test_each_example_is_held_out_once(stratify):
    folds = list(features.k_fold(X, Y, 5, seed=0, stratify=stratify))
    held = [y_val.tolist() for _, (_, y_val) in folds]
    assert sorted(map(len, held)) == [4, 4, 5, 5, 5]
    assert sorted(np.concatenate(held)) == Y.tolist()
    for (_, y_train), (_, y_val) in folds:
        assert sorted(y_train.tolist() + y_val.tolist()) == Y.tolist()


def test_stratified_parts_keep_the_shares_of_the_classes():
    points, labels = np.zeros((100, 1)), [0] * 90 + [1] * 10
    parts = [features.split(points, labels, 0.2, seed=0, stratify=True)]
    parts += features.k_fold(points, labels, 5, seed=0, stratify=True)
    assert [y_val.sum().item() for _, (_, y_val) in parts] == [2] * 6


def test_cross_validation_finds_the_degree():
    x = np.linspace(-1, 1, 12)[:, None]
    y = x[:, 0] ** 2 + np.random.default_rng(0).normal(0, 0.05, 12)

    def mean_error(degree):
        def error(X_train, y_train, X_val, y_val):
            theta = np.linalg.lstsq(features.polynomial(X_train, degree), y_train)[0]
            return F.mse_loss(features.polynomial(X_val, degree) @ theta, y_val)

        return features.cross_validate(error, x, y, 4, seed=0).mean()

    assert min([1, 2, 8], key=mean_error) == 2


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: features.split(X, Y[1:]), r"\(23, 1\) and \(22,\)"),
        (lambda: features.split(X, Y, 0.001), "holds out 0 of 23"),
        (lambda: features.split(X, Y, 1.5), r"from 0 to 1, not 1\.5"),
        (lambda: features.k_fold(X, Y, 24), "23 examples"),
        (lambda: features.k_fold(X, Y, 1), "at least 2"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
