"""The explainer and the walk that ``by=`` and ``view=`` ask for."""

from collections.abc import Mapping
from typing import Any

from chalkgrad.autograd.node import Node
from chalkgrad.viz.stepper.arguments import chosen_nodes, wanted_nodes
from chalkgrad.viz.stepper.by_edge import EdgeWalk
from chalkgrad.viz.stepper.by_entry.walk import EntryWalk
from chalkgrad.viz.stepper.by_line import LineExplainer, LinePasses
from chalkgrad.viz.stepper.explanations import Explainer
from chalkgrad.viz.stepper.named_lines import LineNames
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.passes import Passes
from chalkgrad.viz.stepper.updates import Update
from chalkgrad.viz.stepper.walk import Walk


def explainer_for(
    root: Node, wrt: Any, by: str, symbols: Mapping[Any, str] | None, digits: int, formulas: bool
) -> Explainer:
    """The names and passes of a stepper or a table: a line at a time if ``by`` is "named"."""
    nodes = [] if wrt is None else wanted_nodes(wrt)
    if by == "named":
        lines = LineNames(root, symbols, digits, nodes)
        chosen = chosen_nodes(nodes, lines.graph) if nodes else None
        return LineExplainer(LinePasses(lines, chosen), lines)
    names = StepNames(root, symbols, digits, formulas)
    chosen = chosen_nodes(nodes, names.graph) if nodes else None
    return Explainer(Passes(names.graph, chosen), names)


def walk_for(explainer: Explainer, update: Update | None, by: str, view: Any, fold: bool) -> Walk:
    if view == "network":
        if by != "op":
            raise ValueError(f"view='network' goes by neurons or layers, so leave out by={by!r}")
        if not fold:
            raise ValueError("view='network' has no cards to unfold, so leave out fold=False")
        from chalkgrad.viz.stepper.network import NetworkWalk  # matplotlib is slow to load

        return NetworkWalk(explainer.passes, explainer.names, update)
    if by == "named" and view == "circuit":
        raise ValueError("a circuit has a gate for each op, so it can't go by='named'")
    if by == "entry":
        if view is not None or not fold:
            raise ValueError("by='entry' draws grids and no graph, so it takes no view= or fold=")
        return EntryWalk(explainer, update)
    return EdgeWalk(explainer, update, view, fold)
