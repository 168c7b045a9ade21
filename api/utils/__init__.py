"""The home of `utils.data`, which has datasets and the DataLoader, as in PyTorch."""

from chalkgrad.utils import data

__all__ = ["data"]
