"""A step as a picture: the op's grids, wires between what is lit, and the caption."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.notation import in_a_row
from chalkgrad.viz.formula.terms import Term, format_number
from chalkgrad.viz.layout.schematic import Key, Note
from chalkgrad.viz.scene.heat import Scale
from chalkgrad.viz.scene.shapes import LEGIBLE_PX, Bounds, Image, Line, Shape, Text, grouped
from chalkgrad.viz.scene.styling import bounds_of, fitted
from chalkgrad.viz.stepper.body import TONES, UNDER_A_HEADER, Body, Rooms, clear_of_caption
from chalkgrad.viz.stepper.by_entry.equations import written_sum
from chalkgrad.viz.stepper.by_entry.grids import Grid
from chalkgrad.viz.stepper.by_entry.layout import (
    KEY_HEIGHT,
    LARGEST_SCALE,
    Layout,
    lay_out,
    scale_rows,
)
from chalkgrad.viz.stepper.by_entry.moment import RESULT, Moment, Subject
from chalkgrad.viz.stepper.by_entry.operation import Operation
from chalkgrad.viz.stepper.by_entry.sum_captions import sum_caption
from chalkgrad.viz.stepper.captions import caption
from chalkgrad.viz.stepper.step import Step
from chalkgrad.viz.stepper.updates import Update
from chalkgrad.viz.themes import Theme

_PARTIAL, _SLASH = Term("∂", r"\partial"), Term("/", "/")
_BAR = 70.0, 16.0  # of a colour scale


class Frames:
    """Lays each op out once, and then draws any moment into that layout."""

    def __init__(
        self, subjects: Callable[[Operation], Sequence[Subject]], update: Update | None
    ) -> None:
        self._subjects, self._update = subjects, update
        self._layouts: dict[Operation, tuple[Layout, dict[Subject, Scale]]] = {}

    def body(self, moment: Moment, step: Step | None, rooms: Rooms, theme: Theme) -> Body:
        op = moment.op
        if op not in self._layouts:
            layout = lay_out(op, self._subjects(op), self._update, UNDER_A_HEADER.picture)
            coloured = [slot.subject for slot in layout.slots if slot.is_heat]
            self._layouts[op] = layout, {subject: _scale(op, subject) for subject in coloured}
        layout, scales = self._layouts[op]
        grids = [Grid(slot, moment, theme) for slot in layout.slots]
        shapes = [shape for grid in grids for shape in grid.shapes(scales.get(grid.slot.subject))]
        signs = [Text(*at, text, size, theme.muted) for text, size, at in layout.signs]
        shapes += grouped("signs", [sign for sign in signs if sign.text.strip()])
        shapes += grouped("wires", _wires(grids, moment, layout.lane, theme))
        shapes += grouped("enlargement", _enlargement(grids, theme))
        room = clear_of_caption(rooms.picture, layout.bounds)
        shapes = list(fitted(shapes, layout.bounds, room, LARGEST_SCALE))
        shapes += grouped("scales", _colour_scales(op, layout, scales, room, theme))
        if step:
            shapes += grouped("equation", _caption(moment, step, rooms.caption, theme))
        return Body(shapes, _description(moment), self._keys(op), ids=_ids(op, layout))

    def _keys(self, op: Operation) -> list[Key]:
        keys = []
        if any(op.inputs[0].padding):
            keys.append(Key("padding", role="result", dashed=True))
        if any(subject.is_gradient for subject in self._subjects(op)):
            keys.append(Key("gradient", sample=Note("1.0", "gradient")))
        return keys


def _ids(op: Operation, layout: Layout) -> dict[Node, list[str]]:
    """For each array, the grids of its values and of its gradient."""
    ids: dict[Node, list[str]] = {}
    for slot in layout.slots:
        if (node := slot.subject.array(op).node) is not None:
            ids.setdefault(node, []).append(slot.id)
    return ids


def _scale(op: Operation, subject: Subject) -> Scale:
    if not subject.is_gradient:
        return Scale.of(subject.array(op).values)
    return Scale.of(*op.gradients_on_the_way(subject.position, samples=16))


def _wires(grids: list[Grid], moment: Moment, lane: float, theme: Theme) -> Iterator[Line]:
    """From each window that is read, along the lane, to each that is written."""
    if moment.target is None:
        return
    is_backward = moment.target.is_gradient
    colour = theme.gradient if is_backward else theme.value
    # Kernels that stand in rows under their channels are only lit.
    beside = [x for x in grids if x.slot.bounds.top < lane or x.slot.subject.is_gradient]
    lit = [grid for grid in beside if grid.window]
    targets = [grid.port(lane) for grid in lit if grid.slot.subject == moment.target]
    sources = [grid.port(lane) for grid in lit if grid.slot.subject != moment.target]
    if targets:
        across = [x for x, _ in sources + targets]
        yield Line([(min(across), lane), (max(across), lane)], colour, 2.2)
        yield from (Line([(x, y), (x, lane)], colour, 2.2) for x, y in sources)
        yield from (Line([(x, lane), (x, y)], colour, 2.2, head=True) for x, y in targets)


def _enlargement(grids: list[Grid], theme: Theme) -> Iterator[Line]:
    """Rays from a window to its enlargement, if that stands right beside its grid."""
    first, second, *_ = (grid for grid in grids if not grid.slot.subject.is_gradient)
    if second.slot.is_enlarged and first.slot.is_heat and first.window and second.window:
        small, large = first.window, second.window
        for start, end in ((small.top, large.top), (small.bottom, large.bottom)):
            yield Line([(small.right, start), (large.left, end)], theme.wire, 1.2, dashed=True)


def _colour_scales(
    op: Operation, layout: Layout, scales: dict[Subject, Scale], room: Bounds, theme: Theme
) -> Iterator[Shape]:
    """For each array that is shown in colour, its name and the numbers at the ends of its scale."""
    for from_below, subjects in enumerate(reversed(scale_rows(layout.slots))):
        row: list[Shape] = []
        for subject in subjects:
            name, scale = subject.array(op).name, scales[subject]
            if subject.is_gradient:  # A stacked fraction would be too small or too tall here.
                name = in_a_row(_PARTIAL, op.names[op.passes.root], _SLASH, _PARTIAL, name)
            x = row[-1].bounds.right + 36 if row else 0.0
            label = Text(x, 0, name.markup, LEGIBLE_PX, theme.ink, "left", face="serif")
            low, high = (format_number(end, 2) for end in (scale.low, scale.high))
            first = Text(label.bounds.right + 14, 0, low, LEGIBLE_PX, theme.muted, "left")
            pixels = scale.pixels(np.linspace(scale.low, scale.high, 32)[None], theme)
            bar = Image(first.bounds.right + 6 + _BAR[0] / 2, 0, *_BAR, pixels)
            last = Text(bar.bounds.right + 6, 0, high, LEGIBLE_PX, theme.muted, "left")
            row += [label, first, bar, last]
        bottom = room.bottom - from_below * KEY_HEIGHT
        yield from fitted(
            row, bounds_of(row), room._replace(top=bottom - KEY_HEIGHT, bottom=bottom)
        )


def _caption(moment: Moment, step: Step, room: Bounds, theme: Theme) -> list[Shape]:
    op, said = moment.op, step.explanation
    if moment.target == Subject(RESULT):
        reason = said.reason(lambda term: term.displayed)
        channels = len(op.inputs[0].grids(moment.part(0)))
        return sum_caption(written_sum(op, moment.entry), reason, channels, room, theme)
    tone, digits = TONES[step.phase], op.names.digits
    if said.entries:
        # Beside matrices, a caption has room for one short aside only.
        shapes = caption(said, room, tone, digits, theme)
        is_legible = all(x.size >= LEGIBLE_PX for x in shapes if isinstance(x, Text))
        if is_legible and not (moment.target and said.remark):
            return shapes
    return caption(replace(said, entries=()), room, tone, digits, theme)


def _description(moment: Moment) -> str:
    op = moment.op
    arrays = [*(op.inputs[position] for position in op.order), op.result]
    sizes = ", ".join(f"{x.name} ({'×'.join(map(str, x.shape)) or 'one number'})" for x in arrays)
    said = f"Grids of {sizes}. {moment.computed:,} of {op.size:,} entries are computed."
    for subject, part in moment.lit.items():
        if all(cells := subject.array(op).cells(part)):
            rows, columns = (f"{min(x)} to {max(x)}" if len(x) > 1 else x[0] for x in cells)
            said += f" Lit in {subject.title(op)}: rows {rows}, columns {columns}."
    return said
