"""From a schematic to a scene: find the arrangement that suits a slide, then draw into it."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Literal

from chalkgrad.viz.files.graph_text import describe
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.layout import margins, unrolled
from chalkgrad.viz.layout.block_cards import block_shapes, frame_shapes
from chalkgrad.viz.layout.cards import (
    LIT_WIDTH,
    NOTE_PX,
    WIRE_WIDTH,
    Place,
    Room,
    card_shapes,
    color_of,
    largest,
    note_shapes,
    note_size,
    room_for,
)
from chalkgrad.viz.layout.colors import with_colors
from chalkgrad.viz.layout.placement import Layout, Planner, Strokes
from chalkgrad.viz.layout.schematic import Card, Schematic, Wire
from chalkgrad.viz.layout.side_leaves import SideLeaves
from chalkgrad.viz.scene.shapes import (
    LEGIBLE_PX,
    MARGIN,
    SLIDE,
    Bounds,
    Line,
    Scene,
    Shape,
    grouped,
)
from chalkgrad.viz.scene.styling import moved
from chalkgrad.viz.themes import Theme

Direction = Literal["right", "down"]

_SECTION_GAP = 34.0
_TIGHTER: list[tuple[SideLeaves, bool]] = [("all", False), ("all", True), ("none", True)]
_NEARLY = 0.85  # of the legible size, from which a tighter layout may reach it
_NARROWEST_LEGEND, _SMALLEST_LEGEND, _LARGE_ENOUGH_LEGEND_PX = 520.0, 0.6, 36.0
_SIMILAR_HEIGHTS = 1.5  # boxes within this ratio are made equally tall


@dataclass(frozen=True)
class Arrangement:
    """A layout with room around it. Any schematic that it was made for can be drawn into it."""

    layout: Layout
    frame: Bounds
    caption_top: float
    legend_top: float
    legend_limit: float
    legend_scale: float  # below 1 when a small graph will be much enlarged

    @property
    def min_font_px(self) -> float:
        return NOTE_PX * self.legend_scale * self.frame.slide_scale


def arrange(
    schematic: Schematic,
    reserve: Iterable[Schematic] = (),
    direction: Direction | None = None,
    rows: int | None = None,
    useless_px: float = 0.0,
) -> Arrangement:
    """Lay a schematic out: in one row if that is legible on a slide, or else as large as it can be.

    ``reserve`` holds others with the same cards and wires but other texts. There is room for each.
    No time is spent on polishing a layout whose text is smaller than ``useless_px``.
    """
    schematics = [schematic, *reserve]
    rooms = _rooms(schematics)
    labels = [
        largest(*(note_size(wire.label) for wire in versions))
        for versions in zip(*(each.wires for each in schematics), strict=True)
    ]
    plan = partial(Planner, schematic, rooms, labels)
    best = _best(_planners(plan, direction, rows), rows, schematics)
    if _NEARLY * useless_px < best.min_font_px < LEGIBLE_PX and not (direction or rows):
        tighter = _best((plan(False, *style) for style in _TIGHTER), rows, schematics)
        best = tighter if tighter.min_font_px >= min(LEGIBLE_PX, 1.05 * best.min_font_px) else best
    if not (direction or rows or any(width for width, _ in labels)):
        for grid in _unrolled_arrangements(schematics, rooms):
            if grid.min_font_px >= LEGIBLE_PX:
                return grid
            best = max(best, grid, key=lambda each: each.min_font_px)
    for remedy in ("order", "leads"):
        if best.layout.crossings and best.min_font_px >= useless_px:
            other = _best([plan(best.layout.down, *best.layout.style, remedy)], rows, schematics)
            best = other if is_tidier(other, best) else best
    return best


def _unrolled_arrangements(
    schematics: list[Schematic], rooms: dict[Hashable, Room]
) -> Iterator[Arrangement]:
    """If the graph is a loop, grids with a column for each step, from the roomiest."""
    schematic = schematics[0]
    # Short wires are the last resort, for when the weights have been listed below already.
    has_weights = any(card.role == "parameter" for card in schematic.cards.values())
    for is_tight, is_narrow in product([False] if has_weights else [False, True], [False, True]):
        if loop := unrolled.find_loop(schematic, is_narrow, is_tight):
            yield framed(unrolled.lay_out(loop, schematic, rooms), schematics)


def is_tidier(new: Arrangement, old: Arrangement) -> bool:
    """Whether fewer wires cross, at little cost in size and none in loops."""
    least_px = LEGIBLE_PX if old.min_font_px >= LEGIBLE_PX else 0.9 * old.min_font_px
    costs_little = new.min_font_px >= least_px and new.layout.returning <= old.layout.returning
    return costs_little and new.layout.crossings < old.layout.crossings


def _best(
    planners: Iterable[Planner], rows: int | None, schematics: list[Schematic]
) -> Arrangement:
    best, legible = None, []
    for layout in (each for planner in planners for each in _layouts(planner, rows)):
        candidate = framed(layout, schematics)
        if candidate.min_font_px >= LEGIBLE_PX:
            legible.append(candidate)
            if layout.returning <= 2:
                break
        elif best is None or candidate.min_font_px > 1.05 * best.min_font_px:
            best = candidate
    best = min(legible, key=lambda each: each.layout.returning, default=best)
    assert best is not None
    return best


def _rooms(schematics: list[Schematic]) -> dict[Hashable, Room]:
    cards = schematics[0].cards
    rooms = {}
    for key in cards:
        versions = map(room_for, dict.fromkeys(schematic.cards[key] for schematic in schematics))
        rooms[key] = Room(*(largest(*sizes) for sizes in zip(*versions, strict=True)))
    for aside in (False, True):
        boxes = [key for key, card in cards.items() if card.gate is None and card.aside == aside]
        height = float("inf")
        for key in sorted(boxes, key=lambda key: -rooms[key].body[1]):
            width, own = rooms[key].body
            height = height if height < _SIMILAR_HEIGHTS * own else own
            rooms[key] = rooms[key]._replace(body=(max(width, min(height, 96.0)), height))
    return rooms


def _planners(
    plan: Callable[..., Planner], direction: Direction | None, rows: int | None
) -> Iterator[Planner]:
    """The plans worth trying, the plainest first."""
    yield (planner := plan(down=direction == "down"))
    if rows is not None or direction == "down":
        return
    if planner.side_leaves:
        yield (planner := plan(down=False, side_leaves="none"))
    if direction is None and planner.lay_out().bounds.height > SLIDE[1] / 3:
        yield plan(down=True, side_leaves="none")


def _layouts(planner: Planner, rows: int | None) -> Iterator[Layout]:
    yield planner.lay_out(rows or 1)
    if rows is not None or planner.down:
        return
    yield planner.lay_out(steep=True)
    # In r rows a graph is about r times narrower and r times taller.
    bounds = planner.lay_out().bounds
    ideal = round((bounds.width / (bounds.height + 60) * SLIDE[1] / SLIDE[0]) ** 0.5)
    for count in range(max(2, ideal - 2), min(planner.ranks // 2, ideal + 2) + 1):
        even = planner.lay_out(count)
        if even.returning > 1:  # Fewer wires may go back if the rows are a little uneven.
            tidier = planner.lay_out(count, wire_cost=500.0)
            if tidier.bounds.width < 1.35 * even.bounds.width:
                yield tidier
        yield even


def framed(layout: Layout, schematics: list[Schematic]) -> Arrangement:
    """The layout with room for the title, the caption and the legend."""
    full = _framed_with(layout, schematics, 1.0)
    scale = max(_LARGE_ENOUGH_LEGEND_PX / full.min_font_px, _SMALLEST_LEGEND)
    return _framed_with(layout, schematics, scale) if scale < 1 else full


def _framed_with(layout: Layout, schematics: list[Schematic], legend_scale: float) -> Arrangement:
    graph = layout.bounds
    limit = max(graph.width, 1.4 * graph.height, _NARROWEST_LEGEND)
    limit /= legend_scale
    heading = largest(*(margins.heading_size(title) for title in {s.title for s in schematics}))
    caption = largest(*(margins.caption_size(lines) for lines in {s.caption for s in schematics}))
    legend = largest(*(margins.legend_size(keys, limit) for keys in {s.legend for s in schematics}))
    legend = legend[0] * legend_scale, legend[1] * legend_scale
    above, for_caption, for_legend = (
        height + _SECTION_GAP if height else 0.0 for _, height in (heading, caption, legend)
    )
    half = max(graph.width, heading[0], caption[0], legend[0]) / 2
    x, bottom = graph.centre[0], graph.bottom + for_caption + for_legend
    frame = Bounds(x - half, graph.top - above, x + half, bottom).grown(MARGIN)
    caption_top = graph.bottom + _SECTION_GAP
    return Arrangement(layout, frame, caption_top, caption_top + for_caption, limit, legend_scale)


def compose(schematic: Schematic, arrangement: Arrangement, theme: Theme) -> Scene:
    """Draw a schematic into an arrangement that was made for it, or with room reserved for it."""
    layout, frame = arrangement.layout, arrangement.frame
    name, description = describe(schematic)
    scene = Scene(title=plain(schematic.title) or name, description=description, frame=frame)
    card_ids, wire_ids = schematic.card_ids(), schematic.wire_ids()
    for i, pieces in layout.frames.items():
        outline = frame_shapes(schematic.frames[i].title, pieces, theme, layout.down)
        scene.add(*grouped(f"frame-{i}", outline))
    # Wires from one card share their first stretch, so those that stand out are painted last.
    for i, wire in sorted(
        enumerate(schematic.wires), key=lambda w: (bool(w[1].lit), not w[1].dimmed)
    ):
        shapes = grouped("line", _wire_shapes(wire, layout.wires[i], theme))
        if wire.label.text:
            label = note_shapes(wire.label, *layout.labels[i].centre, theme, wire.dimmed)
            shapes += grouped("label", label)
        scene.add(*grouped(wire_ids[i], shapes))
    feeding = {wire.source for wire in schematic.wires}
    for key, card in schematic.cards.items():
        place, shapes = layout.cards[key], []
        if card.gate is not None and (card.role == "output" or key not in feeding):
            shapes.append(_last_wire(card, place, theme, layout.down))
        if card.kind:
            shapes += block_shapes(card, place.body, theme)
        else:
            shapes += card_shapes(card, place, theme, layout.down)
        scene.add(*grouped(card_ids[key], shapes))
    scene.shapes = list(with_colors(scene.shapes, schematic, theme))
    x = frame.centre[0]
    if schematic.title:
        heading = margins.heading_shape(schematic.title, x, frame.top + MARGIN, theme)
        scene.add(*grouped("title", [heading]))
    caption = margins.caption_shapes(schematic.caption, x, arrangement.caption_top, theme)
    scene.add(*grouped("caption", caption))
    legend = margins.legend_shapes(schematic.legend, arrangement.legend_limit, theme)
    scene.add(
        *grouped("legend", moved(legend, x, arrangement.legend_top, arrangement.legend_scale))
    )
    return scene


def _pen(part: Wire | Card, theme: Theme) -> tuple[str, float]:
    if part.lit:
        return color_of(part.lit, theme), LIT_WIDTH
    return (theme.faint if part.dimmed else theme.wire), WIRE_WIDTH


def _wire_shapes(wire: Wire, strokes: Strokes, theme: Theme) -> Iterator[Shape]:
    if len(strokes) == 2 and not wire.label.text:  # The gap is for another schematic's label.
        before, after = strokes
        strokes = [[*before, before[-1], after[0], *after]]
    if wire.backward:
        strokes = [stroke[::-1] for stroke in reversed(strokes)]
    for stroke in strokes:
        head = stroke is strokes[-1]
        yield Line(stroke, *_pen(wire, theme), head=head, curved=True, dashed=wire.dashed)


def _last_wire(card: Card, place: Place, theme: Theme, down: bool) -> Line:
    """The wire that leaves a circuit."""
    (x, y), tail = place.tail.centre, place.tail
    ends = [(x, tail.top), (x, tail.bottom)] if down else [(tail.left, y), (tail.right, y)]
    return Line(ends, *_pen(card, theme), head=bool(card.gate), id="line")
