"""From gradient descent to Adam.

Momentum is due to Polyak, RMSprop to Tieleman and Hinton, Adam to Kingma and Ba, and the cosine
schedule to Loshchilov and Hutter.
"""

from functools import partial
from typing import Any

import chalkgrad as cg
from chalkgrad import nn, optim
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% learning-rate: The learning rate sets the length of a step
# Gradient descent repeats w ← w − η · ∂L/∂w. On L = w², a step multiplies w by 1 − 2η. A small η
# creeps, a larger one overshoots but still closes in, and any η above 1 diverges.
rates = {f"η = {lr}": partial(optim.SGD, lr=lr) for lr in (0.05, 0.8, 1.05)}
cg.plot.descent(lambda w: w**2, 2, rates, steps=8, xlabel="$w$", ylabel="$L$")


# %% ravine: In a ravine, no learning rate is right
# This loss curves 50 times as sharply in w₂ as in w₁. The steep walls set a limit to η, and within
# that limit, progress along the floor is slow.
def ravine(w1: Any, w2: Any) -> Any:
    return 0.04 * w1**2 + 2 * w2**2


def race(optimizers: dict[str, Any]) -> Any:
    plot = cg.plot.descent(ravine, (-8, -2), optimizers, steps=30, xlabel="$w_1$", ylabel="$w_2$")
    ends = [f"{values[-1]:.2g} with {name}" for name, values in plot.values.items()]
    print(f"The loss after 30 steps is {', and '.join(ends)}.")
    return plot


race({f"η = {lr}": partial(optim.SGD, lr=lr) for lr in (0.1, 0.47)})

# %% momentum: Momentum builds up speed along the floor
# Step along Polyak’s running sum of gradients, v ← βv + ∂L/∂w. Across the ravine, they change sign
# and cancel. Along it, they agree and add up. Both runs have η = 0.15, and here β = 0.8.
plain = partial(optim.SGD, lr=0.15)
rolling = race({"no momentum": plain, "momentum": partial(optim.SGD, lr=0.15, momentum=0.8)})
cg.animate(rolling.at(step) for step in (5, 10, 20, 30))

# %% rmsprop: RMSprop gives each weight its own step size
# Divide each weight’s gradient by the root of its recent mean square. Steep and flat directions
# then start with steps of the same length, so the path sets off diagonally (Tieleman and Hinton).
race({"gradient descent": plain, "RMSprop": partial(optim.RMSprop, lr=0.3, alpha=0.9)})

# %% adam: Adam is both ideas at once
# It divides a running mean of the gradient, as in momentum, by a running root mean square, as in
# RMSprop. So it too sets off diagonally, and it swings past the floor (Kingma and Ba).
race({"gradient descent": plain, "Adam": partial(optim.Adam, lr=0.5, betas=(0.8, 0.999))})

# %% minibatches: A minibatch gives a cheap but noisy gradient
# We fit a line wx + b to 64 points. A gradient from 4 of them takes a sixteenth of the arithmetic,
# and is right on average. It leads downhill about as quickly, but the path never comes to rest.
x = cg.linspace(-2, 2, 64)
y = 1.5 * x + 1 + cg.randn(64)


def descend(epochs: int, cosine: bool = False) -> dict[str, list[float]]:
    """The weights and the learning rate at each step, with batches of 4."""
    w, b = cg.tensor(-1.0, requires_grad=True), cg.tensor(-1.0, requires_grad=True)
    points = cg.utils.data.TensorDataset(x, y)
    batches: Any = cg.utils.data.DataLoader(points, batch_size=4, shuffle=True)
    optimizer = optim.SGD([w, b], lr=0.1)
    schedule = optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * len(batches))
    path: dict[str, list[float]] = {"w": [], "b": [], "lr": []}
    for _ in range(epochs):
        for inputs, targets in batches:
            path["w"].append(w.item())
            path["b"].append(b.item())
            path["lr"].append(schedule.get_last_lr()[0])
            optimizer.zero_grad()
            F.mse_loss(w * inputs + b, targets).backward()
            optimizer.step()
            if cosine:
                schedule.step()
    return path


exact = cg.plot.descent(
    lambda w, b: F.mse_loss(w * x + b, y),
    (-1, -1),
    {"all 64 points": partial(optim.SGD, lr=0.1)},
    steps=64,
    xlabel="$w$",
    ylabel="$b$",
)
noisy = descend(epochs=4)
exact + cg.plot.curves({"batches of 4": (noisy["w"], noisy["b"])})

# %% schedule: A schedule lets the noise die down
# The jitter grows with η. So take long steps while far away, and short ones at the end. This
# schedule lowers η along half a cosine wave (Loshchilov and Hutter).
runs = {"constant": descend(epochs=15), "cosine": descend(epochs=15, cosine=True)}
best = exact.minima[0][0]
jitter = [max(abs(w - best) for w in run["w"][-16:]) for run in runs.values()]
print(f"In the last epoch, w is off by up to {jitter[0]:.2f} without it, {jitter[1]:.2f} with it.")
etas = {name: run["lr"] for name, run in runs.items()}
slopes = {name: run["w"] for name, run in runs.items()}
cg.plot.panels(
    cg.plot.curves(etas, xlabel="step", title=r"The learning rate $\eta$"),
    cg.plot.curves(slopes, xlabel="step", ylim=(best - 0.7, best + 0.7), title="The weight $w$"),
)

# %% tuning: On a network, tune the rate before you compare
# Each point is 100 steps on the moons, from the same start. All three can learn them, but each
# needs its own η. With β = 0.9, momentum acts much like a rate that is ten times as large.
X, labels = cg.datasets.moons(100, noise=0.15, seed=0)


def final_loss(make: Any, lr: float) -> float:
    cg.manual_seed(0)
    model = nn.Sequential(nn.Linear(2, 16), nn.Tanh(), nn.Linear(16, 2))
    optimizer = make(model.parameters(), lr)
    return cg.fit(model, X, labels, F.cross_entropy, optimizer, epochs=100).loss[-1]


tried = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]
makers = {
    "gradient descent": optim.SGD,
    "momentum": partial(optim.SGD, momentum=0.9),
    "Adam": optim.Adam,
}
sweep = {name: (tried, [final_loss(make, lr) for lr in tried]) for name, make in makers.items()}
lowest = [f"{min(losses):.3f} with {name}" for name, (_, losses) in sweep.items()]
print(f"The lowest training loss is {', '.join(lowest)}.")
cg.plot.curves(sweep, markers=True, log="x", xlabel=r"learning rate $\eta$", ylabel="final loss")
