"""``draw``: from a result or a model to a picture. It checks the options, and picks the view."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from chalkgrad.nn import MLP, Layer, Neuron
from chalkgrad.viz.adjust.choices import Choices
from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.layout.compose import Direction
from chalkgrad.viz.themes import Theme, get_theme
from chalkgrad.viz.views.blocks import draw_blocks, is_architecture
from chalkgrad.viz.views.graphs import draw_graph
from chalkgrad.viz.views.networks.views import draw_network, draw_neuron
from chalkgrad.viz.views.request import Notation, Request, View, as_switch

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAW_IN = {
    None: draw_graph,
    "flow": draw_graph,
    "circuit": draw_graph,
    "neuron": draw_neuron,
    "network": draw_network,
    "blocks": draw_blocks,
}


def draw(
    root_or_model: Any,
    view: View | None = None,
    symbols: Mapping[Any, str] | None = None,
    theme: str | Theme = "light",
    *,
    title: str = "",
    digits: int = 3,
    values: bool | None = None,
    grads: bool | None = None,
    shapes: bool = True,
    legend: bool = True,
    highlight: Any = (),
    path: Any = None,
    hide: Any = (),
    colors: Mapping[Any, Any] | None = None,
    blanks: Any = False,
    notation: Notation | None = None,
    fold: Any = "auto",
    direction: Direction | None = None,
    rows: int | None = None,
    x: Any = None,
    depth: int | None = None,
    weights: bool = False,
    generic: bool = False,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    max_neurons: int | None = None,
    ax: "Axes | None" = None,
) -> Drawing:
    """Draw the computational graph behind a result, or draw a model, to fit a slide.

    It returns a ``Drawing``: ``.show()`` puts that on the screen, and ``.save("figure.svg")`` in
    a file. A node, which is a Value or a Tensor, is named after its label, its place in a module
    or your variable for it. An option that the view can't obey raises an error.

    >>> a, b = Value(2.0), Value(1.0)
    >>> e = (a + b) * (b + 1)
    >>> e.backward()
    >>> cg.draw(e, path=b)
    <Drawing 'Computational graph of e'; try .show() or .save('figure.svg')>

    What to draw:
      root_or_model  a result, a list of results, or a module
      x              an input to run a module on; a tuple of tensors or arrays is several inputs.
                     A module that starts with a dense layer needs none: it is run on zeros.
      view           "circuit"  a gate for each op, with its value above the wire and its
                                gradient below. The default for Values.
                     "flow"     a box for each result, with the ops on the arrows. The default
                                for tensors, and for a model of dense layers.
                     "neuron"   the inputs, weights, Σ and activation of up to three layers. The
                                default for nn.Neuron and nn.Layer.
                     "network"  a column of circles for each layer. The default for nn.MLP.
                     "blocks"   an architecture diagram, with a box for each module. The default
                                for a model with convolution, attention, recurrence or nesting.

    How it looks:
      symbols    other names for ops, variables or nodes, such as {"relu": "α", "w": "θ"}
      theme      "light", "dark", "print" (in greys), or a ``chalkgrad.viz.Theme``
      title      a heading. Here and in any name, text between dollar signs is maths.
      digits     how many significant digits a number gets
      values     True shows the values and False hides them. By default, tensors show theirs
                 only in a small graph. A large tensor appears as a heat map. In "neuron" and
                 "network", True writes each weight on its edge.
      grads      the same for the gradients, which read "?" until the result's ``backward()``
      shapes     False hides the shapes of tensors
      legend     False hides the legend
      ax         matplotlib axes to paint the picture into

    Picking out nodes (in "blocks", highlight, hide and colors take modules too):
      highlight  a node to highlight, or a list of them
      path       (a, b) highlights every path from a to b. One node highlights its paths to the
                 results.
      hide       nodes to leave out. A dashed arrow stands for the paths through them.
      colors     a matplotlib colour for each of some nodes, such as {w: "red"}
      blanks     True makes a worksheet, with empty boxes for the values and gradients. A list
                 of nodes empties only theirs. The drawing's ``.key`` has the answers, and its
                 ``.grade(answers)`` marks a student's.

    For "flow" and "circuit" ("blocks" also takes direction, rows and fold=False):
      notation   how to write layers of tensors. "layers" is Z⁽¹⁾ = X(W⁽¹⁾)ᵀ + b⁽¹⁾, "matrix"
                 is α(XU)W, and "chain" is x → W¹ → f¹ → … → g, the default for a model.
      fold       how to merge several nodes into one box. "auto" merges just enough to keep the
                 text legible, and False merges none. "formula", "neuron", "layer" and "module"
                 give a box to each of those. A number is the most boxes to show. A node, a
                 module or a list of them merges each of those.
      direction  "right" or "down"; by default, whichever fits
      rows       how many rows to wrap a long graph into; by default, as many as it needs

    For "neuron" and "network":
      weights      True shows the sign of each weight as colour, and its size as width
      generic      True writes x₁, x₂, …, x_d and f(·), whatever the sizes and activations are
      inputs       a name for each input
      outputs      a name for each output
      max_neurons  the most neurons to show in a layer, from 3 to 32. Dots stand for the rest.

    For "blocks":
      depth  how many levels of modules to open, where 0 draws the model as one box. By default,
             as many as stay legible.
    """
    is_unfolded = fold is None or (isinstance(fold, str) and fold == "none")
    request = Request(
        view=view,
        symbols={} if symbols is None else symbols,
        theme=get_theme(theme),
        title=str(title or ""),
        digits=digits,
        values=as_switch("values", values),
        grads=as_switch("grads", grads),
        shapes=bool(as_switch("shapes", shapes)),
        legend=bool(as_switch("legend", legend)),
        highlight=highlight,
        path=path,
        choices=Choices.checked(hide, colors),
        blanks=blanks,
        notation=notation,
        fold=False if is_unfolded else fold,
        direction=direction,
        rows=rows,
        x=x,
        depth=depth,
        weights=weights,
        generic=generic,
        inputs=inputs,
        outputs=outputs,
        max_neurons=max_neurons,
    )
    if view is None:
        request = replace(request, view=_default_view(root_or_model, request))
    request.refuse_options_of_other_views()
    drawing = _DRAW_IN[request.view](root_or_model, request)
    if ax is not None:
        drawing.paint(ax)
    return drawing


def _default_view(subject: Any, request: Request) -> View | None:
    """None stands for flow or circuit, as that choice depends on how much must be folded."""
    if isinstance(subject, Neuron | Layer):
        return "neuron"
    if isinstance(subject, MLP):
        return "network"
    if request.depth is not None:
        return "blocks"
    return "blocks" if not request.flow_options and is_architecture(subject, request.x) else None
