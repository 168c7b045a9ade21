"""Compiled training steps, beside CasADi, jax.jit, torch.compile, lax.scan and our eager engine."""

import random
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np
from compiled_peers import RATE, Task, with_casadi, with_jax, with_torch_compile
from harness import OURS, heading, race, report, report_time

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F

SMALL = [
    Task(4, (2, 4, 2)),
    Task(100, (2, 16, 16, 2)),
    Task(100, (2, 100, 2)),
    Task(64, (64, 128, 10)),
]
OTHERS = [
    *[replace(task, dtype="float32") for task in SMALL],
    Task(37, (5, 23, 7), "tanh"),
    Task(200, (2, 32, 32, 32, 3), "tanh", optimizer="Adam"),
    Task(32, (10, *[12] * 8, 4), "silu", optimizer="momentum"),
    Task(50, (1, 64, 1), "sigmoid", "MSE", "Adam"),
    Task(300, (8, 40, 1), "softplus", "BCE", "momentum"),
    Task(128, (20, 50, 5), "tanh", "MSE", "Adam", "float32"),
    Task(1, (30, 60, 10), "elu"),
    Task(1000, (2, 8, 2), "leaky_relu"),
    Task(128, (100, 200, 10), optimizer="Adam"),
]
LARGE = [
    Task(256, (784, 256, 10)),
    Task(256, (784, 256, 10), optimizer="Adam", dtype="float32"),
    Task(512, (512, 512, 512, 10), "tanh", optimizer="momentum"),
    Task(20_000, (10, 50, 1), "sigmoid", "MSE"),
]
LOSSES = {
    "cross-entropy": F.cross_entropy,
    "MSE": F.mse_loss,
    "BCE": F.binary_cross_entropy_with_logits,
}
OPTIMIZERS = {
    "SGD": cg.optim.SGD,
    "momentum": partial(cg.optim.SGD, momentum=0.9),
    "Adam": cg.optim.Adam,
}
LOOP = 200  # steps in one lax.scan


def setting(task):
    X, y, weights = task.numbers()
    layers = []
    for weight, bias in zip(weights[::2], weights[1::2], strict=True):
        layers += [nn.Linear(*weight.shape), getattr(cg, task.activation)]
        layers[-2].weight.data, layers[-2].bias.data = weight.T.copy(), bias
    model, loss = nn.Sequential(*layers[:-1]), LOSSES[task.loss]
    optimizer = OPTIMIZERS[task.optimizer](model.parameters(), lr=RATE)
    return lambda X, y: loss(model(X), y), optimizer, cg.tensor(X), cg.tensor(y)


def compiled(task, steps=None):
    loss_fn, optimizer, X, y = setting(task)
    step = cg.compile(loss_fn, optimizer)
    return partial(step.repeat, steps, X, y) if steps else lambda: step(X, y)


def eager(task):
    loss_fn, optimizer, X, y = setting(task)

    def step():
        optimizer.zero_grad()
        loss = loss_fn(X, y)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def compare(work, steps, target=None, dtype="float64"):
    """Check that all give the same losses, race them, and keep each peer's fastest variant."""
    losses = [[np.asarray(step()).astype(float) for _ in range(3)] for step in steps.values()]
    tolerance = 1e-9 if dtype == "float64" else 1e-4
    np.testing.assert_allclose(losses, [losses[0]] * len(losses), rtol=tolerance)
    times = {}
    for variant, took in race(steps, rounds=5).items():
        name = variant.partition(":")[0]
        times[name] = min(took, times.get(name, took))
    report(work, times, target)


def jitted(task):
    return {"jax.jit": with_jax(task), "jax.jit: donating": with_jax(task, donate=True)}


