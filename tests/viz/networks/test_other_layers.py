"""What lies between a network's layers is named under its diagram, or else refused."""

import numpy as np
import pytest
from overlaps import faults

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F
from chalkgrad.viz.formula.markup import plain

VIEWS = pytest.mark.parametrize("view", ["neuron", "network"])


class Norm(nn.Module):
    def __init__(self):
        self.gain = nn.Parameter(cg.ones(3))

    def forward(self, x):
        centred = x - x.mean(-1, keepdim=True)
        return self.gain * centred / ((centred**2).mean(-1, keepdim=True) + 1e-5).sqrt()


class Halve(nn.Module):
    def forward(self, x):
        return x / 2


def around(*middle, before=(), after=()):
    return nn.Sequential(*before, nn.Linear(2, 3), *middle, nn.Linear(3, 2), *after)


def words(drawing):
    return [plain(text.text) for text in drawing.scene.texts]


def remarks(drawing):
    assert faults(drawing.scene) == []
    assert drawing.min_font_px >= 24
    lines = [plain(text.text) for text in drawing.scene.texts if text.id == "caption"]
    assert all(line in drawing.scene.description for line in lines)
    return lines


def rolled(h):
    return cg.cat([h[:, 1:], h[:, :1]], dim=1)


X, DROPOUT = cg.ones(4, 2), "Not drawn, as it acts only in training: Dropout(p=0.5)"
TABLE = cg.ones(5, 1, requires_grad=True)
NAMED = {
    "plain": (lambda: around(nn.ReLU(), nn.Identity(), nn.Flatten(), after=[nn.Softmax()]), []),
    "a formula in z": (lambda: around(lambda z: z * z), []),
    "dropout": (lambda: around(nn.ReLU(), nn.Dropout()), [DROPOUT]),
    "dropout in eval": (lambda: around(nn.Dropout()).eval()(X), [DROPOUT]),
    "dropout at work": (lambda: around(nn.ReLU(), nn.Dropout())(X), ["f¹: ReLU, then Dropout"]),
    "F.dropout": (
        lambda: around(cg.relu, F.dropout)(X),
        ["f¹: ReLU, then a formula (uses other arrays)"],
    ),
    "norm": (lambda: around(Norm(), nn.Tanh()), ["f¹: Norm (has parameters), then tanh"]),
    "a module": (lambda: around(Halve(), after=[Halve()]), ["f¹, f²: Halve"]),
    "before": (lambda: around(before=[Halve()]), ["φ: Halve"]),
    "a roll": (lambda: around(rolled), ["f¹: a choice of entries"]),
    "embedding": (
        lambda: around(before=[nn.Embedding(5, 1), nn.Flatten()])([[0, 4]]),
        ["φ: Embedding (has parameters)"],
    ),
    "a table": (
        lambda: around()(TABLE[cg.tensor([[0, 4]])].reshape(1, 2)),
        ["φ: a choice of entries (has parameters)"],
    ),
    "a known loss": (lambda: F.cross_entropy(around()(X), [0, 1, 1, 0]), []),
    "a step before a loss": (
        lambda: F.mse_loss(around(nn.ReLU(), after=[nn.Tanh(), Halve()])(X), X),
        ["f²: tanh, then Halve"],
    ),
    "a written loss": (
        lambda: (nn.Neuron(2)([1, 2]) - 1) ** 2,
        ["Not drawn: the steps from the output to the result"],
    ),
    "scalars": (
        lambda: nn.Sequential(nn.Layer(2, 2), nn.Softmax()),
        ["f: ReLU, then softmax"],
    ),
}


@VIEWS
@pytest.mark.parametrize("case", NAMED)
def test_steps_between_layers_are_named(case, view):
    make, expected = NAMED[case]
    assert remarks(cg.draw(make(), view)) == expected


def test_a_written_loss_is_no_part_of_the_last_activation():
    said = words(cg.draw((nn.Neuron(1, weights=[2])([3]) - 1) ** 2, "neuron"))
    assert {"ReLU(·)", "6"} <= set(said)
    assert "25" not in said


@pytest.mark.parametrize("step", [lambda x: x * x, lambda x: x[:, ::-1], Halve()])
@pytest.mark.parametrize("kind", [np.array, cg.tensor])
def test_a_changed_input_is_not_called_x(step, kind):
    said = words(cg.draw(around(before=[step]), "network", x=kind([[2.0, 3.0]])))
    assert "φ₁" in said
    assert "x₁" not in said


@pytest.mark.parametrize("x", [[2, 3], [Value(2), Value(3)], np.array([2, 3]), cg.tensor([2, 3])])
@pytest.mark.parametrize("model", [around, lambda: nn.MLP(2, [2, 1])])
def test_an_unchanged_input_is_called_x(model, x):
    assert "x₁" in words(cg.draw(model(), "network", x=x))


W = cg.ones(3, 3, requires_grad=True)
REFUSED = {
    "mean after the last layer": lambda: around(after=[lambda y: y.mean(-1)]),
    "outputs other than": lambda: around(after=[lambda y: y[:, :1]]),
    "sum after the last layer": lambda: F.mse_loss(around(after=[lambda y: y.sum(1)])(X), X[:, 0]),
    "weights are not a plain parameter": lambda: around(lambda h: h @ W.T),
    "a matmul whose": lambda: (nn.Linear(2, 3)(X) @ W.T).sum(),
    "matmul whose weights": lambda: nn.Linear(3, 1)(cg.ones(4, 3) @ (W * 2)),
    "softmax across examples": lambda: around(nn.Softmax(dim=0)),
    "reshaping between layers 1 and 2": lambda: nn.Linear(12, 1)(nn.Linear(2, 3)(X).reshape(12)),
    "differs from example to example": lambda: (
        cg.ones(3, 3) @ W + cg.ones(3, 3, requires_grad=True)
    ),
    "does not feed the next alone": lambda: around(lambda h: h + F.linear(h, W)),
}


@VIEWS
@pytest.mark.parametrize("message", REFUSED)
def test_what_no_diagram_can_show_is_refused(message, view):
    with pytest.raises(ValueError, match=f"{message}.*view='flow'"):
        cg.draw(REFUSED[message](), view)


def test_examples_may_be_columns():
    assert "f = softmax" in words(cg.draw(F.softmax(W @ cg.ones(3, 4), dim=0), "network"))
