"""Contrastive learning draws two views of an example together."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
enc = nn.Linear(6, 4)
x = torch.randn(8, 6)
opt = torch.optim.SGD(enc.parameters(), 0.3)
sch = torch.optim.lr_scheduler.CosineAnnealingLR(opt, T_max=20)
ls = []
for _i in range(20):
    z = F.normalize(enc(torch.cat([x, x + 0.1 * torch.randn_like(x)])), dim=1)
    sim = z @ z.T
    me = torch.eye(16, dtype=torch.bool)
    sim.masked_fill_(me, -9e15)
    sim = sim / 0.2
    loss = (-sim[me.roll(shifts=8, dims=0)] + torch.logsumexp(sim, dim=-1)).mean()
    opt.zero_grad()
    loss.backward()
    opt.step()
    sch.step()
    ls.append(loss.item())
assert ls[-1] < ls[0]
