"""The diagram of a step, drawn into a layout that all the steps share."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace

from chalkgrad.viz.layout.cards import color_of
from chalkgrad.viz.layout.schematic import Card, Key, Note, Schematic, Tone, Wire
from chalkgrad.viz.scene.shapes import (
    Bounds,
    Box,
    Line,
    Point,
    Shape,
    Text,
    grouped,
)
from chalkgrad.viz.scene.styling import fitted, mix
from chalkgrad.viz.stepper.body import Body
from chalkgrad.viz.stepper.network.equations import LossStatement
from chalkgrad.viz.stepper.network.layers import Entry
from chalkgrad.viz.stepper.network.layout import (
    FOOTER,
    NAME_PX,
    NUMBER_PX,
    PAD,
    ROW,
    STATEMENT_ROW,
    best_layout,
    weight_name,
    widest,
)
from chalkgrad.viz.stepper.network.progress import Progress
from chalkgrad.viz.stepper.network.quantities import Quantities
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.networks.lanes import bend, lane_heights
from chalkgrad.viz.views.networks.parts import dots
from chalkgrad.viz.views.networks.plan import BIAS, GAP, Edge, edge_id, neuron_id
from chalkgrad.viz.views.networks.wiring import weight_line

_LIT = 4.0  # the width of a lit line


def _text(x: float, y: float, note: Note, theme: Theme, name: str) -> list[Shape]:
    text = Text(x, y, str(note.text), NUMBER_PX, color_of(note.tone, theme), face="serif", id=name)
    return [text] if note.text else []


class Picture:
    def __init__(self, network: Quantities, start: Progress, statement: LossStatement) -> None:
        self._network, states = network, start.fullest()
        self._final, self._has_update = states[1], len(states) > 2
        self._layout = best_layout(network, states, statement)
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
        shapes.append(Text(left + PAD + name_width / 2, y, name, NAME_PX - 2, theme.ink, id="name"))
        value, gradient = state.edge(k, j, i)
        start_x, rise = left + 2.5 * PAD + name_width, (labels.height - 4) / 4
        if labels.is_stacked:
            middle = start_x + max(first, second) / 2
            has_two = bool(self._final.edge(k, j, i)[1].text)
            places = (middle, y - rise * has_two), (middle, y + rise)
        else:
            places = (start_x + first / 2, y), (start_x + first + 1.5 * PAD + second / 2, y)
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
        name = Text(x, y, self._network.output(k, j)[0].markup, NAME_PX, theme.ink, id="name")
        notes = state.neuron(k, j)
        if column.round:
            away = radius + ROW / 2 + 5
            return [
                outline,
                replace(name, y=y - ROW / 2 - 2),
                *_text(x, y + name.bounds.height / 2, notes.value, theme, "value"),
                *_text(x, y - away, notes.sum, theme, "sum"),
                *_text(x, y + away, notes.gradient, theme, "gradient"),
            ]
        left, final = x - column.width / 2 + 1.8 * PAD, self._final.neuron(k, j)
        rows = [("value", notes.value)]
        if final.sum.text and self._layout.labels:
            rows.insert(0, ("sum", notes.sum))
        if final.gradient.text:
            rows.append(("gradient", notes.gradient))
        shapes: list[Shape] = [outline, replace(name, x=left + column.name_width / 2)]
        for (part, note), row in zip(rows, lane_heights(len(rows), y, ROW), strict=True):
            shapes += _text(x + column.name_width / 2 + 0.8 * PAD, row, note, theme, part)
        return shapes

    def _loss(self, state: Progress, theme: Theme) -> list[Shape]:
        layout, k = self._layout, self._network.depth
        x, y, height = layout.loss_x, -FOOTER / 2, layout.loss_height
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
        top = y - height / 2 + PAD + ROW / 2 + 3
        value, new = state.loss()
        card = [
            self._outline(box, "folded", state.tone if state.lights_loss() else None, theme),
            Text(x, top, self._loss_name, NAME_PX, theme.ink, id="name"),
            *_text(x, top + ROW + 10, value, theme, "value"),
            *_text(x, top + 2 * ROW + 12, new, theme, "new"),
        ]
        return shapes + grouped("loss", card) + self._statement(y, theme)

    def _statement(self, y: float, theme: Theme) -> list[Shape]:
        """The formula over the loss's card, and the targets under it."""
        layout, shapes = self._layout, list[Shape]()
        formula, targets = layout.statement
        for name, terms, side in (("loss-formula", formula, -1), ("targets", targets, 1)):
            middle = y + side * (layout.loss_height / 2 + PAD + len(terms) * STATEMENT_ROW / 2)
            left = layout.loss_x - widest([Note(term.markup) for term in terms]) / 2
            rows = zip(terms, lane_heights(len(terms), middle, STATEMENT_ROW), strict=True)
            texts = [
                Text(left, row, x.markup, NUMBER_PX, theme.ink, "left", face="serif")
                for x, row in rows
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
        text = Text(
            layout.columns[k].x, layout.height / 2 - 18, ", ".join(words), NUMBER_PX, theme.muted
        )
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
        """The same as cards and wires, for DOT, Mermaid and finding a node's shapes."""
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
