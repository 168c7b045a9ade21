"""Writing names beside points, each where it is least in the way."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.contour import ContourSet
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox

from chalkgrad.viz.plots.layers import Dots, frame_size
from chalkgrad.viz.plots.style import Style
from chalkgrad.viz.scene.shapes import measure

_PX = 28.0
_SIDES = ((0, 1), (1, 1), (1, 0), (-1, 1), (-1, 0), (0, -1), (1, -1), (-1, -1))


def name_points(dots: Sequence[Dots], ax: Axes, style: Style) -> None:
    if not any(layer.names for layer in dots):
        return
    frame = Bbox.from_bounds(0, 0, *frame_size(ax, style))
    from_display = ax.transAxes.inverted() + Affine2D().scale(*frame.size)
    to_pixels = ax.transData + from_display
    places = [to_pixels.transform(np.column_stack([layer.x, layer.y])) for layer in dots]
    centres = np.concatenate(places)
    strokes = [from_display.transform_path(path) for path in _strokes(ax)]
    taken: list[Bbox] = []

    def cost(box: Bbox) -> tuple[bool, int, int, int]:
        return (
            frame.count_contains(box.padded(3).corners()) < 4,
            sum(map(box.overlaps, taken)),
            box.padded(11).count_contains(centres),
            sum(path.intersects_bbox(box.padded(2), filled=False) for path in strokes),
        )

    for layer, pixels in zip(dots, places, strict=True):
        gap = layer.radius(ax, style) * 1.2 + 3
        for x, y, place, name in zip(layer.x, layer.y, pixels, layer.names, strict=False):
            if name and frame.contains(*place):
                half = np.array(measure(name, _PX)) / 2
                spots = (place + (half + gap) * side for side in _SIDES)
                taken.append(min((Bbox([s - half, s + half]) for s in spots), key=cost))
                offset = tuple((taken[-1].min + half - place) * style.pt)
                text = ax.annotate("", (x, y), offset, textcoords="offset points")
                text.set(ha="center", va="center")
                style.write(text, name, _PX)


def _strokes(ax: Axes) -> Iterator[Path]:
    """Each unbroken stretch of the curves and contour lines, in display coordinates."""
    paths = [line.get_transform().transform_path(line.get_path()) for line in ax.lines]
    for contours in ax.collections:
        if isinstance(contours, ContourSet) and not contours.filled:
            paths += map(ax.transData.transform_path, contours.get_paths())
    for path in paths:
        yield from map(Path, path.to_polygons(closed_only=False))
