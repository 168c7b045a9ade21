"""Normalisation, recurrence and attention: against formulas, finite differences and eager code."""

from copy import deepcopy

import numpy as np
import pytest
from replays import assert_replays
from sequence_layers import KINDS, MODES, assert_same, case, outputs_and_loss, run

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F


@pytest.fixture(autouse=True)
def seeded():
    cg.manual_seed(0)


@pytest.mark.parametrize("name", KINDS)
def test_compiled_equals_eager_in_both_modes(name):
    make, draw, call = case(name, 0)
    layer, batches = make(cg), [draw() for _ in MODES]
    assert_same(run(cg, deepcopy(layer), call, batches, cg.compile), run(cg, layer, call, batches))


@pytest.mark.parametrize("name", KINDS)
def test_gradcheck(name):
    make, draw, call = case(name, 1)
    layer = make(cg)
    assert cg.gradcheck(lambda *xs: outputs_and_loss(call(layer, cg.tensor, *xs))[1], draw())


@pytest.mark.parametrize("name", KINDS)
def test_second_derivatives_and_float32(name):
    make, draw, call = case(name, 2)
    layer, (x, *others) = make(cg), draw()
    direction = cg.randn(x.shape)

    def along(t):
        return outputs_and_loss(call(layer, cg.tensor, x + t * direction, *others))[1]

    slope = cg.grad(along)
    assert cg.grad(slope)(0.0) == pytest.approx((slope(1e-6) - slope(-1e-6)) / 2e-6, 1e-4, 1e-6)
    inputs = [cg.tensor(array, np.float32) for array in (x, *others)]
    outputs, _ = outputs_and_loss(call(layer.float(), cg.tensor, *inputs))
    assert {output.dtype.name for output in outputs} == {"float32"}


@pytest.mark.parametrize("momentum", [0.25, None])
def test_running_statistics(momentum):
    layer, batches = nn.BatchNorm1d(2, momentum=momentum), cg.randn(3, 5, 2).data
    mean, variance = 0, 1
    for seen, x in enumerate(batches, start=1):
        np.testing.assert_allclose(layer(x).data, (x - x.mean(0)) / np.sqrt(x.var(0) + 1e-5))
        mean += (momentum or 1 / seen) * (x.mean(0) - mean)
        variance += (momentum or 1 / seen) * (x.var(0, ddof=1) - variance)
    np.testing.assert_allclose(layer.eval()(x).data, (x - mean) / np.sqrt(variance + 1e-5))
    assert layer.num_batches_tracked.item() == 3
    layer.reset_running_stats()
    assert [x.tolist() for x in layer.buffers()] == [[0, 0], [1, 1], 0]


@pytest.mark.parametrize("name", ["RNN", "GRU", "LSTM"])
def test_a_layer_is_a_loop_over_its_cell(name):
    layer, cell = getattr(nn, name)(3, 4, bidirectional=True), getattr(nn, f"{name}Cell")(3, 4)
    x, weights, state = cg.randn(5, 2, 3), layer.state_dict(), None
    cell.load_state_dict({key: weights[f"{key}_l0_reverse"] for key in cell.state_dict()})
    for t in reversed(range(5)):
        state = cell(x[t], state)
    h = state[0] if name == "LSTM" else state
    np.testing.assert_allclose(layer(x)[0][0, :, 4:].data, h.data)


def test_attention_is_its_formula():
    q, k, v = cg.randn(3, 4, 2).data
    weights = np.tril(np.exp(q @ k.T / np.sqrt(2)))
    found = F.scaled_dot_product_attention(q, k, v, is_causal=True)
    np.testing.assert_allclose(found.data, weights / weights.sum(1, keepdims=True) @ v)


def test_a_query_that_sees_nothing_gives_zeros_even_in_a_later_replay():
    def attend(x, mask):
        return F.scaled_dot_product_attention(x, x, x, mask)

    x, blind = cg.randn(2, 3), cg.tensor([[True, False], [False, False]])
    assert attend(x, blind).tolist() == [x[0].tolist(), [0, 0, 0]]
    gradient = cg.value_and_grad(lambda x, mask: attend(x, mask).sin().sum())
    assert_replays(gradient, [x, cg.ones(2, 2).bool()], [x, blind])


