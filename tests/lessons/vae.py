"""A variational autoencoder raises its evidence lower bound."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
enc, dec = nn.Linear(6, 4), nn.Linear(2, 6)
x = torch.bernoulli(torch.full((32, 6), 0.9))
o = torch.optim.Adam([*enc.parameters(), *dec.parameters()], 0.05)
ls = []
for _i in range(40):
    mu, lv = enc(x).chunk(2, 1)
    q = torch.distributions.Normal(mu, lv.mul(0.5).exp())
    kl = torch.distributions.kl_divergence(q, torch.distributions.Normal(0, 1)).sum()
    loss = F.binary_cross_entropy(dec(q.rsample()).sigmoid(), x, reduction="sum") + kl
    o.zero_grad()
    loss.backward()
    o.step()
    ls.append(loss.item())
assert ls[-1] < 0.7 * ls[0]
