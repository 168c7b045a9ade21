"""One recording, ready to run: load a call's numbers, run the program, hand the results back."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from chalkgrad.autograd import randomness
from chalkgrad.autograd.compiler.assembly import Assembly
from chalkgrad.autograd.compiler.inputs import Input, Numbers, TensorInput
from chalkgrad.autograd.compiler.recording import Recording
from chalkgrad.autograd.compiler.results import block_gradients, reader, tree_reader
from chalkgrad.autograd.compiler.state import Banks, Floats
from chalkgrad.autograd.node import NOT_YET, Array, Node
from chalkgrad.autograd.recording import is_grad_enabled
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tracing import entries_of

DOES_NOT_FIT, FAILED = object(), object()


class Replay:
    """`run` takes a call's arguments, and gives the function's result or one of the two above."""

    def __init__(self, recording: Recording) -> None:
        assembly = Assembly(recording)
        program, training = assembly.program, recording.training
        self.guards, self.listing = recording.guards, assembly.listing()
        self._program, self._guards_hold = program, self.guards.test()
        self._with_grad, self._draws = is_grad_enabled(), bool(recording.recorder.draws.made)

        self._loads = recording.arguments.loads
        self._outside = [TensorInput(x, x) for x in recording.outside if x in assembly.inputs]
        for source in [*self._outside, *[source for source, _ in recording.arguments.inputs]]:
            if source.node in assembly.inputs:
                source.entries = program.array(assembly.inputs[source.node])
        self._numbers = Numbers(assembly.values, assembly.entries, program.array(assembly.numbers))

        self._banks, self._floats = Banks(assembly.layout), None
        if assembly.new_numbers:
            new_numbers = program.array(assembly.new_numbers)
            self._floats = Floats(assembly.trained_values, assembly.state, new_numbers)
        holders = {source.node: source for source, _ in recording.arguments.inputs}
        self._other_gradients = [
            (holders.get(leaf) or Input(leaf, leaf), program.array(place))
            for leaf, place in assembly.other_gradients.items()
        ]
        self._unreached: Sequence[Any] = training.unreached if training else ()

        given = recording.recorder.given
        readers = {
            node: reader(node, program.array(place), recording.is_plain(node), node in given)
            for node, place in assembly.results.items()
        }
        self._read = tree_reader(recording.output, readers)
        flags = [
            isinstance(x, Node) and recording.needs_grad(x) for x in entries_of(recording.output)
        ]
        self._differentiable = flags if any(flags) else None
        self._sources = [x for x in recording.outside if x._needs_grad]
        recording.recorder.finish()

    def run(self, args: Sequence[Any]) -> Any:
        if not self._load(args):
            return DOES_NOT_FIT
        if self._draws:
            generator = randomness.generator().bit_generator
            before = generator.state
        try:
            went_well = self._program.run(self._banks.now, self._banks.following)
        except Exception:  # The eager run that comes next raises it, from the user's own line.
            went_well = False
        if not went_well:
            if self._draws:
                generator.state = before
            return FAILED
        self._publish()
        output = self._read()
        if self._differentiable:
            given = [x for x in entries_of(list(args)) if isinstance(x, Node) and x._needs_grad]
            block_gradients(output, self._differentiable, given + self._sources)
        return output

    def repeat(self, args: Sequence[Any], losses: Array) -> bool:
        """Take a step for each entry of `losses` and fill it in, or else change nothing."""
        run = partial(self._program.repeat, losses=losses)
        can_repeat = self._program.can_repeat and not self._other_gradients
        if not (can_repeat and self._load(args) and self._banks.repeat(run, len(losses))):
            return False
        self._publish()
        return True

    def _load(self, args: Sequence[Any]) -> bool:
        loads = self._loads
        if len(args) != len(loads) or is_grad_enabled() is not self._with_grad:
            return False
        for i, arg in enumerate(args):
            if not loads[i](arg):
                return False
        for source in self._outside:
            if not source.load(source.node):
                return False
        return self._guards_hold() and self._banks.load() and self._numbers.load()

    def _publish(self) -> None:
        self._banks.publish()
        if self._floats:
            self._floats.publish()
        for module, mode in self.guards.modes:
            module.training = mode
        for parameter in self._unreached:
            parameter._grad = NOT_YET
        for source, gradient in self._other_gradients:  # No zero_grad clears these, so they add up.
            leaf = source.latest
            total = gradient + leaf._grad
            leaf._grad = np.asarray(total) if isinstance(leaf, Tensor) else float(total)
