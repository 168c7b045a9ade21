"""Width against depth.

After Shen Shen, "Features and Neural Networks I", MIT 6.390.
"""

from itertools import pairwise

import chalkgrad as cg
from chalkgrad import Tensor, nn
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% wide: Eight neurons, side by side
# Width is the number of neurons in a layer. Each of these sees only the input.
cg.draw(nn.MLP(1, [8, 1]))

# %% deep: Eight neurons, two at a time
# Depth is the number of layers. Each pair works on what the pair before it has made.
cg.draw(nn.MLP(1, [2, 2, 2, 2, 1]))


# %% folding: Width adds pieces, and depth multiplies them
# Side by side, each ReLU adds one corner to the curve. Two ReLUs can also fold the interval in
# half, and each further layer folds what is already folded.
def fold(x: Tensor) -> Tensor:
    return 2 * x.relu() - 4 * (x - 0.5).relu()


x = cg.linspace(0, 1, 257)
wide = 8 * x.relu() + sum(16 * (-1) ** i * (x - i / 8).relu() for i in range(1, 8))
deep = fold(fold(fold(fold(x))))
pieces = [1 + (abs(g[2:] - 2 * g[1:-1] + g[:-2]) > 1e-9).sum().item() for g in (wide, deep)]
cg.plot.panels(
    cg.plot.curves((x, wide), title=f"1 layer of 8 ReLUs: {pieces[0]} pieces"),
    cg.plot.curves((x, deep), title=f"4 layers of 2 ReLUs: {pieces[1]} pieces"),
    share=True,
)


# %% width-and-depth: Width and depth both buy a richer boundary
# Each title gives hidden layers × width, and the accuracy on these training points. The freedom
# that follows a spiral can also follow noise, so a larger network needs held-out data all the more.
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
cg.plot.panels(*plots.values(), columns=3, share=True)
