"""Networks of Values, one node for each number, to step through and to draw."""

import random
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.activations import relu
from chalkgrad.autograd.ops.sums import weighted_sum
from chalkgrad.autograd.value import Value
from chalkgrad.nn.arguments import as_lists, count, shape_of
from chalkgrad.nn.layers.activations import Function, function_for, identity, name_of
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.members import Named
from chalkgrad.nn.module.stand_ins import WeightList
from chalkgrad.nn.parameter import is_leaf_value
from chalkgrad.nn.scalar.initial_weights import as_bias, as_weight, one_each, one_each_or_for_all


class _Example(list[Operand]):
    """One example's inputs, already checked, so that a layer's neurons need not each do so."""

    __slots__ = ()


class _ScalarModule(Module):
    """Reads the input, in whatever form it comes, so that `_output` always gets one example."""

    def forward(self, x: Any, *more: Any) -> Any:
        """The output for one example. For a table of examples, a list with one output a row."""
        if more:
            raise TypeError("the inputs go in one list: write model([x1, x2]), not model(x1, x2)")
        if type(x) is not _Example:
            x = as_lists(x)
            x = _Example(x if isinstance(x, list) else [x])
            if list in map(type, x) and len(shape_of(x)) > 1:
                return [self.forward(row) for row in x]
        return self._output(x)

    def _output(self, inputs: list[Operand]) -> Any:
        raise NotImplementedError


class Neuron(_ScalarModule):
    """z = Σ wᵢxᵢ + b, and then a = f(z). Call it on a list of numbers or Values to get a.

    nin         the number of inputs
    nonlin      micrograd's switch: ReLU if true, and no activation if false
    activation  f: "identity", "step", "sigmoid", "tanh", "relu", or any function of a Value
    weights     numbers, or Values to share; by default drawn with random.uniform(-1, 1)
    bias        True to start at 0, a number to start there, or False for none

    `.w` is the list of weights and `.b` the bias. After a call, `.z` and `.a` hold those two nodes.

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
        nin = count("nin", nin)
        if weights is None:
            weights = [random.uniform(-1, 1) for _ in range(nin)]
        self.w: list[Value] = WeightList(
            map(as_weight, one_each(weights, nin, "weights", "inputs"))
        )
        self.b = as_bias(bias)
        self.z: Any = None
        self.a: Any = None

    def _output(self, inputs: list[Operand]) -> Any:
        if len(inputs) != len(self.w):
            raise ValueError(f"each neuron takes {len(self.w)} inputs, but got {len(inputs)}")
        terms = self.w + inputs
        if self.b is not None:
            terms.append(self.b)
        z = weighted_sum(*terms)
        a = self.activation(z)
        _set_z(self, z)
        _set_a(self, a)
        return a

    def _own_parameters(self) -> Named:
        if not all(map(is_leaf_value, self.w if self.b is None else [*self.w, self.b])):
            raise TypeError(
                "a neuron's weight or bias has been replaced by a plain number or a result, which"
                " can't be trained or saved. Change it through .data, as in neuron.w[0].data -= …"
            )
        return super()._own_parameters()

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


# Every call sets these slots. They hold no weights, so they skip the checks of Module.__setattr__.
_set_z, _set_a = vars(Neuron)["z"].__set__, vars(Neuron)["a"].__set__


class Layer(_ScalarModule):
    """`nout` neurons that see the same `nin` inputs. It gives a list, or one Value if nout is 1.

    `weights` has a row for each neuron, and `bias` may have a number for each. The other
    settings are those of Neuron, so by default each neuron ends in a ReLU. `.neurons` lists them.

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
        rows = one_each_or_for_all(weights, nout, "rows of weights", "neurons")
        biases = one_each_or_for_all(bias, nout, "biases", "neurons")
        self.neurons = [
            Neuron(nin, nonlin, activation=activation, weights=row, bias=b)
            for row, b in zip(rows, biases, strict=True)
        ]

    def _output(self, inputs: list[Operand]) -> Any:
        outputs = [neuron(inputs) for neuron in self.neurons]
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


class MLP(_ScalarModule):
    """A multilayer perceptron of Values: each Layer's outputs are the next one's inputs.

    nin                the number of inputs
    nouts              the number of neurons in each layer, the output layer included
    activation         that of the hidden layers, or a list with one for every layer
    output_activation  that of the last layer; by default none
    weights, bias      as for Layer, in a list with an entry for every layer

    Call it on a list of `nin` numbers or Values. It gives a list of Values, or one Value if the
    last layer has one neuron. `.layers` lists the layers.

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
        matrices = one_each_or_for_all(weights, depth, "weight matrices", "layers")
        biases = one_each_or_for_all(bias, depth, "lists of biases", "layers")
        self.layers = [
            Layer(*sizes, activation=activation[i], weights=matrices[i], bias=biases[i])
            for i, sizes in enumerate(pairwise([nin, *nouts]))
        ]

    def _output(self, inputs: list[Operand]) -> Any:
        x: Any = inputs
        for layer in self.layers:
            x = layer(x)
        return x

    def __repr__(self) -> str:
        return f"MLP of [{', '.join(map(repr, self.layers))}]"
