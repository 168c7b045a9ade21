"""One step of gradient descent, w ← w − η·∂L/∂w, and the loss that it leads to.

The user's weights stay as they are. The new loss comes from running the recorded ops again on the
new numbers, so whatever was decided outside the graph, such as dropout's mask, stays as it was.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import are_equal
from chalkgrad.autograd.node import Node, read_only
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.shapes import detached
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.generators import Bookmark
from chalkgrad.autograd.value import Value
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.notation import dotted, equal, subtract
from chalkgrad.viz.formula.settings import word
from chalkgrad.viz.formula.small_arrays import is_small
from chalkgrad.viz.formula.terms import Term, number
from chalkgrad.viz.stepper import array_working
from chalkgrad.viz.stepper.arguments import require_one_number
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.passes import Passes
from chalkgrad.viz.stepper.step import Explanation, Step

_ETA = Term("η", r"\eta")
_BECOMES, _TO = Term("←", r"\leftarrow"), Term("→", r"\to")
_MINUS, _TIMES = Term(" − ", "-"), Term(" · ", r"\cdot")
_COLON, _IS_THE_RATE = Term(": ", r"{:}\ \ "), word(" is the learning rate")
_MOST_DIGITS = 8  # to tell an old number from a new one


class Update:
    """The numbers of the update. Its steps are one for each parameter, and then the new loss.

    parameters  the leaves that change, in the order of their steps
    """

    def __init__(self, passes: Passes, names: StepNames, lr: float) -> None:
        is_number = isinstance(lr, int | float | np.integer | np.floating) and lr is not True
        if not is_number or not 0 < lr < math.inf:
            raise ValueError(f"lr is the learning rate, a positive number such as 0.5, not {lr!r}")
        require_one_number(passes.root)
        self.passes, self.names, self.lr = passes, names, float(lr)
        self.parameters = _parameters(passes, names)
        self.nodes = [*self.parameters, passes.root]  # the node of each step

    def __len__(self) -> int:
        return len(self.nodes)

    def old(self, node: Node) -> Any:
        return self.names.graph.value(node)

    def gradient(self, parameter: Node) -> Any:
        return self.passes.gradient(parameter, len(self.passes))

    def new(self, node: Node) -> Any:
        """Any node's value once all the parameters have been updated."""
        changed = self._stepped if node.op is None else self._replayed
        return read_only(changed[node]) if node in changed else self.old(node)

    def digits(self, node: Node) -> int:
        """Enough significant digits to show that a number has changed: 0.15 → 0.1498."""
        least = self.names.digits
        old, new = np.ravel(self.old(node)), np.ravel(self.new(node))
        pairs = [(a, b) for a, b in zip(old, new, strict=True) if a != b] if old.size <= 16 else []
        for digits in range(least, _MOST_DIGITS + 1):
            if all(number(a, digits) != number(b, digits) for a, b in pairs):
                return digits
        return least

    def change(self, node: Node) -> Term:
        """0.4 → 0.359, for a node that holds one number."""
        ends = (np.ravel(data)[0] for data in (self.old(node), self.new(node)))
        return notation.related(_TO, *(number(x, self.digits(node)) for x in ends))

    @cached_property
    def _stepped(self) -> dict[Node, Any]:
        with np.errstate(all="ignore"):
            return {w: self.old(w) - self.lr * self.gradient(w) for w in self.parameters}

    @cached_property
    def _replayed(self) -> dict[Node, Any]:
        """The new numbers of all that depends on a parameter."""
        graph, new = self.names.graph, dict(self._stepped)
        for node in graph.nodes:
            if any(x in new for x in graph.inputs(node)):
                pairs = zip(graph.operands[node], node.operands, strict=True)
                operands = [new.get(x, seen) if isinstance(x, Node) else seen for x, seen in pairs]
                new[node] = self._checked(node, operands)
        return new

    def _checked(self, node: Node, operands: list[Any]) -> Any:
        """The node's op on new operands, unless it would not give what a new run gives."""
        assert node.op is not None
        problem = f"the new loss can't be found from the recorded graph, as {node.op.name}"
        if not node.op.built_in and not _is_repeatable(node):
            raise ValueError(f"{problem} gives other numbers each time. Leave out lr=")
        try:
            return _run_again(node, operands)
        except (ValueError, IndexError) as error:
            raise ValueError(f"{problem} fails after the update: {error}") from error


