"""A model has no graph until it is run. This runs one, for drawing, and leaves it as it was."""

from threading import RLock
from typing import Any

import numpy as np

from chalkgrad.autograd.mode import enable_grad
from chalkgrad.autograd.node import Node, ancestors
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.viz.graph.snapshot import as_roots
from chalkgrad.viz.graph.units import form_of

STAND_IN_ROWS = 2
# A run changes a model for a moment, and another thread must not take that for its true state.
MODEL_LOCK = RLock()

_MOST_RAW_FEATURES = 16
_NEEDS_INPUT = "can't tell what input this model takes; give it one, as in draw(model, x=X)"


def outputs_of(model: Any, example: Any) -> list[Node]:
    """The model's outputs for an input, or if that is None, for zeros that fit its first layer."""
    if example is not None:
        return _run(model, example)
    sizes = (getattr(module, "in_features", None) for module in model.modules())
    if (size := next(filter(None, sizes), None)) is None:
        raise ValueError(_NEEDS_INPUT)
    if outputs := _on_zeros(model, size):
        layers = (node for node in ancestors(*outputs) if form_of(node) == "affine")
        if any(node.inputs[0].op is None for node in layers):
            return outputs
    # After a feature map, the layer's size is not the input's. The narrowest that fits is.
    for width in range(1, min(size, _MOST_RAW_FEATURES) + 1):
        if found := _on_zeros(model, width):
            if width == 1 and _on_zeros(model, 2):  # Any width fits.
                break
            return found
    raise ValueError(_NEEDS_INPUT)


def _on_zeros(model: Any, width: int) -> list[Node]:
    """The outputs for an input of this width, or none if the model can't take it."""
    try:
        with np.errstate(all="ignore"):
            return _run(model, Tensor(np.zeros((STAND_IN_ROWS, width))))
    except (ValueError, IndexError, TypeError):
        return []


def _run(model: Any, example: Any) -> list[Node]:
    with MODEL_LOCK:
        # In evaluation mode, dropout neither shows as a mask nor uses up random numbers.
        modes = [(module, module.training) for module in model.modules()]
        try:
            model.eval()
            with enable_grad():
                return as_roots(model(example))
        finally:
            for module, training in modes:
                module.training = training
