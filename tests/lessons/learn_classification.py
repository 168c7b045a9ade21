"""A small network separates two circles from scikit-learn."""

import torch
from sklearn.datasets import make_circles
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split
from torch import nn

torch.manual_seed(0)
X, y = make_circles(100, noise=0.03, factor=0.4, random_state=0)
X, Xt, y, yt = train_test_split(
    torch.from_numpy(X).type(torch.float), torch.from_numpy(y).type(torch.float), random_state=0
)
torch.cuda.manual_seed(42)
m = nn.Sequential(nn.Linear(2, 16), nn.ReLU(), nn.Linear(16, 1))
o = torch.optim.Adam(m.parameters(), 0.05)
for _e in range(60):
    z = m(X).squeeze()
    loss = nn.BCEWithLogitsLoss()(z, y)
    o.zero_grad()
    loss.backward()
    o.step()
p = torch.round(torch.sigmoid(z))
assert torch.eq(y, p).sum().item() > 70 and accuracy_score(y, p.detach()) > 0.9
