"""The diagram of a step. It is laid out once, with room for the widest text of any step."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from chalkgrad.viz.layout.cards import color_of
from chalkgrad.viz.layout.schematic import Card, Key, Note, Schematic, Tone, Wire
from chalkgrad.viz.scene.shapes import (
    LEGIBLE_PX,
    Bounds,
    Box,
    Line,
    Point,
    Shape,
    Text,
    grouped,
    measure,
)
from chalkgrad.viz.scene.styling import fitted, mix
from chalkgrad.viz.stepper.body import UNDER_A_HEADER, Body
from chalkgrad.viz.stepper.network.equations import LossStatement
from chalkgrad.viz.stepper.network.layers import Entry
from chalkgrad.viz.stepper.network.progress import Progress
from chalkgrad.viz.stepper.network.quantities import Quantities
from chalkgrad.viz.stepper.network.schedule import is_small
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.networks.lanes import bend, lane_heights
from chalkgrad.viz.views.networks.parts import dots
from chalkgrad.viz.views.networks.plan import BIAS, GAP, Edge, edge_id, neuron_id
from chalkgrad.viz.views.networks.wiring import weight_line

_ROOM = UNDER_A_HEADER.picture
_WIDTH, _HEIGHT = _ROOM.width - 24, _ROOM.height - 8
_PX, _NAME_PX, _ROW = LEGIBLE_PX + 0.5, 28.0, 27.0
_FOOTER, _PAD = 40.0, 9.0
_MOST_SHOWN = 6  # neurons in a column of a large network
_LEAST_CROSSING, _LEAST_FAN, _LEAST_SPAN, _TO_LOSS = 70.0, 46.0, 70.0, 56.0
_STATEMENT_ROW = 38.0
_LIT = 4.0  # the width of a lit line


def _width(notes: Sequence[Note]) -> float:
    return max((measure(str(note.text), _PX, "serif")[0] for note in notes), default=0.0)


def _text(x: float, y: float, note: Note, theme: Theme, name: str) -> list[Shape]:
    text = Text(x, y, str(note.text), _PX, color_of(note.tone, theme), face="serif", id=name)
    return [text] if note.text else []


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
        return lane_heights(len(self.neurons), -_FOOTER / 2, pitch)[self.neurons.index(j)]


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
            max(first, second) if self.is_stacked else first + second + 1.5 * _PAD * bool(second)
        )
        return name + numbers + 3.5 * _PAD


class _Layout:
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
        self.loss_width = (
            max(_width(notes), measure(name, _NAME_PX)[0]) + 3 * _PAD if notes else 0.0
        )
        self.loss_height = (3 if len(states) > 2 else 2) * _ROW + 4 * _PAD
        stated = [Note(term.markup) for terms in statement for term in terms]
        self._loss_room = max(self.loss_width, _width(stated))
        needs = [len(column.neurons) * column.pitch + _FOOTER for column in self.columns]
        rows = max(map(len, statement))
        needs.append(self.loss_height + 2 * (rows * _STATEMENT_ROW + _PAD) + _FOOTER)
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
        names = [measure(self._network.output(k, j)[0].markup, _NAME_PX) for j in neurons]
        name_width, name_height = map(max, zip(*names, strict=True))
        value = _width([note.value for note in notes])
        above, below = _width([n.sum for n in notes]), _width([n.gradient for n in notes])
        diameter = max(math.hypot(max(value, name_width), name_height + _ROW) + 8, 80)
        pitch = diameter + 2 * (_ROW + 3) * bool(above or below) + 14
        if may_be_round and len(shown) * pitch <= _HEIGHT - _FOOTER:
            return _Column(
                shown, True, diameter, diameter, max(diameter, above, below) / 2 + 4, pitch
            )
        rows = 1 + bool(below) + bool(above and is_written)
        width = name_width + max(value, below, above * is_written) + 5 * _PAD
        height = max(rows * _ROW, name_height) + 2 * _PAD
        return _Column(shown, False, width, height, width / 2, height + 8, name_width)

    def _labels(self, k: int) -> _Labels:
        layer = self._network.layer(k)
        edges = [(j, i) for j in range(layer.size) for i in layer.sources(j)]
        names = [measure(weight_name(self._network, k, *edge), _NAME_PX - 2) for edge in edges]
        notes = [state.edge(k, *edge) for state in self._states for edge in edges]
        first, second = (_width(column) for column in zip(*notes, strict=True))
        name_width, name_height = map(max, zip(*names, strict=True))
        tallest = max(measure(str(note.text), _PX, "serif")[1] for pair in notes for note in pair)
        stacked = 2 * max(tallest, _ROW - 1) + 5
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
        return column.x, column.y(j, min((self.height - _FOOTER) / len(column.neurons), 330.0))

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


def _best_layout(
    network: Quantities, states: Sequence[Progress], statement: LossStatement
) -> _Layout:
    """The first that is legible. The loss's formula goes first, then its targets, then labels."""
    for is_written in (True, False) if is_small(network) else (False,):
        for stated in (statement, statement._replace(formula=()), LossStatement()):
            layout = _Layout(network, states, is_written, stated)
            if _PX * layout.scale >= LEGIBLE_PX:
                return layout
    return layout


