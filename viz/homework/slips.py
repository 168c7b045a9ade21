"""The usual slips. Each is tested: the step is redone with the slip, to see what that gives."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.check.rounded import places
from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.op import Elementwise
from chalkgrad.viz.graph.units import form_of
from chalkgrad.viz.homework.sheet import Quantity
from chalkgrad.viz.homework.working import (
    EXACT,
    Change,
    Habits,
    Link,
    Working,
    applied,
    rounded,
)

_NEAREST = 24  # results or links of a long step in which a slip is looked for
_MOST_AVERAGED = 10_000  # entries

Rule = Callable[[Link], Any]


class Slip(NamedTuple):
    name: str
    words: str  # completes "You get that if …"
    redo: Callable[[Habits], Array]


def slips(working: Working, target: Quantity, decimals: int) -> Iterator[Slip]:
    """Those that this step leaves room for, the more specific first."""
    right = partial(working.redo, target)
    node = target.node

    def changed(changes: Iterator[tuple[str, str, Change]]) -> Iterator[Slip]:
        return (Slip(name, words, partial(right, change=x)) for name, words, x in changes)

    yield Slip("sign", "the sign is flipped", lambda habits: -right(habits))
    if _is_square(node):
        yield Slip("transpose", "the result is transposed", lambda habits: right(habits).T)
    if target.kind == "updated" and node.op is None:
        uphill = Change(rate=-working.sheet.rates[node])
        yield Slip("sign", "the step is added, not subtracted", partial(right, change=uphill))
        yield Slip("rate", "the learning rate is left out", partial(right, change=Change(rate=1)))
    elif target.kind in ("value", "updated"):
        yield from changed(_in_values(working, target))
    else:
        yield from changed(_in_paths(working, target))
        yield from changed(_in_links(working, target))
        value = working.written.get(Quantity.of(node), working.graph.value(node))
        words = f"the value of {_name(working, node)} is written in place of the derivative"
        yield Slip("value", words, lambda _: np.ma.filled(value, np.nan))
    yield Slip("factor of 2", "a factor of 2 is lost", lambda habits: right(habits) / 2)
    yield Slip("factor of 2", "a factor of ½ is lost", lambda habits: right(habits) * 2)
    for d in range(decimals - 1, 0, -1):
        words = f"the result is rounded to {places(d)}, where {decimals} are needed"
        yield Slip("rounding", words, partial(_rounded_late, right, d))
        words = f"numbers are rounded to {places(d)} before they are used"
        for early in (Habits(d, d, d), Habits(slopes=d), Habits(inputs=d), Habits(d, d)):
            yield Slip("rounding", words, partial(_rounded_early, right, early))


def _rounded_late(right: Callable[[Habits], Array], decimals: int, habits: Habits) -> Any:
    return rounded(right(habits), decimals)


def _rounded_early(right: Callable[[Habits], Array], early: Habits, _: Habits) -> Array:
    return right(early)


def _name(working: Working, node: Node) -> str:
    """The node's name, or if the sheet doesn't show it, that of the line which it is part of."""
    names, users = working.sheet.names, working.graph.users
    while node not in names and users[node]:
        node = users[node][0]
    return names.get(node, "the result")


def _is_square(x: Any) -> bool:
    shape: tuple[int, ...] = getattr(x, "shape", ())
    return len(shape) == 2 and shape[0] == shape[1] > 1


def _averaged(working: Working, node: Node) -> int:
    """How many numbers the node is the mean of, or 0. A mean's every slope is 1/n."""
    graph, op = working.graph, node.op
    operands = graph.operands[node]
    if form_of(node) == "fraction":  # a sum that is divided by a count
        top, count = operands
        is_sum = isinstance(top, Node) and top.op is not None
        is_sum = is_sum and (top.op.is_sum or form_of(top) == "operator")
        is_count = isinstance(count, int | float) and count > 1 and count % 1 == 0
        return int(count) if is_sum and is_count else 0
    entries = sum(prod(getattr(x, "shape", ())) for x in operands)
    count = entries // max(prod(node.shape), 1)
    is_linear = getattr(op, "is_linear", False) or (op is not None and op.variadic)
    if not is_linear or count < 2 or entries > _MOST_AVERAGED or not node.call.wanted:
        return 0
    values = [graph.value(x) if isinstance(x, Node) else x for x in operands]
    link = Link(node, 0, values, graph.value(node), np.ones(node.shape), is_backward=True)
    shares = (replace(link, position=i).share() for i in node.call.wanted)
    return count if all(np.allclose(share, 1 / count) for share in shares) else 0


