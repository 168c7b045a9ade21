"""Cut a formula into numbers, names and signs, however each was spelt."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

LONGEST = 1000  # characters

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_LETTER = rf"[^\W\d_{_SUPERSCRIPTS}ⁿˣ₀-₉¼-¾⅐-⅞]"
_PATTERN = re.compile(
    r"(?P<space>[^\S\n]|[$\u200b\u2060-\u2061\ufeff]|\\(?:left|right|[bB]igg?[lr]?)\b|\\[,;:! ])"
    r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+−]?\d+)?|[¼-¾⅐-⅞])"
    r"|\\(?:mathrm|operatorname|text)\{(?P<upright>[A-Za-z]+)\}"
    rf"|(?P<small>[⁺⁻]?[{_SUPERSCRIPTS}ⁿˣ]+)"
    rf"|(?:(?:np|numpy|math|torch|cg)\.|\\)?(?P<name>{_LETTER}"
    rf"(?:_\{{\w+\}}|{_LETTER}|[\d_₀-₉\u0300-\u036f])*)"
    r"|(?P<sign>\*\*|:=|\\\\|.)",
    re.DOTALL,
)
_SIGNS = {
    **dict.fromkeys("−–—‐‑‒", "-"),
    **dict.fromkeys([*"×·⋅∙•∗⨯\u2062", "cdot", "times"], "*"),
    **dict.fromkeys([*"÷∕⁄", "div"], "/"),
    **dict.fromkeys(["^", "ˆ"], "**"),
    **dict.fromkeys(["\n", "\\\\"], ";"),
    **dict.fromkeys([":=", "≔"], "="),
}
_KNOWN = {"**", *"+-*/()[]{}|√,;="}
_ALSO_CALLED = {"lamda": "lambda", "varphi": "phi", "varepsilon": "epsilon"}


class Token(NamedTuple):
    kind: Literal["number", "name", "sign"]
    text: str  # in its one standard spelling
    start: int
    end: int


class FormulaError(ValueError):
    """What is wrong with a formula, and where, in one line."""

    @classmethod
    def at(cls, text: str, start: int, end: int, problem: str) -> "FormulaError":
        line, column = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
        place = f"line {line}, column {column}" if "\n" in text.strip() else f"column {column}"
        return cls(f"{excerpt(text[start:end])} at {place}: {problem}")


def excerpt(text: str) -> str:
    """Some of a user's text, in quotes and safe to print."""
    text = text if len(text) <= 40 else f"{text[:24]}…{text[-12:]}"
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in text) + '"'


def tokens_of(text: str) -> Iterator[Token]:
    """Each token in its standard spelling. A raised ² comes as the tokens of **(2)."""
    if len(text) > LONGEST:
        raise FormulaError(
            f"the formula has {len(text):,} characters, and the limit is {LONGEST:,}"
        )
    for match in _PATTERN.finditer(text):
        kind, (start, end) = match.lastgroup or "", match.span()
        found = _SIGNS.get(match[kind]) if match[0] != match["name"] else None
        found = found or _plainly(match[kind])
        if kind == "small":  # x⁻¹ is x**(-1)
            inside = [token._replace(start=start, end=end) for token in tokens_of(found)]
            before = [Token("sign", sign, start, end) for sign in ("**", "(")]
            yield from [*before, *inside, Token("sign", ")", start, end)]
        elif found in _KNOWN:
            yield Token("sign", found, start, end)
        elif kind == "number":
            top, _, bottom = found.partition("⁄")
            yield Token("number", repr(float(top) / float(bottom or 1)), start, end)
        elif kind in ("name", "upright"):
            yield Token("name", re.sub("[{}]", "", found), start, end)
        elif kind == "sign":
            raise FormulaError.at(text, start, end, "a formula can only use + - * / ^ and brackets")


def _plainly(text: str) -> str:
    """𝑥 as x, x₁ as x1 and xᵢ as x_i."""
    text = re.sub("[ᵢ-ᵥₐ-ₜⱼ]+", r"_\g<0>", text).replace("ℓ", "ell")
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def canonical(name: str) -> str:
    """What the spellings of one name share: θ₀, theta0 and theta_0 are the same variable."""

    def spelt_out(letter: re.Match[str]) -> str:
        description = unicodedata.name(letter[0])
        word = description.split()[-1].lower()
        word = _ALSO_CALLED.get(word, word)
        return word.title() if "CAPITAL" in description else word

    name = re.sub("[Α-ΡΣ-Ωα-ω]", spelt_out, _ALSO_CALLED.get(name, name))
    return re.sub(r"(?<=\D)_(?=\d)", "", name)
