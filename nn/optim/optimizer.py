"""What every optimizer shares: its parameters, their state, and the loop over them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from copy import copy, deepcopy
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from chalkgrad.autograd.mode import active_tracer, enable_grad
from chalkgrad.autograd.node import NO_GRADIENT, Node, Operand
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.nn.arguments import amount, is_built_in, numbers_in
from chalkgrad.nn.parameter import clear_gradients, dtype_of, set_data

Settings = Mapping[str, Any]
State = Mapping[str, Operand]

_AMOUNTS = {  # the numeric settings, and the most that each may be
    "lr": np.inf,
    "lr_decay": np.inf,
    "eps": np.inf,
    "weight_decay": np.inf,
    "momentum": np.inf,
    "initial_accumulator_value": np.inf,
    "alpha": 1.0,
    "rho": 1.0,
    "dampening": 1.0,
}


class Optimizer:
    """The base class. A subclass writes `update`, and `initial_state` if it remembers anything.

    Or it writes `step`, as in PyTorch, and keeps what it likes in `self.state[p]`. Such an
    optimizer can't be compiled.

    params        the parameters, or dicts such as {"params": […], "lr": 0.1}, one for each group
    defaults      the settings, such as {"lr": 0.1}, for a group that doesn't give its own
    param_groups  afterwards, a dict for each group. Write to its "lr" to change the rate.

    >>> class SignDescent(cg.optim.Optimizer):
    ...     def update(self, p, g, state, settings):
    ...         return p - settings["lr"] * cg.sign(g), state
    >>> w = Value(1.0)
    >>> optimizer = SignDescent([w], {"lr": 0.25})
    >>> (5 * w).backward()
    >>> optimizer.step()
    >>> w.data
    0.75
    """

    # A compiled step reuses the state's arrays unless the user has seen them.
    _state_is_lent = False
    # By this, cg.compile(function, optimizer) tells whether the function took the step itself.
    _steps_taken: ClassVar[WeakKeyDictionary["Optimizer", int]] = WeakKeyDictionary()

    def __init__(self, params: Iterable[Any], defaults: Settings) -> None:
        """`params` is usually model.parameters(). It may be dicts, as `add_param_group` takes them.

        Where a rule has them, `maximize` goes uphill, and `foreach` and `fused` change nothing.
        """
        self.defaults = dict(defaults)
        self.param_groups: list[dict[str, Any]] = []
        self._state: dict[Node, dict[str, Any]] = defaultdict(dict)
        self._group_of: dict[Node, dict[str, Any]] = {}
        given = _listed(params)
        for group in given if given and isinstance(given[0], dict) else [{"params": given}]:
            self.add_param_group(group)
        if not self._group_of:
            raise ValueError(
                "the optimizer was given no parameters. Pass model.parameters(), and keep the"
                " model's weights in its attributes as nn.Parameter, Value or layers"
            )

    @property
    def state(self) -> dict[Node, dict[str, Any]]:
        """For each parameter, a dict of what the rule remembers."""
        self._lend_state()
        return self._state

    @state.setter
    def state(self, state: dict[Node, dict[str, Any]]) -> None:
        self._state, self._state_is_lent = state, True

    def _lend_state(self) -> None:
        """Note that the user may now hold the state's arrays, or write to them."""
        if tracer := active_tracer():
            tracer.on_optimizer_state(self)
        self._state_is_lent = True

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        for name, x in attributes.items():  # Version 0.1.0 pickled `state` under that name.
            setattr(self, name, x)

    def add_param_group(self, group: Mapping[str, Any]) -> None:
        """Add {"params": [...], "lr": ...}: more parameters, with settings of their own."""
        if "params" not in group:
            raise ValueError('a group of parameters is a dict with the key "params"')
        given = group["params"]
        params = [given] if isinstance(given, Node) else _listed(given)
        for p in params:
            _check_parameter(p)
            if p in self._group_of:
                raise ValueError("a parameter can be in only one group")
        settings = self._checked({**self.defaults, **group, "params": list(dict.fromkeys(params))})
        self.param_groups.append(settings)
        self._group_of.update(dict.fromkeys(params, settings))

    def _checked(self, settings: dict[str, Any]) -> dict[str, Any]:
        for name, default in self.defaults.items():
            if name in _AMOUNTS and default is not None:
                settings[name] = amount(name, settings[name], _AMOUNTS[name])
        return settings

    def _scheduled(self, group: Settings) -> tuple[str, ...]:
        """The settings that may change at every step, which a compiled step reads anew."""
        if "base_momentum" in group:  # A scheduler cycles the momentum too.
            return ("lr", "betas" if "betas" in group else "momentum")
        return ("lr",)

    def _has_rule(self) -> bool:
        """Without an `update`, a subclass's own `step` decides what the state holds."""
        return type(self).update is not Optimizer.update

    def initial_state(self, settings: Settings) -> Mapping[str, float]:
        """What the rule remembers, and the number at which each of those starts."""
        return {}

    def update(
        self, p: Operand, g: Operand, state: State, settings: Settings
    ) -> tuple[Operand, State]:
        """The rule: from a parameter, its gradient and its state to the new parameter and state.

        Write it as a plain expression, with no `if` on p, g, the state or lr. It then runs on
        floats for Values, on arrays for Tensors, and on nodes for `cg.compile`.
        """
        raise NotImplementedError(f"{type(self).__name__} has no update rule")

    def state_of(self, p: Node) -> dict[str, Any]:
        """What the rule remembers about p. "step" is a number, and the rest have p's shape."""
        self._lend_state()
        return self._filled_state(p)

    def _filled_state(self, p: Node) -> dict[str, Any]:
        state = self._state.setdefault(p, {})
        for name, start in self.initial_state(self._group_of[p]).items():
            if name not in state:
                is_array = isinstance(p, Tensor) and name != "step"
                state[name] = np.full(p.shape, start, dtype_of(p)) if is_array else float(start)
        return state

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update every parameter that has a gradient. Call it after `loss.backward()`.

        If a `closure` is given, it is called first to compute the loss and its gradients, and what
        it returns is returned.
        """
        loss = None
        if closure is not None:
            with enable_grad():
                loss = closure()
        self._steps_taken[self] = self._steps_taken.get(self, 0) + 1
        if tracer := active_tracer():
            tracer.on_step(self)
            return loss
        update = self.update if is_built_in(self.update) else self._update_on_copies
        for group in self.param_groups:
            remembers = self.initial_state(group)
            for p in group["params"]:
                if p._grad is not NO_GRADIENT:
                    state = self._filled_state(p) if remembers else self._state.get(p, {})
                    new, new_state = update(p._numbers, p._grad, state, group)
                    set_data(p, new)
                    if new_state:
                        self._state.setdefault(p, {}).update(new_state)
        return loss

    def _update_on_copies(
        self, p: Operand, g: Operand, state: State, settings: Settings
    ) -> tuple[Operand, State]:
        """Run a user's rule, which may write to its arguments or keep the arrays that it returns.

        The real arrays may be shared with a recorded graph or with another parameter.
        """
        state = {name: copy(x) for name, x in state.items()}
        new, new_state = self.update(copy(p), copy(g), state, settings)
        if np.shape(new) != np.shape(p):
            raise ValueError(
                f"{type(self).__name__}.update gave shape {np.shape(new)} for a parameter of shape"
                f" {np.shape(p)}. Return the new parameter and the new state"
            )
        return numbers_in(new), {name: copy(x) for name, x in {**state, **new_state}.items()}

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the gradients, which would otherwise add up from one step to the next.

        A Tensor's `.grad` becomes None, or with set_to_none=False zeros. A Value's becomes 0.
        """
        for group in self.param_groups:
            clear_gradients(group["params"], set_to_none)

    def parameters(self) -> list[Any]:
        """The parameters of all the groups."""
        return [p for group in self.param_groups for p in group["params"]]

    def state_dict(self) -> dict[str, Any]:
        """A copy of the settings and the state, for `cg.save`. Parameters go by number."""
        if tracer := active_tracer():
            tracer.on_optimizer_state(self)
        numbers = {p: number for number, p in enumerate(self.parameters())}
        saved: Callable[[Any], Any] = Tensor if self._has_rule() else _copied
        return {
            "state": {
                numbers[p]: {name: saved(x) for name, x in state.items()}
                for p, state in self._state.items()
            },
            "param_groups": [
                group | {"params": [numbers[p] for p in group["params"]]}
                for group in self.param_groups
            ],
        }

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Carry on from a `state_dict`. If it doesn't fit, nothing changes."""
        if not {"state", "param_groups"} <= set(state_dict):
            raise ValueError('an optimizer\'s state_dict has the keys "state" and "param_groups"')
        groups = state_dict["param_groups"]
        ours, theirs = ([len(g["params"]) for g in gs] for gs in (self.param_groups, groups))
        if ours != theirs:
            raise ValueError(f"this state is for {theirs} parameters, but there are {ours}")
        if missing := {name for name in self.defaults for group in groups if name not in group}:
            raise ValueError(
                f"this state is not from {type(self).__name__}: it lacks {sorted(missing)}"
            )
        groups = [self._checked(dict(group)) for group in groups]
        parameters = self.parameters()
        state: dict[Node, dict[str, Any]] = defaultdict(dict)
        for i, saved in state_dict["state"].items():
            for name, x in saved.items():
                p = parameters[i]
                state[p][name] = _restored(name, x, p) if self._has_rule() else _copied(x)
        self._state = state
        for group, saved in zip(self.param_groups, groups, strict=True):
            group.update(saved, params=group["params"])

    def __repr__(self) -> str:
        groups = [
            ", ".join(
                [f"{len(group['params'])} parameters"]
                + [f"{name}={group[name]}" for name in self.defaults]
            )
            for group in self.param_groups
        ]
        return f"{type(self).__name__}({'; '.join(groups)})"


