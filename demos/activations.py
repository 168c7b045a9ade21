"""Sigmoid, ReLU, and the shapes of one ReLU.

After Shen Shen, "Features and Neural Networks I", MIT 6.390.
"""

import chalkgrad as cg
from chalkgrad import nn

# %% sigmoid: The sigmoid squeezes z between 0 and 1
# Its derivative is σ(z)(1 − σ(z)). That is small at best, and far from 0 it all but vanishes, so a
# neuron out there learns very slowly.
slope = cg.grad(cg.sigmoid)
print(f"The slope is {slope(0.0):.2f} at z = 0, and {slope(5.0):.4f} at z = 5.")
cg.plot.activation("sigmoid")

# %% relu: ReLU is max(0, z)
# It is either off, with slope 0, or on, with slope 1. While it is on, a gradient passes through at
# full strength, however large z is.
slope = cg.grad(cg.relu)
print(f"The slope is {slope(-5.0):.0f} at z = −5, and {slope(5.0):.0f} at z = 5.")
cg.plot.activation("relu", xlim=(-3, 3))

# %% relu-shapes: The shapes of ReLU(wx + w₀)
# A hinge at x = −w₀/w that opens left or right, at any steepness; with w = 0, a level line. It
# never goes below zero and never bends twice.
settings = [(1, 0), (2, -2), (0.5, 1), (-1, 0), (-2, -2), (0, 1.5)]
hinges = {(w, w_0): nn.Neuron(1, weights=[w], bias=w_0) for w, w_0 in settings}
plots = [cg.plot.curves(f, title=f"$w = {w},\\ w_0 = {w_0}$") for (w, w_0), f in hinges.items()]
cg.plot.panels(*plots, columns=3, share=True)
