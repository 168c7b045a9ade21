"""The backward pass: visit each result after everything that used it, and apply the chain rule."""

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
    loss_is_finite = isfinite(root._data) if not root.shape else np.isfinite(root._data).all()
    if not loss_is_finite:
        warn_about_loss(root)

    trouble: list[object] = []
    with np.errstate(all="call", under="ignore", call=lambda *why: trouble.append(why)):
        _walk(root, seed, trouble)
    if trouble and loss_is_finite:
        warn_about_gradients(root)


def _walk(root: Any, seed: Any, trouble: list[object]) -> None:
    results = _newest_first(root)
    tensors = Totals()  # Values need no such table: they add up their gradients in place.
    if type(seed) is float:
        root._grad += seed
    else:
        tensors[root] = seed

    for node in results:
        left = node._left
        if left is not None:
            # A Value with one or two inputs: each gets g times the local partial. This is the
            # general case below, spelled out on floats, where calls would cost more than the sums.
            g, right, rules = node._grad, node._right, node.op.rules
            to_left = to_right = 0.0
            try:
                if left._needs_grad:
                    rule = rules[0]
                    if type(rule) is float:
                        to_left = g * rule
                    elif right is None:
                        to_left = g * rule(node._x, node._y)
                    else:
                        to_left = g * rule(node._x, node._y, node._data)
                if right is not None and right._needs_grad:
                    rule = rules[1]
                    to_right = g * (rule if type(rule) is float else rule(node._x, node._y, None))
                    if isfinite(to_left + to_right):
                        right._grad += to_right
                        left._grad += to_left
                        continue
                elif isfinite(to_left):
                    left._grad += to_left
                    continue
            except (ArithmeticError, TypeError):
                pass
            trouble.append(node)
        elif node._pass_back():
            continue

        if node in tensors:
            node._grad = tensors.pop(node)
        call = node.call
        for position, part in zip(call.wanted, contributions(node, node._grad, call.wanted)):
            source = call.inputs[position]
            if type(part) is float:
                source._grad += part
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
        left = node._left
        if left is None:
            call = node.call
            for position in call.wanted:
                source = call.inputs[position]
                if source.op is not None and source._grad is not zero:
                    source._grad = zero
                    results.append(source)
            continue
        if left.op is not None and left._grad is not zero and left._needs_grad:
            left._grad = zero
            results.append(left)
        right = node._right
        if (
            right is not None
            and right.op is not None
            and right._grad is not zero
            and right._needs_grad
        ):
            right._grad = zero
            results.append(right)
    results.sort(key=by_serial, reverse=True)
    return results
