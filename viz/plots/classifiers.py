"""Labelled points, and the regions into which a classifier divides their space."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.autograd.op import Elementwise, Op
from chalkgrad.viz.plots.arguments import (
    Span,
    around,
    class_labels,
    examples,
    span_or_around,
    texts,
)
from chalkgrad.viz.plots.axes import AxesPanel, Axis
from chalkgrad.viz.plots.contours import Regions
from chalkgrad.viz.plots.evaluation import Outputs, evaluate, grid, is_on_values
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.layers import Dots
from chalkgrad.viz.plots.options import Limited, with_shared_options
from chalkgrad.viz.plots.style import MOST_CLASSES

_COARSE_STEPS, _STEPS, _FINE_STEPS, _LINE_STEPS = 61, 151, 501, 3001


@with_shared_options
def points(
    X: Any,
    y: Any = None,
    *,
    classes: Sequence[object] | Mapping[Any, Any] | None = None,
    names: Sequence[object] | None = None,
    equal: bool = False,
    **options: Unpack[Limited],
) -> Plot:
    """A scatter plot, with a colour and a marker for each class.

    X        a row of two features for each point. With one feature, they lie on a number line.
    y        the class label of each point: whole numbers or strings, of up to 20 classes
    classes  what the legend calls each class: a dict by label, or a list in sorted order
    names    a text to write beside each point. In a cluster, a line leads to it.
    equal    True widens the shorter axis until both have one scale, so that angles and distances
             look as they are. By default that holds only if the two ranges are about as long.

    >>> xor = cg.plot.points([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    """
    rows = examples(X)
    labels, places = ([], np.zeros(len(rows))) if y is None else class_labels(y, len(rows))
    if equal and rows.shape[1] == 2:
        spans = np.array(limits_of(rows, options))
        reach = np.ptp(spans, axis=1).max() / 2
        options["xlim"], options["ylim"] = ((mid - reach, mid + reach) for mid in spans.mean(1))
    return Plot._of_axes(_scatter(rows, labels, places, classes, names, options), options)


@with_shared_options
def decision_boundary(
    model: Any,
    X: Any,
    y: Any,
    *,
    threshold: float | None = None,
    accuracy: bool = True,
    classes: Sequence[object] | Mapping[Any, Any] | None = None,
    names: Sequence[object] | None = None,
    **options: Unpack[Limited],
) -> Plot:
    """The regions in which a classifier predicts each class, under the labelled points.

    model      a module, or a function of a batch X, of one example x, or of x1 and x2. It gives a
               score for each class, or a label, or for two classes one number.
    X          a row of one or two features for each point
    y          the true class label of each point
    threshold  for a model that gives one number, the value above which it predicts the second
               class. By default that is 0.5 for probabilities, and 0 for other scores.
    accuracy   False leaves the accuracy out of the title. The result has it as ``.accuracy``.
    classes    what the legend calls each class: a dict by label, or a list in sorted order
    names      a text to write beside each point

    >>> X, y = cg.datasets.xor()
    >>> cg.plot.decision_boundary(lambda x1, x2: abs(x1 - x2) - 0.5, X, y).accuracy
    1.0
    """
    panel, share = classified(model, examples(X), y, threshold, classes, names, options)
    if accuracy:
        title = options.get("title")
        options["title"] = f"{title}: accuracy {share:.2f}" if title else f"accuracy {share:.2f}"
    plot = Plot._of_axes(panel, options)
    plot.accuracy = share
    return plot


def classified(
    model: Any,
    X: Array,
    y: Any,
    threshold: float | None,
    classes: Any,
    names: Any,
    options: Limited,
) -> tuple[AxesPanel, float]:
    """The panel of the points and, unless the model is None, its regions and its accuracy."""
    labels, places = class_labels(y, len(X))
    if model is None:
        return _scatter(X, labels, places, classes, names, options), float("nan")
    shown = limits_of(X, options)
    # The model is run beyond what is shown, so that panels can later share a wider area.
    xlim, ylim = around(np.array(shown[0]), 0.25), shown[1] and around(np.array(shown[1]), 0.25)
    grids = (_COARSE_STEPS,) if is_on_values(model, X) else (_STEPS, _FINE_STEPS)
    for steps in grids if ylim else (_LINE_STEPS,):
        outputs = evaluate(model, np.concatenate([X, grid(xlim, ylim, steps)]))
        scores, known = _scores(outputs, labels, threshold)
        if len(np.unique(scores[:: max(1, len(scores) // 500)])) > MOST_CLASSES:
            break  # Scores place the boundary between grid points. Bare labels need a finer grid.
    if np.isnan(scores[: len(X)]).any():
        raise ValueError("the model gives nan for some of the points, so it predicts no class")
    places = np.array([known.index(label) for label in labels])[places]
    share = float(np.mean(scores[: len(X)].argmax(axis=1) == places))

    field = scores[len(X) :].reshape(-1, steps, len(known))
    xs, ys = np.linspace(*xlim, steps), np.linspace(*ylim, steps) if ylim else np.array([-1, 1.0])
    regions = Regions(xs, ys, values=field if ylim else np.repeat(field, 2, axis=0))
    panel = _scatter(X, known, places, classes, names, options)
    return replace(panel, layers=(regions, *panel.layers)), share


def limits_of(X: Array, options: Limited) -> tuple[Span, Span | None]:
    margin = 0.25 if len(X) <= 6 and X.shape[1] == 2 else 0.1
    xlim = span_or_around(options.get("xlim"), "xlim", X[:, 0], margin)
    if X.shape[1] == 1:
        return xlim, None
    return xlim, span_or_around(options.get("ylim"), "ylim", X[:, 1], margin)


def _scatter(
    X: Array, labels: list[Any], places: Array, classes: Any, names: Any, options: Limited
) -> AxesPanel:
    if len(labels) > MOST_CLASSES:
        raise ValueError(
            f"a plot can tell {MOST_CLASSES} classes apart, but there are {len(labels)}"
        )
    defaults = [x if isinstance(x, str) else f"$y = {x}$" for x in labels]
    if isinstance(classes, Mapping):
        classes = _looked_up(labels, classes)
    meanings = texts(defaults if classes is None else classes, "classes", len(labels), "classes")
    words = texts(names, "names", len(X), "points")
    heights = X[:, 1] if X.shape[1] == 2 else np.zeros(len(X))
    layers = []
    for k, meaning in enumerate(meanings or [""]):
        members = np.flatnonzero(places == k)
        own = tuple(words[i] for i in members) if words else ()
        layers.append(Dots(X[members, 0], heights[members], meaning, k, k, own, len(X)))
    xlim, ylim = limits_of(X, options)
    if ylim is None:
        return AxesPanel(tuple(layers), Axis("$x$", xlim), None)
    return AxesPanel(tuple(layers), Axis("$x_1$", xlim), Axis("$x_2$", ylim), plane=True)


def _scores(
    outputs: Outputs, labels: list[Any], threshold: float | None
) -> tuple[Array, list[Any]]:
    """A column of scores for each class, and the label that each column stands for."""
    values, count = outputs.values, outputs.values.shape[1]
    if count > 1:
        if threshold is not None:
            raise ValueError(f"threshold= is for a model with one output, and this one has {count}")
        if len(labels) == count or set(labels) <= set(range(count)):
            return values, labels if len(labels) == count else list(range(count))
        raise ValueError(f"the model scores {count} classes, but y has the labels {labels}")
    found = np.unique(values).tolist()
    may_be_labels = len(labels) > 2 or (len(labels) == 2 and outputs.node is None)
    if threshold is None and may_be_labels and set(found) <= set(labels):
        return (values == np.array(labels)).astype(np.float64), labels
    if len(labels) == 1:
        labels = next((pair for pair in ([0, 1], [-1, 1]) if labels[0] in pair), labels)
    if len(labels) != 2:
        raise ValueError(
            f"y has {len(labels)} classes, but the model gives one number that is not a label; "
            "it must give a score for each class"
        )
    margin = _margin(outputs) if threshold is None else values - threshold
    return np.hstack([np.zeros_like(margin), margin]), labels


def _margin(outputs: Outputs) -> Array:
    """A number that is positive where the second class is predicted."""
    values, node = outputs
    while node is not None and node.op is not None and node.op.only_moves:
        node = node.inputs[0]
    op = None if node is None else node.op
    is_probability = not (op and _gives_scores(op)) and not ((values < 0) | (values > 1)).any()
    margin = values - 0.5 * is_probability
    if node is not None and op is not None and len(node.inputs) == 1:
        # A sigmoid or a step is flat far from 0, so its input locates the boundary more precisely.
        before = np.reshape(node.operands[0], (-1, 1))
        if (
            before.shape == margin.shape
            and ((before > 0) == (margin > 0))[abs(before) > 1e-6].all()
        ):
            return before
    return margin


def _gives_scores(op: Op) -> bool:
    """Whether it is a sum, or an activation such as ReLU or tanh that is 0 at 0."""
    is_activation = op.kind == "activation" and isinstance(op, Elementwise) and len(op.rules) == 1
    return op.is_sum or (is_activation and op(0.0) == 0)


def _looked_up(labels: list[Any], classes: Mapping[Any, Any]) -> list[Any]:
    """Each label's name, from a dict of labels to names or of names to labels."""
    for names in (classes, {label: name for name, label in classes.items()}):
        if all(label in names for label in labels):
            return [names[label] for label in labels]
    raise ValueError(f"classes must name each of the labels {labels}, but is {classes!r:.60}")
