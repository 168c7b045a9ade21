"""Plots of curves: any function, the losses of a run, and a regression through its data."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.viz.plots.arguments import (
    Span,
    around,
    by_column,
    column,
    finite,
    numbers,
    one_each,
    span_or_around,
    texts,
)
from chalkgrad.viz.plots.axes import AxesPanel, Axis
from chalkgrad.viz.plots.evaluation import one_output
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.layers import Curve, Dots, Layer
from chalkgrad.viz.plots.options import Limited, with_shared_options
from chalkgrad.viz.plots.style import INK, MUTED

STEPS = 1201

_HISTORY_NAMES = {"loss": "training", "val_loss": "validation"}


def curve_of(function: Any, xlim: Span, label: str = "", color: int = 0) -> Curve:
    return Curve(*_sampled(function, xlim), label, color)


def _sampled(function: Any, xlim: Span, log: bool = False) -> tuple[Array, Array]:
    # A logarithmic axis that starts at 0 or below is refused when it is drawn.
    x = np.geomspace(*xlim, STEPS) if log and xlim[0] > 0 else np.linspace(*xlim, STEPS)
    return with_gaps(x, one_output(function, x[:, None]))


def with_gaps(x: Array, y: Array) -> tuple[Array, Array]:
    """A sampled function, broken where it jumps, so that no line is drawn up a step or a pole."""
    with np.errstate(all="ignore"):
        rise = np.nan_to_num(np.diff(y), posinf=0, neginf=0)
        before, after = np.append(0, rise[:-1]), np.append(rise[1:], 0)
        low, high = around(y, 0)
        sudden = np.abs(rise) > 20 * np.maximum(np.abs(before), np.abs(after))
        pole = (rise * before < 0) & (rise * after < 0) & (np.abs(rise) > 0.5 * (high - low))
    jumps = np.flatnonzero(pole | (sudden & (np.abs(rise) > 0.02 * (high - low)))) + 1
    return np.insert(x, jumps, np.nan), np.insert(y, jumps, np.nan)


def _several(given: Any) -> list[tuple[str, Any]]:
    """Each curve of a dict or a list, with its name."""
    if isinstance(given := by_column(given), Mapping):
        found = [(str(name), each) for name, each in given.items()]
    else:
        found = [("", each) for each in _members(given)]
    if not found:
        raise ValueError("there is nothing to plot: the dict is empty")
    return found


def _members(given: Any) -> list[Any]:
    """The curves in a list of them, or else the one curve."""
    if isinstance(given, list | tuple) and any(map(callable, given)):
        return list(given)
    if isinstance(given, tuple) and len(given) == 2 and (ys := numbers(given[1], "y")).ndim == 2:
        return [(given[0], each) for each in ys.T]
    if isinstance(given, list) and given:
        return given if isinstance(given[0], tuple) or numbers(given[0], "ys").size > 1 else [given]
    return [given]


def _pairs(x: Any, y: Any) -> tuple[Array, Array]:
    xs, ys = column(x, "x"), column(y, "y")
    one_each(ys, "y", len(xs), "values of x")
    return xs, ys


@with_shared_options
def curves(
    functions: Any,
    *,
    dashed: Collection[str] = (),
    muted: Collection[str] = (),
    markers: bool | Collection[str] = False,
    log: bool | Literal["x", "y", "xy"] = False,
    **options: Unpack[Limited],
) -> Plot:
    """Line plots of functions or of data.

    functions  one curve, a list of curves, or a dict of them whose keys make the legend. A curve
               is a function of one number, a tuple (xs, ys), or ys alone. Functions are drawn from
               −3 to 3, unless there is data or you give ``xlim``. If the ys in a tuple are a
               matrix, each column is a curve. In a dict, a list of curves shares a name and colour.
    dashed     the names of the curves to draw dashed
    muted      the names of the curves to draw thin and grey
    markers    True marks the points of every curve that is given as data. A list of names marks
               only those curves.
    log        which axes are logarithmic: "x", "y" or "xy". True means "y".

    >>> waves = cg.plot.curves({"sin": cg.sin, "cos": cg.cos}, xlim=(0, 7), dashed=["cos"])
    """
    if log not in (False, True, "x", "y", "xy"):
        raise ValueError(f"log must be True, False, 'x', 'y' or 'xy', not {log!r}")
    log_x, log_y = log in ("x", "xy"), log in (True, "y", "xy")
    groups = _several(functions)
    given = [(i, name, each) for i, (name, group) in enumerate(groups) for each in _members(group)]
    marks_all = isinstance(markers, int | np.bool_) and bool(markers)
    dashed, muted, marked = (
        [names] if isinstance(names, str) else names
        for names in (dashed, muted, markers if isinstance(markers, Collection) else ())
    )
    if unknown := {*dashed, *muted, *marked} - {name for name, _ in groups}:
        raise ValueError(f"no curve is called {min(unknown)!r}; name curves by passing a dict")
    data = {i: _data(each) for i, (_, _, each) in enumerate(given) if not callable(each)}
    if formulas := {name for _, name, each in given if callable(each) and name in marked}:
        raise ValueError(f"{min(formulas)!r} is a function, which has no points to mark")
    if marks_all and not data:
        raise ValueError("markers=True marks points that are given as numbers, and there are none")
    usual = (1e-3, 1e3) if log_x else (-3.0, 3.0)
    xs = np.concatenate([x for x, _ in data.values()] or [np.array(usual)])
    xlim = span_or_around(options.get("xlim"), "xlim", xs[xs > 0] if log_x else xs, 0)
    layers: list[Layer] = []
    for i, (group, name, each) in enumerate(given):
        color = MUTED if name in muted else sum(other not in muted for other, _ in groups[:group])
        points = data[i] if i in data else _sampled(each, xlim, log_x)
        curve = Curve(*points, name, color)
        if log_y and not (curve.y > 0).any():
            which = repr(name) if name else "a curve"
            raise ValueError(f"a logarithmic axis needs a value above 0, and {which} has none")
        is_marked = marks_all or name in marked or len(curve.x) == 1
        marker = max(color, 0) if i in data and is_marked else None
        width = 2.2 if name in muted else 4.0
        layers.append(replace(curve, dashed=name in dashed, width=width, marker=marker))
    whole = len(data) == len(given) and len(xs) > 2 and bool((xs == np.round(xs)).all())
    x = Axis("" if data else "$x$", log=log_x, whole=whole)
    return Plot._of_axes(AxesPanel(tuple(layers), x, Axis(log=log_y), zero_lines=not data), options)


def _data(curve: Any) -> tuple[Array, Array]:
    if isinstance(curve, tuple) and len(curve) == 2 and numbers(curve[0], "x").ndim:
        return _pairs(*curve)
    ys = column(curve, "a curve")
    return np.arange(len(ys), dtype=np.float64), ys


@with_shared_options
def losses(
    history: Any, validation: Any = None, *, log: bool = False, **options: Unpack[Limited]
) -> Plot:
    """Learning curves: the loss against the epoch.

    history     what ``cg.fit`` returns, or a list with a loss for each epoch. A dict of either
                compares several runs by name.
    validation  a list of validation losses, to go with a list of training losses
    log         True makes the vertical axis logarithmic

    >>> run = cg.plot.losses([0.9, 0.5, 0.3, 0.2], validation=[1.0, 0.7, 0.6, 0.7])
    """
    if validation is not None:
        history = {"loss": history, "val_loss": validation}
    runs = _runs(history, "")
    layers: list[Layer] = []
    for color, (name, run) in enumerate(runs):
        values = column(run, f"the {name} losses" if name else "the losses")
        epochs = np.arange(1.0, len(values) + 1)
        marker = 0 if len(values) == 1 else None
        layers.append(Curve(epochs, values, name, color, width=3.5, marker=marker))
    if not layers:
        raise ValueError("there are no losses to plot")
    every = np.concatenate([layer.y for layer in layers])
    top = 1.06 * min(1e300, every[np.isfinite(every)].max(initial=0))
    y = Axis("loss", (0.0, top) if top and not log and not (every < 0).any() else None, log)
    x = Axis("epoch", (0, max(2, *(len(layer.x) for layer in layers))), whole=True)
    return Plot._of_axes(AxesPanel(tuple(layers), x, y), options)


def _runs(history: Any, owner: str) -> list[tuple[str, Any]]:
    if not hasattr(history, "keys") or hasattr(history, "to_frame"):  # a pandas Series is a list
        return [(owner, history)]
    keys = list(history.keys())
    names = [_HISTORY_NAMES.get(key, str(key)) for key in keys]
    if owner:
        names = [owner if len(keys) == 1 else f"{owner}, {name}" for name in names]
    return [run for key, name in zip(keys, names, strict=True) for run in _runs(history[key], name)]


@with_shared_options
def fit(
    model: Any,
    x: Any,
    y: Any,
    *,
    truth: Any = None,
    validation: tuple[Any, Any] | None = None,
    residuals: bool = False,
    names: Sequence[object] | None = None,
    **options: Unpack[Limited],
) -> Plot:
    """A regression: the data as points, and the curve of a model with one input.

    model       a module or a function. A dict of named models gives a curve for each, and None
                gives the points alone.
    x, y        the input and the target of each point. The points set the ranges of the axes.
    truth       the function that made the data, to draw as a dashed curve
    validation  (x, y) of points that the model was not fitted to, which get a marker of their own
    residuals   True joins each point to the curve
    names       a text to write beside each point

    >>> parabola = cg.plot.fit(lambda x: x**2 + 1, [-2, 1, 3], [5, 2, 10])
    """
    xs, ys = _pairs(x, y)
    labels = texts(names, "names", len(xs), "points")
    dots = [Dots(finite(xs, "x"), finite(ys, "y"), "", INK, names=labels)]
    if validation is not None:
        held_out = Dots(*_pairs(*validation), "validation", 1, marker=1)
        dots = [replace(dots[0], label="training"), held_out]
    every_x = np.concatenate([d.x for d in dots])
    xlim = span_or_around(options.get("xlim"), "xlim", every_x, 0.12 if labels else 0.06)
    layers: list[Layer] = []
    if truth is not None:
        layers.append(replace(curve_of(truth, xlim, "true function", 2), dashed=True))
    ylim = around(np.concatenate([layer.y for layer in (*dots, *layers)]), 0.2)
    models = [] if model is None else _several(model)
    for i, (name, each) in enumerate(models):
        color = i + (i >= 2 and truth is not None)
        layers.append(curve_of(each, xlim, name or "fit" * (truth is not None), color))
        if residuals:
            ends = np.column_stack([ys, one_output(each, xs[:, None]), np.full(len(xs), np.nan)])
            layers.insert(0, Curve(np.repeat(xs, 3), ends.ravel(), "", MUTED, width=2.5))
    return Plot._of_axes(AxesPanel((*layers, *dots), Axis("$x$", xlim), Axis("$y$", ylim)), options)
