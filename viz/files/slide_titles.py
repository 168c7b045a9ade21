"""Taking a figure's title and caption out of its picture, so that a slide can set them as text."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from chalkgrad.viz.files.slide_text import Paragraph, Run, paragraphs_of
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.scene.shapes import SLIDE, Bounds, Scene, Shape, Text
from chalkgrad.viz.scene.styling import bounds_of, moved

_LEGEND_GAP = 20.0
_INK_MARGIN = 6.0  # for outlines, which reach past their shapes


class Parts(NamedTuple):
    picture: Scene
    title: list[Paragraph]
    caption: list[Paragraph]


def has_header(scene: Scene) -> bool:
    """Whether this is a stepper's frame, which is laid out as a whole slide already."""
    return bool(_group(scene, "header/phase")) and scene.bounds == (0, 0, *SLIDE)


def without_header(scene: Scene, title: str) -> Parts:
    """A stepper's frame, with its title, and then its phase and step, as lines of a title."""
    own, phase, step = (_texts(scene, f"header/{name}") for name in ("title", "phase", "step"))
    title = plain(own[0].text) if own else title
    runs = [
        Run(" ".join(title.split()) + "\n" if title else ""),
        *(Run(text.text, text.color) for text in phase),
        *(Run(f", {text.text}", text.color) for text in step),
    ]
    return Parts(_without(scene, [*own, *phase, *step]), paragraphs_of(runs), [])


def taken_apart(scenes: Sequence[Scene], title: str) -> list[Parts]:
    """Each scene's parts. If the slide has another ``title``, a figure keeps its own.

    Frames of one size are cropped alike, so that nothing shifts from one slide to the next.
    """
    parts = [_taken_apart(scene, title) for scene in scenes]
    for page in dict.fromkeys(scene.bounds for scene in scenes):
        alike = [i for i, scene in enumerate(scenes) if scene.bounds == page]
        if title or any(len(parts[i].picture.shapes) < len(scenes[i].shapes) for i in alike):
            pictures = [parts[i].picture for i in alike]
            if any(parts[i].caption for i in alike):
                pictures = _with_legends_closed_up(pictures)
            for i, picture in zip(alike, _cropped(pictures), strict=True):
                parts[i] = parts[i]._replace(picture=picture)
    return parts


def _taken_apart(scene: Scene, title: str) -> Parts:
    heading, caption = _texts(scene, "title") or _plot_title(scene), _texts(scene, "caption")
    if title and title.split() != scene.title.split():
        heading = []
    if any(above.bounds.bottom > below.bounds.top + 1 for above, below in pairwise(caption)):
        caption = []  # It is not plain lines, but has a matrix or the like.
    if len(heading) + len(caption) == len(scene.shapes):
        heading, caption = [], []
    lines = [
        line for text in caption for line in paragraphs_of([Run(plain(text.text), text.color)])
    ]
    words = paragraphs_of([Run(scene.title if heading else title)])
    return Parts(_without(scene, [*heading, *caption]), words, lines)


def _plot_title(scene: Scene) -> list[Text]:
    """matplotlib's shapes have no ids, so these are the topmost lines if they spell the title."""
    lines = sorted(scene.texts, key=lambda text: text.bounds.top)
    words: list[str] = []
    for count, line in enumerate(lines, 1):
        words += plain(line.text).split()
        if line.id or line.color == "#00000000":  # An unseen text stands for one in an image.
            break
        if words == scene.title.split():
            return lines[:count]
    return []


def _group(scene: Scene, name: str) -> list[Shape]:
    return [shape for shape in scene.shapes if f"{shape.id}/".startswith(f"{name}/")]


def _texts(scene: Scene, name: str) -> list[Text]:
    """The shapes of a group, if it has nothing but text."""
    group = _group(scene, name)
    texts = [shape for shape in group if isinstance(shape, Text)]
    return texts if len(texts) == len(group) else []


def _without(scene: Scene, taken: Sequence[Shape]) -> Scene:
    gone = set(map(id, taken))
    return replace(scene, shapes=[s for s in scene.shapes if id(s) not in gone], frame=scene.bounds)


def _with_legends_closed_up(pictures: list[Scene]) -> list[Scene]:
    """A legend stood under the caption, so it moves up into the caption's place."""
    legends = [_group(picture, "legend") for picture in pictures]
    if not any(legends):
        return pictures
    rests = [_without(*pair) for pair in zip(pictures, legends, strict=True)]
    top = bounds_of(shape for legend in legends for shape in legend).top
    bottom = bounds_of(shape for rest in rests for shape in rest.shapes).bottom
    rise = max(top - bottom - _LEGEND_GAP, 0.0)
    return [
        replace(rest, shapes=[*rest.shapes, *moved(legend, 0, -rise)])
        for rest, legend in zip(rests, legends, strict=True)
    ]


def _cropped(pictures: list[Scene]) -> list[Scene]:
    ink = bounds_of(shape for picture in pictures for shape in picture.shapes).grown(_INK_MARGIN)
    page = pictures[0].bounds
    frame = Bounds(*map(max, ink[:2], page[:2]), *map(min, ink[2:], page[2:]))
    return [replace(picture, frame=frame) for picture in pictures]
