"""Networks of Values, one node for each number, to step through and to draw."""

import random
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from chalkgrad.autograd.node import NO_PARAMS, Operand
from chalkgrad.autograd.ops.activations import relu
from chalkgrad.autograd.ops.sums import weighted_sum
from chalkgrad.autograd.value import Value
from chalkgrad.nn.activations import Function, function_for, identity, name_of
from chalkgrad.nn.arguments import as_lists, count, shape_of
from chalkgrad.nn.module import Module


class _OnValues(Module):
    def forward(self, x: Any) -> Any:
        """The output for one example. For a table of examples, a list with one output a row."""
        inputs = as_lists(x)
        if not isinstance(inputs, list):
            inputs = [inputs]
        if list in map(type, inputs) and len(shape_of(inputs)) > 1:
            return [self.forward(row) for row in inputs]
        return self._output(inputs)

    def _output(self, inputs: list[Operand]) -> Any:
        raise NotImplementedError


class Neuron(_OnValues):
    """z = Σ wᵢxᵢ + b, and then a = f(z). After a call, `.z` and `.a` hold those two nodes.

    nonlin      micrograd's switch: ReLU if true, and no activation if false
    activation  f: "identity", "step", "sigmoid", "tanh", "relu", or any function of a Value
    weights     numbers, or Values to share; by default drawn with random.uniform(-1, 1)
    bias        True to start at 0, a number to start there, or False for none

    >>> neuron = nn.Neuron(2, activation="sigmoid", weights=[2, -3], bias=-3)
    >>> a = neuron([-1, -2])
    >>> neuron.z.data, round(a, 4)
    (1.0, 0.7311)
    """

    __slots__ = ("a", "z")  # They are results, and slots keep them apart from the parameters.

    def __init__(
        self,
        nin: int,
        nonlin: bool = True,
        *,
        activation: Function | str | None = None,
        weights: Any = None,
        bias: Any = True,
    ) -> None:
        if isinstance(nonlin, str) or callable(nonlin):
            raise TypeError(f"nonlin is True or False; to choose f, write activation={nonlin!r}")
        if activation is None:
            activation = relu if nonlin else identity
        self.activation = function_for(activation)
        if weights is None:
            weights = [random.uniform(-1, 1) for _ in range(count("nin", nin))]
        self.w = [_leaf(w) for w in _one_each(weights, count("nin", nin), "weights", "inputs")]
        self.b = (Value(0.0) if bias else None) if _is_switch(bias) else _leaf(as_lists(bias))
        self.z: Any = None
        self.a: Any = None

    def _output(self, inputs: list[Operand]) -> Any:
        if len(inputs) != len(self.w):
            raise ValueError(f"each neuron takes {len(self.w)} inputs, but got {len(inputs)}")
        terms = (*self.w, *inputs) if self.b is None else (*self.w, *inputs, self.b)
        self.z = Value._record(weighted_sum, terms, NO_PARAMS)  # weighted_sum(*terms), but sooner
        self.a = self.activation(self.z)
        return self.a

    @property
    def activation_name(self) -> str:
        """What the activation is called, such as "relu"."""
        return name_of(self.activation)

    @property
    def nonlin(self) -> bool:
        """Whether there is an activation."""
        return self.activation is not identity

    def __repr__(self) -> str:
        name = self.activation_name
        kind = {"identity": "Linear", "relu": "ReLU"}.get(name, name.title().replace("_", ""))
        return f"{kind}Neuron({len(self.w)})"

    def __getstate__(self) -> Any:
        return super().__getstate__(), {"z": None, "a": None}


