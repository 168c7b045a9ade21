"""The neurons that were written out by hand, as in sigmoid(w1 * x1 + w2 * x2 + b).

No op marks these, so they are recognised by their form: a sum of products of a leaf and an input,
with at most one more term, the bias.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.ops.arithmetic import add, mul
from chalkgrad.autograd.ops.sums import total
from chalkgrad.viz.graph.snapshot import Snapshot
from chalkgrad.viz.graph.units import (
    Unit,
    find_units,
    is_activation,
    is_trainable,
    number_units,
    only_user,
)
from chalkgrad.viz.views.networks.routes import route_to

NameOf = Callable[[Node], str]  # the user's name for a node, or ""


@dataclass(eq=False)
class WrittenUnit(Unit):
    """A neuron made of separate products and sums."""

    @property
    def form(self) -> str:
        return "weighted_sum"


def sum_of(unit: Unit) -> Node:
    return unit.nodes[-2] if unit.activation is not None else unit.nodes[-1]


def bias_of(unit: Unit) -> Any:
    """The unit's bias: a node, a plain number, or None."""
    return unit.bias if unit.bias is not None else unit.constant_bias


def all_units(graph: Snapshot, name_of: NameOf) -> list[Unit]:
    """The units that ops record and those written by hand, numbered together."""
    recorded = find_units(graph)
    for unit in recorded:
        _complete(unit, graph)
    units = _in_layers([*recorded, *_written(graph, recorded, name_of)], graph)
    number_units(units, graph)
    return units


def _complete(unit: Unit, graph: Snapshot) -> None:
    """Mend a hand-written W @ x, whose x may need a gradient, and whose bias may be constant."""
    if unit.form != "juxtapose":
        return
    (weight,), (source,) = unit.weights, unit.inputs
    if isinstance(source, Node) and is_trainable(source) and weight.ndim < source.ndim:
        unit.weights, unit.inputs = [source], [weight]
    after = only_user(unit.nodes[-1], graph)
    if len(unit.nodes) == 1 and after is not None and after.op is add:
        (other,) = (x for x in graph.operands[after] if x is not unit.nodes[0])
        width = min(unit.weights[0].shape), max(unit.weights[0].shape)
        is_leaf = isinstance(other, Node) and other.op is None
        if not isinstance(other, Node) or (is_leaf and np.size(other.value) in (1, *width)):
            unit.bias, unit.constant_bias = (other, None) if is_leaf else (None, float(other))
            unit.nodes.append(after)
            _activate(unit, graph)
    unit.__post_init__()


def _activate(unit: Unit, graph: Snapshot) -> None:
    after = only_user(unit.nodes[-1], graph)
    if after is not None and is_activation(after, graph):
        unit.activation = after
        unit.nodes.append(after)


def _is_sum(node: object) -> bool:
    return isinstance(node, Node) and node.op in (add, total) and not node.shape


def _terms(end: Node, graph: Snapshot) -> tuple[list[Any], list[Node]]:
    """What a chain of additions adds up, from left to right, and the additions themselves."""
    terms, sums, waiting = [], [], [end]
    while waiting:
        node = waiting.pop()
        if _is_sum(node) and (node is end or len(graph.users[node]) == 1):
            sums.append(node)
            waiting += reversed(graph.operands[node])
        else:
            terms.append(node)
    return terms, sums


def _is_product(term: object, graph: Snapshot) -> bool:
    """Whether the term is a weight times something else."""
    if not isinstance(term, Node) or term.op is not mul or term.shape:
        return False
    first, second = graph.operands[term]
    return first is not second and (is_trainable(first) or is_trainable(second))


