"""The update rules. None of them writes to its arguments, so they can be given shared arrays."""

from collections.abc import Iterable, Mapping
from typing import Any

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.choices import maximum, minimum
from chalkgrad.autograd.ops.exponentials import sqrt
from chalkgrad.nn.arguments import amount
from chalkgrad.nn.optim.optimizer import Optimizer, Settings, State

Update = tuple[Operand, State]


def _settings_in(arguments: Mapping[str, Any]) -> Settings:
    """A constructor's arguments by name, such as {"lr": 0.1, …}, picked out of its `locals()`."""
    # `foreach` and `fused` choose among PyTorch's kernels, and `super()` adds `__class__`.
    others = ("self", "params", "foreach", "fused")
    return {name: x for name, x in arguments.items() if name not in others and name[0] != "_"}


def _gradient(p: Operand, g: Operand, settings: Settings) -> Operand:
    """The gradient to descend, with that of the penalty ½ · weight_decay · p² added."""
    if settings["maximize"]:
        g = -g
    return g + settings["weight_decay"] * p if settings["weight_decay"] else g


def _running_average(old: Operand, new: Operand, keep: float) -> Operand:
    """One step of a running average, which keeps the share `keep` of what it was."""
    return keep * old + (1.0 - keep) * new


def _has_momentum(settings: Settings) -> bool:
    # A momentum that a scheduler cycles is a node under `cg.compile`, and `bool` can't read that.
    return "base_momentum" in settings or bool(settings["momentum"])


def _with_checked_betas(settings: dict[str, Any]) -> dict[str, Any]:
    betas = settings["betas"]
    if not isinstance(betas, list | tuple) or len(betas) != 2 or 1 in betas:
        raise ValueError(f"betas are two numbers, each at least 0 and below 1, not {betas}")
    return settings | {"betas": tuple(amount("each of betas", beta, 1) for beta in betas)}


class SGD(Optimizer):
    """Gradient descent: p ← p − lr · g, for each parameter p and its gradient g.

    params        the parameters to train, such as model.parameters()
    lr            the learning rate
    momentum      keep a velocity v ← momentum · v + (1 − dampening) · g, and use it in place of g.
                  The first v is g itself.
    weight_decay  first add weight_decay · p to g, which is the gradient of an L2 penalty
    nesterov      look one step ahead, by using g + momentum · v in place of v

    >>> w = Value(0.0)
    >>> optimizer = cg.optim.SGD([w], lr=0.25)
    >>> for _ in range(2):
    ...     optimizer.zero_grad()
    ...     ((w - 2) ** 2).backward()
    ...     optimizer.step()
    >>> w.data
    1.5
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, _settings_in(locals()))

    def _checked(self, settings: dict[str, Any]) -> dict[str, Any]:
        if settings["nesterov"] and (not settings["momentum"] or settings["dampening"]):
            raise ValueError("nesterov=True needs a momentum above 0, and no dampening")
        return super()._checked(settings)

    def initial_state(self, settings: Settings) -> Mapping[str, float]:
        return {"step": 0.0, "momentum_buffer": 0.0} if _has_momentum(settings) else {}

    def update(self, p: Operand, g: Operand, state: State, settings: Settings) -> Update:
        g, momentum = _gradient(p, g, settings), settings["momentum"]
        if not _has_momentum(settings):
            return p - settings["lr"] * g, state
        push = g
        if settings["dampening"]:  # The first step is not dampened.
            push = (1 - settings["dampening"] * minimum(state["step"], 1.0)) * g
        velocity = momentum * state["momentum_buffer"] + push
        direction = g + momentum * velocity if settings["nesterov"] else velocity
        remembered = {"step": state["step"] + 1, "momentum_buffer": velocity}
        return p - settings["lr"] * direction, remembered


class Adagrad(Optimizer):
    """Gradient descent that slows each entry by the size of all its gradients g so far:

        s ← s + g²
        p ← p − lr · g / (√s + eps)

    lr_decay                   after t steps, the rate is lr / (1 + t · lr_decay)
    weight_decay               first add weight_decay · p to g
    initial_accumulator_value  where s starts
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        lr_decay: float = 0.0,
        weight_decay: float = 0.0,
        initial_accumulator_value: float = 0.0,
        eps: float = 1e-10,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, _settings_in(locals()))

    def initial_state(self, settings: Settings) -> Mapping[str, float]:
        return {"step": 0.0, "sum": settings["initial_accumulator_value"]}

    def update(self, p: Operand, g: Operand, state: State, settings: Settings) -> Update:
        g = _gradient(p, g, settings)
        squares = state["sum"] + g * g
        rate = settings["lr"] / (1 + state["step"] * settings["lr_decay"])
        remembered = {"step": state["step"] + 1, "sum": squares}
        return p - rate * g / (sqrt(squares) + settings["eps"]), remembered


