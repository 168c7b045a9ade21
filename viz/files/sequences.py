"""Frames as files: numbered pictures, a PDF, a GIF, and a player for the browser."""

import html
import io
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeAlias

from chalkgrad.autograd.files import replacing
from chalkgrad.viz.files.extensions import extension_of
from chalkgrad.viz.files.player import all_frames, player_page, setting
from chalkgrad.viz.files.printable import Frame, Printable
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.live.messages import one_at_a_time
from chalkgrad.viz.live.picture import Frames, FramesPage, show_finished

Selection: TypeAlias = str | range | slice | None

MOST_FRAMES = 300
MOST_INLINE_FRAMES = 100  # A notebook shows its player unasked, so that must be quick.
_EXTENSIONS = (".svg", ".png", ".pdf", ".gif", ".html", ".tex", ".pptx")
_GIF_SCALE = 2 / 3  # of a slide: 1280 × 720
_SECONDS = (0.02, 300)  # what a GIF can hold, with the longer pause at its end


class TooManyFrames(ValueError):
    def __init__(self, steps: range) -> None:
        self.problem = f"this would be {len(steps):,} frames, and the limit is {MOST_FRAMES}"
        advice = f"Pick a range, as in steps=range({steps[0]}, {steps[0] + 50})"
        super().__init__(f"{self.problem}. {advice}")


class FrameSequence(Generic[Frame]):
    """Picking frames and saving them, for a stepper and an animation alike."""

    _position = -1  # the current frame, at which a notebook's player starts if it can't hold all
    _page: FramesPage | None = None  # made by the first `show`

    def __len__(self) -> int:
        raise NotImplementedError

    def draw(self, index: int) -> Frame:
        raise NotImplementedError

    def _said(self, index: int) -> str:
        """A frame's words, for a screen reader and for the player on a phone."""
        raise NotImplementedError

    def _title(self) -> str:
        raise NotImplementedError

    def _phases(self) -> Mapping[str, range]:
        """The runs of frames that ``steps=`` can pick by name."""
        return {}

    def _usual_seconds(self, count: int) -> float:
        return 2.0

    def frames(self, steps: Selection = None) -> list[Frame]:
        """A list with a ``Drawing`` of each step.

        ``steps`` picks some of them, up to 300: a range, a slice, or for a stepper "forward",
        "backward" or "update".
        """
        return [self.draw(index) for index in self._selected(steps)]

    def save(
        self, path: str | os.PathLike[str], steps: Selection = None, *, seconds: float | None = None
    ) -> list[Path]:
        """Write the frames, and return the paths. The extension chooses how:

        .svg, .png  a numbered file for each step: step.svg gives step-1.svg, step-2.svg, …
        .pdf        a page for each step
        .pptx       a PowerPoint slide for each step; needs the pptx extra
        .gif        an animation that shows each step for so many ``seconds``
        .html       a player in one file, which works offline and plays at the same pace
        .tex        one TikZ picture to ``\\input``, with a Beamer overlay for each step

        ``steps`` picks a range, a slice, or a stepper's "forward", "backward" or "update", of up
        to 300 frames. By default a stepper's frame lasts 2 seconds, and a whole animation about 6.
        """
        if seconds is not None and Path(path).suffix.lower() == ".pptx":
            raise ValueError("slides move on at a click, so a .pptx file takes no seconds")
        return save(self._slides(self._selected(steps), seconds), Path(path).expanduser())

    def html(self, steps: Selection = None) -> str:
        """The player that ``save`` writes to an .html file, as text. ``steps`` is as there."""
        return player(self._slides(self._selected(steps)))

    @property
    def tikz(self) -> str:
        """The TikZ picture that ``save`` writes to a .tex file, with an overlay for each step."""
        return _tikz(self._slides(self._selected(None)))

    def show(self) -> None:
        """Put the frames in front of you: inline in a notebook, and otherwise in a browser tab."""
        show_finished(self, self._live_page)

    def _live_page(self, first: int = 0, most_kept: int = MOST_FRAMES) -> FramesPage:
        if self._page is None:
            frames = Frames(
                steps=range(first, len(self)),
                draw=self._frame,
                say=self._said,
                position=lambda: max(self._position, first),
                move_to=self._move_to,
                seconds=self._usual_seconds(len(self)),
                most_kept=most_kept,
            )
            self._page = FramesPage(plain(self._title()), frames)
        return self._page

    def _frame(self, position: int) -> Frame:
        return self.draw(position)

    def _move_to(self, position: int) -> None:
        """Every move comes through here, so that an open page follows."""
        with one_at_a_time:
            self._position = position
            if self._page:
                self._page.moved()

    def _slides(self, steps: range, seconds: float | None = None) -> "Slides":
        seconds = self._usual_seconds(len(steps)) if seconds is None else seconds
        return Slides(steps, len(self), self.draw, self._said, self._title(), seconds)

    def _selected(self, steps: Selection) -> range:
        every = range(len(self))
        if steps is None or isinstance(steps, slice):
            chosen = every[steps or slice(None)]
        elif isinstance(steps, range):
            chosen = steps
        elif isinstance(steps, str) and steps in self._phases():
            chosen = self._phases()[steps]
        else:
            phase = "a phase like 'forward', " if self._phases() else ""
            raise ValueError(f"steps must be {phase}a range or a slice: {steps!r}")
        if not chosen or chosen[0] not in every or chosen[-1] not in every:
            raise ValueError(f"can't pick steps={steps!r}: they run from 0 to {len(self) - 1}")
        if len(chosen) > MOST_FRAMES:
            raise TooManyFrames(chosen)
        return chosen

    def _repr_html_(self) -> str:
        return inline_player(self._slides(self._inline_steps()))

    def _inline_steps(self) -> range:
        start = 0 if len(self) <= MOST_INLINE_FRAMES else max(self._position, 0)
        return range(len(self))[start : start + MOST_INLINE_FRAMES]


