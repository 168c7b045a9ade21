"""Spell maths in ASCII where standard output can't encode it, as in a pipe on Windows."""

import codecs
import io
import re
import sys
import unicodedata

SPELL = "chalkgrad.spell"  # the name of the error handler

_SIGNS = {
    **dict.fromkeys("−‐‒–—─", "-"),
    **dict.fromkeys("·⋅∙∗•", "*"),
    **dict.fromkeys("⁄∕÷", "/"),
    **dict.fromkeys("‘’′", "'"),
    **dict.fromkeys("“”", '"'),
    **dict.fromkeys("⎡⎢⎣", "["),
    **dict.fromkeys("⎤⎥⎦", "]"),
    **dict.fromkeys("⋯⋱", "..."),
    **{"∂": "d", "∇": "grad", "√": "sqrt", "∛": "cbrt", "∞": "inf", "×": "x", "∘": "o", "□": "_"},
    **{"Σ": "sum", "Π": "prod", "λ": "lambda", "Λ": "Lambda", "⊙": ".*", "⊗": "(x)", "⊕": "(+)"},
    **{"→": "->", "←": "<-", "↓": "v", "▶": ">", "⋮": ":", "‖": "||", "⟨": "<", "⟩": ">"},
    **{"≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "±": "+-", "¬": "not", "∧": "and", "∨": "or"},
    # Accents that mean something in maths are named, and those of ordinary words are dropped.
    **{"\u0302": "_hat", "\u0303": "_tilde", "\u0304": "_bar", "\u0307": "_dot"},
    **dict.fromkeys("\u0300\u0301\u0308\u0327", ""),
}  # fmt: skip


def spell_what_cannot_be_encoded() -> None:
    """Set the handler on stdout and stderr, unless they take Unicode or replace it already."""
    codecs.register_error(SPELL, _handle)
    defaults = [(sys.stdout, ("strict", "surrogateescape")), (sys.stderr, ("backslashreplace",))]
    for stream, handlers in defaults:
        if not isinstance(stream, io.TextIOWrapper) or stream.closed:
            continue
        if stream.errors in handlers and not codecs.lookup(stream.encoding).name.startswith("utf"):
            stream.reconfigure(errors=SPELL)


def _handle(error: UnicodeError) -> tuple[str | bytes, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    text, start, end = error.object, error.start, error.start + 1
    if "\udc80" <= text[start] <= "\udcff":  # A byte that Python couldn't decode goes out as it is.
        return text[start].encode("ascii", "surrogateescape"), end
    kind = _kind(text[start])
    if kind in ("<super>", "<sub>"):
        while end < len(text) and _kind(text[end]) == kind:
            end += 1
        # cp1252 has ¹ but no ⁰. The ¹ of x¹⁰ has gone out already, and x¹^0 would mislead.
        while start > 0 and _kind(text[start - 1]) == kind:
            start -= 1
    spelt = "".join(map(_spell, text[start:end]))
    if kind == "<fraction>" or (kind == "<super>" and not re.fullmatch(r"-?\w+|\(.*\)", spelt)):
        spelt = f"({spelt})"
    if kind == "<super>":
        spelt = f"^{spelt}" if start == error.start else f"[^{spelt}]"
    elif kind == "<sub>" and not spelt.isdigit():
        spelt = f"_{spelt}"
    following = text[end : end + 1]
    runs_on = len(spelt) > 1 and (spelt[-1] + following).isalnum() and following.isalnum()
    return spelt + " " * (runs_on and not _kind(following).startswith("<su")), end


def _kind(character: str) -> str:
    return unicodedata.decomposition(character).partition(" ")[0]


def _spell(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    if (parts := unicodedata.normalize("NFKD", character)) != character:
        return "".join(map(_spell, parts))
    if greek := re.fullmatch(r"GREEK (\w+) LETTER (\w+)", unicodedata.name(character, "")):
        return greek[2].lower() if greek[1] == "SMALL" else greek[2].title()
    return character.encode("ascii", "backslashreplace").decode()
