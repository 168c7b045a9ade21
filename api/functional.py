"""The tensor functions that PyTorch also keeps in `torch.functional`. F is `nn.functional`."""

from chalkgrad import cdist, einsum, meshgrid, norm, split, unique

__all__ = ["cdist", "einsum", "meshgrid", "norm", "split", "unique"]
