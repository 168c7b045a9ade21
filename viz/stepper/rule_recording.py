"""Copies of the user's nodes, on which a rule can run without touching them.

Rules are ordinary expressions, so running one on nodes records what it does. The copies are
Tensors, on which even ``x > 0`` is recorded, and they hold the numbers that the op saw.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from chalkgrad.autograd.mode import enable_grad
from chalkgrad.autograd.node import Call, Node, Operand
from chalkgrad.autograd.op import Elementwise, Op
from chalkgrad.autograd.ops.structural import Structural
from chalkgrad.autograd.tensor import Tensor


@contextmanager
def recording_rules() -> Iterator[None]:
    with enable_grad(), np.errstate(all="ignore"):
        yield


def leaf_copy(data: Any, varies: bool = True) -> Tensor:
    """If it ``varies`` it needs a gradient, so that no rule can turn it into a plain number."""
    leaf = Tensor(data)
    return leaf.requires_grad_(varies and leaf.dtype.kind == "f")


def result_copy(node: Node, inputs: Sequence[Node]) -> Tensor:
    """The node's op and numbers on other inputs. The op is not run again."""
    assert node.op is not None
    call = node.call
    op = node.op if node.op.built_in else _with_named_rules(node.op)
    return recorded(op, inputs, call.out, call.params, call.wanted)


def recorded(
    op: Op, inputs: Sequence[Node], out: Any, params: Mapping[str, Any], wanted: Sequence[int]
) -> Tensor:
    """A node that says that ``op`` gave ``out``."""
    result = leaf_copy(out)
    result.op = op
    result._call = Call(inputs, [x._numbers for x in inputs], params, result._numbers, wanted)
    return result


def _with_named_rules(op: Op) -> Op:
    """A user's op, in which a rule that only works on plain numbers is written f′(x)."""

    def guarded(rule: Callable[..., Operand], position: int) -> Callable[..., Operand]:
        def run(*args: Operand, **params: Any) -> Operand:
            try:
                return rule(*args, **params)
            except Exception:  # If the rule itself is broken, it fails again on the next line.
                numbers = rule(*(x.value[()] for x in args), **params)
            name = op.name + ("′" if isinstance(op, Elementwise) else "_backward")
            name += f"_{position + 1}" * (len(op.rules) > 1)
            return recorded(Structural(name, rule, built_in=False), args[:-1], numbers, {}, [])

        return run

    named = object.__new__(type(op))
    vars(named).update(vars(op))
    named.rules = tuple(guarded(r, i) if callable(r) else r for i, r in enumerate(op.rules))
    return named
