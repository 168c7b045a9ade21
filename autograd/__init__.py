"""Record, differentiate and check. `docs/source.md` gives the order in which to read it."""

from chalkgrad.autograd import old_pickles
from chalkgrad.autograd.custom import elementwise, structural
from chalkgrad.autograd.mode import enable_grad, no_grad
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors import extremes  # noqa: F401  It adds Tensor.max and Tensor.min.
from chalkgrad.autograd.transforms.derivatives import grad, hessian, jacobian, jvp, value_and_grad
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

old_pickles.forward("chalkgrad.autograd", old_pickles.MOVED_IN_AUTOGRAD)
