"""A result, or its gradient, as one formula for the blackboard."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula import algebra
from chalkgrad.viz.formula.expressions import Expression, TooLong
from chalkgrad.viz.formula.from_graph import Reader
from chalkgrad.viz.formula.notation import equal
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.live.picture import PicturePage, show_finished
from chalkgrad.viz.stepper.arguments import chosen_nodes, one_result, require_one_number
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.rule_recording import copy_results, leaf_copy, recorded_gradient

MOST_NODES = 2000
_MOST_SHOWN_LETTERS = 1500  # More never fit on a slide, and are slow to typeset.

_ADVICE = "Name some results and pass expand=False, or use trace_table or Stepper"


@dataclass(frozen=True, repr=False)
class Formula:
    """What ``formula`` returns. ``str`` gives its right side as text, and ``repr`` both sides."""

    left: Term
    right: Term

    @property
    def latex(self) -> str:
        """The right side in LaTeX, without dollar signs."""
        return self.right.latex

    @property
    def equation(self) -> Term:
        """Both sides, as ``.text`` and as ``.latex``."""
        return equal(self.left, self.right)

    def show(self) -> None:
        """Typeset the equation: inline in a notebook, and otherwise in a browser tab."""
        show_finished(self, self._page)

    def _page(self) -> PicturePage:
        from chalkgrad.viz.scene.shapes import LEGIBLE_PX  # matplotlib is slow to load
        from chalkgrad.viz.stepper.typeset_slides import formula_slide

        if len(str(self)) <= _MOST_SHOWN_LETTERS:
            slide = formula_slide(self.equation)
            if slide.min_font_px >= LEGIBLE_PX:
                return PicturePage(slide)
        raise ValueError(f"this formula is too long to read on one slide. {_ADVICE}")

    def __str__(self) -> str:
        return self.right.text

    def __repr__(self) -> str:
        return self.equation.text

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.equation.latex}$"


def formula(
    root: Node,
    wrt: Node | None = None,
    *,
    symbols: Mapping[Any, str] | None = None,
    expand: bool = True,
) -> Formula:
    """The expression behind a result, or its gradient, as a Formula with text and LaTeX.

    wrt      a node: give the gradient ∂root/∂wrt, which comes from the ops' own rules
    symbols  other names for ops, variables or nodes, such as {"relu": "α"}
    expand   False keeps the results that you have named, in place of writing them out

    >>> x, y = Value(3.0), Value(2.0)
    >>> f = x**2 * y + cg.sin(x)
    >>> cg.formula(f, wrt=x)
    ∂f/∂x = 2x·y + cos(x)
    >>> cg.formula(f, wrt=y).latex
    'x^{2}'
    """
    root = one_result(root)
    names = StepNames(root, symbols, digits=6, formulas=False)
    graph = names.graph
    if len(graph.nodes) > MOST_NODES:
        raise ValueError(
            f"this graph has {len(graph.nodes):,} nodes, and a formula's limit is {MOST_NODES:,}. "
            "Use one example, or use Stepper"
        )
    if wrt is not None:
        wrt, *others = chosen_nodes(wrt, graph)
        if others:
            raise ValueError("a formula is the gradient of one input; call formula for each")
        require_one_number(root)

    copies: dict[Node, Node] = {x: leaf_copy(graph.value(x)) for x in graph.nodes if x.op is None}
    copy_results([x for x in graph.nodes if x.op is not None], graph, copies)
    # These go by their names, and everything else is written out.
    named = {x for x in graph.nodes if x.op is None or x is wrt or (not expand and names.given(x))}
    if wrt is None and root.op is not None:
        named.discard(root)
    known = {copies[x]: partial(_symbol, x, names) for x in named}
    result = copies[root] if wrt is None else recorded_gradient(copies[root], copies[wrt])
    taken = {names[x].text for x in graph.nodes if x in named}
    try:
        expression = Reader(known, names.symbols, frozenset(copies.values()), taken)(result)
    except TooLong as error:
        raise ValueError(f"{error}. {_ADVICE}") from None
    return Formula(names[root] if wrt is None else names.gradient(wrt), expression.term)


def _symbol(node: Node, names: StepNames) -> Expression:
    return algebra.symbol(id(node), names[node], node.shape)
