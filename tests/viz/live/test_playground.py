"""The playground's numbers are the library's, and its pictures say what the model does."""

import json
import pickle
import random
import re
import subprocess
import sys
import threading
from base64 import b64decode
from copy import deepcopy

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F
from chalkgrad.viz.live.page import collecting
from chalkgrad.viz.live.playground.loss_panel import LossPanel
from chalkgrad.viz.live.playground.sandbox import ACTIVATIONS, DATA_SETS
from chalkgrad.viz.live.playground.settings import OPTIMIZERS

X, y = cg.datasets.moons(80, seed=1)
X3, y3 = cg.datasets.blobs(60, seed=1)


@pytest.fixture(autouse=True)
def seeded():
    cg.manual_seed(0)


def net(*after, inputs=2, outputs=1):
    return nn.Sequential(nn.Linear(inputs, 5), nn.Tanh(), nn.Linear(5, outputs), *after)


def weights(model):
    return np.hstack([np.ravel(p.value) for p in model.parameters()])


def ask(page, do="look", **more):
    """An answer as the view gets it."""
    return json.loads(json.dumps(page.answer({"do": do, **more}), allow_nan=False))


def numbers_in(path):
    return np.array(re.findall(r"-?\d+", path), float).reshape(-1, 2)


def inputs_at(places, data):
    """The inputs at places in the data panel, going by the axes' own labels."""
    columns = []
    for along, ticks in ((places[:, 0], data["x"]), (1000 - places[:, 1], data["y"])):
        at, values = zip(*((at, float(text.replace("−", "-"))) for at, text in ticks), strict=True)
        columns.append(np.polyval(np.polyfit(at, values, 1), along))
    return np.column_stack(columns)


@pytest.mark.parametrize("batch_size", [None, 16])
@pytest.mark.parametrize("steps_in_a_frame", [1, 3, 1000])
def test_it_takes_the_steps_of_fit_whatever_the_frame_rate(batch_size, steps_in_a_frame):
    model = nn.Sequential(nn.LazyLinear(6), nn.BatchNorm1d(6), nn.Dropout(0.3), nn.Linear(6, 2))
    page = cg.playground(model, X, y, seed=7, batch_size=batch_size, lr=0.05, weight_decay=0.01)
    while ask(page, "train", steps=steps_in_a_frame)["epoch"] < 4:
        ask(page, show="gradients")
    cg.manual_seed(7)
    optimizer = cg.optim.Adam(model.parameters(), 0.05, weight_decay=0.01)
    options = {"epochs": 4, "batch_size": batch_size, "validation": 0.25, "seed": 7}
    history = cg.fit(model, X, y, F.cross_entropy, optimizer, **options)
    assert np.array_equal(weights(page.model), weights(model))
    assert page.losses["held out"] == history.val_loss[-1]


