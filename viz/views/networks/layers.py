"""A network's layers, read off the graph that it records."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array, Node, ancestors
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.value import Value
from chalkgrad.nn import Module, Neuron
from chalkgrad.viz.formula.notation import sign_of
from chalkgrad.viz.formula.symbols import labelled
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.model_runs import outputs_of
from chalkgrad.viz.graph.snapshot import Snapshot, as_roots
from chalkgrad.viz.graph.units import Unit, find_units, form_of, is_loss


class NotLayeredError(ValueError):
    def __init__(self, reason: str) -> None:
        self.problem = (
            f"needs layers that each take just the outputs of the one before, but {reason}"
        )
        super().__init__(f"this view {self.problem}; draw it with view='flow'")


@dataclass(frozen=True, eq=False)
class Layer:
    weights: Array  # a row for each neuron
    bias: Array
    unbiased: set[int]  # the neurons that have none
    activations: list[list[Node]]  # for each neuron, the ops that lead from z to a
    is_joint: bool  # whether each a needs every z, as in softmax
    z: Array  # a row for each example
    a: Array
    labels: dict[tuple[int, int], str]  # the user's, by neuron and input; a bias is input −1

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def has_bias(self) -> bool:
        return len(self.unbiased) < self.size


@dataclass(frozen=True, eq=False)
class Network:
    layers: list[Layer]
    x: Array  # a row for each example
    features: bool  # whether the first layer sees φ(x) rather than x
    labels: dict[int, str]  # the user's, for inputs

    @property
    def inputs(self) -> int:
        return int(self.x.shape[1])


def run(model: Module, x: Any) -> list[Node]:
    """A model's outputs. Its neurons still hold the z and a of the user's own latest call."""
    latest = [(m, m.z, m.a) for m in model.modules() if isinstance(m, Neuron)]
    if x is None and latest:
        x = [0.0] * len(latest[0][0].w)
    try:
        return outputs_of(model, x)
    finally:
        for neuron, z, a in latest:
            neuron.z, neuron.a = z, a


def read_network(subject: Any, x: Any = None) -> Network:
    """The layers of a model as it runs on x, or those behind a result."""
    is_model = isinstance(subject, Module)
    if x is not None and not is_model:
        raise TypeError("x= is an input to run a model on, but this is not a model")
    if isinstance(x, int | float | Value):
        x = [x]
    graph = Snapshot(run(subject, x) if is_model else as_roots(subject))
    uses: dict[int, dict[int, list[Unit]]] = defaultdict(lambda: defaultdict(list))
    for unit in find_units(graph):
        uses[unit.layer][unit.neuron].append(unit)
    if not uses:
        raise ValueError("there is no neuron or linear layer in this; draw it with view='flow'")
    stages = [list(neurons.values()) for neurons in uses.values()]
    sums = {_sum_of(unit) for stage in stages for units in stage for unit in units}
    if any(len({unit.depth for unit in units}) > 1 for stage in stages for units in stage):
        raise NotLayeredError("a layer is used twice in a row")

    layers = []
    for stage, following in zip(stages, [*stages[1:], None], strict=True):
        outputs = _fed_to(following) if following else _last_outputs(stage, graph, sums, is_model)
        layers.append(_layer(stage, outputs, graph, sums))
    inputs = _fed_to(stages[0])
    mapped = any(_between(node, graph, ())[1] for node in inputs[0] if isinstance(node, Node))
    labels = {i: x.label for i, x in enumerate(inputs[0]) if isinstance(x, Value) and x.label}
    return Network(layers, _table(inputs, layers[0].weights.shape[1], graph), mapped, labels)


def function_name(ops: Sequence[Node], symbols: Mapping[Any, str]) -> Term:
    """What to call an activation: σ, ReLU, or f if it is a formula of several steps."""
    op = ops[0].op if len(ops) == 1 and form_of(ops[0]) == "call" else None
    if op and (len(ops[0].inputs) == 1 or op.kind == "activation"):
        return sign_of(op.name, op.notation, symbols)
    return labelled(symbols.get("f", "f"))


def _sum_of(unit: Unit) -> Node:
    return unit.nodes[-2] if unit.activation is not None else unit.nodes[-1]


def _fed_to(stage: list[list[Unit]]) -> list[list[Any]]:
    """For each use of a layer, its inputs: one tensor, or a number for each."""
    first = [unit.inputs for unit in stage[0]]
    for units in stage[1:]:
        pairs = zip(units[0].inputs, first[0], strict=False)
        same = all(a is b or (not isinstance(a, Node) and a == b) or _twins(a, b) for a, b in pairs)
        if not same or len(units[0].inputs) != len(first[0]) or len(units) != len(first):
            raise NotLayeredError("the neurons of one layer have different inputs")
    return first


def _twins(a: object, b: object) -> bool:
    """Neurons that are handed one tensor each take its entries for themselves."""
    return isinstance(a, Node) and isinstance(b, Node) and form_of(a) == "index" and bool(a == b)


def _last_outputs(
    stage: list[list[Unit]], graph: Snapshot, sums: Collection[Node], is_model: bool
) -> list[list[Any]]:
    """A model's own outputs. A result may go on to a loss, so there it ends at the activation."""
    own = [[unit.nodes[-1] for unit in use] for use in zip(*stage, strict=True)]
    size = sum(np.size(node.value) for use in own for node in use)
    is_whole = sum(np.size(root.value) for root in graph.roots) == size
    onward = (op for root in graph.roots for op in _between(root, graph, sums)[1])
    if is_whole and (is_model or not any(map(is_loss, onward))):
        each = len(graph.roots) // len(own)
        return [graph.roots[i * each : (i + 1) * each] for i in range(len(own))] if each else own
    return own


