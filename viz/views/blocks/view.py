"""``view="blocks"``: run the model, choose how far to open it, and lay it out for a slide."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import diagram_run
from chalkgrad.nn.module.members import nodes_in
from chalkgrad.viz.adjust.choices import Choices
from chalkgrad.viz.adjust.hiding import is_hidden
from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.files.graph_text import describe
from chalkgrad.viz.formula.symbols import labelled, variable
from chalkgrad.viz.graph.highlights import highlighted
from chalkgrad.viz.graph.model_runs import run_model
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.snapshot import as_roots
from chalkgrad.viz.layout.block_hairpin import lay_out_hairpin
from chalkgrad.viz.layout.block_rows import BlockPlanner
from chalkgrad.viz.layout.block_steps import lay_out_steps
from chalkgrad.viz.layout.compose import Arrangement, Direction, compose, framed
from chalkgrad.viz.layout.placement import Layout
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.scene.shapes import LEGIBLE_PX
from chalkgrad.viz.views.blocks.architecture import Architecture, label_of
from chalkgrad.viz.views.blocks.block import Block, in_reading_order
from chalkgrad.viz.views.blocks.branch_names import name_branches
from chalkgrad.viz.views.blocks.cells import with_layer_unrolled, with_loops_as_cells
from chalkgrad.viz.views.blocks.repeats import fold_repeats
from chalkgrad.viz.views.blocks.schematic import block_schematic, block_table
from chalkgrad.viz.views.blocks.unrolling import unrolled
from chalkgrad.viz.views.options import Options
from chalkgrad.viz.views.request import Request

_MOST_BLOCKS = 300
_MOST_ON_A_SLIDE = 40  # More are too many to read, even where they fit.
_LARGE_ENOUGH_PX = 32.0
_DENSE_KINDS = ("block", "linear", "activation", "dropout", "reshape")


class _Diagram(NamedTuple):
    blocks: list[Block]
    schematic: Schematic
    arrangement: Arrangement
    is_unrolled: bool = False


def is_architecture(model: Any, x: Any = None) -> bool:
    """Whether a model is more than dense layers: it has others, nested modules, or a loop on x."""
    if not isinstance(model, Module) or not all(isinstance(p, Tensor) for p in model.parameters()):
        return False
    if any(label_of(module).kind not in _DENSE_KINDS for module in model.modules()):
        return True
    called = (
        m for m in model.modules() if m is not model and type(m).forward is not Module.forward
    )
    if any(list(module.children()) for module in called):
        return True
    if x is None or type(model).forward.__module__.startswith("chalkgrad.nn."):
        return False
    blocks = with_loops_as_cells(_read(model, x, {}, 3).blocks(1))
    return any(block.step is not None for block in blocks)


def draw_blocks(subject: Any, request: Request) -> Drawing:
    """The architecture of a model, or of the models behind a result."""
    if request.flow_options:
        raise ValueError(
            "view='blocks' shows modules and shapes, so it can't obey this "
            f"{request.flow_options[0]}=; use depth= to open and close blocks, or view='flow' to "
            "see numbers and formulas"
        )
    architecture = _read(subject, request.x, request.symbols, request.digits)
    diagram, theme = _deepest_legible(architecture, request), request.theme
    schematic, arrangement = diagram.schematic, diagram.arrangement
    chosen = _of_blocks(request.choices, diagram, architecture)
    if diagram.is_unrolled or not chosen.hidden:
        scene, schematic = chosen.in_place(compose(schematic, arrangement, theme), schematic, theme)
        scene.description = describe(schematic)[1]
    else:
        schematic = chosen.before_layout(schematic)
        arrangement = _arranged(schematic, request.direction, request.rows)
        scene = compose(schematic, arrangement, theme)
    if not request.title and architecture.root:
        scene.title = f"Architecture of {type(architecture.root.module).__name__}"
    hidden = {x for x, card in diagram.schematic.cards.items() if is_hidden(card, chosen.hidden)}
    table = block_table(diagram.blocks, architecture, hidden)
    ids = _ids_by_module(architecture, schematic)
    return Drawing(scene, theme, schematic, arrangement.layout.down, table, ids=ids)


def _deepest_legible(architecture: Architecture, request: Request) -> _Diagram:
    """The diagram at the depth that was asked for, or else with as much opened as can be read."""
    lit = _highlighted(architecture, request.highlight, request.path)
    options = Options(
        shapes=request.shapes, title=request.title, legend=request.legend, highlight=lit
    )
    depths = range(1, architecture.deepest + 1) if request.depth is None else [request.depth]
    best = None
    for depth in depths:
        most = _MOST_BLOCKS if best is None else _MOST_ON_A_SLIDE
        diagram = _diagram(architecture, depth, options, request, most)
        if diagram is None:
            break
        if best is None or _is_legible(diagram):
            best = diagram
        if best.is_unrolled:
            break
    if best is None:
        raise ValueError(
            f"this diagram would have more than {_MOST_BLOCKS} blocks; give a smaller depth= or a"
            " shorter input, or group the layers in modules"
        )
    return best


def _of_blocks(choices: Choices, diagram: _Diagram, architecture: Architecture) -> Choices:
    """The choices, with each module replaced by the nodes of its blocks."""
    if not choices:
        return choices
    cards = diagram.schematic.parts()
    ids = _ids_by_module(architecture, diagram.schematic)
    hidden = {x for each in choices.hidden if isinstance(each, Module) for x in each.modules()}

    def nodes_of(module: Module) -> list[Node]:
        name = type(module).__name__
        if not ids.get(module):
            raise ValueError(f"hide= or colors= has a {name} that is not in this diagram")
        for block, card in zip(diagram.blocks, diagram.schematic.cards.values(), strict=True):
            others = {x.module for x in (block, *block.hidden)} - {None, *hidden}
            if module in choices.hidden and card.id in ids[module] and others:
                raise ValueError(
                    f"can't hide this {name} alone, since one block shows it with other modules; "
                    "give a larger depth=, or fold=False"
                )
        return [node for each in ids[module] for node in cards[each].nodes]

    chosen = choices.of_nodes(nodes_of)
    chosen.require_possible(diagram.schematic)
    return chosen


def _ids_by_module(architecture: Architecture, schematic: Schematic) -> dict[Module, list[str]]:
    """For each module, the blocks that show what its calls made."""
    by_node = schematic.ids_by_node()
    ids: dict[Module, dict[str, None]] = {}
    for node, calls in architecture.calls.items():
        for call in calls:
            ids.setdefault(call.module, {}).update(dict.fromkeys(by_node.get(node, ())))
    return {module: list(names) for module, names in ids.items()}


def _read(subject: Any, x: Any, symbols: Mapping[Any, str], digits: int) -> Architecture:
    model = subject if isinstance(subject, Module) else None
    if model is None and x is not None:
        raise TypeError("x= is an input for a model, and a result has had its input already")
    x = _as_tensors(x)
    arguments: tuple[Any, ...]
    if model is None:
        roots, arguments = as_roots(subject), ()
    elif all(isinstance(weight, Tensor) for weight in model.parameters()):
        with diagram_run():
            arguments, roots = run_model(model, x)
    else:
        roots, arguments = model.parameters(), ()
    if not all(isinstance(root, Tensor) for root in roots):
        raise ValueError(
            "view='blocks' is for tensors; draw Values with view='network' or 'circuit'"
        )
    names = Names(roots, symbols, digits)
    names.batch_axis = model is not None and x is None
    inputs = {} if model is None else _input_titles(model, arguments, names)
    return Architecture(names, inputs, model)


def _as_tensors(x: Any) -> Any:
    """Arrays become tensors, so that the graph shows where each input goes."""
    if isinstance(x, tuple) and any(isinstance(each, Tensor | np.ndarray) for each in x):
        return tuple(Tensor(each) if isinstance(each, np.ndarray) else each for each in x)
    return Tensor(x) if isinstance(x, np.ndarray | list | tuple) and not nodes_in(x) else x


def _input_titles(model: Module, arguments: tuple[Any, ...], names: Names) -> dict[Node, str]:
    """An input goes by its label, or else by the name of the argument of ``forward``."""
    spelt = list(inspect.signature(model.forward).parameters)
    titles = {}
    for i, argument in enumerate(arguments):
        name = spelt[i] if i < len(spelt) and spelt[i] not in ("args", "input") else "x"
        for j, node in enumerate(nodes := nodes_in(argument)):
            given = names.symbols.get(node) or node.label or names.symbols.get(name)
            usual = variable(name, len(node.shape), [j] * (len(nodes) > 1)).markup
            titles[node] = labelled(given, len(node.shape)).markup if given else usual
    return titles


def _highlighted(architecture: Architecture, highlight: Any, path: Any) -> frozenset[Node]:
    """As in other views, but a module stands for all that its calls made."""
    if highlight is None:
        highlight = []
    chosen = (
        list(highlight) if isinstance(highlight, list | tuple | set | Iterator) else [highlight]
    )
    nodes = [each for each in chosen if not isinstance(each, Module)]
    for module in (each for each in chosen if isinstance(each, Module)):
        calls = architecture.calls.items()
        made = [node for node, around in calls if any(call.module is module for call in around)]
        if not made:
            raise ValueError(
                f"highlight= has a {type(module).__name__} that is not in this diagram"
            )
        nodes += made
    return highlighted(architecture.names, nodes, path)


def _is_legible(diagram: _Diagram) -> bool:
    layout = diagram.arrangement.layout
    is_tidy = layout.returning <= 2 and _cuts(layout) <= 2
    return is_tidy and diagram.arrangement.min_font_px >= LEGIBLE_PX


def _cuts(layout: Layout) -> int:
    """How often a frame is cut at the end of a row."""
    return sum(len(pieces) - 1 for pieces in layout.frames.values())


def _diagram(
    architecture: Architecture, depth: int, options: Options, request: Request, most: int
) -> _Diagram | None:
    """The diagram at one depth, or None if it has more than ``most`` blocks."""
    fold, direction, rows = request.fold is not False, request.direction, request.rows
    if depth and not (direction or rows):
        grid = _unrolled_diagram(architecture, depth, options, fold)
        if grid and len(grid.blocks) <= _MOST_BLOCKS and (not fold or _is_legible(grid)):
            return grid
    blocks = in_reading_order(with_loops_as_cells(architecture.blocks(depth)))
    blocks = fold_repeats(blocks, architecture) if fold else blocks
    if len(blocks) > most:
        return None
    name_branches(blocks, architecture.names)
    schematic = block_schematic(blocks, architecture, options)
    return _Diagram(blocks, schematic, _arranged(schematic, direction, rows))


def _unrolled_diagram(
    architecture: Architecture, depth: int, options: Options, fold: bool
) -> _Diagram | None:
    blocks = with_loops_as_cells(architecture.blocks(depth))
    for layer in [block for block in blocks if block.kind == "recurrent" and block.step is None]:
        if hasattr(layer.module, "_unrolling"):
            blocks = with_layer_unrolled(blocks, layer, architecture.graph) or blocks
    if (spots := unrolled(blocks, fold)) is None:
        return None
    blocks = sorted(spots, key=lambda block: spots[block].level)
    for block in blocks:
        block.groups = ()
    schematic = block_schematic(blocks, architecture, options)
    if (layout := lay_out_steps(schematic, dict(spots.items()))) is None:
        return None
    return _Diagram(blocks, schematic, framed(layout, [schematic]), is_unrolled=True)


def _arranged(schematic: Schematic, direction: Direction | None, rows: int | None) -> Arrangement:
    """Large text is best, up to a point. Each row, cut frame and returning wire counts against."""
    hairpin = None if direction or rows else lay_out_hairpin(schematic)
    if hairpin and (arrangement := framed(hairpin, [schematic])).min_font_px >= LEGIBLE_PX:
        return arrangement
    scored = []
    for down in [False, True] if direction is None else [direction == "down"]:
        planner = BlockPlanner(schematic, down)
        for count in [rows] if rows else range(1, min(2 + planner.ranks // 6, 12) + 1):
            for frame_cost in (2000.0, 0.0) if schematic.frames and count > 1 else (0.0,):
                layout = planner.lay_out(count, frame_cost)
                arrangement = framed(layout, [schematic])
                size = arrangement.min_font_px
                faults = (
                    1.2 * count + 3 * _cuts(layout) + 2 * max(layout.returning - 1, 0) + 1.5 * down
                )
                score = min(size, _LARGE_ENOUGH_PX) * 0.92**faults
                scored.append(((True, score) if size >= LEGIBLE_PX else (False, size), arrangement))
    return max(scored, key=lambda each: each[0])[1]
