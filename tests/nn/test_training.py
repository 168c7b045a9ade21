import copy
import io
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F

X, Y = cg.datasets.moons(20, seed=0)


def network(outputs=2, *between):
    cg.manual_seed(0)
    return nn.Sequential(nn.Linear(2, 8), nn.Tanh(), *between, nn.Linear(8, outputs))


def weights(model):
    return [x.tolist() for x in model.state_dict().values()]


def test_fit_is_the_usual_loop():
    model, twin, losses = network(), network(), []
    optimizer = cg.optim.SGD(twin.parameters(), 0.1, momentum=0.9)
    for _ in range(6):
        loss = F.cross_entropy(twin(X), Y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    optimizer = cg.optim.SGD(model.parameters(), 0.1, momentum=0.9)
    history = cg.fit(model, X, Y, nn.CrossEntropyLoss(), optimizer, epochs=6, validation=(X, Y))
    assert weights(model) == weights(twin)
    assert history.loss == losses
    assert dict(history)["val_loss"][:-1] == losses[1:]
    assert repr(history).startswith("History(6 epochs, loss ")


def test_batches_cover_each_example_once_and_count_by_size():
    model, seen = network(), []

    def loss(scores, y):
        seen.append(y.tolist())
        return F.mse_loss(scores[:, 0], y)

    y = np.arange(20)
    history = cg.fit(model, X, y, loss, lr=0, epochs=2, batch_size=8, seed=0)
    assert [len(batch) for batch in seen] == [8, 8, 4] * 2
    assert sorted(np.concatenate(seen[:3])) == y.tolist()
    assert seen[:3] != seen[3:]
    assert history.loss == pytest.approx([loss(model(X), cg.tensor(y)).item()] * 2)


@pytest.mark.parametrize(
    "data",
    [(X.tolist(), Y.tolist()), (pd.DataFrame(X), pd.Series(Y)), (X.numpy(), pd.DataFrame(Y))],
)
@pytest.mark.parametrize(("outputs", "loss"), [(1, nn.BCEWithLogitsLoss()), (2, F.cross_entropy)])
def test_data_comes_in_any_form(data, outputs, loss):
    def run(X, y):
        return cg.fit(network(outputs), X, y, loss, epochs=3, batch_size=7, validation=0.25, seed=1)

    assert run(*data) == run(X, Y)


@pytest.mark.parametrize("compile", [False, True])
@pytest.mark.parametrize(("outputs", "loss"), [(1, F.mse_loss), (2, F.cross_entropy)])
def test_a_scalar_network_trains_as_its_twin_does(outputs, loss, compile):
    tensor = network(outputs)
    settings = {"epochs": 3, "batch_size": 10, "seed": 0, "validation": (X, Y)}
    scalar = cg.fit(nn.to_scalar(tensor), X, Y, loss, compile=compile, **settings)
    expected = cg.fit(tensor, X, Y, loss, **settings)
    np.testing.assert_allclose(scalar.loss + scalar.val_loss, expected.loss + expected.val_loss)


def test_compiling_changes_nothing_but_the_speed():
    def run(compile):
        model = network(1, nn.Dropout(0.2)).append(nn.Sigmoid()).eval()
        model = nn.Sequential(cg.features.FeatureMap(lambda x: [x[0] ** 2, x[1]]), model).eval()
        settings = {"epochs": 4, "batch_size": 8, "validation": (X, Y), "compile": compile}
        history = cg.fit(model, X, Y, F.binary_cross_entropy, **settings)
        assert not model.training
        assert history.val_loss[-1] == F.binary_cross_entropy(model(X)[:, 0], Y).item()
        return history.loss

    np.testing.assert_allclose(run(True), run(False), rtol=1e-9)


@pytest.mark.parametrize("make", [lambda: nn.Neuron(1, False), lambda: nn.Linear(1, 1)])
def test_a_vector_is_one_number_for_each_example(make):
    cg.manual_seed(0)
    model = nn.Sequential(make())
    cg.fit(model, [-1, 0, 1], [-1, 1, 3], F.mse_loss, lr=0.1, epochs=200)
    assert [p.item() for p in model.parameters()] == pytest.approx([2, 1], abs=1e-3)


def test_a_plain_function_trains_with_an_optimizer():
    theta = cg.zeros(2, requires_grad=True)
    Phi = cg.features.FeatureMap(lambda x: [1, x**2])
    optimizer = cg.optim.SGD([theta], 0.02, momentum=0.8)
    cg.fit(
        lambda X: Phi(X) @ theta, [[-2], [1], [3]], [5, 2, 10], F.mse_loss, optimizer, epochs=200
    )
    np.testing.assert_allclose(theta.data, [1, 1], atol=1e-6)


@pytest.mark.parametrize("compile", [False, True])
@pytest.mark.parametrize("lr", [5, 1e300])
def test_divergence_is_explained_and_undone(lr, compile):
    model = network(1)
    optimizer = cg.optim.SGD(model.parameters(), lr, momentum=0.5)
    before = weights(model)
    with pytest.raises(nn.DivergenceError, match="learning rate below") as caught:
        cg.fit(model, X, Y, F.mse_loss, optimizer, compile=compile)
    assert 0 < len(caught.value.history.loss) < 20
    assert weights(model) == before
    optimizer.param_groups[0]["lr"] = 0.01
    history = cg.fit(model, X, Y, F.mse_loss, optimizer, epochs=5)
    assert history.loss[-1] < history.loss[0]


def test_ctrl_c_keeps_what_was_learned():
    model, calls = network(2, nn.Dropout(0.0)), []
    twin = copy.deepcopy(model)

    def loss(*args):
        calls.append(None)
        if len(calls) == 8:  # during the fourth validation
            signal.raise_signal(signal.SIGINT)
        return F.cross_entropy(*args)

    history = cg.fit(model, X, Y, loss, validation=(X, Y))
    cg.fit(twin, X, Y, F.cross_entropy, epochs=4)
    assert history.interrupted
    assert len(history.loss) == len(history.val_loss) == 3
    assert weights(model) == weights(twin)
    assert all(module.training for module in model.modules())
    assert all(p.grad is None for p in model.parameters())


def test_the_bar_shows_only_when_asked_or_slow(capsys, monkeypatch):
    cg.fit(network(), X, Y, F.cross_entropy, epochs=2)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr("sys.stderr", screen := io.StringIO())
    cg.fit(network(), X, Y, F.cross_entropy, epochs=2, progress=True)
    assert "2/2" in screen.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": pd.DataFrame(X).where(X.data < 1.5)}, r"X\[\d+, 0\] is nan"),
        ({"y": Y[1:]}, r"\(20, 2\) and \(19,\)"),
        ({"loss": nn.CrossEntropyLoss}, r"nn\.MSELoss\(\)"),
        ({"loss": nn.CrossEntropyLoss(reduction="none")}, "one number"),
        ({"loss": lambda *args: F.cross_entropy(*args) / 0}, "before any training"),
        ({"optimizer": cg.optim.SGD}, "optimizer is one such as"),
        ({"optimizer": cg.optim.SGD(network().parameters())}, "make a new optimizer"),
        ({"optimizer": cg.optim.SGD(network().parameters()), "compile": True}, "new optimizer"),
        ({"optimizer": cg.optim.SGD(network().parameters()), "lr": 1}, "leave out lr"),
        ({"batch_size": 0}, "batch_size must be at least 1"),
        ({"validation": (X[:, :1], Y)}, "X_val has"),
    ],
)
def test_mistakes(change, message):
    with pytest.raises((TypeError, ValueError, nn.DivergenceError), match=message):
        cg.fit(**{"model": network(), "X": X, "y": Y, "loss": F.cross_entropy} | change)


