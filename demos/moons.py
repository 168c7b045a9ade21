"""Three models on the moons, and one without its ReLU.

After Phil Chodrow, "The Problem of Features and Deep Learning".
"""

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% moons: Two moons, drawn twice
# One sample of 100 points is for training. A second, from the same source, is kept back to see how
# the model does on points that it has not met.
X, y = cg.datasets.moons(100, noise=0.2, seed=1)
X_val, y_val = cg.datasets.moons(100, noise=0.2, seed=2)
cg.plot.panels(
    cg.plot.points(X, y, title="Training"),
    cg.plot.points(X_val, y_val, title="Validation"),
    share=True,
)

# %% moons-linear: A linear model finds the best line
# Layer sizes 2-2, after 1,000 steps of gradient descent. Both losses level off early: the model is
# the limit, so more steps won't help.
histories: dict[str, nn.History] = {}
accuracies: dict[str, list[float | None]] = {}


def experiment(
    name: str, model: nn.Module, steps: int, lr: float, momentum: float = 0
) -> cg.Drawing:
    descent = cg.optim.SGD(model.parameters(), lr, momentum)
    history = cg.fit(model, X, y, F.cross_entropy, descent, epochs=steps, validation=(X_val, y_val))
    training = cg.plot.decision_boundary(model, X, y, title="Training")
    validation = cg.plot.decision_boundary(model, X_val, y_val, title="Validation")
    histories[name], accuracies[name] = history, [training.accuracy, validation.accuracy]
    return cg.plot.panels(cg.plot.losses(history), training, validation, share=True)


linear = nn.Linear(2, 2)
experiment("2-2", linear, 1_000, lr=0.1)

# %% moons-hidden: A hidden layer bends the boundary
# Layer sizes 2-100-2 with ReLU, after 5,000 steps. We gave it no features but x₁ and x₂.
hidden = nn.Sequential(nn.Linear(2, 100), nn.ReLU(), nn.Linear(100, 2))
experiment("2-100-2", hidden, 5_000, lr=0.2)

# %% moons-deep: Two hidden layers, trained too long
# Layer sizes 2-50-10-2, after 10,000 steps with momentum. The boundary detours round single points,
# and the validation loss climbs while the training loss falls: overfitting.
deep = nn.Sequential(nn.Linear(2, 50), nn.ReLU(), nn.Linear(50, 10), nn.ReLU(), nn.Linear(10, 2))
experiment("2-50-10-2", deep, 10_000, lr=0.05, momentum=0.8)

# %% moons-no-relu: Without the ReLU, the line is back
# Layer sizes 2-100-2 again, with nothing between the two layers. All that width buys nothing.
first, second = nn.Linear(2, 100), nn.Linear(100, 2)
flat = nn.Sequential(first, second)
experiment("2-100-2, no ReLU", flat, 1_000, lr=0.1)

# %% moons-collapse: Two matrices in a row are one matrix
# (XU)W = X(UW). Multiply the trained weights together, and one 2 × 2 layer does the work of both.
U, W = first.weight.T, second.weight.T
merged = nn.Linear(2, 2)
merged.load_state_dict({"weight": (U @ W).T, "bias": second(first.bias)})
cg.plot.panels(
    cg.plot.decision_boundary(flat, X, y, title="$(XU)W$"),
    cg.plot.decision_boundary(merged, X, y, title="$X(UW)$"),
    share=True,
)

# %% moons-results: Judge a model by the points that it has not seen
# The deepest model is the best on the training points, but its validation loss is the worst: where
# it is wrong, it is sure of itself.
rows = [[name, *accuracies[name], history.val_loss[-1]] for name, history in histories.items()]
header = ["model", "training accuracy", "validation accuracy", "validation loss"]
cg.plot.table(rows, header=header, decimals=2)
