"""A model has no graph until it is run. This runs one, for drawing, and leaves it as it was."""

from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node, ancestors
from chalkgrad.autograd.recording import enable_grad
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.viz.maths.layers import form_of
from chalkgrad.viz.snapshot import as_roots

STAND_IN_ROWS = 2

_NEEDS_INPUT = "can't tell what input this model takes; give it one, as in draw(model, x=X)"


def outputs_of(model: Any, example: Any) -> list[Node]:
    """The model's outputs for an input, or if that is None, for zeros that fit its first layer."""
    if example is not None:
        return _run(model, example)
    sizes = (getattr(module, "in_features", None) for module in model.modules())
    if (size := next(filter(None, sizes), None)) is None:
        raise ValueError(_NEEDS_INPUT)
    zeros = Tensor(np.zeros((STAND_IN_ROWS, size)))
    try:
        outputs = _run(model, zeros)
    except (ValueError, IndexError) as error:
        raise ValueError(_NEEDS_INPUT) from error
    # After a feature map, the layer's size says nothing about the input's.
    if not any(form_of(n) == "affine" and n.inputs[0] is zeros for n in ancestors(*outputs)):
        raise ValueError(_NEEDS_INPUT)
    return outputs


def _run(model: Any, example: Any) -> list[Node]:
    # In evaluation mode, dropout neither shows as a mask nor uses up random numbers.
    modes = [(module, module.training) for module in model.modules()]
    try:
        model.eval()
        with enable_grad():
            return as_roots(model(example))
    finally:
        for module, training in modes:
            module.training = training
