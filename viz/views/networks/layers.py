"""A network's layers, read off the graph that it records."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np

from chalkgrad.autograd.node import Array, Node, ancestors
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.value import Value
from chalkgrad.nn import Module, Neuron
from chalkgrad.viz.formula.notation import sign_of
from chalkgrad.viz.formula.symbols import labelled
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.model_runs import MODEL_LOCK, outputs_of
from chalkgrad.viz.graph.modules import calls_around
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.snapshot import Snapshot, as_roots
from chalkgrad.viz.graph.units import Unit, form_of, is_loss, is_trainable
from chalkgrad.viz.views.networks.routes import (
    Route,
    downstream,
    follow,
    in_a_row,
    keeps_order,
    only_moves,
    route_to,
    weighs,
)
from chalkgrad.viz.views.networks.written_units import NameOf, all_units, bias_of, sum_of

_T = TypeVar("_T")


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
    uses: list[list[Unit]]  # for each scalar neuron or for the one tensor, a unit for each use
    outputs: list[list[Any]]  # for each use, one tensor or a number for each neuron
    routes: list[Route]  # to the outputs of the first use

    @property
    def units(self) -> list[Unit]:
        return [units[0] for units in self.uses]

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def has_bias(self) -> bool:
        return len(self.unbiased) < self.size

    def parameter(self, j: int, i: int | None) -> Node | None:
        """The node that holds neuron j's weight for input i, or for None its bias, if one does."""
        unit = entry(self.uses, j)[0]
        return unit.bias if i is None else entry(unit.weights, i)


@dataclass(frozen=True, eq=False)
class Network:
    layers: list[Layer]
    x: Array  # a row for each example
    features: bool  # whether the first layer sees φ(x) rather than x
    labels: dict[int, str]  # the user's, for inputs
    graph: Snapshot
    models: list[Module]  # the outermost modules whose calls made the layers
    feature_ops: list[Node]  # those that lead from x to φ(x)
    ends: list[Node]  # what the model returns, or what a loss is given

    @property
    def outputs(self) -> list[Node]:
        """Those of the last layer, in all its uses."""
        return [node for use in self.layers[-1].outputs for node in use]

    @property
    def inputs(self) -> int:
        return int(self.x.shape[1])


def entry(column: Sequence[_T], j: int) -> _T:
    """What holds neuron j, where a column is either one tensor or a scalar for each neuron."""
    return column[j % len(column)]


def run(model: Module, x: Any) -> list[Node]:
    """A model's outputs. Its neurons still hold the z and a of the user's own latest call."""
    with MODEL_LOCK:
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
    names = cache(lambda: Names(graph.roots))  # Few networks need them.
    network = network_in(graph, lambda node: str(names().given(node) or ""), is_model)
    if not is_model:
        return network
    features = network.features or not _is_input(network.x, x)
    return replace(network, features=features, models=[subject])


def network_in(graph: Snapshot, name_of: NameOf, is_model: bool = False) -> Network:
    """The layers behind a graph's roots. A model's roots are its outputs, with no loss."""
    stages = _stages(graph, name_of)
    sums = {sum_of(unit) for stage in stages for units in stage for unit in units}
    own = [[unit.nodes[-1] for unit in use] for use in zip(*stages[-1], strict=True)]
    ends = graph.roots if is_model else _ends_of_network(own, graph)
    each = len(ends) // len(own)
    is_whole = entries_in(ends) == sum(map(entries_in, own))
    last = [ends[i * each : (i + 1) * each] for i in range(len(own))] if is_whole and each else own
    outputs = [*map(_fed_to, stages[1:]), last]
    layers = [_layer(*pair, graph, sums) for pair in zip(stages, outputs, strict=True)]

    inputs = _fed_to(stages[0])
    table = _table(inputs, layers[0].weights.shape[1], graph)
    feature_ops = _feature_ops(inputs[0], graph)
    calls = [calls_around(unit.nodes[0].module_call) for layer in layers for unit in layer.units]
    models = {id(call.module): call.module for around in calls for call in around[:1]}
    return Network(
        layers,
        table,
        features=bool(feature_ops),
        labels={i: v.label for i, v in enumerate(inputs[0]) if isinstance(v, Value) and v.label},
        graph=graph,
        models=list(models.values()),
        feature_ops=feature_ops,
        ends=ends,
    )


