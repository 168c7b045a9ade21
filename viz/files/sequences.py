"""Frames as files: numbered pictures, a PDF, a GIF, and a player for the browser."""

import html
import io
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from chalkgrad.autograd.files import replacing
from chalkgrad.viz.formula.markup import plain

if TYPE_CHECKING:
    from chalkgrad.viz.drawing import Drawing  # matplotlib is slow to load

_EXTENSIONS = (".svg", ".png", ".pdf", ".gif", ".html")
_GIF_SCALE = 2 / 3  # 1280 × 720
_SECONDS = (0.02, 300)  # what a GIF can hold, with the longer pause at its end


@dataclass(frozen=True)
class Slides:
    """Some ``steps`` out of ``total``, with the ways to draw one and to say it from its index."""

    steps: Sequence[int]
    total: int
    draw: Callable[[int], "Drawing"]
    say: Callable[[int], str]
    title: str

    def drawings(self) -> Iterator["Drawing"]:
        return map(self.draw, self.steps)


def save(slides: Slides, path: Path, seconds: float) -> list[Path]:
    extension = path.suffix.lower()
    if extension not in _EXTENSIONS:
        problem = f"unknown extension {path.suffix}" if path.suffix else "no extension"
        raise ValueError(f"can't save '{path}': {problem}; use {', '.join(_EXTENSIONS)}")
    if not _SECONDS[0] <= seconds <= _SECONDS[1]:
        raise ValueError(f"seconds must be from {_SECONDS[0]} to {_SECONDS[1]}, not {seconds!r}")
    if extension in (".svg", ".png"):
        return _save_numbered(slides, path)
    with replacing(path) as file:
        if extension == ".html":
            file.write(player(slides).encode())
        else:
            file.write(_pdf(slides) if extension == ".pdf" else _gif(slides, seconds))
    return [path]


def _save_numbered(slides: Slides, path: Path) -> list[Path]:
    width = len(str(slides.total))
    paths = [path.with_stem(f"{path.stem}-{step + 1:0{width}}") for step in slides.steps]
    is_svg = path.suffix.lower() == ".svg"
    # All are drawn before any is written, so that a bad label can't leave half a set.
    pictures = [frame.svg.encode() if is_svg else frame.png for frame in slides.drawings()]
    for target, picture in zip(paths, pictures, strict=True):
        with replacing(target) as file:
            file.write(picture)
    return paths


def _pdf(slides: Slides) -> bytes:
    from chalkgrad.viz.files.paint import to_pdf

    return to_pdf(frame.scene for frame in slides.drawings())


def _gif(slides: Slides, seconds: float) -> bytes:
    from PIL import Image

    from chalkgrad.viz.files.paint import to_image

    def images() -> Iterator[Image.Image]:
        for frame in slides.drawings():
            image = to_image(frame.scene, _GIF_SCALE, frame.theme.paper)
            yield image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)

    frames, file = images(), io.BytesIO()
    pauses = [round(1000 * seconds)] * (len(slides.steps) - 1) + [round(2000 * seconds)]
    next(frames).save(file, "gif", save_all=True, append_images=frames, duration=pauses, loop=0)
    return file.getvalue()


def player(slides: Slides) -> str:
    """One page that holds every frame, and asks for nothing from outside."""
    drawings = list(slides.drawings())
    lines: dict[str, int] = {}  # Most lines of SVG are the same in every frame, so are kept once.
    frames = [[lines.setdefault(x, len(lines)) for x in d.svg.split("\n")] for d in drawings]
    said = list(map(slides.say, slides.steps))
    data = json.dumps({"lines": list(lines), "frames": frames, "said": said}, separators=(",", ":"))
    theme = drawings[0].theme
    page = Template(files("chalkgrad.viz.files").joinpath("player.html").read_text("utf-8"))
    colours = {name: getattr(theme, name) for name in ("paper", "ink", "muted", "faint", "value")}
    return page.substitute(
        {name: html.escape(colour) for name, colour in colours.items()},
        title=html.escape(plain(slides.title)),
        first=drawings[0].svg,
        count=len(slides.steps),
        data=data.replace("<", r"\u003c"),  # so that no label can end the script
    )


def inline_player(slides: Slides) -> str:
    """The player in a frame of its own, where neither a notebook nor another player can reach."""
    page = html.escape(player(slides))
    style = "width:100%;max-width:960px;aspect-ratio:16/10;border:1px solid #8884;border-radius:6px"
    frame = f'<iframe title="Stepper" sandbox="allow-scripts" allow="fullscreen" style="{style}" '
    frame += f'srcdoc="{page}"></iframe>'
    if len(slides.steps) == slides.total:
        return frame
    first, last = slides.steps[0] + 1, slides.steps[-1] + 1
    note = f"Steps {first:,} to {last:,} of {slides.total:,}; .goto(i) moves on."
    return f"{frame}<p>{note}</p>"
