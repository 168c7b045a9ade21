"""Spoil the rule of a built-in op for a while."""

from contextlib import contextmanager
from dataclasses import replace

from chalkgrad.autograd.ops.indexing import SparseGradient


@contextmanager
def corrupted(op, position, factor):
    """Multiply the rule for one input by `factor`. A rule that is 0 becomes factor − 1."""

    def spoil(part):
        if isinstance(part, SparseGradient):
            return replace(part, values=part.values * factor)
        return part * factor

    def wrong(*args, **params):
        found = rule(*args, **params)
        if op.variadic:
            return [spoil(part) if i == position else part for i, part in enumerate(found)]
        return spoil(found)

    rules, at = op.rules, 0 if op.variadic else position
    rule = rules[at]
    op.rules = (
        *rules[:at],
        wrong if callable(rule) else spoil(rule) or factor - 1,
        *rules[at + 1 :],
    )
    try:
        yield
    finally:
        op.rules = rules