@pytest.mark.parametrize("case", range(len(DATA_SETS) * 2))
def test_the_code_prints_the_numbers_of_the_page(case, capsys):
    choose, data = random.Random(case).choice, list(DATA_SETS)[case // 2]
    page = cg.playground(
        data=data,
        noise=choose([0, 0.1]),
        features=["x1", "x1x1", "sin1"]
        if data == "curve"
        else choose(["x1,x2", "x2,x2x2,x1x2,sin2"]),
        layers=choose([[], [3], [8, 2, 5]]),
        activation=list(ACTIVATIONS)[case % len(ACTIVATIONS)],
        optimizer=list(OPTIMIZERS)[case % len(OPTIMIZERS)],
        batch_size=choose([None, 7, 32, 500]),
        weight_decay=choose([0, 0.01]),
        seed=case,
    )
    exec(ask(page.step(23))["code"], {})
    assert list(map(float, capsys.readouterr().out.split())) == list(page.losses.values())


def test_the_code_says_when_the_settings_changed_during_the_run():
    page = cg.playground().step(3)
    frame = ask(page, "set", settings={"lr": "0.1", "optimizer": "SGD", "batch_size": "all"})
    assert frame["steps"] == 3
    assert "only after Reset" in frame["code"]
    assert (
        ask(page, "reset")["code"] == cg.playground(lr=0.1, optimizer="SGD", batch_size=None).code
    )


def test_a_control_takes_effect_on_the_next_step():
    page = cg.playground(net(), X, y, validation=None).step(2)
    model = page.model
    ask(page, "set", settings={"optimizer": "SGD", "batch_size": "all"})
    ask(page, "set", settings={"lr": "0.3", "weight_decay": "0.1"})
    optimizer = cg.optim.SGD(model.parameters(), 0.3, weight_decay=0.1)
    cg.fit(model, X, y, F.binary_cross_entropy_with_logits, optimizer, epochs=1)
    assert np.array_equal(weights(page.step().model), weights(model))


def test_the_users_model_and_generator_are_left_alone_while_a_thread_trains():
    model = nn.Sequential(nn.Linear(2, 4), nn.Dropout(0.5), nn.Linear(4, 1))
    before = pickle.dumps(model)
    alone = cg.playground(model, X, y).step(60)
    cg.manual_seed(3)
    pages = [cg.playground(model, X, y), cg.playground()]
    thread = threading.Thread(target=lambda: [ask(page.step(60), "look") for page in pages])
    thread.start()
    drawn = []
    while thread.is_alive():
        drawn.append(cg.rand(1).item())
    assert drawn == cg.rand(len(drawn), generator=cg.Generator().manual_seed(3)).tolist()
    assert pages[0].losses == alone.losses
    assert pickle.dumps(model) == before


def test_the_model_that_is_taken_back_is_a_copy_and_reset_starts_again():
    page = cg.playground(net(), X, y).step(5)
    taken, losses = page.model, page.losses
    kept = weights(taken)
    assert taken.training
    assert page.step(5).losses != losses
    assert np.array_equal(weights(taken), kept)
    assert page.reset().step(5).losses == losses


@pytest.mark.parametrize(
    ("loss", "is_drawn"),
    [(None, True), (F.mse_loss, True), (lambda a, b: (a.pop() - b.pop()) ** 2, False)],
)
def test_a_scalar_network_comes_back_as_one(loss, is_drawn):
    model = nn.MLP(2, [3, 1], activation="tanh")
    page = cg.playground(model, X[:8], y[:8], loss=loss).step(3)
    cg.fit(model, X[:8], y[:8], loss or F.binary_cross_entropy_with_logits, epochs=3)
    assert type(page.model) is nn.MLP
    assert np.allclose(weights(page.model), weights(model), rtol=1e-9)
    assert ("network" in ask(page)) == is_drawn
    assert len(ask(page, show="layers")["layers"]["sizes"]) == 2


@pytest.mark.parametrize(
    ("after", "outputs", "targets", "expected"),
    [
        ([], 1, y, lambda z: F.binary_cross_entropy_with_logits(z[:, 0], y)),
        ([], 1, y == 1, lambda z: F.binary_cross_entropy_with_logits(z[:, 0], y)),
        ([nn.Sigmoid(), nn.Flatten(0)], 1, y, lambda p: F.binary_cross_entropy(p, y)),
        ([], 1, 2 * y - 1, lambda z: cg.softplus((1 - 2 * y) * z[:, 0]).mean()),
        ([nn.Tanh()], 1, 2 * y - 1, lambda a: F.mse_loss(a[:, 0], 2 * y - 1)),
        ([], 3, y, lambda z: F.cross_entropy(z, y)),
        ([], 2, y[:, None], lambda z: F.cross_entropy(z, y)),
        ([], 2, y * 1.0, lambda z: F.cross_entropy(z, y)),
        ([], 2, F.one_hot(y), lambda z: F.cross_entropy(z, y)),
        ([nn.Softmax(1)], 2, y, lambda p: F.nll_loss(p.log(), y)),
        ([nn.LogSoftmax(1)], 2, y, lambda z: F.nll_loss(z, y)),
        ([], 1, X[:, 0], lambda z: F.mse_loss(z[:, 0], X[:, 0])),
        ([], 2, X, lambda z: F.mse_loss(z, X)),
    ],
)
def test_the_default_loss(after, outputs, targets, expected):
    page = cg.playground(net(*after, outputs=outputs), X, targets, validation=None).step(2)
    assert page.losses == {"training": pytest.approx(expected(page.model(X)).item())}
    assert "network" in ask(page)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cg.playground(net(), X3, y3), "may be classes or quantities"),
        (lambda: cg.playground(net(outputs=2), X3, y3), "labels from 0 to 1"),
        (lambda: cg.playground(net(nn.ReLU()), X, y), "ends in relu"),
        (lambda: cg.playground(nn.Neuron(2), X, 2 * y - 1), "ends in relu, not in a tanh"),
        (lambda: cg.playground(net(nn.Sigmoid()), X, 2 * y - 1), "sigmoid can't reach"),
        (lambda: cg.playground(net(nn.Sigmoid(), outputs=3), X3, y3), "come out of sigmoid"),
        (lambda: cg.playground(net(), X), "needs its data"),
        (lambda: cg.playground(abs, X, y), "nn.Module"),
        (lambda: cg.playground(net(), X, y[:5]), "one row for each example"),
        (lambda: cg.playground(net(), X * np.nan, y), "missing numbers"),
        (lambda: cg.playground(net().requires_grad_(False), X, y), "no parameters"),
        (lambda: cg.playground(net(), X, y, loss=nn.MSELoss), "loss is a function"),
        (lambda: cg.playground(net(), X, y, layers=[3]), "with no model"),
        (lambda: cg.playground(net(), X, y).code, "with no model"),
        (lambda: cg.playground(loss=F.mse_loss), "chooses the loss"),
        (lambda: cg.playground(rate=1), "unknown setting 'rate'"),
        (lambda: cg.playground(data="curve", features=["x2"]), "one input"),
        (lambda: cg.playground().answer({"do": "train", "steps": 10**9}), "no such event"),
    ],
)
def test_bad_calls_are_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


