"""What each neuron of a hidden layer computes."""

from collections.abc import Iterator, Sequence
from typing import Any, Unpack

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.viz.plots.arguments import Span, examples, span
from chalkgrad.viz.plots.axes import AxesPanel, Axis
from chalkgrad.viz.plots.classifiers import classified, limits_of
from chalkgrad.viz.plots.composing import MOST_PANELS, columns_for
from chalkgrad.viz.plots.contours import Shades, ZeroLine
from chalkgrad.viz.plots.evaluation import grid, on_tensors
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.layers import Curve, Layer
from chalkgrad.viz.plots.lines import STEPS, with_gaps
from chalkgrad.viz.plots.options import Common, Limited, with_shared_options
from chalkgrad.viz.views.networks.layers import Network, NotLayeredError, read_network

_GRID_STEPS = 61


@with_shared_options
def hidden_neurons(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    layer: int = 1,
    limit: int = 8,
    neurons: Sequence[int] | None = None,
    xlim: Any = None,
    ylim: Any = None,
    **options: Unpack[Common],
) -> Plot:
    """What each neuron of a layer outputs, over the whole input space.

    With two inputs each neuron gets a panel, and with one input it gets a curve.

    model       a network of dense layers, with one or two inputs
    X           points whose range the plot covers. Without them, each input runs from −3 to 3.
    y           their class labels. With two inputs, the points are then drawn in each panel.
    layer       which layer to show, counted from 1
    limit       the most neurons to show. Of more, it picks those that affect the next layer most.
    neurons     which neurons to show, counted from 1, in place of that choice
    xlim, ylim  the ranges of the horizontal and the vertical axes, each as (low, high)

    >>> learned = cg.plot.hidden_neurons(nn.MLP(2, [3, 1], activation="tanh"))
    """
    model = on_tensors(model)
    rows = np.zeros((1, _network(model).inputs)) if X is None else X
    rows = examples(rows, "the model's input" if X is None else "X")
    ranges: Limited = {"xlim": xlim, "ylim": ylim}
    if X is None:
        across = span((-3, 3) if xlim is None else xlim, "xlim")
        ranges = {"xlim": across, "ylim": across if ylim is None else ylim}
    across, up = limits_of(rows, ranges)
    places = grid(across, up, _GRID_STEPS if up else STEPS)
    layers = _network(model, places).layers
    if layer not in range(1, len(layers) + 1):
        raise ValueError(f"layer must be from 1 to {len(layers)}, not {layer!r}")
    z, a = layers[layer - 1].z, layers[layer - 1].a
    count = a.shape[1]
    if neurons is None:
        neurons = _most_influential(a, layers[layer].weights if layers[layer:] else None, limit)
    if not 1 <= len(neurons) <= MOST_PANELS or not set(neurons) <= set(range(1, count + 1)):
        raise ValueError(f"choose 1 to {MOST_PANELS} of the neurons 1 to {count}, not {neurons!r}")
    if len(neurons) < count:
        options.setdefault("title", f"{len(neurons)} of the {count} neurons in layer {layer}")

    if up is None:
        return Plot._of_panels([_curves(places[:, 0], a, neurons, ylim)], 1, options)
    dots: tuple[Layer, ...] = ()
    if X is not None and y is not None:
        dots = classified(None, rows, y, None, None, None, ranges)[0].layers
    panels, columns = [], columns_for(len(neurons))
    for i, j in enumerate(neurons):
        shown = (*_response(z[:, j - 1], a[:, j - 1], across, up), *dots)
        x_axis = Axis("$x_1$", across, hidden=i + columns < len(neurons))
        y_axis = Axis("$x_2$", up, hidden=i % columns > 0)
        panels.append(AxesPanel(shown, x_axis, y_axis, plane=True, title=f"$a_{{{j}}}$"))
    return Plot._of_panels(panels, columns, options)


def _network(model: Any, x: Any = None) -> Network:
    try:
        return read_network(model, x)
    except NotLayeredError as error:
        advice = "pass the layers up to the one that you want, as an nn.Sequential"
        raise ValueError(f"hidden_neurons {error.problem}; {advice}") from None


def _most_influential(a: Array, next_weights: Array | None, limit: int) -> list[int]:
    """The neurons, counted from 1, whose outputs vary most and have the largest weights on them."""
    influence = np.nan_to_num(a).std(axis=0)
    if next_weights is not None:
        influence = influence * np.linalg.norm(next_weights, axis=0)
    return sorted((np.argsort(-influence, kind="stable")[: max(limit, 0)] + 1).tolist())


def _curves(x: Array, a: Array, neurons: Sequence[int], ylim: Any) -> AxesPanel:
    """For one input, a curve for each neuron."""
    curves = (Curve(*with_gaps(x, a[:, j - 1]), f"$a_{{{j}}}$", i) for i, j in enumerate(neurons))
    heights = None if ylim is None else span(ylim, "ylim")
    return AxesPanel(tuple(curves), Axis("$x$"), Axis(limits=heights), zero_lines=True)


def _response(z: Array, a: Array, xlim: Span, ylim: Span) -> Iterator[Layer]:
    """For two inputs, the line where a neuron's z is 0, and its output as shades."""
    xs, ys = np.linspace(*xlim, _GRID_STEPS), np.linspace(*ylim, _GRID_STEPS)
    z, a = z.reshape(len(ys), len(xs)), a.reshape(len(ys), len(xs))
    yield ZeroLine(xs, ys, "$z = 0$", values=z)
    for sign, meaning in ((1, "$a > 0$"), (-1, "$a < 0$")):
        if (sign * a > 0).any():
            yield Shades(xs, ys, f"{meaning}, deeper for larger $|a|$", sign, values=a)