def _stages(graph: Snapshot, name_of: NameOf) -> list[list[list[Unit]]]:
    """The units by layer, then by neuron, and then by use. A layer of tensors is one neuron."""
    uses: dict[int, dict[int, list[Unit]]] = defaultdict(lambda: defaultdict(list))
    for unit in all_units(graph, name_of):
        if not graph.versions.keys().isdisjoint(unit.parameters):
            raise ValueError(
                "this view has one number for each weight, but the weights were updated between "
                "two uses; draw it with view='flow'"
            )
        uses[unit.layer][unit.neuron].append(unit)
    if not uses:
        raise ValueError("there is no neuron or linear layer in this; draw it with view='flow'")
    stages = [list(neurons.values()) for neurons in uses.values()]
    neurons = [units for stage in stages for units in stage]
    if any(len({unit.depth for unit in units}) > 1 for units in neurons):
        raise NotLayeredError("a layer is used twice in a row")
    if any(len({tuple(map(id, unit.parameters)) for unit in units}) > 1 for units in neurons):
        raise NotLayeredError("two neurons share only some of their weights")
    return stages


def is_named(ops: Sequence[Node]) -> bool:
    """Whether these ops are one function with a name, such as ReLU."""
    op = ops[0].op if len(ops) == 1 and form_of(ops[0]) == "call" else None
    return op is not None and (len(ops[0].inputs) == 1 or op.kind == "activation")


def function_name(ops: Sequence[Node], symbols: Mapping[Any, str]) -> Term:
    """What to call an activation: σ, ReLU, or f if it is a formula of several steps."""
    if is_named(ops) and (op := ops[0].op):
        return sign_of(op.name, op.notation, symbols)
    return labelled(symbols.get("f", "f"))


def _fed_to(stage: list[list[Unit]]) -> list[list[Any]]:
    """For each use of a layer, its inputs: one tensor, or a number for each."""
    first = [unit.inputs for unit in stage[0]]
    for units in stage[1:]:
        pairs = zip(units[0].inputs, first[0], strict=False)
        same = all(
            a is b or (not isinstance(a, Node) and a == b) or _are_one_entry(a, b) for a, b in pairs
        )
        if not same or len(units[0].inputs) != len(first[0]) or len(units) != len(first):
            raise NotLayeredError("the neurons of one layer have different inputs")
    return first


def _are_one_entry(a: object, b: object) -> bool:
    """Neurons that are given one tensor each index it, so one entry may have several nodes."""
    return isinstance(a, Node) and isinstance(b, Node) and form_of(a) == "index" and bool(a == b)


def entries_in(nodes: Sequence[Node]) -> int:
    return sum(math.prod(node.shape) for node in nodes)


def _ends_of_network(own: list[list[Node]], graph: Snapshot) -> list[Node]:
    """Where the network behind a result ends, given its last layer's nodes. A loss may follow."""
    inside = dict.fromkeys(node for use in own for node in use)
    rest = downstream(inside, graph)
    is_whole = entries_in(graph.roots) == entries_in(list(inside))
    if is_whole and entries_in(graph.roots) > 1 and not any(map(is_loss, rest)):
        return graph.roots
    calls = {call for node in inside for call in calls_around(node.module_call)}
    for node in graph.nodes:
        is_made_here = node in rest and not calls.isdisjoint(calls_around(node.module_call))
        if is_made_here and not is_loss(node) and any(x in inside for x in graph.inputs(node)):
            inside[node] = None
    return [node for node in inside if not any(user in inside for user in graph.users[node])]


def _feature_ops(inputs: Sequence[Any], graph: Snapshot) -> list[Node]:
    """The ops before the first layer, without those that only fetch the data or reshape it."""

    def counts(op: Node) -> bool:
        if not only_moves(op):
            return True
        source = graph.operands[op][0]
        if not op.shape or not isinstance(source, Node) or not source.shape:
            return False  # It takes a number out of the data, or packs numbers into a tensor.
        is_look_up = is_trainable(source) and form_of(op) == "index" and len(op.inputs) > 1
        return is_look_up or (op.module_call is not None and not keeps_order(op, graph))

    ops = {op: None for x in inputs for op in route_to(x, graph).ops}
    return sorted(filter(counts, ops), key=lambda op: op.serial)


def _is_input(table: Array, x: Any) -> bool:
    """Whether the first layer sees x itself. A model's arithmetic on plain numbers leaves no op."""
    if x is None:
        return not table.any()  # The stand-in is all zeros.
    try:
        given = np.ravel(as_tensor(x).value)
    except (TypeError, ValueError):
        return False
    return given.size == table.size and np.allclose(given, table.ravel(), 1e-6, 0, equal_nan=True)


