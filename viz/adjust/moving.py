"""Where a node is, and moving it with everything that belongs to it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from chalkgrad.viz.adjust.grids import with_lines_following
from chalkgrad.viz.adjust.wires import DrawnWire
from chalkgrad.viz.layout.block_cards import FRAME_HEADING, FRAME_PADDING
from chalkgrad.viz.layout.schematic import Schematic, Wire
from chalkgrad.viz.scene.shapes import (
    MARGIN,
    Bounds,
    Box,
    Group,
    Line,
    Point,
    Scene,
    Shape,
    Text,
    enclosing,
    outermost,
)
from chalkgrad.viz.scene.styling import bounds_of, moved

# The words around a picture make way for a node that is moved up or down.
ABOVE = ("title", "header", "progress", "heading-")
BELOW = ("caption", "legend", "equation", "close-up", "scales", "footer-")


def position(scene: Scene, schematic: Schematic | None, ids: Sequence[str]) -> Point:
    """The centre of the group, among these, that is nearest to the middle of them all."""
    groups, parts = scene.groups, schematic.parts() if schematic else {}
    cards = schematic.card_ids() if schematic else {}

    def centre(name: str) -> Point:
        if isinstance(wire := parts.get(name), Wire):
            return DrawnWire(groups, name, cards[wire.source], cards[wire.target]).middle
        bodies = (f"{name}/{part}" for part in ("gate", "outline", "rules"))
        body = groups[next((x for x in bodies if x in groups), name)]
        return next((x.bounds for x in body.shapes[::-1] if isinstance(x, Box)), body.bounds).centre

    centres = [centre(name) for name in ids]
    middle = np.mean(centres, axis=0)
    x, y = min(centres, key=lambda point: round(math.dist(point, middle), 3))
    return float(x), float(y)


def move(scene: Scene, schematic: Schematic | None, ids: Collection[str], shift: Point) -> Scene:
    """The scene with these groups shifted, and with their wires and frames following."""
    groups, parts = scene.groups, schematic.parts() if schematic else {}
    # In the neuron view, a neuron's sum and its output move together.
    moving = {outermost(name) for name in ids if not isinstance(parts.get(name), Wire)}
    if schematic:
        cards = schematic.card_ids()
        keys = {key for key, name in cards.items() if outermost(name) in moving}
        moving |= {name for name, owners in schematic.attached.items() if keys >= set(owners)}
    shapes = [next(moved([x], *shift)) if outermost(x.id) in moving else x for x in scene.shapes]
    if schematic:
        shapes = _with_wires_following(shapes, groups, schematic, {*moving, *ids}, shift)
        shapes = _with_frames_following(shapes, groups, schematic, moving, shift)
    else:
        grids = [groups[x].bounds for x in (f"{name}/rules" for name in moving) if x in groups]
        shapes = with_lines_following(shapes, grids, shift)
    shapes = making_way(scene.shapes, shapes)
    needed = bounds_of(shapes)
    if Bounds.around([scene.bounds, needed.grown(2)]) == scene.bounds:
        return replace(scene, shapes=shapes, frame=scene.bounds)
    return replace(scene, shapes=shapes, frame=Bounds.around([scene.bounds, needed.grown(MARGIN)]))


def _with_wires_following(
    shapes: list[Shape], old: dict[str, Group], schematic: Schematic, moving: set[str], shift: Point
) -> list[Shape]:
    ids, new = schematic.card_ids(), Scene(shapes).groups
    on_cards = (shape for name in ids.values() if name in new for shape in new[name].shapes)
    cards = [shape.bounds for shape in on_cards if not isinstance(shape, Line)]
    wires = dict(zip(schematic.wire_ids(), schematic.wires, strict=True))
    drawn = {name: new[name].shapes for name in wires if name in new}
    changed: dict[str, list[Shape]] = {}
    # Labels are placed last, when the lines that they must avoid have their new places.
    for name in sorted(drawn, key=lambda name: bool(wires[name].label.text)) * 2:
        ends = ids[wires[name].source], ids[wires[name].target]
        source, target = (outermost(end) in moving for end in ends)
        if source and target:
            changed[name] = list(moved(old[name].shapes, *shift))
        elif source or target or name in moving:
            wire = DrawnWire(old, name, *ends)
            if name in changed and not wire.label:
                continue
            others = [x for key, group in (drawn | changed).items() if key != name for x in group]
            changed[name] = (
                wire.following(np.array(shift), source, cards, others)
                if source or target
                else wire.bent(np.array(shift))
            )
    return _replaced(shapes, changed)


def _replaced(shapes: list[Shape], groups: dict[str, list[Shape]]) -> list[Shape]:
    """Each group takes the place of its old shapes in the order of painting."""
    waiting, result = dict(groups), []
    for shape in shapes:
        name = next((name for name in enclosing(shape.id) if name in groups), None)
        result += [shape] if name is None else waiting.pop(name, [])
    return result


def _with_frames_following(
    shapes: list[Shape], old: dict[str, Group], schematic: Schematic, moving: set[str], shift: Point
) -> list[Shape]:
    """A frame moves with all of its cards, or grows to hold those that move."""
    ids, changed = schematic.card_ids(), dict[str, list[Shape]]()
    places = [
        ({name}, old[name].bounds, bounds_of(moved(old[name].shapes, *shift)))
        for name in ids.values()
        if name in moving
    ]
    for number, frame in reversed(list(enumerate(schematic.frames))):  # The inner ones are first.
        name, members = f"frame-{number}", {ids[key] for key in frame.cards}
        if name not in old or members.isdisjoint(moving):
            continue
        titles = [x for x in old[name].shapes if isinstance(x, Text)]
        changed[name] = []
        for piece in (group for x, group in old.items() if x.startswith(f"{name}/outline/")):
            before = piece.bounds
            own = [x for x in titles if before.overlaps(x.bounds)]
            held = [now for which, was, now in places if which <= members and before.overlaps(was)]
            if {x for x in members if before.overlaps(old[x].bounds)} <= moving:
                after = bounds_of(moved(piece.shapes, *shift))
            else:
                is_turned = any(title.angle for title in titles)
                after = Bounds.around([before, *(_padded(x, is_turned) for x in held)])
            changed[name] += [_stretched(x, before, after) for x in piece.shapes]
            changed[name] += moved(own, after.left - before.left, after.top - before.top)
            places.append((members, before, after))
    return _replaced(shapes, changed)


def _padded(content: Bounds, is_turned: bool) -> Bounds:
    """With room for a frame, whose title is above, or on the left if it is turned."""
    frame = content.grown(FRAME_PADDING)
    if is_turned:
        return frame._replace(left=content.left - FRAME_HEADING)
    return frame._replace(top=content.top - FRAME_HEADING)


def _stretched(shape: Shape, before: Bounds, after: Bounds) -> Shape:
    """Each point goes with the nearer side, so that the corners keep their radius."""
    assert isinstance(shape, Line)
    points, change = np.array(shape.points), np.subtract(after, before)
    points += np.where(points < np.array(before.centre) - 0.01, change[:2], change[2:])
    return replace(shape, points=[(x, y) for x, y in points.tolist()])


def making_way(old: list[Shape], new: list[Shape]) -> list[Shape]:
    """The new shapes, with the title and the legend moved clear of a graph that has grown."""

    def bounds(shapes: list[Shape]) -> Bounds:
        return bounds_of(x for x in shapes if not x.id.startswith(ABOVE + BELOW))

    before, after = bounds(old), bounds(new)
    above, below = ([x for x in new if x.id.startswith(names)] for names in (ABOVE, BELOW))
    up = after.top - min(before.top, bounds_of(above).bottom + MARGIN)
    down = after.bottom - max(before.bottom, bounds_of(below).top - MARGIN)
    shapes: list[Shape] = []
    for shape in new:
        dy = min(up, 0) * shape.id.startswith(ABOVE) + max(down, 0) * shape.id.startswith(BELOW)
        shapes += moved([shape], 0, dy) if dy else [shape]
    return shapes
