"""Make a kernel of each group of statements. Only what is needed elsewhere is stored."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from chalkgrad.autograd.arrays import int64
from chalkgrad.autograd.compiler.kernels import lines
from chalkgrad.autograd.compiler.kernels.cursors import Operand
from chalkgrad.autograd.compiler.kernels.lines import Line
from chalkgrad.autograd.compiler.kernels.nests import Nest, Sweep, Total
from chalkgrad.autograd.compiler.kernels.processor import lanes_of
from chalkgrad.autograd.compiler.kernels.products import SUM, Product
from chalkgrad.autograd.compiler.lowering.fusion import Group, Member, fuse, where_in_loop
from chalkgrad.autograd.compiler.lowering.memory import Buffer
from chalkgrad.autograd.compiler.lowering.places import Place
from chalkgrad.autograd.compiler.lowering.statements import (
    AddTo,
    Alone,
    Contract,
    Gather,
    Instruction,
    Map,
    Reduce,
    Statement,
)


def instructions_for(statements: Sequence[Statement]) -> list[Instruction]:
    groups = fuse(statements)
    readers: dict[Buffer, set[Group]] = defaultdict(set)
    for group in groups:
        for statement, _, _ in group.members:
            for place in (*statement.inputs, *statement.tables):
                readers[place.buffer].add(group)
            if statement.out and statement.updates:
                readers[statement.out.buffer].add(group)

    def instruction(group: Group) -> Instruction:
        if isinstance(first := group.first, Alone):
            return Instruction(
                first.action, first.count, [*group.members[0].places, *first.tables], first.lines
            )
        body = _Body(group, lambda buffer: buffer.is_kept or bool(readers[buffer] - {group}))
        return body.instruction()

    return list(map(instruction, groups))


_START = 1  # the stage before the first sweep


def _is_for_rows(stage: int) -> bool:
    """Stages alternate: once for the row, a sweep along it, once for the row, and so on."""
    return stage % 2 == 1


class _Body:
    """A group's lines, sorted into stages.

    The stage after a sweep has that sweep's totals. A result that a later sweep needs has to wait
    in memory.
    """

    def __init__(self, group: Group, is_needed_elsewhere: Callable[[Buffer], bool]) -> None:
        self._group, self._is_needed_elsewhere = group, is_needed_elsewhere
        self._numbers = count()
        self._places: list[Place] = []
        self._operands: dict[Any, int] = {}
        self._lines: dict[int, list[Line]] = defaultdict(list)
        self._totals: dict[int, list[Total]] = defaultdict(list)
        self._results: dict[Any, tuple[int, int]] = {}  # the stage and the line of each place
        self._loaded: dict[Any, int] = {}
        self._stored: set[Any] = set()
        for member in group.members:
            self._add(member)

    def _operand(self, place: Place) -> int:
        if (key := where_in_loop(place)) not in self._operands:
            self._operands[key] = len(self._places)
            self._places.append(place)
        return self._operands[key]

    def _line(self, stage: int, action: Any, settings: tuple[Any, ...], *inputs: int) -> int:
        self._lines[stage].append(line := Line(next(self._numbers), action, settings, inputs))
        return line.number

    def _add(self, member: Member) -> None:
        statement, places, is_for_rows = member
        inputs, out = places[: len(statement.inputs)], places[-1]
        made = [self._results[key] for key in map(where_in_loop, inputs) if key in self._results]
        stage = max([_START, *[stage for stage, _ in made]])
        if _is_for_rows(stage) != is_for_rows:
            stage += 1
        numbers = [self._read(x, stage) for x in inputs]
        match statement:
            case Map(action=action, settings=settings):
                result = self._line(stage, action, settings, *numbers)
            case Gather():
                result = self._line(stage, lines.load, (self._operand(places[1]),), *numbers)
            case Reduce(combine=combine, start=start):
                total = Total(next(self._numbers), combine, start, *numbers)
                self._totals[stage].append(total)
                stage += 1
                result = self._line(stage, lines.convert, (out.dtype,), total.number)
            case Contract(tables=factors):
                self._places += factors
                result, numbers = SUM, [SUM]
        if isinstance(statement, AddTo | Contract) and statement.updates:
            self._line(stage, lines.add_to, (self._operand(out),), *numbers)
        elif statement.out:
            self._results[where_in_loop(out)] = stage, result
            if self._is_needed_elsewhere(out.buffer):
                self._store(out)

    def _store(self, place: Place) -> int:
        """Have a result stored, and return its operand."""
        stage, result = self._results[key := where_in_loop(place)]
        reduced = self._group.reduced
        if reduced[-1] and not self._is_needed_elsewhere(place.buffer):
            # Every row waits in the room of the first, which stays in the cache.
            steps = [step * along for step, along in zip(place.steps, reduced, strict=True)]
            place = place.view(place.shape, steps)
        if key not in self._stored:
            self._stored.add(key)
            self._line(stage, lines.store, (self._operand(place),), result)
        return self._operand(place)

    def _read(self, place: Place, stage: int) -> int:
        """The line that has the place's entry at this stage."""
        if is_made_here := (key := where_in_loop(place)) in self._results:
            made_at, result = self._results[key]
            if made_at == stage or _is_for_rows(made_at):  # It is still in a register.
                return result
        if (key, stage) not in self._loaded:
            if place.buffer.is_constant and not any(place.steps):
                bits = place.unbroadcast().constant().tobytes()
                line = self._line(stage, lines.number, (place.dtype, bits))
            else:
                operand = self._store(place) if is_made_here else self._operand(place)
                line = self._line(stage, lines.load, (operand,))
            self._loaded[key, stage] = line
        return self._loaded[key, stage]

    def instruction(self) -> Instruction:
        group, first, places = self._group, self._group.first, self._places
        listing = [line for member in group.members for line in member.statement.lines]
        if isinstance(first, Contract):
            lengths = first.tables[0].shape
            operands = [Operand(x.dtype, x.steps + (0,) * (len(lengths) - x.ndim)) for x in places]
            lanes, body = lanes_of(places[0].dtype), tuple(self._lines[_START + 1])
            kernel = Product(lengths, first.tile, first.vector_axis, lanes, tuple(operands), body)
            return Instruction(kernel, 0, places, listing)

        floats = [x.dtype for member in group.members for x in member.places if x.dtype.kind == "f"]
        sweeps = [
            Sweep(tuple(self._lines[i]), tuple(self._totals[i]), tuple(self._lines[i + 1]))
            for i in range(0, max(self._lines) + 1, 2)
        ]
        operands = [Operand(x.dtype, x.steps) for x in places]
        lanes = max(map(lanes_of, floats or [int64]))
        nest = Nest(group.lengths, group.reduced, lanes, tuple(operands), tuple(sweeps))
        return Instruction(*nest.with_count(), places, listing)
