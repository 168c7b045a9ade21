"""Names that stay the same in every step, and the ∂y/∂x that are made from them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.ops.shapes import reshaped
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.notation import derivative, equal
from chalkgrad.viz.formula.terms import Binding, Term, number
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.units import is_loss
from chalkgrad.viz.graph.variables import Namespace

_LARGE = 2000  # nodes. Beyond this, each is named only when it is shown.


class StepNames(Names):
    """Unnamed numbers are v₁, v₂, …. With ``formulas``, an unnamed array goes by its formula."""

    def __init__(
        self,
        root: Node,
        symbols: Mapping[Any, str] | None,
        digits: int,
        formulas: bool = True,
        namespaces: Iterable[Namespace] | None = None,
    ) -> None:
        if not isinstance(digits, int | np.integer) or not 1 <= digits <= 17:
            raise ValueError(f"digits must be a whole number from 1 to 17, not {digits!r}")
        super().__init__([root], symbols, digits, namespaces=namespaces)
        self.has_arrays = any(node.shape for node in self.graph.nodes)
        self.numbers_by_place = len(self.graph.nodes) > _LARGE
        self.uses_formulas = formulas and self.has_arrays and not self.numbers_by_place
        self._found: dict[Node, Term] = {}
        self._is_root_unnamed = self.given(root) is None
        if root.op is not None and np.size(root.value) > 1:  # It is no loss, so it is not L.
            self.insist(root, "YZHUV")
        elif root.op is not None:  # It stands on top of every gradient.
            self.insist(root, "LJfFω" if self.has_arrays else "fgFJω")
        losses = [node for node in self.graph.nodes if is_loss(node)] if self.uses_formulas else []
        if len(losses) == 1:
            self.insist(losses[0], "ℓ")

    def __getitem__(self, node: Node) -> Term:
        if node not in self._found:
            term = super().__getitem__(node)
            # A label's line breaks and control codes would upset a table or a terminal.
            text = "".join(c if c.isprintable() else " " for c in term.text)
            self._found[node] = (
                term if text == term.text else Term(text, term.latex, term.binding, term.words)
            )
        return self._found[node]

    def suggest(self, node: Node, name: Term) -> None:
        """Name a node that the user has not named. This must come before any name is read."""
        is_unnamed = self._is_root_unnamed if node is self.graph.roots[0] else not self.given(node)
        if is_unnamed and name.text not in {term.text for term in self._given.values()}:
            self._given[node] = name

    def among(self, nodes: Iterable[Node]) -> Names:
        return self  # A picture must agree with its caption, whatever it folds away.

    def is_formula(self, node: Node) -> bool:
        return self.uses_formulas and super().is_formula(node)

    def write(self, node: Node, operands: list[Term]) -> Term:
        if node.op and is_loss(node) and str(self.given(node)) == "ℓ":  # not ℓ = ℓ(z, y)
            return notation.write(node, operands, {node.op.notation.symbol: "loss"} | self.symbols)
        if self.is_a_batch_of_one(node):
            (example,) = operands
            return notation.transpose(example) if node.shape[1:] else example.enclosed("[", "]")
        return super().write(node, operands)

    def is_a_batch_of_one(self, node: Node) -> bool:
        """Whether a loss made the node from one example's scores or label, as it needs a batch."""
        if node.op is not reshaped or len(node.shape) > 2 or self.given(node):
            return False
        users, inputs = self.graph.users[node], self.graph.inputs(node)
        is_for_a_loss = len(users) == 1 and is_loss(users[0])
        return is_for_a_loss and [(1, *x.shape) for x in inputs] == [node.shape]

    @property
    def shown(self) -> list[Node]:
        """The nodes that steps and tables speak of, inputs first."""
        return self._shown

    def inputs(self, node: Node) -> list[Node]:
        """The nodes that are named in a result's definition."""
        return self.graph.inputs(node)

    def operands(self, node: Node) -> list[Term]:
        operands = self.graph.operands[node]
        return [self[x] if isinstance(x, Node) else self.number(x) for x in operands]

    def number(self, x: Any) -> Term:
        return number(x, self.digits)

    def derivative(self, top: Node, bottom: Node) -> Term:
        name = self[bottom]  # ∂L/∂h² would look like a second derivative
        return derivative(self[top], name.tight() if self.is_formula(bottom) else name)

    def gradient(self, node: Node) -> Term:
        """∂L/∂node, where L is the root."""
        return self.derivative(self.graph.roots[0], node)

    def slashed_gradient(self, node: Node) -> Term:
        """∂L/∂node with a slash in pictures too, where there is no room for a fraction."""
        top, bottom = self[self.graph.roots[0]], self[node].within(Binding.POWER)
        return Term(self.gradient(node).text, rf"\partial {top.latex}/\partial {bottom.latex}")

    def equation(self, node: Node) -> Term:
        """c = a + b, or only the name of a leaf, or only the formula of a node with no name."""
        if node.op is None or self.is_formula(node):
            return self[node]
        return equal(self[node], self.definition(node))
