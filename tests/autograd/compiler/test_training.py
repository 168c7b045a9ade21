"""A compiled training step leaves the model and the optimizer just as an eager one does."""

import copy
import tracemalloc

import numpy as np
import pytest
from replays import assert_equal

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F

OPTIMIZERS = {
    "SGD": lambda p: cg.optim.SGD(p, 0.1),
    "momentum": lambda p: cg.optim.SGD(p, 0.1, 0.9, dampening=0.2, weight_decay=0.01),
    "Nesterov": lambda p: cg.optim.SGD(p, 0.1, 0.9, nesterov=True),
    "Adagrad": lambda p: cg.optim.Adagrad(p, 0.1, lr_decay=0.1),
    "RMSprop": lambda p: cg.optim.RMSprop(p, 0.01, momentum=0.5, centered=True),
    "Adam": lambda p: cg.optim.Adam(p, 0.01, amsgrad=True),
    "AdamW": lambda p: cg.optim.AdamW(p, 0.01, maximize=True),
    "groups": lambda p: cg.optim.Adam([{"params": p[:2], "lr": 0.1}, {"params": p[2:]}]),
}


def network(activation=None, outputs=3):
    return nn.Sequential(nn.Linear(2, 5), activation or nn.Tanh(), nn.Linear(5, outputs))


def scalar_network(activation="tanh", outputs=3):
    return nn.MLP(2, [4, outputs], activation=activation)


def batch(seed, size=6):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(size, 2)), rng.integers(3, size=size)


def classify(model, X, y):
    return F.cross_entropy(model(X), y)


class Twins:
    """Two equal models, of which one is trained by a compiled step and one eagerly."""

    def __init__(self, make=network, loss=classify, optimizer=OPTIMIZERS["Adam"]):
        cg.manual_seed(0)
        model = make()
        self.models, self.loss = [model, copy.deepcopy(model)], loss
        self.optimizers = [optimizer(model.parameters()) for model in self.models]
        self.step = cg.compile(lambda *args: loss(model, *args), self.optimizers[0])
        self.steps_taken = 0

    def eager(self, which, *args):
        self.optimizers[which].zero_grad()
        loss = self.loss(self.models[which], *args)
        loss.backward()
        self.optimizers[which].step()
        return loss.detach()

    def train(self, steps=3, data=batch):
        for _ in range(steps):
            self.steps_taken += 1
            args = data(self.steps_taken)
            cg.manual_seed(self.steps_taken)
            loss = self.step(*args)
            cg.manual_seed(self.steps_taken)
            assert_equal(loss, self.eager(1, *args))
            assert loss.is_leaf and not loss.requires_grad
            self.assert_equal()
        return self

    def assert_equal(self):
        for p, q in zip(*[model.parameters() for model in self.models], strict=True):
            assert_equal(p, q, 1e-10)
            assert p.has_grad == q.has_grad
            if p.has_grad:
                assert_equal(p.grad, q.grad, 1e-10)
            ours, eager = self.optimizers[0].state.get(p, {}), self.optimizers[1].state.get(q, {})
            assert ours.keys() == eager.keys()
            assert_equal(ours, eager, 1e-10)

    def assert_replayed(self, recordings=1):
        assert (self.step.recordings, self.step.eager_calls) == (recordings, 0)

    def each(self, change):
        for model, optimizer in zip(self.models, self.optimizers, strict=True):
            change(model, optimizer)
        return self


@pytest.mark.parametrize("make", [network, scalar_network])
@pytest.mark.parametrize("optimizer", OPTIMIZERS.values(), ids=OPTIMIZERS)
def test_each_optimizer(optimizer, make):
    Twins(make, optimizer=optimizer).train(4).assert_replayed()


@pytest.mark.parametrize("optimizer", ["SGD", "momentum", "Adam"])
def test_float32(optimizer):
    def data(seed):
        X, y = batch(seed)
        return cg.tensor(X, cg.float32), cg.tensor(y)

    twins = Twins(lambda: network().float(), optimizer=OPTIMIZERS[optimizer])
    twins.train(data=data).assert_replayed()


LAYERS = [
    *[nn.ReLU(), nn.Sigmoid(), nn.Step(), nn.Softplus(), nn.SiLU(), nn.LeakyReLU(), nn.ELU()],
    *[nn.Identity(), nn.Softmax(), nn.LogSoftmax(), nn.Flatten(), nn.Dropout(0.3), cg.sin],
]


@pytest.mark.parametrize("layer", LAYERS, ids=repr)
def test_each_layer(layer):
    Twins(lambda: network(layer)).train().assert_replayed()


def test_feature_maps():
    def make():
        radius = cg.features.FeatureMap(lambda x: [x[0], x[0] ** 2 + x[1] ** 2])
        return nn.Sequential(radius, cg.features.Polynomial(2), nn.Linear(6, 3))

    Twins(make).train().assert_replayed()


