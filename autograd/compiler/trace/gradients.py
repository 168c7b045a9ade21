"""While a function is recorded, `.grad` and `backward()` work on nodes that are kept here."""

from __future__ import annotations

from typing import Any

from chalkgrad.autograd.compiler.guards.variables import Variable
from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.trace.recorder import Recorder
from chalkgrad.autograd.compiler.trace.stand_ins import GradientArray
from chalkgrad.autograd.hooks import hooks_of
from chalkgrad.autograd.node import NO_GRADIENT, Node, Operand, ancestors
from chalkgrad.autograd.transforms.pullback import Pullback


class TracedGradients:
    """The gradients of the leaves from outside the function. Their real `.grad` stays as it is.

    whole     the gradient, or None, of each leaf whose gradient has been cleared, set or read
    added     for each other leaf, what backward passes have added to whatever it had before
    earlier   the leaf for each input term that is a gradient from before the call
    assumed   `has_grad` of each leaf whose gradient from before the call was asked for
    reached   the leaves that a backward pass has reached
    """

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self.whole: dict[Node, Node | None] = {}
        self.added: dict[Node, Node] = {}
        self.earlier: dict[Term, Node] = {}
        self.assumed: dict[Node, Variable] = {}
        self.reached: set[Node] = set()

    def backward(self, root: Node, seed: Operand) -> None:
        recorder = self._recorder
        leaves = variables_behind(root, recorder)
        if hooks_of and any(hooks_of.get(leaf.serial) for leaf in leaves):
            recorder.refuse(
                "calls backward() through a hook on a parameter",
                "A replay would not call the hook. Remove it, or train eagerly",
            )
        recorder.fingerprint.note("backward", root)
        pullback = Pullback(root, leaves)
        found = recorder.differentiate(root, lambda: pullback(seed, on_nodes=True))
        self.reached.update(leaves)
        with recorder.fingerprint.paused():
            for leaf, gradient in zip(leaves, found, strict=True):
                totals: dict[Node, Any] = self.whole if leaf in self.whole else self.added
                part, so_far = self._copy_for(leaf, gradient), totals.get(leaf)
                totals[leaf] = part if so_far is None else self._copy_for(leaf, so_far + part)

    def has(self, node: Node) -> bool:
        if node.serial > self._recorder.start:
            return False
        if node in self.whole:
            return self.whole[node] is not None
        return node in self.added or self._had_gradient(node)

    def get(self, node: Node) -> Node | None:
        self._refuse_unless_from_outside(node)
        if node not in self.whole:
            gradient = self.added.pop(node, None)
            if self._had_gradient(node):
                earlier = self._earlier(node)
                gradient = earlier if gradient is None else self._copy_for(node, earlier + gradient)
            self.whole[node] = gradient
        return self.whole[node]

    def set(self, node: Node, gradient: Operand) -> None:
        self._refuse_unless_from_outside(node)
        if gradient is None:
            self.clear(node)
        elif gradient is not self.whole.get(node):  # `p.grad *= …` hands back what it has changed.
            self.clear(node)
            self.whole[node] = self._copy_for(node, gradient)
            self._recorder.fingerprint.note("set", self.whole[node])

    def clear(self, node: Node) -> None:
        self._recorder.fingerprint.note("clear", node)
        self.added.pop(node, None)
        self.whole[node] = None

    def _refuse_unless_from_outside(self, node: Node) -> None:
        if node.serial > self._recorder.start or self._recorder.is_argument(node):
            self._recorder.refuse(
                "uses .grad of an argument, or of a node that it has made",
                "Only the nodes from outside it have a .grad here. Use cg.grad or"
                " cg.autograd.grad, which return the gradient",
            )

    def _had_gradient(self, leaf: Node) -> bool:
        """Whether it had one before the call. A guard then checks that later calls are alike."""
        self._refuse_unless_from_outside(leaf)
        had = leaf._grad is not NO_GRADIENT
        self.assumed[leaf] = Variable(
            leaf, "has_grad", True, had, "a gradient from before the call"
        )
        return had

    def _earlier(self, leaf: Node) -> Operand:
        """The gradient from before the call, as an input of the program."""
        gradient, term = self._recorder.new_input(leaf._grad)
        self.earlier[term] = leaf
        return self._copy_for(leaf, gradient)

    def _copy_for(self, leaf: Node, gradient: Operand) -> Node:
        return self._recorder.copy_for(leaf, gradient, GradientArray)


def variables_behind(result: Node, recorder: Recorder) -> list[Node]:
    """The arguments, and the nodes from outside, that a gradient could reach from this result."""
    nodes = ancestors(result, only_variables=True, since=recorder.start)
    return [x for x in nodes if x._needs_grad and x.serial < recorder.start]
