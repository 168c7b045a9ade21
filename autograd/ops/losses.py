"""The loss ℓ of each example. `chalkgrad.nn.functional` checks the arguments and averages.

y is the target, p a probability and z a logit. In the elementwise losses g is the model's guess. In
the VJPs further down it is the gradient of the result, as everywhere else.

A loss is negated as `0.0 - x`, since `-x` would make a perfect answer cost −0.0.
"""

import math
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import Notation
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.activations import relu, sigmoid
from chalkgrad.autograd.ops.chain import chain, chain_product
from chalkgrad.autograd.ops.choices import clip, equal, maximum
from chalkgrad.autograd.ops.exponentials import exp, log, log1p
from chalkgrad.autograd.ops.reductions import sum_entries, sum_over
from chalkgrad.autograd.ops.softmax import is_moderate, log_softmax_over, softmax_over
from chalkgrad.autograd.ops.steps import sign, step
from chalkgrad.autograd.ops.structural import Structural
from chalkgrad.autograd.ops.sums import total

LOSS = Notation("apply loss", "ℓ", r"\ell")


def _error(g: Any, y: Any) -> Any:
    """The guess g less the target y, as floats, even between two masks."""
    return np.subtract(g, y, dtype=np.result_type(g, y, 1.0))


squared_error = Elementwise(
    "squared_error",
    lambda g, y: np.square(_error(g, y)),
    lambda g, y, out: 2.0 * (g - y),
    lambda g, y, out: 2.0 * (y - g),
    on_floats=lambda g, y: (g - y) * (g - y),
    kind="loss",
    notation=LOSS,
)
absolute_error = Elementwise(
    "absolute_error",
    lambda g, y: np.abs(_error(g, y)),
    lambda g, y, out: sign(g - y),
    lambda g, y, out: sign(y - g),
    on_floats=lambda g, y: abs(g - y),
    selects=True,
    kind="loss",
    notation=LOSS,
)


def _smooth_l1(g: Any, y: Any, beta: Any) -> Any:
    error = _error(g, y)
    curved = error.clip(-beta, beta)  # the part of the error that is squared
    return curved / beta * (error - 0.5 * curved)


def _smooth_l1_of_floats(g: float, y: float, beta: float) -> float:
    curved = min(max(g - y, -beta), beta)
    return curved / beta * (g - y - 0.5 * curved)


smooth_l1: Elementwise = Elementwise(
    "smooth_l1",
    _smooth_l1,
    lambda g, y, beta, out: clip((g - y) / beta, -1.0, 1.0),
    lambda g, y, beta, out: clip((y - g) / beta, -1.0, 1.0),
    None,
    on_floats=_smooth_l1_of_floats,
    kind="loss",
    notation=LOSS,
    example=lambda x, y: smooth_l1(x, y, 0.3),
)
hinge = Elementwise(
    "hinge",
    np.errstate(over="ignore")(lambda score, y: relu.forward(1.0 - y * score)),
    lambda score, y, out: -y * step(out),
    lambda score, y, out: -score * step(out),
    on_floats=lambda score, y: 0.0 if y * score >= 1 else 1.0 - y * score,
    selects=True,
    kind="loss",
    notation=LOSS,
)


def _log_loss(p: Any, y: Any) -> Any:
    # A term whose weight is 0 is left out, so that a sure and right answer costs 0 and not nan.
    return 0.0 - y * np.log(np.where(y == 0, 1, p)) - (1 - y) * np.log1p(np.where(y == 1, 0, -p))


binary_cross_entropy = Elementwise(
    "binary_cross_entropy",
    _log_loss,
    lambda p, y, out: chain(1.0 - y, 1.0 / (1.0 - p)) - chain(y, 1.0 / p),
    lambda p, y, out: log1p(-p) - log(p),
    on_floats=lambda p, y: (
        0.0 - y * math.log(p if y != 0 else 1.0) - (1 - y) * math.log1p(-p if y != 1 else 0.0)
    ),
    kind="loss",
    notation=LOSS,
)


def _logistic_loss(z: Any, y: Any) -> Any:
    """max(z, 0) − y·z + log(1 + exp(−|z|)): the log loss of σ(z), in which nothing overflows."""
    return chain_product.forward(step.forward(z) - y, z) + np.log1p(np.exp(np.copysign(z, -1.0)))


def _logistic_loss_of_floats(z: float, y: float) -> float:
    wrong_share = 1 - y if z > 0 else y
    return (wrong_share * abs(z) if wrong_share else 0.0) + math.log1p(math.exp(-abs(z)))


