"""The walk through a network's neurons and weights."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node, read_only
from chalkgrad.autograd.ops.softmax import softmax_over
from chalkgrad.viz.scene.shapes import Scene, grouped
from chalkgrad.viz.stepper.body import TONES, Body, Rooms
from chalkgrad.viz.stepper.captions import caption
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.network import schedule
from chalkgrad.viz.stepper.network.equations import Equations
from chalkgrad.viz.stepper.network.layers import Entry
from chalkgrad.viz.stepper.network.picture import Picture
from chalkgrad.viz.stepper.network.progress import Progress
from chalkgrad.viz.stepper.network.quantities import Quantities
from chalkgrad.viz.stepper.network.schedule import Task
from chalkgrad.viz.stepper.passes import Passes
from chalkgrad.viz.stepper.step import Explanation, Phase, Step
from chalkgrad.viz.stepper.updates import Update
from chalkgrad.viz.stepper.walk import Walk
from chalkgrad.viz.themes import Theme


class NetworkStep(Step):
    """A neuron, a weight, or a layer of them. Its ``node`` is the a, the z or the weight.

    A tensor's gradient fills up entry by entry, and is 0 where nothing has come in yet.
    """

    def __init__(self, walk: "NetworkWalk", index: int) -> None:
        self._walk, self._task = walk, walk.tasks[index]
        task, network = self._task, walk.network
        node, via = task.entry.node, None
        if task.kind == "softmax" and network.softmax and network.softmax.node.op is softmax_over:
            node = network.softmax.node
        elif task.kind == "weight":
            via = network.layer(task.layer).z[task.neurons[0]].node
        elif (
            task.kind == "delta"
            and (a := network.layer(task.layer).a[task.neurons[0]]) != task.entry
        ):
            via = a.node
        phase: Phase = "forward" if index in walk.phases["forward"] else "backward"
        super().__init__(walk.names, index, phase, node, via)

    def _explain(self) -> Explanation:
        return self._walk.equations(self._task)

    @property
    def total(self) -> Any:
        return self._walk.gradient(self.node, self.index) if self.phase == "backward" else None

    @property
    def contribution(self) -> Any:
        before = self._walk.gradient(self.node, self.index - 1)
        return self.total if before is None else read_only(self.total - before)


class NetworkWalk(Walk):
    def __init__(self, passes: Passes, names: StepNames, update: Update | None) -> None:
        super().__init__(passes, names, update)
        self.network = network = Quantities(passes, names)
        self.equations = Equations(network)
        wanted = [*(passes.wrt or ()), *(update.parameters if update else ())]
        forward, backward = [*schedule.forward(network)], [*schedule.backward(network, wanted)]
        if passes.goes_back and not backward:
            raise ValueError(
                "no gradient that was asked for goes through the network; give wrt its weights, "
                "neurons or inputs, or leave out view='network'"
            )
        self.tasks, self._turn = [*forward, *backward], len(forward)

    @cached_property
    def phases(self) -> Mapping[Phase, range]:
        return self.in_order(self._turn, len(self.tasks) - self._turn)

    def step(self, index: int) -> Step:
        return self.update_step(index) or NetworkStep(self, index)

    def _nodes(self, task: Task) -> list[Node]:
        """Those that a step gives a value or a gradient, or some entries of one."""
        if task.kind == "input":
            column = [self.network.column(task.layer)[j] for j in task.neurons]
            return list({x.node: None for x in column if isinstance(x, Entry)})
        layer = self.network.layer(task.layer)
        if task.kind in ("sum", "delta"):
            neurons = task.neurons if layer.is_scalar else [0]
            return [node for j in neurons for node in layer.nodes(j)]
        if task.kind == "weight" and task.is_whole:
            return layer.parameters(task.is_bias)
        if task.kind == "softmax":
            softmax = self.network.softmax
            return [softmax.node] if softmax and softmax.node.op is softmax_over else []
        return [task.entry.node]

    @cached_property
    def _steps_of(self) -> tuple[dict[Node, list[int]], dict[Node, list[int]]]:
        """For each node, the steps that work on its value, and those on its gradient."""
        found: tuple[dict[Node, list[int]], ...] = defaultdict(list), defaultdict(list)
        for index, task in enumerate(self.tasks):
            for node in self._nodes(task):
                found[index >= self._turn][node].append(index)
        return dict(found[0]), dict(found[1])

    def is_computed(self, node: Node, index: int) -> bool:
        if steps := self._steps_of[0].get(node):
            return index >= steps[-1]
        return node not in self.network.loss or index >= self._turn - 1

    def gradient(self, node: Node, index: int) -> Any:
        if node not in self.passes.arrivals:
            return None
        # The loss is differentiated in the first step back, and whatever has no step in the last.
        default = self._turn if node in self.network.loss else len(self.tasks) - 1
        steps, total = self._steps_of[1].get(node, [default]), self.network.total(node)
        if not steps[0] <= index < steps[-1]:
            return total if index >= steps[-1] else None
        is_known = np.zeros(node.shape, bool)
        for task in (self.tasks[step] for step in steps if step <= index):
            if task.kind == "weight":
                is_known.flat[task.entry.index] = True
            elif task.kind == "delta":
                is_known |= np.isin(self.network.layer(task.layer).neuron_of(node), task.neurons)
            else:
                is_known |= self.network.layer(task.layer + 1).input_of(node) == task.neurons[0]
        return read_only(np.where(is_known, total, 0))

    @cached_property
    def _picture(self) -> Picture:
        start = Progress(self.network, self.tasks, -1, self.update, [])
        return Picture(self.network, start, self.equations.loss_statement())

    def body(self, index: int, rooms: Rooms, theme: Theme) -> Body:
        progress = Progress(self.network, self.tasks, index, self.update, self.updated(index))
        body = self._picture.body(progress, rooms.picture, theme)
        if self.choices and body.schematic:
            self.choices.require_possible(body.schematic)
            scene, schematic = self.choices.in_place(Scene([*body.shapes]), body.schematic, theme)
            body = body._replace(shapes=scene.shapes, schematic=schematic)
        if index < 0:
            return body
        step = self.step(index)
        said = caption(step.explanation, rooms.caption, TONES[step.phase], self.names.digits, theme)
        return body._replace(shapes=[*body.shapes, *grouped("equation", said)])
