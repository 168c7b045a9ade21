"""Width against depth.

After Shen Shen, "Features and Neural Networks I", MIT 6.390.
"""

from itertools import pairwise

import chalkgrad as cg
from chalkgrad import Tensor, nn
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% wide-or-deep: Two ways to spend eight neurons
# Width is the number of neurons in a layer, and depth is the number of layers.
cg.plot.panels(
    cg.draw(nn.MLP(1, [8, 1]), title="Wide"),
    cg.draw(nn.MLP(1, [2, 2, 2, 2, 1]), title="Deep"),
)


# %% folding: Width adds pieces, and depth multiplies them
# Side by side, each ReLU adds one corner to the curve. Two ReLUs can also fold the interval in
# half, and each further layer folds what is already folded.
def fold(x: Tensor) -> Tensor:
    return 2 * cg.relu(x) - 4 * cg.relu(x - 0.5)


x = cg.linspace(0, 1, 257)
wide = 8 * cg.relu(x) + sum(16 * (-1) ** i * cg.relu(x - i / 8) for i in range(1, 8))
deep = fold(fold(fold(fold(x))))
pieces = [1 + (abs(g[2:] - 2 * g[1:-1] + g[:-2]) > 1e-9).sum().item() for g in (wide, deep)]
cg.plot.panels(
    cg.plot.curves((x, wide), title=f"1 layer of 8 ReLUs: {pieces[0]} pieces"),
    cg.plot.curves((x, deep), title=f"4 layers of 2 ReLUs: {pieces[1]} pieces"),
    share=True,
)


# %% width-and-depth: Either one buys a richer boundary
# The same spirals and the same training, with more width to the right and more depth below. The
# freedom that follows a spiral can also follow noise, so check on held-out data.
def network(width: int, depth: int) -> nn.Module:
    sizes = [2] + [width] * depth
    hidden = [nn.Sequential(nn.Linear(*pair), nn.ReLU()) for pair in pairwise(sizes)]
    return nn.Sequential(*hidden, nn.Linear(width, 2))


X, y = cg.datasets.spirals(160, seed=0)
plots = {}
for depth in (1, 3):
    for width in (4, 12, 36):
        model = network(width, depth)
        cg.fit(model, X, y, F.cross_entropy, epochs=500, lr=0.02)
        plots[width, depth] = cg.plot.decision_boundary(model, X, y, title=f"{depth} × {width}")
cg.plot.panels(*plots.values(), columns=3)
