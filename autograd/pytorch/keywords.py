"""PyTorch's keywords on an op: `input=` and `other=` name operands, and `out=` takes the result."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.pytorch.missing import refuse_argument


def call_with_keywords(op: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    """Call an elementwise op, which has no settings of its own."""
    named = [keywords.pop(name) for name in ("input", "other")[len(args) :] if name in keywords]
    for name in sorted(keywords.keys() - {"out"}):
        refuse_argument(op.name, name)
    return call_into(op, (*args, *named), **keywords)


def call_into(op: Callable[..., Any], args: Sequence[Any], out: Any = None, **params: Any) -> Any:
    """The op's result, or if there is an `out`, that tensor with the result copied into it."""
    result = op(*args, **params)
    if out is None:
        return result
    if not hasattr(out, "_record") or out.shape != np.shape(result):
        raise TypeError(f"out= takes a tensor of the result's shape, {np.shape(result)}")
    return out.copy_(result)
