"""From ReLUs to bumps to any curve.

After Shen Shen, "Features and Neural Networks I", MIT 6.390.
"""

from collections.abc import Callable
from typing import Any

import chalkgrad as cg
from chalkgrad import nn

# %% bump: Three hinges make a bump
# The first starts the climb, the second turns it into a descent, and the third levels it off.
hinges: dict[str, Callable[[Any], Any]] = {
    r"$\mathrm{ReLU}(x + 1)$": lambda x: cg.relu(x + 1),
    r"$-2\,\mathrm{ReLU}(x)$": lambda x: -2 * cg.relu(x),
    r"$\mathrm{ReLU}(x - 1)$": lambda x: cg.relu(x - 1),
}


def bump(x: Any) -> Any:
    return sum(hinge(x) for hinge in hinges.values())


cg.plot.panels(
    cg.plot.curves(hinges, xlim=(-2, 2), ylim=(-2, 2), title="Three ReLUs"),
    "→",
    cg.plot.curves(bump, xlim=(-2, 2), ylim=(-2, 2), title="Their sum"),
    share=True,
)


# %% bumps: Enough bumps trace any continuous curve
# Space n bumps evenly, and scale each to the height of the curve at its centre. Their sum joins
# those heights with straight lines. It is a network with one hidden layer of ReLUs.
def target(x: Any) -> Any:
    return 1.6 + cg.sin(x) + 0.5 * cg.sin(2.5 * x)


x = cg.linspace(0, 6, 601)
errors, plots = {}, []
for n in (4, 7, 16):
    centres, width = cg.linspace(0, 6, n), 6 / (n - 1)
    pieces = [target(c) * bump((x - c) / width) for c in centres]
    errors[n] = abs(sum(pieces) - target(x)).max().item()
    bumps = [(x, piece) for piece in pieces]
    lines = {"bumps": bumps, "their sum": (x, sum(pieces)), "target": (x, target(x))}
    title = f"{n} bumps: off by up to {errors[n]:.2f}"
    plots.append(
        cg.plot.curves(lines, muted=["bumps"], dashed=["target"], title=title, xlabel="$x$")
    )
cg.plot.panels(*plots, share=True)

# %% four-relus: With two inputs, each ReLU is a crease
# A neuron folds the plane along one line. Four of them, added up, already make a bowl with a flat
# floor and eight walls.
bowl = nn.MLP(
    2,
    [4, 1],
    weights=[[[1, 0], [-1, 0], [0, 1], [0, -1]], [[1, 1, 1, 1]]],
    bias=[[-0.4, -0.4, -0.4, -0.4], False],
)
creases = [cg.plot.surface(neuron) for neuron in bowl.layers[0].neurons]
cg.plot.panels(cg.plot.panels(*creases, columns=2), "→", cg.plot.surface(bowl, title="Their sum"))
