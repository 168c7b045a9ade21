import copy

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn.optim import SGD, Adagrad, Adam, AdamW, Optimizer, RMSprop

RULES = [
    (SGD, {}),
    (SGD, {"momentum": 0.5, "dampening": 0.3, "weight_decay": 0.01}),
    (SGD, {"momentum": 0.5, "nesterov": True}),
    (Adagrad, {"lr_decay": 0.001, "initial_accumulator_value": 0.1}),
    (RMSprop, {"centered": True, "momentum": 0.3}),
    (Adam, {"amsgrad": True}),
    (AdamW, {}),
]
each_rule = pytest.mark.parametrize(("kind", "settings"), RULES)


def descend(optimizer, steps):
    for _ in range(steps):
        optimizer.zero_grad()
        sum(((p - 1) ** 2) for p in optimizer.parameters()).backward()
        optimizer.step()


@each_rule
def test_values_and_tensors_take_the_same_steps_downhill(kind, settings):
    leaves = [Value(3.0), nn.Parameter(3.0), nn.Parameter([3.0]), nn.Parameter(np.float32([3]))]
    descend(kind(leaves, lr=np.float64(0.1), **settings), 30)
    assert abs(leaves[0].data - 1) < 1.2
    assert type(leaves[0].data) is float
    assert [p.item() for p in leaves[1:3]] == pytest.approx([leaves[0].data] * 2, rel=1e-12)
    assert leaves[3].dtype == cg.float32
    assert leaves[3].item() == pytest.approx(leaves[0].data, rel=1e-4)


@each_rule
def test_a_rule_also_runs_on_nodes(kind, settings):
    w = Value(3.0)
    optimizer = kind([w], lr=0.1, **settings)
    descend(optimizer, 2)
    state = {name: Value(x) for name, x in optimizer.state_of(w).items()}
    rate = Value(0.1)
    new, _ = optimizer.update(w, Value(w.grad), state, optimizer.param_groups[0] | {"lr": rate})
    new.backward()
    assert rate.grad * 0.1 == pytest.approx(new.data - w.data)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda w: SGD([w], 0.1, momentum=0.5), 3 - 0.4 - 0.1 * (2 + 3.2)),
        (lambda w: SGD([w], 0.1, maximize=True), 3.88),
        (lambda w: Adagrad([w], 1.0), 2 - 2 / 20**0.5),
        (lambda w: Adam([w], 1.0, (0.5, 0.5)), 2 - (2 / 0.75) / (6 / 0.75) ** 0.5),
    ],
)
def test_two_steps_worked_by_hand(make, expected):
    w = Value(3.0)
    descend(make(w), 2)
    assert w.data == pytest.approx(expected)


def test_a_step_leaves_recorded_graphs_and_gradients_alone():
    w = nn.Parameter([3.0])
    optimizer = SGD([w], 0.1, momentum=0.9)
    loss = (w * w).sum()
    loss.backward()
    gradient = w.grad
    optimizer.step()
    gradient *= 0
    assert optimizer.state[w]["momentum_buffer"].tolist() == [6]
    optimizer.zero_grad()
    loss.backward()
    assert w.grad.tolist() == [6]


def test_groups_and_parameters_without_a_gradient():
    a, b, unused = Value(0.0), Value(0.0), Value(5.0)
    optimizer = SGD([{"params": [a, a, unused]}, {"params": b, "lr": 2}], 1, weight_decay=0.1)
    optimizer.param_groups[0]["lr"] = 0.5
    (a + b).backward()
    optimizer.step()
    assert (a.data, b.data, unused.data) == (-0.5, -2, 5)


def test_a_closure_gives_the_loss():
    w = Value(3.0)
    with cg.no_grad():
        loss = SGD([w], 0.1).step(lambda: ((loss := w * w).backward(), loss)[1])
    assert (loss.data, w.data) == (9, 2.4)


@each_rule
def test_training_resumes_from_a_checkpoint(kind, settings, tmp_path):
    leaves = [Value(3.0), nn.Parameter([2.0])]
    optimizer = kind(leaves, lr=0.1, **settings)
    descend(optimizer, 3)
    cg.save(optimizer.state_dict(), tmp_path / "state.npz")
    resumed = kind(copy.deepcopy(leaves), lr=5.0)
    resumed.load_state_dict(cg.load(tmp_path / "state.npz"))
    twins = [resumed, copy.deepcopy(optimizer), optimizer]
    for twin in twins:
        descend(twin, 3)
    assert len({tuple(p.item() for p in twin.parameters()) for twin in twins}) == 1


