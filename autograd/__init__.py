"""Record, differentiate and check. `docs/source.md` gives the order in which to read it."""

import sys

from chalkgrad.autograd import old_pickles
from chalkgrad.autograd.custom import elementwise, structural
from chalkgrad.autograd.functions import counting  # noqa: F401  It adds methods too.
from chalkgrad.autograd.mode import enable_grad, no_grad
from chalkgrad.autograd.pytorch import aliases, functional, missing  # noqa: F401
from chalkgrad.autograd.pytorch.derivatives import (
    Variable,
    backward,
    grad,
    gradcheck,
    gradgradcheck,
)
from chalkgrad.autograd.pytorch.function import Function
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors import extremes  # noqa: F401  It adds Tensor.max and Tensor.min.
from chalkgrad.autograd.transforms.derivatives import hessian, jacobian, jvp, value_and_grad
from chalkgrad.autograd.value import Value

# These two go by the methods that Tensor has, so they come once it has them all.
from chalkgrad.autograd.pytorch import in_place, arrays as _arrays  # noqa: F401  # isort: skip

__all__ = [
    "Function",
    "Tensor",
    "Value",
    "Variable",
    "backward",
    "elementwise",
    "enable_grad",
    "functional",
    "grad",
    "gradcheck",
    "gradgradcheck",
    "hessian",
    "jacobian",
    "jvp",
    "no_grad",
    "structural",
    "value_and_grad",
]

sys.modules[f"{__name__}.functional"] = functional  # so that it can be imported from here
missing.explain_module(__name__, "autograd")
missing.explain_module(functional.__name__, "autograd.functional")
missing.explain_class(
    Tensor,
    "Tensor",
    "backward clone contiguous double float long new_tensor norm numpy softmax to",
)
old_pickles.forward("chalkgrad.autograd", old_pickles.MOVED_IN_AUTOGRAD)