def _in_values(working: Working, target: Quantity) -> Iterator[tuple[str, str, Change]]:
    for quantity in working.step(target)[1][: -_NEAREST - 1 : -1]:
        node = quantity.node
        for name, words, rule in _value_rules(working, node) if node.op else ():
            yield name, words, Change(values={node: rule})


def _value_rules(
    working: Working, node: Node
) -> Iterator[tuple[str, str, Callable[[list[Any]], Any]]]:
    op, form, line = node.op, form_of(node), _name(working, node)
    operands = working.graph.operands[node]
    assert op is not None

    def with_operand(i: int, change: Callable[[Any], Any], xs: list[Any]) -> Any:
        return applied(node, [*xs[:i], change(xs[i]), *xs[i + 1 :]])

    if count := _averaged(working, node):
        yield "mean", f"{line} takes a sum for the mean", lambda xs: applied(node, xs) * count
    if op.kind == "activation":
        yield "activation", f"{op.notation.symbol} is left out of {line}", lambda xs: xs[0]
    if form == "sum":
        words = f"the sign of a term of {line} is flipped"
        yield from (("sign", words, partial(with_operand, i, np.negative)) for i in (0, 1))
    if form in ("juxtapose", "fraction") and len(operands) == 2:
        yield "swap", f"the operands of {line} are swapped", lambda xs: applied(node, xs[::-1])
    if form in ("juxtapose", "affine"):
        for i in (i for i, x in enumerate(operands) if _is_square(x)):
            words = f"{_name(working, operands[i])} is used the wrong way round in {line}"
            yield "transpose", words, partial(with_operand, i, np.transpose)


def _in_paths(working: Working, target: Quantity) -> Iterator[tuple[str, str, Change]]:
    """Slips with the derivatives that a step starts from."""
    known, worked = working.step(target)
    paths = [x for x in known if x.kind == target.kind][:_NEAREST]
    live = [x for x in paths if np.any(working.start(x))]
    zeros = {x: np.zeros(x.node.shape) for x in paths}
    ones = {x: np.ones(x.node.shape) for x in paths}
    names = {x: _name(working, x.node) for x in paths}
    for x in live if len(paths) > 1 else ():
        yield "path", f"the path through {names[x]} is forgotten", Change({x: zeros[x]})
    for x in live if len(live) > 2 else ():
        others = {other: zero for other, zero in zeros.items() if other != x}
        yield "path", f"every path but the one through {names[x]} is forgotten", Change(others)
    # One result may use a node twice, as x·x does, and paths may part inside a line.
    for quantity in worked[: -_NEAREST - 1 : -1]:
        links = working.links(quantity)
        for via, position, _ in links[:_NEAREST] if len(links) > 1 else ():
            used, line = working.graph.operands[via][position], _name(working, via)
            words = f"one of the paths through {line} is forgotten"
            if used in working.sheet.names:
                words = f"a path from {_name(working, used)} through {line} is forgotten"
            yield "path", words, Change(shares={(id(via), position): _times(0)})
    side = "upstream" if target.kind == "adjoint" else "incoming"
    for x in paths:
        words = f"the local derivative is not multiplied by the {side} derivative, from {names[x]}"
        yield "local", words, Change({x: ones[x]})
    if len(paths) > 1:
        yield "local", f"the local derivatives are added up with no {side} factors", Change(ones)
    for x in paths:
        value = working.written.get(Quantity.of(x.node), working.graph.value(x.node))
        words = f"the value of {names[x]} is used in place of its derivative"
        yield "value", words, Change({x: np.ma.filled(value, np.nan)})


