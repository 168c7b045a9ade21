"""Keep a long loop from piling up history that no gradient needs.

Ops that need no gradient are recorded too, so that X → Φ(X) can be drawn. A running total, such as
`total += accuracy`, would then hold on to every step's graph. So a long chain of such results is
measured each time its length doubles, or sooner if it grows fast, and drops its history if that
has grown too large.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node, ancestors

SHORT_CHAIN = 8  # results; a shorter chain is kept, whatever its size
MOST_BYTES = 32 << 20
_BYTES_OF_A_NODE = 800  # roughly, without its array


def limit_history(result: Any) -> None:
    """Count this result, which needs no gradient, and forget its history if there is too much."""
    depth = result._depth = result._depth + 1
    if depth % SHORT_CHAIN:
        return
    is_due = depth.bit_count() == 1 or _may_have_grown_much(result)
    sources = [x for x in result.call.inputs if _depth_of(x) == depth - 1]
    for source in sources:  # Its other users need not measure the same chain again.
        source._depth = depth
    if is_due and _bytes_held(ancestors(result)) > MOST_BYTES:
        # The chain may go on from a source, as it does when the result is `total / n`.
        for node in (result, *sources):
            if not node._needs_grad:
                node._forget()
                node._depth = 0


def _may_have_grown_much(result: Any) -> bool:
    """True about once for each half of the limit that the chain gains, at its latest rate.

    Length alone won't do, as a chain may owe its length to one input with a long, light history.
    """
    depth, start = result._depth, result
    links = depth & -depth  # A multiple of 2**k comes up once in 2**k links, so nothing is counted.
    if links <= SHORT_CHAIN:  # Looking at every other stretch is enough, and halves the cost.
        return False
    while start.op is not None and start._depth > depth - SHORT_CHAIN:
        deepest = max(start.call.inputs, key=_depth_of)
        if _depth_of(deepest) < 0:
            break
        start = deepest
    nodes = ancestors(result, since=start.serial + 1)
    older = [node for node in nodes if node.serial <= start.serial]
    gain = _bytes_held(nodes[len(older) :], without=older)
    return bool(gain * links // SHORT_CHAIN > MOST_BYTES // 2)


def _depth_of(x: Any) -> int:
    return getattr(x, "_depth", -1)


def _bytes_held(nodes: list[Node], without: Sequence[Node] = ()) -> int:
    """The memory that the nodes keep alive, apart from the numbers of those in `without`."""
    held = [x for node in nodes for x in (node._numbers, *(node.call.operands if node.op else ()))]
    sizes, shared = _sizes(held), _sizes([node._numbers for node in without])
    return sum(sizes[key] for key in sizes.keys() - shared) + _BYTES_OF_A_NODE * len(nodes)


def _sizes(held: list[Any]) -> dict[int, int]:
    arrays = [x if x.base is None else x.base for x in held if type(x) is np.ndarray]
    return {id(array): getattr(array, "nbytes", 0) for array in arrays}
