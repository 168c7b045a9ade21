"""Do two ops in one pass over memory, for the few pairs that every network is full of.

The set is kept small, since each pair is one more kernel to compile.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain

from chalkgrad.autograd.compiler.ir import Term, needed
from chalkgrad.autograd.compiler.kernels.elementwise import Fused
from chalkgrad.autograd.ops.activations import relu
from chalkgrad.autograd.ops.arithmetic import add, mul, sub
from chalkgrad.autograd.ops.chain import chain_product
from chalkgrad.autograd.ops.matrices import linear, matmul
from chalkgrad.autograd.ops.steps import step

# (outer op, the position of its input that the inner op computes, inner op)
_PAIRS = {
    (chain_product, 0, step),  # back through a ReLU
    (sub, 1, mul),  # p − lr · g
    (add, 1, mul),
    (add, 0, mul),
}
_fused = cache(Fused)


def fuse(results: Sequence[Term], roots: Sequence[Term]) -> list[Term]:
    """Rewrite the terms in place, and return the results that are still needed, in order."""
    arrays = [term for term in results if term.shape and all(term.shape) and term.dtype.kind == "f"]
    if not arrays:
        return list(results)
    _step_from_relu(arrays)
    uses = Counter(chain(roots, *[term.inputs for term in results]))
    for term in arrays:
        for position, inner in enumerate(term.inputs):
            if uses[inner] > 1 or (inner.shape, inner.dtype) != (term.shape, term.dtype):
                continue
            other = term.inputs[position - 1]
            if (term.op, position, inner.op) in _PAIRS:
                term.op, term.inputs = _fused(term.op, position, inner.op), [other, *inner.inputs]
                break
            if term.op is add and _takes_as_bias(inner, other):
                term.op, term.inputs = matmul, [*inner.inputs, other]
                break
            if term.op is relu and inner.op in (matmul, linear):
                inner.only_feeds_relu = True
    return needed(results, roots)


def _step_from_relu(terms: Sequence[Term]) -> None:
    """step(x) is step(relu(x)). Read so, the way back through a ReLU has no need of x."""
    rectified: dict[Term, Term] = {}
    for term in terms:
        if term.op is relu:
            rectified[term.inputs[0]] = term
        elif term.op is step:
            term.inputs = [rectified.get(x, x) for x in term.inputs]


def _takes_as_bias(product: Term, other: Term) -> bool:
    """In X @ W + b, the kernel for the product can add b too, as it does for `linear`."""
    if product.op is not matmul or len(product.inputs) != 2:
        return False
    weights = product.inputs[1].shape
    return len(weights) == 2 and all(weights) and other.shape == weights[1:]
