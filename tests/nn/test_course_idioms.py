"""What course programs lean on. The numbers are checked by formula, and against PyTorch."""

import math

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import nn

X = np.random.default_rng(0).normal(size=(3, 2, 4, 5))


def resized(lib, x, **settings):
    return lib.nn.functional.interpolate(x, mode="bilinear", **settings)


def entropy(lib, kind, *args, **settings):
    return getattr(lib.distributions, kind)(*args, **settings).entropy()


def divergence(lib, kind, x):
    p, q = (getattr(lib.distributions, kind)(logits=part) for part in (x[0], x[1]))
    return lib.distributions.kl_divergence(p, q)


FUNCTIONS = {
    "enlarged": lambda lib, x: resized(lib, x, scale_factor=1.7),
    "shrunk": lambda lib, x: resized(lib, x, size=(3, 1)),
    "corners": lambda lib, x: resized(lib, x, size=(7, 3), align_corners=True),
    "unfold": lambda lib, x: x.unfold(2, 2, 2).unfold(-2, 3, 1),
    "index_add": lambda lib, x: x[0].index_add(1, lib.tensor([3, 3, 0]), x[1, :, :3], alpha=2),
    "quantile": lambda lib, x: x.quantile(0.3),
    "quantiles": lambda lib, x: lib.quantile(x, lib.tensor([0, 0.25, 1]).to(x.dtype), 2, True),
    "cov": lambda lib, x: lib.cov(x[0, 0]),
    "instance norm": lambda lib, x: lib.nn.InstanceNorm2d(2)(x),
    "normal": lambda lib, x: lib.distributions.Normal(x[0], x[1].exp()).log_prob(x[2]),
    "normal entropy": lambda lib, x: entropy(lib, "Normal", 0, x.exp()),
    "normal kl": lambda lib, x: lib.distributions.kl_divergence(
        lib.distributions.Normal(x[0], x[1].exp()), lib.distributions.Normal(x[2], 2)
    ),
    "uniform": lambda lib, x: lib.distributions.Uniform(-9, x + 9).log_prob(x),
    "categorical": lambda lib, x: lib.distributions.Categorical(x.exp()).log_prob(lib.arange(4)),
    "categorical entropy": lambda lib, x: entropy(lib, "Categorical", logits=x),
    "categorical kl": lambda lib, x: divergence(lib, "Categorical", x),
    "bernoulli entropy": lambda lib, x: entropy(lib, "Bernoulli", x.sigmoid()),
    "bernoulli kl": lambda lib, x: divergence(lib, "Bernoulli", x),
    "padding label": lambda lib, x: lib.nn.functional.cross_entropy(
        x[0, 0], lib.tensor([1, -100, 4, 0])
    ),
}
each_function = pytest.mark.parametrize("f", FUNCTIONS.values(), ids=FUNCTIONS)


@each_function
def test_gradients_and_float32(f):
    assert cg.gradcheck(lambda x: f(cg, x).sin().sum(), cg.tensor(X, requires_grad=True))
    assert f(cg, cg.tensor(X).float()).dtype == cg.float32


@pytest.mark.peers
@each_function
def test_against_pytorch(f):
    import torch

    cg.testing.assert_close(f(cg, cg.tensor(X)), f(torch, torch.tensor(X)).numpy())


def test_numbers_by_formula():
    x = cg.tensor([0.0, 4.0])
    line = nn.functional.interpolate(x[None, None], scale_factor=2, mode="linear")
    assert line.tolist() == [[[0, 1, 3, 4]]]
    assert x.quantile(0.25).item() == 1
    assert cg.arange(5).unfold(0, 3, 2).tolist() == [[0, 1, 2], [2, 3, 4]]
    assert [part.item() for part in cg.tensor([7, 2, 7, 2, 5]).mode()] == [2, 3]
    assert cg.mul(input=x, other=2, out=x) is x
    assert x.tolist() == [0, 8]
    assert cg.Tensor(2, 1, 3, 1).shape == (2, 1, 3, 1)
    assert not cg.Tensor(2, 3, 1).requires_grad
    U, S, Vh = cg.linalg.svd(X[0, 0], full_matrices=False)
    cg.testing.assert_close(U * S @ Vh, X[0, 0])
    with pytest.raises(TypeError, match="no gradient"):
        cg.linalg.eigh(cg.eye(2, requires_grad=True))
    with pytest.raises(AssertionError):
        cg.testing.assert_close([x], [x + 1e-3])


