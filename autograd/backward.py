"""The backward pass: visit each result after everything that used it, and apply the chain rule."""

from math import isfinite
from typing import Any

import numpy as np

from chalkgrad.autograd.chain_rule import Totals, pass_back
from chalkgrad.autograd.diagnosis import is_finite, warn_about_gradients, warn_about_loss
from chalkgrad.autograd.float_errors import on_float_errors
from chalkgrad.autograd.node import NOT_YET, Node, Operand, by_serial


def backward(root: Node, seed: Any) -> None:
    """Give each node behind `root` its gradient, given the root's own.

    Leaves add it to what they hold. A result holds the gradient of the latest pass alone.
    """
    if not root._needs_grad:
        raise RuntimeError(
            "this result needs no gradient, so there is nothing to go back through. Compute it"
            " outside no_grad(), without detach(), from a Value or a tensor with requires_grad=True"
        )
    loss_is_finite = is_finite(root._data)
    if not loss_is_finite:
        warn_about_loss(root)
    troubles_before = _troubles
    _walk(root, seed)
    if _troubles != troubles_before and loss_is_finite:
        warn_about_gradients(root)


_troubles = 0


def _note_trouble(*details: object) -> None:
    """An inf or nan on the way may yet be dropped, so only note it, and look afterwards."""
    global _troubles
    _troubles += 1


class _Gradients(Totals):
    """The Tensors' gradients during a pass. Values need no table: they add theirs up in place."""

    def add(self, node: Node, contribution: Operand) -> None:
        if type(contribution) is not float:
            return Totals.add(self, node, contribution)
        node._grad += contribution
        if not isfinite(contribution):
            _note_trouble()


@on_float_errors(_note_trouble)
def _walk(root: Node, seed: Any) -> None:
    results = _newest_first(root)
    gradients = _Gradients()
    if type(seed) is float:
        root._grad += seed
    else:
        gradients[root] = seed

    for node in results:
        a = node._left
        if a is None and node in gradients:  # a Tensor
            g = node._grad = gradients.pop(node)
            pass_back(node, g, node._call[-1], gradients)
            continue
        # For a Value, each input gets g, the result's gradient, times its partial.
        g, rules = node._grad, node.op.rules
        try:
            if a is None:
                if node.op.variadic and isfinite(g * node._data):
                    inputs, operands, _, out, wanted = node._x  # a sum of many terms
                    partials = rules[0](*operands, out)
                    for position in wanted:
                        inputs[position]._grad += g * partials[position]
                    continue
            elif (b := node._right) is None:  # f(a)
                rule = rules[0]
                to_a = g * (rule if type(rule) is float else rule(node._x, node._y))
                if isfinite(to_a):
                    a._grad += to_a
                    continue
            else:  # a ∘ b
                to_a = to_b = 0.0
                if a._needs_grad:
                    rule = rules[0]
                    to_a = g * (rule if type(rule) is float else rule(node._x, node._y, node._data))
                if b._needs_grad:
                    rule = rules[1]
                    to_b = g * (rule if type(rule) is float else rule(node._x, node._y, node._data))
                if isfinite(to_a + to_b):
                    if a._needs_grad:
                        a._grad += to_a
                    if b._needs_grad:
                        b._grad += to_b
                    continue
        except (ArithmeticError, TypeError):  # A partial divided by zero, or came out complex.
            pass
        pass_back(node, g, node._call[-1], gradients)  # An inf or nan takes more care.

    for leaf, total in gradients.items():
        if leaf._needs_grad:
            leaf._grad = total if leaf._grad is NOT_YET else np.asarray(leaf._grad + total)


def _newest_first(root: Any) -> list[Any]:
    """The results that the gradient will reach, with their old gradients cleared."""
    if root.op is None:
        return []
    zero = root._grad = NOT_YET + 0.0  # A new object, so it also marks the nodes that we have seen.
    results = [root]
    for node in results:  # The list grows as it is read, so there is no recursion.
        a = node._left
        if a is None:
            inputs, _, _, _, wanted = node._call
            for position in wanted:
                source = inputs[position]
                if source.op is not None and source._grad is not zero:
                    source._grad = zero
                    results.append(source)
            continue
        # The same for a Value with one or two inputs, without the cost of a loop.
        if a.op is not None and a._grad is not zero and a._needs_grad:
            a._grad = zero
            results.append(a)
        b = node._right
        if b is not None and b.op is not None and b._grad is not zero and b._needs_grad:
            b._grad = zero
            results.append(b)
    results.sort(key=by_serial, reverse=True)
    return results
