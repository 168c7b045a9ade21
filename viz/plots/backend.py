"""A matplotlib backend that records a figure as a scene.

Plots are then written to files as drawings are: the same bytes on every run, text as paths, and
nothing in an SVG that could clash with another on the same page.
"""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import PIL.Image
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Transform

from chalkgrad.viz.files.paint import SceneArtist
from chalkgrad.viz.formula.markup import escaped
from chalkgrad.viz.plots.paths import (
    FAR,
    MANY_POINTS,
    cleaned,
    dashed,
    is_cut_by_a_curve,
    is_within,
    stamped,
)
from chalkgrad.viz.plots.style import FAMILIES
from chalkgrad.viz.scene.fonts import Face, Outline, traced
from chalkgrad.viz.scene.shapes import SLIDE, Bounds, Image, Ink, Line, Scene, Shape, Text
from chalkgrad.viz.scene.styling import as_points, moved

_IMAGE_DPI = 200
_THICK_PT = 5
_MANY_CELLS = 4000  # a finer mesh is smaller and quicker as an image
_MANY_MARKERS = 1500  # more than these, if they have no outline, become one shape


def record(figure: Figure, is_ours: bool = True) -> Scene:
    """Our own figures lose their background, and have their text set in Computer Modern."""
    renderer = SceneRenderer(figure, is_ours)
    was_visible = figure.patch.get_visible()
    figure.patch.set_visible(was_visible and not is_ours)
    try:
        figure.draw(renderer)
    finally:
        figure.patch.set_visible(was_visible)
    page = Bounds(0, 0, renderer.width, renderer.height)
    scene = Scene(renderer.shapes)
    if renderer.is_incomplete:  # Its texts stay, unseen, for screen readers and for their sizes.
        unseen = (replace(text, color="#00000000") for text in scene.texts)
        scene = Scene(
            [Image(*page.centre, page.width, page.height, _pixels(figure, is_ours)), *unseen]
        )
    scene.frame = Bounds.around([page, *(text.bounds.grown(4) for text in scene.texts)])
    return scene


def _pixels(figure: Figure, transparent: bool) -> Any:
    file = io.BytesIO()
    options: dict[str, Any] = {"bbox_inches": figure.bbox_inches, "transparent": transparent}
    figure.savefig(file, format="png", dpi=SLIDE[0] / max(figure.get_size_inches()), **options)
    return np.asarray(PIL.Image.open(file).convert("RGBA"))


@dataclass(frozen=True)
class Outlines(Line):
    """Any path, filled or stroked. A ring that runs the other way round is a hole."""

    fill: str | None = None
    codes: Sequence[int] = ()

    def inks(self) -> Iterator[Ink]:
        stroke = self.color if self.width else None
        yield Ink(np.asarray(self.points), self.codes, self.fill, stroke, self.width, self.dashed)


