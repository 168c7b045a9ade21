"""One recording, ready to run: load a call's numbers, run the program, hand the results back."""

from __future__ import annotations

from collections.abc import MutableMapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.guards.variables import Variable
from chalkgrad.autograd.compiler.lowering.assembly import Assembly
from chalkgrad.autograd.compiler.lowering.memory import SharedArrays
from chalkgrad.autograd.compiler.runtime.banks import Banks, Floats
from chalkgrad.autograd.compiler.runtime.buffers import Buffers
from chalkgrad.autograd.compiler.runtime.inputs import ArrayInput, Input, Numbers, TensorInput
from chalkgrad.autograd.compiler.runtime.program import Program, addresses_of
from chalkgrad.autograd.compiler.runtime.results import block_gradients, tree_reader
from chalkgrad.autograd.compiler.runtime.views import Views
from chalkgrad.autograd.compiler.trace.recording import Recording
from chalkgrad.autograd.hooks import hooks_of
from chalkgrad.autograd.mode import current_mode
from chalkgrad.autograd.node import NO_GRADIENT, Array, Node
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.generators import Bookmark
from chalkgrad.autograd.transforms.trees import entries_of

DOES_NOT_FIT, FAILED = object(), object()


class Replay:
    """`run` takes a call's arguments, and gives the function's result or one of the two above."""

    def __init__(
        self, recording: Recording, shared: SharedArrays, banks: MutableMapping[object, Banks]
    ) -> None:
        self.guards = recording.guards()
        assembly = Assembly(recording, shared)
        self.listing, self._guards_hold = assembly.listing(), self.guards.test()
        self._program = program = Program(assembly.instructions, assembly.kept, assembly.between)
        self._generator = program.array(assembly.generator)
        self._with_grad, self._draws = current_mode().records, bool(recording.recorder.draws)
        self._link_inputs(recording, assembly)
        self._banks = banks.get(key := Banks.key(assembly.layout)) or Banks(
            assembly.layout, recording.training.stepped
        )
        banks[key] = self._banks
        self._link_training(recording, assembly)

        arrays = {term: program.array(place) for term, place in assembly.results.items()}
        results = {key: (term, arrays[term]) for key, term in recording.results.items()}
        self._read = tree_reader(recording.output, recording.are_plain, results)
        self._differentiable = recording.needs_grad if any(recording.needs_grad) else None
        self._sources = [x for x in recording.outside.values() if x._needs_grad]
        self._modes = recording.modes
        self._buffers = Buffers(recording, arrays) if recording.buffers else None
        self._views = Views(recording) or None

    def _link_inputs(self, recording: Recording, assembly: Assembly) -> None:
        program, terms = self._program, recording.recorder.inputs
        program.array(assembly.all_numbers)[list(assembly.constants)] = [
            *assembly.constants.values()
        ]
        self._numbers = Numbers(assembly.values, assembly.entries, program.array(assembly.numbers))

        self._loads = recording.arguments.loads
        sources = {id(node): source for node, _, source in recording.arguments.inputs}
        variables = {id(x.tensor): x.variable for x in recording.buffers if x.variable}
        self._outside: list[tuple[Input, Node]] = []
        self._carried: list[tuple[Input, Any]] = []
        for term, node in recording.outside.items():
            if term in assembly.inputs and id(node) in variables:
                self._carried.append((TensorInput(node), variables[id(node)]))
                sources[id(node)] = self._carried[-1][0]
            elif term in assembly.inputs:
                self._outside.append((TensorInput(node), node))
                sources[id(node)] = self._outside[-1][0]
        for term, leaf in recording.recorder.gradients.earlier.items():
            if term in assembly.inputs:
                sources[id(terms[term])] = source = ArrayInput(leaf._grad)
                self._carried.append((source, Variable.of(leaf, "_grad", True, "a gradient")))
        for term, place in assembly.inputs.items():
            sources[id(terms[term])].target = place.buffer.shared or program.array(place)

    def _link_training(self, recording: Recording, assembly: Assembly) -> None:
        program, training = self._program, recording.training
        gradients = recording.recorder.gradients
        self._floats = assembly.new_numbers and Floats(
            assembly.trained_values, assembly.state, program.array(assembly.new_numbers)
        )
        self._cleared, self._reached = training.cleared, gradients.reached
        given = {id(node): source for node, _, source in recording.arguments.inputs}
        for node, _, source in recording.arguments.inputs:
            source.gets_gradient = node in gradients.reached
        self._other_gradients = [
            (given.get(id(leaf), leaf), program.array(assembly.results[x]), leaf in gradients.added)
            for leaf, x in training.other_gradients
        ]
        self.has_loss = recording.has_loss
        needs_python = gradients.added or gradients.earlier or recording.buffers or self._draws
        self._can_repeat = program.can_repeat and self.has_loss and not needs_python

    def run(self, args: Sequence[Any]) -> Any:
        if not self._load(args):
            return DOES_NOT_FIT
        if self._buffers and self._buffers.overlap(args):
            return FAILED
        if self._draws:
            bookmark = Bookmark()
            self._generator[:] = addresses_of(bookmark.bits)
        try:
            went_well = self._program.run(self._banks.now, self._banks.following)
        except Exception:  # The eager run that comes next raises it, from the user's own line.
            went_well = False
        if not went_well:
            if self._draws:
                bookmark.rewind()
            return FAILED
        self._publish()
        output = self._read()
        bases = self._views.before(args) if self._views else ()
        if self._buffers:
            self._buffers.publish(args, output)
        if self._differentiable:
            given = [x for x in entries_of(list(args)) if isinstance(x, Node) and x._needs_grad]
            block_gradients(output, self._differentiable, given + self._sources)
        if self._views:
            self._views.link(bases, output)
        return output

    def repeat(self, args: Sequence[Any], losses: Array) -> bool:
        """Take a step for each entry of `losses` and fill it in, or else change nothing."""
        run = partial(self._program.repeat, losses=losses)
        if not (self._can_repeat and self._load(args) and self._banks.repeat(run, len(losses))):
            return False
        self._publish()
        return True

    def _load(self, args: Sequence[Any]) -> bool:
        loads = self._loads
        if len(args) != len(loads) or current_mode().records is not self._with_grad:
            return False
        for i, arg in enumerate(args):
            if not loads[i](arg):
                return False
        for source, tensor in self._outside:
            if not source.load(tensor):
                return False
        for source, variable in self._carried:
            if not source.load(variable.read()):
                return False
        if hooks_of and any(hooks_of.get(leaf.serial) for leaf in self._reached):
            return False
        return self._guards_hold() and self._banks.load() and self._numbers.load()

    def _publish(self) -> None:
        self._banks.publish()
        if self._floats:
            self._floats.publish()
        for variable, mode in self._modes:
            variable.write(mode)
        for leaf in self._cleared:
            leaf._grad = NO_GRADIENT
        for holder, gradient, is_added in self._other_gradients:
            leaf = holder.latest if isinstance(holder, Input) else holder
            total = gradient + leaf._grad if is_added else gradient.copy()
            leaf._grad = np.asarray(total) if isinstance(leaf, Tensor) else float(total)
