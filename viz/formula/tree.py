"""A formula as a tree. It holds no parentheses and no dots, as the printers add those."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Any, Literal


class Binding(IntEnum):
    """How tightly a formula holds together. It needs parentheses inside anything tighter."""

    RELATION = 0
    SUM = 1
    QUOTIENT = 2
    PRODUCT = 3
    POWER = 4
    ATOM = 5


@dataclass(eq=False, slots=True)
class Tree:
    """Trees are never changed, so each keeps what the printers have made of it."""

    printed: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    def parts(self) -> list["Tree"]:
        found: list[Any] = []
        for each in fields(self):
            value = getattr(self, each.name)
            found += value if isinstance(value, tuple) else [value]
        return [part for part in found if isinstance(part, Tree)]

    def walk(self) -> Iterator["Tree"]:
        """This tree and all that it contains, each before its own parts, from left to right."""
        waiting = [self]
        while waiting:
            yield (tree := waiting.pop())
            waiting += reversed(tree.parts())


@dataclass(eq=False, slots=True)
class Symbol(Tree):
    """A name or a sign, spelt for each format. A label such as "a + b" has a loose binding."""

    text: str
    latex: str
    binding: Binding = Binding.ATOM


@dataclass(eq=False, slots=True)
class Number(Tree):
    """A rounded number: its digits, as Python writes them, times a power of ten if it has one."""

    digits: str
    exponent: int | None = None


@dataclass(eq=False, slots=True)
class Sum(Tree):
    left: Tree
    right: Tree
    subtracts: bool = False


@dataclass(eq=False, slots=True)
class Prefix(Tree):
    """−a or ¬a."""

    sign: Tree
    operand: Tree


@dataclass(eq=False, slots=True)
class Product(Tree):
    """A product that needs no sign. A "dotted" one gets a dot even where it could do without."""

    left: Tree
    right: Tree
    kind: Literal["scalar", "matrix", "inner", "dotted"]


@dataclass(eq=False, slots=True)
class SignedProduct(Tree):
    """A ⊙ B or a ⊗ b."""

    sign: Tree
    factors: tuple[Tree, ...]


@dataclass(eq=False, slots=True)
class Fraction(Tree):
    """a/b. A format that can put one above the other does so if it is ``stacked``."""

    top: Tree
    bottom: Tree
    stacked: bool = False


@dataclass(eq=False, slots=True)
class FractionOf(Tree):
    """½X: a fraction with a factor beside it. ``on_one_line`` is the same written as X/2."""

    fraction: Tree
    factor: Tree
    entrywise: bool
    on_one_line: Tree | None


@dataclass(eq=False, slots=True)
class Derivative(Tree):
    """∂top/∂bottom."""

    top: Tree
    bottom: Tree


@dataclass(eq=False, slots=True)
class Power(Tree):
    base: Tree
    exponent: Tree


@dataclass(eq=False, slots=True)
class Transpose(Tree):
    matrix: Tree


@dataclass(eq=False, slots=True)
class Root(Tree):
    radicand: Tree


@dataclass(eq=False, slots=True)
class Subscript(Tree):
    base: Tree
    index: Tree


@dataclass(eq=False, slots=True)
class Call(Tree):
    """f(a, b). The call of an ``operator``, such as Σ, reaches over a power that follows it."""

    function: Tree
    arguments: tuple[Tree, ...]
    operator: bool = False


@dataclass(eq=False, slots=True)
class Index(Tree):
    """a[i, j]."""

    array: Tree
    key: tuple[Tree, ...]


@dataclass(eq=False, slots=True)
class Brackets(Tree):
    """Brackets that are part of the meaning, as in |a| and [a < b], or that were asked for."""

    opening: Tree
    inside: Tree
    closing: Tree


@dataclass(eq=False, slots=True)
class Relation(Tree):
    """a < b or a = b = c. Each side must bind at least as tightly as ``least``."""

    sign: Tree
    sides: tuple[Tree, ...]
    least: Binding = Binding.RELATION


@dataclass(eq=False, slots=True)
class Row(Tree):
    """Pieces that only stand one after another, as the words and shapes of a remark do."""

    pieces: tuple[Tree, ...]
