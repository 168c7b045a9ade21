"""A tiny U-Net segments an image."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
x = torch.randn(2, 1, 7, 7)
down = nn.Conv2d(1, 4, 3, padding="same")
up = nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True)
head = nn.Conv2d(8, 2, 1)
o = torch.optim.Adam([*down.parameters(), *head.parameters()], 0.05)
for _i in range(30):
    a = down(x)
    z = head(torch.cat([a, F.pad(up(F.max_pool2d(a, 2)), [0, 1, 0, 1])], dim=1))
    loss = F.cross_entropy(z, (x[:, 0] > 0).long())
    o.zero_grad()
    loss.backward()
    o.step()
assert loss < 0.2