binary_cross_entropy_with_logits = Elementwise(
    "binary_cross_entropy_with_logits",
    _logistic_loss,
    lambda z, y, out: sigmoid(z) - y,
    lambda z, y, out: -z,
    on_floats=_logistic_loss_of_floats,
    kind="loss",
    notation=LOSS,
)


def no_such_class(label: Any, classes: int) -> ValueError:
    return ValueError(f"class label {label} is not one of the {classes} classes 0…{classes - 1}")


def _of_true_class(table: Any, labels: Any) -> Any:
    """From each row, the entry in the column that its label names."""
    try:  # Unlike indexing, this refuses a negative label.
        return table.take(np.ravel_multi_index((np.arange(len(table)), labels), table.shape))
    except ValueError:
        classes = table.shape[1]
        raise no_such_class(labels[(labels < 0) | (labels >= classes)][0], classes) from None


def _cross_entropy(z: Any, labels: Any) -> Any:
    if is_moderate(z):
        weights = np.exp(z)
        return np.log(sum_entries(weights, (1,), False) / _of_true_class(weights, labels))
    return 0.0 - _of_true_class(log_softmax_over.forward(z, (1,)), labels)


def _to_logits(g: Operand, z: Operand, labels: Operand, out: Operand) -> Operand:
    """Cross-entropy's gradient at the logits is softmax(z) − one-hot(y)."""
    targets = one_hot(labels, classes=z.shape[1], dtype=z.dtype)
    return g[:, None] * (softmax_over(z, axis=(1,)) - targets)


def _to_true_class(g: Operand, log_p: Operand, labels: Operand, out: Operand) -> Operand:
    return chain(one_hot(labels, classes=log_p.shape[1], dtype=g.dtype), -g[:, None])


_identity = lru_cache(maxsize=8)(np.eye)


def _one_hot(labels: Any, classes: int, dtype: Any = bool) -> Any:
    if classes <= 128:  # Copying short rows is quicker than comparing them.
        return _identity(classes, dtype=dtype).take(labels, 0)
    marks = np.zeros((len(labels), classes), dtype)
    marks[np.arange(len(labels)), labels] = 1
    return marks


one_hot: Structural = Structural(
    "one_hot",
    _one_hot,
    defaults={"classes": ..., "dtype": ...},
    example=lambda x, y: one_hot(x.argmax(1), classes=3),
)

# These three take a table of shape (examples, classes).
negative_log_likelihood: Structural = Structural(
    "negative_log_likelihood",
    lambda log_p, labels: 0.0 - _of_true_class(log_p, labels),
    _to_true_class,
    None,
    is_linear=True,
    kind="loss",
    notation=LOSS,
    example=lambda x, y: negative_log_likelihood(x, np.array([2, 0])),
)
cross_entropy: Structural = Structural(
    "cross_entropy",
    _cross_entropy,
    _to_logits,
    None,
    kind="loss",
    notation=LOSS,
    example=lambda x, y: cross_entropy(x, np.array([2, 0])),
)


def _soft_cross_entropy(z: Any, targets: Any) -> Any:
    return -chain_product.forward(targets, log_softmax_over.forward(z, (1,))).sum(1)


def _soft_to_logits(g: Operand, z: Operand, targets: Operand, out: Operand) -> Operand:
    mass = sum_over(targets, axis=(1,), keepdims=True)  # 1, if the targets are probabilities
    return g[:, None] * (softmax_over(z, axis=(1,)) * mass - targets)


soft_cross_entropy = Structural(
    "soft_cross_entropy",
    _soft_cross_entropy,
    _soft_to_logits,
    lambda g, z, targets, out: -g[:, None] * log_softmax_over(z, axis=(1,)),
    kind="loss",
    notation=LOSS,
)


def _scalar_cross_entropy(*logits_and_label: Any) -> Any:
    *logits, label = logits_and_label
    if label not in range(len(logits)):
        raise no_such_class(f"{label:g}", len(logits))
    return 0.0 - log_softmax_over.forward(np.array(logits), (0,))[int(label)]


def _scalar_cross_entropy_partials(*logits_label_and_out: Operand) -> Sequence[Operand]:
    *logits, label, _ = logits_label_and_out
    largest = reduce(maximum, logits)
    weights = [exp(z - largest) for z in logits]
    mass = total(*weights)
    return [*[w / mass - equal(label, k) for k, w in enumerate(weights)], 0.0]


# One example's logits as separate numbers, and then its label: a single gate in a circuit.
scalar_cross_entropy: Elementwise = Elementwise(
    "scalar_cross_entropy",
    _scalar_cross_entropy,
    _scalar_cross_entropy_partials,
    on_floats=_scalar_cross_entropy,
    variadic=True,
    kind="loss",
    notation=LOSS,
    example=lambda x, y: scalar_cross_entropy(*x[0], y[1, 1], 2),
)
