"""What a diagram shows of a network, and what each part is called, before anything has a place."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from chalkgrad.autograd.node import Array, Node
from chalkgrad.viz.formula.symbols import labelled
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.layout.answer_boxes import BLANK
from chalkgrad.viz.layout.schematic import Role
from chalkgrad.viz.views.networks import gradients
from chalkgrad.viz.views.networks.layers import Layer, Network, entry, function_name
from chalkgrad.viz.views.networks.remarks import remarks
from chalkgrad.viz.views.networks.routes import route_to
from chalkgrad.viz.views.networks.written_units import sum_of
from chalkgrad.viz.views.request import Request

GAP, BIAS = -1, -2  # in a column, among the indices of neurons

Words = Literal["", "names", "numbers"]  # what each edge says of its weight
EdgeGradients = Literal["", "written", "coloured"]


class Edge(NamedTuple):
    source: int  # an index in the column before, or BIAS
    target: int
    weight: float


def neuron_id(column: int, j: int) -> str:
    """A neuron's group in the scene. Ids count as the picture does, so a¹₂ is neuron-1-2."""
    if j in (GAP, BIAS):
        return f"{'more' if j == GAP else 'bias'}-{column}"
    return f"neuron-{column}-{j + 1}" if column else f"input-{j + 1}"


def activation_id(column: int) -> str:
    """In the neuron view, the one box of a function of a whole layer, such as softmax."""
    return f"activation-{column}"


def edge_id(column: int, edge: Edge) -> str:
    """The edge of w¹₂₃ is edge-1-2-3, and a bias is input 0."""
    return f"edge-{column}-{edge.target + 1}-{0 if edge.source == BIAS else edge.source + 1}"


