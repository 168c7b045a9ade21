"""What a walk puts on a slide, and the room that it has for it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from chalkgrad.autograd.node import Node
from chalkgrad.viz.layout.schematic import Key, Schematic, Tone
from chalkgrad.viz.scene.shapes import MARGIN, SLIDE, Bounds, Shape
from chalkgrad.viz.stepper.step import Phase

EDGE = 48.0  # between text and the side of the slide
TONES: dict[Phase, Tone] = {"forward": "value", "backward": "gradient", "update": "highlight"}


class Rooms(NamedTuple):
    picture: Bounds
    caption: Bounds


_CAPTION = Bounds(EDGE, 826.0, SLIDE[0] - EDGE, SLIDE[1] - 16.0)
UNDER_A_HEADER = Rooms(Bounds(MARGIN, 118.0, SLIDE[0] - MARGIN, 812.0), _CAPTION)
# The picture and the caption share the room that the header leaves.
WHOLE_SLIDE = Rooms(Bounds(MARGIN, MARGIN, SLIDE[0] - MARGIN, 762.0), _CAPTION._replace(top=776.0))


_MOST_GIVEN_UP = 20.0


def clear_of_caption(room: Bounds, picture: Bounds) -> Bounds:
    """A picture that would be enlarged to fill its room leaves a gap over the caption instead."""
    spare = min(max(room.height - picture.height, 0.0), _MOST_GIVEN_UP)
    return room._replace(bottom=room.bottom - spare)


class Body(NamedTuple):
    """All of a slide but its header."""

    shapes: Sequence[Shape]
    description: str  # of the picture, for a screen reader
    keys: Sequence[Key] = ()  # the legend, which the header shows
    schematic: Schematic | None = None  # for DOT, Mermaid and finding a node's shapes
    down: bool = False
    ids: Mapping[Node, Sequence[str]] | None = None  # of each node's groups, if it is no graph
