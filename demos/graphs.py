"""The graphs of Xw and Φ(X)w.

After Phil Chodrow, "The Problem of Features and Deep Learning".
"""

import chalkgrad as cg
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% graph-linear: A loss is a chain of small computations
# Boxes hold results, and arrows say which operation made them. Xw has a score for each of the 100
# examples, ℓ compares each score with its target, and L is their mean.
X, y = cg.datasets.moons(100, noise=0.2, seed=0)
w = cg.randn(2, requires_grad=True)
L = F.binary_cross_entropy_with_logits(X @ w, y)
cg.draw(L)

# %% graph-features: A feature map is one more link
# Φ widens each row of X from 2 numbers to 10, and w grows to match. Nothing feeds into Φ but the
# data, so training can't improve it.
w = cg.randn(10, requires_grad=True)
L = F.binary_cross_entropy_with_logits(cg.features.polynomial(X, 3) @ w, y)
cg.draw(L)
