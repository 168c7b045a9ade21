"""The home of `utils.data`, which has datasets and the DataLoader, as in PyTorch."""

from chalkgrad.autograd.pytorch.missing import explain_module
from chalkgrad.utils import data

__all__ = ["data"]

explain_module(__name__, "utils")
