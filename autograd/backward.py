"""The backward pass: visit each result after everything that used it, and apply the chain rule."""

from math import isfinite
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import is_finite
from chalkgrad.autograd.diagnosis import warn_about_loss
from chalkgrad.autograd.gradients import backward_in_general
from chalkgrad.autograd.mode import current_mode
from chalkgrad.autograd.node import NO_GRADIENT, Node, ancestors


def _chain_rule(results: list[Any]) -> None:
    """Each input gets the result's gradient times the op's slope with respect to that input.

    The results are Values, newest first. A rule is a function, or a number for a constant slope.
    """
    for value in results:
        g, call = value._grad, value._call
        if g == 0.0:  # Nothing flows on, as behind a ReLU that is off.
            value._grad = 0.0  # It may have been NO_GRADIENT.
        elif call is not None:  # many inputs, as in a neuron's Σ
            inputs, slopes = call.inputs, value.op.slopes(call.wanted, (*call.operands, call.out))
            for position in call.wanted:
                inputs[position]._grad += g * slopes[position]
        elif value._y is None:  # f(a)
            a, (rule,) = value._a, value.op.rules
            if a._needs_grad:
                a._grad += g * (rule if type(rule) is float else rule(value._x, value._numbers))
        else:  # a ∘ b
            a, b, (rule_a, rule_b) = value._a, value._b, value.op.rules
            x, y, out = value._x, value._y, value._numbers
            if a._needs_grad:
                a._grad += g * (rule_a if type(rule_a) is float else rule_a(x, y, out))
            if b._needs_grad:
                b._grad += g * (rule_b if type(rule_b) is float else rule_b(x, y, out))


def backward(root: Node, seed: Any) -> None:
    """Give each node behind `root` its gradient, where `seed` is the root's own.

    Leaves add it to what they hold. A result holds the gradient of the latest pass alone.
    """
    if not root._needs_grad:
        raise RuntimeError(
            "this result needs no gradient, so there is nothing to go back through. Compute it"
            " outside no_grad(), without detach(), from a Value or a tensor with requires_grad=True"
        )
    if tracer := current_mode().tracer:
        tracer.gradients.backward(root, seed)
        return
    if not is_finite(root._numbers):
        warn_about_loss(root)
    root._origin = (*root._origin[:2], seed)  # Figures show the gradients of this very pass.
    results, leaves = [], []
    for node in reversed(ancestors(root, only_variables=True)):
        if node.op is None:
            leaves.append(node)
        else:
            results.append(node)
            node._grad = NO_GRADIENT
    is_done = type(seed) is float and _try_on_floats(root, seed, results, leaves)
    if not is_done:  # The root is a Tensor, or the pass met an inf or a nan.
        backward_in_general(root, seed, results, leaves)


@np.errstate(all="ignore")
def _try_on_floats(root: Node, seed: float, results: list[Node], leaves: list[Node]) -> bool:
    """The pass for Values. If a gradient is not finite, it is undone and False is returned."""
    earlier = [leaf._grad for leaf in leaves]
    for leaf in leaves:
        leaf._grad += 0.0  # NO_GRADIENT becomes a real 0, even if nothing else arrives.
    root._grad += seed
    try:
        _chain_rule(results)
        if isfinite(sum([leaf._grad for leaf in leaves])):
            return True
    except (ArithmeticError, TypeError):  # A slope divided by zero, or came out complex.
        pass
    for leaf, gradient in zip(leaves, earlier, strict=True):
        leaf._grad = gradient
    return False
