"""One training step of a ReLU network, beside PyTorch eager, MyGrad and HIPS autograd."""

from itertools import pairwise

import autograd
import autograd.numpy as anp
import mygrad
import mygrad.nnet
import numpy as np
import torch
from autograd.scipy.special import logsumexp
from harness import OURS, heading, race, report

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F

RATE = 0.05
SMALL = [(4, [2, 4, 2]), (100, [2, 16, 16, 2]), (100, [2, 100, 2]), (64, [64, 128, 10])]
LARGE = (256, [784, 256, 10])


def problem(batch, sizes):
    numbers = np.random.default_rng(0)
    arrays = []
    for inputs, outputs in pairwise(sizes):
        arrays += [numbers.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs)]
    return numbers.normal(size=(batch, sizes[0])), numbers.integers(sizes[-1], size=batch), arrays


def scores(x, weights, relu, affine=lambda x, weight, bias: x @ weight + bias):
    for layer in range(0, len(weights), 2):
        x = affine(relu(x) if layer else x, weights[layer], weights[layer + 1])
    return x


def with_modules(X, y, arrays):
    X, y, layers = cg.tensor(X), cg.tensor(y), []
    for weight, bias in zip(arrays[::2], arrays[1::2], strict=True):
        layers += [nn.Linear(*weight.shape), nn.ReLU()]
        layers[-2].weight.data, layers[-2].bias.data = weight.T.copy(), bias
    model = nn.Sequential(*layers[:-1])
    optimizer = cg.optim.SGD(model.parameters(), lr=RATE)

    def step():
        loss = F.cross_entropy(model(X), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def by_hand(X, y, arrays):
    X, y = cg.tensor(X), cg.tensor(y)
    weights = [cg.tensor(array, requires_grad=True) for array in arrays]

    def step():
        loss = F.cross_entropy(scores(X, weights, cg.relu), y)
        loss.backward()
        for weight in weights:
            weight.data -= RATE * weight.grad
            weight.grad = None
        return loss.item()

    return step


def pytorch(X, y, arrays):
    """At its best: fused layers and one call for the update, with no Module or Optimizer."""
    X, y = torch.tensor(X), torch.tensor(y)
    weights = [torch.tensor(array, requires_grad=True) for array in arrays]
    unwatched = [weight.detach() for weight in weights]

    def step():
        logits = scores(X, weights, torch.relu, lambda x, w, b: torch.addmm(b, x, w))
        loss = torch.nn.functional.cross_entropy(logits, y)
        torch._foreach_add_(unwatched, torch.autograd.grad(loss, weights), alpha=-RATE)
        return loss.item()

    return step


def pytorch_modules(X, y, arrays):
    X, y, layers = torch.tensor(X), torch.tensor(y), []
    for weight, bias in zip(arrays[::2], arrays[1::2], strict=True):
        layers += [torch.nn.Linear(*weight.shape), torch.nn.ReLU()]
        layers[-2].weight.data = torch.tensor(weight.T.copy())
        layers[-2].bias.data = torch.tensor(bias)
    model = torch.nn.Sequential(*layers[:-1])
    optimizer = torch.optim.SGD(model.parameters(), lr=RATE)

    def step():
        loss = torch.nn.functional.cross_entropy(model(X), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def with_mygrad(X, y, arrays):
    weights = [mygrad.tensor(array) for array in arrays]

    def step():
        loss = mygrad.nnet.softmax_crossentropy(scores(X, weights, mygrad.nnet.relu), y)
        loss.backward()
        for weight in weights:
            weight.data -= RATE * weight.grad
        return loss.item()

    return step


def hips(X, y, arrays):
    weights, rows = [array.copy() for array in arrays], np.arange(len(y))

    @autograd.value_and_grad
    def loss_of(weights):
        logits = scores(X, weights, lambda x: anp.maximum(x, 0))
        return anp.mean(logsumexp(logits, axis=1) - logits[rows, y])

    def step():
        loss, gradients = loss_of(weights)
        for weight, gradient in zip(weights, gradients, strict=True):
            weight -= RATE * gradient
        return loss

    return step


def backprop_by_hand(X, y, arrays):
    """No engine at all, only NumPy: the most that an eager engine on NumPy could hope for."""
    weights, rows, ones = [array.copy() for array in arrays], np.arange(len(y)), np.ones(len(y))

    def step():
        inputs = [X]
        for layer in range(0, len(weights), 2):
            z = inputs[-1].dot(weights[layer]) + weights[layer + 1]
            if layer + 2 < len(weights):
                inputs.append(z.clip(0.0, np.inf))
        g = np.exp(z - z.max())
        g /= g.sum(1, keepdims=True)
        loss = -np.log(g[rows, y]).dot(ones) / len(y)
        g[rows, y] -= 1
        g *= RATE / len(y)
        for layer in range(len(weights) - 2, -1, -2):
            x, upstream = inputs.pop(), g
            if layer:
                g = g.dot(weights[layer].T) * (x > 0.0)
            weights[layer] -= x.T.dot(upstream)
            weights[layer + 1] -= ones.dot(upstream)
        return loss

    return step


def compare(makers, small_target=None, large_target=None):
    for batch, sizes in [*SMALL, LARGE]:
        steps = {name: make(*problem(batch, sizes)) for name, make in makers.items()}
        losses = [[step() for _ in range(3)] for step in steps.values()]
        np.testing.assert_allclose(losses, [losses[0]] * len(losses), rtol=1e-9)
        target = large_target if (batch, sizes) == LARGE else small_target
        report(f"batch {batch} of {'-'.join(map(str, sizes))}", race(steps), target)


def main():
    mygrad.turn_memory_guarding_off()  # as its docs advise, for speed
    others = {"MyGrad": with_mygrad, "autograd": hips}
    heading("Tensor MLP with modules and an optimizer: cross-entropy and SGD in float64")
    makers = {OURS: with_modules, "PyTorch": pytorch_modules, **others}
    compare(makers, {"PyTorch": 1.5, "MyGrad": 1}, 1 / 1.1)
    heading("The same step written by hand, `X @ W + b`")
    compare({OURS: by_hand, "PyTorch": pytorch, **others}, large_target=1 / 1.1)
    heading("The same step beside backpropagation written out in NumPy")
    compare({OURS: with_modules, "bare NumPy": backprop_by_hand})


if __name__ == "__main__":
    main()