class Layer(_OnValues):
    """`nout` neurons that see the same inputs. It gives a list, or one Value if nout is 1.

    `weights` has a row for each neuron, and `bias` may have a number for each. The other
    settings are those of Neuron.

    >>> layer = nn.Layer(2, 2, activation="step", weights=[[1, 1], [1, 1]], bias=[-0.5, -1.5])
    >>> [a.data for a in layer([1, 0])]  # OR and AND
    [1.0, 0.0]
    """

    def __init__(
        self,
        nin: int,
        nout: int,
        *,
        nonlin: bool = True,
        activation: Function | str | None = None,
        weights: Any = None,
        bias: Any = True,
    ) -> None:
        nout = count("nout", nout)
        activation = None if activation is None else function_for(activation)
        rows = _for_each(weights, nout, "rows of weights", "neurons")
        biases = _for_each(bias, nout, "biases", "neurons")
        self.neurons = [
            Neuron(nin, nonlin, activation=activation, weights=row, bias=b)
            for row, b in zip(rows, biases, strict=True)
        ]

    def _output(self, inputs: list[Operand]) -> Any:
        # A neuron of your own may have its own way of being called.
        outputs = [n._output(inputs) if type(n) is Neuron else n(inputs) for n in self.neurons]
        return outputs[0] if len(outputs) == 1 else outputs

    @property
    def z(self) -> list[Any]:
        """Each neuron's weighted sum in the latest call."""
        return [neuron.z for neuron in self.neurons]

    @property
    def a(self) -> list[Any]:
        """Each neuron's output in the latest call."""
        return [neuron.a for neuron in self.neurons]

    def __repr__(self) -> str:
        return f"Layer of [{', '.join(map(repr, self.neurons))}]"


class MLP(_OnValues):
    """Layers of the sizes in `nouts`, one after another.

    activation         that of the hidden layers, or a list with one for every layer
    output_activation  that of the last layer; by default none
    weights, bias      as for Layer, in a list with an entry for every layer

    >>> nn.MLP(2, [2, 1], activation="tanh")
    MLP of [Layer of [TanhNeuron(2), TanhNeuron(2)], Layer of [LinearNeuron(2)]]
    """

    def __init__(
        self,
        nin: int,
        nouts: Sequence[int],
        *,
        activation: Any = "relu",
        output_activation: Function | str | None = None,
        weights: Any = None,
        bias: Any = True,
    ) -> None:
        if np.ndim(nouts) != 1 or not len(nouts):
            raise TypeError(f"nouts is a list of layer sizes, such as [16, 16, 1], not {nouts!r}")
        depth = len(nouts)
        if not isinstance(activation, list | tuple):
            activation = [activation] * (depth - 1) + [output_activation or identity]
        elif output_activation is not None:
            raise TypeError("a list of activations includes the last; leave out output_activation")
        elif len(activation) != depth:
            raise ValueError(f"{len(activation)} activations were given for {depth} layers")
        matrices = _for_each(weights, depth, "weight matrices", "layers")
        biases = _for_each(bias, depth, "lists of biases", "layers")
        self.layers = [
            Layer(*sizes, activation=activation[i], weights=matrices[i], bias=biases[i])
            for i, sizes in enumerate(pairwise([nin, *nouts]))
        ]

    def _output(self, inputs: list[Operand]) -> Any:
        x: Any = inputs
        for layer in self.layers:
            x = layer._output(x) if type(layer) is Layer and type(x) is list else layer(x)
        return x

    def __repr__(self) -> str:
        return f"MLP of [{', '.join(map(repr, self.layers))}]"


def _is_switch(x: Any) -> bool:
    return x is None or isinstance(x, bool | np.bool_)


def _leaf(number: Any) -> Value:
    if isinstance(number, Value) and number.op is None:
        return number
    return Value(number.item() if hasattr(number, "item") else number)


def _one_each(given: Any, n: int, things: str, owners: str) -> list[Any]:
    entries = list(given) if isinstance(given, list | tuple) else as_lists(given)
    entries = entries if isinstance(entries, list) else [entries]
    if len(entries) != n:
        raise ValueError(f"{len(entries)} {things} were given for {n} {owners}")
    return entries


def _for_each(given: Any, n: int, things: str, owners: str) -> list[Any]:
    """One setting for all, or one for each."""
    is_single = _is_switch(given) or isinstance(given, float | int | np.number | Value)
    return [given] * n if is_single else _one_each(given, n, things, owners)
