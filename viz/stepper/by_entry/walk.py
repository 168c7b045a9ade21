"""A walk with a step for each entry of each convolution, pooling and matrix product.

It follows the walk by edge. Each of those ops is taken apart in both passes, and the ops between
them stay single steps. What comes before the first counts as given.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chalkgrad.autograd.node import Node, read_only
from chalkgrad.viz.stepper.by_edge import EdgeWalk
from chalkgrad.viz.stepper.by_entry.moment import RESULT, Moment, Subject
from chalkgrad.viz.stepper.by_entry.operation import Operation
from chalkgrad.viz.stepper.by_entry.steps import EntryStep, WholeStep
from chalkgrad.viz.stepper.explanations import Explainer
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.passes import Passes
from chalkgrad.viz.stepper.step import Phase, Step
from chalkgrad.viz.stepper.updates import Update
from chalkgrad.viz.stepper.walk import Walk

if TYPE_CHECKING:
    from chalkgrad.viz.stepper.body import Body, Rooms
    from chalkgrad.viz.stepper.by_entry.frames import Frames
    from chalkgrad.viz.themes import Theme


class _Run(NamedTuple):
    """Steps in a row that stand for one op or edge of ``Passes``, or for all edges of one op."""

    start: int  # the step of ``Passes`` at which it starts
    op: Operation | None = None  # if it is taken apart
    positions: Sequence[int] = ()  # going backward, the inputs that each entry passes to in turn

    @property
    def length(self) -> int:
        return self.op.size * max(len(self.positions), 1) if self.op else 1


class _Place(NamedTuple):
    """How far the passes have come after some step."""

    run: _Run
    taken: int  # steps of that run
    done: int  # the last step of ``Passes`` that is complete


class EntryWalk(Walk):
    def __init__(self, explainer: Explainer, update: Update | None) -> None:
        passes, names = explainer.passes, explainer.names
        super().__init__(passes, names, update)
        self._edges = EdgeWalk(explainer, None, view=None, fold=True)
        self._ops: dict[Node, Operation] = {}
        self._hidden: dict[Node, Node] = {}  # each reshape that is looked through, with its input
        for node in _taken_apart(passes, names):  # Each is named before the next looks for names.
            op = self._ops[node] = Operation(node, passes, names)
            names.insist(op.results[-1], "YZHUVPQ")
            for chain in (*op.sources, op.results[::-1]):
                self._hidden.update(pairwise(chain))
        forward = list(self._forward_runs())
        self._runs = [*forward, *self._backward_runs()]
        self._firsts = [0, *accumulate(run.length for run in self._runs)]
        self._turn = self._firsts[len(forward)]

    def _forward_runs(self) -> Iterator[_Run]:
        results = self.passes.results
        first = next(step for step, node in enumerate(results) if node in self._ops)
        end = len(results)
        while not self.passes.goes_back and (op := results[end - 1].op) and op.only_moves:
            end -= 1  # With no loss to come, a last reshape has nothing to show.
        for step, node in enumerate(results[first:end], first):
            if node not in self._hidden:
                yield _Run(step, self._ops.get(node))

    def _backward_runs(self) -> Iterator[_Run]:
        edges = self.passes.edges
        for i, edge in enumerate(edges):
            step = len(self.passes.results) + i
            if edge.via is None or not (edge.via in self._ops or edge.via in self._hidden):
                yield _Run(step)
            elif edge.via in self._ops and edges[i - 1].via is not edge.via:
                op = self._ops[edge.via]
                own = [each for each in edges[i : i + len(op.sources)] if each.via is edge.via]
                yield _Run(step, op, [each.position for each in own])

    @cached_property
    def phases(self) -> Mapping[Phase, range]:
        return self.in_order(self._turn, self._firsts[-1] - self._turn)

    def _place(self, index: int) -> _Place:
        index = min(index, self._firsts[-1] - 1)  # The update comes after both passes.
        number = max(bisect_right(self._firsts, index) - 1, 0)
        run, taken = self._runs[number], index + 1 - self._firsts[number]
        if taken < run.length:
            return _Place(run, taken, run.start - 1)
        following = self._runs[number + 1 : number + 2]
        return _Place(run, taken, (following[0].start if following else len(self.passes)) - 1)

    def step(self, index: int) -> Step:
        if step := self.update_step(index):
            return step
        run, taken, _ = self._place(index)
        if run.op is None:
            return WholeStep(self.names, index, self._edges.step(run.start), self.gradient)
        entry, position = _entry_and_position(run, taken)
        return EntryStep(index, run.op, entry, position, self.gradient, self.moment)

    def is_computed(self, node: Node, index: int) -> bool:
        return self.passes.is_computed(node, self._place(index).done)

    @np.errstate(all="ignore")
    def gradient(self, node: Node, index: int) -> Any:
        run, taken, done = self._place(index)
        parts = [self.passes.gradient(node, done)]
        if run.op and taken < run.length:
            for turn, position in enumerate(run.positions):
                entries = len(range(turn, taken, len(run.positions)))
                if entries and run.op.sources[position][0] is node:
                    parts.append(run.op.contributions(entries, position))
        for reshaped, source in self._hidden.items():  # What reaches one reaches both at once.
            if source is node and self._passing_back.get(reshaped, -1) > done:
                parts.append(self.gradient(reshaped, index))
        parts = [part for part in parts if part is not None]
        if len(parts) == 1 and np.shape(parts[0]) == node.shape:
            return read_only(parts[0])
        return read_only(sum(np.reshape(part, node.shape) for part in parts)) if parts else None

    @cached_property
    def _passing_back(self) -> dict[Node | None, int]:
        """For each reshape that is looked through, the step of ``Passes`` for its edge."""
        edges = enumerate(self.passes.edges, len(self.passes.results))
        return {edge.via: step for step, edge in edges if edge.via in self._hidden}

    def moment(self, index: int) -> Moment:
        """The grids after a step: those of its own op, or else of the nearest."""
        run, taken, done = self._place(index)
        updated = self.updated(index)
        op = self._using(updated) if updated else run.op or self._nearest(run)
        computed = op.size if self.passes.is_computed(op.node, done) else 0
        is_past = computed and (index < self._turn or self._has_passed_back(op, done))
        moment = Moment(op, op.size - 1 if is_past else 0, computed)
        for subject in self.subjects(op):
            array = subject.array(op)
            if subject.is_gradient and array.node is not None:
                if (gradient := self.gradient(array.node, index)) is not None:
                    moment.numbers[subject] = np.reshape(gradient, array.shape)
            elif (
                subject.position == RESULT
                or array.node is None
                or self.is_computed(array.node, index)
            ):
                moment.numbers[subject] = array.values
        if self.update and updated:
            _show_update(moment, self.update, updated)
        elif run.op and taken:
            _light_entry(moment, *_entry_and_position(run, taken))
        elif taken:
            step = self._edges.step(run.start)
            for subject in moment.numbers:
                array = subject.array(op)
                if array.node is step.node and subject.is_gradient == (step.phase == "backward"):
                    moment.lit[subject] = tuple(map(range, array.shape))
        return moment

    def subjects(self, op: Operation) -> list[Subject]:
        """The values of the op's arrays, and the gradients that the walk comes to."""
        wanted = self._positions.get(op.node, ())
        gradients = [Subject(position, True) for position in (*wanted, RESULT)] if wanted else []
        return [*map(Subject, (*op.order, RESULT)), *gradients]

    @cached_property
    def _positions(self) -> dict[Node, Sequence[int]]:
        return {run.op.node: run.positions for run in self._runs if run.op and run.positions}

    def _has_passed_back(self, op: Operation, done: int) -> bool:
        return any(run.op is op and run.positions and run.start <= done for run in self._runs)

    def _using(self, parameters: Sequence[Node]) -> Operation:
        """The op that takes the last of these that any takes, or else the first op."""
        ops = list(self._ops.values())
        using = (op for x in parameters[::-1] for op in ops if any(x is a.node for a in op.inputs))
        return next(using, ops[0])

    def _nearest(self, whole: _Run) -> Operation:
        """The op that comes next if the step is about one of its arrays, and else the last one."""
        node = self._edges.step(whole.start).node
        last = [run.op for run in self._runs if run.op and run.start < whole.start][-1]
        coming = next((run.op for run in self._runs if run.op and run.start > whole.start), last)
        shown = [array.node for array in (*coming.inputs, coming.result)]
        return coming if any(node is other for other in shown) else last

    @cached_property
    def frames(self) -> "Frames":
        from chalkgrad.viz.stepper.by_entry.frames import Frames  # matplotlib is slow to load

        return Frames(self.subjects, self.update)

    def body(self, index: int, rooms: "Rooms", theme: "Theme") -> "Body":
        step = self.step(index) if index >= 0 else None
        return self.frames.body(self.moment(index), step, rooms, theme)