class Picture:
    def __init__(self, network: Quantities, start: Progress, statement: LossStatement) -> None:
        self._network, states = network, start.fullest()
        self._final, self._has_update = states[1], len(states) > 2
        self._layout = _best_layout(network, states, statement)
        gradients = (self._final.weight_gradient(*edge) for edge in self._edges())
        self._greatest = max((abs(g) for g in gradients if g and math.isfinite(g)), default=1.0)

    def _edges(self) -> Iterator[tuple[int, int, int]]:
        """The (layer, neuron, input) of those that are drawn. A bias needs a label to show."""
        columns = self._layout.columns
        for k, layer in enumerate(self._network.layers, 1):
            for j in (j for j in columns[k].neurons if j != GAP):
                sources = layer.sources(j) if self._layout.labels else columns[k - 1].neurons
                yield from ((k, j, i) for i in sources if i != GAP)

    def body(self, state: Progress, room: Bounds, theme: Theme) -> Body:
        layout, shapes = self._layout, list[Shape]()
        draw_edge = self._written_edge if layout.labels else self._plain_edge
        for k, j, i in sorted(self._edges(), key=lambda edge: state.lights_edge(*edge)):
            shapes += grouped(edge_id(k, Edge(i, j, 0)), draw_edge(k, j, i, state, theme))
        if self._network.has_loss:
            shapes += self._loss(state, theme)
        for k, column in enumerate(layout.columns):
            for j in column.neurons:
                drawn = (
                    dots(*layout.centre(k, j), theme)
                    if j == GAP
                    else self._neuron(k, j, state, theme)
                )
                shapes += grouped(neuron_id(k, j), drawn)
            shapes += grouped(f"footer-{k}", self._footer(k, theme))
        placed = list(fitted(shapes, layout.bounds, room.grown(-4), 1.05 * layout.scale))
        return Body(placed, self._description(), self._keys(), self._schematic(state))

    def _line(self, points: list[Point], tone: Tone | None, theme: Theme, head: bool) -> Line:
        color, width = (color_of(tone, theme), _LIT) if tone else (theme.wire, 1.7)
        return Line(points, color, width, head, curved=len(points) > 2, id="line")

    def _exit(self, k: int, j: int) -> list[Point]:
        """An edge runs level until it is clear of the texts above and below its neuron."""
        column, (x, y) = self._layout.columns[k], self._layout.centre(k, j)
        return [(x + column.width / 2, y), (x + max(0.8 * column.reach, column.width / 2 + 1), y)]

    def _written_edge(self, k: int, j: int, i: int, state: Progress, theme: Theme) -> list[Shape]:
        layout, column = self._layout, self._layout.columns[k]
        labels, y, (x, to_y) = layout.labels[k], layout.lane(k, j, i), layout.centre(k, j)
        tone = state.tone if state.lights_edge(k, j, i) else None
        left, right = labels.x - labels.width / 2, labels.x + labels.width / 2
        sources = self._network.layer(k).sources(j)
        step = min(18.0, (0.6 if column.round else 0.4) * column.height / len(sources))
        offset = lane_heights(len(sources), 0.0, step)[sources.index(i)]
        inset = math.sqrt((column.width / 2) ** 2 - offset**2) if column.round else column.width / 2
        tip = x - inset, to_y + offset
        clear = min(tip[0] - 12, x - 0.85 * column.reach), tip[1]
        # The gradient of a hidden neuron comes back along its outgoing edges.
        goes_back = tone == "gradient" and state.sends_back
        shapes: list[Shape] = [self._line(bend((right, y), clear, tip), tone, theme, not goes_back)]
        if i != BIAS:
            start = self._exit(k - 1, i)
            if goes_back:
                start[1] = max(start[1][0], start[0][0] + 16), start[1][1]
            points = bend(*start, (left - 14, y), (left, y))
            shapes.append(self._line(points[::-1] if goes_back else points, tone, theme, goes_back))
        look = theme.roles["parameter"]
        fill = mix(theme.paper, look.fill, 0.45)
        stroke, width = (
            (color_of(tone, theme), _LIT - 1) if tone else (mix(fill, look.stroke, 0.6), 1.3)
        )
        shapes.append(
            Box(labels.x, y, labels.width, labels.height, fill, stroke, width, id="outline")
        )
        name_width, first, second = labels.widths
        name = weight_name(self._network, k, j, i)
        shapes.append(
            Text(left + _PAD + name_width / 2, y, name, _NAME_PX - 2, theme.ink, id="name")
        )
        value, gradient = state.edge(k, j, i)
        start_x, rise = left + 2.5 * _PAD + name_width, (labels.height - 4) / 4
        if labels.is_stacked:
            middle = start_x + max(first, second) / 2
            has_two = bool(self._final.edge(k, j, i)[1].text)
            places = (middle, y - rise * has_two), (middle, y + rise)
        else:
            places = (start_x + first / 2, y), (start_x + first + 1.5 * _PAD + second / 2, y)
        shapes += _text(*places[0], value, theme, "value")
        return shapes + _text(*places[1], gradient, theme, "gradient")

    def _plain_edge(self, k: int, j: int, i: int, state: Progress, theme: Theme) -> list[Shape]:
        """With no room for numbers, colour and width show the gradient."""
        layout = self._layout
        (x, y), column = layout.centre(k, j), layout.columns[k]
        end = [(x - max(0.8 * column.reach, column.width / 2 + 1), y), (x - column.width / 2, y)]
        points = bend(*self._exit(k - 1, i), *end)
        gradient, is_lit = state.weight_gradient(k, j, i), state.lights_edge(k, j, i)
        if state.is_updated(k, j, i):
            line = Line(points, theme.highlight, 3.0 if is_lit else 1.2)
        elif gradient is not None:
            line = weight_line(gradient, min(1.0, abs(gradient) / self._greatest), points, theme)
        elif is_lit:
            line = Line(points, color_of(state.tone, theme), 2.6)
        else:
            line = Line(points, mix(theme.paper, theme.wire, 0.55), 1.2)
        return [replace(line, curved=True, id="line")]

    def _outline(self, box: Box, role: str, tone: Tone | None, theme: Theme) -> Box:
        look = theme.roles[role]
        stroke, width = (color_of(tone, theme), _LIT + 1) if tone else (look.stroke, look.width)
        return replace(box, fill=look.fill, stroke=stroke, stroke_width=width, id="outline")

    def _neuron(self, k: int, j: int, state: Progress, theme: Theme) -> list[Shape]:
        column, (x, y) = self._layout.columns[k], self._layout.centre(k, j)
        role = "input" if k == 0 else "output" if k == self._network.depth else "result"
        radius = column.height / 2 if column.round else 24.0
        box = Box(x, y, column.width, column.height, radius=radius)
        outline = self._outline(box, role, state.tone if state.lights_neuron(k, j) else None, theme)
        name = Text(x, y, self._network.output(k, j)[0].markup, _NAME_PX, theme.ink, id="name")
        notes = state.neuron(k, j)
        if column.round:
            away = radius + _ROW / 2 + 5
            return [
                outline,
                replace(name, y=y - _ROW / 2 - 2),
                *_text(x, y + name.bounds.height / 2, notes.value, theme, "value"),
                *_text(x, y - away, notes.sum, theme, "sum"),
                *_text(x, y + away, notes.gradient, theme, "gradient"),
            ]
        left, final = x - column.width / 2 + 1.8 * _PAD, self._final.neuron(k, j)
        rows = [("sum", notes.sum)] * bool(final.sum.text and self._layout.labels)
        rows += [("value", notes.value)] + [("gradient", notes.gradient)] * bool(
            final.gradient.text
        )
        shapes: list[Shape] = [outline, replace(name, x=left + column.name_width / 2)]
        for (part, note), row in zip(rows, lane_heights(len(rows), y, _ROW), strict=True):
            shapes += _text(x + column.name_width / 2 + 0.8 * _PAD, row, note, theme, part)
        return shapes

    def _loss(self, state: Progress, theme: Theme) -> list[Shape]:
        layout, k = self._layout, self._network.depth
        x, y, height = layout.loss_x, -_FOOTER / 2, layout.loss_height
        outputs, shapes = [j for j in layout.columns[k].neurons if j != GAP], list[Shape]()
        ends = lane_heights(len(outputs), y, min(22.0, 0.7 * height / len(outputs)))
        for j, end in zip(outputs, ends, strict=True):
            tone, left = state.tone if state.lights_loss(j) else None, x - layout.loss_width / 2
            start = self._exit(k, j)
            if tone == "gradient":
                start[1] = max(start[1][0], start[0][0] + 16), start[1][1]
            points = bend(*start, (layout.loss_left - 12, end), (left, end))
            line = self._line(points[::-1] if tone == "gradient" else points, tone, theme, True)
            shapes += grouped(f"to-loss-{j + 1}", [line])
        box = Box(x, y, layout.loss_width, height)
        top = y - height / 2 + _PAD + _ROW / 2 + 3
        value, new = state.loss()
        card = [
            self._outline(box, "folded", state.tone if state.lights_loss() else None, theme),
            Text(x, top, self._loss_name, _NAME_PX, theme.ink, id="name"),
            *_text(x, top + _ROW + 10, value, theme, "value"),
            *_text(x, top + 2 * _ROW + 12, new, theme, "new"),
        ]
        return shapes + grouped("loss", card) + self._statement(y, theme)

    def _statement(self, y: float, theme: Theme) -> list[Shape]:
        """The formula over the loss's card, and the targets under it."""
        layout, shapes = self._layout, list[Shape]()
        formula, targets = layout.statement
        for name, terms, side in (("loss-formula", formula, -1), ("targets", targets, 1)):
            middle = y + side * (layout.loss_height / 2 + _PAD + len(terms) * _STATEMENT_ROW / 2)
            left = layout.loss_x - _width([Note(term.markup) for term in terms]) / 2
            rows = zip(terms, lane_heights(len(terms), middle, _STATEMENT_ROW), strict=True)
            texts = [
                Text(left, row, x.markup, _PX, theme.ink, "left", face="serif") for x, row in rows
            ]
            shapes += grouped(name, texts)
        return shapes

    @property
    def _loss_name(self) -> str:
        return self._network.names[self._network.root].markup

    def _function(self, k: int) -> str:
        network = self._network
        if k == 0 or network.has_softmax(k):
            return "softmax" if k else ""
        names = {network.activation(k, j) for j in range(len(network.layer(k).units))}
        name = names.pop()
        return "mixed" if names else name.markup if name else "linear"

    def _footer(self, k: int, theme: Theme) -> list[Shape]:
        layout, size = self._layout, len(self._network.column(k))
        words = [self._function(k)] if k else []
        if GAP in layout.columns[k].neurons:
            words.append(f"{size:,} {'neurons' if k else 'inputs'}")
        if k == 0 and self._network.examples > 1:
            words.append(f"example 1 of {self._network.examples:,}")
        text = Text(layout.columns[k].x, layout.height / 2 - 18, ", ".join(words), _PX, theme.muted)
        if k == 0 and text.bounds.left < 0:
            text = replace(text, x=0, align="left")
        return [text] if words else []

    def _keys(self) -> list[Key]:
        network, keys = self._network, []
        if network.passes.goes_back:
            loss = network.names[network.root].tight().latex
            z = network.letter("zsu")
            keys.append(Key(rf"= $\partial {loss}/\partial {z}$", sample=Note("$δ$", "gradient")))
            if self._layout.labels:
                keys.append(Key("gradient", sample=Note("∇", "gradient")))
            else:
                keys.append(Key("gradient, by width and colour", sample=Note("—", "gradient")))
        if self._has_update:
            keys.append(Key("new", sample=Note("→", "highlight")))
        return [*keys, Key("not yet", sample=Note("?", "faint"), is_optional=True)]

    def _description(self) -> str:
        sizes = "-".join(str(len(self._network.column(k))) for k in range(self._network.depth + 1))
        return f"A {sizes} network, drawn as columns of neurons with an edge for each weight."

    def _schematic(self, state: Progress) -> Schematic:
        network, cards, wires = self._network, dict[Hashable, Card](), []
        for k, column in enumerate(self._layout.columns):
            for j in (j for j in column.neurons if j != GAP):
                notes, source = state.neuron(k, j), network.column(k)[j]
                own = [source.node] if isinstance(source, Entry) else []
                cards[k, j] = Card(
                    network.output(k, j)[0].markup,
                    "input" if k == 0 else "output" if k == network.depth else "result",
                    notes.sum,
                    notes.value,
                    notes.gradient,
                    lit=state.tone if state.lights_neuron(k, j) else None,
                    id=neuron_id(k, j),
                    nodes=tuple(network.layer(k).nodes(j) if k else own),
                )
        for k, j, i in self._edges():
            if i == BIAS:
                cards[k - 1, BIAS] = Card("$1$", "input", id=neuron_id(k - 1, BIAS))
            weight = network.layer(k).weight(j, i)
            label = "\n".join(str(note.text) for note in state.edge(k, j, i) if note.text)
            wires.append(
                Wire(
                    (k - 1, i),
                    (k, j),
                    label=Note(label),
                    lit=state.tone if state.lights_edge(k, j, i) else None,
                    id=edge_id(k, Edge(i, j, 0)),
                    nodes=(weight.node,) if isinstance(weight, Entry) else (),
                )
            )
        if network.has_loss:
            value, new = state.loss()
            cards["loss"] = Card(
                self._loss_name, "output", Note(), value, new, id="loss", nodes=(network.root,)
            )
            outputs = (j for j in self._layout.columns[-1].neurons if j != GAP)
            wires += [Wire((network.depth, j), "loss", id=f"to-loss-{j + 1}") for j in outputs]
        attached: dict[str, tuple[Hashable, ...]] = {
            "loss-formula": ("loss",),
            "targets": ("loss",),
        }
        for k, column in enumerate(self._layout.columns):
            neurons = tuple((k, j) for j in column.neurons if j != GAP)
            attached |= dict.fromkeys([f"footer-{k}", neuron_id(k, GAP)], neurons)
        return Schematic(cards, tuple(wires), attached=attached)
