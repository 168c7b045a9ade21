"""The scalar MLP beside micrograd, and every layer, loss and optimizer beside PyTorch eager."""

import random
import statistics
import sys
import tempfile
from pathlib import Path

import micrograd.nn
import numpy as np
import torch
from harness import OURS, heading, race, report
from sklearn.preprocessing import PolynomialFeatures

import chalkgrad as cg
from chalkgrad import nn

LIBRARIES = {OURS: cg, "PyTorch": torch}
QUICK = {"seconds": 0.02, "rounds": 5}


def scalar_step(MLP, sizes, points):
    """Hinge loss, an L2 penalty and gradient descent, in the user's own loops."""
    X, y = cg.datasets.moons(points, seed=0)
    X, y = X.tolist(), (2 * y - 1).tolist()
    random.seed(0)
    model = MLP(2, sizes)

    def step():
        margins = [(1 - label * model(x)).relu() for x, label in zip(X, y, strict=True)]
        loss = sum(margins) / len(margins) + 1e-4 * sum(p * p for p in model.parameters())
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 0.05 * p.grad
        return loss.data

    return step


def scalar_networks():
    heading("Scalar MLP: one forward, backward and update")
    sys.setrecursionlimit(10_000)  # micrograd's backward pass recurses.
    for sizes, points, target in [
        ([16, 16, 1], 100, 40),
        ([4, 1], 4, None),
        ([40, 8, 1], 30, None),
    ]:
        makers = {OURS: nn.MLP, "micrograd": micrograd.nn.MLP}
        steps = {name: scalar_step(MLP, sizes, points) for name, MLP in makers.items()}
        ours, theirs = ([step(), step()] for step in steps.values())
        np.testing.assert_allclose(ours, theirs, rtol=1e-9)
        work = f"{points} points, 2-{'-'.join(map(str, sizes))}"
        report(work, race(steps, seconds=0.2, rounds=5), target)


def compare(work, make, *args, check=True):
    """`make(library, *args)` gives a function that does the work and returns a tensor to check."""
    runs = {name: make(library, *args) for name, library in LIBRARIES.items()}
    if check:
        ours, theirs = ([run() for _ in range(3)][-1].tolist() for run in runs.values())
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12, err_msg=work)
    return report(work, race(runs, **QUICK))


def summarise(ratios):
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean {mean:.2f}×, worst {min(ratios):.2f}×.")


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def layer_pass(library, name, rows, columns):
    x = library.tensor(normal(rows, columns), requires_grad=True)
    layer = getattr(library.nn, name)(*LAYERS[name](columns)).double()
    shapes = {key: tuple(p.shape) for key, p in layer.state_dict().items()}
    layer.load_state_dict({key: library.tensor(normal(*shape)) for key, shape in shapes.items()})
    seed, leaves = library.tensor(normal(columns, rows).T.copy()), [x, *layer.parameters()]

    def run():
        for leaf in leaves:
            leaf.grad = None
        layer(x).backward(seed)
        return x.grad

    return run


LAYERS = {
    "Linear": lambda n: (n, n),
    **dict.fromkeys(["ReLU", "LeakyReLU", "ELU", "Sigmoid", "Tanh"], lambda n: ()),
    **dict.fromkeys(["Softplus", "SiLU", "Flatten", "Dropout"], lambda n: ()),
    **dict.fromkeys(["Softmax", "LogSoftmax"], lambda n: (1,)),
}


def loss_pass(library, work, rows, columns):
    scores = normal(rows, columns)
    noise = normal(columns, rows).T.copy()
    name, kind = LOSSES[work]
    target = {
        "numbers": noise,
        "binary": 1.0 * (noise > 0),
        "signs": np.sign(noise),
        "labels": noise.argmax(1),
        "probabilities": cg.softmax(noise).copy(),
    }[kind]
    x = library.tensor(cg.sigmoid(scores) if name == "BCELoss" else scores, requires_grad=True)
    target = library.tensor(target)
    if name == "HingeLoss" and library is torch:

        def loss(x, target):
            return torch.relu(1 - target * x).mean()
    else:
        loss = getattr(library.nn, name)()

    def run():
        x.grad = None
        loss(x, target).backward()
        return x.grad

    return run


