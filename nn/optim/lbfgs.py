"""L-BFGS, which estimates the curvature of the loss from its latest steps."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import numbers_of
from chalkgrad.autograd.mode import enable_grad
from chalkgrad.autograd.node import Array
from chalkgrad.nn.arguments import count
from chalkgrad.nn.optim.optimizer import Optimizer

Trial = tuple[float, float, Array]  # a step's length, and the loss and gradient where it ends


class _Objective:
    """The loss and its gradient, as a function of one vector that holds all the parameters."""

    def __init__(self, closure: Callable[[], Any], params: list[Any]) -> None:
        self.closure, self.params = closure, params
        self.calls = 0
        self.first_loss: Any = None

    def __call__(self, x: Array) -> tuple[float, Array]:
        self.move_to(x)
        with enable_grad():
            loss = self.closure()
        if not self.calls:
            self.first_loss = loss
        self.calls += 1
        gradients = [p.grad if p.has_grad else np.zeros(p.shape) for p in self.params]
        return np.asarray(numbers_of(loss)).item(), _flat(gradients)

    def move_to(self, x: Array) -> None:
        ends = np.cumsum([np.size(p.value) for p in self.params])
        for p, part in zip(self.params, np.split(x, ends[:-1]), strict=True):
            p.data = part.reshape(p.shape).astype(np.result_type(p.value))[()]


def _flat(arrays: list[Any]) -> Array:
    return np.concatenate([np.asarray(x, float).ravel() for x in arrays])


def _direction(gradient: Array, steps: list[Array], changes: list[Array]) -> Array:
    """−H⁻¹g by the two-loop recursion, from past steps s and the changes y in the gradient."""
    q, shares = -gradient, []
    for s, y in zip(reversed(steps), reversed(changes), strict=True):
        shares.append(s @ q / (s @ y))
        q = q - shares[-1] * y
    if steps:
        q = q * (steps[-1] @ changes[-1]) / (changes[-1] @ changes[-1])
    for s, y, share in zip(steps, changes, reversed(shares), strict=True):
        q = q + (share - y @ q / (s @ y)) * s
    return q


def _strong_wolfe(f: _Objective, x: Array, d: Array, t: float, loss: float, g: Array) -> Trial:
    """Double or bisect t until the loss has fallen enough and the slope along d has flattened."""
    slope, low, high = g @ d, 0.0, np.inf
    best: Trial = (0.0, loss, g)
    for _ in range(25):
        new_loss, new_g = f(x + t * d)
        has_fallen = new_loss <= loss + 1e-4 * t * slope
        if has_fallen and abs(new_g @ d) <= -0.9 * slope:
            return t, new_loss, new_g
        if new_loss < best[1]:
            best = (t, new_loss, new_g)
        low, high = (t, high) if has_fallen and new_g @ d < 0 else (low, t)
        t = 2 * t if high == np.inf else (low + high) / 2
    return best


class LBFGS(Optimizer):
    """A quasi-Newton method: p ← p − t · H⁻¹g, where H estimates the Hessian from the latest steps.

    Call `step(closure)`. The closure clears the gradients, computes the loss, calls backward() and
    returns the loss. It should use the same examples every time.

    lr                the step's length t. With no history yet, t is at most lr / Σ|g|.
    max_iter          the most steps in one call of `step`
    max_eval          stop after more calls of the closure than this; by default 1.25 · max_iter
    tolerance_grad    stop when no entry of the gradient g is larger than this
    tolerance_change  stop when the loss or the parameters change by no more than this
    history_size      how many steps H is estimated from
    line_search_fn    "strong_wolfe" to search for each step's length, starting from t

    >>> w = Value(0.0)
    >>> optimizer = cg.optim.LBFGS([w])
    >>> def closure():
    ...     optimizer.zero_grad()
    ...     loss = (w - 3) ** 2
    ...     loss.backward()
    ...     return loss
    >>> first_loss = optimizer.step(closure)
    >>> round(w.data, 6)
    3.0
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1.0,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        if line_search_fn not in (None, "strong_wolfe"):
            raise ValueError(f'line_search_fn is None or "strong_wolfe", not {line_search_fn!r}')
        settings = {
            "lr": lr,
            "max_iter": count("max_iter", max_iter),
            "max_eval": max_iter * 5 // 4 if max_eval is None else max_eval,
            "tolerance_grad": tolerance_grad,
            "tolerance_change": tolerance_change,
            "history_size": count("history_size", history_size),
            "line_search_fn": line_search_fn,
        }
        super().__init__(params, settings)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Minimize the closure's loss, and return the loss at the start."""
        if closure is None:
            raise TypeError("LBFGS computes the loss many times, so call step(closure)")
        if len(self.param_groups) > 1:
            raise ValueError("LBFGS moves all parameters as one vector, so give it one group")
        settings = self.param_groups[0]
        f = _Objective(closure, settings["params"])
        state = self.state[f.params[0]]
        steps, changes = state.setdefault("steps", []), state.setdefault("changes", [])
        x = _flat([p.value for p in f.params])
        loss, g = f(x)
        for _ in range(settings["max_iter"]):
            d = _direction(g, steps, changes)
            is_flat = abs(g).max() <= settings["tolerance_grad"]
            if is_flat or g @ d > -settings["tolerance_change"]:
                break
            t = settings["lr"] * (1 if steps else min(1, 1 / abs(g).sum()))
            if settings["line_search_fn"]:
                t, new_loss, new_g = _strong_wolfe(f, x, d, t, loss, g)
            else:
                new_loss, new_g = f(x + t * d)
            if (new_g - g) @ (t * d) > 1e-10:  # Negative curvature would lead uphill.
                steps.append(t * d)
                changes.append(new_g - g)
                del steps[: -settings["history_size"]], changes[: -settings["history_size"]]
            progress = min(abs(t * d).max(), abs(new_loss - loss))
            x, loss, g = x + t * d, new_loss, new_g
            if progress <= settings["tolerance_change"] or f.calls > settings["max_eval"]:
                break
        f.move_to(x)
        return f.first_loss
