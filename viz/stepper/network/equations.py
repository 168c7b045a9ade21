"""What each step says: its equation in symbols, then in numbers, and then its value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chalkgrad.autograd.node import Node, Operand
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.markup import latex_text
from chalkgrad.viz.formula.notation import ELLIPSIS, add, call, dotted, equal, times
from chalkgrad.viz.formula.symbols import symbol
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.stepper.network.entry_formulas import EntryFormulas, Worked
from chalkgrad.viz.stepper.network.layers import Entry, size_of
from chalkgrad.viz.stepper.network.quantities import Quantities
from chalkgrad.viz.stepper.network.schedule import Task
from chalkgrad.viz.stepper.rule_recording import recording_rules
from chalkgrad.viz.stepper.step import Explanation
from chalkgrad.viz.views.networks.layers import is_on_the_right
from chalkgrad.viz.views.networks.plan import BIAS
from chalkgrad.viz.views.networks.routes import downstream

_MOST_TERMS = 4  # A longer sum is written with ⋯.
_WIDEST = 150  # characters in a line
_LOSS_LINE = 20  # the same, over the loss's card
_EXP, _SOFTMAX = Term("exp", r"\mathrm{exp}"), Term("softmax", r"\mathrm{softmax}")


@dataclass(frozen=True)
class Working(Explanation):
    """An equation, and under it more equations, each after a word such as "where"."""

    clauses: Sequence[tuple[str, Term]] = ()

    def reason(self, written: Callable[[Term], str] = str) -> str:
        said = [f"{word} {written(term)}" for word, term in self.clauses]
        return ",  ".join(filter(None, [*said, self.remark]))


class LossStatement(NamedTuple):
    """The lines of the loss's formula, and the targets and other named numbers in it."""

    formula: Sequence[Term] = ()
    targets: Sequence[Term] = ()


def _words(text: str) -> Term:
    return Term(f"({text})", f"({latex_text(text)})")


def _length(term: Term) -> float:
    """About how many characters wide a term is typeset. Scripts are small, and stand in a stack."""
    return sum(0.25 if c in "⁽⁾⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉_" else 1 for c in term.text)


def _chain(*sides: Term, room: int = _WIDEST) -> Term:
    """a = b = c. If it is too long for a slide, the working before the answer is left out."""
    kept = list(sides)
    while len(kept) > 2 and _length(equal(*kept)) > room:
        del kept[-2]
    return equal(*kept)


def _sum(terms: Sequence[Worked], *after: Worked) -> Worked:
    if len(terms) > _MOST_TERMS:
        terms = [terms[0], Worked(ELLIPSIS, ELLIPSIS), terms[-1]]
    symbols, numbers = zip(*terms, *after, strict=True)
    return Worked(add(*symbols), add(*numbers))


def _primed(name: Term) -> Term:
    return Term(name.text + "′", rf"{{{name.latex}}}^{{\prime}}")


