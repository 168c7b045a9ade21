"""Run a function once on stand-ins, and keep all that is needed to build its program."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from inspect import Parameter, signature
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.compiler.errors import carries_state, first_mention, is_ours, refusal
from chalkgrad.autograd.compiler.guards.checks import Guards
from chalkgrad.autograd.compiler.guards.hiding import hidden
from chalkgrad.autograd.compiler.guards.search import Search
from chalkgrad.autograd.compiler.guards.side_effects import SideEffects
from chalkgrad.autograd.compiler.guards.variables import Variable
from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.trace.arguments import Arguments, Keywords, Level
from chalkgrad.autograd.compiler.trace.generators import DRAW_WITH_OURS, GeneratorStates
from chalkgrad.autograd.compiler.trace.gradients import variables_behind
from chalkgrad.autograd.compiler.trace.stand_ins import is_plain
from chalkgrad.autograd.compiler.trace.step_recorder import StepRecorder
from chalkgrad.autograd.compiler.trace.training import (
    Optimizer,
    finish_step,
    parameters_of,
    refuse_own_methods,
    steps_of,
)
from chalkgrad.autograd.diagnosis import quietly
from chalkgrad.autograd.mode import run_traced
from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.extremes import Extremes
from chalkgrad.autograd.tensors.generators import Bookmark
from chalkgrad.autograd.transforms.trees import Tree, entries_of
from chalkgrad.autograd.value import Value

_CONSTANTS = (float, int, str, bytes, np.generic, np.ndarray, type(None))
_PRINTED_NODE = re.compile(r"(Value|Tensor|PlainArray|PlainNumbers)\(")


def call(function: Callable[..., Any], args: Sequence[Any]) -> Any:
    if args and type(args[-1]) is Keywords:
        return function(*args[:-1], **args[-1])
    return function(*args)


class Buffer(NamedTuple):
    """A tensor that each call updates: in place, or by putting a new one in its `variable`."""

    tensor: Tensor
    variable: Variable | None
    new: Tensor
    after: Term
    numbers: Array  # what it held after this run


class Recording:
    """One run of the function. Its buffers are then put back, as the first replay updates them.

    output        what the function returned
    are_plain     for each entry of that, whether eager code gives a plain number or array there
    needs_grad    for each entry, whether eager code gives a node that needs a gradient
    results       the term for each node in the output, by its id
    outside       the nodes that it used but was not given: parameters, and data in other variables
    has_loss      whether it takes a training step, and returns one number first
    side_effects  what it did to Python's variables
    """

    def __init__(
        self,
        function: Callable[..., Any],
        optimizer: Optimizer | None,
        args: Sequence[Any],
        level: Level,
        first_start: int | None = None,
    ) -> None:
        if optimizer:
            refuse_own_methods(optimizer)
        self._trained = set(parameters_of(optimizer))
        self.arguments = Arguments(args, _names_of(function, args), level, self._trained)

        # Note the variables and random generators now, to see afterwards what the run changed.
        roots = dict(self.arguments.fixed)
        if optimizer and not is_ours(optimizer.update.__module__):
            roots["optimizer"] = optimizer.update
        self._before = Search(function, roots)
        generators = GeneratorStates(self._before.generators)
        bookmark = Bookmark()

        optimizers = self._before.optimizers + ([optimizer] if optimizer else [])
        given = [(x, name) for x, name, _ in self.arguments.inputs]
        self.recorder = recorder = StepRecorder(given, optimizers, first_start)
        self.training = recorder.training
        try:
            try:
                # If a result is inf or nan, the first replay fails and an eager call warns.
                with np.errstate(all="ignore"), quietly(), hidden(self._before.iterators):
                    self.output = run_traced(recorder, lambda: self._run(function, optimizer))
            finally:
                self._after = Search(function, roots, self.training.unread_state())
                self.side_effects = SideEffects(self._before, self._after)
                drawn_from = generators.rewind()
            self._refuse_what_cannot_be_replayed(drawn_from)
            self._note_results()
            self.buffers = self._find_buffers()
            self.side_effects.undo_state()
        except BaseException:
            if hasattr(self, "side_effects"):  # It is missing if the second search failed.
                self.side_effects.undo()
            raise
        finally:
            recorder.finish()
            if recorder.draws:  # The first replay draws what eager code would have drawn.
                bookmark.rewind()

    def _run(self, function: Callable[..., Any], optimizer: Optimizer | None) -> Tree:
        steps = steps_of(optimizer)
        output = call(function, self.arguments.stand_ins)
        if optimizer and steps_of(optimizer) == steps:
            if self.recorder.gradients.reached:
                raise refusal(
                    "calls backward() but not the step() of the optimizer given to cg.compile",
                    "Call both, or leave both to cg.compile",
                )
            with self.recorder.fingerprint.paused():
                output = finish_step(optimizer, output)
        self.training.finish()
        return output

    def _refuse_what_cannot_be_replayed(self, drawn_from: list[str]) -> None:
        if self.recorder.refusal:
            raise self.recorder.refusal
        if drawn_from:
            words = [path.rpartition(".")[2] for path in drawn_from[::-1]]
            mentions = [first_mention(word, self._before.code) for word in words]
            place = next(filter(None, mentions), "")
            raise refusal("draws from random or np.random", DRAW_WITH_OURS, place)
        self.arguments.refuse_if_changed()
        self.side_effects.refuse_if_consumed()

    def _note_results(self) -> None:
        recorder, entries = self.recorder, entries_of(self.output)
        self.results = {id(node): recorder.term(node) for node in _nodes_in(entries)}
        self.are_plain = [not isinstance(x, Node) or is_plain(x) for x in entries]
        self.needs_grad = [
            not self.training.stepped
            and isinstance(x, Node)
            and bool(variables_behind(x, recorder))
            for x in entries
        ]
        self.numbers = [x._numbers if isinstance(x, Node) else x for x in entries]
        is_number = bool(entries) and isinstance(entries[0], Node) and np.size(self.numbers[0]) == 1
        self.has_loss = is_number and bool(self.training.stepped)
        self.modes = [(x, x.read()) for x in self.side_effects.modes]

    def _find_buffers(self) -> list[Buffer]:
        recorder, carried = self.recorder, self.side_effects.carried
        for x in carried + self.side_effects.set:
            is_array = is_plain(x.read()) or isinstance(x.read(), np.ndarray | np.generic)
            if is_array and isinstance(x.value, Tensor) and not is_plain(x.value):
                raise refusal(
                    f"puts a plain array in {x.path}, which held a tensor",
                    "A replay updates only tensors. Wrap the array in cg.tensor(…)",
                )
        # Each is (old tensor, variable, new tensor). A write in place involves no variable.
        found: list[Any] = [(x.tensor, None, x.tensor) for x in recorder.written.values()]
        found += [(x.value, x, x.read()) for x in _distinct(carried)]
        for old, variable, new in found:
            if new._needs_grad or (variable and id(old) in recorder.written):
                raise carries_state(self._before.nodes.get(id(old), "a tensor"))
        return [Buffer(old, x, new, recorder.term(new), new._numbers) for old, x, new in found]

    def shared_buffers(self) -> list[Variable]:
        """The variables that were given a new tensor, while another name holds the old one."""
        holders = Counter(id(x.value) for x in _distinct(self._before.variables))
        return [x.variable for x in self.buffers if x.variable and holders[id(x.tensor)] > 1]

    @property
    def outside(self) -> dict[Term, Node]:
        given = {id(node) for node, _, _ in self.arguments.inputs}
        return {
            term: node
            for term, node in self.recorder.inputs.items()
            if node.serial < self.recorder.start and id(node) not in given
        }

    def could_reach(self, node: Node) -> bool:
        """Whether a variable held the node before this run."""
        return id(node) in self._before.nodes

    def name_of(self, node: Node) -> str | None:
        return node.label or self._before.nodes.get(id(node))

    def guards(self) -> Guards:
        """All that must stay as it is for this recording to hold."""
        self._refuse_untraceable_gradients()
        variables = self.side_effects.unchanged + self.side_effects.modes
        variables += [*self.training.variables(), *self.recorder.gradients.assumed.values()]
        stepped = {update.parameter for update in self.training.updates}
        for node in self.outside.values():
            if isinstance(node, Value) and node not in stepped:
                variables.append(Variable.of(node, "_needs_grad", True, "requires_grad"))
        return Guards(variables, self._after, self._is_used, self.side_effects)

    def _refuse_untraceable_gradients(self) -> None:
        """A gradient goes no further back than an outside node, or an argument's stand-in."""
        gradients = self.recorder.gradients
        pairs = zip(self.arguments.inputs, self.arguments.originals, strict=True)
        given = {name: x for (stand_in, name, _), x in pairs if stand_in in gradients.reached}
        if not all(x.is_leaf for x in [*gradients.reached, *given.values()]):
            raise refusal(
                "uses a result that needs a gradient but was computed outside it",
                "A replay could not go back through that history. Compute the result inside the"
                " function, or .detach() it",
            )
        if trained := [name for name, x in given.items() if x in gradients.whole]:
            raise refusal(
                f"trains its argument {trained[0]}",
                "Give the optimizer to cg.compile too: cg.compile(function, optimizer)",
            )
        if gradients.reached or gradients.assumed:
            self._trained.update(gradients.whole)  # Later arguments are checked against this set.

    def _is_used(self, node: Node) -> bool:
        gradients = self.recorder.gradients
        has_gradient = (
            node in gradients.whole or node in gradients.reached or node in gradients.assumed
        )
        return self.recorder.has_seen(node) or node in self._trained or has_gradient


