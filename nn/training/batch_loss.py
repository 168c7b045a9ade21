"""The loss of a model on a batch, whether the model is made of Values or of Tensors."""

from collections.abc import Callable
from typing import Any

from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value
from chalkgrad.nn.arguments import as_lists, shape_of
from chalkgrad.nn.features.feature_map import FeatureMap
from chalkgrad.nn.features.polynomials import Polynomial
from chalkgrad.nn.layers.containers import Sequential
from chalkgrad.nn.layers.dense import Linear
from chalkgrad.nn.module import Module
from chalkgrad.nn.scalar.networks import Neuron

LossFunction = Callable[[Any, Any], Any]


def is_made_of_values(model: Any) -> bool:
    """Such a model takes one example at a time."""
    if not isinstance(model, Module):
        return False
    parameters = model.parameters()
    has_neurons = any(isinstance(module, Neuron) for module in model.modules())
    return has_neurons or (bool(parameters) and all(isinstance(p, Value) for p in parameters))


def predict(model: Callable[[Any], Any], X: Any, by_example: bool) -> Any:
    """The model's outputs for a batch."""
    return [model(x) for x in as_lists(X)] if by_example else model(_as_table(X, model))


def batch_loss(model: Callable[[Any], Any], loss: LossFunction, by_example: bool) -> LossFunction:
    """The function from a batch X, y to its loss."""

    def loss_on(X: Any, y: Any) -> Any:
        predictions = predict(model, X, by_example)
        if isinstance(predictions, Node | list):
            y = _matching(y, predictions)
        result = loss(predictions, as_lists(y) if by_example else y)
        if not isinstance(result, Node) or result.shape not in ((), (1,)):
            found = f"shape {result.shape}" if isinstance(result, Node) else f"{result!r:.40}"
            raise TypeError(f"the loss must give one number, as a Value or a Tensor, not {found}")
        return result

    return loss_on


def _as_table(X: Tensor, model: Any) -> Tensor:
    """A vector holds one number for each example, but these layers would read it as one example."""
    if X.ndim != 1:
        return X
    while isinstance(model, Sequential) and len(model):
        model = model[0]
    column: Tensor = X[:, None] if isinstance(model, Linear | Polynomial | FeatureMap) else X
    return column


def _matching(y: Tensor, predictions: Operand) -> Operand:
    """One target for each example fits one prediction for each, as a column or not."""
    shape, n = shape_of(predictions), len(y)
    if (shape, y.shape) in (((n, 1), (n,)), ((n,), (n, 1))):
        return y.reshape(shape)
    are_labels = y.shape == (n, 1) and y.dtype.kind == "i" and len(shape) == 2 and shape[1] > 1
    return y.reshape(n) if are_labels else y
