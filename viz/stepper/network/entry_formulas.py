"""Formulas for single entries of a loss or an activation, and for their derivatives.

The recorded ops are run again on one number at a time. Their own rules then give ∂L/∂o₁ = o₁ − t₁,
whether the user wrote Values or Tensors.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops import losses, reductions, sums
from chalkgrad.autograd.ops.exponentials import log
from chalkgrad.autograd.ops.softmax import log_softmax_over, softmax_over
from chalkgrad.viz.formula import algebra
from chalkgrad.viz.formula.expressions import Expression
from chalkgrad.viz.formula.from_graph import Reader
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.formula.tree import Tree
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.network.layers import Entry, places_in, size_of
from chalkgrad.viz.stepper.rule_recording import leaf_copy, recorded_gradient, recording_rules

_MOST_ENTRIES = 512  # in a node. A larger one gets no formula.
_LONGEST = 80  # characters


class Worked(NamedTuple):
    """A formula in symbols, and the same with the numbers put in."""

    symbols: Term
    numbers: Term


class Softmax(NamedTuple):
    node: Node  # the op that applies it, which may be a cross-entropy
    logits: Sequence[Node]
    probabilities: list[Node]


class EntryFormulas:
    """Copies of single entries. Those of the ``inside`` nodes are recorded, and others are leaves.

    ``unknown`` has the nodes that go into an op that can't be written entry by entry.
    """

    def __init__(
        self, inside: Collection[Node], names: StepNames, name_of: Callable[[Entry], Term | None]
    ) -> None:
        self._inside, self._names, self._name_of = inside, names, name_of
        self._graph = names.graph
        self.copies: dict[Entry, Node] = {}
        self._recorded: set[Node] = set()
        self.known: dict[Node, Term] = {}  # the copies that go by a name
        self.softmaxes: dict[tuple[int, ...], Softmax] = {}  # by the ids of their logits
        self.unknown: set[Node] = set()

    def copy_all(self) -> None:
        """Oldest first, so that a long sum needs no deep recursion."""
        for node in self._graph.nodes:
            if node in self._inside and size_of(node) <= _MOST_ENTRIES:
                for index in range(size_of(node)):
                    self.copy(Entry(node, index))

    def copy(self, entry: Entry) -> Node:
        if entry not in self.copies:
            node, made = entry.node, None
            if node in self._inside:
                with recording_rules():
                    made = self._from_inputs(node, entry.index)
                if made is None:
                    self.give_up(node)
            if isinstance(made, Node):
                self._recorded.add(made)
            else:
                name = None if node in self._inside else self._name_of(entry)
                value = float(np.ravel(self._graph.value(node))[entry.index])
                made = leaf_copy(value, varies=name is not None or node.requires_grad)
                if name is not None:
                    self.known[made] = name
            self.copies[entry] = made
        return self.copies[entry]

    def give_up(self, node: Node) -> None:
        waiting = [node]
        while waiting:
            if (node := waiting.pop()) not in self.unknown:
                self.unknown.add(node)
                waiting += self._graph.inputs(node) if node in self._inside else []

    def _from_inputs(self, node: Node, index: int) -> Operand:
        """One entry of an op's result, from copies of the entries that it needs, or None."""
        op, operands = node.op, self._graph.operands[node]
        assert op is not None
        at: tuple[Any, ...] = np.unravel_index(index, node.shape)
        if isinstance(op, Elementwise):
            return self._elementwise(node, [self._broadcast(x, node, at) for x in operands])
        first = operands[0]
        if not isinstance(first, Node) or size_of(first) > _MOST_ENTRIES:
            return None
        if op.kind == "copy":
            is_same = op.differentiable and size_of(first) == size_of(node)
            return self.copy(Entry(first, index)) if is_same else None
        if op.kind == "rearrangement":
            return self._moved(node, at)
        if op in (reductions.sum_over, reductions.mean_over):
            axes = node.params["axis"]
            rows = np.moveaxis(places_in(first), axes, range(-len(axes), 0))
            terms = self._copies_of(first, rows.reshape(size_of(node), -1)[index])
            return (sums.total if op is reductions.sum_over else sums.average)(*terms)
        if op in (softmax_over, log_softmax_over) and len(node.params["axis"]) == 1:
            (axis,) = node.params["axis"]
            row = places_in(first)[(*at[:axis], slice(None), *at[axis + 1 :])]
            p = self._softmax(node, self._copies_of(first, row))[at[axis]]
            return p if op is softmax_over else log(p)
        if op in (losses.cross_entropy, losses.soft_cross_entropy, losses.negative_log_likelihood):
            return self._class_loss(node, self._copies_of(first, places_in(first)[index]), index)
        return None

    def _copies_of(self, node: Node, places: Iterable[int]) -> list[Operand]:
        return [self.copy(Entry(node, int(place))) for place in places]

    def _broadcast(self, x: Operand, result: Node, at: tuple[Any, ...]) -> Operand:
        """The entry of an operand that goes into this entry of an elementwise result."""
        if not isinstance(x, Node):
            return x
        return self.copy(Entry(x, int(np.broadcast_to(places_in(x), result.shape)[at])))

    def _moved(self, node: Node, at: tuple[Any, ...]) -> Operand:
        """The entry that an op moved here. Running the op on the entries' numbers tells which."""
        assert node.op is not None
        entries: list[Entry] = []
        numbered = []
        for x, seen in zip(self._graph.operands[node], node.operands, strict=True):
            if np.asarray(seen).dtype.kind in "iub":  # Indices stay as they are.
                numbered.append(np.asarray(seen))
            elif isinstance(x, Node):
                numbered.append(places_in(x) + len(entries) + 1.0)  # 0 is for padding.
                entries += [Entry(x, i) for i in range(size_of(x))]
            else:
                return None
        number = int(np.asarray(node.op.forward(*numbered, **node.params))[at])
        return self.copy(entries[number - 1]) if entries and number else None

    def _class_loss(self, node: Node, scores: list[Operand], example: int) -> Operand:
        """One example's loss, from its scores and its label or its class probabilities."""
        target = node.operands[1][example]
        if node.op is losses.negative_log_likelihood:
            return -scores[target]
        ps = self._softmax(node, scores)
        if node.op is losses.cross_entropy:
            return -log(ps[target])
        terms = [float(y) * log(p) for y, p in zip(target, ps, strict=True) if y]
        is_fixed = not self._graph.operands[node][1].requires_grad
        return -sums.total(*terms) if terms and is_fixed else None

    def _elementwise(self, node: Node, inputs: list[Operand]) -> Operand:
        """The commonest losses are spelt out, since their ops print only as ℓ."""
        op, first, last = node.op, inputs[0], inputs[-1]
        assert op is not None
        if op is losses.squared_error:
            return (first - last) ** 2
        if op is losses.binary_cross_entropy and 0 < first.value < 1:
            return -(last * log(first) + (1 - last) * log(1 - first))
        if op is losses.scalar_cross_entropy:
            return -log(self._softmax(node, inputs[:-1])[int(node.operands[-1])])
        return op(*inputs, **node.params)

    def _softmax(self, node: Node, logits: Sequence[Any]) -> list[Node]:
        """The probabilities are leaves, so that formulas speak of p and not of exponentials."""
        key = tuple(map(id, logits))
        if key not in self.softmaxes:
            z = np.array([float(getattr(x, "value", x)) for x in logits])
            leaves: list[Node] = [leaf_copy(p) for p in softmax_over.forward(z, (0,))]
            self.softmaxes[key] = Softmax(node, logits, leaves)
        return self.softmaxes[key].probabilities

    def derivative(self, top: Node, bottom: Node) -> Operand:
        """∂top/∂bottom for two copies, recorded by the ops' rules."""
        if not (top.requires_grad and bottom.requires_grad):
            return 0.0
        return 1.0 if top is bottom else recorded_gradient(top, bottom)

    def worked(self, result: Operand, also: Mapping[Node, Term] | None = None) -> Worked | None:
        """A copy's formula, in which those in ``also`` go by a name too. None if it is long."""
        known = {**self.known, **(also or {})}
        symbols: dict[Node, Callable[[], Expression]] = {
            copy: partial(algebra.symbol, id(copy), term) for copy, term in known.items()
        }
        reader = Reader(symbols, self._names.symbols, frozenset(self._recorded))
        if (found := reader.if_short(result, _LONGEST)) is None:
            return None
        numbers = {id(name.tree): copy for copy, name in known.items()}
        return Worked(found.term, Term.of(self._in_numbers(found.term.tree, numbers)))

    def _in_numbers(self, part: Any, copies: Mapping[int, Node]) -> Any:
        """The same tree with a number for each name, so that the terms keep their order."""
        if isinstance(part, tuple):
            return tuple(self._in_numbers(each, copies) for each in part)
        if not isinstance(part, Tree):
            return part
        if id(part) in copies:
            return self._names.number(copies[id(part)].value).tree
        parts = {
            f.name: self._in_numbers(getattr(part, f.name), copies) for f in fields(part) if f.init
        }
        return replace(part, **parts)
