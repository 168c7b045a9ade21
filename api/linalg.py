"""Linear algebra under PyTorch's names. Each function takes one matrix or a batch of them."""

from numpy.linalg import LinAlgError

from chalkgrad.autograd.functions.decompositions import eigh, svd
from chalkgrad.autograd.functions.distances import norm, vector_norm
from chalkgrad.autograd.functions.least_squares import lstsq
from chalkgrad.autograd.ops.inverses import det, inv, pinv, solve
from chalkgrad.autograd.pytorch.aliases import with_other_keywords as _with_other_keywords
from chalkgrad.autograd.pytorch.missing import explain_module as _explain_module

__all__ = [
    "LinAlgError",
    "det",
    "eigh",
    "inv",
    "lstsq",
    "norm",
    "pinv",
    "solve",
    "svd",
    "vector_norm",
]

globals().update(_with_other_keywords(globals(), __name__))
_explain_module(__name__, "linalg")
