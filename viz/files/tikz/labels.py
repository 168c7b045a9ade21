"""A label as LaTeX that only prints it.

Maths is parsed and written out again from a fixed list of commands, so no label can run TeX of its
own. What the list lacks gives None, and the picture then has the label's outlines.
"""

import re
import string
import unicodedata

from chalkgrad.viz.formula.markup import (
    COMMANDS,
    ESCAPES,
    LETTERS,
    TEXT_IN_MATHS,
    glued,
    split_maths,
    unescape,
)

_IN_TEXT = ESCAPES | {
    **{'"': r"\texttt{\symbol{34}}", "`": r"\`{}", "–": "--{}", "—": "---{}", "…": r"\dots{}"},
    **{"‘": "{`}", "’": "{'}", "“": "{``}", "”": "{''}", "\xa0": "~", "\u2009": r"\,"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ø": r"\o{}", "Ø": r"\O{}", "œ": r"\oe{}"},
    # Computer Modern has these only in maths, and LaTeX would warn as it went there for them.
    **{"{": r"$\{$", "}": r"$\}$", "\\": r"$\backslash$", "<": "${<}$", ">": "${>}$", "|": "$|$"},
    # LaTeX takes \$ from a font that a small installation has only as a bitmap.
    "$": r"\symbol{36}",
}
_IN_MATHS = COMMANDS | {
    **{"%": r"\%", "#": r"\#", "&": r"\&", "°": r"{}^{\circ}", "‖": r"\|", "⊤": r"\top"},
    **{"↑": r"\uparrow", "↓": r"\downarrow", "↦": r"\mapsto", "⇒": r"\Rightarrow", "⋅": r"\cdot"},
    **{"•": r"\bullet", "⋱": r"\ddots", "↔": r"\leftrightarrow"},
}
# A combining mark, as an accent in text and in maths.
_ACCENTS = {
    **{"\u0300": ("`", "grave"), "\u0301": ("'", "acute"), "\u0302": ("^", "hat")},
    **{"\u0303": ("~", "tilde"), "\u0304": ("=", "bar"), "\u0306": ("u", "breve")},
    **{"\u0307": (".", "dot"), "\u0308": ('"', "ddot"), "\u030c": ("v", "check")},
    **{"\u030a": ("r", "mathring"), "\u0327": ("c", "")},
}


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


# All of these are in LaTeX itself or in amsmath.
_DELIMITERS = frozenset("()[]|./") | _commands(
    "{ } | langle rangle lfloor rfloor lceil rceil vert Vert lbrace rbrace backslash"
)
_SYMBOLS = (
    _DELIMITERS
    | frozenset(string.ascii_letters + string.digits + "+-*=<>,;:!?@~")
    | {"\\ "}
    | _commands(
        " ".join(LETTERS)
        + """ varepsilon varphi vartheta varrho varpi varsigma imath jmath hbar aleph Re Im
        partial nabla infty prime top bot emptyset forall exists neg angle triangle dagger
        cdot times div pm mp ast star circ bullet odot otimes oplus ominus oslash wedge vee cap cup
        setminus diamond leq geq le ge neq ne approx sim simeq cong equiv propto ll gg prec succ
        in ni notin subset supset subseteq supseteq perp parallel mid
        to gets mapsto leftarrow rightarrow leftrightarrow Leftarrow Rightarrow Leftrightarrow
        longleftarrow longrightarrow Longrightarrow uparrow downarrow nearrow searrow
        sum prod int iint oint bigcup bigcap bigoplus bigotimes dots ldots cdots vdots ddots
        sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth exp log ln lg
        max min sup inf lim arg det dim ker deg gcd Pr quad qquad , ; : ! % # & _ $"""
    )
)
_ONE_ARGUMENT = _commands(
    """mathrm mathbf mathit mathsf mathtt boldsymbol operatorname sqrt overline underline
    hat bar tilde vec dot ddot check breve acute grave mathring widehat widetilde phantom"""
)
_TWO_ARGUMENTS = _commands("frac dfrac binom overset underset")
_TOKEN = re.compile(
    rf"{TEXT_IN_MATHS.pattern}|\\hspace\{{-?(?:\d|\d?\.\d+)\}}|\\[a-zA-Z]+|\\.|'+|.[\u0300-\u036f]?"
)


class _Unsettable(Exception):
    """The label has something that pdfLaTeX with amsmath is not known to print."""


def to_latex(line: str) -> str | None:
    """One line of a label as ASCII LaTeX in text mode, or None if pdfLaTeX can't set it."""
    try:
        return "".join(
            f"${_Maths(piece).row()}$" if is_maths else _text(piece)
            for piece, is_maths in split_maths(line)
        )
    except (_Unsettable, RecursionError):
        return None


def _text(text: str) -> str:
    text = unicodedata.normalize("NFC", text).expandtabs(4).replace("\r", "")
    # Two hyphens or two quotes in a row would join into one sign.
    pieces = re.findall(r"(.[\u0300-\u036f]?)(?=(.?))", text)
    latex = "".join(
        f"{{{this}}}" if this in "-'" and after in (this, "–", "—") else _character(this)
        for this, after in pieces
    )
    latex = re.sub(r"(?<![^ ]) | $", r"\\ ", latex)  # TeX would drop these spaces.
    return latex.replace("$$", "")


def _character(character: str) -> str:
    if character in _IN_TEXT:
        return _IN_TEXT[character]
    if character.isascii() and character.isprintable():
        return character
    if character in _IN_MATHS:
        return f"${{{_IN_MATHS[character]}}}$"
    letter, (accent, _) = _accented(character)
    if letter not in string.ascii_letters:
        return f"${_sign(character)}$"
    return rf"\{accent}{{\i}}" if letter == "i" else rf"\{accent}{{{letter}}}"


def _accented(character: str) -> tuple[str, tuple[str, str]]:
    parts = unicodedata.normalize("NFD", character)
    if parts[1:] not in _ACCENTS:
        raise _Unsettable
    return parts[0], _ACCENTS[parts[1:]]


def _sign(token: str) -> str:
    """A command without arguments, or a character, in maths."""
    if token in _SYMBOLS:
        return token
    if token in _IN_MATHS:
        return _IN_MATHS[token]
    letter, (_, accent) = _accented(token)
    if not accent:
        raise _Unsettable
    return rf"\{accent}{{{_sign(letter)}}}"


class _Maths:
    """A recursive descent through maths, which writes each part as it reads it."""

    def __init__(self, source: str) -> None:
        self._tokens = [match[0] for match in _TOKEN.finditer(source)][::-1]

    def row(self, until: str = "") -> str:
        """Everything up to the token ``until``, or to the end."""
        latex, scripts = "", ""
        while (token := self._tokens.pop() if self._tokens else "") != until:
            if token.isspace():
                latex += " "
            elif token[:1] in ("_", "^", "'"):
                mark = "_" if token == "_" else "^"
                script = r"\prime" * len(token) if "'" in token else self._argument()
                if mark in scripts:  # TeX refuses a second superscript on one base.
                    latex, scripts = latex + "{}", ""
                latex += f"{mark}{{{script}}}"
                scripts += mark
            else:
                atom = self._atom(token)
                # A sign such as ² brings a script of its own.
                latex, scripts = glued(latex, atom), atom[2:3] if atom.startswith("{}") else ""
        return latex

    def _next(self) -> str:
        while self._tokens:
            if not (token := self._tokens.pop()).isspace():
                return token
        raise _Unsettable

    def _argument(self) -> str:
        token = self._next()
        return self.row("}") if token == "{" else self._atom(token)

    def _delimiter(self) -> str:
        if (token := self._next()) not in _DELIMITERS:
            raise _Unsettable
        return token

    def _atom(self, token: str) -> str:
        if not token:
            raise _Unsettable
        if token == "{":
            return "{" + self.row("}") + "}"
        if token == r"\mathdefault":  # matplotlib wraps the numbers of a log axis in this.
            return "{" + self._argument() + "}"
        if words := TEXT_IN_MATHS.fullmatch(token):
            return rf"\text{{{_text(unescape(words[1]))}}}"
        if token.startswith(r"\hspace{"):
            return token.replace("}", "em}")
        if token == r"\left":
            opening, inside = self._delimiter(), self.row(r"\right")
            return glued(rf"\left{opening}", inside) + rf"\right{self._delimiter()}"
        if token == r"\sqrt" and self._tokens[-1:] == ["["]:
            self._tokens.pop()
            return rf"\sqrt[{{{self.row(']')}}}]{{{self._argument()}}}"
        if token == r"\mathcal":
            if not re.fullmatch("[A-Z ]+", capitals := self._argument()):
                raise _Unsettable  # TeX's font has other signs in place of small letters.
            return rf"\mathcal{{{capitals}}}"
        if token in _TWO_ARGUMENTS:
            return f"{token}{{{self._argument()}}}{{{self._argument()}}}"
        if token in _ONE_ARGUMENT:
            return f"{token}{{{self._argument()}}}"
        return _sign(token)
