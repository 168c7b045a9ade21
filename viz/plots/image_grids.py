"""Images, filters and feature maps, in a grid."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, Unpack

import numpy as np

from chalkgrad.autograd.module_call import is_module
from chalkgrad.autograd.node import Array
from chalkgrad.nn.layers.convolutions import Conv2d
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.formula.terms import format_number, format_shape
from chalkgrad.viz.plots.arguments import numbers, texts
from chalkgrad.viz.plots.array_panels import GAP, ArrayPanel, color_bar, range_in_words, scale_for
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.image_batches import as_batch
from chalkgrad.viz.plots.options import Common, with_shared_options
from chalkgrad.viz.plots.panel import Room
from chalkgrad.viz.plots.style import TICK_PX
from chalkgrad.viz.scene.heat import Scale, finite_range, heat_map, rgb_image
from chalkgrad.viz.scene.shapes import Bounds, Shape, Text, grouped, measure
from chalkgrad.viz.themes import Theme

MOST_IMAGES = 256

_WIDEST, _TALLEST, _LARGEST_TILE, _SMALLEST_TILE = 1560.0, 860.0, 560.0, 24.0
_TITLE_GAP = 6.0


@with_shared_options
def images(
    X: Any,
    titles: Any = None,
    *,
    columns: int | None = None,
    shape: Sequence[int] | None = None,
    rgb: bool | None = None,
    share: bool = True,
    limits: Any = None,
    colorbar: bool = True,
    **options: Unpack[Common],
) -> Plot:
    """A grid of up to 256 images: a batch, some feature maps, or the filters of a layer.

    Images run from black to white. If any entry is negative, each sign gets a colour instead.

    X         an array or a tensor, or a layer whose weight is to be shown. Channels may come first
              or last, and flat rows, as in shape (n, 784), are folded into squares.
    titles    a title for each image, such as its label
    columns   how many images to a row
    shape     the shape of one image, such as (28, 28) or (3, 32, 32), if it is guessed wrongly
    rgb       whether three channels are red, green and blue. By default they are, from 5 × 5 up.
    share     False gives each image a colour scale of its own
    limits    the numbers at the two ends of the colour scale, as (low, high)
    colorbar  False leaves the colour bar out

    >>> cg.plot.images(np.eye(64)[:3], titles=["a", "b", "c"])
    3 images of 8 × 8, from 0 to 1: a, b, c.
    <Drawing 'Plot'; try .show() or .save('figure.svg')>
    """
    is_layer = is_module(X)
    if is_layer and getattr(X, "weight", None) is None:
        raise TypeError(f"{type(X).__name__} has no weight to show; give one of its layers")
    if limits is not None and not share:
        raise ValueError("limits= gives all the images one scale, so it can't go with share=False")
    titles = _as_list(titles)
    batch, is_rgb = as_batch(numbers(X.weight if is_layer else X, "X"), shape, rgb, len(titles))
    labels: dict[str, Any] = {}
    if not is_rgb and min(batch.shape[:2]) > 1 and columns is None:
        # The two axes become rows and columns, with the longer one across the slide.
        names = ["first axis", "second axis"]
        if isinstance(X, Conv2d):
            names = ["output channel", "input channel"]
        if len(batch) > batch.shape[1] and not titles:
            batch, names = batch.swapaxes(0, 1), names[::-1]
        columns, labels = batch.shape[1], {"ylabel": names[0], "xlabel": names[1]}
    tiles = np.moveaxis(batch, 1, -1) if is_rgb else batch.reshape(-1, *batch.shape[2:])
    if len(tiles) > MOST_IMAGES:
        raise ValueError(
            f"a slide takes up to {MOST_IMAGES} images, but this is {len(tiles):,} of "
            f"{format_shape(batch.shape[2:])}; pick some, as in X[:16], or give shape="
        )
    if columns is not None and (not isinstance(columns, int | np.integer) or columns < 1):
        raise ValueError(f"columns must be a whole number from 1 up, not {columns!r}")
    panel = Images(
        tiles,
        _scales(tiles, share, limits),
        texts(titles or None, "titles", len(tiles), "images"),
        columns and min(columns, len(tiles)),
        is_shared=bool(share) or len(tiles) == 1,
        has_key=bool(colorbar),
        **labels,
    )
    if panel.titles and panel.grid(_WIDEST, _TALLEST).title_px < TICK_PX:
        raise ValueError(f"{len(tiles)} images with these titles don't fit a slide; show fewer")
    return Plot._of_panels([panel], 1, options)


def _as_list(titles: Any) -> list[Any]:
    if titles is None or isinstance(titles, str):
        return [] if titles is None else [titles]
    found = titles.tolist() if hasattr(titles, "tolist") else titles
    found = list(found) if hasattr(found, "__iter__") else [found]
    return [format_number(x) if isinstance(x, float) else x for x in found]


def _scales(tiles: Array, share: bool, limits: Any) -> list[Scale]:
    is_rgb, (low, high) = tiles.ndim == 4, finite_range(tiles)

    def scale(values: Array) -> Scale:
        found = scale_for(values, limits)
        if limits is None and low < 0:  # Zero then looks the same in every image.
            farthest = max(-found.low, found.high)
            found = Scale(-farthest, farthest)
        elif limits is None and is_rgb and share and high <= 255:
            is_bytes = high > 1 and (tiles == tiles.round()).all()
            found = Scale(0.0, 255.0 if is_bytes else max(high, 1.0))
        return replace(found, is_brightness=is_rgb or found.low >= 0)

    return [scale(tiles)] * len(tiles) if share else [scale(tile) for tile in tiles]


class _Grid(NamedTuple):
    """Sizes in pixels. A cell holds a tile and its title."""

    columns: int
    tile: tuple[float, float]
    step: tuple[float, float]  # from one cell to the next
    size: tuple[float, float]
    gap: float
    title_px: float


@dataclass(frozen=True, eq=False)
class Images(ArrayPanel):
    tiles: Array  # (count, height, width), with a last axis of 3 if they are in colour
    scales: Sequence[Scale]
    titles: tuple[str, ...]
    columns: int | None
    is_shared: bool
    has_key: bool
    reserved: tuple[str, ...] = ()  # titles of other frames, for which the grid keeps room

    @property
    def kind(self) -> object:
        return Images, self.tiles.shape, self.is_shared

    @classmethod
    def steadied(cls, frames: Sequence[Self]) -> Sequence[Self]:
        each_tile = zip(*(panel.scales for panel in frames), strict=True)
        scales = [Scale.spanning(own) for own in each_tile]
        titles = tuple(dict.fromkeys(title for panel in frames for title in panel.titles))
        return [replace(panel, scales=scales, reserved=titles) for panel in frames]

    @cached_property
    def _title_ems(self) -> tuple[float, float]:
        sizes = [measure(title, 1.0) for title in self.titles + self.reserved] or [(0.0, 0.0)]
        return max(width for width, _ in sizes), max(height for _, height in sizes)

    def grid(self, width: float, height: float) -> _Grid:
        """The grid with the largest tiles that fits. Titles shrink only if none does."""
        count = len(self.tiles)
        choices = [self.columns] if self.columns else range(1, count + 1)
        title_px = TICK_PX

        def merit(grid: _Grid) -> float:  # A full last row is worth slightly smaller tiles.
            return grid.tile[0] * (0.8 if count % grid.columns else 1.0)

        while True:
            grids = [self._grid(columns, width, height, title_px) for columns in choices]
            fitting = [g for g in grids if g.size[0] <= width + 1 and g.size[1] <= height + 1]
            if fitting or title_px < 1:
                return max(reversed(fitting or grids), key=merit)
            title_px *= 0.95

    def _grid(self, columns: int, width: float, height: float, title_px: float) -> _Grid:
        rows = math.ceil(len(self.tiles) / columns)
        gap = min(20.0, 0.12 * width / columns, 0.12 * height / rows)
        title_width, title_height = (ems * title_px for ems in self._title_ems)
        above = title_height + _TITLE_GAP if self.titles else 0.0
        down, across = self.tiles.shape[1:3]
        free = (width + gap) / columns - gap, (height + gap) / rows - gap - above
        pixel = min(free[0] / across, free[1] / down, _LARGEST_TILE / min(down, across))
        if self.titles:
            pixel = max(pixel, _SMALLEST_TILE / max(down, across))
        tile = across * pixel, down * pixel
        step = max(tile[0], title_width) + gap, tile[1] + above + gap
        size = columns * step[0] - gap, rows * step[1] - gap
        return _Grid(columns, tile, step, size, gap, title_px)

    def room(self) -> Room:
        width, height = self.grid(_WIDEST, _TALLEST).size
        return Room(width=width, height=height, shrinks=True)

    def _places(self, frame: Bounds) -> Iterator[Bounds]:
        grid = self.grid(frame.width, frame.height)
        left, top, _, _ = Bounds.centred(*frame.centre, *grid.size).grown(grid.gap / 2)
        for i in range(len(self.tiles)):
            row, column = divmod(i, grid.columns)
            bottom = top + (row + 1) * grid.step[1] - grid.gap / 2
            x = left + (column + 0.5) * grid.step[0]
            yield Bounds.centred(x, bottom - grid.tile[1] / 2, *grid.tile)

    def inside(self, frame: Bounds, theme: Theme) -> list[Shape]:
        paint = rgb_image if self.tiles.ndim == 4 else heat_map
        size = self.grid(frame.width, frame.height).title_px
        shapes: list[Shape] = []
        for i, at in enumerate(self._places(frame)):
            tile = paint(self.tiles[i], at, self.scales[i], theme)
            if self.titles:
                x, y = at.centre[0], at.top - _TITLE_GAP
                tile.append(Text(x, y, self.titles[i], size, theme.ink, valign="bottom", id="name"))
            shapes += grouped(f"image-{i}", tile)
        return shapes

    def around(self, frame: Bounds, theme: Theme) -> list[Shape]:
        shapes, tiles = self.axis_labels(frame, [], theme), Bounds.around(self._places(frame))
        if self.has_key and self.is_shared and self.tiles.ndim == 3:
            beside = tiles._replace(right=frame.right)
            return shapes + color_bar(self.scales[0], self.tiles, beside, theme)
        if self.has_key and (remark := self._remark()):
            x, y = frame.centre[0], frame.bottom + GAP
            shapes.append(Text(x, y, remark, TICK_PX, theme.muted, valign="top", id="remark"))
        return shapes

    def _remark(self) -> str:
        """What stands in for a colour bar, unless the images are ordinary photographs."""
        if not self.is_shared:
            return "each on its own scale"
        low, high = self.scales[0].low, self.scales[0].high
        if (low, high) in ((0, 1), (0, 255)):
            return ""
        return f"RGB from {format_number(low)} to {format_number(high)}"

    def describe(self) -> str:
        count, kind = len(self.tiles), "colour image" if self.tiles.ndim == 4 else "image"
        subject = f"{count} {kind}{'s' * (count > 1)} of {format_shape(self.tiles.shape[1:3])}"
        titles = ": " + ", ".join(map(plain, self.titles)) if self.titles else ""
        return f"{subject}, {range_in_words(self.tiles)}{titles}."

    def as_text(self) -> str:
        return self.describe()
