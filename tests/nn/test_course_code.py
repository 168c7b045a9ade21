"""Hooks, lazy layers, containers and the smaller helpers, as course code uses them."""

import copy
import pickle
from collections import OrderedDict

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F

X = np.random.default_rng(0).normal(size=(4, 3))


class Scaled(nn.Module):
    def forward(self, x, by=1.0):
        return by * x


def hooked(library):
    class Scaled(library.nn.Module):
        def forward(self, x, by=1.0):
            return by * x

    module, x = Scaled(), library.ones(())
    plus = module.register_forward_hook(lambda m, args, out: out + args[0])
    module.register_forward_hook(lambda m, args, out: 10 * out, prepend=True)
    module.register_forward_pre_hook(lambda m, args: args[0] + 1)
    with module.register_forward_pre_hook(lambda m, a, kw: (a, {"by": 3.0}), with_kwargs=True):
        seen = [module(x), module.forward(x)]
    plus.remove()
    return [y.item() for y in [*seen, module(x)]]


def test_hooks_run_in_order_until_they_are_removed():
    assert hooked(cg) == [62, 1, 20]


@pytest.mark.parametrize("module", [Scaled(), nn.Flatten()])
def test_a_compiled_function_notices_hooks(module):
    model, factor, seen = nn.Sequential(module), [2.0], []
    f = cg.compile(lambda x: model(x).sum())
    x = cg.ones(2, 2)
    assert f(x).item() == 4
    with module.register_forward_hook(lambda m, args, out: factor[0] * out):
        assert f(x).item() == 8
        factor[0] = 3.0
        assert f(x).item() == 12
    assert f(x).item() == 4
    logger = module.register_forward_hook(lambda m, args, out: seen.append(out))
    with logger, pytest.raises(cg.CompileError, match=r"hook on .* returns nothing"):
        f(x)


def test_a_lazy_layer_is_trained_by_an_optimizer_from_before_its_first_call():
    cg.manual_seed(0)
    expected = nn.Linear(3, 2, device="cpu").float().weight.value
    cg.manual_seed(0)
    layer = pickle.loads(pickle.dumps(nn.LazyLinear(2, device="cpu").float()))
    optimizer = cg.optim.Adam(layer.parameters(), lr=0.5)
    assert repr(layer) == "LazyLinear(in_features=0, out_features=2, bias=True)"
    for fill in (nn.init.zeros_, nn.init.xavier_normal_, lambda w: w.data):
        with pytest.raises(ValueError, match="one batch first"):
            fill(layer.weight)
    layer(cg.ones(3).float()).sum().backward()
    optimizer.step()
    assert (type(layer), layer.weight.dtype) == (nn.Linear, cg.float32)
    np.testing.assert_allclose(layer.weight.value, expected - 0.5, atol=1e-6)


def test_a_lazy_layer_loads_weights_or_stays_lazy():
    saved, model = nn.Sequential(nn.Linear(3, 2)).state_dict(), nn.Sequential(nn.LazyLinear(2))
    with pytest.raises(RuntimeError, match="unchanged"):
        model.load_state_dict(saved | {"extra": 1})
    assert copy.deepcopy(model)(cg.ones(7)).shape == (2,)
    assert cg.compile(copy.deepcopy(model))(cg.ones(7)).shape == (2,)
    model.load_state_dict(saved)
    assert model[0].in_features == 3
    assert model[0].weight.tolist() == saved["0.weight"].tolist()


def names(library):
    nn = library.nn
    model = nn.Module()
    model.heads = nn.ModuleDict({"b": nn.Linear(1, 1, False), "a": nn.ReLU()})
    model.row = nn.ParameterList([library.zeros(1)]).append(nn.Parameter(library.ones(2)))
    model.table = nn.ParameterDict({"w": nn.Parameter(library.ones(1))})
    named = nn.Sequential(OrderedDict(f=nn.Tanh(), g=nn.Linear(1, 1, False)))
    model._modules["both"] = (named[1:] + named).insert(0, nn.ReLU())
    del model.both[2]
    model.register_parameter("own", nn.Parameter(library.ones(1)))
    model.register_parameter("none", None)
    model.register_buffer("count", library.tensor(3))
    model.register_buffer("mask", library.ones(1), persistent=False)
    model.register_buffer("empty", None)
    assert model.get_submodule("heads.b") is model.heads.b is model.heads["b"]
    assert model.get_parameter("row.1") is model.row[-1]
    return [
        list(model.state_dict()),
        [name for name, _ in model.named_parameters("net", recurse=False)],
        [name for name, _ in model.named_buffers()],
        [*model._modules, *model.heads],
    ]


def test_containers_name_their_entries():
    saved = "own count heads.b.weight row.0 row.1 table.w both.1.weight both.2.weight"
    expected = [saved, "net.own", "count mask", "heads row table both b a"]
    assert names(cg) == [line.split() for line in expected]


def test_an_entry_of_a_parameter_list_is_put_back_after_a_derivative():
    row = nn.ParameterList([cg.ones(())])
    weight = row[0]

    def f(w):
        row[0] = w
        return row[0] ** 3

    assert cg.grad(cg.grad(f))(cg.tensor(2.0)).item() == 12
    assert row[0] is weight


def test_an_integer_buffer_survives_saving_and_conversion(tmp_path):
    a, b = nn.Module(), nn.Module()
    a.register_buffer("count", cg.tensor(2**60 + 1))
    b.register_buffer("count", cg.tensor(0))
    cg.save(a.float().state_dict(), tmp_path / "a.npz")
    b.load_state_dict(cg.load(tmp_path / "a.npz"))
    assert b.count.item() == 2**60 + 1