def followed(
    units: list[Unit], routes: list[Route], size: int, graph: Snapshot
) -> dict[Node, Array]:
    """Number each z of a layer as example × size + neuron, and follow them along the routes."""
    starts = {}
    for j, unit in enumerate(units):
        z = sum_of(unit)
        numbers = j + np.arange(entries_in([z]), dtype=np.float64)
        starts[z] = (numbers.reshape(-1, size).T if in_columns(unit) else numbers).reshape(z.shape)
    ops = {op: None for route in routes for op in route.ops}
    return follow(starts, sorted(ops, key=lambda op: op.serial), graph)


def _layer(
    stage: list[list[Unit]], outputs: list[list[Any]], graph: Snapshot, sums: Collection[Node]
) -> Layer:
    units = [units[0] for units in stage]
    weights = np.vstack([weight_matrix(unit, graph.value) for unit in units]).astype(np.float64)
    size = len(weights)
    biases = [(u.constant_bias or 0.0) if u.bias is None else graph.value(u.bias) for u in units]
    own = [sum_of(unit) for unit in units]
    routes = [route_to(x, graph, sums) for x in outputs[0]]
    sources = [route.sums for route in routes]
    whole, apart = all(found == set(own) for found in sources), sources == [{z} for z in own]
    reached = _table(outputs, -1, graph)
    z = _table([[sum_of(unit) for unit in use] for use in zip(*stage, strict=True)], size, graph)
    if not (whole or apart) or reached.size != z.size or _skips(routes, units, graph):
        raise NotLayeredError(f"layer {units[0].layer} does not feed the next alone")
    numbers = followed(units, routes, size, graph)
    in_order = np.array_equal(in_a_row(outputs[0], numbers), in_a_row(own, numbers))
    # Reshapes that leave each neuron in its place are no part of the activation.
    activations = [[op for op in r.ops if not (in_order and only_moves(op))] for r in routes]
    is_entrywise = all(isinstance(op.op, Elementwise) for ops in activations for op in ops)
    return Layer(
        weights,
        np.resize(np.ravel(biases), size),
        {j for j in range(size) if bias_of(entry(units, j)) is None},
        activations * (size // len(routes)),
        size > 1 and not (apart and in_order and is_entrywise),
        z,
        reached.reshape(z.shape),
        _labels(units),
        stage,
        outputs,
        routes,
    )


def _labels(units: list[Unit]) -> dict[tuple[int, int], str]:
    return {
        (j, i): node.label
        for j, unit in enumerate(units)
        for i, node in [*enumerate(unit.weights), (-1, unit.bias)]
        if unit.form == "weighted_sum" and node is not None and node.label
    }


def _skips(routes: list[Route], units: list[Unit], graph: Snapshot) -> bool:
    """Whether what went into the layer is used again on the way out of it, as in x + f(x)."""
    fed = {x for unit in units for x in unit.inputs if isinstance(x, Node)}
    used = {x for route in routes for op in route.ops for x in graph.inputs(op)}
    leaves = [x for x in used if x.op is None]
    if not leaves or fed & used:
        return bool(fed & used)
    data = [x for x in ancestors(*fed) if x.op is None and x.shape and not x.requires_grad]
    return any(
        any(map(weighs, graph.users[leaf]))
        # An array is copied for each use, so it is known by its entries.
        or any(np.array_equal(leaf.value, x.value) for x in data)
        for leaf in leaves
    )


def weight_matrix(unit: Unit, read: Callable[[Node], Any]) -> Array:
    """A row for each of the unit's neurons, of the weights' values or of their gradients."""
    if unit.form == "weighted_sum":
        return np.hstack([read(weight) for weight in unit.weights])[None]
    matrix = np.asarray(read(unit.weights[0]))
    return np.atleast_2d(matrix.T if is_on_the_right(unit) else matrix)


def in_columns(unit: Unit) -> bool:
    """Whether each example is a column, as in W @ X."""
    return unit.form == "juxtapose" and not is_on_the_right(unit)


def is_on_the_right(unit: Unit) -> bool:
    return unit.form == "juxtapose" and unit.nodes[0].inputs[1] is unit.weights[0]


def _table(uses: list[list[Any]], columns: int, graph: Snapshot) -> Array:
    values = [[graph.value(x) if isinstance(x, Node) else x for x in use] for use in uses]
    return np.array(values, dtype=np.float64).reshape((-1, columns) if columns > 0 else -1)