@dataclass(frozen=True)
class Slides:
    """Some ``steps`` out of ``total``, with the ways to draw one and to say it from its index."""

    steps: Sequence[int]
    total: int
    draw: Callable[[int], Printable]
    say: Callable[[int], str]
    title: str
    seconds: float  # for each frame

    def drawings(self) -> Iterator[Printable]:
        return map(self.draw, self.steps)


def save(slides: Slides, path: Path) -> list[Path]:
    extension, seconds = extension_of(path, _EXTENSIONS), slides.seconds
    if not _SECONDS[0] <= seconds <= _SECONDS[1]:
        raise ValueError(f"seconds must be from {_SECONDS[0]} to {_SECONDS[1]}, not {seconds!r}")
    if extension in (".svg", ".png"):
        return _save_numbered(slides, path)
    with replacing(path) as file:
        if extension == ".html":
            file.write(player(slides).encode())
        elif extension == ".tex":
            file.write(_tikz(slides).encode())
        elif extension == ".pptx":
            file.write(_pptx(slides))
        else:
            file.write(_pdf(slides) if extension == ".pdf" else _gif(slides))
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


def _tikz(slides: Slides) -> str:
    from chalkgrad.viz.files.tikz.picture import to_tikz

    theme = slides.draw(slides.steps[0]).theme
    return to_tikz((frame.scene for frame in slides.drawings()), theme)


def _pptx(slides: Slides) -> bytes:
    from chalkgrad.viz.files.powerpoint import require_python_pptx, to_pptx
    from chalkgrad.viz.files.slide_layout import figure_slides

    require_python_pptx()  # before the frames take their time to draw
    return to_pptx(figure_slides(slides.drawings()), plain(slides.title))


def _gif(slides: Slides) -> bytes:
    from PIL import Image

    from chalkgrad.viz.files.paint import to_image

    def images() -> Iterator[Image.Image]:
        for frame in slides.drawings():
            scene = frame.scene
            image = to_image(scene, _GIF_SCALE * scene.bounds.slide_scale, frame.theme.paper)
            yield image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)

    frames, file, seconds = images(), io.BytesIO(), slides.seconds
    pauses = [round(1000 * seconds)] * (len(slides.steps) - 1) + [round(2000 * seconds)]
    next(frames).save(file, "gif", save_all=True, append_images=frames, duration=pauses, loop=0)
    return file.getvalue()


def player(slides: Slides) -> str:
    """One page that holds every frame."""
    drawings = list(slides.drawings())
    opening = setting(drawings[0], range(len(drawings)), len(drawings), slides.seconds)
    opening |= all_frames(drawings, list(map(slides.say, slides.steps)))
    return player_page(plain(slides.title), opening)


def inline_player(slides: Slides) -> str:
    """The player in a frame of its own, where neither a notebook nor another player can reach."""
    page = html.escape(player(slides))
    style = "width:100%;max-width:960px;aspect-ratio:16/10;min-height:460px;"
    style += "box-sizing:border-box;border:1px solid #8884;border-radius:6px"
    frame = f'<iframe title="{html.escape(plain(slides.title))}" sandbox="allow-scripts" '
    frame += f'allowfullscreen style="{style}" srcdoc="{page}"></iframe>'
    if len(slides.steps) == slides.total:
        return frame
    if (stride := slides.steps[1] - slides.steps[0] if slides.steps[1:] else 1) > 1:
        return f"{frame}<p>One frame in {stride} of {slides.total:,}; .save(path) writes more.</p>"
    first, last = slides.steps[0] + 1, slides.steps[-1] + 1
    note = f"Steps {first:,} to {last:,} of {slides.total:,}; .goto(i) moves on."
    return f"{frame}<p>{note}</p>"