def _written(graph: Snapshot, recorded: Sequence[Unit], name_of: NameOf) -> Iterator[Unit]:
    taken = {node for unit in recorded for node in unit.nodes}
    for end in graph.nodes:
        is_a_term = _is_sum(only_user(end, graph))
        if is_a_term or end in taken or not (_is_sum(end) or _is_product(end, graph)):
            continue
        terms, sums = _terms(end, graph)
        products = [term for term in terms if _is_product(term, graph)]
        biases = [x for x in terms if not _is_product(x, graph) and (isinstance(x, Node) or x)]
        is_shared = any(len(graph.users[x]) > 1 for x in products if x is not end)
        if not products or is_shared or len(biases) > 1 or any(getattr(b, "op", 0) for b in biases):
            continue
        pairs = [_weight_first(x, graph, name_of) for x in products]
        bias = biases[0] if biases else None
        unit = WrittenUnit(
            sorted([*products, *sums], key=lambda node: node.serial),
            [weight for weight, _ in pairs],
            bias if isinstance(bias, Node) else None,
            [source for _, source in pairs],
            depth=0,
            constant_bias=None if isinstance(bias, Node) else bias,
        )
        _activate(unit, graph)
        # A lone product with no bias and no activation is more often a scale factor.
        if len(unit.nodes) > 1 or any(getattr(x, "op", None) for x in unit.inputs):
            yield unit


def _weight_first(product: Node, graph: Snapshot, name_of: NameOf) -> tuple[Node, Any]:
    """Every Value needs a gradient, so between two leaves, names and then uses must decide."""

    def looks_like_a_weight(x: Any) -> tuple[int, ...]:
        if not is_trainable(x):
            return (0,)
        letter = name_of(x)[:1].lower()
        products = sum(user.op is mul and len(set(user.inputs)) > 1 for user in graph.users[x])
        return 1, letter in ("w", "θ"), letter != "x", -products

    a, b = graph.operands[product]
    return (b, a) if looks_like_a_weight(b) > looks_like_a_weight(a) else (a, b)


def _in_layers(found: list[Unit], graph: Snapshot) -> list[Unit]:
    """The units with their depths, but not those sums of products that are part of a loss."""
    starts = {sum_of(unit): unit for unit in found}
    weights = {weight for unit in found for weight in unit.weights}
    kept: dict[Node, Unit] = {}
    depth: dict[Node, int] = {}
    for node in graph.nodes:
        depth[node] = max((depth[x] for x in graph.inputs(node)), default=0)
        unit = starts.get(node)
        if unit and (not isinstance(unit, WrittenUnit) or _is_neuron(unit, kept, weights, graph)):
            depth[node] += 1
            unit.depth, kept[node] = depth[node], unit
    layers = defaultdict(list)
    for unit in kept.values():
        layers[unit.depth].append(unit)
    for units in layers.values():
        _align(units)
    return sorted(kept.values(), key=lambda unit: unit.nodes[0].serial)


def _is_neuron(unit: Unit, earlier: dict[Node, Unit], weights: set[Node], graph: Snapshot) -> bool:
    """Whether each input is data or a neuron's output. That rules out λ·Σw² and t·ln σ(z)."""
    for source in unit.inputs:
        route = route_to(source, graph, earlier)
        if len(route.sums) > 1 or not weights.isdisjoint(route.leaves):
            return False
        for z in route.sums:
            activation = earlier[z].activation
            is_formula = activation is None or not any(
                is_activation(op, graph) for op in route.ops if op is not activation
            )
            if not is_formula or any(map(is_trainable, route.leaves)):
                return False
    return True


def _align(units: list[Unit]) -> None:
    """List each neuron's inputs in the order of the first that has them, whatever was typed."""
    orders: dict[frozenset[Any], list[Any]] = {}
    for unit in units:
        keys = [(id(x),) if isinstance(x, Node) else x for x in unit.inputs]
        if isinstance(unit, WrittenUnit) and max(Counter(keys).values()) == 1:
            places = [keys.index(key) for key in orders.setdefault(frozenset(keys), keys)]
            unit.weights = [unit.weights[i] for i in places]
            unit.inputs = [unit.inputs[i] for i in places]
            unit.__post_init__()
