"""Turn a network of Values into a network of Tensors that computes the same, and back."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.transforms.trees import entries_of
from chalkgrad.nn.arguments import each
from chalkgrad.nn.layers.activations import Activation, Function, function_for, identity, layer_for
from chalkgrad.nn.layers.containers import Sequential
from chalkgrad.nn.layers.dense import Linear
from chalkgrad.nn.module import Module
from chalkgrad.nn.parameter import Parameter
from chalkgrad.nn.scalar.networks import MLP, Layer, Neuron


def to_tensor(network: Module) -> Sequential:
    """A copy of a Neuron, Layer or MLP as Linear layers and activations. It is far faster.

    Row i of a layer's weight holds neuron i's weights, so one output has shape (1,).

    >>> nn.to_tensor(nn.MLP(2, [4, 1]))
    Sequential(
      (0): Linear(in_features=2, out_features=4, bias=True)
      (1): ReLU()
      (2): Linear(in_features=4, out_features=1, bias=True)
    )
    """
    _refuse_shared_weights(network)
    converted = Sequential()
    for layer in _layers_of(network):
        if isinstance(layer, Neuron | Layer):
            neurons = layer.neurons if isinstance(layer, Layer) else [layer]
            converted.append(_linear_for(neurons))
            if neurons[0].activation is not identity:
                converted.append(layer_for(deepcopy(neurons[0].activation)))
        elif not isinstance(layer, Module) or type(layer) is Linear or not layer.parameters():
            converted.append(deepcopy(layer))
        else:
            raise TypeError(f"to_tensor takes a Neuron, Layer or MLP, not {type(layer).__name__}")
    return converted.train(network.training)


def to_scalar(network: Module) -> MLP:
    """A copy of Linear layers and their activations as an MLP, to step through or to draw.

    >>> nn.to_scalar(nn.Sequential(nn.Linear(2, 1), nn.Sigmoid()))
    MLP of [Layer of [SigmoidNeuron(2)]]
    """
    _refuse_shared_weights(network)
    linears: list[Linear] = []
    activations: list[Function] = []
    for layer in _layers_of(network):
        if type(layer) is Linear:
            linears.append(layer)
            activations.append(identity)
        elif isinstance(layer, Activation | Elementwise) and activations[-1:] == [identity]:
            activations[-1] = function_for(deepcopy(layer))
        else:
            raise TypeError(
                "to_scalar takes Linear layers, each followed by at most one elementwise"
                f" activation, but found {layer!r:.60}. Leave that out with a slice, such as"
                " model[:-1], or pass the Sequential that your module holds"
            )
    if not linears:
        raise ValueError("to_scalar needs at least one Linear layer")
    converted = MLP.__new__(MLP)
    converted.layers = [_layer_for(*pair) for pair in zip(linears, activations, strict=True)]
    return converted


def _layers_of(network: Any) -> Iterator[Any]:
    if type(network) in (Sequential, MLP):
        for part in network.layers if isinstance(network, MLP) else network:
            yield from _layers_of(part)
    else:
        yield network


def _refuse_shared_weights(network: Module) -> None:
    if not isinstance(network, Module):
        raise TypeError(f"only a network can be converted, not {type(network).__name__}")
    seen: dict[Any, str] = {}
    for path, parameter in network._parameters_and_buffers().items():
        if seen.setdefault(parameter, path) != path:
            raise ValueError(
                f"{seen[parameter]} and {path} are one shared parameter, but a copy would have two"
            )


def _linear_for(neurons: list[Neuron]) -> Linear:
    if len({(id(neuron.activation), neuron.b is None) for neuron in neurons}) > 1:
        raise ValueError("a layer's neurons must share one activation, and all or none have a bias")
    linear = Linear.__new__(Linear)  # Drawing weights would disturb a seeded program.
    linear.in_features, linear.out_features = len(neurons[0].w), len(neurons)
    linear.weight = _parameter([neuron.w for neuron in neurons])
    linear.bias = None if neurons[0].b is None else _parameter([neuron.b for neuron in neurons])
    return linear


def _parameter(values: list[Any]) -> Parameter:
    trains = any(value.requires_grad for value in entries_of(values))
    return Parameter(each(lambda value: float(value.data), values), trains)


def _layer_for(linear: Linear, activation: Function) -> Layer:
    nout, nin = linear.weight.shape
    bias = linear.bias is not None and linear.bias.tolist()
    layer = Layer(nin, nout, activation=activation, weights=linear.weight.tolist(), bias=bias)
    weights: list[Any] = [w for neuron in layer.neurons for w in neuron.w]
    biases: list[Any] = [neuron.b for neuron in layer.neurons]
    for values, tensor in [(weights, linear.weight), (biases, linear.bias)]:
        if tensor is not None:
            for value in values:
                value.requires_grad = tensor.requires_grad
    return layer
