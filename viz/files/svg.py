"""A scene as SVG: plain paths and images, with no style sheets or fonts to clash or go missing.

A group is a ``<g data-id="…">``. Unlike ``id``, that may repeat when several SVGs share a page.
"""

import base64
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from html import escape
from itertools import groupby

import numpy as np
import PIL.Image
from matplotlib.colors import to_hex, to_rgba
from matplotlib.path import Path

from chalkgrad.viz.files.decimals import number
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.scene.fonts import Outline
from chalkgrad.viz.scene.shapes import Image, Ink, Scene, Shape, Text, enclosing

# Each command's letter, and how many points it takes.
_COMMANDS = {
    int(Path.MOVETO): ("M", 1),
    int(Path.LINETO): ("L", 1),
    int(Path.CURVE3): ("Q", 2),
    int(Path.CURVE4): ("C", 3),
}
_GRID = 1000  # letters are written in whole thousandths of an em
_SHARP = 200  # pixels along a side
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_svg(scene: Scene, scale: float, paper: str | None = None) -> str:
    """The scene at ``scale`` times its own size, transparent unless ``paper`` is a colour."""
    bounds = scene.bounds
    left, top, width, height = map(number, (*bounds[:2], bounds.width, bounds.height))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{bounds.width * scale:.0f}" '
        f'height="{bounds.height * scale:.0f}" viewBox="{left} {top} {width} {height}" '
        'stroke-linecap="round" stroke-linejoin="round">',
        f"<title>{_text(scene.title)}</title>",
        f"<desc>{_text(scene.description)}</desc>",
    ]
    if paper:
        area = f'x="{left}" y="{top}" width="{width}" height="{height}"'
        parts.append(f"<rect {area} {_paint('fill', paper)}/>")
    return "\n".join([*parts, *_elements(scene.shapes), "</svg>\n"])


def _elements(shapes: Iterable[Shape], depth: int = 0) -> Iterator[str]:
    """The elements for shapes that are inside ``depth`` groups already."""
    for group, members in groupby(shapes, lambda shape: enclosing(shape.id)[depth : depth + 1]):
        if group:
            yield f'<g data-id="{_text(group[0])}">'
            yield from _elements(members, depth + 1)
            yield "</g>"
            continue
        for shape in members:
            if isinstance(shape, Text):
                yield from _lettering(shape)
            elif isinstance(shape, Image):
                yield _image(shape)
            else:
                yield from map(_path, shape.inks())


def _image(image: Image) -> str:
    file = io.BytesIO()
    # Some programs blur an image whatever it asks, so a small matrix gets many pixels to a cell.
    image = image.enlarged(min(image.height, _SHARP), min(image.width, _SHARP))
    PIL.Image.fromarray(image.pixels).save(file, "png")
    left, top, width, height = map(number, (*image.bounds[:2], image.width, image.height))
    # Browsers read the style, and programs that follow SVG 1.1 read the attribute.
    return (
        f'<image x="{left}" y="{top}" width="{width}" height="{height}" preserveAspectRatio="none" '
        'image-rendering="optimizeSpeed" style="image-rendering:pixelated" '
        f'href="data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"/>'
    )


def _text(text: str) -> str:
    return escape(NOT_IN_XML.sub("\ufffd", text))


@lru_cache(maxsize=1024)
def _paint(attribute: str, color: str) -> str:
    """Opacity is written apart, since some editors can't read it as part of a colour."""
    alpha = to_rgba(color)[3]
    opacity = f' {attribute}-opacity="{number(alpha)}"' if alpha < 1 else ""
    return f'{attribute}="{to_hex(color)}"{opacity}'


def _lettering(text: Text) -> Iterator[str]:
    turn = f" rotate({number(-text.angle)})" if text.angle else ""
    place = f"translate({number(text.x)} {number(text.y)}){turn}"
    words = _text(plain(text.text))
    yield f'<g aria-label="{words}" {_paint("fill", text.color)} transform="{place}">'
    for line, x, y in text.lines():
        if len(line.codes):
            place = f"translate({number(x)} {number(y)}) scale({text.size / _GRID:.5g})"
            yield f'<path transform="{place}" d="{_letters(line)}"/>'
    yield "</g>"


@lru_cache(maxsize=4096)
def _letters(line: Outline) -> str:
    """Each contour is relative to its start, so a glyph is written the same wherever it stands."""
    starts = np.flatnonzero(line.codes == Path.MOVETO)[1:]
    contours = np.split(line.vertices * (_GRID, -_GRID), starts)
    data = []
    for points, codes in zip(contours, np.split(line.codes, starts), strict=True):
        # Rounding twice keeps the last bits of a float from deciding which way a half goes.
        offsets = np.rint((points - points[0]).round(4)).astype(np.int64)
        x, y = np.rint(points[0]).astype(int)
        data.append(f"M{x} {y}{_contour(offsets.tobytes(), codes.tobytes())}")
    return "".join(data)


@lru_cache(maxsize=4096)
def _contour(offsets: bytes, codes: bytes) -> str:
    """The commands that follow a contour's first point. Arrays come as bytes, to be cached."""
    points = np.frombuffer(offsets, np.int64).reshape(-1, 2)
    data, pen = [], points[0]
    for letter, span in list(_commands(codes))[1:]:
        data.append(letter.lower() + " ".join(map(str, (points[span] - pen).flat)))
        pen = points[span.stop - 1]
    return "".join(data).replace(" -", "-")


def _path(ink: Ink) -> str:
    points = [f"{number(x)} {number(y)}" for x, y in ink.vertices.tolist()]
    style = _paint("fill", ink.fill) if ink.fill else 'fill="none"'
    if ink.stroke:
        style += f' {_paint("stroke", ink.stroke)} stroke-width="{number(ink.width)}"'
    if ink.dashed:
        style += f' stroke-dasharray="{number(3 * ink.width)}"'
    if ink.opacity < 1:
        style += f' opacity="{number(ink.opacity)}"'
    commands = _commands(np.asarray(ink.codes).tolist())
    data = "".join(letter + " ".join(points[span]) for letter, span in commands)
    return f'<path d="{data}" {style}/>'


def _commands(codes: Sequence[int]) -> Iterator[tuple[str, slice]]:
    """The letter of each command in a path, and which of the path's points it takes."""
    i = 0
    while i < len(codes):
        letter, count = _COMMANDS.get(codes[i], ("Z", 0))
        yield letter, slice(i, i + count)
        i += count or 1
