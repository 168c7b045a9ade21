"""A step as a slide: the walk's picture and caption, under a header with a progress bar."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from chalkgrad.viz.adjust.grids import with_choices
from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.layout import margins
from chalkgrad.viz.layout.cards import color_of
from chalkgrad.viz.layout.schematic import Key
from chalkgrad.viz.scene.shapes import SLIDE, Bounds, Box, Scene, Shape, Text, grouped
from chalkgrad.viz.scene.styling import fitted, moved
from chalkgrad.viz.stepper.body import EDGE, TONES, UNDER_A_HEADER, WHOLE_SLIDE
from chalkgrad.viz.stepper.step import Phase
from chalkgrad.viz.stepper.walk import Walk
from chalkgrad.viz.themes import Theme

_WIDTH, _HEIGHT = SLIDE
_HEADING_Y, _PROGRESS_Y = 52.0, 96.0
_MOST_TICKS, _TICK_GAP = 60, 6.0
_SHORT_TITLE = 30  # characters. A longer one needs all the room that the legend can spare.
_HEADINGS: dict[Phase, str] = {
    "forward": "Forward pass",
    "backward": "Backward pass",
    "update": "Update",
}


def slide(walk: Walk, index: int, theme: Theme, title: str, header: bool) -> Drawing:
    body = walk.body(index, UNDER_A_HEADER if header else WHOLE_SLIDE, theme)
    step = walk.step(index) if index >= 0 else None
    phase = _HEADINGS[step.phase] if step else "Inputs"
    place = f"step {index + 1:,} of {len(walk):,}" if step else f"{len(walk):,} steps"
    scene = Scene(
        title=", ".join(filter(None, [plain(title), phase, place])),
        description=" ".join([*(step.lines()[:2] if step else []), body.description]),
        frame=Bounds(0, 0, _WIDTH, _HEIGHT),
    )
    if header:
        colour = color_of(TONES[step.phase] if step else "ink", theme)
        scene.add(*grouped("header", _heading(phase, place, title, body.keys, colour, theme)))
        scene.add(*grouped("progress", _progress(walk, index, theme)))
    scene.add(*body.shapes)
    if walk.choices and body.ids:
        scene = with_choices(scene, body.ids, walk.choices, theme)
    return Drawing(scene, theme, body.schematic, body.down, ids=body.ids)


def _heading(
    phase: str, place: str, title: str, keys: Sequence[Key], colour: str, theme: Theme
) -> Iterator[Shape]:
    yield Text(EDGE, _HEADING_Y, phase, 40, colour, "left", id="phase")
    yield Text(EDGE + 330, _HEADING_Y + 3, place, 28, theme.muted, "left", id="step")
    keys = [key for key in keys if len(title) <= _SHORT_TITLE or not key.is_optional]
    width, height = margins.legend_size(keys, _WIDTH)
    centre, top = _WIDTH - EDGE - width / 2, _HEADING_Y + 3 - height / 2
    yield from moved(margins.legend_shapes(keys, _WIDTH, theme), centre, top)
    if title:
        heading = Text(0, 0, " ".join(title.splitlines()), 36, theme.ink, id="title")
        room = Bounds(EDGE + 590, 16, _WIDTH - EDGE - width - 30, 2 * _HEADING_Y - 16)
        yield from fitted([heading], heading.bounds, room)


def _progress(walk: Walk, index: int, theme: Theme) -> Iterator[Shape]:
    """A tick for each step or, if there are many, a bar."""
    count, done = len(walk), index + 1
    has_ticks = count <= _MOST_TICKS
    width = (_WIDTH - 2 * EDGE) / count
    for phase, steps in walk.phases.items():
        ends = {steps.start, steps.stop} | {done} if done in steps else {steps.start, steps.stop}
        colour = color_of(TONES[phase], theme)
        for start, end in pairwise([*steps, steps.stop] if has_ticks else sorted(ends)):
            x, length = EDGE + width * (start + end) / 2, width * (end - start)
            length -= min(_TICK_GAP, length / 2)
            opacity = 1 if end <= done else 0.2
            yield Box(x, _PROGRESS_Y, length, 7, colour, radius=3, opacity=opacity)