class RMSprop(Optimizer):
    """Gradient descent that divides each entry by the recent size of its gradient g:

        v ← alpha · v + (1 − alpha) · g²
        p ← p − lr · g / (√v + eps)

    alpha         how much of the average v, which starts at 0, is kept at each step
    weight_decay  first add weight_decay · p to g
    momentum      keep a velocity b ← momentum · b + g / (√v + eps), and take p ← p − lr · b
    centered      use v − m² in place of v, where m is the same running average of g
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        momentum: float = 0.0,
        centered: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, _settings_in(locals()))

    def initial_state(self, settings: Settings) -> Mapping[str, float]:
        state = {"square_avg": 0.0}
        if settings["centered"]:
            state["grad_avg"] = 0.0
        if _has_momentum(settings):
            state["momentum_buffer"] = 0.0
        return state

    def update(self, p: Operand, g: Operand, state: State, settings: Settings) -> Update:
        g, state = _gradient(p, g, settings), dict(state)
        spread = state["square_avg"] = _running_average(
            state["square_avg"], g * g, settings["alpha"]
        )
        if settings["centered"]:
            mean = state["grad_avg"] = _running_average(state["grad_avg"], g, settings["alpha"])
            spread = maximum(spread - mean * mean, 0.0)  # Rounding may take it below 0.
        direction = g / (sqrt(spread) + settings["eps"])
        if _has_momentum(settings):
            direction = settings["momentum"] * state["momentum_buffer"] + direction
            state["momentum_buffer"] = direction
        return p - settings["lr"] * direction, state


class Adadelta(Optimizer):
    """RMSprop whose step Δ is also scaled by the recent size of its own earlier steps:

        v ← rho · v + (1 − rho) · g²
        Δ = g · √(u + eps) / √(v + eps)
        u ← rho · u + (1 − rho) · Δ²
        p ← p − lr · Δ

    The averages v and u start at 0. `weight_decay` first adds weight_decay · p to the gradient g.
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, _settings_in(locals()))

    def initial_state(self, settings: Settings) -> Mapping[str, float]:
        return {"square_avg": 0.0, "acc_delta": 0.0}

    def update(self, p: Operand, g: Operand, state: State, settings: Settings) -> Update:
        g, rho, eps = _gradient(p, g, settings), settings["rho"], settings["eps"]
        squares = _running_average(state["square_avg"], g * g, rho)
        delta = sqrt(state["acc_delta"] + eps) / sqrt(squares + eps) * g
        deltas = _running_average(state["acc_delta"], delta * delta, rho)
        return p - settings["lr"] * delta, {"square_avg": squares, "acc_delta": deltas}