SINGLE_OUTPUT_LOSSES = {
    "mse": F.mse_loss,
    "l1": F.l1_loss,
    "smooth l1": F.smooth_l1_loss,
    "hinge": lambda z, y: F.hinge_loss(z, 2 * y - 1),
    "logits": F.binary_cross_entropy_with_logits,
    "pos_weight": lambda z, y: F.binary_cross_entropy_with_logits(z, y, pos_weight=2.0),
    "sigmoid": lambda z, y: F.binary_cross_entropy(cg.sigmoid(z), y),
    "probabilities": lambda z, y: F.binary_cross_entropy(0.5 + 0.4 * cg.tanh(z), y),
}
CLASS_LOSSES = {
    "sum": lambda z, y: F.cross_entropy(z, y, reduction="sum"),
    "weighted": lambda z, y: F.cross_entropy(z, y, [1.0, 2.0, 0.5], ignore_index=1),
    "smoothed": lambda z, y: F.cross_entropy(z, y, label_smoothing=0.1),
    "probabilities": lambda z, y: F.cross_entropy(z, 0.7 * F.one_hot(y, 3) + 0.1),
    "float labels": lambda z, y: F.cross_entropy(z, 1.0 * y),
    "nll": lambda z, y: F.nll_loss(cg.log_softmax(z), y),
    "by hand": lambda z, y: -cg.log(cg.softmax(z))[np.arange(6), y].mean(),
}


@pytest.mark.parametrize("loss", SINGLE_OUTPUT_LOSSES.values(), ids=SINGLE_OUTPUT_LOSSES)
def test_each_loss_of_one_output(loss):
    def of_tensors(model, X, y):
        return loss(model(X).squeeze(-1), y % 2)

    def of_values(model, X, y):
        return sum(loss(model(row), label % 2) for row, label in zip(X, y, strict=True))

    Twins(lambda: network(outputs=1), of_tensors).train().assert_replayed()
    Twins(lambda: scalar_network(outputs=1), of_values).train().assert_replayed()


@pytest.mark.parametrize("loss", CLASS_LOSSES.values(), ids=CLASS_LOSSES)
def test_each_loss_of_classes(loss):
    Twins(loss=lambda model, X, y: loss(model(X), y)).train().assert_replayed()


@pytest.mark.parametrize("make", [network, scalar_network])
@pytest.mark.parametrize("form", [cg.tensor, np.ndarray.tolist])
def test_data_as_tensors_and_as_lists(form, make):
    Twins(make).train(data=lambda seed: [form(x) for x in batch(seed)]).assert_replayed()


@pytest.mark.parametrize("make", [network, scalar_network])
def test_changes_between_steps_take_effect(make):
    twins = Twins(make).train()
    weights, state = twins.models[1].state_dict(), twins.optimizers[1].state_dict()
    weights = copy.deepcopy(weights)

    def halve(model, optimizer):
        model.parameters()[0].data *= 0.5

    twins.each(halve).train()
    twins.each(lambda model, optimizer: optimizer.param_groups[0].update(lr=0.3)).train()
    twins.each(lambda model, optimizer: model.load_state_dict(weights)).train()
    twins.assert_replayed()
    twins.each(lambda model, optimizer: optimizer.load_state_dict(state)).train()
    twins.each(lambda model, optimizer: optimizer.param_groups[0].update(eps=0.1)).train()
    twins.each(lambda model, _: setattr(model.parameters()[1], "requires_grad", False)).train()
    twins.each(lambda model, optimizer: optimizer.state.clear()).train()
    twins.each(lambda model, optimizer: optimizer.state[model.parameters()[0]].clear()).train()
    twins.assert_replayed(recordings=6)


def test_changes_to_the_model_take_effect():
    twins = Twins(lambda: network(nn.Dropout(0.5))).train()
    for _ in range(2):
        twins.each(lambda model, _: model.eval()).train()
        twins.each(lambda model, _: model.train()).train()
    twins.assert_replayed(recordings=2)
    twins.each(lambda model, _: setattr(model[1], "p", 0.1)).train()
    twins.each(lambda model, _: model.append(nn.Tanh())).train()
    twins.assert_replayed(recordings=4)


def test_a_module_of_one_s_own():
    class Residual(nn.Module):
        def __init__(self):
            self.blocks, self.out = [nn.Linear(2, 2), nn.Linear(2, 2)], nn.Linear(2, 3)
            self.gain, self.unused, self.scale, self.notes = Value(0.5), nn.Linear(1, 1), 1.0, []

        def forward(self, x):
            for block in self.blocks * 2:
                x = x + self.gain * cg.tanh(block(x))
            return self.out(x) * self.scale

    twins = Twins(Residual).train().each(lambda model, _: model.notes.append("a note")).train()
    twins.assert_replayed()
    twins.each(lambda model, _: setattr(model, "scale", 2.0)).train().assert_replayed(2)


