"""Where each neuron and label stands, with room for the widest text of any step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from chalkgrad.viz.layout.schematic import Note
from chalkgrad.viz.scene.shapes import (
    LEGIBLE_PX,
    Bounds,
    Point,
    measure,
)
from chalkgrad.viz.stepper.body import UNDER_A_HEADER
from chalkgrad.viz.stepper.network.equations import LossStatement
from chalkgrad.viz.stepper.network.layers import Entry
from chalkgrad.viz.stepper.network.progress import Progress
from chalkgrad.viz.stepper.network.quantities import Quantities
from chalkgrad.viz.stepper.network.schedule import is_small
from chalkgrad.viz.views.networks.lanes import lane_heights
from chalkgrad.viz.views.networks.plan import BIAS, GAP

_ROOM = UNDER_A_HEADER.picture
_WIDTH, _HEIGHT = _ROOM.width - 24, _ROOM.height - 8
NUMBER_PX, NAME_PX, ROW = LEGIBLE_PX + 0.5, 28.0, 27.0
FOOTER, PAD = 40.0, 9.0
_MOST_SHOWN = 6  # neurons in a column of a large network
_LEAST_CROSSING, _LEAST_FAN, _LEAST_SPAN, _TO_LOSS = 70.0, 46.0, 70.0, 56.0
STATEMENT_ROW = 38.0


def widest(notes: Sequence[Note]) -> float:
    return max((measure(str(note.text), NUMBER_PX, "serif")[0] for note in notes), default=0.0)


@dataclass
class _Column:
    """The neurons of a layer. Those that are ``round`` have z above and δ below."""

    neurons: list[int]  # with GAP for those left out
    round: bool
    width: float  # of an outline
    height: float
    reach: float  # how far the texts go to each side
    pitch: float  # the least that it needs
    name_width: float = 0.0  # where the name stands left of the numbers
    x: float = 0.0

    def y(self, j: int, pitch: float) -> float:
        return lane_heights(len(self.neurons), -FOOTER / 2, pitch)[self.neurons.index(j)]


@dataclass
class _Labels:
    """The labels on the edges into a layer: a name, and two numbers in one row or in two."""

    widths: tuple[float, float, float]
    is_stacked: bool
    height: float
    x: float = 0.0
    pitch: float = 0.0

    @property
    def width(self) -> float:
        name, first, second = self.widths
        numbers = (
            max(first, second) if self.is_stacked else first + second + 1.5 * PAD * bool(second)
        )
        return name + numbers + 3.5 * PAD


class Layout:
    """Where everything goes. With ``is_written``, each edge has a lane and a label."""

    def __init__(
        self,
        network: Quantities,
        states: Sequence[Progress],
        is_written: bool,
        statement: LossStatement,
    ) -> None:
        self._network, self._states, self.statement = network, states, statement
        self.columns = [self._column(k, is_written) for k in range(network.depth + 1)]
        if not all(column.round for column in self.columns[1:-1]):  # Hidden layers look alike.
            self.columns[1:-1] = [
                self._column(k, is_written, False) for k in range(1, network.depth)
            ]
        layers = range(1, network.depth + 1)
        self.labels = {k: self._labels(k) for k in layers} if is_written else {}
        name = network.names[network.root].markup
        notes = [note for state in states for note in state.loss()] if network.has_loss else []
        self.loss_width = max(widest(notes), measure(name, NAME_PX)[0]) + 3 * PAD if notes else 0.0
        self.loss_height = (3 if len(states) > 2 else 2) * ROW + 4 * PAD
        stated = [Note(term.markup) for terms in statement for term in terms]
        self._loss_room = max(self.loss_width, widest(stated))
        needs = [len(column.neurons) * column.pitch + FOOTER for column in self.columns]
        rows = max(map(len, statement))
        needs.append(self.loss_height + 2 * (rows * STATEMENT_ROW + PAD) + FOOTER)
        needs += [self._lanes(k) * (labels.height + 4) for k, labels in self.labels.items()]
        least = sum(2 * column.reach for column in self.columns)
        least += self._loss_room + _TO_LOSS if notes else 0.0
        least += sum(x.width + _LEAST_CROSSING + _LEAST_FAN for x in self.labels.values())
        least += 0.0 if is_written else _LEAST_SPAN * network.depth
        # Text grows until the edges would have less room than they can use.
        wished = least + network.depth * (150 if is_written else 220)
        self.scale = min(_HEIGHT / max(needs), max(min(1.0, _WIDTH / least), _WIDTH / wished), 1.6)
        self.height = _HEIGHT / self.scale
        self._spread(min((_WIDTH / self.scale - least) / network.depth, 330.0))

    def _lanes(self, k: int) -> int:
        layer = self._network.layer(k)
        return layer.size * max(len(layer.sources(j)) for j in range(layer.size))

    def _column(self, k: int, is_written: bool, may_be_round: bool = True) -> _Column:
        size = len(self._network.column(k))
        shown = list(range(size))
        if size > _MOST_SHOWN and not (is_written and size <= 8):
            shown = [*range(_MOST_SHOWN - 2), GAP, size - 1]
        neurons = [j for j in shown if j != GAP]
        notes = [state.neuron(k, j) for state in self._states for j in neurons]
        names = [measure(self._network.output(k, j)[0].markup, NAME_PX) for j in neurons]
        name_width, name_height = map(max, zip(*names, strict=True))
        value = widest([note.value for note in notes])
        above, below = widest([n.sum for n in notes]), widest([n.gradient for n in notes])
        diameter = max(math.hypot(max(value, name_width), name_height + ROW) + 8, 80)
        pitch = diameter + 2 * (ROW + 3) * bool(above or below) + 14
        if may_be_round and len(shown) * pitch <= _HEIGHT - FOOTER:
            return _Column(
                shown, True, diameter, diameter, max(diameter, above, below) / 2 + 4, pitch
            )
        rows = 1 + bool(below) + bool(above and is_written)
        width = name_width + max(value, below, above * is_written) + 5 * PAD
        height = max(rows * ROW, name_height) + 2 * PAD
        return _Column(shown, False, width, height, width / 2, height + 8, name_width)

    def _labels(self, k: int) -> _Labels:
        layer = self._network.layer(k)
        edges = [(j, i) for j in range(layer.size) for i in layer.sources(j)]
        names = [measure(weight_name(self._network, k, *edge), NAME_PX - 2) for edge in edges]
        notes = [state.edge(k, *edge) for state in self._states for edge in edges]
        first, second = (widest(column) for column in zip(*notes, strict=True))
        name_width, name_height = map(max, zip(*names, strict=True))
        tallest = max(
            measure(str(note.text), NUMBER_PX, "serif")[1] for pair in notes for note in pair
        )
        stacked = 2 * max(tallest, ROW - 1) + 5
        is_stacked = bool(second) and self._lanes(k) * (stacked + 4) <= _HEIGHT
        height = max(stacked if is_stacked else tallest + 6, name_height + 3)
        return _Labels((name_width, first, second), is_stacked, height)

    def _spread(self, spare: float) -> None:
        """Give each column and its labels an x, with this much more room between layers."""
        x = 0.0
        for k, column in enumerate(self.columns):
            if labels := self.labels.get(k):
                labels.x = x + _LEAST_CROSSING + 0.75 * spare + labels.width / 2
                labels.pitch = min(self.height / self._lanes(k), 150.0)
                x += _LEAST_CROSSING + labels.width + _LEAST_FAN + spare
            elif k:
                x += _LEAST_SPAN + spare
            column.x = x + column.reach
            x += 2 * column.reach
        self.loss_x = x + _TO_LOSS + self._loss_room / 2
        self.loss_left = x + _TO_LOSS
        right = x + (_TO_LOSS + self._loss_room if self.loss_width else 0)
        self.bounds = Bounds(0, -self.height / 2, right, self.height / 2)

    def centre(self, k: int, j: int) -> Point:
        column = self.columns[k]
        return column.x, column.y(j, min((self.height - FOOTER) / len(column.neurons), 330.0))

    def lane(self, k: int, j: int, i: int) -> float:
        """The y of an edge's label. Those of one neuron stand closer together."""
        layer, labels = self._network.layer(k), self.labels[k]
        sources, room = layer.sources(j), labels.pitch * self._lanes(k) / layer.size
        pitch = max(labels.height + 4, labels.pitch * (0.84 if layer.size > 1 else 1))
        middle = lane_heights(layer.size, 0.0, room)[j]
        free = (self.height / layer.size if layer.size == 1 else room) - pitch * len(sources)
        if abs(self.centre(k, j)[1] - middle) <= free / 2:
            middle = self.centre(k, j)[1]
        return lane_heights(len(sources), middle, pitch)[sources.index(i)]


def weight_name(network: Quantities, k: int, j: int, i: int) -> str:
    weight = network.layer(k).weight(j, i)
    name = network.name(weight) if isinstance(weight, Entry) else None
    return name.markup if name else "bias" if i == BIAS else ""


def best_layout(
    network: Quantities, states: Sequence[Progress], statement: LossStatement
) -> Layout:
    """The first that is legible. The loss's formula goes first, then its targets, then labels."""
    for is_written in (True, False) if is_small(network) else (False,):
        for stated in (statement, statement._replace(formula=()), LossStatement()):
            layout = Layout(network, states, is_written, stated)
            if NUMBER_PX * layout.scale >= LEGIBLE_PX:
                return layout
    return layout
