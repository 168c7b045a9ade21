"""The calls that a course written for PyTorch makes, with only the imports changed."""

import numpy as np
from matplotlib.figure import Figure

import chalkgrad as torch
from chalkgrad import nn


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(2, 20), nn.ReLU(), nn.Linear(20, 2))

    def logits(self, points):
        return self.net(points)


def test_training_and_plotting_a_classifier():
    from sklearn.datasets import make_moons

    torch.manual_seed(0)
    arrays = make_moons(100, noise=0.2, random_state=0)
    points, labels = torch.tensor(arrays[0], dtype=torch.float), torch.tensor(arrays[1])
    model, criterion = Classifier(), nn.CrossEntropyLoss()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2, momentum=0.8)
    for _ in range(500):
        criterion(model.logits(points), labels).backward()
        optimizer.step()
        optimizer.zero_grad()
    correct = (model.logits(points)[:, 1] > 0) == labels
    assert torch.mean(correct.float()).item() >= 0.95

    lines = [torch.arange(points[:, i].min() - 0.5, points[:, i].max(), 0.1) for i in (0, 1)]
    across, up = torch.meshgrid(*lines, indexing="ij")
    grid = torch.stack([across.ravel(), up.ravel()], dim=1)
    height = model.logits(grid)[:, 1].reshape(across.shape)
    limit = height.abs().max()
    axes = Figure().subplots()
    filled = axes.contourf(across, up, height.detach(), vmin=-limit, vmax=limit)
    border = axes.contour(across, up, height.detach() > 0)
    chosen = labels == 1
    dots = axes.scatter(points[chosen, 0], points[chosen, 1], c=labels[chosen])
    assert filled.norm.vmax == limit.item()
    assert any(len(path) for path in border.get_paths())
    np.testing.assert_allclose(dots.get_offsets(), arrays[0][arrays[1] == 1], rtol=1e-6)
