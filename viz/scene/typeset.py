"""Text with ``$…$`` maths in it, turned into outlines by matplotlib's mathtext."""

import gc
import math
import re
import string
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, lru_cache
from itertools import pairwise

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

_NOTHING = r"\hspace{0}"
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
_NESTING = {"{": 1, "}": -1, r"\left": 1, r"\right": -1}
_ENDS_OPERAND = frozenset(string.ascii_letters + string.digits + ")}")
# These change what comes after them, or look at it, so a formula that has one is not cut.
_REACHES_ON = re.compile(
    r"\\(rm|cal|it|tt|sf|bf|bfit|bb|frak|scr|default|regular|normal|operatorname)(?![A-Za-z])"
    r"|\\sqrt\s*\["
)


@lru_cache(maxsize=4096)
def outline(line: str, face: Face = "sans") -> Outline:
    """One line of text, typeset. Bad maths raises a ``ValueError`` that quotes the line."""
    try:
        with default_settings(), _collector_paused():
            return in_a_row(
                _maths(piece) if is_maths else plain_outline(piece, face)
                for piece, is_maths in split_maths(line)
            )
    except (ValueError, RecursionError) as error:
        reason = re.sub(r"^\w+Exception: | *\(at char.*", "", str(error).strip().splitlines()[-1])
        raise ValueError(f"can't typeset the maths in the label '{line}': {reason}") from None


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The parser's scratch objects would outlive collections, and so bring on slow, full ones."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _maths(latex: str) -> Outline:
    """Parsing is slow and formulas share most of their terms, so each term is typeset only once."""
    # Without something before it, a term's leading + or − would be set as a sign, with no space.
    first, *others = _terms(latex)
    whole = in_a_row([_term(first), *(_term(_NOTHING + term) for term in others)])
    return replace(whole, width=math.ceil(round(whole.width * EM, 6)) / EM)  # as mathtext rounds


def _terms(latex: str) -> Iterator[str]:
    """The formula, cut wherever one operand has ended and what follows is not attached to it."""
    start, depth = 0, 0
    for token, following in pairwise(() if _REACHES_ON.search(latex) else _TOKEN.finditer(latex)):
        depth += _NESTING.get(token[0], 0)
        is_attached = following[0] in "_^'." or token[0] + following[0] == "}{"
        if depth == 0 and token[0] in _ENDS_OPERAND and not is_attached:
            yield latex[start : token.end()]
            start = following.start()
    yield latex[start:]


@lru_cache(maxsize=4096)
def _term(latex: str) -> Outline:
    words: list[Outline] = []

    def hold_place(match: re.Match[str]) -> str:
        if match[2] and all(map(mathtext_has, match[2])):
            return match[2]
        words.append(plain_outline(match[2] or unescape(match[1]), "serif"))
        _, marker_width, space_width = _marker()
        return rf"{{{_MARKER}\hspace{{{(words[-1].width - marker_width) / space_width:.3f}}}}}"

    # mathtext spaces \top as a relation, even in a transpose.
    latex = re.sub(r"\\top(?![a-z])", r"{\\mathsf{T}}", latex)
    # mathtext rounds a formula's size. The place of an extra 0 is its exact width and baseline.
    source = f"${_WORDS.sub(hold_place, latex)}{_NOTHING}0$"
    glyphs, shapes, rules = _TYPESETTER.get_glyphs_mathtext(_COMPUTER_MODERN, source)
    _, width, baseline, _ = glyphs.pop()
    parts = [traced(*rule) for rule in rules]
    for glyph, x, y, scale in glyphs:
        shape = words.pop(0) if words and glyph == _marker()[0] else traced(*shapes[glyph])
        parts.append(shape.moved(x / EM, y / EM, scale))
    return overlay(parts, width / EM).moved(0, -baseline / EM)


@cache
def _marker() -> tuple[str, float, float]:
    """The marker's glyph, its width, and the width of ``\\hspace{1}``."""
    glyphs, _, _ = _TYPESETTER.get_glyphs_mathtext(
        _COMPUTER_MODERN, rf"${_MARKER}{_MARKER}\hspace{{1}}{_MARKER}$"
    )
    first, second, third = (x / EM for _, x, _, _ in glyphs)
    return glyphs[0][0], second - first, (third - second) - (second - first)
