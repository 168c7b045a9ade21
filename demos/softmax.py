"""The output layer: softmax and cross-entropy.

After Shen Shen, "Features and Neural Networks I", MIT 6.390.
"""

import chalkgrad as cg
from chalkgrad.nn import functional as F

# %% softmax: Five scores become five probabilities
# Softmax exponentiates each score and divides by the total. The order is kept, every result is
# positive, and they add up to 1.
z = cg.tensor([-1.0, -0.5, 0.0, 0.5, 1.0], requires_grad=True)
g = cg.softmax(z, dim=0)
classes = ["1", "2", "3", "4", "5"]
cg.plot.panels(
    cg.plot.bars(z, classes, title="Scores $z$", xlabel="class"),
    "→",
    cg.plot.bars(g, classes, title=r"$g = \mathrm{softmax}(z)$", xlabel="class"),
)

# %% cross-entropy: Cross-entropy looks at the true class
# If that is class 4, the loss is −log g₄. Its gradient is g with 1 taken off the true class, so a
# step downhill raises that score and lowers all the others.
L = F.cross_entropy(z, 3)  # Python counts the classes from 0.
L.backward()
print(f"The loss is −log {g[3]:.3f} = {L:.3f}.")
cg.plot.bars(z.grad, classes, title=r"$\partial \mathcal{L} / \partial z$", xlabel="class")

# %% output-layers: The task decides the output layer
# The hidden layers leave much to choose. The last layer and the loss follow from what is to be
# predicted.
cg.plot.table(
    [
        ["a number", "1", "identity", "squared error"],
        ["one of two classes", "1", "sigmoid", "binary cross-entropy"],
        ["one of $K$ classes", "$K$", "softmax", "cross-entropy"],
    ],
    header=["to predict", "neurons", "activation", "loss"],
)
