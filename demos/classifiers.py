"""Three linear classifiers: step, logistic and softmax.

After Shen Shen, "Features and Neural Networks I", MIT 6.390.
"""

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% step-classifier: A step turns a score into a verdict
# The score z = θᵀx + θ₀ is positive on one side of a line and negative on the other. The output
# g = step(z) says which side x is on, but not how far from the line it is.
X, y = cg.datasets.blobs(60, noise=0.7, centers=[[-1.2, -1], [1.2, 1]], seed=1)
step = nn.Neuron(2, activation="step", weights=[1, 1], bias=0)
cg.plot.panels(
    cg.plot.decision_boundary(step, X, y, title="Step"),
    cg.plot.surface(step, xlim=(-3, 3), ylim=(-3, 3), title=r"$g = \mathrm{step}(z)$"),
)

# %% logistic-classifier: A sigmoid turns it into a probability
# g = σ(z) rises smoothly across the line. A smooth g has a gradient, so θ can be learned.
logistic = nn.Sequential(nn.Linear(2, 1), nn.Sigmoid(), nn.Flatten(0))
cg.fit(logistic, X, y, F.binary_cross_entropy, epochs=60, lr=0.05)
cg.plot.panels(
    cg.plot.decision_boundary(logistic, X, y, title="Logistic"),
    cg.plot.surface(logistic, xlim=(-3, 3), ylim=(-3, 3), title=r"$g = \sigma(z)$"),
)

# %% softmax-classifier: Softmax compares one score for each class
# The largest score wins. Two scores tie along a line, so every border is still straight.
X, y = cg.datasets.blobs(90, noise=0.7, centers=3, seed=0)
scores = nn.Linear(2, 3)
cg.fit(scores, X, y, F.cross_entropy, epochs=100, lr=0.05)
g = cg.softmax(scores([1.0, 1.0]), dim=0)
print(f"At x = (1, 1), the three probabilities are {g[0]:.2f}, {g[1]:.2f} and {g[2]:.2f}.")
cg.plot.decision_boundary(scores, X, y, title="Softmax")
