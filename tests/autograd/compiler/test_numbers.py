"""Numbers at the edges of their types come out of a kernel as they come out of NumPy."""

import numpy as np
import pytest
from kernel_cases import assert_case_replays, whole_numbers
from replays import assert_replays

import chalkgrad as cg


@pytest.mark.parametrize("huge", [2**63, 2**64 - 1, -(2**63) - 1, 10**30])
def test_whole_numbers_beyond_int64(huge):
    def function(x, i, v):
        return x * huge, x < huge, i < huge, i == huge, i / huge, v * huge

    assert_replays(function, [cg.tensor([-1.5, 2.0]), cg.tensor([-1, 2**63 - 1]), cg.Value(2.0)])


def test_a_constant_keeps_the_signs_of_its_zeros():
    assert_replays(lambda x: cg.atan2(np.array([0.0, -0.0]), x), [cg.tensor([-1.0, -1.0])])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "f", [cg.expm1, cg.log1p, cg.tanh, lambda x: x % 2, lambda x: x % -2, lambda x: x // 2]
)
def test_a_zero_result_has_numpy_s_sign(f, dtype):
    x = cg.tensor([0.0, -0.0, 0.5, -0.5, 4.0], dtype)
    compiled = assert_replays(f, [x])
    assert np.signbit(compiled(x).numpy()).tolist() == np.signbit(f(x).numpy()).tolist()


def test_masks_that_are_added_at_one_place_stay_true():
    def function(mask, index):
        return cg.scatter_add(cg.zeros_like(mask), 0, index, mask)

    assert_replays(function, [cg.tensor([True, True, False]), cg.tensor([0, 0, 1])])


def test_a_window_of_nothing_but_padding_has_its_largest_at_0():
    def places(x):
        return cg.nn.functional.max_pool1d(x, 2, 1, padding=1, dilation=3, return_indices=True)[1]

    assert_replays(places, [cg.tensor([[[1.0, 2.0]]])])


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i4", "u8", ">i4", "f2", ">f8"])
def test_arrays_of_dtypes_that_tensors_lack(dtype):
    x, fixed = cg.randn(37), np.arange(90, 127).astype(dtype)
    assert_replays(lambda a: (x * a + x * fixed, cg.tensor(a) * 3, cg.sum(a)), [fixed[::-1]])


@pytest.mark.parametrize("seed", range(40))
def test_random_arithmetic_on_masks_and_integers(seed):
    assert_case_replays(whole_numbers, seed)