def test_a_rule_of_your_own():
    class SignDescent(Optimizer):
        def update(self, p, g, state, settings):
            return p - settings["lr"] * cg.sign(g), state

    leaves = [Value(3.0), nn.Parameter([-3.0])]
    descend(SignDescent(leaves, {"lr": 0.5}), 2)
    assert [p.item() for p in leaves] == [2, -2]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda w: SGD([]), "no parameters"),
        (lambda w: Adam(nn.ReLU().parameters()), "no parameters"),
        (lambda w: SGD([{"params": []}]), "no parameters"),
        (lambda w: SGD(w), r"write \[w\]"),
        (lambda w: SGD(nn.Linear(1, 1)), r"model\.parameters\(\)"),
        (lambda w: SGD(nn.Linear(1, 1).parameters), r"model\.parameters\(\)"),
        (lambda w: SGD([w * 0.1]), "must be a leaf"),
        (lambda w: SGD([1.0]), r"not 1\.0"),
        (lambda w: SGD([cg.arange(2)]), "holds floats"),
        (lambda w: SGD([w], lr=-1), "lr must be"),
        (lambda w: SGD([w], lr=float("nan")), "lr must be"),
        (lambda w: SGD([w], lr="1e-3"), "lr must be a number"),
        (lambda w: SGD([w], nesterov=True), "needs a momentum"),
        (lambda w: SGD([{"params": [w]}, {"params": [w]}]), "only one group"),
        (lambda w: Adam([w], betas=(0.9, 1)), "below 1"),
        (lambda w: Adam([w]).load_state_dict(SGD([w]).state_dict()), "not from Adam"),
        (lambda w: SGD([w, Value(1)]).load_state_dict(SGD([w]).state_dict()), r"\[1\].*\[2\]"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake(nn.Parameter([1.0]))


def test_the_learning_rate_may_come_from_a_tensor():
    assert SGD([Value(1.0)], lr=cg.linspace(0, 1, 3)[1]).param_groups[0]["lr"] == 0.5


@pytest.mark.parametrize(("most", "share"), [(1.0, 0.2), (10.0, 1.0)])
def test_clipping_scales_all_the_gradients_together(most, share):
    a, b, unused = Value(1.0), cg.ones(1, dtype=cg.float32, requires_grad=True), Value(1.0)
    (3 * a + 4 * b).sum().backward()
    assert nn.utils.clip_grad_norm_([a, b, unused], most).item() == 5
    assert [a.grad, b.grad.item()] == pytest.approx([3 * share, 4 * share])
    assert b.grad.dtype == cg.float32
    assert not unused.has_grad


class InPlaceMomentum(Optimizer):
    def initial_state(self, settings):
        return {"v": 0.0}

    def update(self, p, g, state, settings):
        g *= settings["lr"]
        state["v"] *= 0.5
        state["v"] += g
        p -= state["v"]
        return p, state


@pytest.mark.parametrize("leaf", [Value, lambda x: nn.Parameter([x])])
def test_a_rule_may_write_to_its_arguments(leaf):
    a, b = leaf(0.0), leaf(0.0)  # In a + b, their gradients may be one array.
    before, optimizer = a.detach(), InPlaceMomentum([a, b], {"lr": 0.25})
    ((a + b - 1) ** 2).backward()
    optimizer.step()
    optimizer.step()
    assert (a.item(), b.item(), before.item()) == (1.25, 1.25, 0)
    assert np.sum(a.grad) == np.sum(b.grad) == -2


def test_a_rule_may_keep_what_it_returns():
    class Keeping(SGD):
        kept = np.zeros(1)

        def update(self, p, g, state, settings):
            self.kept[...] = p - g
            return self.kept, {"latest": self.kept}

    a, b = nn.Parameter([0.0]), nn.Parameter([0.0])
    (a + 2 * b).backward()
    optimizer = Keeping([a, b])
    optimizer.step()
    assert (a.item(), b.item(), optimizer.state[a]["latest"].item()) == (-1, -2, -1)


def test_a_rule_may_return_the_gradient_but_not_another_shape():
    w = nn.Parameter([1.0, 2.0])
    (3 * w).sum().backward()
    optimizer = SGD([w])
    optimizer.update = lambda p, g, state, settings: (g, state)
    optimizer.step()
    w.data[0] = 0
    assert (w.tolist(), w.grad.tolist()) == ([0, 3], [3, 3])
    optimizer.update = lambda p, g, state, settings: (p.sum(), state)
    with pytest.raises(ValueError, match=r"gave shape \(\) for a parameter of shape \(2,\)"):
        optimizer.step()


def test_clipping_refuses_a_generator_that_is_used_up():
    model = nn.Linear(1, 1)
    parameters = (p for p in model.parameters())
    SGD(parameters)
    model([1.0]).backward()
    with pytest.raises(ValueError, match="used it up"):
        nn.utils.clip_grad_norm_(parameters, 1.0)
    SGD(parameters := model.parameters())
    assert nn.utils.clip_grad_norm_(parameters, 1.0).item() == pytest.approx(2**0.5)