class Ending(nn.Module):
    def __init__(self, body, function):
        super().__init__()
        self.body, self.function = body, function

    def forward(self, x):
        return self.function(self.body(x))


@pytest.mark.parametrize(
    ("body", "function"),
    [
        (net, lambda z: 1 / (1 + cg.exp(-z))),
        (net, lambda z: (1 + cg.exp(-z)) ** -1),
        (lambda: nn.MLP(2, [1]), lambda z: 1 / (1 + cg.exp(-z))),
        (lambda: net(outputs=2), lambda z: z.exp() / z.exp().sum(1, keepdim=True)),
    ],
)
def test_written_out_probabilities_are_not_taken_for_logits(body, function):
    with pytest.raises(ValueError, match="written out with exp"):
        cg.playground(Ending(body(), function), X, y)


def test_a_quotient_trains_if_its_loss_is_clear():
    chances = Ending(net(), lambda z: 1 / (1 + cg.exp(-z)))
    pages = [
        cg.playground(chances, X, y, loss=F.binary_cross_entropy),
        cg.playground(chances, X, 0.2 + 0.6 * y),
        cg.playground(Ending(net(), lambda z: (z + 5) / 10), X, y),
    ]
    for page in pages:
        assert page.losses["training"] > page.step(10).losses["training"]


def test_a_loss_that_reads_the_users_own_weights_is_refused():
    model = net()
    with pytest.raises(ValueError, match="weight_decay"):
        cg.playground(model, X, y, loss=lambda z, y: F.mse_loss(z, y) + model[0].weight.norm())
    assert not model[0].weight.has_grad


def test_the_address_holds_the_settings():
    page = cg.playground(data="3 spirals", noise=0.07, layers=[], lr=0.02, batch_size=None, seed=42)
    address = dict(reversed(ask(page)["setup"]["settings"].items()))
    other = cg.playground(data="curve")
    assert not other.opening(address)["notice"]
    assert other.step(3).losses == page.step(3).losses
    assert other.opening(address)["steps"] == 3  # Reloading the tab keeps the run.


