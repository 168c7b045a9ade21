"""Record an optimizer's step, by running its own `update` on stand-ins."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from chalkgrad.autograd.compiler.errors import CompileError, is_ours
from chalkgrad.autograd.compiler.guards.variables import Variable
from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.trace.fingerprint import are_close
from chalkgrad.autograd.compiler.trace.gradients import TracedGradients
from chalkgrad.autograd.compiler.trace.recorder import Recorder
from chalkgrad.autograd.compiler.trace.stand_ins import numbers_of
from chalkgrad.autograd.mode import run_traced
from chalkgrad.autograd.node import Node, Operand, ancestors, serials
from chalkgrad.autograd.ops.shapes import clone
from chalkgrad.autograd.transforms.trees import Tree, entries_of, map_tree

METHODS = ("step", "zero_grad", "update")  # A replay stands for these, so they must not change.


class Optimizer(Protocol):
    """What the compiler needs of an optimizer. Those in `cg.optim` all have it."""

    param_groups: list[dict[str, Any]]
    _state: dict[Node, dict[str, Any]]
    _group_of: dict[Node, dict[str, Any]]
    _state_is_lent: bool

    @property
    def _steps_taken(self) -> Mapping[Any, int]: ...
    def _filled_state(self, parameter: Any) -> dict[str, Any]: ...
    def _scheduled(self, group: Any) -> tuple[str, ...]: ...
    def update(
        self, p: Any, g: Any, state: Any, settings: Any
    ) -> tuple[Any, Mapping[str, Any]]: ...
    def zero_grad(self) -> None: ...
    def step(self) -> Any: ...


@dataclass(slots=True)
class Update:
    """What one step does to one parameter."""

    parameter: Node
    before: Term
    gradient: Term
    after: Term
    state: dict[str, Any]  # the optimizer's own dictionary
    state_terms: dict[str, tuple[Term, Term]]  # each of its entries, before and after


@dataclass(slots=True)
class TupleIn:
    """The tuple that a group holds now under this name, such as its betas."""

    group: dict[str, Any]
    name: str

    def __getitem__(self, index: int) -> Any:
        return self.group[self.name][index]


@dataclass(slots=True)
class AttributesOf:
    """An object's attributes, as entries."""

    holder: Any

    def __getitem__(self, name: str) -> Any:
        return getattr(self.holder, name)


def parameters_of(optimizer: Optimizer | None) -> list[Node]:
    return [p for group in optimizer.param_groups for p in group["params"]] if optimizer else []


def refuse_own_methods(optimizer: Optimizer) -> None:
    for name in ("step", "zero_grad"):
        if not is_ours(getattr(getattr(optimizer, name), "__module__", None) or ""):
            raise CompileError(
                f"cannot compile {type(optimizer).__name__}, which has a {name}() of its own that"
                " a replay would not run. Write its rule in update()"
            )


def loss_in(output: Tree) -> Any:
    loss = next(iter(entries_of(output)), None)
    if not isinstance(loss, Node):
        raise TypeError(
            "with an optimizer, the function must return the loss as a Value or a Tensor, or a"
            f" tuple that starts with it, but it returned {output!r:.40}"
        )
    if np.size(loss._numbers) != 1:
        raise RuntimeError(
            f"the loss must be one number, but it has shape {loss.shape}. Reduce it with .sum() or"
            " .mean()"
        )
    if not loss._needs_grad:
        raise RuntimeError(
            "the loss needs no gradient, so there is nothing to train. Compute it from the"
            " parameters, outside no_grad() and without detach()"
        )
    return loss


def steps_of(optimizer: Optimizer | None) -> int:
    return optimizer._steps_taken.get(optimizer, 0) if optimizer else 0


def finish_step(optimizer: Optimizer, output: Tree) -> Tree:
    """What `compile(loss_fn, optimizer)` adds to the function, whether it is recorded or not."""
    loss = loss_in(output)
    # A parameter among the results is returned as it was before the step.
    output = map_tree(lambda x: clone(x) if _is_trainable(x) else x, output)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return output


def _is_trainable(x: Any) -> bool:
    return isinstance(x, Node) and x.op is None and x._needs_grad


