"""What a diagram shows of a network, and what each part is called, before anything has a place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.viz.formula.symbols import labelled
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.views.networks.layers import Layer, Network, function_name

GAP, BIAS = -1, -2  # in a column, among the indices of neurons


@dataclass(frozen=True)
class Options:
    """The options of ``draw`` for the neuron and network views."""

    symbols: Mapping[Any, str] = field(default_factory=dict)
    title: str = ""
    digits: int = 3
    legend: bool = True
    values: bool | None = None
    weights: bool = False
    generic: bool = False
    inputs: Sequence[str] | None = None
    outputs: Sequence[str] | None = None
    max_neurons: int | None = None


class Edge(NamedTuple):
    source: int  # an index in the column before, or BIAS
    target: int
    weight: float


@dataclass(frozen=True)
class Plan:
    """Column 0 holds the inputs, and column k the neurons of layer k."""

    network: Network
    options: Options
    most: int  # neurons in a column
    has_example: bool  # whether x, z and a are those of one real example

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
        layer = self.layer(column)
        return self.number((layer.z if before_activation else layer.a)[0, j])

    def largest_weight(self) -> float:
        """Among those shown, which sets the scale of the lines' widths."""
        weights = [edge.weight for k in range(1, self.depth + 1) for edge in self.edges(k)]
        return float(np.abs(np.nan_to_num(weights, posinf=0, neginf=0)).max()) or 1.0