def _between(end: Node, graph: Snapshot, sums: Collection[Node]) -> tuple[set[Node], list[Node]]:
    """The weighted sums that a node was computed from, and the ops on the way."""
    sources, ops, seen, waiting = set(), [], {end}, [end]
    while waiting:
        node = waiting.pop()
        if node in sums:
            sources.add(node)
        elif node.op is not None:
            ops += [node] * (not _keeps_order(node))
            waiting += (fresh := [x for x in graph.inputs(node) if x not in seen])
            seen.update(fresh)
    return sources, ops


def _keeps_order(node: Node) -> bool:
    """Whether the op just hands numbers on, as a reshape does and x[:, [1, 0]] does not."""
    if node.op is None or not node.op.only_moves:
        return False
    before, after = np.ravel(node.operands[0]), np.ravel(node.value)
    return before.size != after.size or np.array_equal(before, after, equal_nan=True)


def _layer(
    stage: list[list[Unit]], outputs: list[list[Any]], graph: Snapshot, sums: Collection[Node]
) -> Layer:
    units = [units[0] for units in stage]
    weights = np.vstack([_weights(unit, graph) for unit in units])
    size = len(weights)
    biases = [0.0 if unit.bias is None else graph.value(unit.bias) for unit in units]
    own = [_sum_of(unit) for unit in units]
    routes = [_between(x, graph, sums) if isinstance(x, Node) else (set(), []) for x in outputs[0]]
    sources = [found for found, _ in routes]
    whole, apart = all(found == set(own) for found in sources), sources == [{z} for z in own]
    reached = _table(outputs, -1, graph)
    z = _table([[_sum_of(unit) for unit in use] for use in zip(*stage, strict=True)], size, graph)
    if not (whole or apart) or reached.size != z.size or _skips(routes, units, graph):
        raise NotLayeredError(f"layer {units[0].layer} does not feed the next alone")
    activations = [ops for _, ops in routes] * (size // len(routes))
    return Layer(
        weights,
        np.resize(np.ravel(biases), size),
        {j for j in range(size) if units[j % len(units)].bias is None},
        activations,
        size > 1 and (not apart or any(not isinstance(op.op, Elementwise) for op in routes[0][1])),
        z,
        reached.reshape(z.shape),
        _labels(units),
    )


def _labels(units: list[Unit]) -> dict[tuple[int, int], str]:
    return {
        (j, i): node.label
        for j, unit in enumerate(units)
        for i, node in [*enumerate(unit.weights), (-1, unit.bias)]
        if unit.form == "weighted_sum" and node is not None and node.label
    }


def _skips(routes: list[tuple[set[Node], list[Node]]], units: list[Unit], graph: Snapshot) -> bool:
    """Whether what went into the layer is used again on the way out of it, as in x + f(x)."""
    fed = {x for unit in units for x in unit.inputs if isinstance(x, Node)}
    used = {x for _, ops in routes for op in ops for x in graph.inputs(op)}
    leaves = [x for x in used if x.op is None]
    if not leaves or fed & used:
        return bool(fed & used)
    data = [x for x in ancestors(*fed) if x.op is None and x.shape and not x.requires_grad]
    weighing = ("affine", "juxtapose", "weighted_sum")
    return any(
        any(form_of(user) in weighing for user in graph.users[leaf])
        # An array is copied for each use, so it is known by its entries.
        or any(np.array_equal(leaf.value, x.value) for x in data)
        for leaf in leaves
    )


def _weights(unit: Unit, graph: Snapshot) -> Array:
    if unit.form == "weighted_sum":
        return np.array(unit.nodes[0].operands[: len(unit.weights)], dtype=np.float64)
    matrix = np.asarray(graph.value(unit.weights[0]), dtype=np.float64)
    on_the_right = unit.form == "juxtapose" and unit.nodes[0].inputs[1] is unit.weights[0]
    return np.atleast_2d(matrix.T if on_the_right else matrix)


def _table(uses: list[list[Any]], columns: int, graph: Snapshot) -> Array:
    values = [[graph.value(x) if isinstance(x, Node) else x for x in use] for use in uses]
    return np.array(values, dtype=np.float64).reshape((-1, columns) if columns > 0 else -1)
