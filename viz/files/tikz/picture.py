"""The whole file: its size, its styles, and the statements of every frame."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby

from chalkgrad.viz.files.decimals import number
from chalkgrad.viz.files.tikz.names import node_names
from chalkgrad.viz.files.tikz.overlays import Overlays
from chalkgrad.viz.files.tikz.statements import Statement, Writer, cm, comment
from chalkgrad.viz.scene.shapes import Bounds, Line, Scene
from chalkgrad.viz.scene.styling import fitted
from chalkgrad.viz.themes import Theme

# TeX holds one frame at a time, in a main memory of 5 million words. Beamer takes 1.9 million.
MOST_WORDS = 2_400_000
MOST_SHAPES = 8_000
MOST_POINTS = 50_000
MOST_IN_A_PATH = 10_000  # points; the time that TikZ takes grows with their square
MOST_IN_A_FILE = 10_000_000  # characters; Beamer reads them all again for each slide
_LONGEST_SIDE = 10_000  # pixels; TeX's lengths end at 575 cm, and TikZ multiplies them

_OPENING = r"""% Made by chalkgrad. \input it in a document that loads tikz and amsmath.
\begingroup
% The size. The picture, with its text, is scaled to fit within both.
\def\figurewidth{\linewidth}%
\def\figureheight{0.8\textheight}%
\setbox0=\hbox{\begin{tikzpicture}[>=stealth, line cap=round, line join=round]"""

_STYLES = r"""\tikzset{
  box/.style args={#1 by #2}{inner sep=0pt, minimum width=#1cm, minimum height=#2cm},
  disc/.style={circle, inner sep=0pt, minimum size=#1cm},
  % Text of so many points.
  lettering/.style={inner sep=0pt, outer sep=0pt, anchor=base, scale=#1/10},
  sans/.style={lettering=#1, font=\fontsize{10}{12}\usefont{OT1}{cmss}{m}{n}},
  serif/.style={lettering=#1, font=\fontsize{10}{12}\usefont{OT1}{cmr}{m}{n}},
  % Text that is wider than so many ems is narrowed, so that it fits in any maths font.
  squeeze/.style={execute at begin node={\setbox2=\hbox\bgroup}, execute at end node={\egroup
    \dimen2=10pt \ifdim\wd2>#1\dimen2 \resizebox{#1\dimen2}{\height}{\box2}\else\box2\fi}},
}"""

_WITHOUT_SLIDES = r"""% An article or a handout shows the last frame, whose ranges end in a hyphen.
\makeatletter\def\slides{beamer}
\ifx\beamer@currentmode\slides\else
  \def\only<#1>{\in@{-/}{#1/}\csname @\ifin@ firstofone\else gobble\fi\endcsname}
\fi\makeatother"""


def to_tikz(scenes: Iterable[Scene], theme: Theme) -> str:
    """A picture to ``\\input``. Several scenes become its overlays."""
    frames = list(map(_within_limits, scenes))
    page = frames[0].bounds
    if (scale := _LONGEST_SIDE / max(page.width, page.height)) < 1:
        page = Bounds(0, 0, scale * page.width, scale * page.height)
    frames = [_on_page(frame, page) for frame in frames]
    writer = Writer(page, theme, node_names(frames))
    overlays: Overlays[Statement] = Overlays()
    for frame in frames:
        statements = list(writer.statements(frame))
        _check(sum(map(_words, statements)), MOST_WORDS, "words of memory for a frame")
        overlays.add(statements)
        _check(sum(len(s.code) for s, _ in overlays.items), MOST_IN_A_FILE, "characters or more")
    area = f"(0,0) rectangle ({cm(page.width)},{cm(page.height)});"
    paper = rf"% \fill[{writer.styles.color(theme.paper)}] {area}"
    ratio = number(page.width / page.height, 4)
    lines = [
        comment(frames[0].title),
        _OPENING,
        *writer.styles.definitions(),
        _STYLES,
        *([_WITHOUT_SLIDES, rf"\only<{len(frames)}>{{}}"] if frames[1:] else []),
        "",
        rf"\useasboundingbox {area}",
        "% The picture is transparent. The next line gives it the theme's background.",
        paper,
        *_body(overlays, writer.names),
        "",
        "% Add your own drawing here.",
        "",
        r"\end{tikzpicture}}%",
        r"\noindent",
        rf"\ifdim\dimexpr\figurewidth\relax>{ratio}\dimexpr\figureheight\relax",
        r"  \resizebox{!}{\figureheight}{\box0}%",
        r"\else",
        r"  \resizebox{\figurewidth}{!}{\box0}%",
        r"\fi",
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"


def _within_limits(scene: Scene) -> Scene:
    _check(len(scene.shapes), MOST_SHAPES, "shapes in a frame")
    points = [len(shape.points) for shape in scene.shapes if isinstance(shape, Line)]
    _check(sum(points), MOST_POINTS, "points on its paths")
    _check(max(points, default=0), MOST_IN_A_PATH, "points on one path")
    return scene


def _words(statement: Statement) -> int:
    """A little more than the memory that pdfTeX was measured to need for a statement."""
    code = statement.code
    maths = sum(map(len, re.findall(r"\$.*?\$", code)))
    return (650 if code.startswith(r"\node") else 120) + 3 * len(code) // 2 + 30 * maths


def _check(count: int, most: int, what: str) -> None:
    if count > most:
        raise ValueError(
            f"this figure is too large for TeX: it takes {count:,} {what}, and the limit is "
            f"{most:,}. Save it as .pdf, and use \\includegraphics"
        )


def _on_page(scene: Scene, page: Bounds) -> Scene:
    bounds = scene.bounds
    if bounds == page:
        return scene
    return replace(scene, shapes=list(fitted(scene.shapes, bounds, page, float("inf"))), frame=page)


def _body(overlays: Overlays[Statement], names: Mapping[str, str]) -> Iterator[str]:
    for group, items in groupby(overlays.items, lambda item: item[0].group):
        yield ""
        if group:
            yield comment(_heading(group, names))
        for frames, run in groupby(items, lambda item: overlays.specification(item[1])):
            codes = [statement.code for statement, _ in run]
            if not frames:
                yield from codes
            elif len(codes) == 1 and "\n" not in codes[0]:
                yield rf"\only<{frames}>{{{codes[0]}}}"
            else:
                yield rf"\only<{frames}>{{"
                yield from ("  " + code.replace("\n", "\n  ") for code in codes)
                yield "}"


def _heading(group: str, names: Mapping[str, str]) -> str:
    """A card's name, or for a wire the names of its ends."""
    return " to ".join(names.get(part, part) for part in group.split("-to-"))
