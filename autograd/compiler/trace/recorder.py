"""The tracer: the engine tells it what a function does, and it writes that down as terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn

from chalkgrad.autograd.compiler.errors import SetsUpState, refusal
from chalkgrad.autograd.compiler.ir import UNIFORM, Term, type_of
from chalkgrad.autograd.compiler.passes.simplify import Builder
from chalkgrad.autograd.compiler.trace.fingerprint import Fingerprint
from chalkgrad.autograd.compiler.trace.generators import DRAW_WITH_OURS
from chalkgrad.autograd.compiler.trace.stand_ins import (
    PlainArray,
    PlainNumber,
    RuleArray,
    is_plain,
    leaf_of,
)
from chalkgrad.autograd.compiler.trace.user_ops import with_rules_on_nodes
from chalkgrad.autograd.mode import no_grad
from chalkgrad.autograd.node import Array, Node, Operand, serials
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.ops.shapes import broadcast_to, cast
from chalkgrad.autograd.ops.structural import Structural
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.value import Value


class Written(NamedTuple):
    """A tensor from outside that the function writes to, and how to put it back."""

    tensor: Tensor
    undo: Callable[[], None]


class Recorder:
    """Gives each node a term. `autograd/tracer.py` says when the engine calls each method.

    Nodes go by serial number here, since a write makes one tensor a different node.

    inputs           the term for each node whose numbers a call must supply
    draws            the terms that are random numbers, in the order in which they are drawn
    assumptions      masks that must be true throughout
    must_run         results that could fail or change shape, so they matter even if unused
    roots            results that were differentiated, which must be finite
    written          the tensors from outside that have been written to, by id
    given_new_array  the ids of those whose array eager code would replace, and not write into
    """

    def __init__(self, arguments: Sequence[tuple[Node, str]], first_start: int | None) -> None:
        """`first_start` is the `start` of the earlier run that this one is to be compared with."""
        self.start = next(serials)  # Older nodes come from outside, and may change between calls.
        self._first_start = self.start if first_start is None else first_start
        self.builder, self.fingerprint = Builder(), Fingerprint()
        self.inputs: dict[Term, Node] = {}
        self.draws: list[Term] = []
        self.assumptions: list[Term] = []
        self.must_run: list[Term] = []
        self.roots: list[Term] = []
        self.written: dict[int, Written] = {}
        self.given_new_array: set[int] = set()
        self.refusal: Exception | None = None  # kept in case the function catches it
        self._terms: dict[int, Term | None] = {}  # None for a constant
        self._borrowed: list[tuple[Node, str, Any]] = []  # slots, and what to put back in them
        self._arguments = {node.serial: name for node, name in arguments}
        self._stand_ins = [node for node, _ in arguments if is_plain(node)]
        for node, name in arguments:
            self.add_input(node)
            if not is_plain(node):
                self.fingerprint.add_input(node, name)

    def add_input(self, node: Node) -> Term:
        term = self._terms[node.serial] = Term(None, (), {}, *type_of(node._numbers))
        self.inputs[term] = node
        return term

    def new_input(self, data: Any) -> tuple[Node, Term]:
        """A stand-in for a number or an array that each call supplies anew, and its term."""
        leaf = leaf_of(data)
        term = self.add_input(leaf)
        return self.copy_for(leaf, leaf), term

    def carry_on_with(self, parameter: Node, new: Node) -> None:
        """Until the run is over, the parameter has the numbers and the term of `new`."""
        slots = ("_numbers", "_saved") if isinstance(parameter, Tensor) else ("_numbers",)
        for slot in slots:
            self._borrowed.append((parameter, slot, getattr(parameter, slot)))
            setattr(parameter, slot, new._numbers)
        self._terms[parameter.serial] = self.term(new)

    def is_argument(self, node: Node) -> bool:
        return node.serial in self._arguments

    def term(self, x: Operand) -> Term:
        """The term for a node, a number or an array."""
        if not isinstance(x, Node):
            return self.builder.constant(x)
        return self._varying(x) or self.builder.constant(x._numbers)

    def has_seen(self, node: Node) -> bool:
        """Whether the node was made or used here, and could be different in another call."""
        return self._terms.get(node.serial) is not None

    def _varying(self, node: Node) -> Term | None:
        """The node's term, or None for a constant. A node from outside becomes an input here."""
        if node.serial in self._terms:
            return self._terms[node.serial]
        if node.serial < self.start:
            if node._needs_grad or node.serial < self._first_start:
                self.fingerprint.add_input(node, id(node))
            return self.add_input(node)
        if node.op is not None:  # An op made it during this run, but `on_result` was not called.
            self.refuse("computes in another thread", "Do that work in the calling thread")
        return None

    def _varies(self, node: Node) -> bool:
        return node.serial < self.start or self.has_seen(node)

    def refuse(self, deed: str, way_out: str) -> NoReturn:
        self.refusal = refusal(deed, way_out)
        raise self.refusal

    def on_result(self, result: Node) -> None:
        op: Any = result.op
        call = result.call
        inputs, operands, params = call.inputs, call.operands, call.params
        nodes = [x for x in inputs if isinstance(x, Node)]
        # What is computed from stand-ins alone would be a plain number or array too.
        if self._stand_ins and op.kind != "copy" and all(map(is_plain, nodes)):
            arrays = [type(x) for x in nodes if isinstance(x, Tensor)] or [PlainArray]
            self.mark(result, arrays[0])
        varying = [self._varying(x) if isinstance(x, Node) else None for x in inputs]
        if not any(varying):  # An op on constants gives a constant.
            self._terms[result.serial] = None
            return
        terms = [
            term or self.term(source if seen is None else seen)
            for term, source, seen in zip(varying, inputs, operands, strict=True)
        ]
        result_type = type_of(result._numbers)
        term = self._look_inside(result) or self.builder.apply(op, terms, params, result_type)
        self._terms[result.serial] = term
        self.fingerprint.add(result, call)
        has_indices = any(x and x.dtype.kind != "f" for x in varying[1:])
        if isinstance(op, Structural) and (has_indices or not op.built_in):
            self.must_run.append(term)

    def _look_inside(self, result: Any) -> Term | None:
        """The term that a composite op's own steps give, which its gradient can then share."""
        op, call = result.op, result.call
        if not (isinstance(op, Structural) and op.is_composite):
            return None
        with self.fingerprint.paused(), no_grad():
            inside = op.forward(*call.inputs, **call.params)
        return self.term(inside) if type_of(inside._numbers) == type_of(result._numbers) else None

    def on_copy(self, leaf: Node, source: Node) -> None:
        leaf_type = type_of(leaf._numbers)
        _, dtype, _ = leaf_type
        term = self._varying(source)
        if term is not None:
            term = self.builder.apply(cast, [term], {"dtype": dtype}, leaf_type)
        self._terms[leaf.serial] = term
        self.fingerprint.add_copy(leaf, source)

    def on_draw(self, leaf: Node, draw: Callable[[], Array], is_uniform: bool) -> None:
        leaf_type = type_of(leaf._numbers)
        _, dtype, _ = leaf_type
        is_native = is_uniform and dtype.kind == "f" and leaf._numbers.size
        op = UNIFORM if is_native else Op("draw", draw, built_in=False)
        term = self._terms[leaf.serial] = Term(op, (), {}, *leaf_type)
        self.builder.results.append(term)
        self.fingerprint.add_input(leaf, len(self.draws))
        self.draws.append(term)

    def on_generator(self, deed: str) -> None:
        self.refuse(deed, f"Seed, and make layers, before calling it. {DRAW_WITH_OURS}")

    def on_schedule(self) -> None:
        self.refuse(
            "steps a scheduler", "A replay would not count the step. Step it between calls instead"
        )

    def on_setup(self) -> None:
        self.refusal = SetsUpState()
        raise self.refusal

    def on_read(self, node: Node) -> None:
        if self._varies(node):
            self.refuse(
                "reads or branches on a node's numbers (if, .item(), .data, float(), max(), …)",
                "A replay would keep the first call's answer. Choose with cg.where, cg.maximum or"
                " cg.clip, stop a gradient with .detach(), and return what you want to see",
            )

    def on_write(self, node: Any, is_recorded: bool, keeps_array: bool = False) -> None:
        if node.serial in self._arguments:
            name = self._arguments[node.serial]
            self.refuse(
                f"changes its argument {name} in place",
                f"A replay would not repeat the change. Make a new one, as in {name} = {name} + …",
            )
        if not is_recorded and (self._varies(node) or id(node) in self.written):
            self.refuse(
                "changes a parameter, or writes to .data",
                "Leave updates to an optimizer's step(). Other tensors may be written to with += or"
                " t[i] = …",
            )
        if node.serial < self.start:
            if node._view and node._view.find_base() is not None:
                self.refuse(
                    "writes to a slice or reshape that was taken outside it",
                    "Write to the original, or keep a .clone()",
                )
            self._varying(node)
            self.written[id(node)] = Written(node, node._undoer())
        if id(node) in self.written and not keeps_array:
            self.given_new_array.add(id(node))

    def assume(self, condition: Operand) -> None:
        if isinstance(condition, Node) and self._varies(condition):
            self.assumptions.append(self.term(condition))

    def differentiate(self, root: Node, derivative: Callable[[], Any]) -> Any:
        self.roots.append(self.term(root))
        with self.fingerprint.paused():
            return derivative()

    def with_rules_on_nodes(self, op: Op) -> Op:
        return op if op.built_in else with_rules_on_nodes(op, self._forgiving)

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        """Let the caller recover from a refusal."""
        earlier = self.refusal
        try:
            yield
        finally:
            self.refusal = earlier

    def is_plain(self, node: Node) -> bool:
        return is_plain(node)

    def as_plain(self, node: Node) -> Node:
        return self.stand_in(node, PlainArray if node.shape else None)

    def stand_in(self, node: Node, array_type: type[Tensor] | None) -> Node:
        """A plain copy of the node, as that type of array or else as a number."""
        source: Any = node
        copy = Tensor(source.detach()) if array_type else Value(source.detach()).detach()
        self.mark(copy, array_type or PlainArray)
        return copy

    def copy_for(self, leaf: Node, numbers: Operand, array_type: type[Tensor] = RuleArray) -> Node:
        """A plain copy, which may be written to, with the leaf's type, shape and dtype."""
        node = numbers if isinstance(numbers, Node) else leaf_of(numbers)
        if node.shape not in (leaf.shape, ()):
            raise ValueError(f"numbers of shape {node.shape} don't fit {leaf.shape}")
        if not isinstance(leaf, Tensor):
            return self.stand_in(node, None)
        node = as_tensor(node, leaf.dtype)
        whole = node if node.shape == leaf.shape else broadcast_to(node, leaf.shape)
        return self.stand_in(whole, array_type)

    def mark(self, node: Node, array_type: type[Tensor]) -> None:
        """Turn the node into a stand-in by changing its class. `finish` changes it back."""
        node.__class__ = array_type if isinstance(node, Tensor) else PlainNumber
        self._stand_ins.append(node)

    def finish(self) -> None:
        """Undo the writes, which the first replay will make, and leave no stand-in behind."""
        for written in self.written.values():
            written.undo()
        for node, slot, content in self._borrowed:
            setattr(node, slot, content)
        for node in self._stand_ins:
            node.__class__ = Tensor if isinstance(node, Tensor) else Value
