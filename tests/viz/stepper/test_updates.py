"""The update: its numbers are those of a real step of gradient descent."""

import numpy as np
import pytest
from overlaps import faults

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.cli import main

F = nn.functional


def mazur(**options):
    x, t = cg.tensor([0.05, 0.1]), cg.tensor([0.01, 0.99])
    W = cg.tensor([[0.15, 0.2], [0.25, 0.3]], requires_grad=True)
    V = cg.tensor([[0.4, 0.45], [0.5, 0.55]], requires_grad=True)
    h = cg.sigmoid(W @ x + 0.35)
    y = cg.sigmoid(V @ h + 0.6)
    return cg.Stepper(0.5 * ((y - t) ** 2).sum(), [W, V], lr=0.5, **options)


@pytest.mark.parametrize("by", ["op", "named"])
def test_mazurs_numbers(by):
    *_, W, V, loss = stepper = mazur(by=by)
    found = W.new[0, 0], V.new[0, 0], loss.value, loss.new
    np.testing.assert_allclose(found, [0.149781, 0.358916, 0.298371, 0.291028], atol=1e-6)
    assert W.node.data[0, 0] == 0.15 and W.node.grad is None
    assert [step.phase for step in stepper[-4:]] == ["backward", "update", "update", "update"]
    assert "updated   L = 0.291" in stepper.summary()
    assert len(stepper.frames("update")) == 3


LOSSES = {
    "relu": lambda W: cg.relu(W).sum() + (W**2).mean(),
    "where": lambda W: cg.where(W > 0, W * W, -W).sum(),
    "mask": lambda W: (W[W > 0] ** 2).mean(),
    "argmax": lambda W: W.flatten()[W.argmax()] ** 2,
    "max": lambda W: (W.max(1).values ** 2).sum(),
    "sort": lambda W: (W.sort(1).values[:, 0] ** 2).sum(),
    "topk": lambda W: (W.topk(2).values ** 2).sum(),
    "pool": lambda W: (F.max_pool2d(W[None, None], 2) ** 2).sum(),
    "convolution": lambda W: F.conv2d(W[None, None], W[None, None, :2, :2]).tanh().sum(),
    "cross-entropy": lambda W: F.cross_entropy(W, cg.tensor([0, 1, 2, 3])),
    "log loss": lambda W: F.binary_cross_entropy(cg.sigmoid(W), cg.ones(4, 4)),
    "layer norm": lambda W: F.layer_norm(W, (4,))[0, 0] + W.std(),
    "batch norm": lambda W: F.batch_norm(W, None, None, training=True)[0, 0],
    "logsumexp": lambda W: W.logsumexp(1).sum() + W.softmax(0)[0, 0] + W.norm(),
}


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_the_new_loss_is_what_running_again_gives(loss):
    for seed in range(3):
        W = cg.tensor(np.random.default_rng(seed).normal(size=(4, 4)), requires_grad=True)
        new = cg.Stepper(L := loss(W), lr=2.0)[-1].new
        L.backward()
        assert new == pytest.approx(loss(cg.tensor(W.data - 2.0 * W.grad)).item())


def test_dropout_keeps_its_mask_and_the_modules_give_the_parameters():
    cg.manual_seed(0)
    model = nn.Sequential(nn.Linear(2, 8), nn.Dropout(), nn.Linear(8, 1))
    X = cg.ones(3, 2, requires_grad=True)

    def loss():
        cg.manual_seed(1)
        return (model(X) ** 2).mean()

    *steps, last = [step for step in cg.Stepper(loss(), lr=0.1) if step.phase == "update"]
    assert {step.node for step in steps} == set(model.parameters())
    new = last.new
    loss().backward()
    cg.optim.SGD(model.parameters(), lr=0.1).step()
    assert new == pytest.approx(loss().item())


def test_what_is_held_is_said():
    w = cg.tensor(2.0, requires_grad=True)
    last = cg.Stepper(w * w.detach(), lr=0.5)[-1]
    assert last.new == 2 and "detached values stay as they were" in str(last)


@pytest.mark.parametrize(("lr", "verdict"), [(0.25, "a lower loss"), (2, "a higher loss; try")])
def test_the_rate_is_introduced_once_and_the_new_loss_is_judged(lr, verdict):
    w, u = Value(1.0), Value(2.0)
    first, second, last = cg.Stepper(w * w + u * u, lr=lr)[-3:]
    assert first.lines()[1:] == [f"where η = {lr} is the learning rate"]
    assert len(second.lines()) == 1 and verdict in last.lines()[1]


def test_a_random_op_is_refused_and_leaves_the_random_state():
    class Noisy(cg.autograd.Function):
        forward = staticmethod(lambda ctx, x: x + cg.rand(1))
        backward = staticmethod(lambda ctx, g: g)

    def next_draw(look):
        cg.manual_seed(0)
        L = Noisy.apply(cg.ones(1, requires_grad=True)).sum()
        if look:
            with pytest.raises(ValueError, match="other numbers each time"):
                cg.Stepper(L, lr=0.1).summary()
        return cg.rand(1).item()

    assert next_draw(True) == next_draw(False)


@pytest.mark.parametrize("view", ["flow", "circuit"])
def test_the_changes_are_marked_and_nothing_moves(view):
    w, x = Value(0.5), Value(2.0)
    stepper = cg.Stepper((w * x - 3) ** 2, w, lr=0.1, view=view)
    first, last = stepper.draw(0).scene, stepper.draw(-1).scene
    assert {"0.5 → 1.3", "4 → 0.16"} <= {text.text for text in last.texts}
    places = [[(s.x, s.y) for s in x.shapes if s.id.endswith("outline")] for x in (first, last)]
    assert places[0] == places[1] != [] and not list(faults(last))


def test_a_small_change_gets_the_digits_to_show():
    w = Value(1.0)
    assert cg.Stepper(w * 0.001, lr=0.1)[-2].lines()[0].endswith("1 − 0.1 · 0.001 = 0.9999")


def test_a_table_and_the_command_line_have_the_update(capsys):
    words = ["y = w*x; L = (y - 3)^2", "w=0.5", "x=2", "--wrt", "w", "--by", "named", "--lr", "0.1"]
    assert main(["step", *words]) == 0 and "L: 4 → 0.16" in capsys.readouterr().out
    assert main(["table", *words]) == 0
    last_column = [line.split()[-1] for line in capsys.readouterr().out.splitlines()]
    assert last_column[:1] + last_column[2:] == ["updated", "1.3", "2", "2.6", "0.16"]


def updated_between_uses():
    w = Value(1.0)
    y = w * 2
    w.data = 3.0
    return cg.Stepper(y * w, lr=0.1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        *((lambda lr=lr: cg.Stepper(Value(1.0) * 2, lr=lr), "positive") for lr in (0, np.nan, "1")),
        (lambda: cg.Stepper(cg.ones(2, requires_grad=True) * 2, lr=1), "one number"),
        (lambda: cg.Stepper(cg.ones(2).sum(), lr=1), "nothing to update"),
        (lambda: cg.Stepper((y := Value(1.0) * 2) * 3, y, lr=1), "is a result"),
        (lambda: cg.Stepper(Value(1.0) * 2).frames("update"), "learning rate"),
        (lambda: cg.trace_table(Value(1.0) * 2, mode="values", lr=1), "reverse"),
        (updated_between_uses, "between two of its uses"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
