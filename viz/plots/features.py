"""The same data and model before and after a feature map."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from chalkgrad.autograd.node import Array, Node
from chalkgrad.viz.plots.arguments import examples, texts
from chalkgrad.viz.plots.axes import AxesPanel
from chalkgrad.viz.plots.classifiers import classified
from chalkgrad.viz.plots.composing import Words
from chalkgrad.viz.plots.evaluation import evaluate
from chalkgrad.viz.plots.figure import Common, Plot, on_slide
from chalkgrad.viz.plots.lines import fit


def feature_space(
    phi: Any,
    X: Any,
    y: Any,
    model: Any = None,
    *,
    regression: bool = False,
    threshold: float | None = None,
    philabels: Sequence[object] | None = None,
    classes: Sequence[object] | None = None,
    names: Sequence[object] | None = None,
    **options: Unpack[Common],
) -> Plot:
    """Points in x space, beside the same points in φ space. Each space has 1 or 2 features.

    model       takes φ(x). Its boundary or its curve is drawn in both spaces.
    regression  y is a quantity rather than a class, and each space has one feature
    philabels   what to call the new features

    ``threshold``, ``classes`` and ``names`` are those of ``decision_boundary``.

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
    plot = on_slide(
        [replace(before, title="$x$ space"), arrow, after], 1 if is_stacked else 3, options
    )
    plot.accuracy = None if model is None else accuracy
    return plot
