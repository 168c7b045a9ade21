"""One recording, ready to run: load a call's numbers, run the program, hand the results back."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from chalkgrad.autograd import randomness
from chalkgrad.autograd.compiler.assembly import Assembly
from chalkgrad.autograd.compiler.inputs import Numbers, TensorInput
from chalkgrad.autograd.compiler.recording import Recording
from chalkgrad.autograd.compiler.results import block_gradients, reader, tree_reader
from chalkgrad.autograd.compiler.state import Banks, Floats
from chalkgrad.autograd.node import NOT_YET, Node
from chalkgrad.autograd.recording import is_grad_enabled
from chalkgrad.autograd.tracing import entries_of

DOES_NOT_FIT, FAILED = object(), object()


class Replay:
    """Call it with a call's arguments. It gives the function's result, or one of the two above."""

    def __init__(self, recording: Recording) -> None:
        assembly = Assembly(recording)
        program, training = assembly.program, recording.training
        self.guards, self.listing = recording.guards, assembly.listing()
        self._program, self._guards_hold = program, self.guards.test()
        self._with_grad, self._draws = is_grad_enabled(), bool(recording.recorder.draws.made)

        self._loads = recording.arguments.loads
        outside = [TensorInput(x, x) for x in recording.outside if x in assembly.inputs]
        self._outside = [partial(source.load, source.node) for source in outside]
        for source in [*outside, *[source for source, _ in recording.arguments.inputs]]:
            if source.node in assembly.inputs:
                source.entries = program.array(assembly.inputs[source.node])
        self._numbers = Numbers(assembly.values, assembly.entries, program.array(assembly.numbers))

        self._banks, self._floats = Banks(assembly.layout), None
        if assembly.new_numbers:
            new_numbers = program.array(assembly.new_numbers)
            self._floats = Floats(assembly.trained_values, assembly.state, new_numbers)
        self._unreached: Sequence[Any] = training.unreached if training else ()

        readers = {
            node: reader(
                node, program.array(place), not training and recording.recorder.is_plain(node)
            )
            for node, place in assembly.results.items()
        }
        self._read = tree_reader(recording.output, readers)
        flags = [
            isinstance(x, Node) and recording.needs_grad(x) for x in entries_of(recording.output)
        ]
        self._differentiable = flags if any(flags) else None
        self._sources = [x for x in recording.outside if x._needs_grad]
        recording.recorder.finish()

    def __call__(self, args: Sequence[Any]) -> Any:
        if len(args) != len(self._loads) or is_grad_enabled() is not self._with_grad:
            return DOES_NOT_FIT
        for load, arg in zip(self._loads, args):  # noqa: B905
            if not load(arg):
                return DOES_NOT_FIT
        for load_outside in self._outside:
            if not load_outside():
                return DOES_NOT_FIT
        banks = self._banks
        if not (self._guards_hold() and banks.load()):
            return DOES_NOT_FIT
        self._numbers.load()

        if self._draws:
            generator = randomness.generator().bit_generator
            before = generator.state
        try:
            went_well = self._program.run(banks.now, banks.following)
        except Exception:  # The eager run that comes next raises it, from the user's own line.
            went_well = False
        if not went_well:
            if self._draws:
                generator.state = before
            return FAILED

        banks.publish()
        if self._floats:
            self._floats.publish()
        for parameter in self._unreached:
            parameter._grad = NOT_YET
        output = self._read()
        if self._differentiable:
            given = [x for x in entries_of(list(args)) if isinstance(x, Node) and x._needs_grad]
            block_gradients(output, self._differentiable, given + self._sources)
        return output
