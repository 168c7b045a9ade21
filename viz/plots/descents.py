"""Optimizers' paths on the contours of a function, or on its curve."""

import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.autograd.tensors.generators import random_state_kept
from chalkgrad.viz.plots.arguments import Span, around, finite, numbers, span
from chalkgrad.viz.plots.axes import AxesPanel, Axis
from chalkgrad.viz.plots.contours import Levels
from chalkgrad.viz.plots.evaluation import (
    ValueAndGradient,
    grid,
    is_on_values,
    one_output,
    with_gradient,
)
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.layers import Layer
from chalkgrad.viz.plots.lines import curve_of
from chalkgrad.viz.plots.optimizer_runs import (
    DIVERGES,
    UNDEFINED,
    MakeOptimizer,
    Run,
    minimum_near,
    run,
    size_of,
)
from chalkgrad.viz.plots.options import Limited, with_shared_options
from chalkgrad.viz.plots.style import INK, MUTED
from chalkgrad.viz.plots.trajectories import Landmarks, Trajectory

MOST_STEPS, MOST_OPTIMIZERS = 20_000, 7

_COARSE_STEPS, _GRID_STEPS = 61, 201
_USUAL_FRAMES = 60
_ASPECTS = (1.55, 2.1)  # of a window that suits a slide
_MOST_WIDENING = 4.0  # Inputs of very different scales are better stretched than drawn to scale.


class Descent(Plot):
    """A plot made by ``descent``, with its numbers. The dicts are keyed by the optimizers' names.

    paths     an array with a row for the start and for each step. It ends early at inf or nan.
    values    f at each of those points
    diverged  the names of the optimizers that diverge
    minima    an array with a row for each local minimum that is marked
    """

    paths: dict[Any, Array]
    values: dict[Any, Array]
    diverged: list[Any]
    minima: Array
    _steps: int

    def at(self, step: int) -> Plot:
        """A plot of the same axes with the paths up to a step, where 0 is the start."""
        if not 0 <= operator.index(step) <= self._steps:
            raise ValueError(f"there is no step {step}; they run from 0 to {self._steps}")
        (panel,) = self.parts
        assert isinstance(panel, AxesPanel)
        layers = (replace(x, until=step) if isinstance(x, Trajectory) else x for x in panel.layers)
        title = f"{panel.title}: step {step}" if panel.title else f"step {step}"
        return Plot([replace(panel, layers=tuple(layers), title=title)], theme=self.theme)

    def frames(self, every: int | None = None) -> Iterator[Plot]:
        """Plots of the paths as they grow, from the start to the end, for ``cg.animate``.

        ``every`` is how many steps lie between two frames. By default it is 1, or for a long run,
        enough to make about 60 frames.
        """
        every = math.ceil(self._steps / _USUAL_FRAMES) if every is None else operator.index(every)
        if every < 1:
            raise ValueError(f"every must be a whole number from 1 up, not {every}")
        return map(self.at, [*range(0, self._steps, every), self._steps])


