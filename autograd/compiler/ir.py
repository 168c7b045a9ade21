"""The intermediate representation: terms, which are the recorded graph without its numbers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from chalkgrad.autograd.arrays import float64
from chalkgrad.autograd.node import Shape
from chalkgrad.autograd.op import Op

Type: TypeAlias = tuple[Shape, np.dtype[Any], bool]  # a term's shape, dtype and is_number

# A term with this op is a draw from [0, 1), as dropout makes.
UNIFORM = Op("rand", np.random.Generator.random, built_in=False)


@dataclass(slots=True, eq=False)
class Term:
    """A result of an op. With no op, it is a constant or an input of the program."""

    op: Op | None
    inputs: Sequence[Term]
    params: Mapping[str, Any]
    shape: Shape
    dtype: np.dtype[Any]
    is_number: bool  # a Python number in eager code, where it takes on the dtype of arrays
    constant: Any = None

    @property
    def type(self) -> Type:
        return self.shape, self.dtype, self.is_number


def type_of(numbers: Any) -> Type:
    """The type of the term for a node that holds these numbers."""
    if isinstance(numbers, np.ndarray):
        return numbers.shape, numbers.dtype, False
    return (), float64, True


def is_huge(constant: Any) -> bool:
    """Whether it is a whole number that int64 can't hold. A program stores that as a float."""
    return isinstance(constant, int | np.integer) and not -(2**63) <= int(constant) < 2**63


def needed(results: Sequence[Term], roots: Iterable[Term]) -> list[Term]:
    """Those of the results that the roots depend on. Each result must come after its inputs."""
    wanted = set(roots)
    for term in reversed(results):
        if term in wanted:
            wanted.update(term.inputs)
    return [term for term in results if term in wanted]