@pytest.mark.parametrize(
    "make", [lambda: nn.GRU(4, 4, 2, dropout=0.5), lambda: nn.TransformerEncoderLayer(4, 2, 8, 0.5)]
)
def test_dropout_acts_only_in_training(make):
    layer, x = make(), cg.randn(3, 2, 4)
    assert layer(x)[0].tolist() != layer(x)[0].tolist()
    assert layer.eval()(x)[0].tolist() == layer(x)[0].tolist()


def test_steps_use_the_textbook_s_names():
    x = cg.randn(3, 4)
    attention = "".join(map(str, cg.Stepper(nn.MultiheadAttention(4, 2)(x, x, x)[0].sum())))
    assert all(f"∂{name}" in attention for name in "QKV")
    states = nn.RNN(4, 2)(x)[0].inputs
    assert [h.label for h in states] == ["h1", "h2", "h3"]


X = cg.zeros(5, 2, 4)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: nn.BatchNorm1d(4)(X[0, :1]), "more than 1 value per channel"),
        (lambda: nn.BatchNorm1d(4)(X), r"axis 1 of the input, of shape \(5, 2, 4\), has 2"),
        (lambda: nn.BatchNorm2d(2)(X), "height, width"),
        (lambda: F.batch_norm(X, None, None), "training=True"),
        (lambda: nn.LayerNorm(2)(X), r"last axes of shape \(2,\)"),
        (lambda: nn.GroupNorm(3, 4), "3 equal groups"),
        (lambda: nn.RNN(3, 3)(X), r"\(steps, batch, 3\)"),
        (lambda: nn.RNN(4, 3)(X[:0]), "at least one step"),
        (lambda: nn.RNN(4, 3, nonlinearity="gelu"), "nonlinearity"),
        (lambda: nn.GRU(4, 3)(X, cg.zeros(2, 3)), r"needs shape \(1, 2, 3\)"),
        (lambda: nn.LSTM(4, 3)(X, cg.zeros(2, 1, 2, 3)), r"a pair \(h, c\)"),
        (lambda: nn.LSTM(4, 3, proj_size=2), "no proj_size"),
        (lambda: nn.MultiheadAttention(4, 3), "3 equal heads"),
        (lambda: nn.MultiheadAttention(4, 2)(X, X[:, :1], X[:, :1]), r"queries \(L, batch, 4\)"),
        (lambda: nn.MultiheadAttention(4, 2)(X, X, X, cg.zeros(5, 2)), r"needs shape \(2, 5\)"),
        (lambda: F.scaled_dot_product_attention(X, X, X, [[1, 0]]), r"call .bool\(\)"),
        (lambda: F.scaled_dot_product_attention(X, X, X, cg.zeros(3, 1, 2, 2)), "doesn't fit"),
    ],
)
def test_mistakes_are_explained(mistake, words):
    with pytest.raises((ValueError, TypeError, NotImplementedError), match=words):
        mistake()


def test_a_transformer_learns_a_text_letter_by_letter():
    text = "the chalk meets the board, and the class meets the chain rule."
    letters, window = sorted(set(text)), 16
    codes = np.array([letters.index(letter) for letter in text])
    rows = np.lib.stride_tricks.sliding_window_view(codes, window + 1)

    class Model(nn.Module):
        def __init__(self):
            self.letter, self.place = nn.Embedding(len(letters), 24), nn.Embedding(window, 24)
            block = nn.TransformerEncoderLayer(24, 4, 48, 0.0, batch_first=True, norm_first=True)
            self.blocks = nn.TransformerEncoder(block, 1, nn.LayerNorm(24))
            self.head = nn.Linear(24, len(letters))

        def forward(self, x):
            x = self.letter(x) + self.place(cg.arange(window))
            return self.head(self.blocks(x, is_causal=True))

    model = Model()
    optimizer = cg.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(100):
        optimizer.zero_grad()
        F.cross_entropy(model(rows[:, :-1]).flatten(0, 1), rows[:, 1:].ravel()).backward()
        optimizer.step()
    written = list(codes[:window])
    while len(written) < len(text):
        written.append(model(written[-window:])[-1].argmax().item())
    assert "".join(letters[code] for code in written) == text


def test_padding_keeps_gradients():
    short, long = cg.ones(1, 2, requires_grad=True), cg.zeros(3, 2)
    batch = nn.utils.rnn.pad_sequence([short, long], padding_value=-1, padding_side="left")
    assert batch[..., 0].tolist() == [[-1, 0], [-1, 0], [1, 0]]
    (3 * batch).sum().backward()
    assert short.grad.tolist() == [[3, 3]]