@dataclass(frozen=True)
class Lettering(Text):
    """A line of text in the user's own font, which starts on its baseline at (x, y)."""

    letters: Outline = field(kw_only=True)

    def lines(self) -> Iterator[tuple[Outline, float, float]]:
        yield self.letters, 0.0, 0.0

    @cached_property
    def bounds(self) -> Bounds:
        points = np.concatenate([ink.vertices[ink.codes != Path.CLOSEPOLY] for ink in self.inks()])
        return Bounds(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


class PlacedScene(SceneArtist):
    """A scene within a figure. When the figure is recorded, its texts stay texts."""

    def draw(self, renderer: RendererBase) -> None:
        if not isinstance(renderer, SceneRenderer):
            super().draw(renderer)
            return
        matrix = (self.get_transform() + renderer.flip).get_matrix()
        renderer.shapes += moved(self.scene.shapes, matrix[0, 2], matrix[1, 2], matrix[0, 0])


class SceneRenderer(RendererBase):
    """It collects shapes. A scene can't clip, so paths are cut to their axes here."""

    def __init__(self, figure: Figure, is_ours: bool) -> None:
        super().__init__()
        self.dpi, self.is_ours = figure.dpi, is_ours
        self.width, self.height = float(figure.bbox.width), float(figure.bbox.height)
        self.flip = Affine2D().scale(1, -1).translate(0, self.height)
        self.shapes: list[Shape] = []
        self.is_incomplete = False  # whether the figure has something that a scene can't hold

    def flipy(self) -> bool:
        return False

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.width, self.height

    def points_to_pixels(self, points: Any) -> Any:
        return points * self.dpi / 72

    def draw_path(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None
    ) -> None:
        fill, stroke = _fill_of(gc, rgbFace), _stroke_of(gc)
        self.is_incomplete |= bool(gc.get_hatch()) or is_cut_by_a_curve(gc, path, transform)
        # A scene's lines have round ends, which would make a thick one too long.
        self.is_incomplete |= gc.get_linewidth() > _THICK_PT and gc.get_capstyle() != "round"
        if not len(path) or not (fill or stroke):
            return
        points = transform.transform(path.vertices)
        clip = gc.get_clip_rectangle()
        is_inside = is_within(clip, points).all()
        if is_inside and len(points) <= MANY_POINTS and path.codes is not None:
            self._add(points, path.codes, gc, fill, stroke)
            return
        path = Path(np.where(np.isfinite(points), points.clip(-FAR, FAR), np.nan), path.codes)
        if fill:
            rings = cleaned(path if is_inside or not clip else path.clip_to_bbox(clip))
            self._add(*rings, gc, fill, None)
        if stroke:
            self._add(*cleaned(path, None if is_inside else clip), gc, None, stroke)

    def _add(
        self, points: Any, codes: Any, gc: GraphicsContextBase, fill: str | None, stroke: str | None
    ) -> None:
        width = self.points_to_pixels(gc.get_linewidth()) if stroke else 0.0
        dashes = gc.get_dashes()[1] if stroke else None
        is_usual = dashes is not None and np.allclose(dashes, 3 * gc.get_linewidth())
        if dashes is not None and not is_usual:  # A scene has only one kind of dash.
            if fill:
                self._add(points, codes, gc, fill, None)
            caps = width * (gc.get_capstyle() == "butt")
            pattern = self.points_to_pixels(np.asarray(dashes))
            (points, codes), fill = dashed(Path(points, codes), pattern, caps), None
        if len(points) > 1:
            flipped = as_points(points * (1, -1) + (0, self.height))
            shape = Outlines(flipped, stroke or "", width, dashed=is_usual, fill=fill, codes=codes)
            self.shapes.append(shape)

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: Any = None,
    ) -> None:
        """A marker is drawn whole if its centre is within the axes, and otherwise not at all."""
        self.is_incomplete |= bool(gc.get_hatch()) or is_cut_by_a_curve(gc, path, trans)
        places = trans.transform(path.vertices)
        places = places[is_within(gc.get_clip_rectangle(), places)]
        fill, stroke = _fill_of(gc, rgbFace), _stroke_of(gc)
        marker = marker_trans.transform_path(marker_path)
        fill = fill if len(marker) > 2 else None  # A tick mark has no inside.
        if len(places) > _MANY_MARKERS and fill and not stroke and _is_opaque(fill):
            self._add(*stamped(marker, places), gc, fill, None)
        elif len(marker) and (fill or stroke):
            points, codes = cleaned(marker)
            for place in places:
                self._add(points + place, codes, gc, fill, stroke)

    def get_image_magnification(self) -> float:
        return _IMAGE_DPI / self.dpi

    def draw_image(
        self, gc: GraphicsContextBase, x: float, y: float, im: Any, transform: Any = None
    ) -> None:
        self.is_incomplete |= gc.get_clip_path()[0] is not None
        height, width = np.divide(im.shape[:2], self.get_image_magnification()).tolist()
        if im.size:
            middle = x + width / 2, self.height - y - height / 2
            self.shapes.append(Image(*middle, width, height, im[::-1]))

    def draw_quad_mesh(self, gc: Any, transform: Any, columns: int, rows: int, *cells: Any) -> None:
        if rows * columns > _MANY_CELLS:
            self.is_incomplete = True
            return
        corners, offsets, shift, fills, smooth, edges = cells
        if not len(edges) and (fills[:, 3] == 1).all():  # Pale seams would show between cells.
            edges = fills
            gc.set_linewidth(0.5)
        super().draw_quad_mesh(
            gc, transform, columns, rows, corners, offsets, shift, fills, smooth, edges
        )

    def draw_gouraud_triangles(self, *args: Any, **kwargs: Any) -> None:
        self.is_incomplete = True

    def _face(self, font: FontProperties, ismath: Any) -> Face | None:
        """The face of Computer Modern that stands for this font, if any does."""
        is_plain = font.get_weight() in ("normal", 400) and font.get_style() == "normal"
        if not self.is_ours or not is_plain or ismath == "TeX":
            return None
        return "serif" if font.get_family()[0] in (FAMILIES["serif"], "serif") else "sans"

    def _typeset(self, s: str, font: FontProperties, ismath: Any, face: Face) -> Text:
        size = self.points_to_pixels(font.get_size_in_points())
        words = s if ismath else escaped(s)
        return Text(0, 0, words, round(size, 6), "", "left", "top", face)

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        if (face := self._face(prop, ismath)) is None:
            return super().get_text_width_height_descent(s, prop, ismath)
        text = self._typeset(s, prop, ismath, face)
        _, _, ascent = next(text.lines())
        return text.bounds.width, text.bounds.height, text.bounds.height - ascent

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        clip = gc.get_clip_rectangle()
        if not s.strip() or (clip is not None and not clip.contains(x, y)):
            return
        color, y = _hex(tuple(gc.get_rgb())) or "none", self.height - y
        if (face := self._face(prop, ismath)) is None:
            vertices, codes = text_to_path.get_text_path(prop, s, ismath)
            letters = traced(vertices, codes)
            size = self.points_to_pixels(prop.get_size_in_points())
            if len(letters.codes):
                self.shapes.append(Lettering(x, y, s, size, color, angle=angle, letters=letters))
            return
        text = self._typeset(s, prop, ismath, face)
        _, _, ascent = next(text.lines())
        x, y = (
            x - ascent * math.sin(math.radians(angle)),
            y - ascent * math.cos(math.radians(angle)),
        )
        self.shapes.append(replace(text, x=x, y=y, color=color, angle=angle))


@lru_cache(maxsize=4096)
def _hex(rgba: tuple[float, ...]) -> str | None:
    digits = "".join(f"{round(255 * channel):02x}" for channel in rgba)
    return None if rgba[3] == 0 else "#" + digits.removesuffix("ff")


def _is_opaque(color: str) -> bool:
    return len(color) == len("#rrggbb")


def _fill_of(gc: GraphicsContextBase, face: Any) -> str | None:
    if face is None:
        return None
    alpha = gc.get_alpha() if gc.get_forced_alpha() or len(face) == 3 else face[3]
    return _hex((*face[:3], alpha))


def _stroke_of(gc: GraphicsContextBase) -> str | None:
    return _hex(tuple(gc.get_rgb())) if gc.get_linewidth() else None
