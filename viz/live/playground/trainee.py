"""The copy of a model that is trained, and the way back to a model of the user's kind."""

from copy import deepcopy
from math import isclose

from chalkgrad.nn import MLP, Layer, Linear, Module, Neuron, to_tensor
from chalkgrad.nn.features.splits import Data
from chalkgrad.nn.parameter import set_data
from chalkgrad.nn.training.batch_loss import LossFunction, batch_loss


def trainee(model: Module, loss: LossFunction | None, sample: Data) -> Module:
    """A copy. Values become Tensors, which are far faster, if the loss is then the same."""
    copy = deepcopy(model)
    if type(model) not in (Neuron, Layer, MLP):
        return copy
    try:
        fast = to_tensor(model)
        if loss is None:
            return fast
        before = batch_loss(copy, loss, by_example=True)(*sample).item()
        after = batch_loss(fast, loss, by_example=False)(*sample).item()
    except (TypeError, ValueError, AttributeError, IndexError):
        return copy
    return fast if isclose(before, after, rel_tol=1e-6) else copy


def handed_back(trained: Module, original: Module) -> Module:
    """A copy of the trained model, of the original's type and in its mode."""
    if type(trained) is type(original):
        result = deepcopy(trained)
    else:
        result = deepcopy(original)
        linears = [m for m in trained.modules() if isinstance(m, Linear)]
        rows = [(linear, j) for linear in linears for j in range(linear.out_features)]
        neurons = [m for m in result.modules() if isinstance(m, Neuron)]
        for neuron, (linear, j) in zip(neurons, rows, strict=True):
            for weight, number in zip(neuron.w, linear.weight.value[j], strict=True):
                set_data(weight, float(number))
            if neuron.b is not None and linear.bias is not None:
                set_data(neuron.b, float(linear.bias.value[j]))
    for module, before in zip(result.modules(), original.modules(), strict=False):
        module.training = before.training
    return result