def test_dropout_draws_fresh_masks():
    model = network(nn.Dropout(0.5))
    step = cg.compile(lambda X, y: classify(model, X, y), cg.optim.SGD(model.parameters(), 0.0))
    assert len({step(*batch(0)).item() for _ in range(5)}) == 5


@pytest.mark.parametrize("make", [network, scalar_network])
def test_eager_steps_and_other_batch_sizes_can_come_in_between(make):
    twins = Twins(make)
    for seed in range(3):
        twins.train(seed).train(1, data=lambda seed: batch(seed, size=2))
        assert_equal(twins.eager(0, *batch(seed)), twins.eager(1, *batch(seed)))
    twins.assert_replayed(recordings=2)


def test_nothing_taken_from_an_earlier_step_is_overwritten():
    twins = Twins().train()
    weight, optimizer = twins.models[0][0].weight, twins.optimizers[0]
    takers = [
        lambda: twins.step(*batch(0)).value,
        lambda: weight.value,
        lambda: weight.data,
        lambda: weight.grad,
        lambda: weight.T.detach()[1:].value,
        lambda: (weight * weight).operands[0],
        lambda: optimizer.state[weight]["exp_avg"][0],
    ]
    for take in takers:
        twins.step(*batch(0))
        taken = take()
        before = taken.copy()
        for seed in range(4):
            twins.step(*batch(seed))
        np.testing.assert_array_equal(taken, before)


def test_a_compiled_evaluation_sees_the_compiled_training():
    twins = Twins()
    predict, X = cg.compile(twins.models[0]), cg.tensor(batch(0)[0])
    for _ in range(3):
        twins.train(2)
        assert_equal(predict(X), twins.models[1](X))
    assert predict.recordings == 1


@pytest.mark.parametrize("make", [network, scalar_network])
@pytest.mark.parametrize("bad", [-1, 3, 2**40, 1.5])
def test_a_bad_label_raises_and_changes_nothing(bad, make):
    def data(seed):
        X, y = batch(seed)
        return X, y.astype(type(bad))

    twins = Twins(make).train(data=data)
    X, y = data(0)
    y[2] = bad
    with pytest.raises(ValueError) as eager:
        twins.loss(twins.models[1], X, y)
    with pytest.raises(ValueError) as compiled:
        twins.step(X, y)
    assert str(compiled.value) == str(eager.value)
    twins.assert_equal()
    twins.train(data=data)


def test_a_bad_target_raises():
    def loss(model, X, y):
        return F.binary_cross_entropy_with_logits(model(X)[:, 0], y)

    twins, X = Twins(loss=loss), batch(0)[0]
    twins.step(X, np.full(6, 0.5))
    with pytest.raises(ValueError, match=r"not 1\.5"):
        twins.step(X, np.full(6, 1.5))


def test_a_loss_or_gradient_that_is_not_finite_warns_as_it_does_eagerly():
    w = cg.tensor([1.0], requires_grad=True)
    step = cg.compile(lambda x: cg.sqrt(w + x).sum(), cg.optim.SGD([w], 0.0))
    step(3.0)
    with (
        pytest.warns(RuntimeWarning, match="gradient is not finite at sqrt"),
        np.errstate(all="ignore"),
    ):
        step(-1.0)
    w.data = [1.0]
    with pytest.warns(RuntimeWarning) as caught:
        assert np.isnan(step(-2.0).item())
    assert any("first op to go non-finite was sqrt" in str(x.message) for x in caught)


def test_leaves_that_the_optimizer_does_not_train_add_up_their_gradients():
    w, other, scale = cg.tensor([2.0], requires_grad=True), cg.ones(1, requires_grad=True), Value(1)
    step = cg.compile(lambda x: (w * other * scale * x).sum(), cg.optim.SGD([w], 1.0))
    first, second = Value(1.0), Value(3.0)
    step(first)
    step.repeat(2, second)
    assert (other.grad.tolist(), scale.grad) == ([2 + 3 - 6], 2 + 3 - 6)
    assert (first.grad, second.grad, w.item(), step.recordings) == (2, 1 - 2, -5, 1)


def test_fit_gives_the_same_history():
    X, y = cg.datasets.moons(50, seed=0)
    for make in (lambda: network(nn.Dropout(0.2)), scalar_network):
        histories = []
        for is_compiled in (False, True):
            cg.manual_seed(0)
            settings = {"epochs": 3, "batch_size": 16, "validation": 0.2, "compile": is_compiled}
            histories.append(cg.fit(make(), X, y, F.cross_entropy, **settings))
        assert_equal(*[[history.loss, history.val_loss] for history in histories], 1e-9)


