"""Record the rest of a training step: the backward pass, and then the optimizer's own update."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from chalkgrad.autograd.compiler.errors import CompileError
from chalkgrad.autograd.compiler.recorder import Recorder
from chalkgrad.autograd.compiler.variables import Variable
from chalkgrad.autograd.constructors import as_tensor
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.pullback import Pullback
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tracing import Tree, entries_of
from chalkgrad.autograd.value import Value


class Optimizer(Protocol):
    """What the compiler needs of an optimizer. Those in `cg.optim` all have it."""

    param_groups: list[dict[str, Any]]

    def state_of(self, parameter: Any) -> dict[str, Any]: ...
    def update(
        self, p: Any, g: Any, state: Any, settings: Any
    ) -> tuple[Any, Mapping[str, Any]]: ...
    def zero_grad(self) -> None: ...
    def step(self) -> Any: ...


@dataclass(slots=True)
class Update:
    """What one step does to one parameter."""

    parameter: Node
    gradient: Operand
    updated: Operand
    state: dict[str, Any]  # the optimizer's own dictionary
    before: dict[str, Node]  # stand-ins for its entries
    after: Mapping[str, Operand]


def parameters_of(optimizer: Optimizer | None) -> list[Node]:
    return [p for group in optimizer.param_groups for p in group["params"]] if optimizer else []


def loss_in(output: Tree) -> Any:
    loss = next(iter(entries_of(output)), None)
    if not isinstance(loss, Node):
        raise TypeError(
            "with an optimizer, the function must return the loss as a Value or a Tensor, or a"
            f" tuple that starts with it, but it returned {output!r:.40}"
        )
    if np.size(loss._data) != 1:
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


class Training:
    """Make this before the recording starts, so that its stand-ins count as inputs."""

    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer
        self.rates = [Value(group["lr"], "lr").detach() for group in optimizer.param_groups]
        self.updates: list[Update] = []
        self.unreached: list[Node] = []
        self.other_gradients: dict[Node, Node] = {}  # for leaves that the optimizer doesn't train

    def record(self, output: Tree, recorder: Recorder) -> None:
        loss, parameters = loss_in(output), parameters_of(self.optimizer)
        pullback = Pullback(loss, recorder.variables_behind(loss))
        seed = np.ones_like(loss._data) if isinstance(loss, Tensor) else 1.0
        found = zip(pullback.wrt, pullback(seed, on_nodes=True), strict=True)
        gradients = {leaf: _as_node(gradient, leaf) for leaf, gradient in found}
        self.unreached = [p for p in parameters if p not in gradients]
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            for p in group["params"]:
                if p in gradients:
                    self._record_update(p, gradients.pop(p), group | {"lr": rate})
        self.other_gradients = gradients

    def _record_update(self, p: Node, gradient: Node, settings: dict[str, Any]) -> None:
        state = self.optimizer.state_of(p)
        before = {name: _leaf(entry) for name, entry in state.items()}
        updated, after = self.optimizer.update(p, gradient, dict(before), settings)
        if any(name not in before or np.shape(after[name]) != before[name].shape for name in after):
            raise CompileError(
                f"cannot compile {type(self.optimizer).__name__}, since its update changes the"
                " names or shapes in its state. List them all in initial_state"
            )
        self.updates.append(Update(p, gradient, updated, state, before, {**before, **after}))

    def state_names(self) -> dict[Node, str]:
        return {node: name for update in self.updates for name, node in update.before.items()}

    def variables(self) -> list[Variable]:
        """What the recording took for granted about the optimizer."""
        optimizer: Any = self.optimizer
        places: list[tuple[Any, Any, bool, str]] = [(optimizer, "param_groups", True, "groups")]
        groups = optimizer.param_groups
        places.append((groups, len, False, "groups"))
        for i, group in enumerate(groups):
            places.append((groups, i, False, "groups"))
            places += [(group, name, False, name) for name in group if name != "lr"]
            params = group["params"]
            places += [(params, key, False, "parameters") for key in (len, *range(len(params)))]
            places += [(p, "_needs_grad", True, "parameters") for p in params]
        if stateful := [update.parameter for update in self.updates if update.state]:
            places.append((optimizer, "state", True, "state"))
            places += [(optimizer.state, p, False, "state") for p in stateful]
            places += [(optimizer.state[p], len, False, "state") for p in stateful if p.shape]
        return [Variable.of(*place[:3], f"the optimizer's {place[3]}") for place in places]


def _as_node(gradient: Operand, leaf: Node) -> Node:
    node = gradient if isinstance(gradient, Node) else _leaf(gradient)
    if isinstance(node, Tensor) or isinstance(leaf, Tensor):
        return as_tensor(node, np.result_type(leaf._data))
    return node


def _leaf(data: Any) -> Node:
    node = Tensor(data) if isinstance(data, np.ndarray) else Value(data)
    node._needs_grad = False
    return node
