"""Plots for teaching. Each is a ``Plot``, a matplotlib figure that saves as a ``Drawing`` does.

data and models   points, decision_boundary, fit, feature_space, surface, hidden_neurons
training          losses, descent, gradient_flow, activation, gradcheck_error
arrays            matrix, images, histogram
anything else     curves, bars, table
on one slide      ``panels(a, b, c)`` sets plots side by side, and ``a + b`` overlays them

All take ``title=``, ``theme=`` and ``ax=`` (matplotlib axes to draw into). Those with axes also
take ``xlabel=``, ``ylabel=``, ``xlim=`` and ``ylim=``. In any text, only $…$ is maths.

A model is a module, a function of a batch X, a function of one example x, or ``f(x1, x2)``.
It is evaluated at the call, so training it further doesn't change a plot.

>>> slide = cg.plot.panels(cg.plot.activation("sigmoid"), cg.plot.activation("relu"))
>>> slide.min_font_px >= 24
True
"""

from chalkgrad.viz.plots.bar_charts import bars
from chalkgrad.viz.plots.classifiers import decision_boundary, points
from chalkgrad.viz.plots.composing import panels
from chalkgrad.viz.plots.derivatives import activation, gradcheck_error
from chalkgrad.viz.plots.descents import descent
from chalkgrad.viz.plots.features import feature_space
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.gradient_sizes import gradient_flow
from chalkgrad.viz.plots.hidden import hidden_neurons
from chalkgrad.viz.plots.histograms import histogram
from chalkgrad.viz.plots.image_grids import images
from chalkgrad.viz.plots.lines import curves, fit, losses
from chalkgrad.viz.plots.matrices import matrix
from chalkgrad.viz.plots.surfaces import surface
from chalkgrad.viz.plots.tables import table

__all__ = [
    "Plot",
    "activation",
    "bars",
    "curves",
    "decision_boundary",
    "descent",
    "feature_space",
    "fit",
    "gradcheck_error",
    "gradient_flow",
    "hidden_neurons",
    "histogram",
    "images",
    "losses",
    "matrix",
    "panels",
    "points",
    "surface",
    "table",
]