def _listed(params: Any) -> list[Any]:
    if isinstance(params, Node):
        raise TypeError("an optimizer takes a list of parameters; for just one, write [w]")
    if callable(params) or isinstance(params, Mapping) or not isinstance(params, Iterable):
        raise TypeError(
            f"an optimizer takes a list of parameters, not a {type(params).__name__}: pass"
            " model.parameters()"
        )
    return list(params)


def _check_parameter(p: Any) -> None:
    if not isinstance(p, Node):
        raise TypeError(f"a parameter is a Value or a Tensor, not {p!r:.40}")
    if not p.is_leaf:
        raise ValueError(
            "a parameter must be a leaf, but this is the result of an op. Make it with"
            " nn.Parameter(…), or call .requires_grad_() after the arithmetic and not before"
        )
    if dtype_of(p).kind != "f":
        raise TypeError(f"a parameter holds floats, not {dtype_of(p)}")


def _copied(x: Any) -> Any:
    return Tensor(x.value) if isinstance(x, Tensor) else deepcopy(x)


def _restored(name: str, saved: Any, p: Node) -> Any:
    is_array = isinstance(p, Tensor) and name != "step"
    array = numbers_in(saved, dtype_of(p) if is_array else float)
    if array.shape != (p.shape if is_array else ()):
        raise ValueError(f"{name} has shape {array.shape}, but its parameter has {p.shape}")
    return array if is_array else float(array)
