"""An image without a side file: as cells if there are few, and otherwise as PDF's inline image."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import PIL.Image

from chalkgrad.viz.files.paint import to_image
from chalkgrad.viz.scene.heat import Pixels
from chalkgrad.viz.scene.shapes import Bounds, Image, Scene, Shape

MOST_CELLS = 400
MOST_BYTES = 200_000  # of one image, compressed

_BYTES_IN_A_LINE = 48


def cells(image: Image) -> list[tuple[Bounds, str]] | None:
    """Rectangles of one colour that make up the image, or None if there would be too many."""
    pixels, at = image.pixels, image.bounds
    rows, columns = _changes(pixels), _changes(pixels.swapaxes(0, 1))
    if len(rows) * len(columns) > MOST_CELLS:
        return None
    ys = [at.top + at.height * i / len(pixels) for i in (*rows, len(pixels))]
    xs = [at.left + at.width * j / pixels.shape[1] for j in (*columns, pixels.shape[1])]
    found = []
    for i, row in enumerate(pixels[rows][:, columns]):
        start = 0
        for color, run in groupby(f"#{pixel.tobytes().hex()}" for pixel in row):
            end = start + len(list(run))
            if color[7:] != "00":
                found.append((Bounds(xs[start], ys[i], xs[end], ys[i + 1]), color))
            start = end
    return found


def _changes(pixels: Pixels) -> list[int]:
    """The rows that differ from the one above. matplotlib repeats each cell's many times."""
    return [0, *(np.flatnonzero((pixels[1:] != pixels[:-1]).any(axis=(1, 2))) + 1).tolist()]


def inline_image(image: Image, beneath: Sequence[Shape], paper: str) -> Iterator[str]:
    """Lines of PDF that paint the image on the unit square."""
    picture = _opaque(image, beneath, paper)
    while len(data := zlib.compress(picture.tobytes())) > MOST_BYTES:
        picture = picture.resize(
            (max(1, picture.width * 2 // 3), max(1, picture.height * 2 // 3)),
            PIL.Image.Resampling.NEAREST,
        )
    yield f"BI /W {picture.width} /H {picture.height} /CS /RGB /BPC 8 /F [/AHx /Fl] ID"
    for start in range(0, len(data), _BYTES_IN_A_LINE):
        yield data[start : start + _BYTES_IN_A_LINE].hex()
    yield "> EI"


def _opaque(image: Image, beneath: Sequence[Shape], paper: str) -> PIL.Image.Image:
    """An inline image has no transparency, so it takes in what would show through it."""
    picture = PIL.Image.fromarray(image.pixels)
    if picture.mode == "RGB" or (image.pixels[..., 3] == 255).all():
        return picture.convert("RGB")
    scale = max(1.0, picture.width / image.width)
    ground = to_image(Scene(list(beneath), frame=image.bounds), scale, paper)
    picture = picture.resize(ground.size, PIL.Image.Resampling.NEAREST)
    ground.paste(picture, mask=picture)
    return ground
