"""`torch.testing`: assert that two results agree."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import float32, numbers_of


def assert_close(
    actual: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    msg: str | None = None,
) -> None:
    """Assert that the shapes agree, and that |actual − expected| ≤ atol + rtol·|expected|.

    Lists, tuples and dicts are compared item by item. The dtypes may differ.
    """
    if isinstance(expected, Mapping | list | tuple):
        keys = expected.keys() if isinstance(expected, Mapping) else range(len(expected))
        if keys != (actual.keys() if isinstance(actual, Mapping) else range(len(actual))):
            raise AssertionError(msg or "the two have different lengths or keys")
        for key in keys:
            assert_close(
                actual[key], expected[key], rtol=rtol, atol=atol, equal_nan=equal_nan, msg=msg
            )
        return
    a, b = np.asarray(numbers_of(actual)), np.asarray(numbers_of(expected))
    if a.shape != b.shape:
        raise AssertionError(msg or f"the shapes differ: {a.shape} and {b.shape}")
    usual = (1.3e-6, 1e-5) if float32 in (a.dtype, b.dtype) else (1e-7, 1e-7)
    if "f" not in (a.dtype.kind, b.dtype.kind):
        usual = (0, 0)
    rtol, atol = usual[0] if rtol is None else rtol, usual[1] if atol is None else atol
    np.testing.assert_allclose(a, b, rtol, atol, equal_nan, msg or "")
