"""Write instructions down for people to read."""

from collections.abc import Sequence
from typing import Any

from chalkgrad.autograd.compiler.lowering.places import Place
from chalkgrad.autograd.op import Op

_IN_PYTHON = {"+": "+", "−": "-", "·": "*", "/": "/", "^": "**"}


def annotated(code: str, place: Place) -> str:
    return f"{code:<52}  # {place.dtype}{list(place.shape) or ''}"


def assignment(out: Place, expression: str) -> str:
    return annotated(f"{out.name} = {expression}", out)


def written(op: Op, names: Sequence[str]) -> str:
    symbol = len(names) == 2 and _IN_PYTHON.get(op.notation.symbol)
    return f" {symbol} ".join(names) if symbol else f"{op.name}({', '.join(names)})"


def sum_of_products(names: Sequence[str]) -> str:
    """a₁ * b₁ + a₂ * b₂ + …, without the factors that are 1."""
    text = ""
    for a, b in zip(names[::2], names[1::2], strict=True):
        text += {"1": f" + {b}", "-1": f" - {b}"}.get(a, f" + {a} * {b}")
    return text.removeprefix(" + ").strip()


def key_as_text(key: Sequence[Any]) -> str:
    def text(part: Any) -> str:
        if type(part) is not slice:
            return "..." if part is Ellipsis else str(part)
        bounds = part.start, part.stop, part.step
        return ":".join("" if n is None else str(n) for n in bounds).removesuffix(":") or ":"

    return ", ".join(map(text, key))


def bracketed(lines: Sequence[str]) -> list[str]:
    """Mark lines that run as one loop."""
    marks = ["┌", *"│" * (len(lines) - 2), "└"] if len(lines) > 1 else " " * len(lines)
    return [f"{mark} {line}" for mark, line in zip(marks, lines, strict=True)]
