import math
import pickle

import numpy as np
import pytest

import chalkgrad as cg
import chalkgrad.linalg
from chalkgrad import nn

X = cg.tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])


def test_erf_is_accurate_to_the_last_digits():
    x = np.concatenate([np.linspace(-7, 7, 20001), np.logspace(-300, 0, 999), [np.inf, np.nan]])
    exact = np.array([math.erf(number) for number in x])
    np.testing.assert_allclose(cg.erf(x), exact, rtol=1e-15)
    np.testing.assert_allclose(cg.erf(x.astype(np.float32)), exact, rtol=3e-7, atol=1e-30)


def test_gelu_s_two_formulas():
    x = np.linspace(-4, 4, 17)
    by_tanh = 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    np.testing.assert_allclose(nn.GELU("tanh")(x).data, by_tanh, rtol=1e-10)
    assert cg.gelu(1.0) == pytest.approx(0.8413447460685429, rel=1e-15)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_hardtanh_has_no_gradient_on_its_bounds(dtype):
    x = cg.tensor([-math.inf, -0.3, 0.0, 0.1, 2.0, math.inf], dtype, requires_grad=True)
    y = nn.Hardtanh(-0.3, 0.1)(x)
    y.sum().backward()
    np.testing.assert_array_equal(y.data, np.array([-0.3, -0.3, 0, 0.1, 0.1, 0.1], dtype))
    assert x.grad.tolist() == [0, 0, 1, 0, 0, 0]
    assert [cg.grad(nn.ReLU6())(z) for z in (-1.0, 0.0, 3.0, 6.0, 7.0)] == [0, 0, 1, 0, 0]


def test_clip_takes_the_dtype_of_its_bounds_for_a_plain_number():
    y = cg.clip(0.5, cg.tensor([0.0, 1.0], np.float32), 2.0)
    assert (y.tolist(), y.dtype) == ([0.5, 1.0], np.float32)


def test_a_causal_mask_gives_finite_gradients_and_no_warning():
    scores = cg.zeros(3, 3, requires_grad=True)
    weights = scores.masked_fill(cg.ones(3, 3).tril() == 0, -cg.inf).softmax(-1)
    weights[:, 0].sum().backward()
    np.testing.assert_allclose(
        scores.grad, [[0, 0, 0], [1 / 4, -1 / 4, 0], [2 / 9, -1 / 9, -1 / 9]]
    )


@pytest.mark.parametrize(
    "a",
    [
        np.arange(1.0, 10).reshape(3, 3),
        np.arange(1, 10).reshape(3, 3) / 10,
        np.ones((3, 3)),
        np.zeros((3, 3)),
        np.diag([2.0, 0, -3]),
    ],
)
def test_the_derivatives_of_a_singular_determinant(a):
    def by_rule_of_sarrus(a):
        return sum(
            a[0, i] * (a[1, i - 2] * a[2, i - 1] - a[1, i - 1] * a[2, i - 2]) for i in range(3)
        )

    for derivative in (cg.grad, cg.hessian):
        expected = derivative(by_rule_of_sarrus)(a)
        np.testing.assert_allclose(derivative(cg.linalg.det)(a), expected, atol=1e-12)


@pytest.mark.parametrize("rows", [3, 30])
def test_the_distance_from_a_point_to_itself_has_a_finite_gradient(rows):
    x = np.random.default_rng(0).normal(size=(rows, 2))
    differences = x[:, None] - x
    lengths = np.linalg.norm(differences, axis=-1, keepdims=True) + np.eye(rows)[..., None]
    found = cg.grad(lambda x: cg.cdist(x, x).sum())(x)
    np.testing.assert_allclose(found, 2 * (differences / lengths).sum(1), atol=1e-6)


def test_nan_is_the_largest():
    x = cg.tensor([1.0, math.nan, 3.0, 2.0])
    assert x.argsort(descending=True).tolist() == [1, 2, 3, 0]
    assert x.topk(1).indices.item() == x.median(0).indices.item() == 1


