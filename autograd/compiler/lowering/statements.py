"""The few kinds of work that every op is made of. All of a statement's places have one shape."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from chalkgrad.autograd.compiler.kernels.build import Kernel
from chalkgrad.autograd.compiler.kernels.formulas import Formula
from chalkgrad.autograd.compiler.kernels.lines import Action
from chalkgrad.autograd.compiler.lowering.places import Place


@dataclass(eq=False, kw_only=True)
class Statement:
    """Each entry of a buffer is written once, unless a statement `updates` it.

    inputs   read entry by entry, so an earlier statement may hand them over in a register
    tables   read in some other way, so they must be complete before this starts
    """

    out: Place | None
    inputs: Sequence[Place] = ()
    tables: Sequence[Place] = ()
    lines: Sequence[str]  # for the listing
    updates: bool = False


@dataclass(eq=False, kw_only=True)
class Map(Statement):
    """out = action(*inputs), entry by entry. With no `out`, it is a check."""

    action: Action
    settings: tuple[Any, ...]


class Gather(Statement):
    """out = the table's entries, each taken from as much further on as the input says."""


class AddTo(Statement):
    """out += the first input. A second input says how much further on to add each entry."""


@dataclass(eq=False, kw_only=True)
class Reduce(Statement):
    """Combine the input's entries along the axes where `out` has step 0."""

    combine: Formula
    start: float


@dataclass(eq=False, kw_only=True)
class Contract(Statement):
    """Sum the product of the two tables over their last axes, which `out` lacks."""

    vector_axis: int
    tile: tuple[int, ...]


@dataclass(eq=False, kw_only=True)
class Alone(Statement):
    """Work that shares its loop with no other: a finished kernel, or a function of arrays."""

    action: Kernel | Callable[..., object]
    count: int = 0


@dataclass(slots=True)
class Instruction:
    """A kernel, with its count, or else a Python function of the arrays at `places`."""

    action: Kernel | Callable[..., object]
    count: int
    places: Sequence[Place]
    lines: Sequence[str]
