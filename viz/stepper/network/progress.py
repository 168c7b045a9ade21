"""What a diagram says at one step: the numbers that are known by then, and what is lit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.ops.softmax import softmax_over
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.layout.schematic import Note, Tone
from chalkgrad.viz.stepper.network.layers import Entry, Source
from chalkgrad.viz.stepper.network.quantities import Quantities
from chalkgrad.viz.stepper.network.schedule import Task
from chalkgrad.viz.stepper.updates import Update
from chalkgrad.viz.views.networks.plan import BIAS


class NeuronNotes(NamedTuple):
    sum: Note  # z, unless the neuron has no activation
    value: Note
    gradient: Note  # δ, or the gradient of an input


class Progress:
    """The state after step ``index``. ``updated`` has the nodes that have new values by then."""

    def __init__(
        self,
        network: Quantities,
        tasks: Sequence[Task],
        index: int,
        update: Update | None,
        updated: Sequence[Node],
    ) -> None:
        self._network, self._tasks, self._index = network, tasks, index
        self._update, self._updated = update, set(updated)
        self._task = tasks[index] if 0 <= index < len(tasks) else None
        self._updating = updated[-1] if updated else None
        self.is_rerun = self._updating is network.root  # The last frame has the new forward pass.
        kind = self._task.kind if self._task else ""
        self.tone: Tone = "value" if kind in ("sum", "softmax", "loss") else "gradient"
        self.sends_back = kind in ("delta", "input")  # along the edges that are lit
        if updated:
            self.tone = "highlight"

    def at(self, index: int, updated: Sequence[Node] = ()) -> "Progress":
        return Progress(self._network, self._tasks, index, self._update, updated)

    def fullest(self) -> list["Progress"]:
        """The states whose texts are the widest, so that a layout can leave room for all."""
        end = len(self._tasks)
        updated = [self.at(end, self._update.nodes)] if self._update else []
        return [self.at(-1), self.at(end), *updated]

    def _is_done(self, kind: str, k: int, j: int) -> bool | None:
        """Whether a step has worked on this neuron yet. None if none ever does."""
        for index, task in enumerate(self._tasks):
            if (task.kind, task.layer) == (kind, k) and j in task.neurons:
                return index <= self._index
        return None

    def _note(self, sign: str, value: float, tone: Tone, is_done: bool | None = True) -> Note:
        if is_done is None:
            return Note()
        number = format_number(value, self._network.names.digits)
        return Note(sign + number, tone) if is_done else Note(sign + "?", "faint")

    def _new(self, entry: Entry) -> float:
        assert self._update is not None
        return float(np.ravel(self._update.new(entry.node))[entry.index])

    def _has_changed(self, entry: Entry) -> bool:
        """A parameter changes in its own step, and what is computed from one in the last."""
        if entry.node in self._updated:
            return True
        return self.is_rerun and self._new(entry) != self._network.value(entry)

    def _change(self, entry: Entry) -> Note:
        assert self._update is not None
        digits = self._network.names.digits
        # Enough digits to tell the new number from the old, where a few more will do that.
        old, new = self._network.value(entry), self._new(entry)
        if digits < self._update.digits(entry.node) and old != new:
            enough = range(digits, self._update.digits(entry.node) + 1)
            differ = (n for n in enough if format_number(old, n) != format_number(new, n))
            digits = next(differ, digits)
        return Note("→ " + format_number(new, digits), "highlight")

    def neuron(self, k: int, j: int) -> NeuronNotes:
        network, source = self._network, self._network.column(k)[j]
        gradient = Note()
        if isinstance(source, Entry) and (is_done := self._is_done("input", k, j)) is not None:
            gradient = self._note("∇ ", network.gradient(source), "gradient", is_done)
        if k == 0:
            if isinstance(source, Entry) and self._has_changed(source):
                gradient = self._change(source)
            return NeuronNotes(Note(), self._note("", network.value(source), "value"), gradient)
        layer, has_softmax = network.layer(k), network.has_softmax(k)
        z, a = network.value(layer.z[j]), network.output(k, j)[1]
        if self.is_rerun:
            z, a, gradient = self._new(layer.z[j]), self._new(layer.a[j]), Note()
            if has_softmax:
                a = softmax_over.forward(np.array([self._new(x) for x in layer.z]), (0,))[j]
        elif (is_done := self._is_done("delta", k, j)) is not None:
            gradient = self._note("$δ$ = ", network.gradient(layer.z[j]), "gradient", is_done)
        tone: Tone = "highlight" if self.is_rerun else "value"
        has_sum = self._is_done("sum", k, j)
        has_value = self._is_done("softmax", k, j) if has_softmax else has_sum
        total = Note()
        if has_softmax or layer.a[j] != layer.z[j]:
            total = self._note(f"{network.sum_sign(k, j).markup} = ", z, tone, has_sum)
        return NeuronNotes(total, self._note("", a, tone, has_value), gradient)

    def _step_of(self, k: int, i: int, weight: "Source | None") -> int | None:
        """The step that finds a weight's gradient."""
        for index, task in enumerate(self._tasks):
            is_among = task.is_whole and (task.layer, task.is_bias) == (k, i == BIAS)
            if task.kind == "weight" and (is_among or task.entry == weight):
                return index
        return None

    def weight_gradient(self, k: int, j: int, i: int) -> float | None:
        """An edge's gradient, if it is known by now."""
        weight = self._network.layer(k).weight(j, i)
        step = self._step_of(k, i, weight)
        if step is None or step > self._index or not isinstance(weight, Entry):
            return None
        return self._network.gradient(weight)

    def is_updated(self, k: int, j: int, i: int) -> bool:
        weight = self._network.layer(k).weight(j, i)
        return isinstance(weight, Entry) and self._has_changed(weight)

    def edge(self, k: int, j: int, i: int) -> tuple[Note, Note]:
        """The weight, and its gradient or else its new value."""
        weight = self._network.layer(k).weight(j, i)
        value = self._note("", self._network.value(weight), "ink")
        if isinstance(weight, Entry) and self._has_changed(weight):
            return value, self._change(weight)
        step = self._step_of(k, i, weight)
        if step is None or not isinstance(weight, Entry):
            return value, Note()
        is_done = step <= self._index
        return value, self._note("∇ ", self._network.gradient(weight), "gradient", is_done)

    def loss(self) -> tuple[Note, Note]:
        root = Entry(self._network.root)
        is_done = self._is_done("loss", self._network.depth, 0)
        value = self._note("", self._network.value(root), "value", is_done)
        return value, self._change(root) if self.is_rerun else Note()

    def lights_neuron(self, k: int, j: int) -> bool:
        task = self._task
        if task is None:
            source = self._network.column(k)[j]
            return isinstance(source, Entry) and source.node is self._updating
        if task.kind == "weight":  # Its gradient is the δ at one end times the value at the other.
            if task.is_whole:
                return k == task.layer or (k == task.layer - 1 and not task.is_bias)
            edges = self._edges_of(task)
            return any((k, j) in ((layer, target), (layer - 1, i)) for layer, target, i in edges)
        return task.kind != "loss" and k == task.layer and j in task.neurons

    def _edges_of(self, task: Task) -> list[tuple[int, int, int]]:
        layers = enumerate(self._network.layers, 1)
        return [(k, j, i) for k, layer in layers for j, i in layer.edges_of(task.entry)]

    def lights_edge(self, k: int, j: int, i: int) -> bool:
        task, weight = self._task, self._network.layer(k).weight(j, i)
        if task is None:
            return isinstance(weight, Entry) and weight.node is self._updating
        if task.kind == "weight":
            return self._step_of(k, i, weight) == self._index
        if task.kind == "sum":
            return k == task.layer and j in task.neurons
        return task.kind in ("delta", "input") and k == task.layer + 1 and i in task.neurons

    def lights_loss(self, j: int | None = None) -> bool:
        """Whether the loss is lit or, with j, the edge to it from that output."""
        task = self._task
        if task is None:
            return self.is_rerun and j is None
        is_first_delta = (task.kind, task.layer) == ("delta", self._network.depth)
        return task.kind == "loss" or (is_first_delta and j in task.neurons)
