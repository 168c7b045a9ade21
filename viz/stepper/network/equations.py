"""What each step says: its equation in symbols, then in numbers, and then its value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chalkgrad.autograd.node import Node, Operand
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.markup import latex_text
from chalkgrad.viz.formula.notation import (
    ELLIPSIS,
    add,
    call,
    dotted,
    equal,
    in_words,
    primed,
    times,
)
from chalkgrad.viz.formula.symbols import symbol
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.stepper.network.entry_formulas import EntryFormulas, Worked
from chalkgrad.viz.stepper.network.layer_rules import LayerRules
from chalkgrad.viz.stepper.network.layers import Entry, size_of
from chalkgrad.viz.stepper.network.quantities import Quantities
from chalkgrad.viz.stepper.network.schedule import Task
from chalkgrad.viz.stepper.rule_recording import recording_rules
from chalkgrad.viz.stepper.step import Explanation
from chalkgrad.viz.views.networks.plan import BIAS
from chalkgrad.viz.views.networks.routes import downstream

_MOST_TERMS = 4  # A longer sum is written with ⋯.
_WIDEST = 150  # characters in a line
_LOSS_LINE = 20  # the same, over the loss's card
_EXP = Term("exp", r"\mathrm{exp}")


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
        rule = LayerRules(self._network)(task)
        return Working(rule, clauses=[("such as", one.equation)], remark=one.remark)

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
        name, value = in_words("direct term"), self._number(amount)
        worked = self._from_loss(entry)
        if worked is None:
            return [Worked(name, value)], []
        if worked.symbols.text == "0":
            return [], []
        clause = "where the loss itself adds", _chain(*worked, value, room=70)
        return [Worked(worked.symbols, value)], [clause]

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
        """δ = ∂L/∂z: what comes back to the neuron's output, times the slope of its activation."""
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
        slope = call(primed(f), network.term(z))
        formulas = self._activation(k, j)
        if z.node in formulas.unknown:
            return Working(equal(*left, dotted(upstream.symbols, slope), value))
        found = formulas.derivative(formulas.copy(a), formulas.copy(z))
        amount = self._number(getattr(found, "value", found))
        local = formulas.worked(found, {formulas.copy(a): network.term(a)}) or ()
        product = [dotted(upstream.symbols, slope), dotted(upstream.numbers, amount)]
        sides = [slope] if is_root else product
        room = _WIDEST // (len(clauses) + 1)
        clauses.append(("and" if clauses else "where", _chain(slope, *local, amount, room=room)))
        return Working(_chain(*left, *sides, value), clauses=clauses)

    def _weight(self, task: Task) -> Working:
        """∂L/∂w: the δ at one end of its edge times the value at the other, for each use of w."""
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
            words = in_words("the other example" if count == 1 else f"{count:,} other examples")
            extra.insert(0, Worked(words, self._number(others)))
        value = self._number(network.gradient(weight))
        equation = _chain(network.of_loss(network.term(weight)), *_sum(terms, *extra), value)
        remark = f"as {len(terms):,} edges share it" if len(terms) > 1 else ""
        return Working(equation, clauses=clauses, remark=remark)
