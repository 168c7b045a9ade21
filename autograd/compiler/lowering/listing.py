"""Write instructions down for people to read."""

from collections.abc import Sequence

from chalkgrad.autograd.compiler.kernels.elementwise import Fused
from chalkgrad.autograd.compiler.lowering.memory import Place
from chalkgrad.autograd.op import Op

_IN_PYTHON = {"+": "+", "−": "-", "·": "*", "/": "/", "^": "**"}


def annotated(code: str, place: Place) -> str:
    return f"{code:<52}  # {place.dtype}{list(place.shape) or ''}"


def assignment(out: Place, expression: str) -> str:
    return annotated(f"{out.name} = {expression}", out)


def written(op: Op, names: Sequence[str]) -> str:
    if isinstance(op, Fused):
        pair = [written(op.inner, names[1:]), names[0]]
        return written(op.outer, pair[::-1] if op.position else pair)
    symbol = len(names) == 2 and _IN_PYTHON.get(op.notation.symbol)
    return f" {symbol} ".join(names) if symbol else f"{op.name}({', '.join(names)})"


def sum_of_products(names: Sequence[str]) -> str:
    """a₁ * b₁ + a₂ * b₂ + …, without the factors that are 1."""
    text = ""
    for a, b in zip(names[::2], names[1::2], strict=True):
        text += {"1": f" + {b}", "-1": f" - {b}"}.get(a, f" + {a} * {b}")
    return text.removeprefix(" + ").strip()