LOSSES = {
    "MSE": ("MSELoss", "numbers"),
    "L1": ("L1Loss", "numbers"),
    "smooth L1": ("SmoothL1Loss", "numbers"),
    "hinge": ("HingeLoss", "signs"),
    "BCE": ("BCELoss", "binary"),
    "BCE with logits": ("BCEWithLogitsLoss", "binary"),
    "NLL": ("NLLLoss", "labels"),
    "cross-entropy, labels": ("CrossEntropyLoss", "labels"),
    "cross-entropy, probabilities": ("CrossEntropyLoss", "probabilities"),
}


def optimizer_step(library, work, width):
    name, settings = OPTIMIZERS[work]
    shapes = [(width, 2), (width,), (width, width), (width,), (2, width), (2,)]
    weights = [library.tensor(normal(*shape), requires_grad=True) for shape in shapes]
    for weight, shape in zip(weights, shapes, strict=True):
        weight.grad = library.tensor(np.cos(normal(*shape)))
    optimizer = getattr(library.optim, name)(weights, lr=1e-3, **settings)

    def run():
        optimizer.step()
        return weights[2]

    return run


OPTIMIZERS = {
    "SGD": ("SGD", {}),
    "SGD, Nesterov and decay": ("SGD", {"momentum": 0.9, "nesterov": True, "weight_decay": 1e-4}),
    **{name: (name, {}) for name in ["Adagrad", "RMSprop", "Adam", "AdamW"]},
}


def tensor_networks():
    for rows, columns in [(100, 16), (256, 256)]:
        heading(f"Layers on {rows}×{columns}: forward and backward in float64")
        summarise([compare(x, layer_pass, x, rows, columns, check=x != "Dropout") for x in LAYERS])
    for rows, columns in [(100, 3), (2000, 50)]:
        heading(f"Losses on {rows}×{columns}: forward and backward in float64")
        summarise([compare(work, loss_pass, work, rows, columns) for work in LOSSES])
    for width in [16, 256]:
        heading(f"One optimizer step on a 2-{width}-{width}-2 network in float64")
        summarise([compare(work, optimizer_step, work, width) for work in OPTIMIZERS])


def training_run(library, batch_size):
    X, y = (library.tensor(x.numpy()) for x in cg.datasets.moons(200, seed=0))
    model = library.nn.Sequential(
        library.nn.Linear(2, 32), library.nn.ReLU(), library.nn.Linear(32, 2)
    ).double()
    optimizer, loss = library.optim.Adam(model.parameters()), library.nn.CrossEntropyLoss()

    def loop():
        for _ in range(20):
            for rows in torch.randperm(200).split(batch_size) if batch_size else [slice(None)]:
                optimizer.zero_grad()
                loss(model(X[rows]), y[rows]).backward()
                optimizer.step()

    if library is torch:
        return loop
    return lambda: cg.fit(model, X, y, loss, optimizer, epochs=20, batch_size=batch_size)


def round_trip(library, path):
    weights = library.nn.Linear(200, 200).double().state_dict()
    return lambda: (library.save(weights, path), library.load(path))


def the_rest():
    heading("Training, saving and features")
    compare("fit, 20 epochs of 2-32-2 on 200 points", training_run, None, check=False)
    compare("the same in batches of 32", training_run, 32, check=False)
    with tempfile.TemporaryDirectory() as folder:
        compare("save and load 40,000 weights", round_trip, Path(folder, "w.npz"), check=False)
    for rows, variables, degree in [(100, 2, 3), (5000, 6, 4)]:
        X = normal(rows, variables)
        peer = PolynomialFeatures(degree).fit(X)
        runs = {
            OURS: lambda X=X, degree=degree: cg.features.polynomial(X, degree).value,
            "scikit-learn": lambda X=X, peer=peer: peer.transform(X),
        }
        np.testing.assert_allclose(*[run() for run in runs.values()])
        report(f"polynomial features of {rows}×{variables}, degree {degree}", race(runs, **QUICK))


PARTS = {"scalar": scalar_networks, "tensor": tensor_networks, "rest": the_rest}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
