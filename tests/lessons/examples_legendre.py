"""Fit a sine with a Function whose backward is written by hand."""

import math

import torch

torch.manual_seed(0)
dtype = torch.float
torch.set_default_device("cpu")


class P3(torch.autograd.Function):
    @staticmethod
    def forward(ctx, input):
        ctx.save_for_backward(input)
        return 0.5 * (5 * input**3 - 3 * input)

    @staticmethod
    def backward(ctx, g):
        (input,) = ctx.saved_tensors
        return g * 1.5 * (5 * input**2 - 1)


x = torch.linspace(-math.pi, math.pi, 200, dtype=dtype)
b = torch.full((), -1.0, dtype=dtype, requires_grad=True)
d = torch.full((), 0.3, requires_grad=True)
for _t in range(100):
    loss = (b * P3.apply(d * x) - torch.sin(x)).pow(2).sum()
    loss.backward()
    with torch.no_grad():
        b -= 5e-5 * b.grad
        d -= 5e-5 * d.grad
        b.grad = d.grad = None
print(x.unsqueeze(-1).pow(torch.tensor([1, 2, 3])).shape, loss.item())
assert loss < 100
