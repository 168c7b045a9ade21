"""A step's explanation, typeset under the graph."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from chalkgrad.viz.formula.notation import equal, in_lines, related
from chalkgrad.viz.formula.small_arrays import is_small
from chalkgrad.viz.formula.terms import Term, format_shape, number
from chalkgrad.viz.formula.tree import Relation
from chalkgrad.viz.layout.cards import NOTE_PX, color_of, note_shapes
from chalkgrad.viz.layout.schematic import Note, Tone
from chalkgrad.viz.scene.shapes import LEGIBLE_PX, Bounds, Shape, Text, grouped
from chalkgrad.viz.scene.styling import bounds_of, fitted, moved
from chalkgrad.viz.stepper.array_working import Piece, split_at_now
from chalkgrad.viz.stepper.body import UNDER_A_HEADER
from chalkgrad.viz.stepper.step import Explanation
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.card_numbers import entries

_EQUATION_PX, _REASON_PX, _ENTRY_PX = 48.0, 36.0, 30.0
_EQUATION_ROOM, _ROW_GAP, _WIDE_GAP = 120.0, 14.0, 70.0
_CLEARANCE = 16.0  # keeps a fraction away from the picture, where the caption can spare it
_LONGEST_LINE, _SHORT_SIDE = 110, 12  # characters
_INDENT = Term("  ", r"\quad ")
_LEAST_EQUATION_ROOM = 100.0
_FINAL_PX, _FINAL_GAP, _MOST_FINALS = (36.0, 30.0, 26.0), 8.0, 18

Group = list[Shape]  # shapes that move together


def _in_a_row(groups: Sequence[Group], gap: float) -> Group:
    row: Group = []
    x = 0.0
    for group in filter(None, groups):
        bounds = bounds_of(group)
        row += moved(group, x - bounds.left, 0)
        x += bounds.width + gap
    return row


def words(text: str, size: float, colour: str) -> Group:
    """A line whose fraction bars and equals signs lie at y = 0."""
    if not text:
        return []
    line = Text(0, 0, text, size, colour, face="serif")
    _, _, baseline = next(line.lines())
    return [replace(line, y=size / 4 - baseline)]


def _matrices(row: Sequence[Piece], digits: int, tone: Tone, theme: Theme) -> Iterator[Group]:
    for i, piece in enumerate(row, 1):
        if isinstance(piece, Term):
            yield words(piece.displayed, _ENTRY_PX + 2, theme.muted)
        else:
            note = Note(entries(piece, digits), tone if i == len(row) else "ink")
            yield list(moved(note_shapes(note, 0, 0, theme), 0, 0, _ENTRY_PX / NOTE_PX))


def caption(said: Explanation, room: Bounds, tone: Tone, digits: int, theme: Theme) -> list[Shape]:
    """The equation, and under it the reason or the entries."""
    equation = words(said.equation.displayed, _EQUATION_PX, theme.ink)
    now = words(
        f"now  {said.now.displayed}" if said.now else "", _EQUATION_PX, color_of(tone, theme)
    )
    shapes = words(said.shapes.displayed if said.shapes else "", _REASON_PX, theme.muted)
    reason = words(said.reason(lambda term: term.displayed), _REASON_PX, theme.muted)
    if reason and not _is_legible(reason, _REASON_PX, room):  # A card or a step has said it.
        shorter = replace(said, definition=None).reason(lambda term: term.displayed)
        reason = words(shorter, _REASON_PX, theme.muted)
    if not (said.finals or said.entries or _is_legible(equation, _EQUATION_PX, room)):
        return _in_lines(said.equation, _in_a_row([reason, now], _WIDE_GAP), room, theme)
    if said.finals:  # They take the place of the working, and the reason stays if there is room.
        first = _in_a_row([equation, now, reason], _WIDE_GAP)
        if _REASON_PX * room.width / bounds_of(first).width < _ENTRY_PX and not said.unseen:
            first = _in_a_row([equation, now], _WIDE_GAP)
        return _over_finals(first, said.finals, room, digits, theme)
    if said.entries:  # There is room for only one aside, and the entries show most shapes.
        first = _in_a_row([equation, reason if said.unseen else shapes or reason, now], _WIDE_GAP)
        for row in (said.entries, split_at_now(said.entries)[1] or said.entries):
            second = _in_a_row(list(_matrices(row, said.digits or digits, tone, theme)), 12)
            if _ENTRY_PX * room.width / bounds_of(second).width >= LEGIBLE_PX:
                break  # Otherwise only the sum is shown, and not how its new term was found.
    else:
        first = _in_a_row([equation, now], _WIDE_GAP)
        second = _in_a_row([shapes, reason], _WIDE_GAP)

    # The equation keeps its height from step to step, unless matrices need the room.
    start = room.top + _CLEARANCE + max(room.height - UNDER_A_HEADER.caption.height, 0) / 2
    x, axis = room.centre[0], start + _EQUATION_ROOM / 2
    stacked = _centred(first, room.width, x, axis)
    if second:
        second = _centred(second, room.width, x, 0)
        top = max(bounds_of(stacked).bottom, start + _EQUATION_ROOM) + _ROW_GAP
        stacked += moved(second, 0, top - bounds_of(second).top)
    bounds = bounds_of(stacked)
    fits = room.top <= bounds.top and bounds.bottom <= room.bottom
    stacked = stacked if fits else list(fitted(stacked, bounds, room))
    is_large = any(not isinstance(x, Term) and not is_small(x.shape) for x in said.entries)
    if is_large and any(isinstance(x, Text) and x.size < LEGIBLE_PX for x in stacked):
        return caption(replace(said, entries=[]), room, tone, digits, theme)
    return stacked


def _is_legible(row: Group, size: float, room: Bounds) -> bool:
    """Whether text of this size can still be read once the row has shrunk to fit."""
    return size * room.width / bounds_of(row).width >= LEGIBLE_PX


def broken(term: Term) -> list[Term]:
    """A line for each side of an equation, or several for a long sum. Short sides share one."""
    if not isinstance(term.tree, Relation):
        return in_lines(term, _LONGEST_LINE)
    first, *others = map(Term.of, term.tree.sides)
    lines, sign = [first], Term.of(term.tree.sign)
    for side in others:
        start, *rest = broken(side)
        if min(len(lines[-1].text), len(start.text)) <= _SHORT_SIDE:
            lines[-1:] = [related(sign, lines[-1], start), *rest]
        else:
            lines += [related(sign, _INDENT, start), *rest]
    return lines


def _in_lines(equation: Term, last: Group, room: Bounds, theme: Theme) -> Group:
    """An equation that is too long for one line, broken at its signs, and then one more row."""
    lines = [words(line.markup, _REASON_PX, theme.ink) for line in broken(equation)]
    block: Group = []
    for line in filter(None, [*lines, last]):
        bounds, top = bounds_of(line), bounds_of(block).bottom + _ROW_GAP if block else 0.0
        block += moved(line, -bounds.left, top - bounds.top)
    return list(fitted(block, bounds_of(block), room, 1.0))


def _over_finals(
    line: Group, gradients: Sequence[tuple[Term, Any]], room: Bounds, digits: int, theme: Theme
) -> Group:
    """The line, and under it the gradients, which keep their size whatever the line needs."""
    x, tallest = room.centre[0], room.height - _LEAST_EQUATION_ROOM - _ROW_GAP
    block = _finals(gradients, room.width, tallest, digits, theme)
    top = min(room.top + _EQUATION_ROOM + _ROW_GAP, room.bottom - bounds_of(block).height)
    above = room._replace(bottom=top - _ROW_GAP)
    line = _centred(line, room.width, x, above.centre[1])
    if (bounds := bounds_of(line)).top < above.top or bounds.bottom > above.bottom:
        line = list(fitted(line, bounds, above, 1.0))
    return line + grouped("finals", _centred(block, room.width, x, top))


def _finals(
    gradients: Sequence[tuple[Term, Any]], width: float, height: float, digits: int, theme: Theme
) -> Group:
    """The gradients in centred rows, in the largest size that fits, or else as many as fit."""
    shown = gradients[:_MOST_FINALS]
    tries = [(size, len(shown)) for size in _FINAL_PX]
    tries += [(_FINAL_PX[-1], count) for count in range(len(shown) - 1, 0, -1)]
    typeset: dict[float, list[Group]] = {}
    for size, count in tries:
        if size not in typeset:
            typeset[size] = [_final(*pair, size, digits, theme) for pair in shown]
        groups = [words("final:", size, theme.muted), *typeset[size][:count]]
        if count < len(gradients):
            groups.append(words(f"and {len(gradients) - count:,} more", size, theme.muted))
        block = _wrapped(groups, width, 1.3 * size)
        if bounds_of(block).height <= height:
            break
    return block


def _final(name: Term, data: Any, size: float, digits: int, theme: Theme) -> Group:
    shape = np.shape(data)
    if not shape:
        return words(equal(name, number(data, digits)).markup, size, theme.gradient)
    if not is_small(shape):
        return words(f"{name.markup}, shape {format_shape(shape)}", size, theme.gradient)
    note = Note(entries(data[:, None] if shape == (2,) else data, digits), "gradient")
    left = words(f"{name.markup} =", size, theme.gradient)
    return _in_a_row([left, note_shapes(note, 0, 0, theme)], 12)


def _wrapped(groups: Sequence[Group], width: float, gap: float) -> Group:
    """The groups in as few rows as fit the width, each about as long as the others."""
    widths = [bounds_of(group).width + gap for group in groups]
    for count in range(1, len(groups) + 1):
        rows = np.array_split(np.arange(len(groups)), count)
        if all(sum(widths[i] for i in row) - gap <= width for row in rows):
            break
    block: Group = []
    for row in rows:
        line = _in_a_row([groups[i] for i in row], gap)
        bounds, top = bounds_of(line), bounds_of(block).bottom + _FINAL_GAP if block else 0.0
        block += moved(line, -bounds.centre[0], top - bounds.top)
    return block


def _centred(row: Group, widest: float, x: float, y: float) -> Group:
    bounds = bounds_of(row)
    scale = min(1.0, widest / bounds.width)
    return list(moved(row, x - scale * bounds.centre[0], y, scale))
