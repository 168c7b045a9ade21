"""The loss ℓ of each example. `chalkgrad.nn.functional` checks the arguments and averages."""

import math
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import Notation
from chalkgrad.autograd.op import Elementwise, Structural
from chalkgrad.autograd.ops.activations import sigmoid
from chalkgrad.autograd.ops.chain import chain_product
from chalkgrad.autograd.ops.reductions import sum_of, sum_over
from chalkgrad.autograd.ops.softmax import log_softmax_over, softmax_over

LOSS = Notation("apply loss", "ℓ", r"\ell")


def _logistic_loss(z: Any, y: Any) -> Any:
    size = np.abs(z)
    return chain_product.forward(np.where(z > 0, 1 - y, y), size) + np.log1p(np.exp(-size))


binary_cross_entropy_with_logits = Elementwise(
    "binary_cross_entropy_with_logits",
    _logistic_loss,
    lambda z, y, out: sigmoid(z) - y,
    lambda z, y, out: -z,
    on_floats=lambda z, y: (1 - y if z > 0 else y) * abs(z) + math.log1p(math.exp(-abs(z))),
    notation=LOSS,
)


def _check_labels(labels: Any, classes: int) -> None:
    # As unsigned numbers, negative labels are huge, so one comparison finds both mistakes.
    if labels.astype(np.uint64).max(initial=0) >= classes:
        wrong = labels[(labels < 0) | (labels >= classes)].flat[0]
        raise ValueError(f"class label {wrong} is not one of the {classes} classes 0…{classes - 1}")


def _cross_entropy(z: Any, labels: Any) -> Any:
    _check_labels(labels, z.shape[1])
    return -log_softmax_over.forward(z, (1,))[np.arange(len(z)), labels]


one_hot = Structural(
    "one_hot",
    lambda labels, classes: (labels == np.arange(classes)[:, None]).T,
    example=lambda x, y: one_hot(x.argmax(1), classes=3),
)

# These two take logits of shape (examples, classes).
cross_entropy = Structural(
    "cross_entropy",
    _cross_entropy,
    lambda g, z, labels, out: (
        g[:, None] * (softmax_over(z, axis=(1,)) - one_hot(labels, classes=z.shape[1]))
    ),
    None,
    notation=LOSS,
    example=lambda x, y: cross_entropy(x, np.array([2, 0])),
)


def _soft_cross_entropy(z: Any, targets: Any) -> Any:
    return -sum_of(chain_product.forward(targets, log_softmax_over.forward(z, (1,))), (1,), False)


def _soft_to_logits(g: Operand, z: Operand, targets: Operand, out: Operand) -> Operand:
    mass = sum_over(targets, axis=(1,), keepdims=True)
    return g[:, None] * (softmax_over(z, axis=(1,)) * mass - targets)


soft_cross_entropy = Structural(
    "soft_cross_entropy",
    _soft_cross_entropy,
    _soft_to_logits,
    lambda g, z, targets, out: -g[:, None] * log_softmax_over(z, axis=(1,)),
    notation=LOSS,
)
