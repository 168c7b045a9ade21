"""Convolution, pooling, padding and upsampling."""

import tracemalloc

import numpy as np
import pytest
from scipy.signal import correlate2d
from sklearn.datasets import load_digits
from window_layers import KINDS, build, output_and_gradients, random_case

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.autograd.ops import convolution
from chalkgrad.nn import functional as F

RANDOM = np.random.default_rng(0)


@pytest.mark.peers
@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("kind", KINDS)
def test_outputs_and_gradients_equal_pytorchs(kind):
    import torch

    for seed in range(150):
        settings, x = random_case(kind, seed)
        x = np.round(x) if seed % 2 else x  # Whole numbers give max pooling many ties.
        ours, theirs = (
            output_and_gradients(library, build(library, kind, settings), x)
            for library in (cg, torch)
        )
        for a, b in zip(ours, theirs, strict=True):
            assert a.shape == b.shape, settings
            np.testing.assert_allclose(a, b, atol=1e-12, err_msg=str(settings))


@pytest.mark.peers
@pytest.mark.parametrize("kind", ["Conv1d", "Conv2d", "ConvTranspose2d"])
def test_weights_start_and_print_as_pytorchs(kind):
    import torch

    ours, theirs = (getattr(x.nn, kind)(40, 400, 3, padding=1, groups=2) for x in (cg, torch))
    assert repr(ours) == repr(theirs)
    for a, b in zip(ours.parameters(), theirs.parameters(), strict=True):
        assert abs(a).max().item() == pytest.approx(b.abs().max().item(), rel=0.05)


@pytest.mark.peers
def test_indices_of_the_largest_equal_pytorchs():
    import torch

    x = np.round(RANDOM.normal(size=(2, 3, 7, 6)))
    x[0, 0], x[1, 1, 2, 2] = -np.inf, np.nan
    ours, theirs = (
        library.nn.MaxPool2d(3, 2, 1, return_indices=True)(library.tensor(x))[1].tolist()
        for library in (cg, torch)
    )
    assert ours == theirs


@pytest.mark.parametrize("kind", KINDS)
def test_gradcheck_and_compiling(kind):
    for seed in range(3):
        settings, x = random_case(kind, seed)
        layer = build(cg, kind, settings)

        def loss(x, layer=layer):
            return cg.sin(layer(x)).sum()

        assert cg.gradcheck(loss, [x])
        eager, compiled = cg.value_and_grad(loss), cg.compile(cg.value_and_grad(loss))
        for point in (x, -x):
            for a, b in zip(eager(point), compiled(point), strict=True):
                np.testing.assert_allclose(a, b, atol=1e-12)
        assert compiled.eager_calls == 0
        assert layer.float()(cg.tensor(x).float()).dtype == cg.float32


def test_a_plain_kernel_slides_over_a_plain_image_without_being_flipped():
    image, kernel = RANDOM.normal(size=(5, 6)), RANDOM.normal(size=(2, 3))
    np.testing.assert_allclose(F.conv2d(image, kernel), correlate2d(image, kernel, "valid"))
    assert cg.gradcheck(lambda x, k, b: F.conv2d(x, k, b, 2, 1).sin().sum(), [image, kernel, 0.5])


def test_the_transpose_is_the_gradient_of_the_convolution():
    x, w, g = (RANDOM.normal(size=s) for s in [(2, 3, 7, 7), (4, 3, 3, 3), (2, 4, 4, 4)])
    gradient = cg.grad(lambda x: (F.conv2d(x, w, stride=2, padding=1) * g).sum())(x)
    np.testing.assert_allclose(F.conv_transpose2d(g, w, stride=2, padding=1), gradient)


def test_the_first_of_the_largest_gets_the_gradient():
    x = cg.tensor([[0.0, 1.0], [1.0, 1.0]], requires_grad=True)
    F.max_pool2d(x, 2).sum().backward()
    assert x.grad.tolist() == [[0, 1], [0, 0]]


def test_a_batch_taken_in_parts_gives_the_same_numbers(monkeypatch):
    settings = {"in_channels": 4, "out_channels": 6, "kernel_size": 3, "groups": 2}
    x = RANDOM.normal(size=(7, 4, 5, 5))
    whole = output_and_gradients(cg, build(cg, "Conv2d", settings), x)
    monkeypatch.setattr(convolution, "_SCRATCH", 700)
    parts = output_and_gradients(cg, build(cg, "Conv2d", settings), x)
    for a, b in zip(whole, parts, strict=True):
        np.testing.assert_allclose(a, b)


def test_scratch_memory_is_far_below_that_of_all_the_windows():
    x, layer = cg.zeros(600, 1, 28, 28), nn.Conv2d(1, 1, 7, padding=3)
    tracemalloc.start()
    layer(x).sum().backward()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 49 * x.value.nbytes / 3


