"""Make each elementwise op of one input a method, so that f(x) can also be written x.f()."""

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.op import NO_PARAMS, OPS, Elementwise
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value, operator_for


def unary_ops() -> list[Elementwise]:
    """The public elementwise ops of one input."""
    elementwise = [op for op in OPS.values() if isinstance(op, Elementwise) and op.name[0] != "_"]
    return [op for op in elementwise if len(op.rules) == 1 and not op.variadic]


def add_method(op: Elementwise) -> None:
    apply = operator_for(op) if op.differentiable else op

    def of_value(self: Value) -> Operand:
        return apply(self)

    def of_tensor(self: Tensor) -> Operand:
        return self._record(op, (self,), NO_PARAMS)

    for kind, method in ((Value, of_value), (Tensor, of_tensor)):
        method.__name__, method.__doc__ = op.name, op.__doc__
        setattr(kind, op.name, method)


for _op in unary_ops():
    add_method(_op)
