"""Running derivative rules on copies of the user's nodes, to read them as formulas.

Rules are ordinary expressions, so running one on nodes records what it does. The copies are
Tensors, on which even ``x > 0`` is recorded, and they hold the numbers that the op saw.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from chalkgrad.autograd.gradients import walk_back
from chalkgrad.autograd.mode import enable_grad
from chalkgrad.autograd.node import Call, Node, Operand
from chalkgrad.autograd.op import Elementwise, Op
from chalkgrad.autograd.ops.chain import chain
from chalkgrad.autograd.ops.structural import Structural
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.transforms.pullback import Pullback
from chalkgrad.autograd.vjp import dense, vjp
from chalkgrad.viz.graph.snapshot import Snapshot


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


def copy_results(results: Iterable[Node], graph: Snapshot, copies: dict[Node, Node]) -> None:
    """Add a copy of each result, oldest first, to ``copies``, which has those of their inputs."""
    for node in results:
        operands = graph.operands[node]
        inputs = [copies[x] if isinstance(x, Node) else leaf_copy(x, False) for x in operands]
        copies[node] = result_copy(node, inputs)


def recorded(
    op: Op, inputs: Sequence[Node], out: Any, params: Mapping[str, Any], wanted: Sequence[int]
) -> Tensor:
    """A node that says that ``op`` gave ``out``."""
    result = leaf_copy(out)
    result.op = op
    result._call = Call(inputs, [x._numbers for x in inputs], params, result._numbers, wanted)
    return result


@recording_rules()
def recorded_gradient(root: Node, wrt: Node, seed: Node | None = None) -> Operand:
    """The backward pass on nodes, with each sum in the order that its terms were written in."""
    seed = leaf_copy(np.ones(root.shape), varies=False) if seed is None else seed
    shares: dict[Node, list[Operand]] = {root: [seed]}

    def pass_back(node: Node) -> None:
        g = reduce(add, shares[node][::-1])
        for source, part in reversed(vjp(node, g, positions[node], on_nodes=True)):
            shares.setdefault(source, []).append(dense(part, source))

    positions = Pullback(root, [wrt]).positions
    walk_back(positions, pass_back)
    return reduce(add, shares.get(wrt, [0.0])[::-1])


@recording_rules()
def tangent_share(result: Node, position: int, tangent: Operand) -> Operand:
    """What the tangent of one input adds to that of a result, recorded on copies."""
    op = result.op
    assert op is not None
    if isinstance(op, Elementwise):
        slope = op.slopes([position], (*result.inputs, result))[position]
        share = chain(slope, tangent) if op.selects else chain(tangent, slope)
        return share * np.ones(result.shape) if result.shape else share
    # A rule is linear in g, so its own gradient with respect to g is the forward rule.
    g = leaf_copy(np.ones(result.shape))
    ((source, part),) = vjp(result, g, [position], on_nodes=True)
    if not isinstance(part := dense(part, source), Node):
        raise ValueError(f"{op.name}'s rule gives plain numbers, so no tangent")
    return Pullback(part, [g])(tangent, on_nodes=True)[0]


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
