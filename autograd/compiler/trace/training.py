"""Record the rest of a training step: the backward pass, and then the optimizer's own update."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from chalkgrad.autograd.compiler.errors import CompileError, is_ours, refusal
from chalkgrad.autograd.compiler.guards.variables import Variable
from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.trace.fingerprint import are_close
from chalkgrad.autograd.compiler.trace.recorder import Recorder
from chalkgrad.autograd.compiler.trace.stand_ins import RuleArray
from chalkgrad.autograd.mode import run_traced
from chalkgrad.autograd.node import Node, Operand, ancestors
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.transforms.pullback import Pullback, unit_seed
from chalkgrad.autograd.transforms.trees import Tree, entries_of
from chalkgrad.autograd.value import Value

METHODS = ("step", "zero_grad", "update")  # A replay stands for these, so they must not change.


class Optimizer(Protocol):
    """What the compiler needs of an optimizer. Those in `cg.optim` all have it."""

    param_groups: list[dict[str, Any]]
    _state: dict[Node, dict[str, Any]]
    _state_is_lent: bool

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


def eager_step(optimizer: Optimizer, output: Tree) -> None:
    loss = loss_in(output)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def variables_behind(result: Node, recorder: Recorder) -> list[Node]:
    """The arguments, and the nodes from outside, that a gradient could reach from this result."""
    nodes = ancestors(result, only_variables=True, since=recorder.start)
    return [x for x in nodes if x._needs_grad and x.serial < recorder.start]


class Training:
    """Make this before the function runs, so that it sees what that does to the optimizer.

    scheduled        for the term of each learning rate and its like: its name, holder and key
    unreached        the parameters that get no gradient
    other_gradients  the gradients of the leaves that the optimizer doesn't train
    """

    def __init__(self, optimizer: Optimizer) -> None:
        refuse_own_methods(optimizer)
        self.optimizer = optimizer
        self.scheduled: dict[Term, tuple[str, Any, Any]] = {}
        self.updates: list[Update] = []
        self.unreached: list[Node] = []
        self.other_gradients: list[tuple[Node, Term]] = []
        groups = optimizer.param_groups
        rates = [_variable(x, name, name) for x in groups for name in optimizer._scheduled(x)]
        self._settings = [*self.variables(), *rates]

    def record(self, output: Tree, recorder: Recorder) -> None:
        self._refuse_changed_settings()
        loss = loss_in(output)
        pullback = Pullback(loss, variables_behind(loss, recorder))
        found = recorder.differentiate(loss, lambda: pullback(unit_seed(loss), on_nodes=True))
        gradients = {leaf: _like(leaf, g) for leaf, g in zip(pullback.wrt, found, strict=True)}
        self.unreached = [p for p in parameters_of(self.optimizer) if p not in gradients]
        with recorder.fingerprint.paused():
            for group in self.optimizer.param_groups:
                names = self.optimizer._scheduled(group)
                rates = {name: self._schedule(group, name, recorder) for name in names}
                for p in group["params"]:
                    if p in gradients:
                        self._record_update(p, gradients.pop(p), group, rates, recorder)
        self.other_gradients = [(leaf, recorder.term(g)) for leaf, g in gradients.items()]

    def _schedule(self, group: dict[str, Any], name: str, recorder: Recorder) -> Any:
        """Make a setting an input of the program, so that a change needs no new recording."""

        def stand_in(holder: Any, key: Any) -> Node:
            node, term = _new_input(holder[key], recorder)
            self.scheduled[term] = (name, holder, key)
            return node

        if isinstance(group[name], tuple | list):
            return tuple(stand_in(TupleIn(group, name), i) for i in range(len(group[name])))
        return stand_in(group, name)

    def _refuse_changed_settings(self) -> None:
        if changed := [x for x in self._settings if x.has_changed()]:
            for variable in changed:
                if variable.key is not len:
                    variable.write(variable.value)
            raise refusal(
                f"changes {changed[0].path}",
                "A replay would not repeat the change. Make it between calls instead",
            )

    def _record_update(
        self, p: Node, g: Node, group: dict[str, Any], rates: dict[str, Any], recorder: Recorder
    ) -> None:
        state = self.optimizer._filled_state(p)
        inputs = {name: _new_input(entry, recorder) for name, entry in state.items()}
        before = {name: node for name, (node, _) in inputs.items()}
        draws = len(recorder.draws)
        updated, after = self.optimizer.update(
            _stand_in(p, recorder), _stand_in(g, recorder), dict(before), group | rates
        )
        if any(
            name not in state or np.shape(after[name]) != np.shape(state[name]) for name in after
        ):
            raise CompileError(
                f"cannot compile {type(self.optimizer).__name__}, since its update changes the"
                " names or shapes in its state. List them all in initial_state"
            )
        after = {**before, **after}
        if not is_ours(self.optimizer.update.__module__) and len(recorder.draws) == draws:
            self._check_rule(p, g, state, group, [updated, *after.values()])
        terms = {name: (term, recorder.term(after[name])) for name, (_, term) in inputs.items()}
        old, gradient, new = map(recorder.term, (p, g, updated))
        self.updates.append(Update(p, old, gradient, new, state, terms))

    def _check_rule(
        self, p: Node, g: Node, state: dict[str, Any], group: dict[str, Any], found: list[Operand]
    ) -> None:
        """A user's rule must give on stand-ins what it gives on numbers."""
        given = {name: copy(entry) for name, entry in state.items()}
        numbers = copy(p._numbers), copy(g._numbers)
        updated, after = run_traced(None, lambda: self.optimizer.update(*numbers, given, group))
        expected = [updated, *{**given, **after}.values()]
        if not are_close(*[[getattr(x, "_numbers", x) for x in xs] for xs in (found, expected)]):
            raise CompileError(
                f"cannot compile {type(self.optimizer).__name__}, since its update gives another"
                " result on nodes than on numbers. Use operators and chalkgrad's functions"
            )

    def variables(self) -> list[Variable]:
        """What the recording takes for granted about the optimizer."""
        optimizer, groups = self.optimizer, self.optimizer.param_groups
        found = [Variable.of(optimizer, "param_groups", True, "the optimizer's groups")]
        found += [Variable.of(type(optimizer), x, True, f"the optimizer's {x}") for x in METHODS]
        found += [_variable(groups, key, "groups") for key in (len, *range(len(groups)))]
        for group in groups:
            params = group["params"]
            fixed = [name for name in group if name not in optimizer._scheduled(group)]
            found += [_variable(group, name, name) for name in fixed]
            found += [_variable(params, key, "parameters") for key in (len, *range(len(params)))]
            found += [Variable.of(p, "_needs_grad", True, "requires_grad") for p in params]
        if stateful := [update.parameter for update in self.updates if update.state]:
            found.append(Variable.of(optimizer, "_state", True, "the optimizer's state"))
            found += [_variable(optimizer._state, p, "state") for p in stateful]
            found += [_variable(optimizer._state[p], len, "state") for p in stateful if p.shape]
        return found


def _variable(holder: Any, key: Any, name: str) -> Variable:
    return Variable.of(holder, key, False, f"the optimizer's {name}")


def _leaf(data: Any) -> Node:
    return Tensor(data) if isinstance(data, np.ndarray) else Value(data).detach()


def _new_input(data: Any, recorder: Recorder) -> tuple[Node, Term]:
    leaf = _leaf(data)
    term = recorder.add_input(leaf)
    return _stand_in(leaf, recorder), term


def _stand_in(node: Node, recorder: Recorder) -> Node:
    return recorder.stand_in(node, RuleArray if isinstance(node, Tensor) else None)


def _like(leaf: Node, gradient: Operand) -> Node:
    """The gradient as a node of the leaf's dtype."""
    node = gradient if isinstance(gradient, Node) else _leaf(gradient)
    if isinstance(node, Tensor) or isinstance(leaf, Tensor):
        return as_tensor(node, np.result_type(leaf._numbers))
    return node
