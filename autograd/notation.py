"""How an operation is written down. The op says it; drawings and formulas read it."""

from typing import Literal, NamedTuple

Form = Literal[
    "call",  # f(a, b)
    "operator",  # Σ(a), which reaches over a power that follows it
    "sum",  # a + b
    "product",  # a · b
    "fraction",  # a / b
    "juxtapose",  # AB
    "prefix",  # −a
    "power",  # aᵇ
    "postfix",  # Aᵀ
    "brackets",  # |a|
    "index",  # a[i]
    "compare",  # a < b
    "affine",  # XWᵀ + b
    "convolution",  # X ∗ K + b, or a call if it has settings to show
    "weighted_sum",  # w₁x₁ + … + wₙxₙ + b
]


class Notation(NamedTuple):
    words: str  # what the op does, for the edge of a drawing
    symbol: str  # as plain Unicode
    latex: str
    form: Form = "call"
    bias: int | None = None  # the position of an input that is only added at the end


def function(name: str, words: str | None = None) -> Notation:
    """The notation name(a, b), set upright as sin and exp are."""
    escaped = name.replace("_", r"\_")
    return Notation(words or name.replace("_", " "), name, rf"\mathrm{{{escaped}}}")
