"""The same data and model before and after a feature map."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from chalkgrad.autograd.node import Array, Node
from chalkgrad.viz.plots.arguments import examples, texts
from chalkgrad.viz.plots.axes import AxesPanel
from chalkgrad.viz.plots.classifiers import classified
from chalkgrad.viz.plots.composing import Words
from chalkgrad.viz.plots.evaluation import evaluate
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.lines import fit
from chalkgrad.viz.plots.options import Common, with_shared_options


@with_shared_options
def feature_space(
    phi: Any,
    X: Any,
    y: Any,
    model: Any = None,
    *,
    regression: bool = False,
    threshold: float | None = None,
    philabels: Sequence[object] | None = None,
    classes: Sequence[object] | Mapping[Any, Any] | None = None,
    names: Sequence[object] | None = None,
    **options: Unpack[Common],
) -> Plot:
    """The data before and after a feature map φ, side by side. Each space has 1 or 2 features.

    phi         the feature map: a module, or a function of a batch X, of one example x, or of x1
                and x2
    X           a row of features for each point, before the map
    y           the class label of each point, or its target if ``regression`` is True
    model       a model that takes φ(x). Its boundary or its curve is drawn in both spaces, and a
                classifier's accuracy is the result's ``.accuracy``.
    regression  True if y is a quantity and not a class. Each space then has one feature.
    threshold   for a model that gives one number, the value above which it predicts the second
                class. By default that is 0.5 for probabilities, and 0 for other scores.
    philabels   a name for each new feature, to label the axes of φ space
    classes     what the legend calls each class: a dict by label, or a list in sorted order
    names       a text to write beside each point

    >>> x, y = [-3, -2, -1, 0, 1, 2, 3], [1, 1, 0, 0, 0, 1, 1]
    >>> cg.plot.feature_space(lambda x: x**2, x, y, lambda phi: phi - 3).accuracy
    1.0
    """
    X = examples(X)
    features = examples(evaluate(phi, X).values, "φ(X)")
    count = features.shape[1]
    defaults = [r"$\phi(x)$"] if count == 1 else [r"$\phi_1$", r"$\phi_2$"]
    labels = texts(defaults if philabels is None else philabels, "philabels", count, "features")

    def through_phi(points: Any) -> Array | Node:
        rows = np.reshape(np.asarray(points), (-1, X.shape[1]))
        outputs = evaluate(model, evaluate(phi, rows).values)
        return outputs.values if outputs.node is None else outputs.node

    panels: list[AxesPanel] = []
    accuracy = None
    for rows, own in ((X, None if model is None else through_phi), (features, model)):
        if regression:
            (panel,) = fit(own, rows, y, names=names).parts
            assert isinstance(panel, AxesPanel)
        else:
            panel, accuracy = classified(own, rows, y, threshold, classes, names, {})
        panels.append(panel)
    before, after = panels
    after = replace(after, title=r"$\phi$ space", x=replace(after.x, label=labels[0]))
    if count == 2 and after.y:
        after = replace(after, y=replace(after.y, label=labels[1]))
    is_stacked = before.y is None and after.y is None
    arrow = Words("↓" if is_stacked else "→")
    plot = Plot._of_panels(
        [replace(before, title="$x$ space"), arrow, after], 1 if is_stacked else 3, options
    )
    plot.accuracy = None if model is None else accuracy
    return plot
