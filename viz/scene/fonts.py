"""Outlines of plain text: Computer Modern where it has the letters, else any font that does."""

import string
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import groupby
from pathlib import Path as FilePath
from typing import Literal

import matplotlib
import numpy as np
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from numpy.typing import ArrayLike, NDArray

Face = Literal["sans", "serif"]

EM = text_to_path.FONT_SCALE  # matplotlib gives outlines at this size

_BUNDLED = FilePath(matplotlib.get_data_path(), "fonts", "ttf")
_MODERN = {"sans": str(_BUNDLED / "cmss10.ttf"), "serif": str(_BUNDLED / "cmr10.ttf")}
_STIX, _DEJAVU = str(_BUNDLED / "STIXGeneral.ttf"), str(_BUNDLED / "DejaVuSans.ttf")
_WIDER_ALPHABET = {"sans": _DEJAVU, "serif": _STIX}
# TeX's fonts keep other signs where ASCII has < > | \ { } _ and ".
_IN_MODERN = frozenset(string.ascii_letters + string.digits + " !#$%&'()*+,-./:;=?@[]")
_DEJAVU_SCALE = 0.86  # brings its large letters down to the height of Computer Modern's
_MISSING = "□"


@dataclass(frozen=True, eq=False)
class Outline:
    """Typeset text, one unit to the em, starting at the origin on its baseline, with y up."""

    vertices: NDArray[np.float64]
    codes: NDArray[np.uint8]
    width: float
    missing: str = ""  # characters that no installed font has

    @cached_property
    def ascent(self) -> float:
        return float(self.vertices[self.codes != Path.CLOSEPOLY, 1].max(initial=0.0))

    @cached_property
    def descent(self) -> float:
        return -float(self.vertices[self.codes != Path.CLOSEPOLY, 1].min(initial=0.0))

    def moved(self, x: float, y: float = 0.0, scale: float = 1.0) -> "Outline":
        vertices = self.vertices * scale + (x, y)
        return Outline(vertices, self.codes, self.width * scale, self.missing)


def traced(vertices: ArrayLike, codes: ArrayLike, width: float = 0.0) -> Outline:
    """An outline from a path in matplotlib's units."""
    points = np.asarray(vertices, dtype=np.float64).reshape(-1, 2) / EM
    return Outline(points, np.asarray(codes, dtype=np.uint8), width / EM)


def overlay(parts: Iterable[Outline], width: float) -> Outline:
    """Outlines that are already in place, as one."""
    parts = [traced([], []), *parts]
    return Outline(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.codes for part in parts]),
        width,
        "".join(part.missing for part in parts),
    )


def in_a_row(parts: Iterable[Outline]) -> Outline:
    """Outlines set one after another."""
    placed, x = [], 0.0
    for part in parts:
        placed.append(part.moved(x))
        x += part.width
    return overlay(placed, x)


def plain_outline(text: str, face: Face) -> Outline:
    """One line of text with no maths in it."""
    text = unicodedata.normalize("NFC", text).expandtabs(4).replace("\r", "")
    # A word such as "größe" looks better all in one font than with two letters borrowed.
    modern = not any(c.isalpha() and "\xc0" <= c <= "\u024f" for c in text)
    runs = groupby(text, lambda c: _font_with(c, face, modern))
    return in_a_row(_run("".join(characters), font) for font, characters in runs)


def mathtext_has(character: str) -> bool:
    """Whether the font that mathtext falls back on has this character."""
    return bool(get_font(_STIX).get_char_index(ord(character)))


@cache
def _font_with(character: str, face: Face, modern: bool) -> str | None:
    if modern and character in _IN_MODERN:
        return _MODERN[face]
    preferred = [_WIDER_ALPHABET[face]] if character.isalpha() or not modern else []
    installed = sorted({f.fname for f in fontManager.ttflist if _is_regular_text_font(f)})
    for font in (*preferred, _STIX, _DEJAVU, *installed):
        if FilePath(font).exists() and get_font(font).get_char_index(ord(character)):
            return font
    return None


def _is_regular_text_font(font: matplotlib.font_manager.FontEntry) -> bool:
    # The rest of matplotlib's own fonts have private encodings, or a placeholder for everything.
    return font.style == "normal" and FilePath(font.fname).parent != _BUNDLED


def _run(text: str, font: str | None) -> Outline:
    if font is None:
        boxes = _shaped(_MISSING * len(text), _DEJAVU)
        return Outline(boxes.vertices, boxes.codes, boxes.width, missing=text)
    if font in _MODERN.values():
        return in_a_row(_shaped(character, font) for character in text)
    return _shaped(text, font)


@lru_cache(maxsize=2048)
def _shaped(text: str, font: str) -> Outline:
    properties = FontProperties(fname=font, size=EM)
    vertices, codes = text_to_path.get_text_path(properties, text)
    loaded = get_font(font)
    loaded.set_size(EM, 72)
    advance = sum(loaded.load_char(ord(c)).linearHoriAdvance for c in text) / 65536
    return traced(vertices, codes, advance).moved(0, 0, _DEJAVU_SCALE if font == _DEJAVU else 1)
