"""A user's rule may work only on numbers, if it calls `math` or has an `if`. Record it whole."""

from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.errors import CompileError
from chalkgrad.autograd.compiler.recorder import active
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.op import Elementwise, Function, Op, Structural


def recordable(op: Op) -> Op:
    """A twin of the op, whose rules can all run on nodes."""
    twin = object.__new__(type(op))
    vars(twin).update(vars(op))
    twin.rules = tuple(_recordable(op, rule) if callable(rule) else rule for rule in op.rules)
    return twin


def _recordable(op: Op, rule: Function) -> Function:
    def run(*args: Operand, **params: Any) -> Operand:
        try:
            return rule(*args, **params)
        except Exception:
            if recorder := active.get():
                recorder.refusal = None
            return _as_op(op, rule, len(args))(*args, **params)

    return run


def _as_op(op: Op, rule: Function, inputs: int) -> Function:
    """An op whose forward function is the rule, so that each replay calls it on numbers."""

    def no_rule(*args: Operand, **params: Any) -> Operand:
        raise CompileError(
            f"cannot compile a second derivative of {op.name}, whose rule works only on plain"
            " numbers. Write the rule with operators and chalkgrad's functions"
        )

    def on_arrays(*args: Any) -> Any:
        out = args[-1]
        return np.broadcast_to(rule(*args), np.shape(out)).astype(np.result_type(out, 1.0))

    name, rules = f"{op.name}_rule", [no_rule] * inputs
    if isinstance(op, Elementwise):
        return Elementwise(name, on_arrays, *rules, on_floats=rule, built_in=False)
    return Structural(name, rule, *rules, built_in=False)
