"""A hook catches the gradient for a class activation map."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
m = nn.Sequential(nn.Conv2d(1, 2, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8, 3)).eval()
x = torch.rand(1, 1, 4, 4)
x.requires_grad = True
gs = []
a = m[:2](x)
a.register_hook(gs.append)
out = m[2:](a)
out[0, out.argmax()].backward()
adv = torch.clamp(x + 0.1 * x.grad.data.sign(), 0, 1)
cam = F.interpolate(
    (gs[0].mean((2, 3), keepdim=True) * a).sum(1, keepdim=True),
    size=(4, 4),
    mode="bilinear",
    align_corners=False,
)
assert cam.shape == x.shape and m(adv)[0, out.argmax()] >= out.max()
