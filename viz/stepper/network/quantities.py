"""The name, the value and the gradient of each number in a network."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.ops.softmax import softmax_over
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.markup import subscript
from chalkgrad.viz.formula.symbols import symbol
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.conventions import Letters, layer_mark, letter
from chalkgrad.viz.graph.units import is_trainable
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.network.entry_formulas import EntryFormulas, Softmax
from chalkgrad.viz.stepper.network.layers import Entry, EntryLayer, Source, entry_layers, size_of
from chalkgrad.viz.stepper.passes import Passes
from chalkgrad.viz.views.networks.layers import function_name, is_named, network_in
from chalkgrad.viz.views.networks.routes import only_moves

_BOLD_LETTER = re.compile(r"(.*)\\(?:mathbf|boldsymbol)\{([^{}]*)\}([^_]*)(?:_\{([^{}]*)\})?")


def entry_name(name: Term, indices: Sequence[int]) -> Term:
    """W₁₂ for an entry of W, and W₁,₁₂ for one of W₁. An entry is not bold."""
    below = ("," if max(indices, default=0) > 9 else "").join(map(str, indices))
    match = _BOLD_LETTER.fullmatch(name.latex)
    if match is None:
        if "_" in name.latex:  # LaTeX allows no second subscript without a group.
            name = Term(name.text, f"{{{name.latex}}}")
        return notation.subscripted(name, Term(below, below)) if below else name
    before, letter, after, own = match.groups()
    text = name.text + ("," if own and below else "") + (subscript(below) if below else "")
    below = ",".join(filter(None, [own, below]))
    return Term(text, before + letter + after + (f"_{{{below}}}" if below else ""))


class Quantities:
    """Layers count from 1, and column 0 is the inputs. Of a batch, it has the first example.

    inside  the results that the layers make
    loss    the results outside the layers that depend on them or on their weights
    """

    def __init__(self, passes: Passes, names: StepNames) -> None:
        self.passes, self.names, self.graph, self.root = passes, names, names.graph, passes.root
        self.layers = entry_layers(network_in(self.graph, lambda x: str(names.given(x) or "")))
        self.depth, self.last = len(self.layers), self.layers[-1]
        self.examples = self.last.examples
        self.inside = {node for layer in self.layers for node in layer.all_nodes}
        self.parameters = {
            x: None for layer in self.layers for unit in layer.units for x in unit.parameters
        }
        before = self._before_the_layers()
        self.loss = {x for x in self.graph.nodes if x.op} - self.inside - before
        self.has_loss = size_of(self.root) == 1 and self.root in self.loss
        self._chosen: dict[str, str] = {}
        self._name_the_unnamed()

    def _name_the_unnamed(self) -> None:
        """A function that has returned leaves no variables, so its weights go by their places."""
        names = self.names
        if self.has_loss:
            names.suggest(self.root, symbol("L"))
        for k, layer in enumerate(self.layers, 1):
            above = layer_mark(k) if self.depth > 1 else ""
            for j, unit in enumerate(layer.units, 1):
                row = [j] * (layer.is_scalar and layer.size > 1)
                for i, weight in enumerate(unit.weights, 1):
                    names.suggest(weight, letter("w", weight, [*row, i] * layer.is_scalar, above))
                if unit.bias is not None:
                    names.suggest(unit.bias, letter("b", unit.bias, row, above))
        for i, x in enumerate(self.column(0)):
            if isinstance(x, Entry) and is_trainable(x.node) and not names.given(x.node):
                own = letter(self.input_letter, x.node) if x.node.shape else self._input(i)
                names.suggest(x.node, own)

    def _before_the_layers(self) -> set[Node]:
        waiting = [x for use in self.layers[0].fed for x in use if isinstance(x, Node)]
        found = set(waiting)
        while waiting:
            waiting += (fresh := set(self.graph.inputs(waiting.pop())) - found)
            found |= fresh
        return found

    def layer(self, k: int) -> EntryLayer:
        return self.layers[k - 1]

    def column(self, k: int) -> Sequence[Source]:
        return self.layer(k).a if k else self.layers[0].x

    def value(self, source: "Source | None") -> float:
        if not isinstance(source, Entry):
            return source or 0.0
        return float(np.ravel(self.graph.value(source.node))[source.index])

    def total(self, node: Node) -> Any:
        """The node's gradient at the end of the backward pass, or None."""
        return self.passes.gradient(node, len(self.passes))

    def gradient(self, entry: Entry) -> float:
        return float(np.ravel(self.total(entry.node))[entry.index])

    def has_gradient(self, source: "Source | None") -> bool:
        return isinstance(source, Entry) and source.node in self.passes.arrivals

    def direct_gradient(self, entry: Entry) -> float | None:
        """The part of a gradient that comes from the loss by no layer, as a regulariser's does."""
        passes = self.passes
        steps = [
            i
            for i in passes.arrivals[entry.node]
            if passes.edges[i - len(passes.results)].via not in self.inside
        ]
        parts = [np.ravel(passes.contribution(step))[entry.index] for step in steps]
        return float(sum(parts)) if parts else None

    def other_examples(self, k: int) -> tuple[Array, Array]:
        """A layer's δ's and inputs, with a row for each example after the first."""
        layer = self.layer(k)

        def delta(z: Node) -> Any:
            return self.total(z) if z in self.passes.arrivals else np.zeros(z.shape)

        return layer.table(layer.sums, delta)[1:], layer.table(layer.fed, self.graph.value)[1:]

    @cached_property
    def formulas(self) -> EntryFormulas:
        """Those of the loss."""
        formulas = EntryFormulas(self.loss, self.names, self.name)
        formulas.copy_all()
        if softmax := self._softmax_in(formulas):
            for j, p in enumerate(softmax.probabilities, 1):
                formulas.known[p] = entry_name(self.probabilities(softmax.node), [j])
        # Only a softmax of one example's sums has names for its probabilities.
        sums = {z for use in self.last.sums for z in use}
        plain = {id(copy) for entry, copy in formulas.copies.items() if entry.node in sums}
        for other in formulas.softmaxes.values():
            if (
                softmax is None
                or not plain.issuperset(map(id, other.logits))
                or (other is not softmax and {*map(id, other.logits)} & {*map(id, softmax.logits)})
            ):
                formulas.give_up(other.node)
        return formulas

    def _softmax_in(self, formulas: EntryFormulas) -> Softmax | None:
        if self.last.a != self.last.z:
            return None
        return formulas.softmaxes.get(tuple(id(formulas.copy(z)) for z in self.last.z))

    @cached_property
    def softmax(self) -> Softmax | None:
        """The softmax of the last layer's sums, which may be hidden in a cross-entropy."""
        return self._softmax_in(self.formulas)

    def probabilities(self, node: Node) -> Term:
        """The name for the vector that comes out of this op's softmax."""
        given = self.names.given(node) if node.op is softmax_over else None
        return given or symbol(self.letter("pq"), 1)

    def is_reused(self, entry: Entry, k: int) -> bool:
        """Whether one number goes into layer k as several inputs, or in several examples."""
        fed = [x for use in self.layer(k).fed for x in use]
        return sum(x is entry.node for x in fed) > 1

    def has_softmax(self, k: int) -> bool:
        return k == self.depth and self.softmax is not None

    def output(self, k: int, j: int) -> tuple[Term, float]:
        """The name and the value that a circle shows."""
        if k == self.depth and self.softmax:
            p = self.softmax.probabilities[j]
            return self.formulas.known[p], float(p.value)
        source = self.column(k)[j]
        name = self._names[source] if isinstance(source, Entry) else self._input(j)
        return name, self.value(source)

    def activation(self, k: int, j: int) -> Term | None:
        """The name of a neuron's activation, or None if it has none."""
        ops = [op for op in self.layer(k).activation(j) if not only_moves(op)]
        if not ops:
            return None
        if is_named(ops) or "f" in self.names.symbols:
            return function_name(ops, self.names.symbols)
        return symbol(self.letter("fφψ"))

    def letter(self, choices: str) -> str:
        """The first of these letters that the user's names leave free: "zsu" gives z, s or u."""
        if choices not in self._chosen:
            self._chosen[choices] = self._letters.take(choices)
        return self._chosen[choices]

    @cached_property
    def _letters(self) -> Letters:
        sums = {z for layer in self.layers for z in layer.sums[0]}
        shown = {
            x.node for k in range(self.depth + 1) for x in self.column(k) if isinstance(x, Entry)
        }
        skipped = sums | set(filter(self._is_batch, shown))
        given = (self.names.given(x) for x in self.graph.nodes if x not in skipped)
        return Letters(name.text for name in given if name)

    def _is_batch(self, node: Node) -> bool:
        """Whether it holds several examples, so that X₁ would be read as the first of them."""
        return self.examples > 1 and len(node.shape) > 1

    def scripted(self, letter: str, k: int, j: int | None = None, ndim: int = 0) -> Term:
        """A letter with its layer above and its neuron below, where there are several."""
        below = [j + 1] if j is not None and len(self.column(k)) > 1 else []
        return symbol(letter, ndim, below, layer_mark(k) if k and self.depth > 1 else "")

    @cached_property
    def input_letter(self) -> str:
        nodes = [x.node for x in self.column(0) if isinstance(x, Entry)]
        return self.letter("φu" if any(x.op and not only_moves(x) for x in nodes) else "xu")

    def _input(self, i: int) -> Term:
        return self.scripted(self.input_letter, 0, i)

    def _given(self, entry: Entry, k: int, j: int) -> Term | None:
        """The user's name for a neuron's entry."""
        if self._is_batch(entry.node):
            return None
        name = self.names[entry.node] if is_trainable(entry.node) else self.names.given(entry.node)
        if name is None or not entry.node.shape:
            return name
        return entry_name(name, [j + 1] * (len(self.column(k)) > 1))

    def _of_neuron(self, letter: str, k: int, j: int) -> Term:
        """z or δ, marked with the user's name for the neuron if they have one."""
        layer = self.layer(k)
        name = self._given(layer.a[j], k, j)
        if name is None or (self.depth, layer.size) == (1, 1):
            return self.scripted(letter, k, j)
        base = symbol(letter)
        return Term(f"{letter}_{name.text}", f"{base.latex}_{{{name.latex}}}")

    def sum_sign(self, k: int, j: int) -> Term:
        """What stands before a neuron's sum in the diagram, where its place tells whose it is."""
        return self._given(self.layer(k).z[j], k, j) or symbol(self.letter("zsu"))

    def delta(self, k: int, j: int) -> Term:
        return self._of_neuron("δ", k, j)

    @cached_property
    def _names(self) -> dict[Entry, Term]:
        names = {}
        for i, x in enumerate(self.column(0)):
            if isinstance(x, Entry):
                names[x] = self._given(x, 0, i) or self._input(i)
        for k, layer in enumerate(self.layers, 1):
            for j, (z, a) in enumerate(zip(layer.z, layer.a, strict=True)):
                names[z] = self._given(z, k, j) or self._of_neuron(self.letter("zsu"), k, j)
                if a != z:
                    names[a] = self._given(a, k, j) or self.scripted(self.letter("ahg"), k, j)
        return names

    def name(self, entry: Entry) -> Term | None:
        """None for what the user has not named and the diagram does not show."""
        if entry not in self._names:
            node = entry.node
            name = self.names[node] if is_trainable(node) else self.names.given(node)
            if name is None or node in self.inside:
                return None
            at = zip(np.unravel_index(entry.index, node.shape), node.shape, strict=True)
            is_weight = node in self.parameters and len(node.shape) > 1
            indices = [
                int(i) + 1 for i, size in at if size > 1 or (is_weight and size_of(node) > 1)
            ]
            self._names[entry] = entry_name(name, indices) if node.shape else name
        return self._names[entry]

    def term(self, source: "Source | None") -> Term:
        """The name, or for want of one the number."""
        name = self.name(source) if isinstance(source, Entry) else None
        return name or self.number(source)

    def number(self, source: "Source | None") -> Term:
        return self.names.number(self.value(source))

    def of_loss(self, name: Term) -> Term:
        """∂L/∂name."""
        return notation.derivative(self.names[self.root], name)
