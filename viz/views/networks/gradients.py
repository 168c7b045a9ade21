"""The gradient of the result that is drawn, for each weight and each neuron of its network.

An entry is None for a number that needs no gradient. Before ``backward`` the others are 0.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array, Node
from chalkgrad.viz.graph.snapshot import Snapshot
from chalkgrad.viz.views.networks.layers import Layer, weight_matrix


def _gradient(operand: Any, graph: Snapshot) -> Array:
    if not (isinstance(operand, Node) and operand.requires_grad):
        return np.full(getattr(operand, "shape", ()), None)
    gradient = graph.gradient(operand)
    return np.broadcast_to(0.0 if gradient is None else gradient, operand.shape).astype(object)


def of_neurons(nodes: Sequence[Any], graph: Snapshot) -> Array:
    """For one example's column, which is one tensor or a number for each neuron."""
    return np.concatenate([_gradient(node, graph).ravel() for node in nodes])


def of_weights(layer: Layer, graph: Snapshot) -> Array:
    """A row for each neuron, with its bias last."""
    rows = [weight_matrix(unit, lambda node: _gradient(node, graph)) for unit in layer.units]
    biases = of_neurons([unit.bias for unit in layer.units], graph)
    return np.column_stack([np.vstack(rows), np.resize(biases, layer.size)])
