"""Record the rest of a training step: the backward pass, and then the optimizer's own update."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from chalkgrad.autograd.compiler.errors import CompileError
from chalkgrad.autograd.compiler.reach import Variable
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

    def record(self, output: Tree, inputs: dict[Node, str]) -> None:
        """Fill `updates`, and add the stand-ins for the optimizer's state to `inputs`."""
        loss, every = loss_in(output), parameters_of(self.optimizer)
        pullback = Pullback(loss, [p for p in every if p._needs_grad])
        reached = {loss}
        for node, positions in pullback.order:
            sources = node.call.inputs
            reached.update([sources[i] for i in positions])
        seed = np.ones_like(loss._data) if isinstance(loss, Tensor) else 1.0
        gradients = dict(zip(pullback.wrt, pullback(seed, on_nodes=True), strict=True))
        self.unreached = [p for p in every if p not in reached]

        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            for p in filter(reached.__contains__, group["params"]):
                state = self.optimizer.state_of(p)
                before = {name: _leaf(entry) for name, entry in state.items()}
                inputs.update({node: name for name, node in before.items()})
                g = gradients[p] if isinstance(gradients[p], Node) else _leaf(gradients[p])
                if isinstance(g, Tensor) or isinstance(p, Tensor):
                    g = as_tensor(g, np.result_type(p._data))
                updated, after = self.optimizer.update(p, g, dict(before), group | {"lr": rate})
                if any(np.shape(x) != np.shape(before.get(name, ())) for name, x in after.items()):
                    raise CompileError(
                        f"cannot compile {type(self.optimizer).__name__}, since its update changes"
                        " the names or shapes in its state. List them all in initial_state"
                    )
                self.updates.append(Update(p, g, updated, state, before, {**before, **after}))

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
        return [Variable.of(*place[:3], f"the optimizer's {place[3]}") for place in places]


def _leaf(data: Any) -> Node:
    node = Tensor(data) if isinstance(data, np.ndarray) else Value(data)
    node._needs_grad = False
    return node