def test_counting():
    labels = cg.tensor([2, 0, 2, 5])
    found = labels.unique(return_inverse=True, return_counts=True)
    assert [x.tolist() for x in found] == [[0, 2, 5], [1, 0, 1, 2], [1, 2, 1]]
    assert labels.bincount().tolist() == [1, 0, 2, 0, 0, 1]
    assert labels.nonzero().tolist() == [[0], [2], [3]]
    assert cg.histogram(labels, 2, weight=cg.tensor([1.0, 2, 3, 4])).hist.tolist() == [6, 4]
    assert type(np.unique(labels)) is np.ndarray


def test_whole_tensors_compare_to_a_plain_bool():
    assert cg.equal(X, X.clone()) is cg.allclose(X + 1e-9, X) is True
    assert X.equal(X[None]) is X.equal(X + 1e-9) is X.allclose(X + 1e-3) is False


@pytest.mark.parametrize(
    "copy",
    [
        lambda x: x.flip(0),
        lambda x: x.repeat(1, 1),
        lambda x: x.repeat_interleave(1),
        cg.diag,
        cg.tril,
        lambda x: x.roll(0),
        lambda x: x[:1].cumprod(0),
    ],
)
def test_a_write_to_a_copy_leaves_the_original(copy):
    x = cg.ones(2, 2)
    copy(x)[...] = 0
    assert x.sum() == 4


def test_a_write_to_a_piece_reaches_the_original():
    x = cg.ones(2, 2)
    x.diagonal()[:] = 0
    x.chunk(2)[0][0, 1] = 5
    assert x.tolist() == [[0, 5], [1, 0]]


def test_prelu_learns_a_slope_for_each_channel():
    layer = nn.PReLU(2)
    layer(-X[None]).sum().backward()
    assert layer.weight.grad.tolist() == [-6, -15]


def test_functions_with_pytorch_s_keywords_can_be_pickled():
    assert pickle.loads(pickle.dumps([cg.elu, cg.linalg.inv])) == [cg.elu, chalkgrad.linalg.inv]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: X.gather(1, cg.tensor([0, 1])), "needs as many axes"),
        (lambda: X.gather(1, cg.tensor([[3]])), "index 3 is outside 0…2"),
        (lambda: X.gather(1, cg.tensor([[-100]])), "index -100"),
        (lambda: X.gather(1, X), "call .long"),
        (lambda: X.masked_fill(X, 0), "booleans"),
        (lambda: X.long().masked_fill(X > 0, -cg.inf), "can't hold -inf"),
        (lambda: X.long().scatter(0, cg.tensor([[0]]), X), "can't hold"),
        (lambda: X[0].tril(), "part of a matrix"),
        (lambda: X.split([1, 1], 1), "length 3"),
        (lambda: X.narrow(1, 2, 2), "don't fit"),
        (lambda: X.repeat(2), "repeat_interleave"),
        (lambda: X.flip(), "needs the axes"),
        (lambda: X.topk(4), "top 4"),
        (lambda: X.bmm(X.T), "batches"),
        (lambda: X.inverse(), "square"),
        (lambda: cg.ones(2, 2).inverse(), "singular"),
        (lambda: cg.linalg.solve(cg.eye(3), X), "as many rows"),
        (lambda: cg.linalg.norm(X, 2), "singular values"),
        (lambda: cg.multinomial(-X, 1), "softmax"),
        (lambda: cg.multinomial(X, 4), "replacement=True"),
        (lambda: cg.multinomial(0 * X, 1), "above 0"),
        (lambda: cg.normal(0, -1, (2,)), "at least 0"),
        (lambda: cg.bernoulli(X), "from 0 to 1"),
        (lambda: cg.rand(2, generator=3), "cg.Generator"),
        (lambda: cg.zeros(2, size=(2,)), "twice"),
        (lambda: cg.zeros(2, device="cuda"), "CPU"),
        (lambda: X.sort(dim=0, axis=0), "not both"),
        (lambda: cg.gelu(X, "sigmoid"), "tanh"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises((TypeError, ValueError, IndexError), match=message):
        call()