@pytest.mark.parametrize(
    "bad",
    [
        "lr=nan",
        "lr=-1",
        "lr=1e99",
        "batch_size=0",
        "batch_size=2.5",
        "optimizer=exec",
        "seed=1e400",
        "layers=9999",
        "layers=1,1,1,1,1,1,1",
        "features=",
        "features=y",
        "data=x",
        "noise=inf",
        "colour=red",
    ],
)
def test_a_bad_address_is_ignored_with_a_notice(bad):
    name, text = bad.split("=")
    page = cg.playground()
    before = ask(page)["setup"]["settings"]
    opening = page.opening({name: text, "weight_decay": "0.1"})
    assert name in opening["notice"]
    assert opening["setup"]["settings"] == before | {"weight_decay": "0.1"}


@pytest.mark.parametrize(
    ("after", "outputs", "loss", "level"),
    [([], 1, None, 0), ([nn.Sigmoid()], 1, None, 0.5), ([], 1, F.mse_loss, 0.5), ([], 2, None, 0)],
)
def test_the_boundary_is_where_the_prediction_changes(after, outputs, loss, level):
    page = cg.playground(net(*after, outputs=outputs), X, y, loss=loss, validation=None).step(60)
    frame, model = ask(page), page.model

    def margin(points):
        z = model(cg.tensor(points)).value
        return z[:, 1] - z[:, 0] if outputs == 2 else z[:, 0] - level

    data = frame["setup"]["data"]
    line = inputs_at(numbers_in(frame["data"]["line"]), data)
    assert len(line) > 50
    assert abs(margin(line)).max() < 0.02
    assert np.allclose(inputs_at(np.array([p[:2] for p in data["points"]]), data), X, atol=0.01)
    assert [p[2] for p in data["points"]] == y.tolist()
    right = np.mean((margin(X.value) > 0) == y.value)
    assert frame["readings"][0][1] == f"{int(100 * right + 1e-9)}% right"


def test_each_region_has_the_class_that_is_predicted_there():
    page = cg.playground(net(outputs=3), X3, y3).step(60)
    frame = ask(page)
    data = frame["setup"]["data"]
    side = np.linspace(0, 1000, data["width"])
    points = inputs_at(np.stack(np.meshgrid(side, side), -1).reshape(-1, 2), data)
    shown = np.frombuffer(b64decode(frame["data"]["image"]), np.uint8) // (len(data["colors"]) // 3)
    assert np.mean(shown == page.model(cg.tensor(points)).argmax(1).value) > 0.999


def test_the_fitted_curve_is_the_models():
    X, y = cg.datasets.curve(30, seed=0)
    page = cg.playground(net(inputs=1), X[:, 0], y).step(50)
    frame = ask(page)
    curve = inputs_at(numbers_in(frame["data"]["line"]), frame["setup"]["data"])
    assert np.allclose(page.model(cg.tensor(curve[:, :1]))[:, 0], curve[:, 1], atol=0.01)


class Line(nn.Module):
    def __init__(self, number, also=None):
        self.w, self.b, self.also = number(1.0), number(0.0), also

    def forward(self, x):
        return self.w * x + self.b if self.also is None else (self.w * x + self.b, self.also)


def test_a_line_of_values_is_drawn():
    page = cg.playground(Line(cg.Value), X[:, 0], X[:, 1]).step(5)
    frame, model = ask(page), page.model
    x, fitted = inputs_at(numbers_in(frame["data"]["line"]), frame["setup"]["data"]).T
    assert np.allclose(fitted, model.w.data * x + model.b.data, atol=0.01)


def test_a_model_that_returns_a_tuple_needs_a_loss():
    model, x, y = Line(nn.Parameter, also="more"), X[:, 0], X[:, 1]
    with pytest.raises(ValueError, match="returns a tuple"):
        cg.playground(model, x, y)
    page = cg.playground(model, x, y, loss=lambda out, y: F.mse_loss(out[0], y), validation=None)
    assert "data" not in ask(page.step(2))
    assert page.losses["training"] == F.mse_loss(page.model(x)[0], y).item()


