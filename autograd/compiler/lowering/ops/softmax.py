"""Softmax, and the losses that are built on it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import int64
from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.lowering.ops.indexing import along_axis
from chalkgrad.autograd.compiler.lowering.ops.reductions import finite_or_0
from chalkgrad.autograd.compiler.lowering.places import Place
from chalkgrad.autograd.compiler.lowering.writer import Writer, is_narrow
from chalkgrad.autograd.op import OPS, Op
from chalkgrad.autograd.ops import losses, softmax
from chalkgrad.autograd.ops.arithmetic import add, div, sub
from chalkgrad.autograd.ops.chain import chain_product
from chalkgrad.autograd.ops.choices import equal, maximum
from chalkgrad.autograd.ops.exponentials import exp, log
from chalkgrad.autograd.ops.reductions import Axes


def _scores(writer: Writer, term: Term, x: Place) -> Place:
    x = writer.converted(x, term.dtype)
    return writer.arranged(x, (1, 0)) if is_narrow(x.shape) else x


def _weights(writer: Writer, x: Place, shift: Place, axis: Axes) -> tuple[Place, Place]:
    """exp(x − shift), and its sum."""
    weights = writer.apply(exp, writer.apply(sub, x, shift))
    return weights, writer.reduce(add, weights, axis)


def _softmax(writer: Writer, term: Term, x: Place, axis: Axes) -> Place:
    x = _scores(writer, term, x)
    return writer.apply(div, *_weights(writer, x, writer.reduce(maximum, x, axis), axis))


def _log_softmax(
    writer: Writer, term: Term, x: Place, axis: Axes, at: Place | None = None
) -> Place:
    """With `at`, only for those entries of x."""
    x = _scores(writer, term, x)
    largest = writer.reduce(maximum, x, axis)
    _, total = _weights(writer, x, largest, axis)
    return writer.apply(sub, writer.apply(sub, at or x, largest), writer.apply(log, total))


def _logsumexp(writer: Writer, term: Term, x: Place, axis: Axes, keepdims: bool) -> Place:
    x = _scores(writer, term, x)
    shift = writer.apply(finite_or_0, writer.reduce(maximum, x, axis))
    _, total = _weights(writer, x, shift, axis)
    return writer.reshaped(writer.apply(add, shift, writer.apply(log, total)), term.shape)


def _of_true_class(writer: Writer, table: Place, labels: Place) -> Place:
    found = along_axis(writer, table, labels.part(..., None), 1)
    return writer.gather(*found, f"{table.name} at the labels {labels.name}")


def _negated(writer: Writer, column: Place) -> Place:
    return writer.apply(sub, 0.0, column).part(..., 0)


def cross_entropy(writer: Writer, term: Term, z: Place, labels: Place) -> Place:
    picked = _of_true_class(writer, _scores(writer, term, z), labels)
    return _negated(writer, _log_softmax(writer, term, z, (1,), picked))


def _negative_log_likelihood(writer: Writer, term: Term, log_p: Place, labels: Place) -> Place:
    return _negated(writer, _of_true_class(writer, writer.converted(log_p, term.dtype), labels))


def _soft_cross_entropy(writer: Writer, term: Term, z: Place, targets: Place) -> Place:
    log_p = _log_softmax(writer, term, z, (1,))
    terms = writer.apply(chain_product, targets, log_p, working=term.dtype)
    return _negated(writer, writer.reduce(add, terms, (1,)))


def _one_hot(writer: Writer, term: Term, labels: Place, classes: int, **_: Any) -> Place:
    every_class = Place.holding(np.arange(classes), int64, f"arange({classes})")
    labels = labels.part(..., None)
    return writer.apply(equal, labels, every_class, working=int64, dtype=term.dtype)


NATIVE: dict[Op, Callable[..., Place | None]] = {
    softmax.softmax_over: _softmax,
    softmax.log_softmax_over: _log_softmax,
    OPS["logsumexp"]: _logsumexp,
    losses.cross_entropy: cross_entropy,
    losses.soft_cross_entropy: _soft_cross_entropy,
    losses.negative_log_likelihood: _negative_log_likelihood,
    losses.one_hot: _one_hot,
}
