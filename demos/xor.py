"""XOR defeats every line, and three ways to solve it.

After Shen Shen, "Features and Neural Networks I", MIT 6.390.
"""

from itertools import pairwise, product

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% xor: Four points that no line can sort
# The label is 1 where x₁ and x₂ differ. Each class holds one diagonal of the square, and the
# diagonals cross, so a line must leave at least one point on the wrong side.
X, y = cg.datasets.xor()
lines = cg.tensor(list(product(range(-5, 6), repeat=3)))  # a row is θ₁, θ₂, θ₀
right = (cg.step(lines[:, :2] @ X.T + lines[:, 2:]) == y).sum(dim=1)
print(f"The best of {len(lines):,} lines gets {right.max().item()} of the 4 points right.")
cg.plot.points(X, y)

# %% xor-linear: All three linear classifiers fail
# A step can cut off one corner. The other two learn that the safest answer is about one half
# everywhere, which costs what a coin toss costs: ln 2 ≈ 0.693.
X_noisy, y_noisy = cg.datasets.xor(80, noise=0.1, seed=0)
step = nn.Neuron(2, activation="step", weights=[1, 1], bias=-0.5)
logistic = nn.Sequential(nn.Linear(2, 1), nn.Sigmoid(), nn.Flatten(0))
softmax = nn.Linear(2, 2)
losses = [
    cg.fit(logistic, X_noisy, y_noisy, F.binary_cross_entropy, epochs=200, lr=0.05).loss[-1],
    cg.fit(softmax, X_noisy, y_noisy, F.cross_entropy, epochs=200, lr=0.05).loss[-1],
]
print(f"The loss stalls at {losses[0]:.3f} for logistic and {losses[1]:.3f} for softmax.")
cg.plot.panels(
    cg.plot.decision_boundary(step, X_noisy, y_noisy, title="Step"),
    cg.plot.decision_boundary(logistic, X_noisy, y_noisy, title="Logistic"),
    cg.plot.decision_boundary(softmax, X_noisy, y_noisy, title="Softmax"),
    share=True,
)

# %% xor-by-hand: First solution: invent a feature
# φ = |x₁ − x₂| is near 0 where the inputs agree and near 1 where they differ. One threshold on φ,
# at one half, becomes two lines in the plane.
phi = cg.features.FeatureMap(lambda x: abs(x[0] - x[1]))
threshold = nn.Neuron(1, activation="step", weights=[1], bias=-0.5)
cg.plot.feature_space(phi, X_noisy, y_noisy, threshold, philabels=[r"$\phi = |x_1 - x_2|$"])

# %% xor-polynomial: Second solution: try every product
# Give the logistic classifier all the monomials up to degree 2. It finds the useful one, x₁x₂,
# and gives it the largest weight.
weights = nn.Linear(6, 1, bias=False)
polynomial = nn.Sequential(cg.features.Polynomial(2), weights, nn.Sigmoid(), nn.Flatten(0))
cg.fit(polynomial, X_noisy, y_noisy, F.binary_cross_entropy, epochs=200, lr=0.1)
names = [f"${name}$" for name in cg.features.polynomial_names(2, 2, latex=True)]
cg.plot.panels(
    cg.plot.decision_boundary(polynomial, X_noisy, y_noisy, title="Degree 2"),
    cg.plot.bars(weights.weight[0], names, decimals=1, title="Learned weights"),
)

# %% xor-hidden: Third solution: learn the features
# Each of two hidden neurons draws a line of its own. Training moves the points about in the plane
# of their two outputs, until one more line is enough.
hidden = nn.Sequential(nn.Linear(2, 2), nn.Tanh())
output = nn.Linear(2, 2)
network = nn.Sequential(hidden, output)
optimizer, names = cg.optim.Adam(network.parameters(), lr=0.05), ["$a_1$", "$a_2$"]
frames = []
for start, end in pairwise([0, 15, 45, 60, 75, 300]):
    cg.fit(network, X_noisy, y_noisy, F.cross_entropy, optimizer, epochs=end - start)
    plot = cg.plot.feature_space(hidden, X_noisy, y_noisy, output, philabels=names)
    frames.append(cg.plot.panels(plot, title=f"step {end}"))
cg.animate(frames, share=False)
