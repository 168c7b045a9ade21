"""The one rule for text in figures: only ``$…$`` is maths, and everything else stays as typed."""

import re
import string
import textwrap
import unicodedata

# "$5 to $10" and "in $ or in $" are not maths. As in Pandoc, no digit may follow the last dollar,
# and no space may stand just inside one, unless there is plainly TeX between them.
_INSIDE = r"(?:\\.|[^$\\\n])"
_MATHS = re.compile(
    rf"(?<!\\)\$((?=[^$\n]*[\\^_])(?:{_INSIDE})+?|(?=\S){_INSIDE}+?(?<!\s))\$(?!\d)"
)

ESCAPES = {c: "\\" + c for c in "{}$&#%_"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_UNESCAPES = {escape: c for c, escape in ESCAPES.items()}
_ESCAPE = "|".join(map(re.escape, _UNESCAPES))
TEXT_IN_MATHS = re.compile(rf"\\text\{{((?:{_ESCAPE}|[^{{}}])*)\}}")

GREEK = {
    name: unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('mbd', 'md')}")
    for name in (
        *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa"),
        *("lambda", "mu", "nu", "xi", "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi"),
        *("psi", "omega"),
    )
}
GREEK |= {n.title(): c.upper() for n, c in GREEK.items() if c.upper() in "ΓΔΘΛΞΠΣΥΦΨΩ"}
LETTERS = GREEK | {"ell": "ℓ"}
_SIGNS = LETTERS | {
    **{"partial": "∂", "nabla": "∇", "cdot": "·", "times": "×", "div": "÷", "odot": "⊙"},
    **{"top": "T", "sum": "Σ", "prod": "Π", "sqrt": "√", "infty": "∞", "to": "→", "pm": "±"},
    **{"cdots": "⋯", "ldots": "…", "dots": "…", "vdots": "⋮", "leq": "≤", "geq": "≥"},
    **{"neq": "≠", "approx": "≈", "langle": "⟨", "rangle": "⟩", "varphi": "φ", "|": "‖"},
    **{"vartheta": "ϑ", "varrho": "ϱ", "varpi": "ϖ", "varsigma": "ς", "prime": "′", "ast": "∗"},
    **{"otimes": "⊗", "oplus": "⊕", "circ": "∘", "in": "∈", "sim": "∼", "propto": "∝", "neg": "¬"},
    **{"leftarrow": "←", "wedge": "∧", "vee": "∨", "equiv": "≡", "int": "∫", "star": "⋆"},
    **{"rightarrow": "→", "Rightarrow": "⇒", "mapsto": "↦", "mid": "|", "ll": "≪", "gg": "≫"},
    **{"varepsilon": "ε", ",": " ", ";": " ", " ": " ", "quad": " ", "!": ""},
}
ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
_STYLE = re.compile(r"math[a-z]+|boldsymbol|operatorname|left|right")

