"""REINFORCE finds the best arm of a bandit."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.distributions import Categorical

torch.manual_seed(0)
m = nn.Linear(2, 3)
o = torch.optim.Adam(m.parameters(), 0.1)
for _e in range(25):
    lp, R = [], []
    for _t in range(6):
        d = Categorical(F.softmax(m(torch.ones(1, 2)), dim=1))
        a = d.sample()
        lp.append(d.log_prob(a))
        R.append(float(a.item() == 2))
    o.zero_grad()
    (-(torch.cat(lp) * torch.tensor(R)).sum() - 0.01 * d.entropy().mean()).backward()
    o.step()
assert d.probs[0, 2] > 0.8