def test_handwritten_digits():
    from sklearn.datasets import load_digits

    images, digits = load_digits(return_X_y=True)
    training, (X_test, y_test) = cg.features.split(images / 16, digits, seed=0)
    cg.manual_seed(0)
    model = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10))
    cg.fit(model, *training, F.cross_entropy, epochs=30, batch_size=64)
    assert (model(X_test).argmax(1) == y_test).mean() >= 0.96


@pytest.mark.parametrize("convert", [lambda model: model, nn.to_tensor])
def test_the_validation_loss_is_exact_where_the_sigmoid_has_saturated(convert):
    model = convert(nn.Neuron(1, activation="sigmoid", weights=[40]))
    data = [[1.0]], [0]
    history = cg.fit(model, *data, F.binary_cross_entropy, epochs=1, lr=0, validation=data)
    assert history.loss == history.val_loss == [40]


def test_validation_columns_are_matched_by_name():
    table = pd.DataFrame(X.numpy(), columns=["height", "weight"])
    held_out = table[["weight", "height"]], Y
    history = cg.fit(network(), table, Y, F.cross_entropy, epochs=1, lr=0, validation=held_out)
    assert history.val_loss == pytest.approx(history.loss)


def test_divergence_puts_the_buffers_back_too():
    class Tracking(nn.Linear):
        def forward(self, x):
            out = super().forward(x)
            self.mean.data += out.data.mean()
            return out

    model = Tracking(2, 1)
    model.register_buffer("mean", 0.0)
    with pytest.raises(nn.DivergenceError):
        cg.fit(model, X, Y, F.mse_loss, cg.optim.SGD(model.parameters(), 1e3))
    assert model.mean.item() == 0


@pytest.mark.parametrize(
    "run",
    [
        lambda loss: cg.fit(network(), X, Y, loss, epochs=1),
        lambda loss: cg.gradcheck(lambda z: loss(z, [0]), np.ones((1, 2))),
    ],
)
def test_fit_and_gradcheck_leave_other_threads_their_warnings(run):
    raised = []  # The suite turns a RuntimeWarning into an error.

    def loss(logits, y):
        with ThreadPoolExecutor() as pool:
            raised.append(type(pool.submit(cg.Value(np.nan).backward).exception()))
        return F.cross_entropy(logits, y)

    run(loss)
    assert set(raised) == {RuntimeWarning}