def test_samples_follow_their_distribution():
    cg.manual_seed(0)
    probs = cg.tensor([[0.1, 0.9], [1.0, 0.0]])
    choice = cg.distributions.Categorical(probs)
    cg.testing.assert_close(choice.sample((2000,)).double().mean(0), probs[:, 1], atol=0.03)
    cg.testing.assert_close(
        cg.distributions.Multinomial(2000, probs).sample(), 2000 * probs, atol=60
    )
    assert choice.entropy()[1] == 0


def test_a_generator_decides_the_starting_weights():
    a, b = (nn.init.kaiming_uniform_(cg.zeros(2, 2), generator=cg.Generator()) for _ in range(2))
    assert cg.equal(a, b)


def test_hooks_last_through_updates_until_they_are_removed():
    w = cg.ones(2, requires_grad=True)
    optimizer, handle = cg.optim.SGD([w], lr=1), w.register_hook(lambda g: 10 * g)
    for _ in range(2):
        optimizer.zero_grad()
        h = w * 2
        h.register_hook(lambda g: -g)
        (h + h).sum().backward()
        assert w.grad.tolist() == [-40, -40]
        optimizer.step()
        with cg.no_grad():
            w -= 1
    with pytest.raises(cg.CompileError, match="hook"):
        cg.compile(lambda: w.sum(), optimizer)()
    handle.remove()
    w.grad = None
    w.sum().backward()
    assert w.grad.tolist() == [1, 1]


def test_a_loss_becomes_a_float_only_where_no_gradient_is_lost():
    loss = cg.zeros(2, requires_grad=True).sum()
    assert ("%.1f" % loss, f"{loss}") == ("0.0", "0.0")  # noqa: UP031
    with pytest.raises(TypeError, match="cut it out"):
        math.exp(loss)
    with cg.no_grad():
        assert float(loss) == 0
    loss.backward()
    with pytest.raises(TypeError, match="cut it out"):
        math.exp(loss)


def test_a_compiled_loss_ignores_padding_whether_or_not_its_first_call_had_any():
    scores = cg.randn(2, 3)
    for batches in ([[0, -100], [1, 2]], [[1, 2], [0, -100]]):
        loss = cg.compile(nn.functional.cross_entropy)
        for labels in map(cg.tensor, batches):
            expected = nn.functional.cross_entropy(scores, labels).item()
            assert loss(scores, labels).item() == pytest.approx(expected)


@pytest.mark.parametrize("batch_first", [False, True])
def test_a_packed_batch_gives_what_each_sequence_gives_alone(batch_first):
    rnn, lstm = nn.utils.rnn, nn.LSTM(5, 3, 2, batch_first=batch_first, bidirectional=True)
    x, lengths = cg.tensor(X[:, 0]), [2, 4, 1]
    packed, (h, c) = lstm(rnn.pack_padded_sequence(x, lengths, True, enforce_sorted=False))
    out, found = rnn.pad_packed_sequence(packed, True, total_length=5)
    assert found.tolist() == lengths
    for i, n in enumerate(lengths):
        cg.testing.assert_close((out[i, :n], (h[:, i], c[:, i])), lstm(x[i, :n]))
        assert not out[i, n:].any()


@pytest.mark.parametrize("search", [None, "strong_wolfe"])
def test_lbfgs_finds_the_bottom_of_a_curved_valley(search):
    a, b = cg.tensor(-1.0, requires_grad=True), cg.ones(1, requires_grad=True)
    optimizer = cg.optim.LBFGS([a, b], max_iter=100, line_search_fn=search)

    def closure():
        optimizer.zero_grad()
        loss = (1 - a) ** 2 + 10 * (b - a**2) ** 2
        loss.backward()
        return loss

    assert optimizer.step(closure).item() == 4
    assert (a.item(), b.item()) == pytest.approx((1, 1), abs=1e-3)


def test_a_bernoulli_scores_a_plain_list():
    assert cg.distributions.Bernoulli(0.3).log_prob([0, 1]).exp().tolist() == pytest.approx(
        [0.7, 0.3]
    )
