import numpy as np
import pytest

import chalkgrad as cg

WEIGHTS = [1.0, 0.0, 2.0, 5.0]
DRAWS = [
    lambda **g: cg.rand(size=(3,), device="cpu", **g),
    lambda **g: cg.randn_like(cg.ones(3), **g),
    lambda **g: cg.randint(high=99, size=(3,), **g),
    lambda **g: cg.randperm(9, **g),
    lambda **g: cg.normal(1, 2, (3,), **g),
    lambda **g: cg.bernoulli(cg.full((30,), 0.5), **g),
    lambda **g: cg.ones(30).multinomial(5, **g),
]


@pytest.mark.parametrize("draw", DRAWS)
def test_a_generator_repeats_its_draws_and_leaves_the_default_alone(draw):
    default = cg.manual_seed(3)
    own = cg.Generator().manual_seed(3)
    first = draw(generator=own).tolist()
    assert draw(generator=own).tolist() != first
    assert draw().tolist() == first
    assert draw(generator=default.manual_seed(3)).tolist() == first


def shares(positions):
    return np.bincount(positions.data.ravel(), minlength=4) / positions.numel()


def test_multinomial_follows_its_weights():
    cg.manual_seed(0)
    p, rows = np.array(WEIGHTS) / 8, cg.tensor([WEIGHTS] * 20000)
    pairs = rows.multinomial(2)
    for drawn in (rows[0].multinomial(20000, True), rows.multinomial(1), pairs[:, 0]):
        np.testing.assert_allclose(shares(drawn), p, atol=0.01)
    odds = p / (1 - p)
    np.testing.assert_allclose(shares(pairs[:, 1]), p * (odds.sum() - odds), atol=0.01)
    assert (pairs[:, 0] != pairs[:, 1]).all()
    assert not (pairs == 1).any()


def test_normal_is_a_leaf_with_that_mean_and_spread():
    cg.manual_seed(0)
    w = cg.normal(3, 0.5, size=(20000,), requires_grad=True)
    assert w.is_leaf and w.requires_grad
    assert (w.data.mean(), w.data.std()) == pytest.approx((3, 0.5), abs=0.02)
    mean = cg.tensor([0, 100], cg.float32, requires_grad=True)
    drawn = cg.normal(mean, 0.01)
    assert (drawn.round().tolist(), drawn.dtype, drawn.requires_grad) == (
        [0, 100],
        cg.float32,
        False,
    )


def test_compiled_draws_are_fresh_and_follow_their_input():
    pytest.importorskip("llvmlite")

    def draw(p):
        return p.multinomial(3, True), p.multinomial(2), p.bernoulli(), cg.normal(p, p)

    found = []
    for f in (draw, cg.compile(draw)):
        cg.manual_seed(0)
        found.append([cg.cat(f(cg.rand(6))).data for _ in range(4)])
    np.testing.assert_allclose(*found)
    with pytest.raises(ValueError, match="finite weights"):
        f(-cg.rand(6))
    own = cg.Generator()
    with pytest.raises(cg.CompileError, match="generator="):
        cg.compile(lambda x: x + cg.rand(2, generator=own))(cg.ones(2))
