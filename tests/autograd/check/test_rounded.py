"""Answers that were rounded by hand, and submissions that are no gradient at all."""

import math

import numpy as np
import pytest

import chalkgrad as cg


def check(f, inputs, gradient, **options):
    return cg.gradcheck(f, inputs, False, gradient=gradient, **options)


@pytest.mark.parametrize("decimals", [0, 1, 3, 6])
@pytest.mark.parametrize("size", [1e-4, 1.0, 300.0])
def test_one_unit_in_the_last_place_passes_and_more_fails(decimals, size):
    x, unit = np.random.default_rng(0).normal(size=20), 10.0**-decimals
    right = size * np.cos(x)

    def f(x):
        return size * np.sin(x).sum()

    assert check(f, x, right.round(decimals), decimals=decimals)
    assert check(f, x, right - 0.9 * unit, decimals=decimals)
    wrong = right.round(decimals)
    wrong[17] += 3 * unit
    report = check(f, x, wrong, decimals=decimals)
    assert report.status == "failed" and [x.index for x in report.problems] == [(17,)]


def test_exactly_one_unit_off_and_a_slope_of_zero():
    assert check(lambda x: x / 4, 1.0, 0.251, decimals=3)
    assert check(lambda x: x / 4, 1.0, 0.2512, decimals=3).status == "failed"
    assert check(lambda x: np.cos(x).sum(), np.zeros(12), np.zeros(12), decimals=3)
    assert check(math.cos, 0.0, math.nan, decimals=3).status == "failed"
    assert check(math.sin, 1.0, lambda x: round(math.cos(x), 3), decimals=3)
    assert check(math.sin, 1.0, 0.54, decimals=3).entries[0].note == ""


def test_a_kink_stays_inconclusive_among_many_rounded_answers():
    x = np.append(np.linspace(0.1, 1, 12), 0.0)
    report = check(lambda x: np.abs(np.sin(x)).sum(), x, np.cos(x).round(3), decimals=3)
    assert report.status == "inconclusive" and "kink" in report.reason


@pytest.mark.parametrize("decimals", [None, 3])
@pytest.mark.parametrize(
    ("gradient", "words"),
    [
        (None, "gave None"),
        (lambda W, b: None, "gave None"),
        ("0.25", "gave '0.25'"),
        ((np.array([["a"] * 3] * 2), 1), "must give numbers"),
        ((np.ones((2, 3)), 1j), "must give numbers"),
        ((np.ones((2, 3)), 10**400), "must give numbers"),
        ({1, 2}, "must give numbers"),
        (1, "each of W, b"),
        ([], "gave 0"),
        ({"W": np.ones((2, 3)), "c": 1}, "for W, c"),
        ((np.ones((3, 2)), 1), "not (3, 2). It seems to be transposed"),
        (([[1, 1, 1], [1]], 1), "different lengths"),
        (lambda W, b: 1 / 0, "raised ZeroDivisionError"),
        (lambda W: W, "raised TypeError"),
    ],
)
def test_a_malformed_submission_is_a_failed_answer(gradient, words, decimals):
    arguments = lambda W, b: W.sum() + b, (np.ones((2, 3)), 1.0)
    report = check(*arguments, gradient, decimals=decimals)
    assert report.status == "failed" and words in report.reason and repr(report)
    with pytest.raises(cg.GradcheckError):
        cg.gradcheck(*arguments, gradient=gradient, decimals=decimals)


@pytest.mark.parametrize("decimals", [None, 3])
def test_a_square_matrix_the_wrong_way_round_is_called_transposed(decimals):
    A = np.array([[1.0, 2.0], [3.0, 4.0]])
    assert "transposed" in check(lambda W: (A * W).sum(), A, A.T, decimals=decimals).reason
    assert "transposed" not in check(lambda W: (A * W).sum(), A, -A, decimals=decimals).reason
