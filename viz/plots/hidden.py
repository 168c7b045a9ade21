"""What each neuron of a hidden layer computes."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from chalkgrad.viz.plots.arguments import examples, span
from chalkgrad.viz.plots.axes import AxesPanel, Axis
from chalkgrad.viz.plots.classifiers import classified, limits_of
from chalkgrad.viz.plots.composing import MOST_PANELS, columns_for
from chalkgrad.viz.plots.contours import Shades, ZeroLine
from chalkgrad.viz.plots.evaluation import grid, on_tensors
from chalkgrad.viz.plots.figure import Common, Limited, Plot, on_slide
from chalkgrad.viz.plots.layers import Curve, Layer
from chalkgrad.viz.plots.lines import STEPS, with_gaps
from chalkgrad.viz.views.networks.layers import Network, NotLayeredError, read_network

_GRID_STEPS = 61


def _network(model: Any, x: Any = None) -> Network:
    try:
        return read_network(model, x)
    except NotLayeredError as error:
        advice = "pass the layers up to the one that you want, as an nn.Sequential"
        raise ValueError(f"hidden_neurons {error.problem}; {advice}") from None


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
    """Each neuron's output over the input space: a panel each for 2 inputs, a curve each for 1.

    X, y     points that set the range, which is otherwise −3 to 3. Two features with y are shown.
    layer    which layer, counted from 1
    limit    the most neurons to show. Of more, it takes those that sway the next layer most.
    neurons  or the neurons to show, counted from 1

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
        onward = np.linalg.norm(layers[layer].weights, axis=0) if layer < len(layers) else 1.0
        sway = np.nan_to_num(a).std(axis=0) * onward
        neurons = sorted((np.argsort(-sway, kind="stable")[: max(limit, 0)] + 1).tolist())
    if not 1 <= len(neurons) <= MOST_PANELS or not set(neurons) <= set(range(1, count + 1)):
        raise ValueError(f"choose 1 to {MOST_PANELS} of the neurons 1 to {count}, not {neurons!r}")
    if len(neurons) < count:
        options.setdefault("title", f"{len(neurons)} of the {count} neurons in layer {layer}")

    if up is None:
        heights = None if ylim is None else span(ylim, "ylim")
        curves = (
            Curve(*with_gaps(places[:, 0], a[:, j - 1]), f"$a_{{{j}}}$", i)
            for i, j in enumerate(neurons)
        )
        panel = AxesPanel(tuple(curves), Axis("$x$"), Axis(limits=heights), zero_lines=True)
        return on_slide([panel], 1, options)
    dots: tuple[Layer, ...] = ()
    if X is not None and y is not None:
        dots = classified(None, rows, y, None, None, None, ranges)[0].layers
    xs, ys = np.linspace(*across, _GRID_STEPS), np.linspace(*up, _GRID_STEPS)
    panels, columns = [], columns_for(len(neurons))
    for i, j in enumerate(neurons):
        output, crease = (field[:, j - 1].reshape(len(ys), len(xs)) for field in (a, z))
        response = [ZeroLine(xs, ys, "$z = 0$", values=crease)] + [
            Shades(xs, ys, f"{meaning}, deeper for larger $|a|$", sign, values=output)
            for sign, meaning in ((1, "$a > 0$"), (-1, "$a < 0$"))
            if (sign * output > 0).any()
        ]
        x_axis = Axis("$x_1$", across, hidden=i + columns < len(neurons))
        y_axis = Axis("$x_2$", up, hidden=i % columns > 0)
        panels.append(
            AxesPanel((*response, *dots), x_axis, y_axis, plane=True, title=f"$a_{{{j}}}$")
        )
    return on_slide(panels, columns, options)
