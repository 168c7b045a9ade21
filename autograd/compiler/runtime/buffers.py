"""After a replay, leave in each buffer what eager code would have left there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.runtime.results import numbers_reader, reader
from chalkgrad.autograd.compiler.trace.recording import Recording
from chalkgrad.autograd.node import Array
from chalkgrad.autograd.transforms.trees import Tree, entries_of


class Buffers:
    """Some tensors are written to in place, and some variables are given a tensor.

    That may be a tensor that has another name, as in `self.previous = x`. The variable must then
    get that very object, since a later write to it reaches both names.
    """

    def __init__(self, recording: Recording, arrays: Mapping[Term, Array]) -> None:
        written = [x for x in recording.buffers if not x.variable]
        rebound = [x for x in recording.buffers if x.variable]
        self._written = [(x.tensor, numbers_reader(x.after, arrays[x.after])) for x in written]
        self._written_ids = {id(x.tensor) for x in written}
        self._keep_their_arrays = self._written_ids - recording.recorder.given_new_array
        self._variables = [x.variable for x in rebound if x.variable]
        outside = set(map(id, recording.outside.values()))
        self._outside = [x.new for x in rebound if id(x.new) in outside]

        # `publish` builds the same list from its own call. A plain entry is not a tensor there.
        arguments = recording.arguments
        pairs = zip(arguments.inputs, arguments.originals, strict=True)
        plain = {id(node) for (node, _, _), x in pairs if type(x) is not type(node)}
        given = [None if id(x) in plain else x for x in entries_of(arguments.stand_ins)]
        results = zip(entries_of(recording.output), recording.are_plain, strict=True)
        named = [*given, *[x.tensor for x in rebound], *self._outside]
        named += [None if is_plain else x for x, is_plain in results]
        self._sources = []
        for x in rebound:
            position = next((i for i, other in enumerate(named) if other is x.new), None)
            self._sources.append((position, reader(x.after, arrays[x.after])))
            named.append(x.new)

    def overlap(self, args: Sequence[Any]) -> bool:
        """Whether a write would change another input in the middle of an eager call."""
        if not self._written:
            return False
        inputs = entries_of(args) + [x.read() for x in self._variables]
        return not self._written_ids.isdisjoint(map(id, inputs))

    def publish(self, args: Sequence[Any], output: Tree) -> None:
        for tensor, read in self._written:
            if tensor._is_lent and id(tensor) in self._keep_their_arrays:
                tensor[...] = read()
            else:
                tensor._become_constant(read())
        if self._variables:
            named = [*entries_of(list(args)), *[x.read() for x in self._variables], *self._outside]
            named += entries_of(output)
            for variable, (position, read) in zip(self._variables, self._sources, strict=True):
                named.append(read() if position is None else named[position])
                variable.write(named[-1])
