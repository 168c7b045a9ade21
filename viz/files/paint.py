"""A scene painted by matplotlib: into axes, as PNG, as PDF. It needs no pyplot."""

import io
from collections.abc import Iterable
from typing import Any

import numpy as np
import PIL.Image
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox, BboxTransformFrom, Transform
from PIL import PngImagePlugin

from chalkgrad.viz.scene.settings import default_settings
from chalkgrad.viz.scene.shapes import Image, Ink, Scene

_PDF_POINTS_PER_PIXEL = 0.5  # a fitted figure then fills a 13⅓ × 7½ inch slide


class SceneArtist(Artist):
    """A whole scene as one artist, whose lines grow and shrink with the picture."""

    def __init__(self, scene: Scene, transform: Transform) -> None:
        super().__init__()
        self.scene = scene
        self.set_transform(transform)

    def draw(self, renderer: RendererBase) -> None:
        transform = Affine2D(self.get_transform().get_matrix())
        for shape in self.scene.shapes:
            if isinstance(shape, Image):
                _draw_image(renderer, shape, transform)
            for ink in shape.inks():
                if len(ink.codes):
                    _draw_ink(renderer, ink, transform)


def _draw_ink(renderer: RendererBase, ink: Ink, transform: Affine2D) -> None:
    points_per_unit = abs(transform.get_matrix()[0, 0]) / renderer.points_to_pixels(1.0)
    pen = renderer.new_gc()
    width = ink.width * float(points_per_unit) if ink.stroke else 0.0
    pen.set_linewidth(width)
    pen.set_foreground(_faded(ink.stroke or "none", ink.opacity), isRGBA=True)
    pen.set_capstyle("round")
    pen.set_snap(False)
    if ink.dashed and width:
        pen.set_dashes(0, [3 * width, 3 * width])
    fill = _faded(ink.fill, ink.opacity) if ink.fill else None
    renderer.draw_path(pen, Path(ink.vertices, ink.codes), transform, fill)
    pen.restore()


def _draw_image(renderer: RendererBase, image: Image, transform: Affine2D) -> None:
    left, top, right, bottom = image.bounds
    corners = transform.transform([(left, bottom), (right, top)])
    # A renderer's y points up, so it takes the bottom row first.
    picture = PIL.Image.fromarray(image.pixels[::-1]).convert("RGBA")
    pen = renderer.new_gc()
    if renderer.option_scale_image():  # A vector format stretches the pixels itself.
        stretch = Affine2D().scale(*(corners[1] - corners[0]))
        x, y = corners[0]
        renderer.draw_image(pen, x, y, np.array(picture), stretch)
    else:
        (x, y), (end_x, end_y) = np.rint(corners).astype(int).tolist()
        size = max(1, end_x - x), max(1, end_y - y)
        renderer.draw_image(pen, x, y, np.array(picture.resize(size, PIL.Image.Resampling.NEAREST)))
    pen.restore()


def _faded(color: str, opacity: float) -> tuple[float, float, float, float]:
    red, green, blue, alpha = to_rgba(color)
    return red, green, blue, alpha * opacity


def paint(scene: Scene, ax: Axes) -> None:
    """Fill ``ax`` with the scene, keeping its proportions."""
    left, top, right, bottom = scene.bounds
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.set_axis_off()
    ax.add_artist(SceneArtist(scene, ax.transData))


def to_image(scene: Scene, scale: float, paper: str) -> PIL.Image.Image:
    """The scene on its paper, at ``scale`` times its own size."""
    bounds = scene.bounds
    width, height = max(1, round(bounds.width * scale)), max(1, round(bounds.height * scale))
    renderer = RendererAgg(width, height, 72)  # type: ignore[no-untyped-call]
    to_pixels = Affine2D().translate(-bounds.left, -bounds.bottom).scale(scale, -scale)
    with default_settings():
        SceneArtist(scene, to_pixels).draw(renderer)
    ink = PIL.Image.fromarray(np.asarray(renderer.buffer_rgba()))  # type: ignore[no-untyped-call]
    image = PIL.Image.new("RGB", ink.size, paper)
    image.paste(ink, mask=ink)
    return image


def to_png(scene: Scene, scale: float, paper: str) -> bytes:
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("Title", scene.title)
    notes.add_itxt("Description", scene.description)
    file = io.BytesIO()
    to_image(scene, scale, paper).save(file, "png", pnginfo=notes, compress_level=3)
    return file.getvalue()


def to_pdf(scenes: Iterable[Scene]) -> bytes:
    """A page for each scene, transparent and cropped to it."""
    from matplotlib.backends.backend_pdf import PdfPages  # slow to import, and rarely needed

    file = io.BytesIO()
    undated: dict[str, Any] = {"CreationDate": None, "Creator": "chalkgrad"}
    # A figure that is being drawn holds matplotlib's lock while it typesets. Taking the two locks
    # in that order here too keeps threads from waiting for each other for ever.
    drawing_lock = Figure._render_lock  # type: ignore[attr-defined]
    with drawing_lock, default_settings(), PdfPages(file, metadata=undated) as pages:
        for scene in scenes:
            bounds = scene.bounds
            inches = bounds.slide_scale * _PDF_POINTS_PER_PIXEL / 72
            figure = Figure((bounds.width * inches, bounds.height * inches), frameon=False)
            area = Bbox([[bounds.left, bounds.bottom], [bounds.right, bounds.top]])
            figure.add_artist(SceneArtist(scene, BboxTransformFrom(area) + figure.transFigure))
            pages.savefig(figure, bbox_inches=figure.bbox_inches, transparent=True)
    return file.getvalue()