def test_wires_and_pictures_are_the_models_weights_gradients_and_outputs():
    class ByHand(nn.Module):
        def __init__(self):
            self.W, self.out = nn.Parameter(cg.randn(2, 3)), nn.Linear(3, 1)

        def forward(self, x):
            return self.out(cg.tanh(x @ self.W))

    page = cg.playground(ByHand(), X, y, validation=None).step(9)
    model = page.model
    F.binary_cross_entropy_with_logits(model(X)[:, 0], y).backward()
    for show, read in (("weights", lambda p: p.value), ("gradients", lambda p: np.array(p.grad))):
        frame = ask(page, show=show)
        network = frame["network"]
        widest = float(network["widest"].split()[-1])
        expected = np.hstack([read(model.W).T.ravel(), read(model.out.weight).ravel()])
        assert np.allclose(widest * np.array(network["wires"]), expected, 0.05, widest / 500)
    side = np.linspace(0, 1000, frame["setup"]["network"]["width"])
    places = np.stack(np.meshgrid(side, side), -1).reshape(-1, 2)
    hidden = np.tanh(inputs_at(places, frame["setup"]["data"]) @ model.W.value)
    for picture, a in zip(network["pictures"][2:5], hidden.T, strict=True):
        shown = np.frombuffer(b64decode(picture), np.uint8) / 127 - 1
        assert np.allclose(shown, a / abs(a).max(), atol=0.01)


def test_other_models_get_losses_and_gradient_sizes():
    images, labels = cg.randn(12, 1, 5, 5), cg.randint(3, (12,))
    page = cg.playground(
        nn.Sequential(nn.Conv2d(1, 2, 3), nn.Flatten(), nn.Linear(18, 3)), images, labels
    )
    frame, model = ask(page.step(2)), page.model
    F.cross_entropy(model(images), labels).backward()
    gradients = [np.hstack([np.ravel(p.grad) for p in model[i].parameters()]) for i in (0, 2)]
    assert frame["setup"]["layers"]["names"] == ["0: Conv2d", "2: Linear"]
    shown = list(map(float, frame["layers"]["sizes"]))
    assert shown == pytest.approx([np.sqrt(np.mean(g**2)) for g in gradients], rel=0.05)
    assert not {"data", "network"} & frame.keys()


@pytest.mark.parametrize("scale", [1, 1e100])
def test_a_diverging_run_says_so_and_can_be_reset(scale):
    page = cg.playground(nn.Linear(2, 1), scale * X, X[:, 0], optimizer="SGD", lr=100)
    start = deepcopy(page.losses)
    with pytest.raises(nn.DivergenceError, match="below 100"):
        page.step(100)
    steps = page.steps
    for show in ("weights", "gradients", "layers"):
        assert "diverged" in ask(page, "train", steps=1, show=show)["problem"]
    assert page.steps == steps
    assert not page.losses["training"] < 1e9 * start["training"]
    assert "diverged" in repr(page)
    assert not ask(page, "reset")["problem"]
    assert page.losses == start


def test_an_error_in_the_model_stops_the_run_and_is_shown():
    page = cg.playground(nn.Sequential(nn.BatchNorm1d(2), nn.Linear(2, 1)), X, y, batch_size=1)
    assert "ValueError" in ask(page, "train", steps=1)["problem"]


def test_messages_stay_small_over_a_long_run():
    page = cg.playground().step(100)
    version = ask(page)["setup"]["version"]
    assert len(json.dumps(ask(page, version=version))) < 40_000
    panel = LossPanel()
    for epoch in range(20_000):
        panel.add(epoch, [1 / (1 + epoch)])
    line = numbers_in(panel.frame()["lines"][0].removesuffix("h0"))
    assert 100 < len(line) <= 300
    assert np.diff(line[:, 0], prepend=0, append=1000).max() < 25
    assert len(pickle.dumps(panel)) < 10_000


def test_it_is_collected_and_needs_only_numpy():
    with collecting() as pages:
        assert [cg.playground()] == pages
    absent = ["matplotlib", "PIL", "pygraphviz", "graphviz", "networkx", "rich", "tqdm"]
    program = f"""if True:
        import sys
        sys.modules.update(dict.fromkeys({absent}))
        import chalkgrad as cg
        page = cg.playground(features="x1,x1x2", theme="dark").step(5)
        for show in "weights", "gradients", "layers":
            page.answer({{"do": "train", "steps": 1, "show": show}})
        assert page.opening({{"data": "curve"}})["network"]
        print(page.step(2))"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "epoch 0, step 2" in result.stdout, result.stderr
