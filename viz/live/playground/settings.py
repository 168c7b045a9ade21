"""What can be chosen on the page. The call, the address and the controls share these checks."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from chalkgrad.nn import optim
from chalkgrad.viz.live.page import Message
from chalkgrad.viz.live.playground.sandbox import ACTIVATIONS, DATA_SETS, FEATURES, Sandbox

MOST_LAYERS, MOST_NEURONS = 6, 8

OPTIMIZERS: dict[str, tuple[type[Any], dict[str, float]]] = {
    "SGD": (optim.SGD, {}),
    "momentum": (optim.SGD, {"momentum": 0.9}),
    "Adagrad": (optim.Adagrad, {}),
    "RMSprop": (optim.RMSprop, {}),
    "Adam": (optim.Adam, {}),
    "AdamW": (optim.AdamW, {}),
}


@dataclass(frozen=True)
class Settings:
    lr: float = 0.01
    optimizer: str = "Adam"
    batch_size: int | None = 32
    weight_decay: float = 0.0
    seed: int = 0
    sandbox: Sandbox | None = None  # None for the user's own model

    def values(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "sandbox"}
        return own | (vars(self.sandbox) if self.sandbox else {})

    def texts(self) -> dict[str, str]:
        """The settings as the address and the controls hold them."""
        return {name: _text(value) for name, value in self.values().items()}

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """These settings with some replaced, by Python values or by their texts."""
        known = self.values()
        for name in changes:
            if name in _READERS and name not in known:
                raise ValueError(f"{name} is for playground() with no model, so leave it out")
            if name not in known:
                raise ValueError(f"unknown setting {name!r:.40}; choose from {', '.join(known)}")
        read = {name: _read(name, given) for name, given in changes.items()}
        if self.sandbox is None:
            return replace(self, **read)
        built = {name: read.pop(name) for name in vars(self.sandbox) if name in read}
        return replace(self, **read, sandbox=self.sandbox.changed(built))

    def menus(self) -> list[Message]:
        """The drop-down controls. Each offers the usual choices and the current one."""
        values = self.values()
        menus = []
        for name, (label, usual) in _MENUS.items():
            if name in values:
                choices = list(usual)
                if values[name] not in choices:
                    choices = sorted([*choices, values[name]], key=lambda x: (x is None, x))
                menus.append({"name": name, "label": label, "choices": list(map(_text, choices))})
        return menus


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value)) or "none"
    return "all" if value is None else str(value).removesuffix(".0")


def _read(name: str, given: Any) -> Any:
    read, expected = _READERS[name]
    try:
        return read(given)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be {expected}, not {given!r:.40}") from None


def _number(given: Any, least: float, most: float) -> float:
    if isinstance(given, bool) or not least <= float(given) <= most:
        raise ValueError
    return float(given)


def _whole(given: Any, least: int, most: int) -> int:
    if not (number := _number(given, least, most)).is_integer():
        raise ValueError
    return int(number)


def _one_of(names: Collection[str]) -> tuple[Callable[[Any], str], str]:
    def read(given: Any) -> str:
        (found,) = [name for name in names if name.lower() == str(given).lower()]
        return found

    return read, f"one of {', '.join(map(repr, names))}"


def _entries(given: Any, most: int) -> list[Any]:
    if isinstance(given, str):
        given = [] if given == "none" else [entry.strip() for entry in given.split(",")]
    if len(given) > most:
        raise ValueError
    return list(given)


def _layers(given: Any) -> tuple[int, ...]:
    return tuple(_whole(size, 1, MOST_NEURONS) for size in _entries(given, MOST_LAYERS))


def _features(given: Any) -> tuple[str, ...]:
    names = set(_entries(given, len(FEATURES)))
    if not names or not names <= FEATURES.keys():
        raise ValueError
    return tuple(name for name in FEATURES if name in names)


_READERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "lr": (lambda x: _number(x, 1e-12, 1000), "a number from 1e-12 to 1000"),
    "optimizer": _one_of(OPTIMIZERS),
    "batch_size": (
        lambda x: None if x in (None, "all") else _whole(x, 1, 10**6),
        "a whole number from 1 to 1000000, or None for all the examples",
    ),
    "weight_decay": (lambda x: _number(x, 0, 10), "a number from 0 to 10"),
    "seed": (lambda x: _whole(x, 0, 2**32 - 1), "a whole number from 0 to 4294967295"),
    "data": _one_of(DATA_SETS),
    "noise": (lambda x: _number(x, 0, 2), "a number from 0 to 2"),
    "activation": _one_of(ACTIVATIONS),
    "layers": (_layers, f"a list of up to {MOST_LAYERS} sizes, each from 1 to {MOST_NEURONS}"),
    "features": (_features, f"a list of one or more of {', '.join(map(repr, FEATURES))}"),
}

_MENUS: dict[str, tuple[str, Collection[Any]]] = {
    "data": ("Data", DATA_SETS),
    "noise": ("Noise", (0, 0.03, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.8)),
    "activation": ("Activation", ACTIVATIONS),
    "optimizer": ("Optimizer", OPTIMIZERS),
    "lr": ("Learning rate", (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100)),
    "batch_size": ("Batch size", (1, 4, 8, 16, 32, 64, 128, None)),
    "weight_decay": ("Weight decay", (0, 0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 1)),
    "seed": ("Seed", range(10)),
}
