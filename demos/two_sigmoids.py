"""Two sigmoids make a valley.

After Shen Shen, "Features and Neural Networks I", MIT 6.390.
"""

import chalkgrad as cg
from chalkgrad import nn

# %% two-sigmoids: Two ramps that face each other
# σ₁ = σ(5x₁ − 5x₂ + 1) climbs towards one corner, and σ₂ = σ(−5x₁ + 5x₂ + 1) towards the opposite
# one. Alone, each is just a logistic classifier, with a straight boundary.
sigma_1 = nn.Neuron(2, activation="sigmoid", weights=[5, -5], bias=1)
sigma_2 = nn.Neuron(2, activation="sigmoid", weights=[-5, 5], bias=1)
cg.plot.panels(
    cg.plot.surface(sigma_1, title=r"$\sigma_1$"),
    cg.plot.surface(sigma_2, title=r"$\sigma_2$"),
    share=True,
)


# %% two-sigmoids-sum: Their weighted sum is a shape that neither can make
# Both ramps are most of the way up along the diagonal x₁ = x₂, so −3(σ₁ + σ₂) dips there.
def valley(x1: float, x2: float) -> float:
    return float(-3 * (sigma_1([x1, x2]) + sigma_2([x1, x2])).data)


low, high = valley(0, 0), valley(0, 1)
print(f"(0, 0) and (1, 1) lie {high - low:.2f} below (0, 1) and (1, 0): this is XOR again.")
cg.plot.surface(valley, title=r"$-3(\sigma_1 + \sigma_2)$")

# %% two-sigmoids-network: That formula is a network
# The two ramps are a hidden layer, and the weighted sum is an output neuron. Each number in the
# formula weighs one edge.
network = nn.MLP(
    2,
    [2, 1],
    activation="sigmoid",
    weights=[[[5, -5], [-5, 5]], [[-3, -3]]],
    bias=[[1, 1], False],
)
cg.draw(network, view="neuron", values=True)
