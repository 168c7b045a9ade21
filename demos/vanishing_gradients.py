"""Vanishing gradients, and two cures.

The initialisation is that of He et al., after Glorot and Bengio. Batch normalisation is due to
Ioffe and Szegedy.
"""

from collections.abc import Callable
from typing import Any

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% vanishing-chain: Going back, the slopes multiply
# A sigmoid’s slope is at most ¼. So each sigmoid in a chain passes on at most a quarter of the
# gradient that reaches it.
x = Value(0.0)
h1 = cg.sigmoid(x)
h2 = cg.sigmoid(h1)
h3 = cg.sigmoid(h2)
h4 = cg.sigmoid(h3)
h4.backward()
print(f"After only four sigmoids, 1/{1 / x.grad:.0f} of the gradient is left.")
cg.draw(h4, digits=2)

# %% vanishing-layers: In a deep network, little reaches the first layers
# Ten layers of sigmoids lead to the output, layer 11. Each point is the size of a layer’s δ before
# any training. On this logarithmic axis, a straight line means that each layer shrinks it alike.
points, labels = cg.datasets.moons(200, noise=0.15, seed=0)
points = (points - points.mean(0)) / points.std(0)
(X, y), (X_new, y_new) = cg.features.split(points, labels, 0.5, seed=0, stratify=True)
DEPTH, WIDTH = 10, 32


def network(f: Callable[[], nn.Module], gain: float, normalised: bool = False) -> nn.Sequential:
    """In a layer with n inputs, the weights start with a standard deviation of gain / √n."""
    layers = []
    for n in [2] + [WIDTH] * (DEPTH - 1):
        linear = nn.Linear(n, WIDTH)
        weight, bias = linear.parameters()
        nn.init.normal_(weight, std=gain / n**0.5)
        nn.init.zeros_(bias)
        norm = nn.BatchNorm1d(WIDTH) if normalised else nn.Identity()
        layers.append(nn.Sequential(linear, norm, f()))
    return nn.Sequential(*layers, nn.Linear(WIDTH, 2))


def gradients(networks: dict[str, nn.Sequential]) -> Any:
    losses = {name: F.cross_entropy(net(X), y) for name, net in networks.items()}
    plot = cg.plot.gradient_flow(losses, wrt="preactivations")
    ratios = [f"{sizes[0] / sizes[DEPTH - 1]:.2g} ({name})" for name, sizes in plot.sizes.items()]
    print(f"Layer 1 ÷ layer {DEPTH}: {', '.join(ratios)}")
    return plot


sigmoids = network(nn.Sigmoid, gain=1)
gradients({"sigmoid": sigmoids})

# %% vanishing-weights: ReLU is not enough, as the weights multiply too
# A ReLU that is on has slope 1. But each layer also multiplies the gradient by its weights. If they
# start too small it vanishes, and if they start too large it explodes.
small, large = network(nn.ReLU, gain=0.5), network(nn.ReLU, gain=4)
relus = {"small weights": small, "large weights": large}
gradients(relus)

# %% vanishing-variance: How large should the weights be?
# - A neuron adds up $n$ inputs, each times a random weight of variance $s^2$. That multiplies the
#   mean square by $n s^2$.
# - A ReLU then sets about half of the sums to 0, which halves it.
# - So a layer keeps the size of its signal if $n s^2 / 2 = 1$. Between layers of equal width, the
#   same holds for the gradient going back.
#
# He et al. therefore start the weights with $s = \sqrt{2 / n}$.

# %% vanishing-forward: First cure: an initialisation that keeps the signal
# This is the forward pass. With He initialisation, the outputs of the last layer are of the same
# order as those of the first.
relus["He"] = he = network(nn.ReLU, gain=2**0.5)
layers = range(1, DEPTH + 1)
signals = {
    name: (layers, [(net[:i](X) ** 2).mean().sqrt().item() for i in layers])
    for name, net in relus.items()
}
cg.plot.curves(signals, log=True, markers=True, xlabel="layer", ylabel="RMS of the outputs")

# %% vanishing-he: The same initialisation keeps the gradient
# Now every hidden layer gets a gradient of about the same size.
gradients(relus)

# %% vanishing-normalised: Second cure: normalise each layer as it runs
# Batch normalisation (Ioffe and Szegedy) rescales each sum z to mean 0 and variance 1 over the
# batch. That cancels the scale of the weights, so small and large ones now behave alike.
normalised = network(nn.ReLU, gain=0.5, normalised=True)
cured = {"small, normalised": normalised, "large, normalised": network(nn.ReLU, 4, normalised=True)}
gradients({"small weights": small, "large weights": large} | cured)

# %% vanishing-training: Only the cured networks learn
# All have the same data, size and optimizer. Where the gradient vanishes, the loss stays at that of
# a coin toss, ln 2 ≈ 0.693.
networks = {
    "sigmoid": sigmoids,
    "small weights": small,
    "He": he,
    "small, normalised": normalised,
}


def train(net: nn.Module) -> list[float]:
    optimizer = cg.optim.SGD(net.parameters(), lr=0.01, momentum=0.9)
    return cg.fit(net, X, y, F.cross_entropy, optimizer, epochs=120).loss


losses = {name: train(net) for name, net in networks.items()}
try:
    train(large)
except nn.DivergenceError:
    print("With large weights, the loss blows up, so that run has no curve.")
cg.plot.curves(losses, dashed=["small weights"], xlabel="step", ylabel="training loss")

# %% vanishing-learned: Either cure finds the moons
# These are new points. The stuck networks have as many layers and neurons, but too little gradient
# reached their weights to move them.
stuck = cg.stack([net(X_new).softmax(1) for net in (sigmoids, small)])
print(f"The stuck networks’ probabilities are all within {abs(stuck - 0.5).max():.0e} of ½.")
cures = {"He initialisation": he, "Batch normalisation": normalised}
plots = [cg.plot.decision_boundary(net, X_new, y_new, title=name) for name, net in cures.items()]
cg.plot.panels(*plots, share=True)
