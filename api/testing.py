"""Assertions about tensors, under PyTorch's names."""

from chalkgrad.autograd.pytorch.testing import assert_close

__all__ = ["assert_close"]