def test_more_results_can_follow_the_loss():
    w = cg.tensor([2.0], requires_grad=True)
    step = cg.compile(lambda x: ((w * x).sum(), {"w": w}), cg.optim.SGD([w], 1.0))
    assert [step(3.0)[1]["w"].item() for _ in range(3)] == [2, -1, -4]


def test_parameters_can_be_arguments():
    a, b = Value(1.0), Value(2.0)
    step = cg.compile(lambda p, k: k * p * p, cg.optim.SGD([a, b], 0.25))
    step(Value(5.0), 1.0), step(a, 1.0), step(b, 2.0)
    assert (a.data, b.data) == (0.5, 0.0)


def test_steps_that_cannot_be_compiled():
    w = cg.tensor([1.0, 2.0], requires_grad=True)
    optimizer, doubled = cg.optim.SGD([w], 0.1), 2 * w

    class Clipped(cg.optim.SGD):
        def step(self):
            super().step()

    for function, error, message in [
        (lambda: doubled.sum(), cg.CompileError, "computed outside it"),
        (lambda: w * w, RuntimeError, r"has shape \(2,\)"),
        (lambda: w.detach().sum(), RuntimeError, "needs no gradient"),
        (lambda: 1.0, TypeError, "must return the loss"),
    ]:
        with pytest.raises(error, match=message):
            cg.compile(function, optimizer)()
    with pytest.raises(cg.CompileError, match="computed outside it"):
        cg.compile(cg.sum, optimizer)(doubled)
    with pytest.raises(cg.CompileError, match=r"step\(\) of its own"):
        cg.compile(lambda: w.sum(), Clipped([w]))
    assert w.tolist() == [1, 2]


def test_an_optimizer_of_one_s_own():
    class Sign(cg.optim.Optimizer):
        size = 1.0

        def update(self, p, g, state, settings):
            return p - settings["lr"] * self.size * cg.sign(g), {}

    twins = Twins(optimizer=lambda p: Sign(p, {"lr": 0.1})).train()
    twins.each(lambda _, optimizer: setattr(optimizer, "size", 0.5)).train().assert_replayed(2)


@pytest.mark.parametrize("steps", [0, 1, 2, 3, 70])
@pytest.mark.parametrize("make", [network, scalar_network, lambda: network(nn.Dropout(0.0001))])
def test_repeat_is_a_loop_of_calls(make, steps):
    twins = Twins(make).train(1)
    cg.manual_seed(0)
    losses = twins.step.repeat(steps, *batch(0))
    cg.manual_seed(0)
    assert_equal(losses, np.array([twins.eager(1, *batch(0)).item() for _ in range(steps)]))
    twins.assert_equal()
    twins.train().assert_replayed()


def test_repeat_stops_at_the_step_that_goes_wrong():
    for w in (Value(0.0), cg.tensor(0.0, requires_grad=True)):
        scores = cg.zeros(1, 40)
        step = cg.compile(
            lambda w=w, scores=scores: F.cross_entropy(scores, cg.stack([w.detach()])) - w,
            cg.optim.SGD([w], 1.0),
        )
        with pytest.raises(ValueError, match="class label 40"):
            step.repeat(100)
        assert w.item() == 40


def test_memory_stays_flat():
    twins, args = Twins(), batch(0)
    twins.step(*args)
    tracemalloc.start()
    for _ in range(3000):
        twins.step(*args)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 20_000


def test_printing_shows_the_program():
    model = nn.Sequential(nn.Linear(2, 3), nn.ReLU())
    step = cg.compile(lambda X: model(X).sum(), cg.optim.SGD(model.parameters(), 0.1))
    assert "call it once" in str(step)
    step(cg.ones(4, 2))
    for part in [
        "X @ model.0.weight.T",
        " + model.0.bias",
        "relu(",
        "lr * ",
        "model.0.weight - ",
        "[4, 3]",
    ]:
        assert part in str(step)

    a, b = Value(2.0, label="a"), Value(1.0, label="b")
    step = cg.compile(lambda: cg.tanh(a - b), cg.optim.SGD([a, b], 0.1))
    step()
    for part in ["= a - b\n", "= tanh(v[", "a ← v[", "b.grad ← v["]:
        assert part in str(step)


def test_repeat_takes_keywords_and_checks_its_count():
    w = cg.tensor([3.0], requires_grad=True)
    step = cg.compile(lambda target: ((w - target) ** 2).sum(), cg.optim.SGD([w], lr=0.25))
    assert step.repeat(3, target=1.0).tolist() == [4, 1, 0.25]
    for count in (-1, 1e3, cg.ones(2)):
        with pytest.raises(TypeError, match="whole number of steps first"):
            step.repeat(count, 1.0)
