"""A panel is one part of a slide. It knows how much room it needs, and draws itself into axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from matplotlib.axes import Axes
from matplotlib.transforms import Bbox, BboxTransformFrom

from chalkgrad.viz.plots.backend import PlacedScene
from chalkgrad.viz.plots.style import Style
from chalkgrad.viz.scene.shapes import Bounds, Scene
from chalkgrad.viz.themes import Theme


class Room(NamedTuple):
    """A frame's size: fixed in pixels, or else as tall as the others and within two aspects."""

    narrowest: float = 0.0
    widest: float = 0.0
    width: float = 0.0
    height: float = 0.0
    shrinks: bool = False  # a fixed size that gives way on a crowded slide


class Key(NamedTuple):
    """An entry in a legend."""

    label: str
    look: object  # equal for samples that look alike
    width: float = 46.0  # of the sample, in pixels


Handles = dict[Key, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel:
    """It keeps its numbers, so that it can be drawn again beside others or in another theme."""

    title: str = ""

    projection: ClassVar[str] = "rectilinear"

    def room(self) -> Room:
        raise NotImplementedError

    def outer_bounds(self, width: float, height: float) -> Bounds:
        """What a frame of this size takes with its ticks and labels, from its top left corner."""
        return Bounds(0, 0, width, height)

    def axes_around(self, frame: Bounds) -> Bounds:
        """Where the axes must lie to fill the frame."""
        return frame

    def keys(self) -> list[Key]:
        return []

    def draw(self, ax: Axes, style: Style) -> Handles:
        """Fill the axes, and return the artist that stands for each key."""
        raise NotImplementedError

    def draw_alone(self, ax: Axes, style: Style) -> Handles:
        """The same in the user's axes, which no layout has sized."""
        return self.draw(ax, style)

    def describe(self) -> str:
        raise NotImplementedError

    def as_text(self) -> str:
        """What the REPL prints in place of the picture, if there is anything worth reading."""
        return ""

    @property
    def kind(self) -> object:
        """Equal for panels that can take each other's place in an animation."""
        return type(self)

    @classmethod
    def steadied(cls, frames: Sequence[Self]) -> Sequence[Self]:
        """One panel in each frame of an animation, with ranges and colour scales that suit all."""
        return frames


@dataclass(frozen=True, eq=False, kw_only=True)
class Picture(Panel):
    """A panel that has no coordinates and keeps its size, such as a sign, a table or a drawing."""

    def scene(self, theme: Theme) -> Scene:
        raise NotImplementedError

    def draw(self, ax: Axes, style: Style) -> Handles:
        scene = self.scene(style.theme)
        left, top, right, bottom = scene.bounds
        ax.set_axis_off()
        to_axes = BboxTransformFrom(Bbox([[left, bottom], [right, top]]))
        ax.add_artist(PlacedScene(scene, to_axes + ax.transAxes))
        return {}
