"""A pickle names the module of each class and function, so those that moved need this table."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

# For each module of chalkgrad.nn in version 0.1.0, the modules that now hold its contents.
MOVED = {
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


def install() -> None:
    """Let each old module be imported, and look up its names in their new places.

    An old name that is now a package, such as "layers", must have been imported by this time.
    """
    for old in MOVED:
        name = f"chalkgrad.nn.{old}"
        module = sys.modules.setdefault(name, ModuleType(name))
        vars(module)["__getattr__"] = partial(_look_up, old)


def _look_up(old: str, name: str) -> Any:
    for place in () if name.startswith("_") else MOVED[old]:
        module = import_module(f"chalkgrad.nn.{place}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module 'chalkgrad.nn.{old}' has no attribute {name!r}")