@with_shared_options
def descent(
    f: Any,
    start: Any,
    optimizers: Mapping[Any, MakeOptimizer] | MakeOptimizer,
    *,
    steps: int = 50,
    **options: Unpack[Limited],
) -> Descent:
    """The paths of optimizers down a function: on its contours, or for one input on its curve.

    f           the function to minimise: a module, or a function of x1 and x2, of one point x, or
                of a batch X
    start       where every path begins: two numbers, or one
    optimizers  a dict of up to 7 names, each with a function that makes an optimizer from a list
                of parameters. One such function alone will do too.
    steps       how many steps each optimizer takes

    The axes fit the paths and the minimum, unless you give ``xlim`` and ``ylim``. The result has
    the numbers as ``.paths`` and ``.values``, and ``cg.animate(result.frames())`` plays it.

    >>> sgd = {"SGD": lambda parameters: cg.optim.SGD(parameters, lr=0.25)}
    >>> bowl = cg.plot.descent(lambda x1, x2: x1**2 + 3 * x2**2, (4, 2), sgd, steps=2)
    >>> bowl.paths["SGD"].tolist()
    [[4.0, 2.0], [2.0, -1.0], [1.0, 0.5]]
    """
    origin = np.atleast_1d(numbers(start, "start"))
    if origin.shape not in ((1,), (2,)):
        raise ValueError(f"start is one number or two, but has shape {origin.shape}")
    finite(origin, "start")
    if isinstance(steps, bool) or not isinstance(steps, int | np.integer) or steps < 1:
        raise ValueError(f"steps must be a whole number from 1 up, not {steps!r}")
    if steps > MOST_STEPS:
        raise ValueError(f"a path takes up to {MOST_STEPS:,} steps, not {steps:,}")
    makers = _by_name(optimizers)
    with random_state_kept(), np.errstate(all="ignore"):
        if not np.isfinite(first := one_output(f, origin[None])[0]):
            raise ValueError(f"f is {first} at the start, {origin.tolist()}, so it has no slope")
        objective, runs = with_gradient(f, origin), {}
        for name, make in makers.items():
            with random_state_kept():  # If f is noisy, every optimizer meets the same noise.
                runs[name] = run(objective, origin, make, int(steps))
        minima = _minima(objective, list(runs.values()))
        panel = (_on_contours if len(origin) == 2 else _on_curve)(f, runs, minima, options)
    plot = Descent._of_axes(panel, options)
    plot.paths = {name: each.points.copy() for name, each in runs.items()}
    plot.values = {name: each.values.copy() for name, each in runs.items()}
    plot.diverged = [name for name, each in runs.items() if each.failure == DIVERGES]
    plot.minima, plot._steps = minima[:, :-1].copy(), int(steps)
    return plot


def _by_name(optimizers: Any) -> dict[Any, MakeOptimizer]:
    makers = dict(optimizers) if isinstance(optimizers, Mapping) else {"": optimizers}
    if not 1 <= len(makers) <= MOST_OPTIMIZERS:
        raise ValueError(f"a plot takes 1 to {MOST_OPTIMIZERS} optimizers, not {len(makers)}")
    for make in makers.values():
        if not callable(make):
            raise TypeError(
                "descent makes its own parameters, so give it functions that make optimizers, as "
                f"in {{'SGD': lambda p: cg.optim.SGD(p, lr=0.1)}}, not {make!r:.60}"
            )
    return makers


def _minima(f: ValueAndGradient, runs: Sequence[Run]) -> Array:
    """A row for each minimum that the paths lead towards: its place, and then its value."""
    start = runs[0].points[0]
    ends = [each.points[-1] for each in runs if not each.failure] or [start]
    size = max(map(size_of, [start, *ends]))
    found: list[Array] = []
    for end in ends:
        if minimum := minimum_near(f, end, 20 * size):
            place, value = minimum
            if all(np.abs(place - other[:-1]).max() > 1e-2 * size for other in found):
                found.append(np.append(place, value))
    return np.reshape(found, (-1, len(start) + 1))


def _in_view(runs: Sequence[Run], minima: Array) -> Array:
    """The points that the window must hold. Of a path that diverges, only the nearer ones."""
    start = runs[0].points[0]
    kept = np.concatenate(
        [[start], minima[:, :-1], *(r.points for r in runs if r.failure != DIVERGES)]
    )
    extent = np.ptp(kept, axis=0).max() or size_of(start)
    margin = extent * (0.3 if len(start) == 2 and any(not r.failure for r in runs) else 1.0)
    low, high = kept.min(axis=0) - margin, kept.max(axis=0) + margin
    for each in runs:
        is_near = ((low <= each.points) & (each.points <= high)).all(axis=1)
        kept = np.concatenate([kept, each.points[np.logical_and.accumulate(is_near)]])
    return kept


