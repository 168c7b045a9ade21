"""The backward pass: visit each result after everything that used it, and apply the chain rule."""

from collections.abc import Callable, Iterable
from math import isfinite
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import is_finite
from chalkgrad.autograd.diagnosis import warn_about_gradients, warn_about_loss
from chalkgrad.autograd.mode import current_mode
from chalkgrad.autograd.node import NO_GRADIENT, Node, ancestors
from chalkgrad.autograd.vjp import Gradients, added


@np.errstate(all="ignore")  # An inf or nan on the way may lie in a branch that plays no part.
def walk_back(results: Iterable[Node], pass_back: Callable[[Node], None]) -> None:
    """The reverse walk. The results come newest first, so each has its whole gradient in time."""
    for result in results:
        pass_back(result)


def backward(root: Node, seed: Any) -> None:
    """Give each node behind `root` its gradient, given the root's own.

    Leaves add it to what they hold. A result holds the gradient of the latest pass alone.
    """
    if tracer := current_mode().tracer:
        tracer.on_gradient(root)
    if not root._needs_grad:
        raise RuntimeError(
            "this result needs no gradient, so there is nothing to go back through. Compute it"
            " outside no_grad(), without detach(), from a Value or a tensor with requires_grad=True"
        )
    if not is_finite(root._numbers):
        warn_about_loss(root)
    nodes = ancestors(root, only_variables=True)
    results, leaves = [], []
    for node in reversed(nodes):
        if node.op is None:
            leaves.append(node)
        else:
            results.append(node)
            node._grad = NO_GRADIENT
    if type(seed) is float and _backward_on_floats(root, results, leaves):
        return

    # Tensors take the general form of the chain rule. So do Values that met an inf or a nan.
    gradients = Gradients()
    gradients.sums[root] = seed
    walk_back(results, gradients.pass_back)
    for result in results:
        result._grad = gradients.sums[result]
    are_finite = True
    for leaf in leaves:
        gradient = gradients.total(leaf)
        are_finite = are_finite and is_finite(gradient)
        leaf._grad = gradient if leaf._grad is NO_GRADIENT else added(leaf._grad, gradient)
    if not are_finite:
        warn_about_gradients(root)


def _backward_on_floats(root: Node, results: list[Node], leaves: list[Node]) -> bool:
    """The pass for Values. If a gradient is not finite, it is undone and False is returned."""
    earlier = [leaf._grad for leaf in leaves]
    for leaf in leaves:
        leaf._grad += 0.0  # Each leaf has a gradient now, even if only zeros would reach it.
    root._grad += 1.0
    try:
        _chain_rule(results)
        if isfinite(sum([leaf._grad for leaf in leaves])):
            return True
    except (ArithmeticError, TypeError):  # A slope divided by zero, or came out complex.
        pass
    for leaf, gradient in zip(leaves, earlier, strict=True):
        leaf._grad = gradient
    return False


@np.errstate(all="ignore")
def _chain_rule(results: list[Any]) -> None:
    """Each input gets the result's gradient times the op's slope with respect to that input."""
    for value in results:
        g, call = value._grad, value._call
        if g == 0.0:  # Nothing flows on, as behind a ReLU that is off.
            value._grad = 0.0
        elif call is not None:  # many inputs, as in a neuron's Σ
            inputs, slopes = call.inputs, value.op.slopes(call.wanted, (*call.operands, call.out))
            for position in call.wanted:
                inputs[position]._grad += g * slopes[position]
        elif value._y is None:  # f(a)
            a, (da,) = value._a, value.op.rules
            if a._needs_grad:
                a._grad += g * (da if type(da) is float else da(value._x, value._numbers))
        else:  # a ∘ b
            a, b, (da, db) = value._a, value._b, value.op.rules
            if a._needs_grad:
                a._grad += g * (da if type(da) is float else da(value._x, value._y, value._numbers))
            if b._needs_grad:
                b._grad += g * (db if type(db) is float else db(value._x, value._y, value._numbers))
