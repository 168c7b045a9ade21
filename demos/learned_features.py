"""Features by hand, by kernel and by learning.

After Phil Chodrow, "The Problem of Features and Deep Learning".
"""

from copy import deepcopy

import chalkgrad as cg
from chalkgrad import Tensor, nn
from chalkgrad.nn import functional as F

cg.manual_seed(7)

# %% three-feature-maps: One linear classifier on three kinds of feature
# By hand, we must think of cos 3x₁. With a kernel, we must pick a measure of likeness to each
# training point. With α(XU), gradient descent does the picking. Accuracy is on new points.
X, y = cg.datasets.moons(100, noise=0.2, seed=1)
X_val, y_val = cg.datasets.moons(100, noise=0.2, seed=2)


def likeness(points: Tensor) -> Tensor:
    """A Gaussian kernel between each point and each training point."""
    squared_distances: Tensor = ((points[:, None] - X) ** 2).sum(axis=2)
    return (-2 * squared_distances).exp()


by_hand = cg.features.FeatureMap(lambda x: [x[0], x[1], cg.cos(3 * x[0])])
by_kernel = cg.features.FeatureMap(likeness, batched=True)
models = {}
for name, Phi in {"By hand": by_hand, "Kernel": by_kernel}.items():
    classifier = nn.Linear(Phi(X).shape[1], 2)
    cg.fit(classifier, Phi(X), y, F.cross_entropy, epochs=150, lr=0.03)
    models[name] = nn.Sequential(Phi, classifier)

models["Learned"] = learned = nn.Sequential(nn.Linear(2, 6), nn.ReLU(), nn.Linear(6, 2))
untrained = deepcopy(learned)
cg.fit(learned, X, y, F.cross_entropy, epochs=300, lr=0.03)

plots = {name: cg.plot.decision_boundary(h, X_val, y_val, title=name) for name, h in models.items()}
cg.plot.panels(*plots.values(), share=True)

# %% learned-features: The features that it learned
# Each panel is one column of α(XU): zero on one side of a line, and rising on the other. Training
# moved those lines to where the boundary has to bend.
stages = {"Before training": untrained, "After training": learned}
cg.animate(cg.plot.hidden_neurons(model, X, y, title=title) for title, model in stages.items())