def _distinct(variables: Sequence[Variable]) -> list[Variable]:
    """Each variable once, though a search may have reached it by several paths."""
    return list({x.identity: x for x in variables}.values())


def _nodes_in(entries: Sequence[Any]) -> list[Node]:
    """The nodes that a function returned. This refuses a result that a replay could not make."""
    nodes: list[Node] = []
    for entry in entries:
        if isinstance(entry, Node):
            nodes += entry if isinstance(entry, Extremes) else [entry]
        elif isinstance(entry, str) and _PRINTED_NODE.search(entry):
            raise refusal("returns a node's numbers as text", "Return the node, and format it then")
        elif not isinstance(entry, _CONSTANTS) or getattr(entry, "dtype", None) == object:  # noqa: E721
            raise refusal(
                f"returns an object of type {type(entry).__name__}",
                "Return nodes and numbers, or lists, tuples and dicts of them",
            )
    return nodes


def _names_of(function: Callable[..., Any], args: Sequence[Any]) -> list[str]:
    try:
        parameters = signature(function).parameters.values()
    except ValueError:
        return [f"args[{i}]" for i in range(len(args))]
    names = [x.name for x in parameters if x.kind <= Parameter.POSITIONAL_OR_KEYWORD]
    return [names[i] if i < len(names) else f"args[{i}]" for i in range(len(args))]
