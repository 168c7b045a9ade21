"""The same training step in JAX, PyTorch and CasADi, each written for its own best speed."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import casadi
import jax
import jax.numpy as jnp
import numpy as np
import torch

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)  # faster for steps as short as these

RATE = 0.01


@dataclass(frozen=True)
class Task:
    batch: int
    sizes: tuple
    activation: str = "relu"
    loss: str = "cross-entropy"
    optimizer: str = "SGD"
    dtype: str = "float64"

    def __str__(self):
        usual = Task(self.batch, self.sizes)
        others = [x for name, x in vars(self).items() if x != getattr(usual, name)]
        return ", ".join([f"batch {self.batch} of {'-'.join(map(str, self.sizes))}", *others])

    def numbers(self):
        """X, y, and each layer's weight (inputs × outputs) and bias."""
        rng, weights = np.random.default_rng(0), []
        for inputs, outputs in pairwise(self.sizes):
            weights += [rng.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs)]
        X = rng.normal(size=(self.batch, self.sizes[0])).astype(self.dtype)
        if self.loss == "cross-entropy":
            y = rng.integers(self.sizes[-1], size=self.batch)
        else:
            y = rng.integers(2, size=(self.batch, self.sizes[-1])).astype(self.dtype)
        return X, y, [weight.astype(self.dtype) for weight in weights]


def _jax_step(task):
    activation = getattr(jax.nn, task.activation)

    def loss_of(weights, x, y):
        for layer in range(0, len(weights), 2):
            x = (activation(x) if layer else x) @ weights[layer] + weights[layer + 1]
        if task.loss == "cross-entropy":
            chosen = jax.nn.one_hot(y, x.shape[1], dtype=x.dtype)
            return -(jax.nn.log_softmax(x) * chosen).sum(1).mean()
        return ((x - y) ** 2 if task.loss == "MSE" else jax.nn.softplus(x) - x * y).mean()

    def step(state, X, y):
        weights, *memory = state
        loss, gradients = jax.value_and_grad(loss_of)(weights, X, y)
        if task.optimizer == "momentum":
            gradients = [0.9 * v + g for v, g in zip(memory[0], gradients, strict=True)]
            memory = [gradients]
        elif task.optimizer == "Adam":
            means = [0.9 * m + 0.1 * g for m, g in zip(memory[0], gradients, strict=True)]
            squares = [0.999 * v + 0.001 * g * g for v, g in zip(memory[1], gradients, strict=True)]
            t = memory[2] + 1
            memory = [means, squares, t]
            gradients = [
                m / (1 - 0.9**t) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8)
                for m, v in zip(means, squares, strict=True)
            ]
        return [[w - RATE * g for w, g in zip(weights, gradients, strict=True)], *memory], loss

    return step


def with_jax(task, donate=False, scan=None):
    """One step a call, or with `scan` that many steps as one loop."""
    X, y, weights = task.numbers()
    memory = [[np.zeros_like(w) for w in weights]] * {"momentum": 1, "Adam": 2}.get(
        task.optimizer, 0
    )
    memory += [np.zeros((), task.dtype)] * (task.optimizer == "Adam")
    X, y, state = jax.tree.map(jnp.array, (X, y, [weights, *memory]))
    step = one_step = _jax_step(task)
    if scan:

        def step(state, X, y):
            return jax.lax.scan(lambda state, _: one_step(state, X, y), state, length=scan)

    jitted = jax.jit(step, donate_argnums=0 if donate else ())

    def work():
        nonlocal state
        state, loss = jitted(state, X, y)
        return loss

    return work


def with_torch_compile(task):
    """ReLU, cross-entropy and SGD, as a single graph from the data to the updated weights."""
    X, y, weights = task.numbers()
    X, y, weights = torch.tensor(X), torch.tensor(y), [torch.tensor(w) for w in weights]

    def loss_of(weights, x, y):
        for layer in range(0, len(weights), 2):
            x = torch.addmm(weights[layer + 1], x.relu() if layer else x, weights[layer])
        return torch.nn.functional.cross_entropy(x, y)

    @torch.compile(fullgraph=True, dynamic=False)
    def step(weights, X, y):
        gradients, loss = torch.func.grad_and_value(loss_of)(weights, X, y)
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.sub_(gradient, alpha=RATE)
        return loss

    return partial(step, weights, X, y)


def with_casadi(sizes, start, X, y, penalty):
    """A scalar ReLU network with hinge loss and L2, called through buffers so nothing is copied."""
    p, points = casadi.SX.sym("p", len(start)), casadi.SX.sym("X", *X.T.shape)
    labels, x, at = casadi.SX.sym("y", 1, len(y)), points, 0
    for layer, (inputs, outputs) in enumerate(pairwise(sizes)):
        neurons = p[at : at + (inputs + 1) * outputs].reshape((inputs + 1, outputs)).T
        x = neurons[:, :inputs] @ (casadi.fmax(x, 0) if layer else x) + neurons[:, inputs]
        at += neurons.numel()
    loss = casadi.sum2(casadi.fmax(1 - labels * x, 0)) / len(y) + penalty * casadi.sumsqr(p)
    results = [p - RATE * casadi.gradient(loss, p), loss]
    buffers, evaluate = casadi.Function(
        "step", [p, points, labels], results, {"cse": True}
    ).buffer()
    given = [np.array(start), X.ravel(), y.astype(float)]
    found = [np.empty(len(start)), np.empty(1)]
    for i, array in enumerate(given):
        buffers.set_arg(i, memoryview(array))
    for i, array in enumerate(found):
        buffers.set_res(i, memoryview(array))

    def work(buffers=buffers):  # It must outlive `evaluate`.
        evaluate()
        given[0][:] = found[0]
        return found[1][0]

    return work
