"""The data sets, features and networks that the page offers when it is given no model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from chalkgrad import nn
from chalkgrad.autograd.node import Array
from chalkgrad.autograd.tensors.generators import Generator, drawing_from
from chalkgrad.nn import datasets
from chalkgrad.nn.features import FeatureMap

POINTS = 200


@dataclass(frozen=True)
class DataSet:
    make: Callable[..., datasets.Data]
    noise: float
    options: Mapping[str, Any] = field(default_factory=dict)
    inputs: int = 2
    outputs: int = 1


class Feature(NamedTuple):
    label: str
    code: str
    of: Callable[[Array], Array]
    inputs: int  # how many columns X must have


DATA_SETS = {
    "moons": DataSet(datasets.moons, 0.15),
    "circles": DataSet(datasets.circles, 0.1),
    "xor": DataSet(datasets.xor, 0.15),
    "spirals": DataSet(datasets.spirals, 0.03),
    "3 spirals": DataSet(datasets.spirals, 0.03, {"classes": 3, "turns": 0.75}, outputs=3),
    "blobs": DataSet(datasets.blobs, 0.8, {"centers": 4}, outputs=4),
    "curve": DataSet(datasets.curve, 0.2, {"interval": (-0.75, 0.75)}, inputs=1),
}
FEATURES = {
    "x1": Feature("x₁", "X[:, 0]", lambda X: X[:, 0], 1),
    "x2": Feature("x₂", "X[:, 1]", lambda X: X[:, 1], 2),
    "x1x1": Feature("x₁²", "X[:, 0] ** 2", lambda X: X[:, 0] ** 2, 1),
    "x2x2": Feature("x₂²", "X[:, 1] ** 2", lambda X: X[:, 1] ** 2, 2),
    "x1x2": Feature("x₁x₂", "X[:, 0] * X[:, 1]", lambda X: X[:, 0] * X[:, 1], 2),
    "sin1": Feature("sin 5x₁", "np.sin(5 * X[:, 0])", lambda X: np.sin(5 * X[:, 0]), 1),
    "sin2": Feature("sin 5x₂", "np.sin(5 * X[:, 1])", lambda X: np.sin(5 * X[:, 1]), 2),
}
ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "tanh": nn.Tanh,
    "ReLU": nn.ReLU,
    "sigmoid": nn.Sigmoid,
    "GELU": nn.GELU,
    "none": nn.Identity,
}


@dataclass(frozen=True)
class Sandbox:
    data: str = "moons"
    noise: float = DATA_SETS["moons"].noise
    features: tuple[str, ...] = ("x1", "x2")
    layers: tuple[int, ...] = (8, 8)
    activation: str = "tanh"

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A new data set brings its own noise and features, unless those are given too."""
        old, new = DATA_SETS[self.data], DATA_SETS[changes.get("data", self.data)]
        defaults: dict[str, Any] = {} if new is old else {"noise": new.noise}
        if new.inputs != old.inputs:
            defaults["features"] = tuple(FEATURES)[: new.inputs]
        result = replace(self, **{**defaults, **changes})
        if missing := [name for name in result.features if name not in result.offered]:
            raise ValueError(f"{result.data} has one input, and so no feature {missing[0]!r}")
        return result

    @property
    def offered(self) -> dict[str, str]:
        """The features that this data set has, and their labels."""
        if DATA_SETS[self.data].inputs == 2:
            return {name: feature.label for name, feature in FEATURES.items()}
        return {name: f.label.replace("₁", "") for name, f in FEATURES.items() if f.inputs == 1}

    @property
    def maps_features(self) -> bool:
        return self.features != tuple(FEATURES)[: DATA_SETS[self.data].inputs]

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """The inputs and outputs of each linear layer."""
        return list(pairwise([len(self.features), *self.layers, DATA_SETS[self.data].outputs]))

    def examples(self, seed: int) -> datasets.Data:
        chosen = DATA_SETS[self.data]
        return chosen.make(POINTS, self.noise, **chosen.options, seed=seed)

    def model(self, seed: int) -> nn.Sequential:
        features = [FEATURES[name].of for name in self.features]

        def phi(X: Array) -> Array:
            return np.column_stack([feature(X) for feature in features])

        layers: list[nn.Module] = [FeatureMap(phi, batched=True)] if self.maps_features else []
        with drawing_from(Generator().manual_seed(seed)):
            for shape in self.shapes:
                layers += [nn.Linear(*shape), ACTIVATIONS[self.activation]()]
        return nn.Sequential(*layers[:-1])
