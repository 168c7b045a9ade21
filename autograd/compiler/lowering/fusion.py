"""Group statements that can share one loop, so that what passes between them stays in registers.

Only addresses matter here, and not which op or layer a statement came from. A statement can join
a group if it has the same number of entries, or one for each row, and if whatever it reads from the
group is written in the same turn of the loop.
"""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from itertools import accumulate, pairwise
from math import prod
from operator import mul
from typing import Any, NamedTuple

from chalkgrad.autograd.compiler.lowering.memory import Buffer
from chalkgrad.autograd.compiler.lowering.places import Place, merged_shape
from chalkgrad.autograd.compiler.lowering.statements import (
    AddTo,
    Alone,
    Contract,
    Reduce,
    Statement,
)
from chalkgrad.autograd.node import Shape

_MOST_MEMBERS = 40  # A longer loop body no longer overlaps with its next turn.
_NEARBY = 4  # groups
_SHORT = 8  # entries. A last axis shorter than this leaves most of a vector empty.


class Member(NamedTuple):
    """A statement, with its inputs, tables and result laid over the group's axes."""

    statement: Statement
    places: Sequence[Place]
    is_for_rows: bool  # whether it has one entry for each row, and so length 1 along a row


class Group:
    """Statements that run as one nest of loops, whose axes have these `lengths`."""

    def __init__(self, first: Statement) -> None:
        self.first = first
        self.members: list[Member] = []
        self.lengths: Shape = ()
        self.reduced: tuple[bool, ...] = ()
        self._written: set[Buffer] = set()
        self._at_hand: set[Any] = set()  # the entries of the results that later members may use
        if isinstance(first, Alone | Contract):
            assert first.out is not None
            places = [first.out]
        else:
            places = _in_order(first, _places_of(first), ())
        self.lengths, self.reduced = places[0].shape, _reduced(first, places)
        self._accept(Member(first, places, False))

    def joined_by(self, statements: Sequence[Statement]) -> Group | None:
        first = self.first
        if isinstance(first, Alone) or len(self.members) + len(statements) > _MOST_MEMBERS:
            return None
        if isinstance(first, Contract) and first.vector_axis >= len(first.tile):
            return None  # Dot products come one at a time, too few to fill a vector.
        group = copy(self)
        return group if all(map(group._add, statements)) else None

    def _accept(self, member: Member) -> None:
        statement = member.statement
        self.members = [*self.members, member]
        if statement.out:
            self._written = self._written | {statement.out.buffer}
            if not (statement.updates and isinstance(statement, AddTo | Contract)):
                self._at_hand = self._at_hand | {where_in_loop(member.places[-1])}

    def _add(self, statement: Statement) -> bool:
        if isinstance(statement, Alone | Contract):
            return False
        if any(x.buffer in self._written for x in statement.tables):
            return False
        places, size = _places_of(statement), prod(self.lengths)
        is_for_rows = places[0].size != size
        if is_for_rows and (
            isinstance(statement, Reduce) or places[0].size != prod(self._shape(True))
        ):
            return False

        handed_over = [i for i, x in enumerate(statement.inputs) if x.buffer in self._written]
        places = _in_order(statement, places, handed_over)
        pieces = _split(self._shape(is_for_rows), places[0].shape)
        if pieces is None or not self._refine(pieces, places[0].shape[-1], is_for_rows):
            return False
        places = [x.split(self._shape(is_for_rows)) for x in places]
        if any(where_in_loop(places[i]) not in self._at_hand for i in handed_over):
            return False
        if isinstance(statement, Reduce):
            reduced = _reduced(statement, places)
            if isinstance(self.first, Contract) or (any(self.reduced) and reduced != self.reduced):
                return False
            self.reduced = reduced
        self._accept(Member(statement, places, is_for_rows))
        return True

    def _shape(self, is_for_rows: bool) -> Shape:
        pairs = zip(self.lengths, self.reduced, strict=True)
        return tuple([1 if is_for_rows and is_reduced else n for n, is_reduced in pairs])

    def _refine(self, pieces: list[Shape], inner: int, is_for_rows: bool) -> bool:
        """Split each axis into these pieces, unless that would make the loops much slower."""
        if is_for_rows:
            axes = zip(pieces, self.lengths, self.reduced, strict=True)
            pieces = [(n,) if is_reduced else parts for parts, n, is_reduced in axes]
        elif pieces[-1][-1] < min(_SHORT, max(inner, self.lengths[-1])):
            return False
        if all(len(parts) == 1 for parts in pieces):
            return True
        if isinstance(self.first, Contract):
            return False
        self.reduced = tuple(
            x for x, parts in zip(self.reduced, pieces, strict=True) for _ in parts
        )
        self.lengths = tuple(n for parts in pieces for n in parts)
        members, self.members, self._at_hand = self.members, [], set()
        for member in members:
            shape = self._shape(member.is_for_rows)
            self._accept(member._replace(places=[x.split(shape) for x in member.places]))
        return True


