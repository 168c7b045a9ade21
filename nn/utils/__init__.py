"""Gradient clipping and the padding of sequences, under PyTorch's names."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.ops.statistics import norm
from chalkgrad.autograd.pytorch.missing import explain_module
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.nn.arguments import amount
from chalkgrad.nn.utils import rnn as rnn


def clip_grad_norm_(parameters: Iterable[Any], max_norm: float, norm_type: float = 2.0) -> Tensor:
    """Scale the gradients down until, as one vector, their norm is at most `max_norm`.

    Call it between `backward` and `step`. It returns the norm that they had.

    >>> w = cg.tensor([3.0, 4.0], requires_grad=True)
    >>> (w * w / 2).sum().backward()
    >>> nn.utils.clip_grad_norm_([w], 1.0), w.grad
    (Tensor(5.), array([0.6, 0.8]))
    """
    max_norm = max_norm if max_norm == np.inf else amount("max_norm", max_norm)
    given: list[Any] = [parameters] if isinstance(parameters, Node) else list(parameters)
    if not given and isinstance(parameters, Iterator):
        raise ValueError(
            "there are no parameters to clip: the iterator is empty, perhaps because an optimizer"
            " has used it up. Pass model.parameters() anew, or keep the parameters in a list"
        )
    reached = [p for p in dict.fromkeys(given) if p.has_grad]
    if not reached:
        return Tensor(0.0)
    size = float(norm(np.concatenate([np.ravel(p.grad) for p in reached]), norm_type))
    if size > max_norm:
        for p in reached:
            p.grad = p.grad * (max_norm / size)
    return Tensor(size)


explain_module(__name__, "nn.utils")
