"""Frames as files: numbered pictures, a PDF, a GIF, and a player for the browser."""

import html
import io
import json
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from chalkgrad.autograd.files import replacing
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.themes import get_theme

if TYPE_CHECKING:
    from chalkgrad.viz.stepper.stepper import Stepper

_EXTENSIONS = (".svg", ".png", ".pdf", ".gif", ".html")
_GIF_SCALE = 2 / 3  # 1280 × 720
_SECONDS = (0.02, 300)  # what a GIF can hold, with the longer pause at its end


def save(stepper: "Stepper", path: Path, steps: range, seconds: float) -> list[Path]:
    extension = path.suffix.lower()
    if extension not in _EXTENSIONS:
        problem = f"unknown extension {path.suffix}" if path.suffix else "no extension"
        raise ValueError(f"can't save '{path}': {problem}; use {', '.join(_EXTENSIONS)}")
    if not _SECONDS[0] <= seconds <= _SECONDS[1]:
        raise ValueError(f"seconds must be from {_SECONDS[0]} to {_SECONDS[1]}, not {seconds!r}")
    if extension in (".svg", ".png"):
        return _save_numbered(stepper, path, steps)
    with replacing(path) as file:
        if extension == ".html":
            file.write(player(stepper, steps).encode())
        else:
            file.write(
                _pdf(stepper, steps) if extension == ".pdf" else _gif(stepper, steps, seconds)
            )
    return [path]


def _save_numbered(stepper: "Stepper", path: Path, steps: range) -> list[Path]:
    width = len(str(len(stepper)))
    paths = [path.with_stem(f"{path.stem}-{step + 1:0{width}}") for step in steps]
    is_svg = path.suffix.lower() == ".svg"
    # All are drawn before any is written, so that a bad label can't leave half a set.
    pictures = [frame.svg.encode() if is_svg else frame.png for frame in map(stepper.draw, steps)]
    for target, picture in zip(paths, pictures, strict=True):
        with replacing(target) as file:
            file.write(picture)
    return paths


def _pdf(stepper: "Stepper", steps: range) -> bytes:
    from chalkgrad.viz.files.paint import to_pdf

    return to_pdf(stepper.draw(step).scene for step in steps)


def _gif(stepper: "Stepper", steps: range, seconds: float) -> bytes:
    from PIL import Image

    from chalkgrad.viz.files.paint import to_image

    def images() -> Iterator[Image.Image]:
        for frame in map(stepper.draw, steps):
            image = to_image(frame.scene, _GIF_SCALE, frame.theme.paper)
            yield image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)

    frames, file = images(), io.BytesIO()
    pauses = [round(1000 * seconds)] * (len(steps) - 1) + [round(2000 * seconds)]
    next(frames).save(file, "gif", save_all=True, append_images=frames, duration=pauses, loop=0)
    return file.getvalue()


def player(stepper: "Stepper", steps: range) -> str:
    """One page that holds every frame, and asks for nothing from outside."""
    drawings = [stepper.draw(step) for step in steps]
    lines: dict[str, int] = {}  # Most lines of SVG are the same in every frame, so are kept once.
    frames = [[lines.setdefault(x, len(lines)) for x in d.svg.split("\n")] for d in drawings]
    said = [f"{stepper[step].phase}: {stepper[step].lines()[0]}" for step in steps]
    data = json.dumps({"lines": list(lines), "frames": frames, "said": said}, separators=(",", ":"))
    theme = get_theme(stepper.theme)
    page = Template(files("chalkgrad.viz.stepper").joinpath("player.html").read_text("utf-8"))
    colours = {name: getattr(theme, name) for name in ("paper", "ink", "muted", "faint", "value")}
    return page.substitute(
        {name: html.escape(colour) for name, colour in colours.items()},
        title=html.escape(plain(stepper.title) or "Forward and backward, step by step"),
        first=drawings[0].svg,
        count=len(steps),
        data=data.replace("<", r"\u003c"),  # so that no label can end the script
    )


def inline_player(stepper: "Stepper", steps: range) -> str:
    """The player in a frame of its own, where neither a notebook nor another player can reach."""
    page = html.escape(player(stepper, steps))
    style = "width:100%;max-width:960px;aspect-ratio:16/10;border:1px solid #8884;border-radius:6px"
    frame = f'<iframe title="Stepper" sandbox="allow-scripts" allow="fullscreen" style="{style}" '
    frame += f'srcdoc="{page}"></iframe>'
    if len(steps) == len(stepper):
        return frame
    note = f"Steps {steps[0] + 1:,} to {steps[-1] + 1:,} of {len(stepper):,}; .goto(i) moves on."
    return f"{frame}<p>{note}</p>"