class Training:
    """Make this before the function runs, so that it sees what that does to the optimizers.

    stepped          the optimizers that have taken a step
    scheduled        for the term of each learning rate and its like: its name, holder and key
    cleared          the leaves that are left with no gradient
    other_gradients  the gradients that are left elsewhere, other than those that an update used
    """

    def __init__(
        self, recorder: Recorder, gradients: TracedGradients, optimizers: Iterable[Optimizer]
    ) -> None:
        self._recorder, self._gradients = recorder, gradients
        self._unread = {id(x): x for x in optimizers}  # those whose state was not handed out
        self._settings = {key: _settings_of(x) for key, x in self._unread.items()}
        self._stepped_at: dict[Node, int] = {}  # the serial number at each parameter's step
        self.stepped: list[Optimizer] = []
        self.scheduled: dict[Term, tuple[str, Any, Any]] = {}
        self.updates: list[Update] = []
        self.cleared: list[Node] = []
        self.other_gradients: list[tuple[Node, Term]] = []

    def step(self, optimizer: Optimizer) -> None:
        recorder = self._recorder
        if id(optimizer) not in self._settings:
            recorder.refuse(
                "steps an optimizer that no variable held before the call",
                "Make the optimizer first, and name it in the function",
            )
        self._refuse_changed_settings(optimizer)
        self.stepped.append(optimizer)
        recorder.fingerprint.note("step", optimizer)
        with recorder.fingerprint.paused():
            for group in optimizer.param_groups:
                rates = {name: self._schedule(group, name) for name in optimizer._scheduled(group)}
                for p in group["params"]:
                    if (g := self._gradients.get(p)) is not None:
                        self._record_update(optimizer, p, g, group, rates)

    def refuse_outdated_graph(self, root: Node) -> None:
        """Refuse to go back through an op from before a step. Its rule would see new weights."""
        if not self._stepped_at:
            return
        for node in ancestors(root, only_variables=True, since=self._recorder.start):
            inputs = [x for x in node.call.inputs if isinstance(x, Node)] if node.op else []
            if any(node.serial < self._stepped_at.get(x, 0) for x in inputs):
                self._recorder.refuse(
                    "goes backward through a parameter that a step has changed since it was used",
                    "Call backward() before that step, or compute the result again after it",
                )

    def lend_state(self, optimizer: Optimizer) -> None:
        if optimizer in self.stepped:
            self._recorder.refuse(
                "reads the optimizer's state after its step", "Read it between calls instead"
            )
        self._unread.pop(id(optimizer), None)

    def unread_state(self) -> list[object]:
        """The optimizers' dictionaries that need no guards, as nothing but a step has used them."""
        return [d for x in self._unread.values() for d in (x._state, x._group_of)]

    def finish(self) -> None:
        """Note the gradients that the function leaves behind."""
        recorder, gradients = self._recorder, self._gradients
        for optimizer in self.stepped:
            self._refuse_changed_settings(optimizer)
        used = {update.parameter: update.gradient for update in self.updates}
        for leaf, gradient in (gradients.whole | gradients.added).items():
            if gradient is None:
                self.cleared.append(leaf)
            elif (term := recorder.term(gradient)) is not used.get(leaf):
                self.other_gradients.append((leaf, term))
                recorder.roots.append(term)
        for term, leaf in gradients.earlier.items():
            if term.is_number:
                self.scheduled[term] = ("grad", AttributesOf(leaf), "_grad")

    def _schedule(self, group: dict[str, Any], name: str) -> Any:
        """Make a setting an input of the program, so that a change needs no new recording."""

        def stand_in(holder: Any, key: Any) -> Node:
            node, term = self._recorder.new_input(holder[key])
            self.scheduled[term] = (name, holder, key)
            return node

        if isinstance(group[name], tuple | list):
            return tuple(stand_in(TupleIn(group, name), i) for i in range(len(group[name])))
        return stand_in(group, name)

    def _refuse_changed_settings(self, optimizer: Optimizer) -> None:
        if changed := [x for x in self._settings[id(optimizer)] if x.has_changed()]:
            for variable in changed:
                if variable.key is not len:
                    variable.write(variable.value)
            self._recorder.refuse(
                f"changes {changed[0].path}",
                "A replay would not repeat the change. Make it between calls instead",
            )

    def _record_update(
        self, optimizer: Optimizer, p: Node, g: Node, group: dict[str, Any], rates: dict[str, Any]
    ) -> None:
        recorder, state = self._recorder, optimizer._filled_state(p)
        if p in self._stepped_at:
            recorder.refuse("steps one parameter twice", "Take one step in each call")

        # Run the optimizer's own rule on stand-ins for the parameter, its gradient and its state.
        inputs = {name: recorder.new_input(entry) for name, entry in state.items()}
        before = {name: node for name, (node, _) in inputs.items()}
        draws = len(recorder.draws)
        updated, after = optimizer.update(
            recorder.copy_for(p, p), recorder.copy_for(p, g), dict(before), group | rates
        )
        if any(
            name not in state or np.shape(after[name]) != np.shape(state[name]) for name in after
        ):
            raise CompileError(
                f"cannot compile {type(optimizer).__name__}, since its update changes the"
                " names or shapes in its state. List them all in initial_state"
            )
        after = {**before, **after}
        is_random = len(recorder.draws) != draws  # Then a second run would not match.
        if not is_ours(optimizer.update.__module__) and not is_random:
            _check_rule(optimizer, p, g, state, group, [updated, *after.values()])

        terms = {name: (term, recorder.term(after[name])) for name, (_, term) in inputs.items()}
        old, gradient, new = map(recorder.term, (p, g, updated))
        self.updates.append(Update(p, old, gradient, new, state, terms))
        recorder.carry_on_with(p, recorder.copy_for(p, updated))
        self._stepped_at[p] = next(serials)

    def variables(self) -> list[Variable]:
        """What the recording takes for granted about the optimizers."""
        found: list[Variable] = []
        updated = {update.parameter for update in self.updates if update.state}
        for optimizer in self.stepped:
            found += _variables_of(optimizer)
            if stateful := [p for p in parameters_of(optimizer) if p in updated]:
                found.append(Variable.of(optimizer, "_state", True, "the optimizer's state"))
                states = optimizer._state
                found += [_variable(states, p, "state") for p in stateful]
                found += [_variable(states[p], len, "state") for p in stateful if p.shape]
        return found


