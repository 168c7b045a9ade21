"""Each program gives the same numbers in both libraries."""

import numpy as np
import pytest

import chalkgrad as cg

pytestmark = pytest.mark.peers


def in_place(torch, x, y):
    z = x * y
    z.add_(y, alpha=2).masked_fill_(y > 0.8, 0.5).tril_().unsqueeze_(0).transpose_(1, 2)
    z[0].scatter_(1, torch.tensor([[2], [0], [1]]), x[:, :1])
    z[0, 1].copy_(y[0]).addcdiv_(x[0], y[1], value=2)
    (z * z).sum().backward()
    return z, x.grad, y.grad


def by_hand(torch, x, y):
    (x * y).sin().sum().backward()
    x.grad.data.clamp_(-0.5, 0.5)
    x.data.mul_(0.9).add_(x.grad.data, alpha=-0.1)
    y.data.view(-1)[:2].zero_()
    return x, y, y.grad.norm(), y.grad.abs().mean(dim=0), torch.max(y.data, 1)[1]


def penalty(torch, x, y):
    out = (x @ y).tanh()
    (slope,) = torch.autograd.grad(out, x, y, create_graph=True)
    slope.norm().backward()
    blocks = torch.autograd.functional.jacobian(lambda a, b: (a * b[0], b.exp()), (x, y))
    curvature = torch.autograd.functional.hessian(lambda a, b: (a @ b).sin().sum(), (x, y))
    return x.grad, y.grad, *blocks[0], *blocks[1], *curvature[0]


@pytest.mark.parametrize("program", [in_place, by_hand, penalty])
def test_the_same_numbers(program):
    import torch

    numbers = np.random.default_rng(0).random((2, 3, 3))
    ours, theirs = (
        program(library, *[library.tensor(x, requires_grad=True) for x in numbers])
        for library in (cg, torch)
    )
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(a.detach().numpy(), b.detach().numpy(), atol=1e-12, strict=True)
