"""A pickle names the module of each class and function, so those that moved need forwarding."""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

# For each module of version 0.1.0 that has gone, the modules that now hold its contents.
MOVED_IN_AUTOGRAD = {
    "constructors": ["tensors.constructors"],
    "extremes": ["tensors.extremes"],
    "randomness": ["tensors.randomness", "tensors.generators"],
    "recording": ["mode"],
    "shared_methods": ["methods.shared"],
    "transforms": ["transforms.derivatives"],
}
MOVED_IN_NN = {
    "activations": ["layers.activations", "layers.softmax"],
    "class_losses": ["losses.classification"],
    "containers": ["layers.containers"],
    "feature_map": ["features.feature_map"],
    "history": ["training.history"],
    "layers": ["layers.regularization", "layers.embeddings", "layers.dense", "layers.shapes"],
    "loss_modules": ["losses.modules"],
    "losses": ["losses.elementwise"],
    "neurons": ["scalar.networks"],
    "optimizer": ["optim.optimizer"],
    "polynomial": ["features.polynomials"],
    "splits": ["features.splits"],
    "training": ["training.loop"],
    "twins": ["scalar.conversion"],
    "weights": ["module.state_dict"],
}


def forward(package: str, moved: Mapping[str, Sequence[str]]) -> None:
    """Let each old module be imported, and look up its names in their new places.

    An old name that is now a package, such as "layers", must have been imported by this time.
    """
    for old, places in moved.items():
        module = sys.modules.setdefault(f"{package}.{old}", ModuleType(f"{package}.{old}"))
        vars(module)["__getattr__"] = partial(_look_up, [f"{package}.{x}" for x in places])


def _look_up(places: Sequence[str], name: str) -> Any:
    for module in () if name.startswith("__") else map(import_module, places):
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"there is no {name!r} in {' or '.join(places)}")
