"""Record the rules of a user's op.

A rule that calls `math` or has an `if` works only on numbers, and fails on nodes. Such a rule is
recorded as one op, which each replay calls.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.errors import CompileError
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.op import Elementwise, Function, Op
from chalkgrad.autograd.ops.structural import Structural


def with_rules_on_nodes(op: Op, forgiving: Callable[[], AbstractContextManager[None]]) -> Op:
    """A copy of the op, whose rules can all run on nodes."""

    def on_nodes(rule: Function) -> Function:
        def run(*args: Operand, **params: Any) -> Operand:
            try:
                with forgiving():
                    return rule(*args, **params)
            except Exception:
                return _as_op(op, rule, len(args))(*args, **params)

        return run

    copy = object.__new__(type(op))
    vars(copy).update(vars(op), rules=tuple(on_nodes(x) if callable(x) else x for x in op.rules))
    return copy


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
