"""A network solves u'' + u = 0 with second derivatives and L-BFGS."""

import torch
from torch import nn

torch.manual_seed(0)
m = nn.Sequential(nn.Linear(1, 12), nn.Tanh(), nn.Linear(12, 1))
x = torch.linspace(0, 1, 12).view(-1, 1).requires_grad_(True)
o = torch.optim.LBFGS(m.parameters(), max_iter=40, line_search_fn="strong_wolfe")


def closure():
    o.zero_grad()
    u = m(x)
    du = torch.autograd.grad(u, x, torch.ones_like(u), create_graph=True)[0]
    d2 = torch.autograd.grad(du, x, grad_outputs=torch.ones_like(du), create_graph=True)[0]
    loss = torch.mean((d2 + u) ** 2) + u[0, 0] ** 2 + (du[0, 0] - 1) ** 2
    loss.backward()
    return loss


o.step(closure)
assert (m(x) - x.sin()).abs().max() < 0.05
