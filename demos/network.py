"""A hidden layer α(XU), to the loss and back.

After Phil Chodrow, "The Problem of Features and Deep Learning".
"""

import chalkgrad as cg
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% network: Let the data choose the features
# Take α(XU) as the feature map, where α bends each entry and the matrix U is free to change.
# The loss now depends on two sets of weights, U and w: this is a network with one hidden layer.
X, y = cg.datasets.moons(100, noise=0.2, seed=0)
U = cg.randn(2, 8, requires_grad=True)
w = cg.randn(8, requires_grad=True)
L = F.binary_cross_entropy_with_logits(cg.relu(X @ U) @ w, y)
cg.draw(L, symbols={"relu": "α"})

# %% network-features: Each row of α(XU) is one example’s new features
# Here are eight of the examples. U turns the 2 numbers of each into 8, and α, which is ReLU here,
# sets the negative ones to 0.
cg.plot.panels(
    cg.plot.matrix(X[:8] @ U, decimals=1, limits=(-3, 3), title="$XU$"),
    "→",
    cg.plot.matrix(cg.relu(X[:8] @ U), decimals=1, limits=(-3, 3), title=r"$\alpha(XU)$"),
)

# %% network-backward: The same graph, read backwards
# Each edge turns its result's gradient into its input's. One sweep from L reaches both w and U.
L.backward()
stepper = cg.Stepper(L, symbols={"relu": "α"})
stepper.frames("backward")

# %% network-deeper: Features of features
# A second matrix V and a second nonlinearity β build on the first features. The chain grows
# by two links, and backward() needs no new ideas.
V = cg.randn(8, 4, requires_grad=True)
w = cg.randn(4, requires_grad=True)
L = F.binary_cross_entropy_with_logits(cg.tanh(cg.relu(X @ U) @ V) @ w, y)
cg.draw(L, symbols={"relu": "α", "tanh": "β"})