def _is_repeatable(node: Node) -> bool:
    """Whether a user's op gives the same again. If it draws random numbers, they are put back."""
    bookmark = Bookmark()
    again = _run_again(node, list(node.operands))
    return not bookmark.rewind() and are_equal(again, node.call.out)


@np.errstate(all="ignore")
def _run_again(node: Node, operands: list[Any]) -> Any:
    assert node.op is not None
    if isinstance(node.op, Elementwise):
        if isinstance(node, Value):
            return float(node.op.evaluate(operands))
    else:  # Structural ops take arrays only.
        operands = [np.asarray(x) if isinstance(x, float | np.generic) else x for x in operands]
    out = np.asarray(node.op.forward(*operands, **node.params))
    return float(out) if isinstance(node, Value) else out


def _parameters(passes: Passes, names: StepNames) -> list[Node]:
    """Those in ``wrt``, else the modules', else all the leaves that get a gradient."""
    for node in passes.wrt or ():
        if node.op is not None:
            raise ValueError(
                f"lr= updates the nodes in wrt, but {names[node]} is a result, not a parameter. "
                "Give wrt the leaves to update"
            )
    leaves = passes.leaves
    chosen = [x for x in passes.wrt or () if x in passes.arrivals]
    chosen = chosen or [x for x in leaves if x in names.paths] or leaves
    if not chosen:
        raise ValueError(
            "lr= has nothing to update, as no gradient reaches a leaf. Make the parameters with "
            "requires_grad=True"
        )
    for node in chosen:
        if node in names.graph.versions:
            raise ValueError(
                f"{names[node]} was changed between two of its uses, so it has no one value to "
                "update. Compute the loss again"
            )
    return chosen


class UpdateStep(Step):
    """A parameter's update or, after the last of those, the new loss.

    value  what the node held before
    new    what it holds after
    """

    def __init__(self, update: Update, index: int, node: Node) -> None:
        super().__init__(update.names, index, "update", node)
        self._update = update

    @property
    def new(self) -> Any:
        return self._update.new(self.node)

    def _explain(self) -> Explanation:
        return self._descent() if self.node.op is None else self._new_loss()

    def _descent(self) -> Explanation:
        update, names, w = self._update, self._names, self.node
        lr, digits = number(update.lr, max(names.digits, 6)), update.digits(w)
        sides = [subtract(names[w], dotted(_ETA, names.gradient(w)))]
        shapes, entries = None, []
        if not w.shape:
            step = dotted(lr, names.number(update.gradient(w)))
            sides += [subtract(number(self.value, digits), step), number(self.new, digits)]
        elif is_small(w.shape):
            pieces = [self.value, _MINUS, lr, _TIMES, update.gradient(w)]
            entries = array_working.with_entries(pieces, self.new)
        else:
            shapes = array_working.with_shapes([], self.new)
        # The first step introduces η, and so does any step whose working doesn't show its value.
        introduces = w is update.parameters[0] or shapes is not None
        return Explanation(
            notation.related(_BECOMES, names[w], equal(*sides)),
            shapes=shapes,
            slope=notation.in_a_row(equal(_ETA, lr), _IS_THE_RATE) if introduces else None,
            entries=entries,
            digits=digits,
        )

    def _new_loss(self) -> Explanation:
        name, change = self._names[self.node], self._update.change(self.node)
        remark = "the same forward pass with the new parameters"
        if self.new < self.value:
            remark += " gives a lower loss"
        elif self.new > self.value:
            remark += " gives a higher loss; try a smaller learning rate"
        if any(map(_is_detached, self._names.graph.nodes)):
            remark += " (detached values stay as they were)"
        return Explanation(notation.in_a_row(name, _COLON, change), remark=remark)


def _is_detached(node: Node) -> bool:
    return isinstance(node, Tensor) and node._view is not None and node._view.op is detached
