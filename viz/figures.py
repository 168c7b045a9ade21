"""``draw``: from a result or a model to a picture."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from chalkgrad.autograd.module_call import is_module
from chalkgrad.autograd.node import Node, ancestors
from chalkgrad.viz.adjust.choices import Choices
from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.graph.highlights import highlighted
from chalkgrad.viz.graph.model_runs import outputs_of
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.snapshot import as_roots
from chalkgrad.viz.homework.sheet import wants_blanks
from chalkgrad.viz.layout.compose import Direction, arrange, compose
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.layout.unrolled import find_loop
from chalkgrad.viz.themes import Theme, get_theme
from chalkgrad.viz.views.blanks import Blanks, with_gradients
from chalkgrad.viz.views.blocks import draw_blocks, is_architecture
from chalkgrad.viz.views.chain import chain_schematic, spine
from chalkgrad.viz.views.fitting import best_fit, foldings, refuse_too_many
from chalkgrad.viz.views.flow_and_circuit import schematic_of
from chalkgrad.viz.views.legend import with_legend
from chalkgrad.viz.views.networks.views import draw_network, draw_neuron
from chalkgrad.viz.views.options import Options

if TYPE_CHECKING:
    from matplotlib.axes import Axes

View = Literal["flow", "circuit", "neuron", "network", "blocks"]

_MODEL_VIEWS: dict[str, View] = {"Neuron": "neuron", "Layer": "neuron", "MLP": "network"}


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
    notation: Literal["chain", "matrix", "layers"] | None = None,
    fold: Any = "auto",
    direction: Direction | None = None,
    rows: int | None = None,
    ax: "Axes | None" = None,
    **model_options: Any,
) -> Drawing:
    """Draw the graph behind a result, or a list of results, or draw a model.

    Nodes take their names from their labels, their modules and your variables.

    view       "flow" has results in nodes and ops on edges, and is the default for tensors.
               "circuit" has a gate for each op, and is the default for Values.
               "neuron" and "network" draw the layers of a model, or those behind a result.
               "blocks" is an architecture diagram, with a box for each module. It is the default
               for a model that is more than a chain of dense layers.
    symbols    other names for ops, variables or nodes, such as {"relu": "α", "w": "θ"}
    theme      "light", "dark" or "print"
    title      a heading. Here and in labels, only $…$ is maths.
    digits     significant digits
    values     True or False to show or hide values. Large tensors hide theirs by default.
    grads      the same for gradients
    shapes     False hides shapes
    legend     False hides the legend
    highlight  a node, or a list of them
    path       (a, b) highlights every path from a to b; a single node, its paths to the results
    hide       nodes to leave out, with their wires. A dashed wire stands for a path through them.
    colors     matplotlib colours for nodes, such as {x: "red"}. In "blocks", both take modules too.
    blanks     True for a worksheet, with empty boxes for the values and gradients, or the nodes
               to leave blank. ``.key`` has the answers, and ``.grade(answers)`` marks a student's.
    notation   for layers of tensors: "layers" is Z⁽¹⁾ = X(W⁽¹⁾)ᵀ + b⁽¹⁾, "matrix" is α(XU)W,
               and "chain" is x → W¹ → f¹ → … → g, the default for a model
    fold       "auto" folds just enough to fit a slide. Or False, "formula", "neuron", "layer",
               "module", the most nodes to show, or the nodes and modules to fold.
    direction  "right" or "down"; chosen to fit by default
    rows       how many rows to wrap a long chain into; chosen to fit by default
    ax         matplotlib axes to paint into
    x          for a model, an input to run it on; a tuple of tensors or arrays is several inputs
    depth      for "blocks", how many levels of modules to open; as many as fit by default

    The neuron and network views also take weights=, generic=, inputs=, outputs= and max_neurons=.
    They refuse notation, fold, direction and rows.

    >>> a, b = Value(2.0), Value(1.0)
    >>> e = (a + b) * (b + 1)
    >>> e.backward()
    >>> cg.draw(e, path=b)
    <Drawing 'Computational graph of e'; try .show() or .save('figure.svg')>
    """
    _check(view, symbols, digits, notation, direction, rows)
    values, grads = _switch("values", values), _switch("grads", grads)
    shapes, legend = bool(_switch("shapes", shapes)), bool(_switch("legend", legend))
    theme, subject = get_theme(theme), root_or_model
    choices = Choices.checked(hide, colors)
    is_model = is_module(subject)
    if is_model and view is None:
        kinds = (_MODEL_VIEWS.get(kind.__name__) for kind in type(subject).__mro__)
        view = next(filter(None, kinds), None)
    if fold is None or (isinstance(fold, str) and fold == "none"):
        fold = False
    has_level = fold is not False and not (isinstance(fold, str) and fold == "auto")
    flow_options = {"values": values, "grads": grads, "notation": notation, "fold": has_level}
    flow_options["blanks"] = wants_blanks(blanks)
    for_flow = [option for option, choice in flow_options.items() if choice]
    if view is None and "depth" in model_options:
        view = "blocks"
    if view is None and not for_flow and is_architecture(subject, model_options.get("x")):
        view = "blocks"

    if view == "blocks":
        if for_flow:
            raise ValueError(
                f"view='blocks' shows modules and shapes, so it can't obey this {for_flow[0]}=; "
                "use depth= to open and close blocks, or view='flow' to see numbers and formulas"
            )
        drawing = draw_blocks(
            subject,
            theme,
            symbols=dict(symbols or {}),
            title=str(title or ""),
            digits=digits,
            shapes=shapes,
            legend=legend,
            highlight=highlight,
            path=path,
            choices=choices,
            fold=fold is not False,
            direction=direction,
            rows=rows,
            **model_options,
        )
    elif view in ("neuron", "network"):
        drawing = (draw_neuron if view == "neuron" else draw_network)(
            subject,
            theme,
            symbols=dict(symbols or {}),
            title=str(title or ""),
            digits=digits,
            values=values,
            grads=grads,
            shapes=shapes,
            legend=legend,
            highlight=highlight,
            path=path,
            choices=choices,
            blanks=blanks,
            notation=notation,
            fold=fold,
            direction=direction,
            rows=rows,
            **model_options,
        )
    else:
        example = model_options.pop("x", None) if is_model else None
        if model_options:
            raise TypeError(f"draw() has no option {next(iter(model_options))!r} for this view")
        roots = outputs_of(subject, example) if is_model else as_roots(subject)
        if fold is False:
            refuse_too_many(len(ancestors(*roots)))
        names = Names(roots, symbols, digits, matrix=notation == "matrix")
        if notation in ("layers", "matrix") and not any(u.nodes[0].shape for u in names.units):
            raise ValueError(f"notation={notation!r} is for layers of tensors, and this has none")
        worksheet = Blanks(blanks, names) if wants_blanks(blanks) else None
        if worksheet:
            if notation in ("chain", "matrix"):
                raise ValueError(f"notation={notation!r} has no blanks; leave it out")
            values, grads = values is not False, with_gradients(names.graph, grads)
        if is_model and example is None:  # The numbers come from a stand-in, and mean nothing.
            if values or grads:
                raise ValueError("a model has no numbers to show until it has an input; give x=")
            values, grads = False, False
            names.batch_axis = True
        has_numbers = values or grads or worksheet  # A chain has no room for them.
        if is_model and notation is None and view != "circuit" and not has_numbers and spine(names):
            notation = "chain"
        lit = highlighted(names, highlight, path)
        options = Options(
            values=values,
            grads=grads,
            shapes=shapes,
            products=not worksheet,  # The products of a sum would give its value away.
            signed=theme.name == "print",
            digits=digits,
            title=str(title or ""),
            legend=legend,
            highlight=lit,
            leaves="once" if type(fold) is int else "repeated",
        )
        schematics = (
            _chains(names, options, fold)
            if notation == "chain"
            else _schematics(names, options, view, fold)
        )
        if choices:
            choices.require_among(names.graph.nodes)
            schematics = _adjusted(schematics, choices, legend)
        schematic, arrangement = best_fit(
            map(worksheet.emptied, schematics) if worksheet else schematics,
            tidy=view != "circuit" and not (direction or rows),
        )
        if direction or rows:
            arrangement = arrange(schematic, direction=direction, rows=rows)
        scene = compose(schematic, arrangement, theme)
        down, asked = arrangement.layout.down, {"direction": direction, "rows": rows}
        sheet, key = None, None
        if worksheet:
            filled = worksheet.filled(schematic)
            key = Drawing(compose(filled, arrangement, theme), theme, filled, down)
            sheet = worksheet.sheet(schematic)
        drawing = Drawing(scene, theme, schematic, down, sheet=sheet, key=key, arranged_with=asked)
    if ax is not None:
        drawing.paint(ax)
    return drawing


def _check(view: Any, symbols: Any, digits: Any, notation: Any, direction: Any, rows: Any) -> None:
    if isinstance(view, Node):
        raise TypeError("to draw several results, put them in a list: draw([a, b])")
    for option, choice, choices in (
        ("view", view, ("flow", "circuit", "neuron", "network", "blocks")),
        ("notation", notation, ("layers", "matrix", "chain")),
        ("direction", direction, ("right", "down")),
    ):
        if choice is not None and choice not in choices:
            raise ValueError(f"unknown {option} {choice!r}; choose from {', '.join(choices)}")
    if not isinstance(digits, int | np.integer) or not 1 <= digits <= 17:
        raise ValueError(f"digits must be a whole number from 1 to 17, not {digits!r}")
    if rows is not None and (not isinstance(rows, int | np.integer) or rows < 1):
        raise ValueError(f"rows must be a whole number from 1 up, not {rows!r}")
    if symbols is not None and not (
        isinstance(symbols, Mapping) and all(isinstance(sign, str) for sign in symbols.values())
    ):
        raise TypeError(f"symbols maps names to text, as in {{'relu': 'α'}}, but got {symbols!r}")


def _switch(option: str, choice: Any) -> bool | None:
    if choice is not None and not (isinstance(choice, int | np.bool_) and choice in (0, 1)):
        raise TypeError(f"{option}= is True or False, not {choice!r}")
    return None if choice is None else bool(choice)


def _schematics(
    names: Names, options: Options, view: View | None, fold: Any
) -> Iterator[Schematic]:
    scalar = not any(node.shape for node in names.graph.nodes)
    for parts in foldings(names, fold, formulas=view != "circuit"):
        folds = [part.kind for part in parts if part.kind != "node"]
        mostly_nodes = len(folds) <= 1 and "formula" not in folds
        circuit = view == "circuit" or (view is None and scalar and mostly_nodes)
        chosen = replace(options, view="circuit" if circuit else "flow")
        yield (schematic := schematic_of(names.graph.roots, names, chosen, parts))
        if not all(isinstance(card.value.text, str) for card in schematic.cards.values()):
            yield schematic_of(names.graph.roots, names, replace(chosen, entries=False), parts)
        if "formula" in folds and "more" not in folds and options.leaves != "once":
            chosen = replace(chosen, leaves="listed")
            if (listed := schematic_of(names.graph.roots, names, chosen, parts)).caption:
                yield listed
                # Among tensors only the losses show gradients, and every step matters more.
                is_optional = options.grads is None and not scalar
                if is_optional and names.graph.differentiated is not None and find_loop(listed):
                    yield schematic_of(
                        names.graph.roots, names, replace(chosen, grads=False), parts
                    )


def _adjusted(
    schematics: Iterator[Schematic], choices: Choices, legend: bool
) -> Iterator[Schematic]:
    """Those that can obey ``hide`` and ``colors``, once they do."""
    obstacles = []
    for schematic in schematics:
        obstacles.append(choices.obstacle(schematic))
        if not obstacles[-1]:
            adjusted = choices.before_layout(schematic)
            yield with_legend(adjusted) if legend else adjusted
    if all(obstacles):
        raise ValueError(obstacles[0])


def _chains(names: Names, options: Options, fold: Any) -> Iterator[Schematic]:
    nodes = spine(names)
    if nodes is None:
        raise ValueError(
            "notation='chain' needs one chain of tensor layers, with no branches; "
            "leave it out to draw this graph"
        )
    if fold is False or len(names.units) <= 16:
        yield chain_schematic(nodes, names, options)
    if fold is not False:
        yield from (chain_schematic(nodes, names, options, outer) for outer in (3, 2, 1))
