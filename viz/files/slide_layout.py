"""Where pictures and text go on a 16:9 slide, in pixels of 1920×1080."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from chalkgrad.viz.files.printable import Printable
from chalkgrad.viz.files.slide_text import (
    LEADING,
    MONOSPACED_EM,
    PARAGRAPH_GAP,
    Paragraph,
    Role,
    Run,
    TextBox,
    columns_of,
    folded,
    height_of,
    largest_size,
    paragraphs_of,
    prose_pages,
)
from chalkgrad.viz.files.slide_titles import Parts, has_header, taken_apart, without_header
from chalkgrad.viz.scene.shapes import LEGIBLE_PX, SLIDE, Bounds, Scene
from chalkgrad.viz.themes import Theme

_WIDTH, _HEIGHT = SLIDE
_LEFT, _RIGHT, _BOTTOM, _GAP = 48.0, _WIDTH - 48.0, _HEIGHT - 24.0, 16.0
_BLOCK_GAP = 40.0  # between text, code and output
_SMALLEST = int(LEGIBLE_PX)
_JUST_LEGIBLE = LEGIBLE_PX + 0.01  # so that rounding can't take it below
_LARGEST_LABEL = 44.0  # A small figure is not blown up until its text outshouts the title.
_WHOLE = Bounds(0, 0, _WIDTH, _HEIGHT)
_HEADER = Bounds(_LEFT, 12, _RIGHT, 88)  # above a stepper's progress bar

# Each placeholder's usual place and size of text.
ROOMS: dict[Role, Bounds] = {
    "cover": Bounds(160, 240, _WIDTH - 160, 560),
    "subtitle": Bounds(160, 590, _WIDTH - 160, 960),
    "title": Bounds(_LEFT, 16, _RIGHT, 104),
    "text": Bounds(_LEFT, 136, _RIGHT, _BOTTOM),
    "caption": Bounds(_LEFT, _BOTTOM - 80, _RIGHT, _BOTTOM),
    "code": Bounds(_LEFT, 136, _RIGHT, _BOTTOM),
    "output": Bounds(_LEFT, _BOTTOM - 160, _RIGHT, _BOTTOM - 88),
}
SIZES: dict[Role, int] = {
    "cover": 80,
    "subtitle": 36,
    "title": 52,
    "text": 44,
    "caption": 32,
    "code": 36,
    "output": 28,
}


@dataclass(frozen=True)
class Slide:
    """Text boxes, the title first, and perhaps a picture in its ``place``."""

    boxes: Sequence[TextBox]
    theme: Theme
    picture: Scene | None = None
    place: Bounds = _WHOLE

    @property
    def is_crowded(self) -> bool:
        """Whether the words under the picture take more than a third of the slide."""
        below = (box.bounds.height for box in self.boxes if box.role != "title")
        return sum(below) > _HEIGHT / 3

    @property
    def min_font_px(self) -> float:
        """The size on the slide of the picture's smallest text."""
        if self.picture is None:
            return math.inf
        return _smallest_text(self.picture) * self.place.width / self.picture.bounds.width


def cover_slide(title: str, subtitle: str, theme: Theme) -> Slide:
    boxes = [_box("cover", _prose(title)), _box("subtitle", _prose(subtitle))]
    return Slide([box for box in boxes if box.paragraphs], theme)


def text_slides(title: str, text: str, theme: Theme) -> list[Slide]:
    paragraphs, room = _prose(text), ROOMS["text"]
    size = largest_size([paragraphs], room, range(SIZES["text"], 35, -2), PARAGRAPH_GAP)
    pages = prose_pages(paragraphs, size, room)
    return _titled(title, [[TextBox("text", page, room, size)] for page in pages], theme)


def code_slides(
    title: str, text: str, code: Sequence[Paragraph], printed: Sequence[Paragraph], theme: Theme
) -> list[Slide]:
    """Text, code and what it printed, as large as fits, and on more slides if they must be."""
    room, words, text_size = ROOMS["code"], _prose(text), SIZES["code"]
    height = height_of(words, text_size, room.width, PARAGRAPH_GAP)
    if height > room.height / 2:
        return [*text_slides(title, text, theme), *code_slides(title, "", code, printed, theme)]
    above = TextBox("text", words, room._replace(bottom=room.top + height), text_size)
    pages, top = [[above]], room.top + height + _BLOCK_GAP * bool(words)
    size = _code_size([*code, (), (), *printed] if printed else code, room._replace(top=top))
    blocks: dict[Role, Sequence[Paragraph]] = {"code": code, "output": printed}
    for role, block in blocks.items():
        lines = [piece for line in block for piece in folded(line, _columns(size))]
        most = math.floor(room.height / (LEADING * size))
        while lines:
            count = math.floor((room.bottom - top) / (LEADING * size))
            # Output that fits a slide of its own, such as a table, is not split.
            if count < min(len(lines), most if role == "output" and len(lines) <= most else 3):
                pages.append([])
                top, count = room.top, most
            shown, lines = lines[:count], lines[count:]
            place = room._replace(top=top, bottom=top + LEADING * size * len(shown))
            pages[-1].append(TextBox(role, shown, place, size))
            top = place.bottom + _BLOCK_GAP
    return _titled(title, pages, theme)


