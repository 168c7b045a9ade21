"""Make a program of a recording: say where its inputs and results lie, and lower all between."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from chalkgrad.autograd.arrays import float64
from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.lowering.bodies import instructions_for
from chalkgrad.autograd.compiler.lowering.listing import annotated, bracketed
from chalkgrad.autograd.compiler.lowering.memory import Region, SharedArrays, padded
from chalkgrad.autograd.compiler.lowering.places import Place
from chalkgrad.autograd.compiler.lowering.scalars import FEW
from chalkgrad.autograd.compiler.lowering.statements import Instruction
from chalkgrad.autograd.compiler.lowering.terms import Lowering
from chalkgrad.autograd.compiler.lowering.writer import Writer, is_true
from chalkgrad.autograd.compiler.passes.sums import join_sums
from chalkgrad.autograd.compiler.trace.recording import Recording


@dataclass(slots=True)
class BankLayout:
    """Where the arrays of a training step lie in a bank."""

    parameters: list[tuple[Any, Place, Place]]  # a tensor, its entries and its gradient
    state: list[tuple[dict[str, Any], str, Place]]
    size: int = 0


class Assembly:
    """A recording's `instructions`, and the places by which numbers go in and out of them.

    inputs       the place of each input term that is loaded by itself
    values       the Values from outside, which are loaded together
    entries      likewise each dictionary entry that is a number: learning rates and state
    numbers      the place of those two, in that order
    new_numbers  the place of what `banks.Floats` publishes
    results      the place of each term that a replay reads: outputs, buffers and other gradients
    kept         all the places that a replay reads or writes
    between      the instructions that lead from one training step to the next
    """

    def __init__(self, recording: Recording, shared: SharedArrays) -> None:
        self._recording, self._shared = recording, shared
        recorder, training = recording.recorder, recording.training
        self._updates = training.updates if training else []
        self._of_values = [x for x in self._updates if x.before.is_number]
        outputs = [*recording.results.values(), *[x.after for x in recording.buffers]]
        others = [term for _, term in training.other_gradients] if training else []
        must_be_finite = [*recorder.roots, *outputs, *[x.gradient for x in self._updates]]

        roots = [*must_be_finite, *others, *recorder.assumptions, *recorder.must_run]
        roots += recorder.draws
        for update in self._updates:
            roots += [update.after, *[after for _, after in update.state_terms.values()]]
        terms = join_sums(recorder.builder, roots)
        self._used = {*roots, *[x for term in terms for x in term.inputs]}
        self._names = self._name_inputs()

        self._lowering = Lowering(terms)
        self._writer = self._lowering.writer
        self.layout = BankLayout([], [])
        self._destinations: list[tuple[Term, Place]] = []
        self._notes: list[str] = []  # for the listing
        self._place_state()
        self._place_inputs()
        delivered = {term for term, _ in self._destinations}
        for term in terms:
            self._lowering.lower(term)
            if term in delivered and term.shape:  # Turned once, it suits the update and the bank.
                self._lowering.places[term] = self._writer.packed(self._lowering.place(term))

        self._check(is_true, recorder.assumptions, "assume {}")
        self._check(math.isfinite, must_be_finite, "check {} is finite")
        self.results = {term: self._in_scratch(term) for term in dict.fromkeys(outputs + others)}
        self.new_numbers = self._gather_new_numbers()
        self._finish()

    def _name_inputs(self) -> dict[Term, str]:
        recording, training = self._recording, self._recording.training
        given = {id(node): name for node, name, _ in recording.arguments.inputs}
        names = {
            term: given.get(id(node)) or recording.name_of(node) or f"input{i}"
            for i, (term, node) in enumerate(recording.recorder.inputs.items())
        }
        for update in self._updates:
            state = update.state_terms.items()
            names |= {before: f"{names[update.before]}.{key}" for key, (before, _) in state}
        scheduled = training.scheduled if training else {}
        return names | {term: name for term, (name, _, _) in scheduled.items()}

    def _in_scratch(self, term: Term) -> Place:
        x = self._lowering.place(term)
        if x.buffer.region is Region.SCRATCH:
            return x
        return self._writer.copy(x, self._writer.new(x.shape, x.dtype))

    def _in_bank(self, name: str, like: Term) -> tuple[Place, Place]:
        """Room for an array in the bank that a step reads, and the same in the one it writes."""
        now, following = (Place.new(name, like.shape, like.dtype, is_kept=True) for _ in range(2))
        now.buffer.region, following.buffer.region = Region.NOW, Region.FOLLOWING
        now.buffer.offset = following.buffer.offset = self.layout.size
        self.layout.size += padded(now.buffer.size)
        return now, following

    def _carry(self, before: Term, after: Term) -> Place:
        now, following = self._in_bank(self._names[before], before)
        self._lowering.places[before] = now
        self._destinations.append((after, following))
        return now

    def _place_state(self) -> None:
        self.state: list[tuple[dict[str, Any], str]] = []
        self._float_state: list[tuple[Term, Term]] = []
        for update in self._updates:
            if not update.before.is_number:
                _, gradient = self._in_bank(f"{self._names[update.before]}.grad", update.before)
                self._destinations.append((update.gradient, gradient))
                place = self._carry(update.before, update.after)
                self.layout.parameters.append((update.parameter, place, gradient))
            for key, (before, after) in update.state_terms.items():
                if before.is_number:
                    self.state.append((update.state, key))
                    self._float_state.append((before, after))
                else:
                    self.layout.state.append((update.state, key, self._carry(before, after)))

    def _place_inputs(self) -> None:
        recording, places, scalars = self._recording, self._lowering.places, self._lowering.scalars
        outside = {term: x for term, x in recording.outside.items() if term in self._used}
        trained = {update.before: update.parameter for update in self._of_values}
        values = {t: x for t, x in outside.items() if t.is_number and t not in trained} | trained
        self.values, self.trained_values = list(values.values()), list(trained.values())
        self.entries = list(self.state)
        together = [*values, *[before for before, _ in self._float_state]]
        if training := recording.training:
            self.entries += [(holder, key) for _, holder, key in training.scheduled.values()]
            together += training.scheduled
        self.numbers = scalars.reserve(together, [self._names[term] for term in together])

        self.inputs: dict[Term, Place] = {}
        given = {id(node) for node, _, _ in recording.arguments.inputs}
        for term, node in recording.recorder.inputs.items():
            name, is_given = self._names[term], id(node) in given
            if term.is_number and is_given and term in self._used:
                scalars.reserve([term], [name])
                self.inputs[term] = self._lowering.place(term)
            elif not term.is_number and term not in places and (term in self._used or not is_given):
                owner = name if is_given else id(node)
                self.inputs[term] = places[term] = Place.new(name, term.shape, term.dtype)
                self._shared.share(places[term].buffer, owner, term.shape)

    def _check(self, holds: Callable[..., Any], terms: Sequence[Term], text: str) -> None:
        terms = list(dict.fromkeys(terms))
        numbers = [x for x in terms if x.is_number]
        places = [self._lowering.place(x) for x in terms if not x.is_number]
        for place in places + ([self._lowering.scalars.gather(numbers)] if numbers else []):
            if place.dtype.kind == "f" or holds is is_true:
                self._writer.check(holds, place, text.format(place.name))

    def _gather_new_numbers(self) -> Place | None:
        names = self._names
        new = [(names[x.before], x.after) for x in self._of_values]
        new += [(names[before], after) for before, after in self._float_state]
        new += [(f"{names[x.before]}.grad", x.gradient) for x in self._of_values]
        if not new:
            return None
        place = self._lowering.scalars.gather([term for _, term in new])
        if len(new) > FEW:
            self._notes.append(f"the Values, their gradients and their state ← {place.name}")
        else:
            self._notes += [f"{name} ← {self._lowering.place(x).name}" for name, x in new]
        return place

    def _finish(self) -> None:
        scalars = self._lowering.scalars
        self.kept = [*self.inputs.values(), *self.results.values(), scalars.whole]
        self.generator = self._writer.generator
        self.kept += [self.generator, self.new_numbers] if self.new_numbers else [self.generator]
        for place in self.kept:
            place.buffer.is_kept = True
        for term, destination in self._destinations:
            self._deliver(self._lowering.place(term), destination)
        self.instructions = instructions_for(self._writer.statements)
        self.between = self._between_steps()
        self.all_numbers, self.constants = scalars.whole, scalars.constants

    def _between_steps(self) -> list[Instruction]:
        """Note the loss, and move the new numbers to where the next step reads them."""
        writer = Writer()
        if self._recording.has_loss:
            log = Place.new("losses", (), float64, is_kept=True)
            log.buffer.region = Region.LOG
            loss = next(iter(self.results.values()))
            writer.copy(loss.split(()), log)
        if self.new_numbers:
            start = len(self.values) - len(self.trained_values)
            n = len(self.trained_values) + len(self.state)
            writer.copy(self.new_numbers.part(slice(n)), self.numbers.part(slice(start, start + n)))
        return instructions_for(writer.statements)

    def listing(self) -> list[str]:
        recording = self._recording
        given = [*self.inputs.values(), *[place for _, place, _ in self.layout.parameters]]
        loops: list[Sequence[str]]
        loops = [[annotated(f"given {place.name}", place)] for place in given if place.shape]
        loops += [step.lines for step in self.instructions]
        lines = list(self._notes)
        for buffer in recording.buffers:
            name = recording.name_of(buffer.tensor) or "a buffer"
            lines.append(f"{name} ← {self.results[buffer.after].name}")
        outputs = [self.results[term].name for term in recording.results.values()]
        loops += [[line] for line in [*lines, f"return {', '.join(outputs)}"]]
        return [line for loop in loops for line in bracketed(loop)]

    def _deliver(self, result: Place, destination: Place) -> None:
        """Have the result computed right at its destination if possible, or else copied there."""
        buffer, target = result.buffer, destination.buffer
        is_alike = (result.shape, result.dtype) == (destination.shape, destination.dtype)
        if is_alike and result.is_packed and buffer.size == target.size and not buffer.is_kept:
            buffer.region, buffer.offset, buffer.is_kept = target.region, target.offset, True
            self._notes.append(f"{destination.name} ← {result.name}")
        else:
            self._writer.copy(result, destination)
