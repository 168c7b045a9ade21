import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad.autograd.node import ancestors

SIZES = {"a": 2, "b": 3, "c": 4, "D": 2, "e": 1}


def random_case(rng):
    terms, arrays = [], []
    for _ in range(rng.integers(1, 5)):
        letters = list(rng.choice(list(SIZES), rng.integers(0, 4)))
        lengths = {x: SIZES[x] if rng.random() < 0.9 else 1 for x in letters}
        shape = [lengths[x] for x in letters]
        if rng.random() < 0.3:
            at = rng.integers(len(letters) + 1)
            letters.insert(at, "...")
            shape[at:at] = [2, rng.choice([1, 3])][rng.integers(3) :]
        terms.append("".join(letters))
        arrays.append(rng.normal(size=shape))
    equation = ",".join(terms)
    if rng.random() < 0.7:
        kept = [x for x in SIZES if x in equation and rng.random() < 0.5]
        equation += "->" + "".join(rng.permutation([*kept, "..."]))
    return equation, arrays


def test_random_equations_agree_with_numpy():
    rng = np.random.default_rng(0)
    for _ in range(600):
        equation, arrays = random_case(rng)
        ours = cg.einsum(equation, *map(cg.tensor, arrays)).data
        expected = np.einsum(equation, *arrays)
        np.testing.assert_allclose(ours, expected, atol=1e-10, err_msg=equation, strict=True)


def test_a_matrix_product_is_one_node():
    out = cg.einsum("ij, jk", [cg.ones(2, 3), cg.ones(3, 4)])
    assert [node.op.name for node in ancestors(out) if node.op] == ["matmul"]


def test_several_operands_are_taken_in_an_order_that_stays_small():
    tall, wide = cg.ones(300, 2), cg.ones(2, 300)
    out = cg.einsum("ij,jk,kl->il", tall, wide, tall)
    assert max(node.numel() for node in ancestors(out)) == 600


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("ij,jk", "j has two lengths"),
        ("ii,jk", "i has two lengths"),
        ("ij", "1 operand"),
        ("ijk,ij", "doesn't name the axes"),
        ("ijk...,ij", "doesn't name the axes"),
        ("ij,ij->k", "one of its own"),
        ("ij,ij->ii", "repeats a letter"),
        ("i1,ij", "cannot read"),
    ],
)
def test_a_bad_equation_is_explained(equation, message):
    with pytest.raises(ValueError, match=message):
        cg.einsum(equation, cg.ones(2, 3), cg.ones(2, 3))