class Equations:
    """Call it with a task."""

    def __init__(self, network: Quantities) -> None:
        self._network, self._names = network, network.names
        self._number = network.names.number

    def __call__(self, task: Task) -> Working:
        one = {
            "sum": self._weighted_sum,
            "softmax": self._softmax,
            "loss": self._loss,
            "delta": self._delta,
            "weight": self._weight,
            "input": self._input,
        }[task.kind](task)
        if not task.is_whole:
            return one
        return Working(self._of_layer(task), clauses=[("such as", one.equation)], remark=one.remark)

    def _weighted_sum(self, task: Task) -> Working:
        network, k, j = self._network, task.layer, task.neurons[0]
        layer, term, value = network.layer(k), network.term, network.number
        z, a, bias = layer.z[j], layer.a[j], layer.weight(j, BIAS)
        products = []
        for i, x in enumerate(layer.x):
            w = layer.weight(j, i)
            name = network.output(k - 1, i)[0]
            products.append(Worked(times(term(w), name), dotted(value(w), value(x))))
        total = _sum(products, *([] if bias is None else [Worked(term(bias), value(bias))]))
        equation = _chain(term(z), *total, value(z))
        if (f := network.activation(k, j)) is None:
            return Working(equation)
        formulas = self._activation(k, j)
        worked = None if a.node in formulas.unknown else formulas.worked(formulas.copy(a))
        sides = [call(f, term(z)), *(worked or [call(f, value(z))])]
        return Working(equation, clauses=[("so", _chain(term(a), *sides, value(a)))])

    def _activation(self, k: int, j: int) -> EntryFormulas:
        layer = self._network.layer(k)
        formulas = EntryFormulas(set(layer.activation(j)), self._names, self._network.name)
        formulas.copy(layer.a[j])
        return formulas

    def _softmax(self, task: Task) -> Working:
        network, j = self._network, task.neurons[0]
        powers = [
            Worked(call(_EXP, network.term(z)), call(_EXP, network.number(z)))
            for z in network.last.z
        ]
        name, p = network.output(task.layer, j)
        sides = [
            notation.divide(*pair, stacked=True)
            for pair in zip(powers[j], _sum(powers), strict=True)
        ]
        return Working(_chain(name, *sides, self._number(p), room=2 * _WIDEST))

    def _loss(self, task: Task) -> Working:
        network = self._network
        name, value = self._names[network.root], network.number(task.entry)
        if network.examples > 1:
            remark = f"over all {network.examples:,} examples, of which the diagram shows the first"
            return Working(equal(name, value), remark=remark)
        worked = self._worked_loss()
        clauses: list[tuple[str, Term]] = []
        for term in self._penalties().values() if worked else ():
            words = " depends on the weights directly"
            said = notation.in_a_row(term, Term(words, latex_text(words)))
            clauses.append(("and" if clauses else "where", said))
        return Working(_chain(name, *(worked or ()), value), clauses=clauses)

    def _worked_loss(self) -> Worked | None:
        network, formulas = self._network, self._network.formulas
        if formulas.unknown & downstream(network.inside, network.graph):
            return None
        named = {formulas.copy(Entry(node)): term for node, term in self._penalties().items()}
        return formulas.worked(formulas.copy(Entry(network.root)), named)

    def loss_statement(self) -> LossStatement:
        """Empty for a batch, whose loss is not a formula in what the diagram shows."""
        network = self._network
        worked = self._worked_loss() if network.has_loss and network.examples == 1 else None
        if worked is None:
            return LossStatement()
        formula = equal(self._names[network.root], worked.symbols)
        formulas, shown = network.formulas, {*network.column(0)}
        targets = [
            equal(formulas.known[copy], network.number(entry))
            for entry, copy in formulas.copies.items()
            if copy in formulas.known
            and entry not in shown
            and not (entry.node.op or entry.node in network.parameters)
        ]
        return LossStatement(notation.in_lines(formula, _LOSS_LINE), targets)

    def _penalties(self) -> dict[Node, Term]:
        """The terms of the loss that depend on weights but on no neuron, each with a name."""
        network, graph = self._network, self._network.graph
        through = downstream(network.inside, graph)
        apart = downstream(network.parameters, graph) - through - network.inside
        ends = [x for x in graph.nodes if x in apart and not through.isdisjoint(graph.users[x])]
        ends = [x for x in ends if size_of(x) == 1]
        letter = network.letter("rω").upper() if ends else ""
        return {
            x: self._names.given(x) or symbol(letter, below=[i] * (len(ends) > 1))
            for i, x in enumerate(ends, 1)
        }

    def _from_loss(self, entry: Entry) -> Worked | None:
        """The formula for the part of an entry's gradient that comes by no layer."""
        network, formulas = self._network, self._network.formulas
        if entry.node in formulas.unknown:
            return None
        root, copy = formulas.copy(Entry(network.root)), formulas.copy(entry)
        found: Operand = formulas.derivative(root, copy)
        softmax = network.softmax
        if softmax and any(z is copy for z in softmax.logits):
            # ∂pᵢ/∂zⱼ = pᵢ([i = j] − pⱼ). In a cross-entropy, the algebra cancels each pᵢ.
            own: Operand = softmax.probabilities[[z is copy for z in softmax.logits].index(True)]
            with recording_rules():
                less_one = own - 1
                for p in softmax.probabilities:
                    slope = formulas.derivative(root, p) * p
                    found = found + -slope * (less_one if p is own else own)
        return formulas.worked(found)

    def _direct(self, entry: Entry) -> tuple[list[Worked], list[tuple[str, Term]]]:
        """A regulariser's term in a gradient, if there is one, and the clause that explains it."""
        network = self._network
        if (amount := network.direct_gradient(entry)) is None:
            return [], []
        name, value = _words("direct term"), self._number(amount)
        worked = self._from_loss(entry)
        if worked is None:
            return [Worked(name, value)], []
        if worked.symbols.text == "0":
            return [], []
        return [Worked(worked.symbols, value)], [
            ("where the loss itself adds", _chain(*worked, value, room=70))
        ]

    def _incoming(self, k: int, i: int) -> tuple[Worked, list[tuple[str, Term]]]:
        """Σ w·δ over the edges that leave a hidden neuron or an input."""
        network, after = self._network, self._network.layer(k + 1)
        terms = [
            Worked(
                times(network.term(after.weight(j, i)), network.delta(k + 1, j)),
                dotted(network.number(after.weight(j, i)), self._number(network.gradient(z))),
            )
            for j, z in enumerate(after.z)
            if network.has_gradient(z)
        ]
        source = after.x[i]
        assert isinstance(source, Entry)
        extra, clauses = self._direct(source)
        return _sum(terms, *extra), clauses

    def _input(self, task: Task) -> Working:
        network = self._network
        total, clauses = self._incoming(task.layer, task.neurons[0])
        name, value = network.of_loss(network.term(task.entry)), network.gradient(task.entry)
        if network.is_reused(task.entry, task.layer + 1):
            return Working(equal(name, self._number(value)), remark="summed over all its uses")
        return Working(_chain(name, *total, self._number(value)), clauses=clauses)

    def _delta(self, task: Task) -> Working:
        network, k, j = self._network, task.layer, task.neurons[0]
        z, a = network.layer(k).z[j], network.layer(k).a[j]
        name, value = network.delta(k, j), self._number(network.gradient(z))
        f, definition = network.activation(k, j), network.of_loss(network.term(z))
        is_root = a.node is network.root
        if k < network.depth:
            upstream, clauses = self._incoming(k, j)
            left = [name]
        else:
            worked = None if is_root else self._from_loss(a)
            if f is None:
                return Working(_chain(name, definition, *(worked or ()), value))
            left = [name, definition]
            upstream = Worked(network.of_loss(network.term(a)), self._number(network.gradient(a)))
            why = _chain(upstream.symbols, *(worked or ()), upstream.numbers, room=_WIDEST // 2)
            clauses = [("where", why)] if worked else []
        if f is None:
            return Working(_chain(*left, *upstream, value), clauses=clauses)
        slope = call(_primed(f), network.term(z))
        formulas = self._activation(k, j)
        if z.node in formulas.unknown:
            return Working(equal(*left, dotted(upstream.symbols, slope), value))
        found = formulas.derivative(formulas.copy(a), formulas.copy(z))
        amount = self._number(getattr(found, "value", found))
        local = formulas.worked(found, {formulas.copy(a): network.term(a)}) or ()
        sides = (
            [slope]
            if is_root
            else [dotted(upstream.symbols, slope), dotted(upstream.numbers, amount)]
        )
        room = _WIDEST // (len(clauses) + 1)
        clauses.append(("and" if clauses else "where", _chain(slope, *local, amount, room=room)))
        return Working(_chain(*left, *sides, value), clauses=clauses)

    def _weight(self, task: Task) -> Working:
        network, weight = self._network, task.entry
        terms, others = [], 0.0
        for k, layer in enumerate(network.layers, 1):
            edges = [(j, i) for j, i in layer.edges_of(weight) if network.has_gradient(layer.z[j])]
            for j, i in edges:
                delta = Worked(network.delta(k, j), self._number(network.gradient(layer.z[j])))
                if i != BIAS:
                    name, x = network.output(k - 1, i)
                    delta = Worked(
                        dotted(delta.symbols, name), dotted(delta.numbers, self._number(x))
                    )
                terms.append(delta)
            if edges and network.examples > 1:
                deltas, inputs = network.other_examples(k)
                for j, i in edges:
                    others += float(np.sum(deltas[:, j] * (1 if i == BIAS else inputs[:, i])))
        extra, clauses = self._direct(weight)
        if (count := network.examples - 1) > 0:
            words = _words("the other example" if count == 1 else f"{count:,} other examples")
            extra.insert(0, Worked(words, self._number(others)))
        value = self._number(network.gradient(weight))
        equation = _chain(network.of_loss(network.term(weight)), *_sum(terms, *extra), value)
        remark = f"as {len(terms):,} edges share it" if len(terms) > 1 else ""
        return Working(equation, clauses=clauses, remark=remark)

    def _vector(self, k: int, of_sums: bool = False) -> Term:
        """A layer's z's or a's, or the inputs, as one name."""
        network = self._network
        is_linear = k > 0 and network.layer(k).a == network.layer(k).z
        first = network.layer(k).z[0] if of_sums else network.column(k)[0]
        size = len(network.column(k))
        is_vector = isinstance(first, Entry) and first.node.shape and size_of(first.node) == size
        if isinstance(first, Entry) and is_vector and (given := self._names.given(first.node)):
            return given
        letter = (
            network.letter("zsu" if of_sums or is_linear else "ahg") if k else network.input_letter
        )
        return network.scripted(letter, k, ndim=1)

    def _parameter(self, k: int, is_bias: bool) -> Term | None:
        """A layer's weights or biases as one name."""
        layer = self._network.layer(k)
        if layer.is_scalar:
            has_none = is_bias and all(layer.weight(j, BIAS) is None for j in range(layer.size))
            return None if has_none else self._network.scripted("b" if is_bias else "W", k, ndim=1)
        first = layer.weight(0, BIAS if is_bias else 0)
        if isinstance(first, Entry):
            return self._names[first.node]
        return None if first is None else self._number(first)

    def _matrix(self, k: int, transposed: bool) -> Term:
        """W with a row for each neuron, or its transpose, whichever way round the user has it."""
        weights, unit = self._parameter(k, False), self._network.layer(k).units[0]
        assert weights is not None
        is_flipped = is_on_the_right(unit) or len(unit.weights[0].shape) == 1
        return weights if is_flipped == transposed else notation.transpose(weights)

    def _of_layer(self, task: Task) -> Term:
        """The step's rule for a whole layer, in which vectors are columns."""
        network, k, vector = self._network, task.layer, self._vector
        if task.kind == "input":
            return equal(network.of_loss(vector(k)), self._coming_back(k))
        z, a, delta = vector(k, True), vector(k), network.scripted("δ", k, ndim=1)
        functions = {network.activation(k, j) for j in range(len(network.layer(k).units))}
        f = functions.pop() if len(functions) == 1 else symbol(network.letter("fφψ"))
        if task.kind == "softmax":
            assert network.softmax is not None
            return equal(network.probabilities(network.softmax.node), call(_SOFTMAX, z))
        if task.kind == "sum":
            product, bias = (
                notation.juxtapose(self._matrix(k, False), vector(k - 1)),
                self._parameter(k, True),
            )
            equation = equal(z, add(product, bias) if bias else product)
            comma = Term(",  ", r",\qquad ")
            return notation.in_a_row(equation, comma, equal(a, call(f, z))) if f else equation
        if task.kind == "delta":
            if k == network.depth and f is None:
                return equal(delta, network.of_loss(z))
            upstream = network.of_loss(a) if k == network.depth else self._coming_back(k).tight()
            return equal(
                delta,
                notation.entrywise([upstream, call(_primed(f), z)]) if f else self._coming_back(k),
            )
        name, unit = self._parameter(k, task.is_bias), network.layer(k).units[0]
        assert name is not None
        amount = delta
        if not task.is_bias:
            is_flipped = is_on_the_right(unit) or len(unit.weights[0].shape) == 1
            left, right = (vector(k - 1), delta) if is_flipped else (delta, vector(k - 1))
            amount = notation.juxtapose(left, notation.transpose(right))
        if network.examples > 1:
            amount = add(amount, _words("the other examples"))
        nodes = [
            x for u in network.layer(k).units for x in ([u.bias] if task.is_bias else u.weights)
        ]
        return equal(network.of_loss(name), self._with_direct(amount, nodes))

    def _coming_back(self, k: int) -> Term:
        """Wᵀδ of the next layer."""
        network = self._network
        product = notation.juxtapose(
            self._matrix(k + 1, True), network.scripted("δ", k + 1, ndim=1)
        )
        return self._with_direct(
            product, [x.node for x in network.column(k) if isinstance(x, Entry)]
        )

    def _with_direct(self, amount: Term, nodes: Sequence[Node | None]) -> Term:
        has_more = any(
            x is not None and self._network.direct_gradient(Entry(x)) is not None for x in nodes
        )
        return add(amount, _words("direct term")) if has_more else amount