def figure_slides(
    drawings: Iterable[Printable],
    title: str = "",
    caption: str = "",
    printed: Sequence[Paragraph] = (),
) -> list[Slide]:
    """A slide for each frame, all laid out alike. Without a ``title``, each has its figure's."""
    frames = [(drawing.scene, drawing.theme) for drawing in drawings]
    scenes, themes = [scene for scene, _ in frames], [theme for _, theme in frames]
    if all(map(has_header, scenes)) and not (caption or printed):
        return _step_slides([without_header(scene, title) for scene in scenes], themes)
    parts = taken_apart(scenes, title)
    title_size = _size("title", [each.title for each in parts])
    captions = [[*each.caption, *_prose(caption)] for each in parts]
    size, width = SIZES["caption"], _RIGHT - _LEFT
    height = max(height_of(lines, size, width) for lines in captions)
    below = Bounds(_LEFT, _BOTTOM - height, _RIGHT, _BOTTOM)
    code_size = min(SIZES["output"], _code_size(printed, ROOMS["code"]))
    printed = [piece for line in printed for piece in folded(line, _columns(code_size))]
    bottom = below.top - (_GAP / 2 if height and printed else 0)
    half = min((columns_of(printed) + 2) * MONOSPACED_EM * code_size, width) / 2
    output = Bounds(
        _WIDTH / 2 - half, bottom - LEADING * code_size * len(printed), _WIDTH / 2 + half, bottom
    )
    top = ROOMS["title"].bottom if any(each.title for each in parts) else 0.0
    room = Bounds(0, top, _WIDTH, max(output.top, _HEIGHT / 3) if height or printed else _HEIGHT)
    places = _places([each.picture for each in parts], room)
    slides = []
    for each, lines, theme, place in zip(parts, captions, themes, places, strict=True):
        heading = TextBox("title", each.title, ROOMS["title"], title_size)
        boxes = [
            heading if each.title else _unseen_title(each.picture),
            TextBox("output", printed, output, code_size),
            TextBox("caption", lines, below, size),
        ]
        slides.append(Slide([box for box in boxes if box.paragraphs], theme, each.picture, place))
    return slides


def _step_slides(parts: Sequence[Parts], themes: Sequence[Theme]) -> list[Slide]:
    """A stepper's frame fills the slide, and the title takes the room beside its legend."""
    legends = (s for each in parts for s in each.picture.shapes if s.id.startswith("header"))
    room = _HEADER._replace(right=min((s.bounds.left for s in legends), default=_RIGHT) - _GAP)
    titles = [[_in_one_line(each.title)] for each in parts]
    size = largest_size(titles, room, range(40, _SMALLEST - 1, -2))
    if 2 * LEADING * size <= room.height:  # Two lines fit at this size, and break better.
        titles = [each.title for each in parts]
        size = largest_size(titles, room, range(40, _SMALLEST - 1, -2))
    return [
        Slide([TextBox("title", title, room, size)], theme, each.picture)
        for each, title, theme in zip(parts, titles, themes, strict=True)
    ]


def _in_one_line(lines: Sequence[Paragraph]) -> Paragraph:
    return tuple(run for line in lines for run in (Run(" · "), *line))[1:]


def _places(pictures: Sequence[Scene], room: Bounds) -> Iterator[Bounds]:
    smallest = min(map(_smallest_text, pictures))
    largest = _LARGEST_LABEL / smallest if smallest < math.inf else math.inf
    for picture in pictures:
        width, height = picture.bounds.width, picture.bounds.height
        # The picture keeps clear of the room's edges, unless its text needs the space.
        padded = min((room.width - 2 * _LEFT) / width, (room.height - 2 * _GAP) / height, largest)
        wanted = max(padded, _JUST_LEGIBLE / smallest)
        scale = min(room.width / width, room.height / height, wanted)
        yield Bounds.centred(*room.centre, scale * width, scale * height)


def _smallest_text(picture: Scene) -> float:
    return min((text.size for text in picture.texts), default=math.inf)


def _unseen_title(picture: Scene) -> TextBox:
    """A title just above the slide, where the outline and screen readers still find it."""
    room = ROOMS["title"]
    box = _box("title", _prose(picture.title))
    return box._replace(bounds=room._replace(top=-room.bottom, bottom=-room.top))


def _titled(title: str, pages: Sequence[Sequence[TextBox]], theme: Theme) -> list[Slide]:
    slides = []
    for number, page in enumerate(pages, 1):
        count = f" ({number} of {len(pages)})" if len(pages) > 1 else ""
        heading = _box("title", paragraphs_of([Run(title), Run(count, theme.muted)]))
        slides.append(Slide([box for box in (heading, *page) if box.paragraphs], theme))
    return slides


def _prose(text: str) -> list[Paragraph]:
    return paragraphs_of([Run(text)])


def _box(role: Role, text: Sequence[Paragraph]) -> TextBox:
    return TextBox(role, text, ROOMS[role], _size(role, [text]))


def _size(role: Role, texts: Sequence[Sequence[Paragraph]]) -> int:
    return largest_size(texts, ROOMS[role], range(SIZES[role], _SMALLEST - 1, -2))


def _columns(size: float) -> int:
    return math.floor((_RIGHT - _LEFT) / (MONOSPACED_EM * size))


def _code_size(lines: Sequence[Paragraph], room: Bounds) -> int:
    """The largest size at which the lines fit one slide, or else one that needs few breaks."""
    columns = columns_of(lines)
    unbroken = [s for s in range(SIZES["code"], _SMALLEST - 1, -2) if columns <= _columns(s)]
    on_one_slide = (s for s in unbroken if len(lines) * LEADING * s <= room.height)
    return next(on_one_slide, min(28, max(unbroken, default=_SMALLEST)))
