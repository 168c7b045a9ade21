"""Drawings in a sequence, held steady so that only what changes moves."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from matplotlib.figure import Figure

from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.files.sequences import FrameSequence
from chalkgrad.viz.layout.compose import arrange, compose
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.plots.composing import scene_of
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.layout import Grid, lay_out
from chalkgrad.viz.scene.shapes import SLIDE, Bounds
from chalkgrad.viz.slideshow import Animation

MOST_KEPT = 1000  # frames; it also ends a generator that never would


def animate(frames: Iterable[Drawing | Figure], *, share: bool = True) -> Animation[Drawing]:
    """Make an animation from pictures, with the same size and layout in every frame.

    frames  a list or a generator of up to 1,000 plots, drawings or matplotlib figures. Each is
            copied when its turn comes, so a generator may yield one figure again and again.
    share   True gives plots axes and colour scales that suit every frame, also inside
            ``plot.panels``. With False each frame keeps its own, as for a zoom.

    Returns an ``Animation``, which has ``.show()`` and ``.save("figure.gif")``.

    >>> waves = cg.animate(cg.plot.curves(lambda x: k * cg.sin(x)) for k in (1, 2, 3))
    >>> waves
    <Animation of 3 frames; try .show() or .save('figure.gif')>
    >>> waves[0].figure.axes[0].get_ylim() == waves[-1].figure.axes[0].get_ylim()
    True
    """
    if isinstance(frames, FrameSequence):
        frames = frames.frames()
    if isinstance(frames, str | Mapping) or not isinstance(frames, Iterable):
        raise TypeError(f"animate takes a list or a generator of drawings, not {frames!r:.60}")
    kinds: dict[object, dict[int, Drawing]] = defaultdict(dict)
    for index, frame in enumerate(islice(frames, MOST_KEPT + 1)):
        kind, kept = _as_it_is_now(frame, index)
        kinds[kind][index] = kept
    count = sum(map(len, kinds.values()))
    if not count:
        raise ValueError("an animation needs a frame, and there are none")
    if count > MOST_KEPT:
        raise ValueError(f"an animation holds up to {MOST_KEPT:,} frames; keep only some")
    if len({frame.theme.paper for alike in kinds.values() for frame in alike.values()}) > 1:
        raise ValueError("these frames lie on paper of different colours; give all one theme=")
    steady: dict[int, Drawing] = {}
    for alike in kinds.values():
        held = _steadied(list(alike.values()), share)
        steady.update(zip(alike, held if len(kinds) == 1 else map(_on_slide, held), strict=True))
    return Animation([steady[index] for index in range(count)])


def _as_it_is_now(frame: object, index: int) -> tuple[object, Drawing]:
    """The frame's kind, and a copy of it. Frames of one kind are held steady together."""
    if isinstance(frame, Plot) and not frame.is_edited:
        return frame._grid.kind, frame._laid_out(frame._layout)
    if isinstance(frame, Figure):
        return (Figure, tuple(frame.bbox.size)), Drawing(scene_of(frame))
    if isinstance(frame, Drawing) and frame.schematic and frame.arranged_with:
        return (_structure(frame.schematic), *frame.arranged_with.values()), frame
    if isinstance(frame, Drawing):
        scene = frame.scene
        return (type(frame), scene.frame is None), _framed(frame, scene.bounds)
    raise TypeError(
        f"a frame is a plot, a drawing or a matplotlib figure, but frame {index} is {frame!r:.60}"
    )


def _steadied(frames: Sequence[Drawing], share: bool) -> Sequence[Drawing]:
    if plots := [frame for frame in frames if isinstance(frame, Plot)]:
        grids = [plot._grid for plot in plots]
        layouts = lay_out(Grid.steadied(grids) if share else grids)
        return [plot._laid_out(layout) for plot, layout in zip(plots, layouts, strict=True)]
    if options := frames[0].arranged_with:
        frames = _in_one_layout(frames, options)
    page = Bounds.around(frame.scene.bounds for frame in frames)
    return [_framed(frame, page) for frame in frames]


def _structure(schematic: Schematic) -> object:
    """Equal for graphs that have the same cards and wires, whatever is written on them."""
    place = {key: i for i, key in enumerate(schematic.cards)}
    cards = ((c.role, c.gate is None, c.aside, c.ordered) for c in schematic.cards.values())
    wires = (
        (place[wire.source], place[wire.target], wire.position, wire.dashed)
        for wire in schematic.wires
    )
    return tuple(cards), tuple(wires)


def _in_one_layout(graphs: Sequence[Drawing], options: Mapping[str, Any]) -> list[Drawing]:
    """Graphs of one structure, where each card has room for its longest numbers."""
    first, *others = (graph.schematic for graph in graphs if graph.schematic)
    schematics = [first]
    for other in others:  # A layout knows cards by their keys, so all take those of the first.
        keys = dict(zip(other.cards, first.cards, strict=True))
        cards = {keys[key]: card for key, card in other.cards.items()}
        wires = (replace(w, source=keys[w.source], target=keys[w.target]) for w in other.wires)
        schematics.append(replace(other, cards=cards, wires=tuple(wires)))
    shared = arrange(first, schematics[1:], **options)
    return [
        Drawing(compose(each, shared, graph.theme), graph.theme, each, shared.layout.down)
        for each, graph in zip(schematics, graphs, strict=True)
    ]


def _on_slide(frame: Drawing) -> Drawing:
    """The frame with margins that make it 16:9, which frames of any kind can have in common."""
    bounds = frame.scene.bounds
    width, height = (side / bounds.slide_scale for side in SLIDE)
    return _framed(frame, Bounds.centred(*bounds.centre, width, height))


def _framed(frame: Drawing, page: Bounds) -> Drawing:
    scene = frame.scene
    scene = replace(scene, shapes=list(scene.shapes), frame=page)
    return frame._with_scene(scene)