SUBSCRIPTS = dict(
    zip("0123456789+−=()aehijklmnoprstuvx,", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ,", strict=True)
)
SUPERSCRIPTS = dict(zip("0123456789+−=()inTL", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁱⁿᵀᴸ", strict=True))

# pdfLaTeX knows these characters only as commands, and only in maths.
COMMANDS = {
    **{sign: rf"\{name}" for name, sign in _SIGNS.items() if not sign.isascii()},
    **{small: f"{{}}_{{{c.replace('−', '-')}}}" for c, small in SUBSCRIPTS.items() if c != small},
    **{small: f"{{}}^{{{c.replace('−', '-')}}}" for c, small in SUPERSCRIPTS.items()},
    **{sign: rf"\{name}" for name, sign in LETTERS.items()},
    **{
        chr(0x391 + i): rf"\mathrm{{{c}}}"
        for i, c in enumerate("AB  EZH IK MN O P  T  X")
        if c != " "
    },
    **{"ϕ": r"\phi", "ϵ": r"\epsilon", "ο": "o", "µ": r"\mu", "∆": r"\Delta", "∑": r"\Sigma"},
    **{"′": r"{}^{\prime}", "″": r"{}^{\prime\prime}", "−": "-", "√": r"\sqrt{\,}"},
    **{"ℒ": r"\mathcal{L}"},
}
_COMMAND = re.compile(f"([{''.join(COMMANDS)}]|[A-Za-z][{''.join(ACCENTS.values())}])")


def split_maths(line: str) -> list[tuple[str, bool]]:
    """The pieces of a line, each with whether it is maths."""
    pieces = enumerate(_MATHS.split(line))
    return [(s, True) if i % 2 else (s.replace("\\$", "$"), False) for i, s in pieces if s]


def escaped(text: str) -> str:
    """Text for a figure, in which no $ starts maths."""
    return text.replace("$", r"\$")


def latex_text(text: str) -> str:
    """LaTeX maths that prints ``text`` as it stands, on one line."""
    pieces = _COMMAND.split(text.replace("\n", " "))
    return "".join(
        _command(piece) if i % 2 else r"\text{" + "".join(ESCAPES.get(c, c) for c in piece) + "}"
        for i, piece in enumerate(pieces)
        if piece or not text
    )


def latex_maths(maths: str) -> str:
    """A user's LaTeX as one group, with commands for the signs that were typed as characters."""
    pieces = enumerate(TEXT_IN_MATHS.split(maths))
    spelt = (
        latex_text(unescape(s)) if i % 2 else _COMMAND.sub(lambda sign: _command(sign[0]), s)
        for i, s in pieces
    )
    return "{" + "".join(spelt) + "}"


def _command(sign: str) -> str:
    if sign in COMMANDS:
        return f"{{{COMMANDS[sign]}}}"
    accent = next(name for name, mark in ACCENTS.items() if mark == sign[1])
    return rf"\{accent}{{{sign[0]}}}"


def glued(left: str, right: str) -> str:
    """Two pieces of LaTeX in a row, with a space only where a command would run into a letter."""
    runs_on = right[:1].isalpha() and left.rstrip(string.ascii_letters).endswith("\\")
    return f"{left} {right}" if runs_on and left[-1] != "\\" else left + right


def unescape(latex: str) -> str:
    """The text that the inside of a ``\\text{…}`` stands for."""
    return re.sub(_ESCAPE, lambda match: _UNESCAPES[match[0]], latex)


def subscript(text: str) -> str:
    """``"12"`` as ``"₁₂"``, or with an underscore where Unicode has no small letters."""
    return _script(text, SUBSCRIPTS, "_")


def superscript(text: str) -> str:
    """``"2"`` as ``"²"``, or with a caret where Unicode has no small letters."""
    return _script(text, SUPERSCRIPTS, "^")


def _script(text: str, small: dict[str, str], mark: str) -> str:
    if set(text) == {"′"}:  # A prime is raised already.
        return text
    if all(c in small for c in text):
        return "".join(small[c] for c in text)
    return mark + (text if re.fullmatch(r"[\w.]+", text) else f"({text})")


def plain(text: str) -> str:
    """Text with its maths spelt in Unicode, for titles, terminals and screen readers."""
    return "".join(_unicode(s) if is_maths else s for s, is_maths in split_maths(text))


def _unicode(latex: str) -> str:
    tokens = [m[0] for m in re.finditer(rf"{TEXT_IN_MATHS.pattern}|\\[a-zA-Z]+ ?|\\.|.", latex)]
    tokens.reverse()

    def read() -> str:
        token = tokens.pop() if tokens else ""
        if token == "{":
            group = ""
            while tokens and tokens[-1] != "}":
                group += read()
            del tokens[-1:]
            return group
        if token in ("_", "^"):
            return subscript(read()) if token == "_" else superscript(read())
        if token.startswith(r"\text{"):
            return unescape(token[6:-1])
        if not token.startswith("\\"):
            return token.replace("-", "−")
        command = token[1:].strip() or " "
        if command in ("frac", "dfrac"):
            fraction = f"{_bracketed(read())}/{_bracketed(read(), is_divisor=True)}"
            return f"({fraction})" if _starts_a_factor(tokens) else fraction
        if command == "sqrt" and tokens[-1:] == ["{"]:
            return "√" + _bracketed(read(), is_divisor=True)
        if command in ACCENTS:
            return unicodedata.normalize("NFC", read() + ACCENTS[command])
        if command == "mathcal":
            return read().replace("L", "ℒ")
        if _STYLE.fullmatch(command):
            return ""
        # The space ends the command, but "log x" needs it too.
        return _SIGNS.get(command, token[1:])

    text = ""
    while tokens:
        text += read()
    return text


def _starts_a_factor(tokens: list[str]) -> bool:
    """Whether the tokens still to be read, the next of them last, begin with a factor."""
    name = next((token for token in reversed(tokens) if token != " "), "").strip("\\ ")
    sign = _SIGNS.get(name, name)[:1]
    return name != "right" and not name.startswith("text{") and bool(re.match(r"[\w(∂∇√]", sign))


def _bracketed(term: str, is_divisor: bool = False) -> str:
    """A part of a fraction or a root, in brackets if "a+b/2" or "1/2n" would misread it."""
    outside = re.sub(r"\([^()]*\)", "", term)
    is_product = is_divisor and re.search(r"[·×/]|^[0-9.]+[^0-9.⁰¹²³⁴-⁹]", outside)
    return f"({term})" if is_product or re.search(r".[ +−±]", outside) else term


def wrapped(text: str, letters: int) -> str:
    """Text with its long lines broken at spaces. Lines with maths in them are left whole."""
    lines = [
        textwrap.fill(line, letters, break_long_words=False)
        if len(line) > letters and not _MATHS.search(line)
        else line
        for line in text.split("\n")
    ]
    return "\n".join(lines)
