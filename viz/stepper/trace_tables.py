"""Trace tables: every value, with its forward-mode tangent or its reverse-mode adjoint."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula import algebra
from chalkgrad.viz.formula.expressions import Expression
from chalkgrad.viz.formula.notation import ELLIPSIS, add, derivative
from chalkgrad.viz.formula.small_arrays import is_small
from chalkgrad.viz.formula.terms import Term, number
from chalkgrad.viz.homework.sheet import left_blank
from chalkgrad.viz.stepper.arguments import one_result, require_one_number
from chalkgrad.viz.stepper.array_working import block, in_one_line
from chalkgrad.viz.stepper.choosing import explainer_for
from chalkgrad.viz.stepper.explanations import Explainer
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.table_formats import Cell, TraceTable
from chalkgrad.viz.stepper.table_sheets import sheet_of
from chalkgrad.viz.stepper.updates import Update
from chalkgrad.viz.stepper.written_rules import unread

MOST_ROWS = 1000

_MOST_TERMS = 6  # in a cell's sum

# For a node: the name of its derivative, the rule that gives it unless it is a seed, and its value.
Derivatives = dict[Node, tuple[Term, Term | None, Any]]


def trace_table(
    root: Node,
    wrt: Any = None,
    *,
    mode: Literal["reverse", "forward", "values"] = "reverse",
    by: Literal["op", "named"] = "op",
    lr: float | None = None,
    blanks: Any = False,
    direction: Any = None,
    symbols: Mapping[Any, str] | None = None,
    digits: int = 4,
) -> TraceTable:
    """A TraceTable with a row for each node. It prints, and has ``.markdown`` and ``.latex``.

    wrt        in forward mode, the input that varies; in reverse mode, the only ones of interest
    mode       "reverse" adds each adjoint ∂root/∂node, "forward" each tangent ∂node/∂wrt,
               and "values" neither
    by         "named" has a row for each line of your maths, and none for the ops inside it
    lr         a learning rate: adds a column with each value after the update, as in ``Stepper``
    blanks     True for a worksheet, or the nodes to leave blank; ``.key`` has the answers,
               and ``.grade(answers)`` marks a student's
    direction  in forward mode, the tangent of an array ``wrt``
    symbols    other names for ops, variables or nodes, such as {"relu": "α"}
    digits     significant digits

    >>> x = Value(3.0)
    >>> y = cg.log(x * x)
    >>> cg.trace_table(y, mode="values")
    node        value
    ──────────  ─────
    x               3
    v₁ = x·x        9
    y = ln(v₁)  2.197
    """
    root = one_result(root)
    if mode not in ("reverse", "forward", "values"):
        raise ValueError(f"unknown mode {mode!r}; choose from reverse, forward, values")
    if by not in ("op", "named"):
        raise ValueError(f"unknown by={by!r}; choose from op, named")
    explainer = explainer_for(root, wrt, by, symbols, digits, formulas=False)
    names, graph = explainer.names, explainer.names.graph
    if len(names.shown) > MOST_ROWS:
        raise ValueError(
            f"this table would have {len(names.shown):,} rows, and the limit is {MOST_ROWS:,}. "
            "Use one example, or use Stepper"
        )
    hidden = left_blank(blanks, graph)

    header, derivatives = ["node", "value"], {}
    if mode == "forward":
        derivatives = _tangents(explainer, _varying(explainer.passes.wrt, names), direction)
        header += ["tangent", "rule", "result"]
    elif mode == "reverse" and root.requires_grad:
        require_one_number(root)
        derivatives = _adjoints(explainer)
        header += ["adjoint", "rule", "result"]

    if lr is not None and mode != "reverse":
        raise ValueError(f"the update needs the gradients of mode='reverse', not {mode!r}")
    update = None if lr is None else Update(explainer.passes, names, lr)

    rows, nodes = [], sorted(names.shown, key=lambda node: node.op is not None)
    for node in nodes:
        asked = node in hidden
        value = _entries(graph.value(node), digits, asked and node.op is not None)
        row = [Cell(names.equation(node)), value]
        if node in derivatives:
            name, rule, data = derivatives[node]
            asked = asked and rule is not None
            row += [Cell(name), Cell(rule, asked), _entries(data, digits, asked)]
        row += [Cell(None)] * (len(header) - len(row))
        if update:
            is_asked = node in hidden and (node.op is not None or node in update.parameters)
            row.append(_entries(update.new(node), update.digits(node), is_asked))
        rows.append(tuple(row))
    table = TraceTable((*header, *["updated"] * bool(update)), tuple(rows))
    if not hidden:
        return table
    return replace(table, sheet=sheet_of(table, nodes, names, derivatives, update))


def _entries(data: Any, digits: int, blank: bool) -> Cell:
    term = in_one_line(data, digits)
    if not np.ndim(data) or not is_small(np.shape(data)):
        return Cell(term, blank)
    entries = tuple(tuple(number(x, digits) for x in row) for row in np.atleast_2d(data))
    return Cell(term, blank, tuple(block(data, digits)) if np.ndim(data) == 2 else (), entries)


def _adjoints(explainer: Explainer) -> Derivatives:
    names, passes = explainer.names, explainer.passes
    shares: dict[Node, list[Expression]] = {}
    for edge in passes.edges:
        if edge.via is not None:
            g = names.gradient(edge.via)
            share = explainer.rule(edge, g) or unread(explainer.long_rule(edge, g), edge.node)
            shares.setdefault(edge.node, []).append(share)
    return {
        node: (names.gradient(node), _sum(shares.get(node, [])), passes.gradient(node, len(passes)))
        for node in passes.arrivals
    }


def _varying(chosen: Sequence[Node] | None, names: StepNames) -> Node:
    inputs = chosen or [x for x in names.graph.nodes if x.op is None and x.requires_grad]
    if len(inputs) != 1:
        choices = ", ".join(names[x].text for x in inputs[:8]) or "one that needs a gradient"
        raise ValueError(f"forward mode varies one input at a time; pick it with wrt: {choices}")
    return inputs[0]


def _tangents(explainer: Explainer, wrt: Node, direction: Any) -> Derivatives:
    names = explainer.names
    if direction is None and wrt.shape:
        raise ValueError(
            f"wrt has shape {wrt.shape}, so give a direction= of that shape to move in"
        )
    seed = np.asarray(1.0 if direction is None else getattr(direction, "value", direction), float)
    if seed.shape != wrt.shape:
        raise ValueError(f"a direction of shape {seed.shape} doesn't fit {wrt.shape}")
    along = names[wrt] if direction is None else Term("t", "t")
    found: Derivatives = {}
    for node in names.shown:
        name = derivative(names[node], along)
        if node is wrt or (node.op is None and node.requires_grad):
            found[node] = name, None, seed if node is wrt else np.zeros(node.shape)
        elif node.requires_grad and any(x in found for x in names.inputs(node)):
            tangents = {x: (found[x][0], found[x][2]) for x in names.inputs(node) if x in found}
            shares, amounts = zip(*explainer.tangent_shares(node, tangents), strict=True)
            with np.errstate(all="ignore"):
                found[node] = name, _sum(list(shares)), sum(amounts)
    return found


def _sum(shares: list[Expression]) -> Term | None:
    if not shares:
        return None
    total = algebra.add(*shares[:_MOST_TERMS]).term
    return total if len(shares) <= _MOST_TERMS else add(total, ELLIPSIS)
