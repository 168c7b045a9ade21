"""From a neuron to a layer to a network.

After Shen Shen, "Features and Neural Networks I", MIT 6.390.
"""

import chalkgrad as cg
from chalkgrad import nn

# %% neuron: A neuron: weigh, add, bend
# Σ adds up the weighted inputs to give one number, z. The activation f turns that into the
# output, a. The weights are learned from data, but f is fixed before training starts.
neuron = nn.Neuron(3, bias=False)
cg.draw(neuron, generic=True, symbols={"relu": "f"})

# %% linear-regressor: A linear regressor is one neuron
# Let f pass z through unchanged, and the prediction is the weighted sum itself.
x = [2.0, 1.0, -1.0]
regressor = nn.Neuron(3, activation="identity", weights=[0.5, -1.5, -2], bias=False)
cg.draw(regressor, x=x, values=True, outputs=["g"])

# %% logistic-neuron: So is a logistic classifier
# The inputs and the weights are the same. With the sigmoid for f, the same z becomes a probability.
classifier = nn.Neuron(3, activation="sigmoid", weights=[0.5, -1.5, -2], bias=False)
cg.draw(classifier, x=x, values=True, outputs=["g"])

# %% layer: A layer is neurons side by side
# All read the same inputs, each through its own weights, and none reads another. With d inputs
# and m neurons, a layer has d × m weights and gives m outputs.
layer = nn.Layer(3, 3, bias=False)
cg.draw(layer, generic=True, symbols={"relu": "f"})

# %% layers: A network is layers in a row
# One layer's outputs are the next one's inputs. We choose how many, how wide, and with which f.
network = nn.MLP(3, [5, 4, 2])
print(f"Training chooses the {len(network.parameters())} weights, one for each edge.")
cg.draw(network)
