"""Running optimizers on a function of one or two numbers, and finding where it is lowest."""

import inspect
from collections.abc import Callable, Iterator
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.nn import Parameter
from chalkgrad.nn.optim import LBFGS, Optimizer
from chalkgrad.viz.plots.evaluation import ValueAndGradient

DIVERGES, UNDEFINED = "diverges", "reaches nan"

_FAR = 1e6  # A path has diverged once it is this many times the size of its start away.
_LOOK_AHEAD = 600  # steps; enough to tell a path that swings 2.5% wider each time

MakeOptimizer = Callable[[list[Tensor]], Optimizer]


class Run(NamedTuple):
    points: Array  # a row for the start and for each step, for as long as they are finite
    values: Array
    failure: str  # DIVERGES, UNDEFINED or ""


def run(f: ValueAndGradient, start: Array, make: MakeOptimizer, steps: int) -> Run:
    """So many steps. A path that is climbing or speeding up is followed on, in case it diverges."""
    walk = _walk(f, start, make)
    points, values = map(np.array, zip(*islice(walk, steps + 1), strict=True))
    too_far = _FAR * size_of(start)

    def is_far(point: Array, value: float) -> bool:
        return bool(np.isinf(value) or np.abs(point).max() > too_far)

    strides = np.abs(np.diff(points, axis=0)).max(axis=1, initial=0)
    if any(map(is_far, points, values)):
        failure = DIVERGES
    elif len(points) <= steps or np.isnan(values[-1]):
        failure = UNDEFINED
    elif values[-1] > values[0] or strides[-1] > strides[:-1].max(initial=0):
        failure = DIVERGES * any(is_far(*later) for later in islice(walk, _LOOK_AHEAD))
    else:
        failure = ""
    return Run(points, values, failure)


def size_of(point: Array) -> float:
    return max(1.0, float(np.abs(point).max()))


def _walk(f: ValueAndGradient, start: Array, make: MakeOptimizer) -> Iterator[tuple[Array, float]]:
    """Each point with its value, until the optimizer can't go on."""
    x = Parameter(start.copy())
    optimizer = make([x])
    if not isinstance(optimizer, Optimizer) or not any(p is x for p in optimizer.parameters()):
        raise TypeError(
            "each function must make an optimizer for the parameters that it is given, as "
            f"lambda p: cg.optim.SGD(p, lr=0.1) does, but one gave {optimizer!r:.60}"
        )
    takes_closure = bool(inspect.signature(optimizer.step).parameters)
    latest: dict[bytes, tuple[float, Array]] = {}

    def closure() -> Tensor:
        point = np.array(x.value)
        if (key := point.tobytes()) not in latest:  # Most optimizers ask again at the same point.
            latest.clear()
            try:
                latest[key] = f(point)
            except OverflowError:  # Python's floats raise this where NumPy's give inf.
                latest[key] = np.inf, np.full(len(point), np.nan)
        value, gradient = latest[key]
        x.grad = gradient.copy()
        return Tensor(value)

    while np.isfinite(x.value).all():
        value = float(closure().item())
        yield np.array(x.value), value
        if not np.isfinite(value):
            return
        latest_point = x.value.tobytes()
        optimizer.step(*[closure] * takes_closure)
        latest.pop(latest_point, None)  # A noisy function gives a new gradient at each step.


def minimum_near(f: ValueAndGradient, point: Array, distance: float) -> tuple[Array, float] | None:
    """The local minimum that lies downhill from a point, if there is one within ``distance``."""

    def search(parameters: list[Tensor]) -> Optimizer:
        exact: dict[str, Any] = {"tolerance_grad": 1e-12, "tolerance_change": 1e-15}
        return LBFGS(parameters, max_iter=60, max_eval=150, line_search_fn="strong_wolfe", **exact)

    *_, (found, value) = islice(_walk(f, point, search), 2)
    if not np.isfinite(value) or np.abs(found - point).max() > distance:
        return None
    # The search also ends at a saddle, on a plateau, and in a ravine that falls for ever.
    step = 1e-4 * size_of(found)
    around = [np.array(way) for way in product((-1, 0, 1), repeat=len(found)) if any(way)]
    if not all(f(found + step * way)[0] > value for way in around):
        return None
    slopes = [(f(found + step * e)[1] - f(found - step * e)[1]) / 2 for e in np.eye(len(found))]
    bending = np.array(slopes) / step
    if not np.isfinite(bending).all() or np.linalg.eigvalsh(bending + bending.T).min() <= 0:
        return None
    return found, value
