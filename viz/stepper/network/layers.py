"""A network as single numbers, so that Values and Tensors can be explained alike."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.op import Elementwise
from chalkgrad.viz.graph.snapshot import Snapshot
from chalkgrad.viz.graph.units import Unit
from chalkgrad.viz.views.networks.layers import (
    Layer,
    Network,
    NotLayeredError,
    entry,
    in_columns,
    is_on_the_right,
    weight_matrix,
)
from chalkgrad.viz.views.networks.obstacles import obstacles
from chalkgrad.viz.views.networks.plan import BIAS
from chalkgrad.viz.views.networks.routes import downstream, only_moves, route_to
from chalkgrad.viz.views.networks.written_units import bias_of, sum_of

MOST_LAYERS = 5


@dataclass(frozen=True, eq=False)
class Entry:
    """One number of a node, by its place in the flattened array."""

    node: Node
    index: int = 0

    def __eq__(self, other: object) -> bool:  # Nodes themselves compare by value.
        return isinstance(other, Entry) and self.node is other.node and self.index == other.index

    def __hash__(self) -> int:
        return hash((id(self.node), self.index))


Source: TypeAlias = "Entry | float"


def size_of(node: Node) -> int:
    return math.prod(node.shape)


def places_in(node: Node) -> Array:
    """An array of the node's shape that holds each entry's flat index."""
    return np.arange(size_of(node)).reshape(node.shape)


class EntryLayer:
    """A layer's inputs ``x``, sums ``z`` and outputs ``a`` in the first example, and its weights.

    ``outputs`` has, for each use of the layer, one tensor or a number for each neuron.
    """

    def __init__(self, layer: Layer, outputs: list[list[Node]], graph: Snapshot) -> None:
        self.size, self.inputs = layer.size, int(layer.weights.shape[1])
        self.units, self.uses = layer.units, layer.uses
        self.is_scalar = self.units[0].form == "weighted_sum"
        self.sums = [[sum_of(unit) for unit in use] for use in zip(*layer.uses, strict=True)]
        self.fed = [unit.inputs for unit in layer.uses[0]]
        self.outputs, self.examples = outputs, len(layer.z)
        self.x = self._first(self.fed, self.inputs)
        self.z = [z for z in self._first(self.sums, self.size) if isinstance(z, Entry)]
        self.a = [a for a in self._first(outputs, self.size) if isinstance(a, Entry)]
        self._graph = graph

    def _rows(self, flat: Array, width: int) -> Array:
        """One use's numbers, with a row for each example."""
        return flat.reshape(width, -1).T if in_columns(self.units[0]) else flat.reshape(-1, width)

    def _first(self, uses: Sequence[Sequence[Any]], width: int) -> list[Source]:
        use = uses[0]
        if len(use) == width and not any(getattr(x, "shape", ()) for x in use):
            return [Entry(x) if isinstance(x, Node) else float(x) for x in use]
        if len(use) == width > 1:
            raise NotLayeredError("its neurons are separate tensors")
        return [Entry(use[0], int(i)) for i in self._rows(places_in(use[0]), width)[0]]

    def table(self, uses: Sequence[Sequence[Any]], read: Callable[[Node], Any]) -> Array:
        """The values or gradients of ``fed`` or ``sums``, with a row for each example."""
        width = self.inputs if uses is self.fed else self.size
        flat = (
            np.hstack([np.ravel(read(x) if isinstance(x, Node) else x) for x in u]) for u in uses
        )
        return np.vstack([self._rows(numbers, width) for numbers in flat])

    def neuron_of(self, node: Node) -> Array:
        """For each entry of a tensor that is laid out as z is, the neuron that it belongs to."""
        return self._columns(node, self.size)

    def input_of(self, node: Node) -> Array:
        """For each entry of the tensor that the layer is fed, the input that it is."""
        return self._columns(node, self.inputs)

    def _columns(self, node: Node, width: int) -> Array:
        columns = np.empty(size_of(node), int)
        columns[self._rows(places_in(node), width)] = np.arange(width)
        return columns.reshape(node.shape)

    @cached_property
    def _weight_places(self) -> Array:
        return np.vstack([weight_matrix(unit, places_in) for unit in self.units])

    def weight(self, j: int, i: int) -> "Source | None":
        """Neuron j's weight for input i. Its BIAS may be a plain number, or missing."""
        unit = entry(self.units, j)
        if i != BIAS:
            return Entry(entry(unit.weights, i), int(self._weight_places[j, i]))
        bias = bias_of(unit)
        return Entry(bias, j % size_of(bias)) if isinstance(bias, Node) else bias

    def parameters(self, is_bias: bool) -> list[Node]:
        """The nodes that hold the layer's biases, or else its weights."""
        if is_bias:
            return [unit.bias for unit in self.units if unit.bias is not None]
        return [weight for unit in self.units for weight in unit.weights]

    @property
    def has_neurons_in_columns(self) -> bool:
        """Whether the user's W has a column for each neuron, as in XW, and not a row, as in Wx."""
        return is_on_the_right(self.units[0]) or len(self.units[0].weights[0].shape) == 1

    def sources(self, j: int) -> list[int]:
        """The edges into neuron j: its inputs, and then BIAS if it has one."""
        return [*range(self.inputs)] + [BIAS] * (self.weight(j, BIAS) is not None)

    def edges_of(self, parameter: Entry) -> Iterator[tuple[int, int]]:
        """The (neuron, input) of each edge that has this weight or bias."""
        node = parameter.node
        for j in range(self.size):
            unit = entry(self.units, j)
            if any(weight is node for weight in unit.weights):
                places = np.flatnonzero(self._weight_places[j] == parameter.index).tolist()
                yield from ((j, i) for i in places if entry(unit.weights, i) is node)
            if unit.bias is node and self.weight(j, BIAS) == parameter:
                yield j, BIAS

    def activation(self, j: int) -> list[Node]:
        """The ops from neuron j's z to its a."""
        return route_to(self.a[j].node, self._graph, set(self.sums[0])).ops

    def nodes(self, j: int) -> list[Node]:
        """All the results that neuron j has a part in, in every example."""
        found = []
        for unit, sums, outputs in zip(entry(self.uses, j), self.sums, self.outputs, strict=True):
            found += [node for node in unit.nodes if node is not unit.activation]
            found += route_to(entry(outputs, j), self._graph, set(sums)).ops
        return found

    @cached_property
    def all_nodes(self) -> set[Node]:
        return {node for j in range(len(self.units)) for node in self.nodes(j)}


