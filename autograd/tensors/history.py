"""Keep a long loop from piling up history that no gradient needs.

Ops that need no gradient are recorded too, so that X → Φ(X) can be drawn. A running total, such as
`total += accuracy`, would then hold on to every step's graph. So a long chain of such results is
measured each time its length doubles, and drops its history if that has grown too large.
"""

from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node, ancestors

SHORT_CHAIN = 8  # results; a shorter chain is kept, whatever its size
MOST_BYTES = 32 << 20
_BYTES_OF_A_NODE = 800  # roughly, without its array


def limit_history(result: Any) -> None:
    """Count this result, which needs no gradient, and forget its history if there is too much."""
    depth = result._depth = result._depth + 1
    if depth < SHORT_CHAIN or depth.bit_count() != 1:
        return
    sources = [x for x in result.call.inputs if getattr(x, "_depth", 0) == depth - 1]
    for source in sources:  # Its other users need not measure the same chain again.
        source._depth = depth
    if _bytes_held(ancestors(result)) > MOST_BYTES:
        # The chain may go on from a source, as it does when the result is `total / n`.
        for node in (result, *sources):
            if not node._needs_grad:
                node._forget()
                node._depth = 0


def _bytes_held(nodes: list[Node]) -> int:
    held = [x for node in nodes for x in (node._numbers, *(node.call.operands if node.op else ()))]
    arrays = [x if x.base is None else x.base for x in held if type(x) is np.ndarray]
    sizes = {id(array): getattr(array, "nbytes", 0) for array in arrays}
    return sum(sizes.values()) + _BYTES_OF_A_NODE * len(nodes)