def scalar_network(sizes, points, target):
    random.seed(0)
    model, penalty = nn.MLP(sizes[0], sizes[1:]), 1e-4
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(points, sizes[0])), rng.choice([-1.0, 1.0], points)

    def loss_fn(X, y):
        losses = [(1 - label * model(row)).relu() for row, label in zip(X, y, strict=True)]
        return sum(losses) / len(losses) + penalty * sum(p * p for p in model.parameters())

    step = cg.compile(loss_fn, cg.optim.SGD(model.parameters(), lr=RATE))
    casadi = with_casadi(sizes, [p.data for p in model.parameters()], X, y, penalty)
    work = f"{points} points of {'-'.join(map(str, sizes))}"
    compare(work, {OURS: lambda: step(X, y), "CasADi SX": casadi}, target)
    start = time.perf_counter()
    cg.compile(loss_fn, cg.optim.SGD(model.parameters(), lr=RATE))(X, y)
    report_time(f"{work}: recording it", time.perf_counter() - start)


def time_to_first_step(task):
    """The median over new models, each a little wider than the last, so that none is cached."""
    times = {OURS: [], "jax.jit": []}
    for extra in (1, 2, 3):
        wider = replace(task, sizes=(task.sizes[0], task.sizes[1] + extra, *task.sizes[2:]))
        for name, work in ((OURS, compiled(wider)), ("jax.jit", with_jax(wider))):
            start = time.perf_counter()
            float(work())
            times[name].append(time.perf_counter() - start)
    report(str(task), {name: statistics.median(took) for name, took in times.items()}, 1)


FIRST_IN_A_PROCESS = {
    OURS: """
import chalkgrad as cg
model = cg.nn.Sequential(cg.nn.Linear(2, 100), cg.nn.ReLU(), cg.nn.Linear(100, 2))
loss = lambda X, y: cg.nn.functional.cross_entropy(model(X), y)
cg.compile(loss, cg.optim.SGD(model.parameters(), 0.01))(cg.ones(100, 2), cg.zeros(100).long())
""",
    "jax.jit": """
import jax, numpy as np
jax.config.update("jax_enable_x64", True)
def loss(p, X, y):
    scores = jax.nn.relu(X @ p[0] + p[1]) @ p[2] + p[3]
    return -(jax.nn.log_softmax(scores) * jax.nn.one_hot(y, 2)).sum(1).mean()
step = jax.jit(lambda p, X, y: [w - 0.01 * g for w, g in zip(p, jax.grad(loss)(p, X, y))])
p = [np.ones(shape) for shape in [(2, 100), 100, (100, 2), 2]]
jax.block_until_ready(step(p, np.ones((100, 2)), np.zeros(100, int)))
""",
}


def main():
    heading("Compiled scalar MLP: hinge loss, L2 and SGD")
    scalar_network((2, 16, 16, 1), 100, 2)
    scalar_network((3, 7, 5, 4, 1), 30, None)

    heading("Compiled Tensor MLP: ReLU, cross-entropy and SGD in float64")
    for task in SMALL:
        steps = {OURS: compiled(task), **jitted(task), "torch.compile": with_torch_compile(task)}
        compare(str(task), steps, 2)

    heading("Compiled Tensor MLP: other shapes, activations, losses, optimizers and dtypes")
    for task in OTHERS:
        compare(str(task), {OURS: compiled(task), **jitted(task)}, dtype=task.dtype)

    heading(f"{LOOP} compiled steps as one loop, with `step.repeat`")
    for task in SMALL:
        compare(str(task), {OURS: compiled(task, LOOP), "lax.scan": with_jax(task, scan=LOOP)}, 1)

    heading("Compiled large networks")
    for task in LARGE:
        compare(str(task), {OURS: compiled(task), "eager": eager(task)}, 1, task.dtype)

    heading("From a new model to the end of its first step")
    for task in SMALL:
        time_to_first_step(task)
    scripts = {
        name: partial(subprocess.run, [sys.executable, "-c", script], check=True)
        for name, script in FIRST_IN_A_PROCESS.items()
    }
    report(f"{SMALL[2]}, in a new process, imports included", race(scripts, rounds=3), 1)


if __name__ == "__main__":
    main()