class Adam(Optimizer):
    """Momentum, with each entry's step divided by the recent size of its gradient g. At step t:

        m ← β₁ · m + (1 − β₁) · g
        v ← β₂ · v + (1 − β₂) · g²
        p ← p − lr · m̂ / (√v̂ + eps),  where m̂ = m / (1 − β₁ᵗ) and v̂ = v / (1 − β₂ᵗ)

    The averages m and v start at 0, and dividing by 1 − βᵗ corrects for that.

    params        the parameters to train, such as model.parameters()
    lr            the learning rate, which is the size of each entry's first step
    betas         (β₁, β₂): how much of each average is kept at each step
    eps           keeps the divisor above 0
    weight_decay  first add weight_decay · p to g; AdamW shrinks p directly instead
    amsgrad       compute v̂ from the largest v so far

    >>> w = Value(0.0)
    >>> optimizer = cg.optim.Adam([w], lr=0.1)
    >>> (1000 * w).backward()
    >>> optimizer.step()
    >>> round(w.data, 6)
    -0.1
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, _settings_in(locals()))

    def _checked(self, settings: dict[str, Any]) -> dict[str, Any]:
        return super()._checked(_with_checked_betas(settings))

    def initial_state(self, settings: Settings) -> Mapping[str, float]:
        state = {"step": 0.0, "exp_avg": 0.0, "exp_avg_sq": 0.0}
        return state | {"max_exp_avg_sq": 0.0} if settings["amsgrad"] else state

    def update(self, p: Operand, g: Operand, state: State, settings: Settings) -> Update:
        g, state, (beta1, beta2) = _gradient(p, g, settings), dict(state), settings["betas"]
        t = state["step"] = state["step"] + 1
        m = state["exp_avg"] = _running_average(state["exp_avg"], g, beta1)
        v = state["exp_avg_sq"] = _running_average(state["exp_avg_sq"], g * g, beta2)
        if settings["amsgrad"]:
            v = state["max_exp_avg_sq"] = maximum(state["max_exp_avg_sq"], v)
        # This is lr · m̂ / (√v̂ + eps). The corrections 1 − βᵗ are moved into `rate` and `eps`, which
        # are single numbers, to save two divisions of whole arrays.
        m_factor, root_v_factor = 1 - beta1**t, sqrt(1 - beta2**t)
        rate, eps = settings["lr"] * root_v_factor / m_factor, settings["eps"] * root_v_factor
        return p - rate * m / (sqrt(v) + eps), state


class AdamW(Adam):
    """Adam, but weight decay shrinks the parameter directly and stays out of the averages:

        p ← p · (1 − lr · weight_decay) − lr · m̂ / (√v̂ + eps)

    m̂ and v̂ are the corrected running averages of the gradient and its square. They and the other
    arguments are as for `Adam`.
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay, amsgrad, maximize=maximize)

    def update(self, p: Operand, g: Operand, state: State, settings: Settings) -> Update:
        shrunk = p * (1 - settings["lr"] * settings["weight_decay"])
        return super().update(shrunk, g, state, {**settings, "weight_decay": 0.0})


class Adamax(Optimizer):
    """Adam that divides by the largest recent size of the gradient g. At step t:

        m ← β₁ · m + (1 − β₁) · g
        u ← max(β₂ · u, |g| + eps)
        p ← p − lr · m / ((1 − β₁ᵗ) · u)

    `betas` is (β₁, β₂), and m and u start at 0. `weight_decay` first adds weight_decay · p to g.
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, _settings_in(locals()))

    def _checked(self, settings: dict[str, Any]) -> dict[str, Any]:
        return super()._checked(_with_checked_betas(settings))

    def initial_state(self, settings: Settings) -> Mapping[str, float]:
        return {"step": 0.0, "exp_avg": 0.0, "exp_inf": 0.0}

    def update(self, p: Operand, g: Operand, state: State, settings: Settings) -> Update:
        g, (beta1, beta2), t = _gradient(p, g, settings), settings["betas"], state["step"] + 1
        m = _running_average(state["exp_avg"], g, beta1)
        largest = maximum(beta2 * state["exp_inf"], abs(g) + settings["eps"])
        rate = settings["lr"] / (1 - beta1**t)
        return p - rate * m / largest, {"step": t, "exp_avg": m, "exp_inf": largest}
