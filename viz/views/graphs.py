"""Drawing a graph in the flow or the circuit view: name it, fold it to fit, and lay it out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from chalkgrad.autograd.module_call import is_module
from chalkgrad.autograd.node import ancestors
from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.graph.highlights import highlighted
from chalkgrad.viz.graph.model_runs import outputs_of
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.snapshot import as_roots
from chalkgrad.viz.homework.sheet import wants_blanks
from chalkgrad.viz.layout.compose import arrange, compose
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.layout.unrolled import find_loop
from chalkgrad.viz.views.blanks import Blanks, with_gradients
from chalkgrad.viz.views.chain import chain_schematic, spine
from chalkgrad.viz.views.fitting import best_fit, foldings, refuse_too_many
from chalkgrad.viz.views.flow_and_circuit import schematic_of
from chalkgrad.viz.views.legend import with_legend
from chalkgrad.viz.views.options import Options
from chalkgrad.viz.views.request import Request

_MOST_LAYERS_IN_A_CHAIN = 16  # A longer chain never fits a slide, so its middle is left out.


def draw_graph(subject: Any, request: Request) -> Drawing:
    """The graph behind some results, or the one that a model records when it is run."""
    names = _named_graph(subject, request)
    blanks = Blanks(request.blanks, names) if wants_blanks(request.blanks) else None
    options = _options(names, request, is_worksheet=blanks is not None)

    is_chain = request.notation == "chain" or (
        is_module(subject) and _suits_a_chain(names, request, options)
    )
    schematics = (_chains if is_chain else _flows_and_circuits)(names, options, request)
    if request.choices:
        request.choices.require_among(names.graph.nodes)
        schematics = _hidden_and_colored(schematics, request)
    return _laid_out(schematics, request, blanks)


def _named_graph(subject: Any, request: Request) -> Names:
    is_model, notation = is_module(subject), request.notation
    if request.x is not None and not is_model:
        raise TypeError("x= is an input for a model, and a result has had its input already")
    roots = outputs_of(subject, request.x) if is_model else as_roots(subject)
    if request.fold is False:
        refuse_too_many(len(ancestors(*roots)))  # before the time is spent on naming them
    names = Names(roots, request.symbols, request.digits, matrix=notation == "matrix")
    if notation in ("layers", "matrix") and not any(u.nodes[0].shape for u in names.units):
        raise ValueError(f"notation={notation!r} is for layers of tensors, and this has none")
    names.batch_axis = is_model and request.x is None
    return names


def _options(names: Names, request: Request, is_worksheet: bool) -> Options:
    values, grads = request.values, request.grads
    if is_worksheet:
        if request.notation in ("chain", "matrix"):
            raise ValueError(f"notation={request.notation!r} has no blanks; leave it out")
        values, grads = values is not False, with_gradients(names.graph, grads)
    if names.batch_axis:  # The model ran on zeros in place of an input, so no number is real.
        if values or grads:
            raise ValueError("a model has no numbers to show until it has an input; give x=")
        values, grads = False, False
    return Options(
        values=values,
        grads=grads,
        shapes=request.shapes,
        products=not is_worksheet,  # The products of a sum would give its value away.
        signed=request.theme.name == "print",
        digits=request.digits,
        title=request.title,
        legend=request.legend,
        highlight=highlighted(names, request.highlight, request.path),
        leaves="once" if type(request.fold) is int else "repeated",
    )


def _suits_a_chain(names: Names, request: Request, options: Options) -> bool:
    """Whether a model is drawn as a chain by default. A chain has no room for numbers."""
    has_numbers = options.values or options.grads or wants_blanks(request.blanks)
    is_free = request.notation is None and request.view != "circuit"
    return is_free and not has_numbers and spine(names) is not None


def _chains(names: Names, options: Options, request: Request) -> Iterator[Schematic]:
    """The whole chain, and then chains with fewer and fewer layers at each end."""
    nodes = spine(names)
    if nodes is None:
        raise ValueError(
            "notation='chain' needs one chain of tensor layers, with no branches; "
            "leave it out to draw this graph"
        )
    if request.fold is False or len(names.units) <= _MOST_LAYERS_IN_A_CHAIN:
        yield chain_schematic(nodes, names, options)
    if request.fold is not False:
        yield from (chain_schematic(nodes, names, options, outer) for outer in (3, 2, 1))


def _flows_and_circuits(names: Names, options: Options, request: Request) -> Iterator[Schematic]:
    """The schematics to try, from the one that shows most to the one that takes least room."""
    graph, view = names.graph, request.view
    is_scalar = not any(node.shape for node in graph.nodes)
    # Among tensors only the losses show gradients, and seeing each step of a loop matters more.
    may_drop_grads = options.grads is None and not is_scalar and graph.differentiated is not None

    for parts in foldings(names, request.fold, formulas=view != "circuit"):
        folds = [part.kind for part in parts if part.kind != "node"]
        is_mostly_nodes = len(folds) <= 1 and "formula" not in folds
        is_circuit = view == "circuit" or (view is None and is_scalar and is_mostly_nodes)
        chosen = replace(options, view="circuit" if is_circuit else "flow")
        yield (schematic := schematic_of(graph.roots, names, chosen, parts))

        if not all(isinstance(card.value.text, str) for card in schematic.cards.values()):
            # The same without the entries of its arrays.
            yield schematic_of(graph.roots, names, replace(chosen, entries=False), parts)
        if "formula" in folds and "more" not in folds and options.leaves != "once":
            # The same with its weights listed underneath.
            chosen = replace(chosen, leaves="listed")
            if (listed := schematic_of(graph.roots, names, chosen, parts)).caption:
                yield listed
                if may_drop_grads and find_loop(listed):
                    yield schematic_of(graph.roots, names, replace(chosen, grads=False), parts)


def _hidden_and_colored(schematics: Iterator[Schematic], request: Request) -> Iterator[Schematic]:
    """The schematics with ``hide`` and ``colors`` applied. Those that can't obey are skipped."""
    obstacles = []
    for schematic in schematics:
        obstacles.append(request.choices.obstacle(schematic))
        if not obstacles[-1]:
            adjusted = request.choices.before_layout(schematic)
            yield with_legend(adjusted) if request.legend else adjusted
    if all(obstacles):
        raise ValueError(obstacles[0])


def _laid_out(schematics: Iterator[Schematic], request: Request, blanks: Blanks | None) -> Drawing:
    """The schematic that suits a slide best. A worksheet's key gets the same layout."""
    theme, direction, rows = request.theme, request.direction, request.rows
    schematic, arrangement = best_fit(
        map(blanks.emptied, schematics) if blanks else schematics,
        tidy=request.view != "circuit" and not (direction or rows),
    )
    if direction or rows:
        arrangement = arrange(schematic, direction=direction, rows=rows)
    scene, down = compose(schematic, arrangement, theme), arrangement.layout.down

    sheet, key = None, None
    if blanks:
        filled = blanks.filled(schematic)
        key = Drawing(compose(filled, arrangement, theme), theme, filled, down)
        sheet = blanks.sheet(schematic)
    asked = {"direction": direction, "rows": rows}
    return Drawing(scene, theme, schematic, down, sheet=sheet, key=key, arranged_with=asked)