def test_devices():
    layer = nn.Linear(1, 1)
    assert layer.to(device="cpu").to("cpu", cg.float32).weight.dtype == cg.float32
    assert layer.to(dtype=cg.float64).weight.dtype == cg.float64
    for mistake in (layer.cuda, lambda: layer.to(0), lambda: nn.Embedding(1, 1, device="cuda")):
        with pytest.raises((ValueError, RuntimeError), match="only on the CPU"):
            mistake()


def numbers(library):
    nn, F, x = library.nn, library.nn.functional, library.tensor(X, requires_grad=True)
    p = library.tensor(np.array([[0, 0.25, 0.75]] * 4))
    layer = nn.Embedding.from_pretrained(library.tensor(X), freeze=False, padding_idx=-1)
    losses = [
        nn.HuberLoss(delta=0.5)(x, p),
        nn.KLDivLoss(reduction="batchmean")(x.log_softmax(1), p),
        F.kl_div(x, p, reduction="sum", log_target=True),
        (layer(library.tensor([0, 3, 3])) ** 2).sum(),
    ]
    sum(losses).backward()
    nn.utils.clip_grad_value_([x], 1.5)
    vector = nn.utils.parameters_to_vector([x, layer.weight])
    return [np.array(y.tolist()) for y in (*losses, x.grad, layer.weight.grad, vector)]


def test_losses_padding_and_clipping_follow_their_formulas():
    huber, divergence, _, _, clipped, to_table, vector = numbers(cg)
    p, log_q = np.array([0.25, 0.75]), cg.log_softmax(X)[:, 1:]
    error = abs(X - [0, *p])
    assert huber == pytest.approx(np.where(error < 0.5, error**2 / 2, (error - 0.25) / 2).mean())
    assert divergence == pytest.approx((p * (np.log(p) - log_q)).sum() / 4)
    assert abs(clipped).max() == 1.5
    assert to_table.tolist() == (2 * X * [[1], [0], [0], [0]]).tolist()
    pair = [cg.zeros(4, 3), cg.zeros(12)]
    nn.utils.vector_to_parameters(vector, pair)
    assert pair[0].tolist() == X.tolist()
    assert nn.Embedding(3, 2, 1).weight[1].tolist() == [0, 0]


@pytest.mark.parametrize("loss", [F.huber_loss, F.kl_div])
def test_new_losses_are_checked_and_compiled(loss):
    x, p = cg.tensor(X), cg.softmax(cg.tensor(X))
    cg.gradcheck(loss, [x, p], order=2)
    assert cg.compile(loss)(x, p).item() == pytest.approx(loss(x, p).item())
    assert loss(x.float(), p.float()).dtype == cg.float32
    assert loss([cg.Value(X[0, 0])], [0.5]).data == pytest.approx(loss(x[0, :1], [0.5]).item())


def test_a_compiled_embedding_leaves_its_padding_alone():
    layer = nn.Embedding(3, 2, padding_idx=0)
    before = layer.weight.value
    step = cg.compile(lambda i: layer(i).sum(), cg.optim.SGD(layer.parameters(), lr=1.0))
    step(cg.tensor([0, 1]))
    step(cg.tensor([2, 0]))
    np.testing.assert_allclose(before - layer.weight.value, [[0, 0], [1, 1], [1, 1]])


def test_starting_values():
    cg.manual_seed(0)
    w = nn.init.orthogonal_(cg.zeros(3, 2, 4), 2).value.reshape(3, 8)
    np.testing.assert_allclose(w @ w.T, 4 * np.eye(3), atol=1e-12)
    cut = nn.init.trunc_normal_(cg.zeros(20_000), a=0, b=9).value
    assert cut.min() >= 0
    assert cut.mean() == pytest.approx((2 / np.pi) ** 0.5, rel=0.02)
    assert nn.init.eye_(cg.ones(2, 3)).tolist() == np.eye(2, 3).tolist()


def with_own_optimizer(library):
    class Momentum(library.optim.Optimizer):
        def __init__(self, params, lr):
            super().__init__(params, {"lr": lr})

        @library.no_grad()
        def step(self):
            for group in self.param_groups:
                for p in group["params"]:
                    state = self.state[p]
                    if len(state) == 0:
                        state["step"], state["v"] = 0, library.zeros_like(p)
                    state["step"] += 1
                    state["v"] = 0.5 * state["v"] + p.grad
                    p -= group["lr"] * state["v"]

    w = library.ones(1, requires_grad=True)
    optimizer = Momentum([w], 0.25)
    for _ in range(2):
        optimizer.zero_grad()
        w.sum().backward()
        optimizer.step()
        optimizer.load_state_dict(optimizer.state_dict())
    state = optimizer.state[w]
    return w.item(), type(state["step"]), isinstance(state["v"], library.Tensor)


def test_an_optimizer_with_a_step_of_its_own():
    assert with_own_optimizer(cg) == (0.375, int, True)


@pytest.mark.peers
@pytest.mark.parametrize("program", [hooked, names, numbers, with_own_optimizer])
def test_pytorch_does_the_same(program):
    import torch

    for ours, theirs in zip(program(cg), program(torch), strict=True):
        assert ours == (pytest.approx(theirs, rel=1e-9) if program is numbers else theirs)


@pytest.mark.parametrize("affine", [True, False])
def test_lazy_batch_normalisation_equals_the_ordinary_kind(affine):
    x, plain = cg.tensor(X).reshape(2, 3, 2, 1), nn.BatchNorm2d(3, affine=affine)
    called, loaded = (nn.LazyBatchNorm2d(affine=affine) for _ in "ab")
    assert called(x).tolist() == plain(x).tolist()
    loaded.load_state_dict(called.state_dict())
    assert (repr(loaded), loaded.num_batches_tracked.item()) == (repr(plain), 1)
    assert loaded.eval()(x).tolist() == plain.eval()(x).tolist()
