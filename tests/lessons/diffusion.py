"""A diffusion model learns to predict the noise."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
betas = torch.linspace(1e-4, 0.2, 20)
ab = torch.cumprod(1.0 - betas, axis=0)
prev = F.pad(ab[:-1], (1, 0), value=1.0)
net = nn.Sequential(nn.Linear(3, 24), nn.SiLU(), nn.Linear(24, 2))
opt = torch.optim.Adam(net.parameters(), 2e-2)
ls = []
for _i in range(80):
    x0 = torch.ones(64, 2)
    t = torch.randint(0, 20, (64,)).long()
    eps = torch.randn_like(x0)
    a = ab.gather(-1, t).reshape(64, *((1,) * (x0.dim() - 1)))
    loss = F.mse_loss(
        net(torch.cat([a.sqrt() * x0 + (1 - a).sqrt() * eps, t[:, None] / 20], -1)), eps
    )
    opt.zero_grad()
    loss.backward()
    opt.step()
    ls.append(loss.item())
assert np.mean(ls[-10:]) < 0.5 * ls[0]
