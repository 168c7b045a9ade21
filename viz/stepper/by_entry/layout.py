"""Where the grids of an op stand. It is worked out once, so that nothing moves between frames.

The grids stand in a table. The first row reads as the op's formula, and wires run in a lane beneath
it. Below the lane is each array's gradient or, with several channels, the kernels for each channel.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.autograd.ops.entries import Index
from chalkgrad.viz.formula.markup import escaped
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.graph.units import form_of
from chalkgrad.viz.scene.shapes import LEGIBLE_PX, Bounds, Point, measure
from chalkgrad.viz.stepper.by_entry.moment import RESULT, Moment, Subject
from chalkgrad.viz.stepper.by_entry.operation import Operation
from chalkgrad.viz.stepper.updates import Update

NUMBER_PX, TITLE_PX, SIGN_PX = LEGIBLE_PX, 26.0, 34.0
KEY_HEIGHT = 40.0  # of a row of colour scales under the grids
LARGEST_SCALE = 2.4
MOST_CHANNELS, LONGEST_SIDE = 6, 1024

_CELL, _CELL_MARGIN = 36.0, 16.0
_WIDEST_GAP = 56.0
_GAP, _TITLE_GAP, _LANE, _ROW_GAP = 22.0, 8.0, 44.0, 14.0
_MOST_NUMBERED = 18  # cells along a side
_MOST_MEASURED = 10**6  # entries times running totals, to find the widest number
_MOST_IN_SIGHT = 4  # channels that a step doesn't use
_HEAT_SIDES = (540.0, 420.0, 330.0, 265.0, 230.0, 190.0, 150.0, 110.0, 80.0)
_NOWHERE = Bounds(0, 0, 0, 0)
_SIGNS = {"convolution": r"$\ast$", "juxtapose": r"$\times$", "affine": r"$\times$"}


@dataclass(frozen=True)
class Slot:
    """The place of one grid."""

    subject: Subject
    nth: int = 0  # among the grids that an entry uses
    channel: int | None = None  # of the result, if the slot keeps to that whatever the entry
    is_enlarged: bool = False  # It has only the window.
    is_heat: bool = False
    cell: Point = (0.0, 0.0)  # width and height
    bounds: Bounds = _NOWHERE  # with the padding
    title: Point = (0.0, 0.0)  # the centre

    @property
    def id(self) -> str:
        position = self.subject.position
        name = "result" if position == RESULT else f"input-{position}"
        kind = "window" if self.is_enlarged else "gradient" if self.subject.is_gradient else "value"
        return f"{name}-{kind}-{self.channel or 0}-{self.nth}"

    def which(self, moment: Moment) -> Index:
        """The grid that stands here at this moment."""
        op, position = moment.op, self.subject.position
        index = op.index(moment.entry)
        if self.channel is not None:
            index = (*index[:-3], self.channel, *index[-2:])
        part = index if position == RESULT else op.entries.parts(index)[position]
        return self.subject.array(op).grids(part)[self.nth]


class Sign(NamedTuple):
    text: str
    size: float = SIGN_PX
    at: Point = (0.0, 0.0)


class Layout(NamedTuple):
    slots: list[Slot]
    signs: list[Sign]
    lane: float  # the height at which wires run across
    bounds: Bounds


Column = list[Slot | Sign | None]


def lay_out(
    op: Operation, subjects: Sequence[Subject], update: Update | None, room: Bounds
) -> Layout:
    """The most telling layout that is legible in the room, or else the one that comes nearest."""
    _refuse_too_large(op)
    sizes, tried = _Sizes(op, subjects, update), []
    for columns, longest, side in _candidates(op, subjects):
        layout = sizes.placed(columns, longest, side, _GAP)
        scale = min(room.width / layout.bounds.width, room.height / layout.bounds.height)
        if not side and scale_rows(layout.slots):  # It was to have numbers only.
            continue
        if scale >= 1:  # The gaps take up the width that is left.
            spare = (room.width / min(scale, LARGEST_SCALE) - layout.bounds.width) / len(columns)
            return sizes.placed(columns, longest, side, min(_GAP + 0.8 * spare, _WIDEST_GAP))
        tried.append((scale, layout))
    return max(tried, key=lambda attempt: attempt[0])[1]


def _refuse_too_large(op: Operation) -> None:
    advice = "Its steps still print. For pictures, use a smaller example or pick an op with wrt="
    if (channels := _grids_used(op, 0)) > MOST_CHANNELS:
        raise ValueError(
            f"each entry of {op.result.name} reads {channels:,} channels, and a picture can show"
            f" {MOST_CHANNELS}. {advice}"
        )
    for array in (*op.inputs, op.result):
        if max(array.size) > LONGEST_SIDE:
            raise ValueError(
                f"{array.name} has {max(array.size):,} rows or columns, and a picture can show"
                f" {LONGEST_SIDE:,}. {advice}"
            )


def _grids_used(op: Operation, position: int) -> int:
    return 1 if position == RESULT else len(op.inputs[position].grids(op.parts(0)[position]))


def _candidates(
    op: Operation, subjects: Sequence[Subject]
) -> Iterator[tuple[list[Column], int, float]]:
    """Tables, each with the longest side of a grid that has numbers, and the size of the others."""
    channels = op.node.shape[-3] if len(op.node.shape) > 2 else 1
    choices = [range(channels), [None]] if 1 < channels <= _MOST_IN_SIGHT else [[None]]
    is_forward = not any(subject.is_gradient for subject in subjects)
    tables = [_in_a_row(op, subjects, each, enlarge=False) for each in choices]
    if is_forward and _grids_used(op, 0) > 1:
        tables = [*(_kernels_beneath(op, each) for each in choices), *tables]
    for table in tables:
        yield table, _MOST_NUMBERED, 0.0
    if op.entries.window and max(op.entries.window.size) <= _MOST_NUMBERED:
        enlarged = [_in_a_row(op, subjects, each, enlarge=True) for each in choices]
        kernels = [max(op.inputs[position].size) for position in op.factors[1:]]
        longest = min(max(kernels, default=_MOST_IN_SIGHT), _MOST_NUMBERED)
        for side, table in product(_HEAT_SIDES[:-1], enlarged):
            yield table, longest, side
    for longest, side, table in product((10, 5, 1), _HEAT_SIDES, tables):
        yield table, longest, side


def _slots(op: Operation, position: int, channels: Sequence[int | None]) -> list[Slot]:
    """A slot for each grid of an array that these channels of the result use."""
    slots, seen = [], set()
    for channel, nth in product(channels, range(_grids_used(op, position))):
        slot = Slot(Subject(position), nth, channel)
        if (which := slot.which(Moment(op, 0, 0))) not in seen:
            seen.add(which)
            slots.append(slot)
    return slots


def _in_a_row(
    op: Operation, subjects: Sequence[Subject], channels: Sequence[int | None], enlarge: bool
) -> list[Column]:
    """X ∗ K + b = Y, with each gradient under its array."""
    assert op.node.op is not None
    infix = _SIGNS.get(form_of(op.node))
    words = Sign(escaped(op.node.op.notation.words).replace(" ", "\n"), NUMBER_PX)
    columns: list[Column] = []
    for position in (*op.order, RESULT):
        if position == RESULT:
            columns.append([Sign("$=$") if infix else words])
        elif columns:
            columns.append([Sign("$+$" if position == op.bias else infix or "")])
        gradient = Subject(position, True)
        for slot in _slots(op, position, channels):
            columns.append(
                [slot, replace(slot, subject=gradient) if gradient in subjects else None]
            )
        if enlarge and position == 0:
            columns += [[replace(slot, is_enlarged=True)] for slot in _slots(op, 0, [None])]
    return columns


def _kernels_beneath(op: Operation, channels: Sequence[int | None]) -> list[Column]:
    """The channels of X beside those of Y, and a row of kernels for each channel of Y."""
    inputs = _slots(op, 0, channels)
    columns: list[Column] = [[slot, *[None] * len(channels)] for slot in inputs]
    for row, channel in enumerate(channels):
        for slot in _slots(op, 1, [channel]):
            under = replace(slot, subject=Subject(0)).which(Moment(op, 0, 0))
            column = [each.which(Moment(op, 0, 0)) for each in inputs].index(under)
            columns[column][1 + row] = slot
    bias = _slots(op, op.bias, [None]) if op.bias is not None and op.inputs[2:] else []
    results = _slots(op, RESULT, channels)
    columns += [[Sign(" " * 6)], [results[0], *bias]]  # The blank sign sets the result apart.
    for slot in results[1:]:
        columns.append([slot])
    return columns


class _Sizes:
    """Measures an op's grids and titles once, for all the layouts that are tried."""

    def __init__(self, op: Operation, subjects: Sequence[Subject], update: Update | None) -> None:
        self._op, self._subjects, self._update = op, subjects, update
        self._last = Moment(op, op.size - 1, 0)  # Its titles have the most digits.
        self._cell_width = cache(self._widest_cell)
        self._title_size = cache(self._measure_title)

    def _measure_title(self, slot: Slot) -> Point:
        return measure(title_of(slot, self._last), TITLE_PX, "serif")

    def _widest_cell(self, position: int, with_gradient: bool) -> float:
        array = Subject(position).array(self._op)
        arrays = [array.values]
        if self._update and array.node is not None:
            arrays.append(self._update.new(array.node))
        if with_gradient and Subject(position, True) in self._subjects:
            samples = max(_MOST_MEASURED // self._op.size, 16)
            arrays += self._op.gradients_on_the_way(position, samples)
        return max(_CELL, _widest_number(arrays, self._op.names.digits) + _CELL_MARGIN)

    def _sized(self, slot: Slot, longest: int, side: float) -> Slot:
        """The slot with its size, centred on the origin."""
        array, position = slot.subject.array(self._op), slot.subject.position
        rows, columns = (n + 2 * border for n, border in zip(array.size, array.border, strict=True))
        if slot.is_enlarged:
            rows, columns = map(len, array.cells(self._op.parts(0)[0]))
        is_heat = max(rows, columns) > longest and not slot.is_enlarged
        if is_heat:
            cell = _heat_cell(rows, columns, side, self._longest_side)
        else:
            cell = self._cell_width(position, not slot.is_enlarged), _CELL
        bounds = Bounds.centred(0, 0, columns * cell[0], rows * cell[1])
        return replace(slot, is_heat=is_heat, cell=cell, bounds=bounds)

    @property
    def _longest_side(self) -> int:
        arrays = (*self._op.inputs, self._op.result)
        return max(n + 2 * b for x in arrays for n, b in zip(x.size, x.border, strict=True))

    def placed(self, columns: list[Column], longest: int, side: float, gap: float) -> Layout:
        items = {
            (row, column): self._sized(item, longest, side) if isinstance(item, Slot) else item
            for column, each in enumerate(columns)
            for row, item in enumerate(each)
            if item is not None
        }
        extents = {place: self._extent(item, place[0]) for place, item in items.items()}
        xs, x = [], 0.0
        for column in range(len(columns)):
            own = Bounds.around(extent for at, (extent, _) in extents.items() if at[1] == column)
            xs.append(x - own.left)
            x += own.width + gap
        ys, y, lane = [], 0.0, 0.0
        for row in range(max(row for row, _ in items) + 1):
            own = Bounds.around(extent for at, (extent, _) in extents.items() if at[0] == row)
            ys.append(y - own.top)
            lane = lane or own.height + _LANE / 2
            y += own.height + (_ROW_GAP if row else _LANE)

        slots, signs = [], []
        for (row, column), item in items.items():
            at, (dx, dy) = (xs[column], ys[row]), extents[row, column][1]
            if isinstance(item, Sign):
                signs.append(item._replace(at=at))
            else:
                bounds = Bounds.centred(*at, item.bounds.width, item.bounds.height)
                slots.append(replace(item, bounds=bounds, title=(at[0] + dx, at[1] + dy)))
        y += KEY_HEIGHT * len(scale_rows(slots)) - _ROW_GAP
        return Layout(slots, signs, lane, Bounds(-gap / 2, -_TITLE_GAP, x - gap / 2, y))

    def _extent(self, item: Slot | Sign, row: int) -> tuple[Bounds, Point]:
        """The room that an item takes about its centre, and where its title is."""
        if isinstance(item, Sign):
            return Bounds.centred(0, 0, *measure(item.text, item.size)), (0, 0)
        bare = Slot(item.subject, item.nth, item.channel, item.is_enlarged)
        (width, height), grid = self._title_size(bare), item.bounds
        if row == 0:
            title = 0.0, grid.top - _TITLE_GAP - height / 2
        elif item.subject.is_gradient:
            title = 0.0, grid.bottom + _TITLE_GAP + height / 2
        else:  # Rows of kernels have no height to spare.
            title = grid.left - 1.5 * _TITLE_GAP - width / 2, 0.0
        return Bounds.around([grid, Bounds.centred(*title, width, height)]), title


def scale_rows(slots: Sequence[Slot]) -> list[list[Subject]]:
    """The arrays that are shown in colour, as their scales stand under the grids."""
    subjects = list(dict.fromkeys(slot.subject for slot in slots if slot.is_heat))
    rows = [[x for x in subjects if x.is_gradient is kind] for kind in (False, True)]
    return list(filter(None, rows if len(subjects) > 4 else [rows[0] + rows[1]]))


def title_of(slot: Slot, moment: Moment) -> str:
    if slot.is_enlarged:
        return "window"
    title = slot.subject.title(moment.op, slot.which(moment))
    return title.displayed if slot.subject.is_gradient else title.markup


def _heat_cell(rows: int, columns: int, side: float, longest: int) -> Point:
    """Arrays share a scale, but a small one is enlarged and a thin one is widened to be seen."""
    square = min(max(side / longest, side / 2 / max(rows, columns)), _CELL)
    return max(square, min(14.0, side / 3 / columns)), max(square, min(14.0, side / 3 / rows))


def _widest_number(arrays: Sequence[Array], digits: int) -> float:
    """Numbers with the same sign, power of ten and count of digits are equally wide."""
    numbers = np.concatenate([np.ravel(array) for array in arrays]).astype(float)
    with np.errstate(all="ignore"):
        powers = np.floor(np.log10(np.abs(numbers)))
        kept = np.round(np.abs(numbers) / 10 ** (powers - digits + 1))
        zeros = sum(kept % 10**n == 0 for n in range(1, digits + 1))
        kinds = np.nan_to_num(64 * powers + 2 * zeros + (numbers < 0))
    samples = numbers[np.unique(kinds, return_index=True)[1]]
    return max(measure(format_number(x, digits), NUMBER_PX)[0] for x in samples)
