"""Text with ``$…$`` maths in it, turned into outlines by matplotlib's mathtext."""

import re
from functools import cache, lru_cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath

from chalkgrad.viz.formula.markup import TEXT_IN_MATHS, split_maths, unescape
from chalkgrad.viz.scene.fonts import (
    EM,
    Face,
    Outline,
    in_a_row,
    mathtext_has,
    overlay,
    plain_outline,
    traced,
)
from chalkgrad.viz.scene.settings import default_settings

# matplotlib's shared instance remembers what it has typeset under the user's settings.
_TYPESETTER = TextToPath()
with default_settings():
    _COMPUTER_MODERN = FontProperties(family="STIXGeneral", size=EM, math_fontfamily="cm")

# mathtext can't fall back to other fonts, so words inside maths are set by us. A marker and a
# space hold their place, and tell us where they go and how large they are.
_MARKER = r"\maltese"
_WORDS = re.compile(rf"{TEXT_IN_MATHS.pattern}|([^\x00-\x7f]+)")


@lru_cache(maxsize=4096)
def outline(line: str, face: Face = "sans") -> Outline:
    """One line of text, typeset. Bad maths raises a ``ValueError`` that quotes the line."""
    try:
        with default_settings():
            return in_a_row(
                _maths(piece) if is_maths else plain_outline(piece, face)
                for piece, is_maths in split_maths(line)
            )
    except (ValueError, RecursionError) as error:
        reason = re.sub(r"^\w+Exception: | *\(at char.*", "", str(error).strip().splitlines()[-1])
        raise ValueError(f"can't typeset the maths in the label '{line}': {reason}") from None


def _maths(latex: str) -> Outline:
    words: list[Outline] = []

    def hold_place(match: re.Match[str]) -> str:
        if match[2] and all(map(mathtext_has, match[2])):
            return match[2]
        words.append(plain_outline(match[2] or unescape(match[1]), "serif"))
        _, marker_width, space_width = _marker()
        return rf"{{{_MARKER}\hspace{{{(words[-1].width - marker_width) / space_width:.3f}}}}}"

    # mathtext spaces \top as a relation, even in a transpose.
    latex = re.sub(r"\\top(?![a-z])", r"{\\mathsf{T}}", latex)
    source = f"${_WORDS.sub(hold_place, latex)}$"
    glyphs, shapes, rules = _TYPESETTER.get_glyphs_mathtext(_COMPUTER_MODERN, source)
    parts = [traced(*rule) for rule in rules]
    for glyph, x, y, scale in glyphs:
        shape = words.pop(0) if words and glyph == _marker()[0] else traced(*shapes[glyph])
        parts.append(shape.moved(x / EM, y / EM, scale))
    return overlay(parts, _width(source))


def _width(source: str) -> float:
    return _TYPESETTER.get_text_width_height_descent(source, _COMPUTER_MODERN, True)[0] / EM


@cache
def _marker() -> tuple[str, float, float]:
    """The marker's glyph, its width, and the width of ``\\hspace{1}``."""
    glyphs, _, _ = _TYPESETTER.get_glyphs_mathtext(
        _COMPUTER_MODERN, rf"${_MARKER}{_MARKER}\hspace{{1}}{_MARKER}$"
    )
    first, second, third = (x / EM for _, x, _, _ in glyphs)
    return glyphs[0][0], second - first, (third - second) - (second - first)
