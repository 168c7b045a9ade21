"""What the grids of an op hold after some step, and which of their cells are lit."""

from dataclasses import dataclass, field
from typing import NamedTuple

from chalkgrad.autograd.node import Array
from chalkgrad.autograd.ops.entries import Index, Part
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.stepper.by_entry.arrays import GridArray
from chalkgrad.viz.stepper.by_entry.operation import Operation

RESULT = -1  # in place of an input's position


class Subject(NamedTuple):
    """What a grid shows: the values or the gradient of an input or of the result."""

    position: int
    is_gradient: bool = False

    def array(self, op: Operation) -> GridArray:
        return op.result if self.position == RESULT else op.inputs[self.position]

    def title(self, op: Operation, which: Index | None = None) -> Term:
        """The name of one of its grids, or of them all."""
        array = self.array(op)
        name = array.name
        if which is not None and any(length > 1 for length in array.shape[:-2]):
            name = array.written((*which, *map(range, array.shape[-2:])))
        name = notation.derivative(op.names[op.passes.root], name) if self.is_gradient else name
        return notation.transpose(name) if array.is_turned and len(array.shape) > 1 else name


@dataclass
class Moment:
    op: Operation
    entry: int  # Of an array with many grids, this entry's are in sight.
    computed: int  # how many entries of the result are known
    numbers: dict[Subject, Array] = field(default_factory=dict)  # of the arrays that have any yet
    lit: dict[Subject, Part] = field(default_factory=dict)
    target: Subject | None = None  # what the step writes to, from the other parts that are lit
    winner: Index | None = None
    is_update: bool = False

    def part(self, position: int) -> Part:
        """The part of an array that has to do with the entry."""
        op = self.op
        return op.index(self.entry) if position == RESULT else op.parts(self.entry)[position]

    def known(self, subject: Subject, which: Index) -> Array:
        """For each cell of a grid, whether it has its number."""
        array = subject.array(self.op)
        size = array.values.size if subject in self.numbers else 0
        return array.among_first(self.computed if subject == Subject(RESULT) else size, which)