def _taken_apart(passes: Passes, names: StepNames) -> list[Node]:
    """The ops to take apart: those that take or give a node of ``wrt`` if any do, or else all."""
    nodes = [node for node in passes.results if node.op and node.op.entries]
    ops = [Operation(node, passes, names) for node in nodes]
    ops = [op for op in ops if op.size and all(np.size(x) for x in op.node.operands)]
    if not ops:
        raise ValueError(
            'by="entry" steps through a convolution, a pooling or a matrix product, but this result'
            " was not computed with one that has entries. Leave out by= to step through it op by op"
        )
    wrt = set(passes.wrt or ())
    chosen = [op for op in ops if any(map(wrt.intersection, (*op.sources, op.results)))]
    if wrt and not chosen and not passes.goes_back:
        raise ValueError(
            "with no loss, wrt only picks the op to step through, so it must be an input or the"
            " result of a convolution, a pooling or a matrix product"
        )
    return [op.node for op in chosen or ops]


def _entry_and_position(run: _Run, taken: int) -> tuple[int, int | None]:
    if not run.positions:
        return taken - 1, None
    entry, turn = divmod(taken - 1, len(run.positions))
    return entry, run.positions[turn]


def _show_update(moment: Moment, update: Update, updated: Sequence[Node]) -> None:
    """New numbers replace the old. What follows from them is empty until the new loss is found."""
    moment.is_update, is_over = True, len(updated) == len(update)
    for subject in list(moment.numbers):
        array = subject.array(moment.op)
        if subject.is_gradient and is_over:  # It belongs to the old numbers.
            del moment.numbers[subject]
        elif subject.is_gradient or array.node is None:
            continue
        elif is_over or any(array.node is node for node in updated):
            moment.numbers[subject] = np.reshape(update.new(array.node), array.shape)
            if array.node is updated[-1]:
                moment.lit[subject] = tuple(map(range, array.shape))
        elif array.node.op is not None and array.node.requires_grad:
            del moment.numbers[subject]


def _light_entry(moment: Moment, entry: int, position: int | None) -> None:
    """Light what the entry is made from or, going backward, what its gradient needs and reaches."""
    op = moment.op
    moment.entry, moment.winner = entry, op.winner(entry)
    if position is None:
        moment.computed, lit = entry + 1, [Subject(i) for i in (*op.order, RESULT)]
    else:
        # The winner is found among the values of the input itself.
        needed = position if op.entries.takes_largest else op.partner(position)
        values = [] if needed is None else [Subject(needed)]
        lit = [Subject(RESULT, True), *values, Subject(position, True)]
    moment.lit, moment.target = {each: moment.part(each.position) for each in lit}, lit[-1]
    for subject in lit if position is not None else ():
        if subject.position == 1:  # What lies over the padding takes no part in the backward pass.
            moment.lit[subject] = op.reached(entry, 1)