def test_an_empty_batch():
    model = nn.Sequential(nn.Conv2d(1, 2, 3), nn.MaxPool2d(2), nn.ConvTranspose2d(2, 1, 2))
    out = model(cg.zeros(0, 1, 6, 6))
    out.sum().backward()
    assert out.shape == (0, 1, 3, 3)
    assert not model[0].weight.grad.any()


def test_dropout2d_drops_whole_channels():
    cg.manual_seed(0)
    layer = nn.Dropout2d(0.25)
    channels = layer(cg.ones(40, 50, 2, 3)).data.reshape(2000, 6)
    assert (channels == channels[:, :1]).all()
    assert set(channels.flat) == {0, 1 / 0.75}
    assert channels.mean() == pytest.approx(1, abs=0.05)
    assert layer.eval()(cg.ones(1, 2, 2, 2)).data.all()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: nn.Conv2d(1, 4, 3)(cg.zeros(10, 8, 8)), r"has 10.*unsqueeze\(1\)"),
        (lambda: nn.Conv2d(3, 4, 3)(cg.zeros(2, 8, 8, 3)), r"permute\(0, 3, 1, 2\)"),
        (lambda: nn.Conv2d(1, 4, 3)(cg.zeros(10, 64)), r"shape \(10, 64\).*reshape"),
        (lambda: nn.Conv2d(1, 4, 5)(cg.zeros(1, 1, 4, 4)), "5×5 doesn't fit in an input of 4×4"),
        (lambda: nn.Conv2d(3, 4, 3, groups=2), "must divide"),
        (lambda: nn.Conv2d(1, 1, 3, stride=2, padding="same"), "stride of 1"),
        (lambda: nn.Conv2d(1, 1, (3, 3, 3)), "one for each of 2 axes"),
        (lambda: nn.Conv2d(1, 1, 3, stride=0), "at least 1"),
        (lambda: F.conv2d(cg.zeros(1, 1, 4, 4), cg.zeros(2, 1, 3, 3), cg.zeros(1)), r"\(2,\)"),
        (lambda: nn.ConvTranspose1d(1, 1, 2, output_padding=1)(cg.zeros(1, 3)), "less than"),
        (lambda: nn.MaxPool2d(2, padding=2), "more than half"),
        (lambda: F.pad(cg.zeros(3), (1, 1, 1)), "two widths"),
        (lambda: F.pad(cg.zeros(3), (3, 0), "reflect"), "too wide"),
        (lambda: nn.Upsample(scale_factor=2, mode="bicubic"), "lacks.*nearest"),
        (lambda: nn.Unflatten(1, (3, 3))(cg.zeros(2, 8)), "can't be split"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


def test_a_small_cnn_reads_digits():
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(X))
    X, y = (X[order] / 16).reshape(-1, 1, 8, 8).astype(np.float32), y[order]
    cg.manual_seed(0)
    model = nn.Sequential(
        *(nn.Conv2d(1, 16, 3, padding=1), nn.ReLU(), nn.Conv2d(16, 32, 3), nn.ReLU()),
        *(nn.MaxPool2d(2), nn.Flatten(), nn.Dropout(0.25), nn.Linear(288, 10)),
    ).float()
    optimizer = cg.optim.Adam(model.parameters(), lr=0.01)
    decay = cg.optim.lr_scheduler.PolynomialLR(optimizer, total_iters=10)
    settings = {"epochs": 10, "batch_size": 32, "callback": lambda _: decay.step()}
    cg.fit(model, X[450:], y[450:], F.cross_entropy, optimizer, **settings)
    assert (model.eval()(X[:450]).argmax(1).data == y[:450]).mean() >= 0.98


def test_lazy_layers_fill_themselves_in_a_compiled_step():
    x, losses = RANDOM.normal(size=(3, 4, 5, 5)), []
    for first in (lambda: nn.LazyConv2d(6, 3, groups=2), lambda: nn.Conv2d(4, 6, 3, groups=2)):
        cg.manual_seed(0)
        model = nn.Sequential(first(), nn.Flatten(), nn.LazyLinear(1))
        optimizer = cg.optim.SGD(model.parameters(), lr=0.01)
        step = cg.compile(lambda x, model=model: model(x).square().mean(), optimizer)
        losses.append([step(x).item() for _ in range(4)])
        assert step.eager_calls == 1
    np.testing.assert_allclose(*losses)
    assert losses[0][-1] < losses[0][0]


def test_plain_matrices_take_a_bias_with_one_entry():
    bias = cg.ones(1, requires_grad=True)
    F.conv2d(cg.ones(3, 3), cg.ones(2, 2), bias).sum().backward()
    assert bias.grad.tolist() == [4]
