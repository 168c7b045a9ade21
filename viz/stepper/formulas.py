"""A result, or its gradient, as one formula for the blackboard."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from chalkgrad.autograd.gradients import walk_back
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.transforms.pullback import Pullback
from chalkgrad.autograd.vjp import dense, vjp
from chalkgrad.viz.formula import algebra
from chalkgrad.viz.formula.expressions import Expression, TooLong
from chalkgrad.viz.formula.from_graph import Reader
from chalkgrad.viz.formula.notation import equal
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.live.picture import PicturePage, show_finished
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.passes import chosen_nodes, one_result, require_one_number
from chalkgrad.viz.stepper.rule_recording import leaf_copy, recording_rules, result_copy

MOST_NODES = 2000
_MOST_SHOWN_LETTERS = 1500  # More never fit on a slide, and are slow to typeset.

_ADVICE = "Name some results and pass expand=False, or use trace_table or Stepper"


@dataclass(frozen=True, repr=False)
class Formula:
    """``str(formula)`` is its text and ``.latex`` its LaTeX. ``.equation`` has both sides."""

    left: Term
    right: Term

    @property
    def latex(self) -> str:
        return self.right.latex

    @property
    def equation(self) -> Term:
        """The formula with what it stands for, as ``.text`` and as ``.latex``."""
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
    """The expression behind a result or, with ``wrt``, its gradient, as text and as LaTeX.

    The gradient comes from the ops' own rules. It is written in terms of the inputs, unless
    ``expand=False``, which keeps the results that you have named. ``symbols`` is as in ``draw``.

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

    copies: dict[Node, Node] = {}
    known: dict[Node, Callable[[], Expression]] = {}
    for node in graph.nodes:
        if node.op is None:
            copies[node] = leaf_copy(graph.value(node))
        else:
            operands = graph.operands[node]
            inputs = [copies[x] if isinstance(x, Node) else leaf_copy(x, False) for x in operands]
            copies[node] = result_copy(node, inputs)
        is_kept = node is wrt or (not expand and names.given(node))
        if node.op is None or (is_kept and (node is not root or wrt is not None)):
            known[copies[node]] = partial(_symbol, node, names)

    result = copies[root] if wrt is None else recorded_gradient(copies[root], copies[wrt])
    taken = {names[node].text for node, copy in copies.items() if copy in known}
    try:
        expression = Reader(known, names.symbols, frozenset(copies.values()), taken)(result)
    except TooLong as error:
        raise ValueError(f"{error}. {_ADVICE}") from None
    return Formula(names[root] if wrt is None else names.gradient(wrt), expression.term)


@recording_rules()
def recorded_gradient(root: Node, wrt: Node, seed: Node | None = None) -> Operand:
    """The backward pass on nodes, with each sum in the order that its terms were written in."""
    seed = leaf_copy(np.ones(root.shape), varies=False) if seed is None else seed
    shares: dict[Node, list[Operand]] = {root: [seed]}

    def pass_back(node: Node) -> None:
        g = reduce(add, shares[node][::-1])
        for source, part in reversed(vjp(node, g, positions[node], on_nodes=True)):
            shares.setdefault(source, []).append(dense(part, source))

    positions = Pullback(root, [wrt]).positions
    walk_back(positions, pass_back)
    return reduce(add, shares.get(wrt, [0.0])[::-1])


def _symbol(node: Node, names: StepNames) -> Expression:
    return algebra.symbol(id(node), names[node], node.shape)
