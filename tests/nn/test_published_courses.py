"""Calls that published PyTorch courses make, beyond the first lessons."""

import subprocess
import sys

import numpy as np
import pytest

import chalkgrad as cg
import chalkgrad.nn.functional as F
from chalkgrad import nn
from chalkgrad.utils.data import DataLoader, RandomSampler

TRIPLET = np.random.default_rng(0).normal(size=(3, 5, 4))
IMAGES = np.random.default_rng(1).normal(size=(2, 8, 2, 3))


def test_a_sampler_without_end_draws_only_what_is_used():
    data = list(range(5))
    for replacement in (True, False):
        sampler = RandomSampler(data, replacement, num_samples=10**15)
        assert set(next(iter(DataLoader(data, 200, sampler=sampler))).tolist()) == set(data)
        assert len(list(RandomSampler(range(999), replacement, num_samples=70_001))) == 70_001


@pytest.mark.parametrize("function", [F.relu, F.silu, F.leaky_relu, F.elu])
def test_inplace_overwrites_the_input_and_keeps_the_gradient(function):
    x = cg.tensor([-1.0, 2.0], requires_grad=True)
    h = 3 * x
    assert function(h, inplace=False) is not h
    assert h.tolist() == [-3, 6]
    assert function(h, inplace=True) is h
    assert h.tolist() == function(3 * x).tolist()
    h.sum().backward()
    assert x.grad.tolist() == cg.grad(lambda x: function(3 * x).sum())(x).tolist()
    with pytest.raises(RuntimeError):
        function(x, inplace=True)
    assert function(cg.Value(-1.0), inplace=True).data == function(cg.Value(-1.0)).data


@pytest.mark.parametrize("swap", [False, True])
def test_the_triplet_loss_follows_its_formula(swap):
    a, p, n = TRIPLET
    near, far, other = (np.linalg.norm(x + 1e-6, axis=-1) for x in (a - p, a - n, p - n))
    expected = np.maximum(near - (np.minimum(far, other) if swap else far) + 0.5, 0)
    assert np.allclose(F.pairwise_distance(a, p).tolist(), near)
    loss = nn.TripletMarginLoss(0.5, swap=swap, reduction="none")
    assert np.allclose(loss(a, p, n).tolist(), expected)
    with pytest.raises(ValueError, match="same number of axes"):
        loss(a, p, n[0])


def test_pixel_shuffle_lays_channels_out_in_blocks():
    out = np.array(nn.PixelShuffle(2)(IMAGES).tolist())
    for row, column in np.ndindex(2, 2):
        assert np.array_equal(out[..., row::2, column::2], IMAGES[:, 2 * row + column :: 4])
    with pytest.raises(ValueError, match="multiple of 9"):
        F.pixel_shuffle(IMAGES, 3)


@pytest.mark.parametrize(
    ("function", "numbers"),
    [
        (lambda x: F.triplet_margin_loss(x[0], x[1], x[2], swap=True), TRIPLET),
        (lambda x: (F.pixel_shuffle(x, 2)[..., :3] ** 3).sum(), IMAGES),
        (lambda x: (F.relu(2 * x, inplace=True) ** 3).sum(), TRIPLET),
    ],
)
def test_they_compile_and_differentiate_twice_and_keep_float32(function, numbers):
    x = cg.tensor(numbers, requires_grad=True)
    cg.gradcheck(cg.grad(function), x)
    assert np.allclose(cg.compile(cg.grad(function))(x).tolist(), cg.grad(function)(x).tolist())
    assert function(x.float()).dtype == cg.float32


def test_a_loop_written_for_gpus_takes_the_plain_step():
    from chalkgrad.cuda.amp import GradScaler, autocast
    from chalkgrad.nn.parallel import DataParallel

    model = DataParallel(nn.Linear(1, 1, bias=False))
    assert list(model.state_dict()) == ["module.weight"]
    before = model.module.weight.item()
    optimizer, scaler = cg.optim.SGD(model.parameters(), lr=0.5), GradScaler()
    with autocast():
        loss = autocast()(model.forward)(cg.tensor([[2.0]])).sum()
    scaler.scale(loss).backward()
    scaler.unscale_(optimizer)
    scaler.step(optimizer)
    scaler.update()
    assert model.module.weight.item() == pytest.approx(before - 1)
    with pytest.raises(ValueError, match="only on the CPU"):
        DataParallel(model, [0, 1])


def test_functional_holds_the_same_functions():
    from chalkgrad.functional import einsum

    assert einsum is cg.einsum


def test_importing_nn_leaves_slow_modules_for_their_first_use():
    code = (
        "import sys, numpy; before = set(sys.modules); from chalkgrad import nn;"
        " print({'numpy.random', 'statistics', 'difflib'} & (set(sys.modules) - before))"
    )
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "set()\n"


@pytest.mark.peers
def test_they_agree_with_pytorch():
    torch = pytest.importorskip("torch")
    results = []
    for lib in (cg, torch):
        f, (a, p, n) = lib.nn.functional, map(lib.tensor, TRIPLET)
        outputs = (
            f.pairwise_distance(a, p[0], 1, 0.1, True),
            f.triplet_margin_loss(a, p, n, 2.0, 3, 0.1, True, reduction="sum"),
            f.pixel_shuffle(lib.tensor(IMAGES), 2),
        )
        results.append([x.tolist() for x in outputs])
    for ours, theirs in zip(*results, strict=True):
        np.testing.assert_allclose(ours, theirs)
