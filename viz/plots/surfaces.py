"""A function of two inputs as a surface."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, Unpack

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.transforms import Affine2D
from mpl_toolkits.mplot3d import proj3d
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.plots.arguments import span, span_or_around, union
from chalkgrad.viz.plots.backend import PlacedScene
from chalkgrad.viz.plots.evaluation import one_output
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.layers import frame_size
from chalkgrad.viz.plots.mesh import tiles_of
from chalkgrad.viz.plots.options import Common, with_shared_options
from chalkgrad.viz.plots.panel import Handles, Panel, Room
from chalkgrad.viz.plots.style import LABEL_PX, Style
from chalkgrad.viz.plots.surface_box import CORNERS, PROPORTIONS, SurfaceBox
from chalkgrad.viz.scene.shapes import Bounds, Scene
from chalkgrad.viz.scene.styling import bounds_of, is_grey, mix
from chalkgrad.viz.themes import LIGHT, Theme


@with_shared_options
def surface(
    model: Any,
    xlim: Any = (-1, 1),
    ylim: Any = None,
    zlim: Any = None,
    *,
    xlabel: str = "$x_1$",
    ylabel: str = "$x_2$",
    zlabel: str = "",
    azimuth: float = -122,
    elevation: float = 26,
    **options: Unpack[Common],
) -> Plot:
    """A function of two inputs as a surface in three dimensions.

    model      a module, or a function of x1 and x2, of one example x, or of a batch X. It must give
               one number for each point.
    xlim       the range of the first input, as (low, high)
    ylim       the range of the second input; by default the same as ``xlim``
    zlim       the range of the heights; by default it fits the surface
    xlabel     the label of the first input's axis
    ylabel     the label of the second input's axis
    zlabel     the label of the vertical axis
    azimuth    where the viewer stands, in degrees from the x₁ axis towards the x₂ axis
    elevation  how far above the floor the viewer is, from 5 to 85 degrees

    >>> ridge = cg.plot.surface(lambda x1, x2: cg.sigmoid(5 * x1 - 5 * x2 + 1))
    """
    if not 5 <= elevation <= 85 or not np.isfinite(azimuth):
        raise ValueError(
            f"azimuth must be finite and elevation from 5 to 85, not {azimuth} and {elevation}"
        )
    x = span(xlim, "xlim")
    y = x if ylim is None else span(ylim, "ylim")
    low, high = np.transpose([x, y])
    tiles = tiles_of(lambda shares: one_output(model, low + shares * (high - low)))
    if not len(tiles):
        raise ValueError(f"the model is nan or infinite everywhere in {x} × {y}")
    tiles[..., :2] = low + tiles[..., :2] * (high - low)
    z = span_or_around(zlim, "zlim", tiles[..., 2], 0.01)
    box = SurfaceBox((x, y, z), (str(xlabel), str(ylabel), str(zlabel)), azimuth, elevation)
    return Plot._of_panels([Surface(tiles, box)], 1, options)


@dataclass(frozen=True, eq=False)
class Surface(Panel):
    """Tiles, each with four corners (x, y, z). The frame is the outline of their box."""

    tiles: Array
    box: SurfaceBox

    projection = "3d"

    def room(self) -> Room:
        aspect = 1 / float(self.box.pixels(CORNERS, 1.0)[:, 1].max())
        return Room(aspect, aspect)

    def outer_bounds(self, width: float, height: float) -> Bounds:
        shapes = self.box.shapes(width, LIGHT)  # Every theme takes the same room.
        return Bounds.around([Bounds(0, 0, width, height), bounds_of(shapes)])

    def axes_around(self, frame: Bounds) -> Bounds:
        # 3D axes are square, and their box lies a little off centre.
        (x, y), side = frame.centre, max(frame.width, frame.height)
        return Bounds.centred(x - 0.0135 * side, y + 0.0135 * side, side, side)

    def draw(self, ax: Any, style: Style) -> Handles:
        self.draw_alone(ax, style)
        ax.set_axis_off()
        ax.disable_mouse_rotation()
        ax.computed_zorder = False
        ax.set_box_aspect(PROPORTIONS, zoom=1 / np.ptp(self._corners(ax), axis=0).max())
        corners, side = self._corners(ax), frame_size(ax, style)[0]
        (left, _), (right, top) = corners.min(axis=0), corners.max(axis=0)
        to_axes = Affine2D().scale(1 / side, -1 / side).translate(left, top)
        scene = Scene(self.box.shapes((right - left) * side, style.theme))
        ax.add_artist(PlacedScene(scene, to_axes + ax.transAxes))
        return {}

    def draw_alone(self, ax: Any, style: Style) -> Handles:
        ax.set_proj_type("ortho")
        ax.view_init(self.box.elevation, self.box.azimuth, 0)
        ax.set_box_aspect(PROPORTIONS)
        ax.patch.set_visible(False)
        for name, limits, label in zip("xyz", self.box.limits, self.box.labels, strict=True):
            getattr(ax, f"set_{name}lim")(*limits, view_margin=0)
            ax.locator_params(name, nbins=4)
            style.write(getattr(ax, f"{name}axis").label, label, LABEL_PX)
        tiles = self.tiles.copy()
        tiles[..., 2] = tiles[..., 2].clip(*self.box.limits[2])
        colors = self._colors(tiles, style.theme)
        look = {"linewidths": 0.8 * style.pt, "linestyles": "solid", "clip_on": False}
        drawn = Poly3DCollection(tiles, facecolors=colors, edgecolors=0.8 * colors, **look)
        ax.add_collection3d(drawn, autolim=False)
        return {}

    def _corners(self, ax: Any) -> Array:
        """Where matplotlib puts the corners of the box, in shares of the axes."""
        low, high = np.transpose(self.box.limits)
        x, y, _ = proj3d.proj_transform(*(low + CORNERS * (high - low)).T, ax.get_proj())
        return np.asarray((ax.transData - ax.transAxes).transform(np.column_stack([x, y])))

    def _colors(self, tiles: Array, theme: Theme) -> Array:
        """By height, and darker where a tile faces away from a lamp above the viewer's left."""
        starts, ends = np.transpose(self.box.limits)
        tiles = (tiles - starts) / (ends - starts)
        low, high = theme.palette[0], theme.palette[1 % len(theme.palette)]
        ramp = [mix(low, "#ffffff", 0.15), mix(low, "#ffffff", 0.8), mix(high, "#ffffff", 0.25)]
        ramp = ["#808080", "#c8c8c8", "#ffffff"] if is_grey(theme) else ramp
        level = tiles[:, :, 2].mean(axis=1)
        channels = np.array([to_rgb(color) for color in ramp]).T
        colors = np.column_stack([np.interp(level, (0, 0.5, 1), channel) for channel in channels])
        tiles = tiles * PROPORTIONS
        normals = np.cross(tiles[:, 2] - tiles[:, 0], tiles[:, 3] - tiles[:, 1])
        lamp = np.array([-0.4, -0.75, 0.53]) @ self.box.camera()
        light = normals @ lamp / np.linalg.norm(normals, axis=1).clip(min=1e-30)
        return np.asarray(colors * (0.8 + 0.2 * light.clip(0, 1))[:, None])

    @classmethod
    def steadied(cls, frames: Sequence[Self]) -> Sequence[Self]:
        x, y, z = (union(panel.box.limits[axis] for panel in frames) for axis in range(3))
        return [replace(panel, box=replace(panel.box, limits=(x, y, z))) for panel in frames]

    def describe(self) -> str:
        (x, y), (low, high) = map(plain, self.box.labels[:2]), self.box.limits[2]
        return f"A surface over {x} and {y}, between heights {low:.3g} and {high:.3g}."
