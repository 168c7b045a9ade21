import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad.nn import datasets

CLASSIFIED = [datasets.xor, datasets.moons, datasets.circles, datasets.spirals, datasets.blobs]


@pytest.mark.parametrize("make", [*CLASSIFIED, datasets.curve, datasets.digits])
def test_a_seed_fixes_the_data_and_disturbs_nothing_else(make):
    def drawn(**seed):
        return [x.tolist() for x in make(11, noise=0.1, **seed)]

    cg.manual_seed(5)
    unseeded = drawn()
    cg.manual_seed(5)
    assert drawn(seed=0) == drawn(seed=0) != drawn(seed=1)
    assert drawn() == unseeded != drawn()


@pytest.mark.parametrize("make", CLASSIFIED)
def test_shapes_and_balance(make):
    X, y = make(61)
    assert (X.shape, X.dtype, y.shape, y.dtype) == ((61, 2), cg.float64, (61,), cg.int64)
    assert np.ptp(np.bincount(y.data)) <= 1
    with pytest.raises(ValueError, match="n must be at least 1, not 0"):
        make(0)
    with pytest.raises(ValueError, match="noise must be"):
        make(10, -1)


def test_the_shapes_without_noise():
    assert [x.tolist() for x in datasets.xor()] == [[[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]]
    X, y = datasets.circles(20, 0, factor=0.3)
    np.testing.assert_allclose(X.norm(dim=1), np.where(y.data, 0.3, 1))
    X, y = datasets.blobs(6, 0, centers=[[0, 0, 0], [1, 1, 1]])
    assert (y[:, None] == X).all()
    X, y = datasets.spirals(30, 0, classes=3, turns=0)
    np.testing.assert_allclose(
        np.arctan2(X.data[:, 1], X.data[:, 0]) % (2 * np.pi), y * np.pi / 1.5
    )
    X, y = datasets.curve(3, 0, function=lambda x: x * x + 1, interval=(-2, 4))
    assert (X.tolist(), y.tolist()) == ([[-2], [1], [4]], [5, 2, 17])


def test_the_moons_are_those_of_scikit_learn():
    from sklearn.datasets import make_moons

    ours, theirs = [x.numpy() for x in datasets.moons(40, 0)], make_moons(40)
    tables = [sorted(np.column_stack(data).round(9).tolist()) for data in (ours, theirs)]
    assert tables[0] == tables[1]


def test_noise_is_a_standard_deviation():
    X, y = datasets.curve(2000, 0.3, seed=0)
    assert (y - datasets.wave(X[:, 0])).std().item() == pytest.approx(0.3, rel=0.05)


def test_digits_are_balanced_images_from_black_to_white():
    X, y = datasets.digits(43, seed=0)
    assert (X.shape, X.dtype, y.shape, y.dtype) == ((43, 1, 16, 16), cg.float64, (43,), cg.int64)
    assert (X.min(), X.max()) == (0, 1)
    assert sorted(np.bincount(y.data)) == [4] * 7 + [5] * 3


def test_each_digit_has_the_ink_of_its_label():
    X, y = datasets.digits(100, 0, fonts="DejaVuSans", seed=0)
    ink = np.array([datasets.glyph(digit, "DejaVuSans").mean().item() for digit in range(10)])
    np.testing.assert_allclose(X.mean(dim=(1, 2, 3)), ink[y.data], rtol=0.06)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: datasets.glyph(10), "one digit or letter, not 10"),
        (lambda: datasets.glyph("a", "Arial"), "no font 'Arial'. It has DejaVuSans, "),
        (lambda: datasets.glyph("中"), "DejaVuSans-Bold has no '中'"),
        (lambda: datasets.digits(fonts=[]), "at least one name"),
        (lambda: datasets.digits(0), "n must be at least 1"),
    ],
)
def test_digits_that_cannot_be_drawn_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
