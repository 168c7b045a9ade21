"""Python names as a mathematician would write them: ``w1`` is w₁, and ``theta_0`` is θ₀."""

import re
import unicodedata
from collections.abc import Sequence

from chalkgrad.viz.formula.markup import (
    ACCENTS,
    LETTERS,
    SUBSCRIPTS,
    latex_maths,
    latex_text,
    plain,
    split_maths,
    subscript,
    superscript,
    wrapped,
)
from chalkgrad.viz.formula.terms import Binding, Term

_SPELLINGS = LETTERS | {"lam": "λ", "lambda_": "λ", "eps": "ε"}
_COMMANDS = {sign: rf"\{name}" for name, sign in LETTERS.items()} | {"ℒ": r"\mathcal{L}"}
_COMMANDS |= {"ϕ": r"\phi", "ϵ": r"\epsilon"}
_LETTER = "|".join([*sorted(_SPELLINGS, key=len, reverse=True), *_COMMANDS, "[A-Za-z]"])
_SYMBOL = re.compile(
    rf"(?P<letter>{_LETTER})(?:_?(?P<accent>hat|bar|tilde))?"
    r"(?P<index>[0-9]+(?:_[0-9]+)*|(?:_[A-Za-z0-9]+)+)?"
)
# Wq, Wxh, Uf and bh. After other letters, a second one is more often a word or a product, as in Ax.
_WEIGHT = re.compile(r"(W(?:[a-z]{1,2}|out)|U[a-oqrt-z]|b[cfghikoqrvyz])_?([0-9]*)")
_MARKED = re.compile(r"(Δ?)([^′]+)(′*)")  # Δw and x′
_PRODUCT = re.compile(r"(?:[A-Za-z][0-9]+){2,}")  # x1w1, as micrograd's users write
_FROM_SUBSCRIPTS = str.maketrans({small: c for c, small in SUBSCRIPTS.items() if c.isdigit()})
_LABEL_LETTERS = 24


def _indices(parts: Sequence[str]) -> tuple[str, str]:
    """A subscript as text and as LaTeX. Commas come in only where they are needed."""
    if not parts:
        return "", ""
    comma = "," if any(len(part) > 1 for part in parts) else ""
    latex = (p if p.isdigit() or (len(p) <= 2 and p.isalnum()) else latex_text(p) for p in parts)
    return subscript(comma.join(parts)), f"_{{{comma.join(latex)}}}"


def symbol(
    letter: str, ndim: int = 0, below: Sequence[object] = (), above: object = "", accent: str = ""
) -> Term:
    """A Latin or Greek letter, bold if it stands for an array, with its scripts."""
    text, latex = letter, _COMMANDS.get(letter, letter)
    if ndim and letter not in "ℓℒ":
        latex = rf"\mathbf{{{latex}}}" if letter.isascii() else rf"\boldsymbol{{{latex}}}"
    if accent:
        text = unicodedata.normalize("NFC", text + ACCENTS[accent])
        latex = rf"\{accent}{{{latex}}}"
    if above != "":
        text, latex = text + superscript(str(above)), f"{latex}^{{{above}}}"
    index_text, index_latex = _indices([str(part) for part in below])
    binding = Binding.ATOM if above == "" else Binding.POWER
    return Term(text + index_text, latex + index_latex, binding)


def _as_symbol(name: str, ndim: int, indices: Sequence[object]) -> Term | None:
    name = name.translate(_FROM_SUBSCRIPTS)
    if match := _SYMBOL.fullmatch(name):
        own = [part for part in (match["index"] or "").split("_") if part]
        letter = _SPELLINGS.get(match["letter"], match["letter"])
        return symbol(letter, ndim, [*own, *indices], accent=match["accent"] or "")
    if match := _WEIGHT.fullmatch(name):
        own = [match[1][1:], *filter(None, [match[2]])]
        return symbol(name[0], ndim, [*own, *indices])
    if (match := _MARKED.fullmatch(name)) and match[2] != name:
        change, core, primes = match[1], _as_symbol(match[2], ndim, indices), match[3]
        if core:
            latex = r"\Delta " * len(change) + core.latex
            latex += "^{" + r"\prime" * len(primes) + "}" if primes else ""
            return Term(change + core.text + primes, latex)
    if _PRODUCT.fullmatch(name) and not indices:
        factors = [symbol(letter, ndim, [i]) for letter, i in re.findall(r"(\D)(\d+)", name)]
        text, latex = "".join(f.text for f in factors), "".join(f.latex for f in factors)
        return Term(text, latex, Binding.PRODUCT)
    return None


def variable(name: str, ndim: int = 0, indices: Sequence[object] = ()) -> Term:
    """A variable's name, or that of an element if it holds a list. Words stay words."""
    if indices and len(name) == 2 and name.endswith("s"):
        name = name[0]  # xs[0] is x₀
    if term := _as_symbol(name, ndim, indices):
        return term
    text, latex = _indices([str(index) for index in indices])
    return Term(name + text, latex_text(name) + latex)


def labelled(label: str, ndim: int = 0) -> Term:
    """What a user calls something. It stays as typed, unless it is a symbol such as ``w1``."""
    if term := _as_symbol(label, ndim, ()):
        return term
    pieces = split_maths(label)
    text = plain(label)
    latex = "".join(latex_maths(s) if is_maths else latex_text(s) for s, is_maths in pieces)
    binding = Binding.SUM if re.search(r"[-+−*/·=]", text) else Binding.ATOM
    if len(pieces) == 1 and pieces[0][1]:
        return Term(text, latex, binding, label)
    return Term(text, latex, binding, wrapped(label, _LABEL_LETTERS))
