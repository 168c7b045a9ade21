"""The backward pass: visit each result after everything that used it, and apply the chain rule."""

from collections.abc import Iterator
from math import isfinite
from typing import Any

import numpy as np

from chalkgrad.autograd.chain_rule import Totals, contributions
from chalkgrad.autograd.diagnosis import warn_about_gradients, warn_about_loss
from chalkgrad.autograd.node import NOT_YET, Node, by_serial


def backward(root: Node, seed: Any) -> None:
    """Give each node behind `root` its gradient, given the root's own.

    Leaves add it to what they hold. A result holds the gradient of the latest pass alone.
    """
    if not root._needs_grad:
        raise RuntimeError(
            "this result needs no gradient, so there is nothing to go back through. Compute it"
            " outside no_grad(), without detach(), from a Value or a tensor with requires_grad=True"
        )
    data = root._data
    loss_is_finite = np.isfinite(data).all() if getattr(data, "ndim", 0) else isfinite(data)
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


@np.errstate(all="call", under="ignore", call=_note_trouble)
def _walk(root: Node, seed: Any) -> None:
    results = _newest_first(root)
    tensors = Totals()  # Values need no such table: they add up their gradients in place.
    if type(seed) is float:
        root._grad += seed
    else:
        tensors[root] = seed

    for node in _on_floats_where_possible(results):
        g = node._grad = tensors.pop(node, node._grad)
        call = node.call
        parts = iter(contributions(node, g, call.wanted))
        for position in call.wanted:
            source, part = call.inputs[position], next(parts)
            if type(part) is float:
                source._grad += part
                if not isfinite(part):
                    _note_trouble()
            else:
                tensors.add(source, part)

    for leaf, total in tensors.items():
        if leaf._needs_grad:
            leaf._grad = total if leaf._grad is NOT_YET else np.asarray(leaf._grad + total)


def _newest_first(root: Any) -> list[Any]:
    """The results that the gradient will reach, with their old gradients cleared."""
    if root.op is None:
        return []
    zero = root._grad = float("0")  # A new object, so it also marks the nodes that we have seen.
    results = [root]
    for node in results:  # The list grows as it is read, so there is no recursion.
        a = node._left
        if a is None:
            call = node.call
            inputs = call.inputs
            for position in call.wanted:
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


def _on_floats_where_possible(results: list[Any]) -> Iterator[Node]:
    """The chain rule for Values: each input gets g, the result's gradient, times its partial.

    That is all there is to it while the numbers are finite. Any other node, and every Tensor,
    is yielded at its turn, for the general chain rule.
    """
    for node in results:
        g, a, rules = node._grad, node._left, node.op.rules
        try:
            if a is None:
                if node.op.variadic and type(node._data) is float and isfinite(g * node._data):
                    call = node.call  # a sum of many terms
                    inputs, partials = call.inputs, rules[0](*call.operands, call.out)
                    for position in call.wanted:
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
        yield node
