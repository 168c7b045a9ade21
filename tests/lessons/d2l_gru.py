"""A GRU from scratch learns to count, with clipped gradients."""

import math

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)


def three():
    return [nn.Parameter(torch.randn(*s) * 0.1) for s in [(5, 8), (8, 8), (8,)]]


z, r, h = three(), three(), three()
Wq = nn.Parameter(torch.randn(8, 5) * 0.1)
params = z + r + h + [Wq]
X = torch.arange(12).reshape((2, 6)) % 5
H = torch.zeros((2, 8), device=X.device)
for _e in range(40):
    H.detach_()
    out = []
    for x in F.one_hot(X.T, 5).type(torch.float32):
        Z = torch.sigmoid(x @ z[0] + H @ z[1] + z[2])
        R = torch.sigmoid(x @ r[0] + H @ r[1] + r[2])
        H = Z * H + (1 - Z) * torch.tanh(x @ h[0] + (R * H) @ h[1] + h[2])
        out.append(H @ Wq)
    loss = nn.CrossEntropyLoss()(torch.cat(out, dim=0), ((X + 1) % 5).T.reshape(-1).long())
    loss.backward()
    norm = torch.sqrt(sum(torch.sum(p.grad**2) for p in params))
    for p in params:
        if norm > 1:
            p.grad[:] *= 1 / norm
        p.data.sub_(2 * p.grad)
        p.grad.data.zero_()
assert math.exp(loss.item()) < 2
