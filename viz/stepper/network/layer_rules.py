"""The rule of a step that does a whole layer at once, as in δ⁽¹⁾ = (Wᵀδ⁽²⁾) ⊙ f′(z).

Vectors are columns.
"""

from collections.abc import Iterable

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.notation import (
    SOFTMAX,
    add,
    call,
    entrywise,
    equal,
    in_a_row,
    in_words,
    juxtapose,
    primed,
    transpose,
)
from chalkgrad.viz.formula.symbols import symbol
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.stepper.network.layers import Entry, size_of
from chalkgrad.viz.stepper.network.quantities import Quantities
from chalkgrad.viz.stepper.network.schedule import Task
from chalkgrad.viz.views.networks.plan import BIAS

_COMMA = Term(",  ", r",\qquad ")


class LayerRules:
    """Call it with a task."""

    def __init__(self, network: Quantities) -> None:
        self._network, self._names = network, network.names

    def __call__(self, task: Task) -> Term:
        network, k = self._network, task.layer
        match task.kind:
            case "sum":
                return self._forward(k)
            case "softmax":
                assert network.softmax is not None
                probabilities = network.probabilities(network.softmax.node)
                return equal(probabilities, call(SOFTMAX, self._vector(k, of_sums=True)))
            case "delta":
                return equal(self._delta(k), self._rule_for_delta(k))
            case "input":
                return equal(network.of_loss(self._vector(k)), self._coming_back(k))
        return self._parameter_gradient(k, task.is_bias)

    def _forward(self, k: int) -> Term:
        """z = Wx + b, and a = f(z)."""
        z, a, f = self._vector(k, of_sums=True), self._vector(k), self._activation(k)
        product = juxtapose(self._matrix(k, transposed=False), self._vector(k - 1))
        bias = self._parameter(k, is_bias=True)
        equation = equal(z, add(product, bias) if bias else product)
        return in_a_row(equation, _COMMA, equal(a, call(f, z))) if f else equation

    def _rule_for_delta(self, k: int) -> Term:
        """What comes back to the layer's outputs, times the slope of its activation."""
        network, is_last = self._network, k == self._network.depth
        z, a, f = self._vector(k, of_sums=True), self._vector(k), self._activation(k)
        if f is None:
            return network.of_loss(z) if is_last else self._coming_back(k)
        upstream = network.of_loss(a) if is_last else self._coming_back(k).tight()
        return entrywise([upstream, call(primed(f), z)])

    def _parameter_gradient(self, k: int, is_bias: bool) -> Term:
        """∂L/∂W = δxᵀ, or ∂L/∂b = δ."""
        network, layer = self._network, self._network.layer(k)
        name, amount = self._parameter(k, is_bias), self._delta(k)
        assert name is not None
        if not is_bias:
            x = self._vector(k - 1)
            left, right = (x, amount) if layer.has_neurons_in_columns else (amount, x)
            amount = juxtapose(left, transpose(right))
        if network.examples > 1:
            amount = add(amount, in_words("the other examples"))
        return equal(network.of_loss(name), self._with_direct(amount, layer.parameters(is_bias)))

    def _coming_back(self, k: int) -> Term:
        """Wᵀδ of the next layer."""
        product = juxtapose(self._matrix(k + 1, transposed=True), self._delta(k + 1))
        outputs = [x.node for x in self._network.column(k) if isinstance(x, Entry)]
        return self._with_direct(product, outputs)

    def _with_direct(self, amount: Term, nodes: Iterable[Node]) -> Term:
        """The amount, and one more term if the loss uses the nodes too, as a regulariser does."""
        has_more = any(self._network.direct_gradient(Entry(x)) is not None for x in nodes)
        return add(amount, in_words("direct term")) if has_more else amount

    def _delta(self, k: int) -> Term:
        return self._network.scripted("δ", k, ndim=1)

    def _activation(self, k: int) -> Term | None:
        """The neurons' activation, or a letter if they have different ones."""
        network = self._network
        functions = {network.activation(k, j) for j in range(len(network.layer(k).units))}
        return functions.pop() if len(functions) == 1 else symbol(network.letter("fφψ"))

    def _vector(self, k: int, of_sums: bool = False) -> Term:
        """A layer's z's or a's, or the inputs, as one name."""
        network = self._network
        first = network.layer(k).z[0] if of_sums else network.column(k)[0]
        if isinstance(first, Entry) and first.node.shape:
            is_whole = size_of(first.node) == len(network.column(k))
            if is_whole and (given := self._names.given(first.node)):
                return given
        if k == 0:
            return network.scripted(network.input_letter, k, ndim=1)
        is_linear = network.layer(k).a == network.layer(k).z
        return network.scripted(network.letter("zsu" if of_sums or is_linear else "ahg"), k, ndim=1)

    def _parameter(self, k: int, is_bias: bool) -> Term | None:
        """A layer's weights or biases as one name."""
        layer = self._network.layer(k)
        if layer.is_scalar:
            has_none = is_bias and all(layer.weight(j, BIAS) is None for j in range(layer.size))
            return None if has_none else self._network.scripted("b" if is_bias else "W", k, ndim=1)
        first = layer.weight(0, BIAS if is_bias else 0)
        if isinstance(first, Entry):
            return self._names[first.node]
        return None if first is None else self._names.number(first)

    def _matrix(self, k: int, transposed: bool) -> Term:
        """W with a row for each neuron, or its transpose, whichever way round the user has it."""
        weights = self._parameter(k, is_bias=False)
        assert weights is not None
        is_as_written = self._network.layer(k).has_neurons_in_columns == transposed
        return weights if is_as_written else transpose(weights)
