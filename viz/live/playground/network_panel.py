"""The network: a picture of each neuron's output, and its weights or their gradients as wires."""

from collections.abc import Sequence

import numpy as np

from chalkgrad.autograd.node import Array, Node
from chalkgrad.viz.formula.terms import number
from chalkgrad.viz.live.page import Message
from chalkgrad.viz.live.playground import marks
from chalkgrad.viz.live.playground.data_panel import InputSpace
from chalkgrad.viz.live.playground.run import Run
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.networks.layers import Layer, function_name, read_network, weight_matrix

MOST_SHOWN, MOST_LAYERS = 10, 8  # neurons in a column, and layers
_STEPS = 29


class NetworkPanel:
    def __init__(self, run: Run, space: InputSpace, theme: Theme) -> None:
        """This raises ValueError unless the model is a chain of a few fully connected layers."""
        if run.by_example:
            raise ValueError("a network of Values is too slow to read in each frame")
        self._run, self._space, self._theme = run, space, theme
        self._grid = space.grid(_STEPS)
        with run.observed():
            self._network = network = read_network(run.model, self._grid)
        if len(network.layers) > MOST_LAYERS or len(network.x) != len(self._grid):
            raise ValueError("this model has too many layers, or uses one several times")

    def setup(self, features: Sequence[str] = ()) -> Message:
        network, theme = self._network, self._theme
        if not features and network.features:
            features = [f"φ{_subscript(i + 1)}" for i in range(network.inputs)]
        names = features or (["x₁", "x₂"] if self._space.is_plane else ["x"])
        columns = [_column("features" if network.features else "input", network.inputs)]
        for layer in network.layers:
            ops = layer.activations[0]
            columns.append(_column(function_name(ops, {}).text if ops else "linear", layer.size))
        return {
            "columns": columns,
            "inputs": names[:MOST_SHOWN],
            "width": _STEPS if self._space.is_plane else 0,
            "colors": marks.signed_colors(theme),
        }

    def frame(self, shows_gradients: bool) -> Message:
        network = read_network(self._run.model, self._grid)
        read = self._gradients if shows_gradients else lambda layer: layer.weights
        matrices = [read(layer)[:MOST_SHOWN, :MOST_SHOWN] for layer in network.layers]
        wires = np.concatenate([matrix.ravel() for matrix in matrices])
        # Weights keep one scale while they are small, so that they can be seen to grow.
        widest = max(float(abs(wires).max()), 0.0 if shows_gradients else 2.0)
        columns = [network.x, *(layer.a for layer in network.layers)]
        outputs = np.hstack([_scaled(column[:, :MOST_SHOWN]) for column in columns]).T
        if self._space.is_plane:
            pictures = [marks.image(row) for row in marks.signed_entries(outputs)]
        else:
            xs = np.linspace(0, marks.SIDE, _STEPS)
            pictures = [marks.path(xs, ys) for ys in marks.up(outputs, (-1.2, 1.2))]
        return {
            "wires": np.nan_to_num(wires / (widest or 1)).round(3).tolist(),
            "widest": f"|{'∂L/∂w' if shows_gradients else 'w'}| = {number(widest, 2).text}",
            "pictures": pictures,
        }

    def _gradients(self, layer: Layer) -> Array:
        def gradient(weight: Node) -> Array:
            return self._run.latest.gradients.get(weight, np.zeros(weight.shape))

        return np.vstack([weight_matrix(unit, gradient) for unit in layer.units])


def _column(name: str, size: int) -> Message:
    return {"name": name, "size": size, "shown": min(size, MOST_SHOWN)}


def _scaled(outputs: Array) -> Array:
    """Each neuron fills its picture's range, unless it is far weaker than others in its layer."""
    outputs = np.nan_to_num(outputs.astype(float))
    largest = abs(outputs).max(axis=0)
    return np.asarray(outputs / np.maximum(largest, largest.max() / 4 or 1))


def _subscript(n: int) -> str:
    return str(n).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
