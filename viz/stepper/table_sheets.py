"""What a trace table with blanks asks for, so that answers to it can be marked."""

from collections.abc import Mapping, Sequence
from typing import Any

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.homework.sheet import (
    Blank,
    Kind,
    Quantity,
    Sheet,
    derivative_spellings,
    spellings,
)
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.table_formats import TraceTable
from chalkgrad.viz.stepper.updates import Update


def sheet_of(
    table: TraceTable,
    nodes: Sequence[Node],
    names: StepNames,
    derivatives: Mapping[Node, tuple[Term, Term | None, Any]],
    update: Update | None,
) -> Sheet:
    """``nodes`` has the node of each row. A blank for a rule holds no number, and is not marked."""
    graph, is_forward = names.graph, "tangent" in table.header
    blanks, numbers = [], {}
    for node, row in zip(nodes, table.rows, strict=True):
        cells, own = dict(zip(table.header, row, strict=True)), spellings(node, names)
        asked: list[tuple[str, Kind, list[str], Any]] = [("value", "value", own, graph.value(node))]
        if node in derivatives:
            name, _, data = derivatives[node]
            if is_forward:
                along = name.text.rpartition("/∂")[2]
                asked.append(
                    ("result", "tangent", [name.text, *derivative_spellings(own, [along])], data)
                )
            else:
                typed = derivative_spellings(spellings(graph.roots[0], names), own)
                asked.append(("result", "adjoint", [name.text, *typed], data))
        if update:
            called = [f"{word} {name}" for word in ("updated", "new") for name in own]
            asked.append(("updated", "updated", called, update.new(node)))
        for column, kind, called, data in asked:
            numbers[Quantity.of(node, kind)] = data
            if cells[column].blank:
                blanks.append(Blank(Quantity.of(node, kind), called, own))
    rates = dict.fromkeys(update.parameters, update.lr) if update else {}
    shown = {node: names[node].text for node in nodes}
    return Sheet(graph, blanks, numbers, shown, names.digits, rates)
