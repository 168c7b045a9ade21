"""In a graph of single numbers, join each run of additions and products into one sum of products.

A scalar network is almost nothing else, forward and backward. The terms keep their order, so each
sum is rounded just as eager code rounds it.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from chalkgrad.autograd.arrays import float32, float64
from chalkgrad.autograd.compiler.ir import Term, needed
from chalkgrad.autograd.compiler.passes.simplify import Builder
from chalkgrad.autograd.op import Elementwise, Op
from chalkgrad.autograd.ops.arithmetic import add, div, mul, neg, sub
from chalkgrad.autograd.ops.chain import chain_product
from chalkgrad.autograd.ops.sums import average, total, weighted_sum

# A term with this op has the inputs a₁, b₁, a₂, b₂, …, and params["product"] multiplies each pair.
SUM_OF_PRODUCTS = Op("sum_of_products", sum, built_in=False)


def is_scalar(term: Term) -> bool:
    """Whether this is arithmetic on single numbers that float64 can stand for."""
    if term.shape or not isinstance(term.op, Elementwise):
        return term.op is SUM_OF_PRODUCTS
    return term.is_number or (
        term.dtype == float64 and all(x.dtype != float32 for x in term.inputs)
    )


def join_sums(terms: Builder, roots: Sequence[Term]) -> list[Term]:
    """Rewrite the terms in place, and return the results that are still needed, in order."""
    results = needed(terms.results, roots)
    uses = Counter(chain(roots, *[term.inputs for term in results]))
    one, minus_one = terms.constant(1.0), terms.constant(-1.0)
    rewritten = []

    def is_private(term: Term) -> bool:
        return term.op is SUM_OF_PRODUCTS and uses[term] == 1

    def add_up(addends: Sequence[Term]) -> tuple[list[Term], Op | None]:
        pairs: list[Term] = []
        product = None  # until a pair comes that only one of the two kinds of product will suit
        for addend in addends:
            fits = is_private(addend) and (not pairs or len(addend.inputs) == 2)
            if fits and (product is None or addend.params["product"] in (None, product)):
                product = product or addend.params["product"]
                if pairs:
                    pairs += addend.inputs
                else:
                    pairs = addend.inputs  # type: ignore[assignment]  # taken over, not copied
            else:
                pairs += (one, addend)
        return pairs, product

    for term in results:
        op, inputs = term.op, term.inputs
        if op in _JOINED and is_scalar(term):
            product: Op | None = None
            if op is mul or op is chain_product:
                pairs = list(inputs[::-1] if _is_ordinary(inputs[1].constant) else inputs)
                product = None if _is_ordinary(pairs[0].constant) else op
            elif op is neg:
                pairs = [minus_one, inputs[0]]
            elif op is sub:
                pairs, product = add_up(inputs[:1])
                pairs += (minus_one, inputs[1])
            elif op is weighted_sum:
                n = len(inputs) // 2
                pairs, product = [one, inputs[-1]] if len(inputs) % 2 else [], mul
                pairs += chain(*zip(inputs[:n], inputs[n:], strict=False))
            elif op is add and is_private(inputs[1]) and len(inputs[1].inputs) > 2:
                pairs, product = add_up(inputs[::-1])
            else:
                pairs, product = add_up(inputs)
            if op is average:
                whole = Term(SUM_OF_PRODUCTS, pairs, _PARAMS[product], (), float64, True)
                term.op, term.inputs = div, [whole, terms.constant(float(len(inputs)))]
                rewritten.append(whole)
            else:
                term.op, term.inputs, term.params = SUM_OF_PRODUCTS, pairs, _PARAMS[product]
        rewritten.append(term)
    return needed(rewritten, roots)


_JOINED = {add, sub, neg, mul, chain_product, weighted_sum, total, average}
_PARAMS: dict[Op | None, Mapping[str, Op | None]] = {
    product: {"product": product} for product in (None, mul, chain_product)
}


def _is_ordinary(constant: object) -> bool:
    """With such a first factor, the plain product and the chain rule's product agree."""
    return isinstance(constant, float | int) and constant != 0 and math.isfinite(constant)
