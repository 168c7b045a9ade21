"""Plots about derivatives: an activation's slope, and the error of a finite difference."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from chalkgrad.autograd.check import error_curve
from chalkgrad.autograd.mode import enable_grad
from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.transforms.derivatives import grad
from chalkgrad.autograd.value import Value
from chalkgrad.nn.layers.activations import function_for
from chalkgrad.viz.formula.symbols import labelled, variable
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.plots.arguments import span
from chalkgrad.viz.plots.axes import AxesPanel, Axis
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.layers import Curve
from chalkgrad.viz.plots.lines import curve_of
from chalkgrad.viz.plots.options import Limited, with_shared_options
from chalkgrad.viz.views.networks.layers import function_name


@with_shared_options
def activation(
    function: Any, *, name: str | None = None, derivative: bool = True, **options: Unpack[Limited]
) -> Plot:
    """An activation function and its derivative, which comes from the backward pass.

    function    a name such as "relu", a layer such as ``nn.Tanh()``, or any function of one number.
                It is drawn from −5 to 5, unless you give ``xlim``.
    name        what the legend calls it
    derivative  False leaves the derivative out

    >>> swish = cg.plot.activation(lambda z: z * cg.sigmoid(z), name="swish")
    """
    f = function_for(function)
    xlim = span((-5, 5) if options.get("xlim") is None else options["xlim"], "xlim")
    curve = curve_of(f, xlim)
    sign = (_name_of(f, xlim[1]) if name is None else labelled(name)).latex
    layers = [replace(curve, label=f"${sign}(z)$")]
    if derivative:
        slope = curve_of(lambda z: _slopes(f, np.asarray(z)), xlim, rf"${sign}^{{\prime}}(z)$", 1)
        layers.append(replace(slope, dashed=True))
    return Plot._of_axes(AxesPanel(tuple(layers), Axis("$z$"), Axis(), zero_lines=True), options)


def _name_of(f: Any, somewhere: float) -> Term:
    with enable_grad():
        a = f(z := Value(somewhere))
    is_one_op = isinstance(a, Node) and a.op is not None and a.inputs[0] is z
    return function_name([a], {}) if is_one_op else variable("f")


def _slopes(f: Any, z: Array) -> Any:
    if not z.ndim:  # f takes one number at a time, perhaps because it has an `if`.
        return grad(f)(float(z))
    return grad(lambda z: f(z).sum())(z)


@with_shared_options
def gradcheck_error(
    f: Any, inputs: Any, *, gradient: Any = None, steps: Any = None, **options: Unpack[Limited]
) -> Plot:
    """How far finite differences are from the gradient, against the size of their step.

    A right gradient gives a V: truncation error on the right, and rounding error on the left.
    A wrong one levels off at the size of its mistake. The plot is for the input whose derivative
    agrees least, or if all agree, for the one with the largest derivative.

    f         the function to differentiate
    inputs    its argument, or a tuple of them, as for ``gradcheck``
    gradient  your own formula for the gradient, to check in place of backpropagation
    steps     the step sizes h to try. By default they span 15 powers of ten.

    >>> errors = cg.plot.gradcheck_error(cg.tanh, 0.5)
    """
    found = error_curve(f, inputs, steps, gradient=gradient)
    floor = np.finfo(np.float64).eps / 2  # where an error of exactly 0 is drawn
    layers = (
        Curve(found.steps, np.maximum(found.forward, floor), "forward difference", 0),
        Curve(found.steps, np.maximum(found.central, floor), "central difference", 1),
    )
    return Plot._of_axes(
        AxesPanel(layers, Axis("step $h$", log=True), Axis("relative error", log=True)), options
    )