def _in_links(working: Working, target: Quantity) -> Iterator[tuple[str, str, Change]]:
    """Slips with a local derivative."""
    links = [link for x in working.step(target)[1][::-1] for link in working.links(x)]
    for via, position, _ in links[:_NEAREST]:
        if count := _averaged(working, via):
            words = f"{_name(working, via)} is taken as a sum, without the mean's 1/{count}"
            yield (
                "mean",
                words,
                Change(shares={(id(via), i): _times(count) for i in via.call.wanted}),
            )
        rules = _slope_rules if isinstance(via.op, Elementwise) else _matrix_rules
        for name, words, rule in rules(working, via, position):
            yield name, words, Change(shares={(id(via), position): rule})
    for via, position, _ in links[:_NEAREST] if len(links) > 1 else ():
        edge, line = (id(via), position), _name(working, via)
        yield (
            "sign",
            f"the sign of a term from {line} is flipped",
            Change(shares={edge: _times(-1)}),
        )
        words = f"the chain rule stops at a local derivative within {line}"
        yield "local", words, Change(shares={edge: _alone})
        words = f"a value within {line} is used in place of its derivative"
        yield "value", words, Change(shares={edge: lambda x: replace(x, incoming=x.out).share()})


def _alone(link: Link) -> Any:
    return replace(link, incoming=np.ones(np.shape(link.incoming))).share()


def _times(factor: float) -> Rule:
    return lambda link: factor * link.share()


def _slope_rules(working: Working, via: Node, position: int) -> Iterator[tuple[str, str, Rule]]:
    op, form, line = via.op, form_of(via), _name(working, via)
    assert op is not None
    if op.kind == "activation":
        slope = f"the slope of {op.notation.symbol} in {line}"

        def at_output(link: Link) -> Any:
            operands = [link.out, *link.operands[1:]]
            return replace(link, operands=operands, out=applied(via, operands)).share()

        yield "activation", f"{slope} is left out", lambda link: link.share(1.0)
        yield "activation at output", f"{slope} is taken at its output, not its input", at_output
        yield (
            "activation at input",
            f"the formula for {slope} is given its input, where it needs its output",
            lambda link: replace(link, out=link.operands[0]).share(),
        )
    if form in ("product", "weighted_sum") and position < len(via.inputs) // 2 * 2:
        words = f"the factors of {line} are swapped: each one's slope is the other factor"
        yield "swap", words, lambda link: link.share(link.operands[position])
    if form == "power" or op.kind == "loss":
        yield "factor of 2", f"a factor of 2 is lost in the slope of {line}", _times(0.5)
    if form != "sum":
        words = f"the value of {line} is used in place of its slope"
        if via not in working.sheet.names:
            words = f"the value of a part of {line} is used in place of its slope"
        yield "value", words, lambda link: link.share(link.out)
    if form != "sum" and op.kind != "activation" and not _averaged(working, via):
        yield "slope", f"a local derivative of {line} is left out", lambda link: link.share(1.0)


def _matrix_rules(working: Working, via: Node, position: int) -> Iterator[tuple[str, str, Rule]]:
    if form_of(via) not in ("juxtapose", "affine") or position > 1:
        return
    other, line = working.graph.operands[via][1 - position], _name(working, via)

    def with_other(link: Link, numbers: Any) -> Link:
        operands = list(link.operands)
        operands[1 - position] = numbers
        return replace(link, operands=operands)

    def in_other_order(link: Link) -> Any:
        factor = np.asarray(link.operands[1 - position])
        factor = factor.T if link.is_backward else factor
        return link.incoming @ factor if position else factor @ link.incoming

    if _is_square(other):
        words = f"the transpose of {_name(working, other)} is missed in the rule for {line}"
        yield "transpose", words, lambda x: with_other(x, x.operands[1 - position].T).share()
    if _is_square(via) and form_of(via) == "affine":
        words = f"the transpose of the gradient of {line} is missed"
        yield "transpose", words, lambda x: replace(x, incoming=np.transpose(x.incoming)).share()
    if form_of(via) == "juxtapose":
        yield "swap", f"the rule for {line} multiplies in the wrong order", in_other_order
    if other.shape == working.graph.operands[via][position].shape:
        words = f"the factors of {line} are swapped: each one's rule takes the other factor"
        yield "swap", words, lambda x: with_other(x, x.operands[position]).share()


def tested(slip: Slip, decimals: int) -> Iterator[Array]:
    """What the slip gives, to a student who keeps every digit and to one who rounds each step."""
    yield slip.redo(EXACT)
    yield slip.redo(Habits(decimals, decimals, reads_print=True))
