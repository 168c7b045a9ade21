"""Make a program of a recording: say where its inputs and results lie, and lower all between."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import float64
from chalkgrad.autograd.compiler.chance import Draw
from chalkgrad.autograd.compiler.fusion import fuse
from chalkgrad.autograd.compiler.instructions import Instruction, Writer
from chalkgrad.autograd.compiler.kernels import structural
from chalkgrad.autograd.compiler.listing import annotated
from chalkgrad.autograd.compiler.lowering import Lowering, stored_as
from chalkgrad.autograd.compiler.memory import Place, Region, padded
from chalkgrad.autograd.compiler.program import Program
from chalkgrad.autograd.compiler.recording import Recording
from chalkgrad.autograd.compiler.scalars import FEW
from chalkgrad.autograd.compiler.state import Layout
from chalkgrad.autograd.compiler.sums import join_sums
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value


class Assembly:
    """A recording's `program`, and the places by which numbers go in and out of it.

    inputs       the place of each node that is loaded by itself
    values       the Values from outside, which are loaded together
    entries      likewise each dictionary entry that is a number: learning rates and state
    numbers      the place of those two, in that order
    new_numbers  the place of what `state.Floats` publishes
    results      the place of each node that the function returns
    """

    def __init__(self, recording: Recording) -> None:
        self._recording, self._terms = recording, recording.terms
        recorder, training = recording.recorder, recording.training
        self._updates = training.updates if training else []
        self._of_values = [x for x in self._updates if not isinstance(x.parameter, Tensor)]
        self._must_be_finite = [*recorder.differentiated, *recording.results]
        roots = [self._terms[x] for x in recording.roots]
        results = fuse(join_sums(self._terms, roots), roots)

        self._lowering = Lowering(most_scalars=len(self._terms) + len(results))
        self._writer = self._lowering.writer
        self.layout = Layout([], [])
        self._destinations: list[tuple[Operand, Place]] = []
        self._notes: list[str] = []  # for the listing
        self._place_state()
        self._place_inputs()
        for draw in recorder.draws.made:
            self._draw(draw)
        for term in results:
            self._lowering.lower(term)

        self._check(structural.all_true, recorder.assumptions, "assume {}")
        gradients = [update.gradient for update in self._updates]
        self._check(structural.all_finite, self._must_be_finite + gradients, "check {} is finite")
        self.results = {node: self._in_scratch(self._place(node)) for node in recording.results}
        others = training.other_gradients.items() if training else ()
        self.other_gradients = {leaf: self._in_scratch(self._place(g)) for leaf, g in others}
        self.new_numbers = self._gather_new_numbers()
        self._finish()

    def _place(self, x: Operand) -> Place:
        return self._lowering.place(self._terms[x])

    def _in_scratch(self, x: Place) -> Place:
        if x.buffer.region is Region.SCRATCH:
            return x
        return self._writer.copy(x, self._writer.new(x.shape, x.dtype))

    def _in_bank(self, name: str, like: Node) -> tuple[Place, Place]:
        """Room for an array in the bank that a step reads, and the same in the one it writes."""
        now, following = (Place.new(name, like.shape, like._data.dtype, True) for _ in range(2))
        now.buffer.region, following.buffer.region = Region.NOW, Region.FOLLOWING
        now.buffer.offset = following.buffer.offset = self.layout.size
        self.layout.size += padded(now.buffer.size)
        return now, following

    def _carry(self, name: str, before: Node, after: Operand) -> Place:
        now, following = self._in_bank(name, before)
        self._lowering.places[self._terms[before]] = now
        self._destinations.append((after, following))
        return now

    def _place_state(self) -> None:
        self.state: list[tuple[dict[str, Any], str]] = []
        self._float_state: list[tuple[Node, Operand]] = []
        for update in self._updates:
            p, name = update.parameter, self._recording.names[update.parameter]
            if isinstance(p, Tensor):
                _, gradient = self._in_bank(f"{name}.grad", p)
                self._destinations.append((update.gradient, gradient))
                self.layout.parameters.append((p, self._carry(name, p, update.updated), gradient))
            for key, node in update.before.items():
                if isinstance(node, Tensor):
                    place = self._carry(f"{name}.{key}", node, update.after[key])
                    self.layout.state.append((update.state, key, place))
                else:
                    self.state.append((update.state, key))
                    self._float_state.append((node, update.after[key]))

    def _place_inputs(self) -> None:
        recording, terms, places = self._recording, self._terms, self._lowering.places
        self.trained_values = [update.parameter for update in self._of_values]
        trained = set(self.trained_values)
        fixed = [x for x in recording.outside if isinstance(x, Value) and x not in trained]
        self.values = [*fixed, *self.trained_values]
        self.entries = list(self.state)
        together = [*self.values, *[node for node, _ in self._float_state]]
        if training := recording.training:
            for group, rate in zip(training.optimizer.param_groups, training.rates, strict=True):
                if rate in terms.inputs:
                    self.entries.append((group, "lr"))
                    together.append(rate)
        scalars, names = self._lowering.scalars, recording.names
        self.numbers = scalars.reserve([terms[x] for x in together], [names[x] for x in together])

        self.inputs: dict[Node, Place] = {}
        tensors = [x for x in recording.outside if isinstance(x, Tensor)]
        for node in [source.node for source, _ in recording.arguments.inputs] + tensors:
            term = terms.inputs.get(node)
            if term is None or term in places:
                continue
            if isinstance(node, Tensor):
                place = Place.new(recording.names[node], node.shape, stored_as(term.dtype), True)
                self.inputs[node] = places[term] = place
            else:
                scalars.reserve([term], [names[node]])
                self.inputs[node] = self._lowering.place(term)

    def _draw(self, draw: Draw) -> None:
        term = self._terms[draw.node]
        out = self._lowering.places[term] = self._writer.new(term.shape, stored_as(term.dtype))
        again = draw.again
        self._writer.numpy(lambda out: out.__setitem__(..., again()), [out], f"{draw.method}()")

    def _check(self, loop: Any, nodes: Sequence[Operand], text: str) -> None:
        terms = dict.fromkeys(self._terms[x] for x in nodes)
        numbers = [x for x in terms if x.is_number]
        places = [self._lowering.place(x) for x in terms if not x.is_number]
        for place in places + ([self._lowering.scalars.gather(numbers)] if numbers else []):
            if place.dtype.kind == "f":
                self._writer.check(loop, place, text.format(place.name))

    def _gather_new_numbers(self) -> Place | None:
        names, scalars = self._recording.names, self._lowering.scalars
        new = [(names[x.parameter], x.updated) for x in self._of_values]
        new += [(names[before], after) for before, after in self._float_state]
        new += [(f"{names[x.parameter]}.grad", x.gradient) for x in self._of_values]
        if not new:
            return None
        place = scalars.gather([self._terms[x] for _, x in new])
        if len(new) > FEW:
            self._notes.append(f"the Values, their gradients and their state ← {place.name}")
        else:
            self._notes += [f"{name} ← {self._place(x).name}" for name, x in new]
        return place

    def _finish(self) -> None:
        scalars = self._lowering.scalars
        kept = [*self.inputs.values(), *self.results.values(), scalars.whole]
        kept += self.other_gradients.values()
        kept += [self.new_numbers] if self.new_numbers else []
        for place in kept:
            place.buffer.is_kept = True
        for x, destination in self._destinations:
            self._deliver(self._place(x), destination)
        self.program = Program(self._writer.instructions, kept, self._between_steps())
        numbers = self.program.array(scalars.whole)
        numbers[list(scalars.constants)] = list(scalars.constants.values())

    def _between_steps(self) -> list[Instruction]:
        """Note the loss, and move the new numbers to where the next step reads them."""
        writer = Writer()
        if self._recording.training:
            log = Place.new("losses", (), float64)
            log.buffer.region = Region.LOG
            writer.copy(self.results[self._recording.results[0]].view(np.squeeze), log)
        if self.new_numbers:
            start = len(self.values) - len(self.trained_values)
            n = len(self.trained_values) + len(self.state)
            writer.copy(
                self.new_numbers.view(lambda x: x[:n]),
                self.numbers.view(lambda x: x[start : start + n]),
            )
        return writer.instructions

    def listing(self) -> list[str]:
        given = [*self.inputs.values(), *[place for _, place, _ in self.layout.parameters]]
        lines = [annotated(f"given {place.name}", place) for place in given if place.shape]
        lines += [line for step in self._writer.instructions for line in step.lines] + self._notes
        return [*lines, f"return {', '.join(place.name for place in self.results.values())}"]

    def _deliver(self, result: Place, destination: Place) -> None:
        """Have the result computed right at its destination if possible, or else copied there."""
        if result.is_in_columns:  # Often the update has already turned it.
            result = self._writer.packed(result)
        buffer, target = result.buffer, destination.buffer
        is_alike = (result.shape, result.dtype) == (destination.shape, destination.dtype)
        if is_alike and result.is_packed and buffer.size == target.size and not buffer.is_kept:
            buffer.region, buffer.offset, buffer.is_kept = target.region, target.offset, True
            self._notes.append(f"{destination.name} ← {result.name}")
        else:
            self._writer.copy(result, destination)
