"""What the engine tells a tracer. `cg.compile` listens in this way while it records a function.

These are interfaces only. `compiler/trace/` implements them: see `recorder.py` and `gradients.py`.
"""

from collections.abc import Callable
from typing import Any, Protocol

from chalkgrad.autograd.node import Array, Node, Operand
from chalkgrad.autograd.op import Op


class GradientTracer(Protocol):
    """Under a tracer, gradients are nodes, which this keeps in place of each leaf's `.grad`."""

    def backward(self, root: Node, seed: Operand) -> None:
        """Add to the gradients of the leaves behind `root`."""

    def has(self, node: Node) -> bool:
        """The node's `.has_grad`."""

    def get(self, node: Node) -> Node | None:
        """The node's gradient, if it has one."""

    def set(self, node: Node, gradient: Operand) -> None:
        """`node.grad = gradient`."""

    def clear(self, node: Node) -> None:
        """`zero_grad` has reached this node."""


class Tracer(Protocol):
    """A tracer sees each op, and each way in which numbers enter or leave the graph.

    Any of these methods may raise, if the tracer could not repeat what is about to happen.
    """

    @property
    def gradients(self) -> GradientTracer:
        """What stands in for `.grad` and `backward()`."""

    def on_result(self, result: Node) -> None:
        """An op has made this node."""

    def on_copy(self, leaf: Node, source: Node) -> None:
        """A new leaf has taken its numbers from `source`."""

    def on_read(self, node: Node) -> None:
        """The node's numbers are about to leave the graph, as through `.item()`."""

    def on_hook(self) -> None:
        """A hook on a gradient is about to be registered."""

    def on_step(self, optimizer: Any) -> None:
        """The optimizer leaves its step to the tracer."""

    def on_optimizer_state(self, optimizer: Any) -> None:
        """What the optimizer remembers is about to be handed out."""

    def on_write(self, node: Node, is_recorded: bool, keeps_array: bool = False) -> None:
        """The node is about to get new numbers.

        is_recorded  whether they come from another node, so that the graph shows the write
        keeps_array  whether uncompiled code would write them into the array that the node has
        """

    def on_draw(self, leaf: Node, draw: Callable[[], Array], is_uniform: bool) -> None:
        """A new leaf holds random numbers, and `draw` gives more like them.

        `is_uniform` says that they are the generator's plain numbers from [0, 1).
        """

    def on_generator(self, deed: str) -> None:
        """The random generator is about to be used or seeded other than by a draw.

        `deed` says how, in words for an error message.
        """

    def on_schedule(self) -> None:
        """A scheduler is about to count a step, which may change a learning rate now or later."""

    def on_setup(self) -> None:
        """One-time setup is about to run, as when a lazy layer makes its weights."""

    def assume(self, condition: Operand) -> None:
        """What follows holds only while every entry of `condition` is true."""

    def differentiate(self, root: Node, derivative: Callable[[], Any]) -> Any:
        """Run `derivative`, in which the engine applies the rules of the ops behind `root`."""

    def with_rules_on_nodes(self, op: Op) -> Op:
        """A version of the op whose rules run on nodes. A user's may work only on numbers."""

    def is_plain(self, node: Node) -> bool:
        """Whether the node is a stand-in: untraced code would have a number or an array here."""

    def as_plain(self, node: Node) -> Node:
        """A stand-in for a plain number or array, with this node's numbers."""