def _check_rule(
    optimizer: Optimizer,
    p: Node,
    g: Node,
    state: dict[str, Any],
    group: dict[str, Any],
    found: list[Operand],
) -> None:
    """A user's rule must give on stand-ins what it gives on numbers."""
    given = {name: copy(entry) for name, entry in state.items()}
    numbers = copy(p._numbers), copy(g._numbers)
    updated, after = run_traced(None, lambda: optimizer.update(*numbers, given, group))
    expected = [updated, *{**given, **after}.values()]
    if not are_close(numbers_of(found), numbers_of(expected)):
        raise CompileError(
            f"cannot compile {type(optimizer).__name__}, since its update gives another result on"
            " nodes than on numbers. Use operators and chalkgrad's functions"
        )


def _variables_of(optimizer: Optimizer) -> list[Variable]:
    """The optimizer's methods, its parameters, and the settings that no scheduler changes."""
    groups = optimizer.param_groups
    found = [Variable.of(optimizer, "param_groups", True, "the optimizer's groups")]
    found += [Variable.of(type(optimizer), x, True, f"the optimizer's {x}") for x in METHODS]
    found += [_variable(vars(optimizer), x, x) for x in METHODS]
    found += [_variable(groups, key, "groups") for key in (len, *range(len(groups)))]
    for group in groups:
        params = group["params"]
        fixed = [name for name in group if name not in optimizer._scheduled(group)]
        found += [_variable(group, name, name) for name in fixed]
        found += [_variable(params, key, "parameters") for key in (len, *range(len(params)))]
        found += [Variable.of(p, "_needs_grad", True, "requires_grad") for p in params]
    return found


def _settings_of(optimizer: Optimizer) -> list[Variable]:
    groups = optimizer.param_groups
    rates = [_variable(x, name, name) for x in groups for name in optimizer._scheduled(x)]
    return _variables_of(optimizer) + rates


def _variable(holder: Any, key: Any, name: str) -> Variable:
    return Variable.of(holder, key, False, f"the optimizer's {name}")