@dataclass(frozen=True)
class Plan:
    """Column 0 holds the inputs, and column k the neurons of layer k."""

    network: Network
    options: Request
    with_sums: bool  # whether each z stands apart from its a, as in the neuron view
    most: int  # neurons in a column
    is_one_example: bool  # whether x, z and a are those of one real example
    lit: frozenset[Node] = frozenset()
    needed: frozenset[Node] = frozenset()  # the lit nodes that must not be left out
    words: Words = ""
    edge_gradients: EdgeGradients = ""
    blank: frozenset[Node] = frozenset()  # the nodes whose numbers a worksheet asks for
    spread: float = 1.0  # how much further apart than usual the neurons are

    @property
    def has_example(self) -> bool:
        """Whether the neurons show their values."""
        return self.is_one_example and self.options.values is not False

    @property
    def has_labels(self) -> bool:
        """Whether anything is written on the edges."""
        return bool(self.words) or self.edge_gradients == "written"

    @property
    def has_colours(self) -> bool:
        """Whether an edge's colour and width show a number."""
        return bool(self.options.weights) or self.edge_gradients == "coloured"

    @property
    def awaits_backward(self) -> bool:
        return self.network.graph.differentiated is None

    @property
    def depth(self) -> int:
        return len(self.network.layers)

    def layer(self, column: int) -> Layer:
        return self.network.layers[column - 1]

    def size(self, column: int) -> int:
        return self.layer(column).size if column else self.network.inputs

    def neurons(self, column: int) -> list[int]:
        """Those shown, with a GAP for those left out."""
        size = self.size(column)
        if self.options.generic and size >= 3:
            return [0, 1, GAP, size - 1]
        if size <= self.most:
            return list(range(size))
        first = self.most - 2 if self.options.max_neurons else min(4, self.most - 2)
        return [*range(first), GAP, size - 1]

    def sources(self, column: int) -> list[int]:
        """A column as the next layer sees it: with a constant 1, if that layer has a bias."""
        has_bias = column < self.depth and self.layer(column + 1).has_bias
        return self.neurons(column) + [BIAS] * has_bias

    def edges(self, column: int) -> list[Edge]:
        layer = self.layer(column)
        return [
            Edge(i, j, float(layer.bias[j] if i == BIAS else layer.weights[j, i]))
            for j in self.neurons(column)
            for i in self.sources(column - 1)
            if GAP not in (i, j) and (i != BIAS or j not in layer.unbiased)
        ]

    def role(self, column: int, j: int) -> Role:
        if column == 0 or j == BIAS:
            return "input"
        return "output" if column == self.depth else "result"

    def sum_nodes(self, column: int, j: int) -> list[Node]:
        """The nodes that hold a neuron's z, in any use of its layer."""
        units = entry(self.layer(column).uses, j) if column and j != BIAS else []
        return [node for unit in units for node in unit.nodes if node is not unit.activation]

    def output_nodes(self, column: int, j: int) -> list[Node]:
        """The nodes that hold an input or a neuron's a, and those on the way to it."""
        if j == BIAS:
            return []
        if column:
            layer = self.layer(column)
            ends, route = [entry(use, j) for use in layer.outputs], entry(layer.routes, j)
        else:
            ends = [entry(unit.inputs, j) for units in self.layer(1).uses for unit in units]
            route = route_to(ends[0], self.network.graph)
        return [*route.leaves, *route.ops, *(end for end in ends if isinstance(end, Node))]

    @cached_property
    def remarks(self) -> list[str]:
        functions = [f"${self.scripted('f', k + 1)}$" for k in range(self.depth)]
        lines = remarks(self.network, [f"${self.letter('φ')}$", *functions], self.options.symbols)
        graph = self.network.graph
        if self.options.grads and len(graph.roots) > 1 and not self.awaits_backward:
            place = [root is graph.differentiated for root in graph.roots].index(True) + 1
            lines.append(f"The gradients are those of result {place} of {len(graph.roots)}")
        return lines

    def letter(self, name: str, ndim: int = 0) -> str:
        """LaTeX for x, w, z, a or f, or for what the user calls it."""
        latex = labelled(self.options.symbols.get(name, name), ndim).latex
        return f"{{{latex}}}" if "^" in latex or "_" in latex else latex

    def _index(self, column: int, j: int) -> str:
        if self.options.generic and j == self.size(column) - 1 >= 2:
            return "d" if column == 0 else "m" if self.depth == 1 else f"m_{{{column}}}"
        return str(j + 1)

    def scripted(self, name: str, column: int, j: int | None = None, ndim: int = 0) -> str:
        """A letter with its layer above and its neuron below, where there are several."""
        above = f"^{{{column}}}" if column and self.depth > 1 else ""
        below = f"_{{{self._index(column, j)}}}" if j is not None and self.size(column) > 1 else ""
        return self.letter(name, ndim) + above + below

    def name(self, column: int, j: int) -> str:
        """What an input, or the output of a neuron, is called."""
        if j == BIAS:
            return "$1$"
        given = {self.depth: self.options.outputs, 0: self.options.inputs}.get(column)
        if given is not None:
            return labelled(given[j]).markup
        if column == 0 and j in self.network.labels and "x" not in self.options.symbols:
            return labelled(self.network.labels[j]).markup
        if column == self.depth > 1 and "a" not in self.options.symbols:
            index = f"_{{{self._index(column, j)}}}" if self.size(column) > 1 else ""
            return f"${self.letter('g')}{index}$"  # the network's guess
        letter = "a" if column else "φ" if self.network.features else "x"
        return f"${self.scripted(letter, column, j)}$"

    def weight_name(self, column: int, edge: Edge) -> str:
        if label := self.layer(column).labels.get((edge.target, max(edge.source, -1))):
            return labelled(label).markup
        if edge.source == BIAS and "b" in self.options.symbols:
            return f"${self.scripted('b', column, edge.target)}$"
        indices = [self._index(column, edge.target)] * (self.size(column) > 1)
        indices.append("0" if edge.source == BIAS else self._index(column - 1, edge.source))
        comma = "," if any(len(index) > 1 for index in indices) else ""
        return f"${self.scripted('w', column)}_{{{comma.join(indices)}}}$"

    def activation(self, column: int, j: int | None = None) -> str:
        """LaTeX for a neuron's activation, or for a whole layer's. The identity is ""."""
        routes = self.layer(column).activations
        names = {
            function_name(ops, self.options.symbols).latex if ops else ""
            for ops in (routes if j is None else [routes[j]])
        }
        return names.pop() if len(names) == 1 else r"\text{mixed}"

    def number(self, value: float) -> str:
        return format_number(value, self.options.digits)

    def value(self, column: int, j: int, before_activation: bool = False) -> str:
        """x, z or a in the example, or "" if there is none."""
        if not self.has_example or j == BIAS:
            return ""
        if column == 0:
            return self.number(self.network.x[0, j])
        if self._is_blank(self.column_nodes(column, before_activation), j):
            return BLANK * self.options.digits
        layer = self.layer(column)
        return self.number((layer.z if before_activation else layer.a)[0, j])

    def gradient(self, column: int, j: int, before_activation: bool = False) -> str:
        """The gradient of x, z or a in the example, or "" if there is none to show."""
        if not (self.options.grads and self.is_one_example) or j == BIAS:
            return ""
        nodes = self.column_nodes(column, before_activation)
        is_blank = (
            self._is_blank(nodes, j) and entry(nodes, j) is not self.network.graph.differentiated
        )
        return self._written(gradients.of_neurons(nodes, self.network.graph)[j], is_blank)

    def column_nodes(self, column: int, before_activation: bool = False) -> list[Any]:
        """What holds the example's x, z or a: one tensor, or a number for each neuron."""
        layer = self.layer(max(column, 1))
        if before_activation:
            return [sum_of(unit) for unit in layer.units]
        return list(layer.outputs[0] if column else layer.units[0].inputs)

    def _is_blank(self, column: list[Any], j: int) -> bool:
        return isinstance(node := entry(column, j), Node) and node in self.blank

    def weight_gradient(self, column: int, edge: Edge) -> str:
        if not self.options.grads:
            return ""
        node = self.layer(column).parameter(
            edge.target, None if edge.source == BIAS else edge.source
        )
        return self._written(self._weight_gradient(column, edge), node in self.blank)

    def _written(self, gradient: float | None, is_blank: bool = False) -> str:
        if gradient is None:
            return ""
        if is_blank:
            return f"∇ {BLANK * self.options.digits}"
        return f"∇ {'?' if self.awaits_backward else self.number(gradient)}"

    def _weight_gradient(self, column: int, edge: Edge) -> float | None:
        source = -1 if edge.source == BIAS else edge.source
        gradient: float | None = self._weight_gradients[column - 1][edge.target, source]
        return gradient

    @cached_property
    def _weight_gradients(self) -> list[Array]:
        return [gradients.of_weights(layer, self.network.graph) for layer in self.network.layers]

    def strength(self, column: int, edge: Edge) -> float:
        """The number that an edge's colour and width show."""
        if self.edge_gradients == "coloured":
            return self._weight_gradient(column, edge) or 0.0
        return edge.weight if self.has_colours else 0.0

    def greatest_strength(self) -> float:
        """Among the edges shown, which sets the scale of their widths."""
        shown = [self.strength(k, edge) for k in range(1, self.depth + 1) for edge in self.edges(k)]
        return float(np.abs(np.nan_to_num(shown, posinf=0, neginf=0)).max())
