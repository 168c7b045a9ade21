"""A student learns from a teacher, and is pruned."""

import copy

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
t, s = nn.Linear(4, 3), nn.Linear(4, 3)
x = torch.randn(16, 4)
opt = torch.optim.SGD(s.parameters(), 0.5, momentum=0.9, nesterov=True)
ema = copy.deepcopy(s)
for _i in range(30):
    loss = (
        nn.KLDivLoss(reduction="batchmean")(
            F.log_softmax(s(x) / 2, dim=1), F.softmax(t(x).detach() / 2, dim=1)
        )
        * 4
    )
    opt.zero_grad()
    loss.backward()
    opt.step()
    for a, b in zip(ema.parameters(), s.parameters(), strict=False):
        a.data.mul_(0.9).add_(b.data, alpha=0.1)
assert loss < 0.02
w = s.weight.data
s.weight.data *= (w.abs() > torch.quantile(w.abs(), 0.5)).float()