def fuse(statements: Sequence[Statement]) -> list[Group]:
    """The groups, in an order in which they can run.

    First a statement looks only nearby. Otherwise parts of the backward pass would move up into the
    forward pass, and have to be stored until their turn. Then whole groups join, however far apart.
    """
    groups = _grouped([[statement] for statement in statements], _NEARBY)
    return _grouped(groups, len(groups))


def _grouped(units: Sequence[Group | list[Statement]], reach: int) -> list[Group]:
    groups: list[Group] = []
    writer: dict[Buffer, int] = {}  # the last group that writes to each buffer
    user: dict[Buffer, int] = {}  # the last that goes through its entries, or writes them
    for unit in units:
        statements = [x.statement for x in unit.members] if isinstance(unit, Group) else unit
        read = [x for statement in statements for x in (*statement.inputs, *statement.tables)]
        outs = [(x.out.buffer, x.updates) for x in statements if x.out]
        waits = [writer.get(x.buffer, 0) for x in read]
        waits += [writer.get(buffer, -1) + 1 for buffer, updates in outs if updates]
        earliest = max(0, len(groups) - reach, *waits)

        shared = [x.buffer for x in read if not x.is_broadcast]
        related = {writer.get(x.buffer, -1) for x in read} | {user.get(x, -1) for x in shared}
        for i in sorted(related):
            if i >= earliest and (joined := groups[i].joined_by(statements)):
                groups[i] = joined
                break
        else:
            i = len(groups)
            groups.append(unit if isinstance(unit, Group) else Group(unit[0]))
        for buffer, _ in outs:
            writer[buffer] = max(i, writer.get(buffer, 0))
        for buffer in shared:
            user[buffer] = max(i, user.get(buffer, 0))
    return groups


def _places_of(statement: Statement) -> list[Place]:
    return [*statement.inputs, *statement.tables, *([statement.out] if statement.out else [])]


def where_in_loop(x: Place) -> Any:
    """Equal for two places that are at the same entry in each turn of the loop."""
    return x.buffer, x.start, x.steps


def _in_order(statement: Statement, places: list[Place], handed_over: Sequence[int]) -> list[Place]:
    """The places with their axes merged, and in the order in which one of them lies in memory."""
    own = places if isinstance(statement, Reduce | AddTo) else places[-1:]
    leads = [*[places[i] for i in handed_over], *own]
    order = next((x for x in leads if not x.is_broadcast), own[0]).order
    places = [x.permuted(order) for x in places]
    shape = merged_shape(places)
    return [x.split(shape) for x in places]


def _reduced(statement: Statement, places: Sequence[Place]) -> tuple[bool, ...]:
    return tuple([isinstance(statement, Reduce) and not step for step in places[-1].steps])


def _split(lengths: Shape, others: Shape) -> list[Shape] | None:
    """How to split each of the lengths, so that the other lengths are made of whole pieces too."""
    cuts = [*accumulate(lengths, mul, initial=1)]
    every = sorted({*cuts, *accumulate(others, mul)})
    if any(after % before for before, after in pairwise(every)):
        return None
    return [
        tuple([b // a for a, b in pairwise(every) if first <= a < last]) or (1,)
        for first, last in pairwise(cuts)
    ]
