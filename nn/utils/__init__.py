"""Gradient clipping, the parameters as one vector, and the padding of sequences."""

from collections.abc import Iterable, Iterator
from math import prod
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.ops.choices import clip, where
from chalkgrad.autograd.ops.joining import cat, stack
from chalkgrad.autograd.ops.statistics import norm
from chalkgrad.autograd.pytorch.missing import explain_module
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.arguments import amount, numbers_in
from chalkgrad.nn.parameter import set_data
from chalkgrad.nn.utils import rnn

__all__ = [
    "clip_grad_norm_",
    "clip_grad_value_",
    "parameters_to_vector",
    "rnn",
    "vector_to_parameters",
]


def clip_grad_norm_(parameters: Iterable[Any], max_norm: float, norm_type: float = 2.0) -> Tensor:
    """Scale the gradients down until, as one vector, their norm is at most `max_norm`.

    Each gradient g becomes g · min(1, max_norm / norm). `norm_type` is the p of the p-norm, and may
    be inf. Call it between `backward` and `step`. It returns the norm that they had.

    >>> w = cg.tensor([3.0, 4.0], requires_grad=True)
    >>> (w * w / 2).sum().backward()
    >>> nn.utils.clip_grad_norm_([w], 1.0), w.grad
    (Tensor(5.), array([0.6, 0.8]))
    """
    max_norm = max_norm if max_norm == np.inf else amount("max_norm", max_norm)
    reached = _with_gradients(parameters)
    if not reached:
        return Tensor(0.0)
    sizes = [norm(p.grad, norm_type) if p.shape else p.grad for p in reached]
    size = norm(stack(sizes), norm_type)
    # With `where` in place of `if`, this also runs on the nodes that cg.compile has for gradients.
    is_too_large = size > max_norm
    scale = where(is_too_large, max_norm, 1) / where(is_too_large, size, 1)
    for p in reached:
        p.grad = p.grad * scale
    return Tensor(size)


def clip_grad_value_(parameters: Iterable[Any], clip_value: float) -> None:
    """Limit each entry of each gradient to ±`clip_value`. Call it between `backward` and `step`."""
    limit = clip_value if clip_value == np.inf else amount("clip_value", clip_value)
    for p in _with_gradients(parameters):
        p.grad = clip(p.grad, -limit, limit)


def _with_gradients(parameters: Iterable[Any]) -> list[Any]:
    given: list[Any] = [parameters] if isinstance(parameters, Node) else list(parameters)
    if not given and isinstance(parameters, Iterator):
        raise ValueError(
            "there are no parameters to clip: the iterator is empty, perhaps because an optimizer"
            " has used it up. Pass model.parameters() anew, or keep the parameters in a list"
        )
    return [p for p in dict.fromkeys(given) if p.has_grad]


def parameters_to_vector(parameters: Iterable[Any]) -> Tensor:
    """All the entries of the parameters in one vector, through which gradients reach them."""
    vector: Tensor = cat([as_tensor(p).reshape(-1) for p in parameters])
    return vector


def vector_to_parameters(vec: Any, parameters: Iterable[Any]) -> None:
    """Copy a vector's entries into the parameters, in the order of `parameters_to_vector`."""
    entries, parameters = numbers_in(vec), list(parameters)
    sizes = [prod(p.shape) for p in parameters]
    if entries.shape != (sum(sizes),):
        raise ValueError(
            f"the parameters have {sum(sizes)} entries, but vec has shape {entries.shape}"
        )
    for p, part in zip(parameters, np.split(entries, np.cumsum(sizes)[:-1]), strict=True):
        set_data(p, part.reshape(p.shape))


explain_module(__name__, "nn.utils")
