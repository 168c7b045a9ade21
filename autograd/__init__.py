"""Record, differentiate and check. `docs/source.md` gives the order in which to read it."""

from chalkgrad.autograd.custom import elementwise, structural
from chalkgrad.autograd.recording import enable_grad, no_grad
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.transforms import grad, hessian, jacobian, jvp, value_and_grad
from chalkgrad.autograd.value import Value

__all__ = [
    "Tensor",
    "Value",
    "elementwise",
    "enable_grad",
    "grad",
    "hessian",
    "jacobian",
    "jvp",
    "no_grad",
    "structural",
    "value_and_grad",
]