def _window(points: Array, options: Limited) -> tuple[Span, Span]:
    """Limits around the points, widened so that both axes have one scale where that is sensible."""
    given = [options.get("xlim"), options.get("ylim")]
    extents = np.ptp(points, axis=0)
    sides = 1.3 * np.where(extents > 1e-9 * extents.max(), extents, extents.max() / 2)
    sides = sides if sides.all() else np.full(2, 2 * size_of(points[0]))
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    for i, limits in enumerate(given):
        if limits is not None:
            sides[i] = np.ptp(span(limits, "xy"[i] + "lim"))
    wide = np.array([sides[1] * _ASPECTS[0], sides[0] / _ASPECTS[1]]).clip(min=sides)
    sides = np.where(wide <= _MOST_WIDENING * sides, wide, 1.5 * sides)
    x, y = (
        (float(m - side / 2), float(m + side / 2)) if limits is None else span(limits, "limits")
        for m, side, limits in zip(middle, sides, given, strict=True)
    )
    return x, y


def _on_contours(f: Any, runs: Mapping[Any, Run], minima: Array, options: Limited) -> AxesPanel:
    points = _in_view(list(runs.values()), minima)
    xlim, ylim = _window(points, options)
    steps = _COARSE_STEPS if is_on_values(f, points[:1]) else _GRID_STEPS
    values = one_output(f, grid(xlim, ylim, steps)).reshape(steps, steps)
    levels = Levels(np.linspace(*xlim, steps), np.linspace(*ylim, steps), values=values)
    paths = {name: each.points for name, each in runs.items()}
    layers = (levels, *_paths_and_landmarks(runs, paths, minima, values))
    x, y = Axis("$x_1$", xlim), Axis("$x_2$", ylim)
    return AxesPanel(layers, x, y, plane=True, to_scale=(0.6, 2.6))


def _on_curve(f: Any, runs: Mapping[Any, Run], minima: Array, options: Limited) -> AxesPanel:
    xs = _in_view(list(runs.values()), minima)[:, 0]
    if len(minima) == 1:  # Show some of the far side of the valley too.
        xs = np.append(xs, minima[0, 0] + 0.6 * (minima[0, 0] - xs[0]))
    xlim = around(xs, 0.12) if options.get("xlim") is None else span(options["xlim"], "xlim")
    curve = replace(curve_of(f, xlim, "", MUTED), width=5.0)
    paths = {name: np.column_stack([each.points, each.values]) for name, each in runs.items()}
    # The curve may be far higher at the edges than anywhere that the paths go.
    inner = curve.y[(xs.min() <= curve.x) & (curve.x <= xs.max())]
    low, high = around(inner if inner.size and options.get("xlim") is None else curve.y, 0.1)
    y = Axis("$f(x)$", (low, high + 0.08 * (high - low)))
    layers = (curve, *_paths_and_landmarks(runs, paths, minima, curve.y))
    return AxesPanel(layers, Axis("$x$", xlim), y)


def _paths_and_landmarks(
    runs: Mapping[Any, Run], paths: Mapping[Any, Array], minima: Array, values: Array
) -> Iterator[Layer]:
    for i, (name, each) in enumerate(runs.items()):
        label = (
            f"{name} ({each.failure})" if str(name) and each.failure else str(name) or each.failure
        )
        x, y = paths[name].T
        # Each failure has its own look, so a shared legend can't apply it to other nameless paths.
        look = i if str(name) else ["", DIVERGES, UNDEFINED].index(each.failure)
        yield Trajectory(
            x, y, label, look, width=3.2, marker=look, escapes=each.failure == DIVERGES
        )
    yield Landmarks(x[:1], y[:1], "start", INK)
    if len(minima):
        known = np.append(values[np.isfinite(values)], minima[:, -1])
        is_lowest = minima[:, -1].max() <= known.min() + 1e-9 * np.ptp(known)
        label = "minimum" if is_lowest else "local minimum"
        yield Landmarks(minima[:, 0], minima[:, 1], label, INK, is_goal=True)
