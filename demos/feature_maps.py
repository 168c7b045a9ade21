"""Straight in φ, curved in x.

After Shen Shen, "Features and Neural Networks I", MIT 6.390.
"""

import numpy as np

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% square-feature: Squaring folds the number line
# One class lies on both sides of the other, so no single cut in x separates them. φ = x² brings
# the two outer groups together.
X = cg.tensor([[-3.0], [-2.0], [-1.0], [0.0], [1.0], [2.0], [3.0]])
y = cg.tensor([1, 1, 0, 0, 0, 1, 1])
square = cg.features.FeatureMap(lambda x: x**2)
threshold = nn.Neuron(1, activation="step", weights=[1], bias=-3)
print(f"There, one cut at φ = 3 is two cuts in x, at ±{np.sqrt(3):.3f}.")
cg.plot.feature_space(square, X, y, threshold, philabels=[r"$\phi = x^2$"])

# %% circle-feature: A circle is a line in disguise
# Square both inputs. The circle x₁² + x₂² = 10 then reads φ₁ + φ₂ = 10, which a linear classifier
# can draw with the weights 1, 1 and −10.
rings, is_inner = cg.datasets.circles(80, noise=0.08, factor=0.5, seed=0)
X, y = 4.2 * rings, 1 - is_inner
outside = nn.Neuron(2, activation="step", weights=[1, 1], bias=-10)
cg.plot.feature_space(square, X, y, outside, philabels=[r"$\phi_1 = x_1^2$", r"$\phi_2 = x_2^2$"])

# %% regression-feature: The same trick fits a curve
# No line passes through (−2, 5), (1, 2) and (3, 10). Against φ = x² they line up, and gradient
# descent on a linear model finds the line.
X, y = cg.tensor([[-2.0], [1.0], [3.0]]), cg.tensor([5.0, 2.0, 10.0])
line = nn.Linear(1, 1)
descent = cg.optim.SGD(line.parameters(), lr=0.02, momentum=0.8)
cg.fit(line, square(X), y[:, None], F.mse_loss, descent, epochs=200)
slope, offset = (parameter.item() for parameter in line.parameters())
print(f"It learns g = {slope:.3f} φ + {offset:.3f}.")
cg.plot.feature_space(square, X, y, line, regression=True, philabels=[r"$\phi = x^2$"])
