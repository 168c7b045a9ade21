"""The forward pass, to each loss and to J.

After Shen Shen, "Features and Neural Networks I", MIT 6.390.
"""

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% forward-regressor: One example through a linear regressor
# With the weights held fixed, work from left to right: the inputs give the guess g, and the loss
# is the square of its distance from the label y.
x, y = [Value(2.0, "x1"), Value(1.0, "x2")], Value(1.0)
regressor = nn.Neuron(2, activation="identity", weights=[1.5, -0.5], bias=False)
g = regressor(x)
L = F.mse_loss(g, y)
print(f"g = {g:.3g}, so the loss is (g − y)² = {L:.3g}.")
cg.draw(L, grads=False, symbols={"L": "ℒ"})

# %% forward-classifier: One example through a logistic classifier
# Now g = σ(z) is the probability of class 1. The loss −[y log g + (1 − y) log(1 − g)] is small
# when the true class gets a high probability.
classifier = nn.Neuron(2, activation="sigmoid", weights=[1.5, -0.5], bias=False)
g = classifier(x)
z = classifier.z
L = F.binary_cross_entropy(g, y)
print(f"g = {g:.3g} and y = {y:.3g}, so the loss is −log g = {L:.3g}.")
cg.draw(L, grads=False, symbols={"L": "ℒ"})

# %% training-error: The training error J averages the losses
# Every example goes through the same weights, and gets a loss of its own. The last two are
# classified wrongly, and they cost the most.
X, labels = [[2, 1], [-1, 1], [0, 2], [1, -1]], [1, 0, 1, 0]
guesses = classifier(X)
losses = F.binary_cross_entropy(guesses, labels, reduction="none")
J = F.binary_cross_entropy(guesses, labels)
print(f"The mean of all four is J = {J:.3f}.")
rows = [[i + 1, *X[i], guesses[i].data, labels[i], losses[i].data] for i in range(len(X))]
header = ["$i$", "$x_1$", "$x_2$", "$g$", "$y$", r"$\mathcal{L}(g, y)$"]
cg.plot.table(rows, header=header, decimals=3)

# %% forward-layers: One example through two layers
# Each neuron waits for the layer before it, adds up its weighted inputs, and applies its f. The
# hidden neurons have ReLU, and the two outputs are left as they are.
layers = nn.Sequential(
    nn.Layer(2, 2, activation="relu", weights=[[1, -0.5], [-1, 0.5]], bias=[1, 0.5]),
    nn.Layer(2, 2, activation="identity", weights=[[1, -2], [-0.5, 1]], bias=[-1, 0.5]),
)
cg.Stepper(cg.stack(layers(x)), view="network")

# %% forward-network: A deep network changes only how g is made
# Weights and activations take turns until the last layer gives g. From there on, the losses and
# their mean J are as before.
network = nn.Sequential(
    nn.Linear(2, 4), nn.ReLU(), nn.Linear(4, 3), nn.ReLU(), nn.Linear(3, 1), nn.Sigmoid()
)
targets = cg.tensor([[1], [0], [1], [0]], label="y")
J = F.binary_cross_entropy(network(cg.tensor(X)), targets)
print(f"Before any training, J = {J:.3f}.")
cg.draw(J, notation="chain")
