"""The same programs in PyTorch and micrograd give the same numbers."""

import random

import numpy as np
import pytest

import chalkgrad as cg

pytestmark = pytest.mark.peers

NUMBERS = np.random.default_rng(0)
SCORES, NOISE = NUMBERS.normal(0, 2, (2, 6, 3))
LABELS, CLASS_WEIGHTS = np.array([2, 0, 1, 1, 2, 0]), np.array([0.5, 1.0, 3.0])
PROBABILITIES = cg.softmax(NOISE).copy()


def assert_same(program, tolerance=1e-9):
    import torch

    for ours, theirs in zip(program(cg), program(torch), strict=True):
        assert tuple(ours.shape) == tuple(theirs.shape)
        np.testing.assert_allclose(ours.tolist(), theirs.tolist(), rtol=tolerance, atol=tolerance)


def network(library, *middle):
    nn = library.nn
    model = nn.Sequential(nn.Linear(3, 5), *middle, nn.Sequential(nn.Linear(5, 3))).double()
    numbers = np.random.default_rng(1)
    shapes = {key: tuple(x.shape) for key, x in model.state_dict().items()}
    model.load_state_dict({k: library.tensor(numbers.normal(size=s)) for k, s in shapes.items()})
    return model


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("SGD", {}),
        ("SGD", {"momentum": 0.9, "weight_decay": 0.01}),
        ("SGD", {"momentum": 0.9, "dampening": 0.5, "maximize": True}),
        ("SGD", {"momentum": 0.9, "nesterov": True, "weight_decay": 0.01}),
        ("Adagrad", {}),
        ("Adagrad", {"lr_decay": 0.1, "weight_decay": 0.1, "initial_accumulator_value": 0.2}),
        ("RMSprop", {}),
        ("RMSprop", {"momentum": 0.5, "centered": True, "weight_decay": 0.01}),
        ("RMSprop", {"alpha": 0.9, "eps": 1e-2}),
        ("Adam", {}),
        ("Adam", {"betas": (0.8, 0.9), "eps": 1e-3, "weight_decay": 0.1, "amsgrad": True}),
        ("Adadelta", {}),
        ("Adadelta", {"rho": 0.5, "weight_decay": 0.1, "maximize": True}),
        ("Adamax", {}),
        ("Adamax", {"betas": (0.8, 0.9), "eps": 1e-3, "weight_decay": 0.1}),
        ("AdamW", {}),
        ("AdamW", {"weight_decay": 0.3, "amsgrad": True, "maximize": True}),
    ],
)
@pytest.mark.parametrize("lr", [{}, {"lr": 0.01}])
def test_a_hundred_steps(name, settings, lr):
    def program(library):
        model = network(library, library.nn.Tanh())
        optimizer = getattr(library.optim, name)(model.parameters(), **settings, **lr)
        for _ in range(100):
            optimizer.zero_grad()
            scores = model(library.tensor(SCORES))
            library.nn.functional.cross_entropy(scores, library.tensor(LABELS)).backward()
            optimizer.step()
        return model.parameters()

    assert_same(program)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        *[(name, ()) for name in ["Identity", "ReLU", "Sigmoid", "Tanh", "Softplus", "SiLU"]],
        *[("LeakyReLU", (0.2,)), ("ELU", (0.5,)), ("Softmax", (0,)), ("LogSoftmax", (1,))],
        *[("Flatten", ()), ("Dropout", (0.0,))],
    ],
)
def test_layers(name, args):
    def program(library):
        model = network(library, getattr(library.nn, name)(*args))
        out = model(library.tensor(SCORES))
        out.backward(library.tensor(NOISE))
        return [out, *[p.grad for p in model.parameters()]]

    assert_same(program)


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize(
    ("name", "input", "target", "settings"),
    [
        ("MSELoss", SCORES, NOISE, {}),
        ("L1Loss", SCORES, NOISE, {}),
        *[("SmoothL1Loss", SCORES, NOISE, {"beta": beta}) for beta in (0.0, 1.0, 2.5)],
        ("BCELoss", cg.sigmoid(SCORES), PROBABILITIES, {"weight": CLASS_WEIGHTS}),
        ("BCEWithLogitsLoss", SCORES, PROBABILITIES, {}),
        ("BCEWithLogitsLoss", SCORES, PROBABILITIES, {"pos_weight": CLASS_WEIGHTS}),
        ("NLLLoss", SCORES, LABELS, {}),
        ("NLLLoss", SCORES, LABELS, {"weight": CLASS_WEIGHTS, "ignore_index": 1}),
        ("CrossEntropyLoss", SCORES, LABELS, {"ignore_index": 1, "label_smoothing": 0.2}),
        *[
            ("CrossEntropyLoss", input, target, settings)
            for input, target in [
                (SCORES, LABELS),
                (SCORES, PROBABILITIES),
                (SCORES[0], LABELS[0]),
                (SCORES[0], PROBABILITIES[0]),
                (SCORES.reshape(2, 3, 3), LABELS.reshape(2, 3)),
                (SCORES.reshape(2, 3, 3), PROBABILITIES.reshape(2, 3, 3)),
            ]
            for settings in [
                {},
                {"weight": CLASS_WEIGHTS},
                {"weight": CLASS_WEIGHTS, "label_smoothing": 0.2},
            ]
        ],
    ],
)
def test_losses(name, input, target, settings, reduction):
    def program(library):
        given = {k: library.tensor(x) if np.ndim(x) else x for k, x in settings.items()}
        x = library.tensor(input, requires_grad=True)
        loss = getattr(library.nn, name)(reduction=reduction, **given)(x, library.tensor(target))
        (loss**2).sum().backward()
        return loss, x.grad

    assert_same(program, 1e-12)


def test_weights_move_to_pytorch_and_back():
    import torch

    def make(nn):
        shared = nn.Linear(3, 3)
        return nn.Sequential(shared, nn.ReLU(), shared, nn.Dropout(), nn.Linear(3, 1)).eval()

    ours, theirs, back = make(cg.nn), make(torch.nn).double(), make(cg.nn)
    assert list(ours.state_dict()) == list(theirs.state_dict())
    assert list(dict(ours.named_parameters())) == list(dict(theirs.named_parameters()))
    theirs.load_state_dict({k: torch.tensor(v.numpy()) for k, v in ours.state_dict().items()})
    back.load_state_dict(theirs.state_dict())
    np.testing.assert_allclose(theirs(torch.tensor(SCORES)).tolist(), ours(SCORES).data)
    assert back(SCORES).tolist() == ours(SCORES).tolist()


def test_a_micrograd_program():
    import micrograd.engine
    import micrograd.nn

    def program(Value, MLP):
        random.seed(0)
        model = MLP(3, [4, 4, 1])
        for _ in range(20):
            scores = [model([Value(x) for x in row]) for row in SCORES.tolist()]
            loss = sum((1 - s * (-1) ** i).relu() for i, s in enumerate(scores))
            model.zero_grad()
            loss.backward()
            for p in model.parameters():
                p.data -= 0.01 * p.grad
        return repr(model), [p.data for p in model.parameters()]

    ours, theirs = program(cg.Value, cg.nn.MLP), program(micrograd.engine.Value, micrograd.nn.MLP)
    assert ours[0] == theirs[0]
    np.testing.assert_allclose(ours[1], theirs[1], rtol=1e-12, atol=1e-14)