def entry_layers(network: Network) -> list[EntryLayer]:
    """The layers, unless the rules for δ would be false of them."""
    graph, (*hidden, last) = network.graph, network.layers
    if obstacle := next(obstacles(network), None):
        raise _refusal(obstacle)
    if len(network.layers) > MOST_LAYERS:
        raise _refusal(f"{len(network.layers)} layers, as a slide has room for {MOST_LAYERS}")
    layers = [EntryLayer(layer, layer.outputs, graph) for layer in hidden]
    layers.append(_output_layer(last, layers, graph))
    for k, (layer, after) in enumerate(pairwise(layers)):
        if hidden[k].is_joint or layer.a != after.x:
            raise _refusal(f"layer {k + 1}'s activation, in which each output needs several sums")
        if _is_tapped(layer, graph):
            raise _refusal(f"a loss that uses layer {k + 1}'s sums as well as its outputs")
    return layers


def _refusal(what: str) -> ValueError:
    return ValueError(f"the network view can't step through {what}; leave out view='network'")


def _is_tapped(layer: EntryLayer, graph: Snapshot) -> bool:
    """Whether a gradient can reach a z without going through its a."""
    inside = layer.all_nodes - {a for use in layer.outputs for a in use}
    return any(user not in layer.all_nodes for node in inside for user in graph.users[node])


def _output_layer(last: Layer, hidden: list[EntryLayer], graph: Snapshot) -> EntryLayer:
    """What is not a function of one neuron's z, such as softmax, counts as part of the loss."""
    linear = EntryLayer(
        last, [[sum_of(u) for u in use] for use in zip(*last.uses, strict=True)], graph
    )
    outputs = last.outputs
    if last.is_joint:
        outputs = [[_own_output(u) for u in use] for use in zip(*last.uses, strict=True)]
    elif hidden and all(map(only_moves, last.activations[0])):
        like = hidden[-1].activation(0)
        outputs = [[_after(z, like, graph) for z in use] for use in linear.sums]
    layer = EntryLayer(last, outputs, graph)
    return linear if _is_tapped(layer, graph) else layer


def _own_output(unit: Unit) -> Node:
    """A unit's activation if that takes each z by itself, and otherwise its sum."""
    own = unit.activation
    return own if own is not None and isinstance(own.op, Elementwise) else sum_of(unit)


def _after(z: Node, activation: list[Node], graph: Snapshot) -> Node:
    """The end of a formula such as 1/(1 + exp(−z)), if z goes through the hidden layer's."""
    following = sorted(downstream([z], graph), key=lambda node: node.serial)[: len(activation)]
    if len(activation) < 2 or [x.op for x in following] != [x.op for x in activation]:
        return z
    route = route_to(following[-1], graph, {z})
    return z if route.leaves or following[-1].shape != z.shape else following[-1]
