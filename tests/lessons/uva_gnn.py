"""Graph attention looks only at neighbours."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
adj = torch.Tensor([[[1, 1, 0], [1, 1, 1], [0, 1, 1]]])
x = torch.arange(6, dtype=torch.float32).view(1, 3, 2)
lin = nn.Linear(2, 2)
lin.weight.data = torch.Tensor([[1.0, 0], [0, 1]])
lin.bias.data = torch.Tensor([0.0, 0])
a = nn.Parameter(torch.Tensor(1, 4))
nn.init.xavier_uniform_(a.data, gain=1.414)
h = lin(x)
e = adj.nonzero(as_tuple=False)
pairs = torch.cat([torch.index_select(input=h[0], index=e[:, i], dim=0) for i in (1, 2)], dim=-1)
lg = torch.einsum("bc,hc->bh", pairs, a)
att = lg.new_zeros((*adj.shape, 1)).fill_(-9e15)
att[adj[..., None].repeat(1, 1, 1, 1) == 1] = lg.reshape(-1)
p = F.softmax(att, dim=2)
torch.einsum("bijh,bjc->bic", p, h).sum().backward()
assert p[0, 0, 2] == 0
assert a.grad.abs().sum() > 0
