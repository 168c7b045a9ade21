"""PyTorch's keywords on an op: `input=`, `other=`, `out=` and `inplace=`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.pytorch.missing_arguments import refuse_argument


def call_with_keywords(op: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    """Call an elementwise op, which has no settings of its own."""
    named = [keywords.pop(name) for name in ("input", "other")[len(args) :] if name in keywords]
    for name in sorted(keywords.keys() - {"out", "inplace"}):
        refuse_argument(op.name, name)
    operands = (*args, *named)
    result = call_into(op, operands, keywords.get("out"))
    return written_into(operands[0], result) if keywords.get("inplace") else result


def written_into(input: Any, output: Any) -> Any:
    """PyTorch's inplace=True: the input tensor becomes the output. A Value is left as it is."""
    is_written = hasattr(input, "_overwrite") and output is not input
    return input._overwrite(output) if is_written else output


def call_into(op: Callable[..., Any], args: Sequence[Any], out: Any = None, **params: Any) -> Any:
    """The op's result, or if there is an `out`, that tensor with the result copied into it."""
    result = op(*args, **params)
    if out is None:
        return result
    if not hasattr(out, "_record") or out.shape != np.shape(result):
        raise TypeError(f"out= takes a tensor of the result's shape, {np.shape(result)}")
    return out.copy_(result)
