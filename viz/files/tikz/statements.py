"""Each shape of a scene as TikZ statements, in centimetres from the bottom left corner."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.path import Path

from chalkgrad.viz.files.decimals import number
from chalkgrad.viz.files.tikz import pixels
from chalkgrad.viz.files.tikz.labels import to_latex
from chalkgrad.viz.files.tikz.names import cards, outline_of
from chalkgrad.viz.files.tikz.styles import PT_PER_PX, PX_PER_CM, Styles
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.scene.shapes import Bounds, Box, Image, Ink, Line, Point, Scene, Shape, Text
from chalkgrad.viz.themes import Theme

_ANCHORS = {"left": ("base west", 0.0), "center": ("", 0.5), "right": ("base east", 1.0)}
_FINE = 3  # decimals, for curves and cells, in which a step of a whole pixel would show
_UNSEEN = 0.05  # pixels
_LONGEST_RUN = 16  # pieces that are joined into one line, which keeps that quick
_FARTHEST = 25_000  # pixels; TeX's lengths end at 575 cm


class Statement(NamedTuple):
    group: str  # the outermost that its shape is in
    code: str


def comment(text: str) -> str:
    """Any text as one line that TeX skips."""
    return "% " + "".join(c if c.isprintable() else " " for c in plain(text))[:200].rstrip()


def cm(px: float, decimals: int = 2) -> str:
    return number(px / PX_PER_CM, decimals)


class Writer:
    """It writes scenes that lie on one ``page``, and gathers the styles that they need."""

    def __init__(self, page: Bounds, theme: Theme, names: Mapping[str, str]) -> None:
        self.page, self.theme, self.names = page, theme, names
        self.styles = Styles(theme)

    def statements(self, scene: Scene) -> Iterator[Statement]:
        unnamed = cards(scene)
        outlines = {name: outline_of(group) for name, group in unnamed.items()}
        for i, shape in enumerate(scene.shapes):
            group = shape.id.partition("/")[0]
            if group in unnamed and outlines[group] is None:
                yield Statement(group, self._unseen(unnamed.pop(group).shapes, self.names[group]))
            if isinstance(shape, Text):
                codes = self._text(shape)
            elif isinstance(shape, Box):
                codes = self._box(shape, self.names[group] if shape is outlines.get(group) else "")
            elif isinstance(shape, Image):
                codes = self._image(shape, scene.shapes[:i])
            else:
                codes = self._line(shape)
            yield from (Statement(group, code) for code in codes)

    def _at(self, x: float, y: float, decimals: int = 2) -> str:
        x, y = x - self.page.left, self.page.bottom - y
        if max(abs(x), abs(y)) > _FARTHEST:
            raise ValueError("a shape lies too far outside this figure for TeX; save it as .pdf")
        return f"({cm(x, decimals)},{cm(y, decimals)})"

    def _unseen(self, shapes: Sequence[Shape], name: str) -> str:
        """A node around the name of a card that has no box."""
        at = next(s for s in shapes if s.id.endswith("/name")).bounds.grown(4)
        size = f"box={cm(at.width)} by {cm(at.height)}"
        return rf"\node[{size}] ({name}) at {self._at(*at.centre)} {{}};"

    def _box(self, box: Box, name: str) -> Iterator[str]:
        decimals = 2 if box.radius else _FINE
        radius = min(box.radius, box.width / 2, box.height / 2)
        options = [self.styles.pen(next(box.inks()))]
        if np.allclose([box.width, box.height], 2 * radius):
            options.append(f"disc={cm(box.width)}")
        else:
            options.append(f"box={cm(box.width, decimals)} by {cm(box.height, decimals)}")
            options += [f"rounded corners={number(radius * PT_PER_PX, 1)}pt"] if radius else []
        label = f" ({name})" if name else ""
        yield rf"\node[{_listed(options)}]{label} at {self._at(box.x, box.y, decimals)} {{}};"

    def _text(self, text: Text) -> Iterator[str]:
        if not to_rgba(text.color)[3]:
            return
        anchor, share = _ANCHORS[text.align]
        sources = text.text.split("\n")
        for i, (source, (line, x, y)) in enumerate(zip(sources, text.lines(), strict=False)):
            if not len(line.codes):
                continue
            # Text in a font of the user's own has outlines, and no width.
            latex = to_latex(source) if line.width else None
            if latex is None:
                yield f"{comment(source)}\n{self._path(list(text.inks())[i])}"
                continue
            width = line.width * text.size
            options = [f"{text.face}={number(text.size * PT_PER_PX, 1)}"]
            options += self.styles.paint("text", text.color)
            options += [f"anchor={anchor}"] if anchor else []
            options += [f"rotate={number(text.angle)}"] if text.angle else []
            # Only plain text is sure to be as wide in TeX as we measured it.
            options += [f"squeeze={number(line.width)}"] if re.search(r"[$\\]", latex) else []
            place = self._at(*text.placed(np.array([x + share * width, y])))
            yield rf"\node[{_listed(options)}] at {place} {{{latex}}};"

    def _line(self, line: Line) -> Iterator[str]:
        if not line.head:
            yield from (self._path(ink) for ink in line.inks() if len(ink.codes) > 1)
            return
        # TikZ shortens the line under its own arrow tip.
        ink = next(replace(line, head=False).inks())
        pen = self.styles.pen(ink)
        yield _wrapped(rf"\draw[{pen}, ->] {self._route(ink, 2)};")

    def _path(self, ink: Ink) -> str:
        command = r"\draw" if ink.stroke and ink.width else r"\path"
        route = self._circle(ink) or self._route(ink, _FINE)
        return _wrapped(f"{command}[{self.styles.pen(ink)}] {route};")

    def _circle(self, ink: Ink) -> str | None:
        """matplotlib draws a round marker as eight curves."""
        if not np.array_equal(ink.codes, Path.unit_circle().codes):  # type: ignore[arg-type]
            return None
        centre = ink.vertices[:24:3].mean(axis=0)
        radii = np.hypot(*(ink.vertices[:24:3] - centre).T)
        if np.ptp(radii) > 0.01 * radii[0]:
            return None
        x, y = centre
        return f"{self._at(x, y, _FINE)} circle[radius={cm(radii[0], _FINE)}]"

    def _route(self, ink: Ink, decimals: int) -> str:
        parts = []
        for code, points in _pieces(ink):
            places = [self._at(x, y, decimals) for x, y in points]
            if code == Path.CLOSEPOLY:
                parts.append("-- cycle")
            elif code == Path.CURVE4:
                parts.append(".. controls {} and {} .. {}".format(*places))
            else:
                parts.append(places[0] if code == Path.MOVETO else f"-- {places[0]}")
        return " ".join(parts)

    def _image(self, image: Image, beneath: Sequence[Shape]) -> Iterator[str]:
        at = image.bounds
        if (cells := pixels.cells(image)) is not None:
            for cell, color in cells:
                # Each cell runs on under the next, or pale seams would show between them.
                lap = 1.0 if to_rgba(color)[3] == 1 else 0.0
                end = min(cell.right + lap, at.right), min(cell.bottom + lap, at.bottom)
                corners = (
                    f"{self._at(cell.left, cell.top, _FINE)} rectangle {self._at(*end, _FINE)}"
                )
                yield rf"\path[{_listed(self.styles.paint('fill', color))}] {corners};"
            return
        width, height = (number(side * PT_PER_PX * 72 / 72.27) for side in (at.width, at.height))
        data = "\n  ".join(pixels.inline_image(image, beneath, self.theme.paper))
        yield (
            rf"\node[inner sep=0pt] at {self._at(at.left, at.bottom, _FINE)} "
            rf"{{\pdfliteral{{q {width} 0 0 {height} 0 0 cm"
            f"\n  {data} Q}}}};"
        )


def _pieces(ink: Ink) -> list[tuple[int, list[Point]]]:
    """A path as moves, lines and cubic curves. Pieces that run straight on become one line."""
    pieces: list[tuple[int, list[Point]]] = []
    straight: list[Point] = []  # the points on the last line, or else the end of the last piece
    for flat, code in Path(ink.vertices, ink.codes).iter_segments(simplify=False):
        corners = flat.reshape(-1, 2)
        if code == Path.CURVE3:
            handle, end = corners
            corners = np.array([(straight[-1] + 2 * handle) / 3, (end + 2 * handle) / 3, end])
            code = Path.CURVE4
        points = [(x, y) for x, y in corners.tolist()]
        if code in (Path.MOVETO, Path.CLOSEPOLY) or not _is_straight([straight[-1], *points]):
            pieces.append((int(code), points))
            straight = points[-1:]
            continue
        if 1 < len(straight) < _LONGEST_RUN and _is_straight([*straight, points[-1]]):
            pieces.pop()
            straight.append(points[-1])
        else:
            straight = [straight[-1], points[-1]]
        pieces.append((int(Path.LINETO), points[-1:]))
    return pieces


def _is_straight(points: Sequence[Point]) -> bool:
    """Whether the points lie on the segment between the first and the last."""
    start, *between, end = (complex(*point) for point in points)
    if not (length := abs(end - start)):
        return all(point == start for point in between)
    turned = ((point - start) * length / (end - start) for point in between)
    return all(abs(z.imag) < _UNSEEN and -_UNSEEN < z.real < length + _UNSEEN for z in turned)


def _listed(options: Sequence[str]) -> str:
    return ", ".join(filter(None, options))


def _wrapped(code: str) -> str:
    if len(code) <= 120:
        return code
    return textwrap.fill(
        code, 120, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
