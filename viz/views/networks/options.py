"""The options of ``draw`` in the neuron and network views. Each takes effect or is refused."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from chalkgrad.autograd.op import OPS
from chalkgrad.viz.views.networks.layers import Network

MOST_NEURONS = 32

_LETTERS = ("x", "φ", "w", "W", "b", "z", "a", "f", "g")
# The options of the graph views: the choices that describe a diagram too, and why the rest don't.
_GRAPH_OPTIONS: dict[str, tuple[tuple[Any, ...], str]] = {
    "direction": ((None, "right"), "always runs to the right"),
    "rows": ((None, 1), "always has one row"),
    "fold": (("auto", True), "leaves neurons out by max_neurons= instead"),
    "notation": ((None,), "has one notation, whose letters symbols= can change"),
}


@dataclass(frozen=True)
class Options:
    """As ``draw`` takes them."""

    symbols: Mapping[Any, str] = field(default_factory=dict)
    title: str = ""
    digits: int = 3
    legend: bool = True
    shapes: bool = True
    values: bool | None = None
    grads: bool | None = None
    highlight: Any = ()
    path: Any = None
    blanks: Any = False
    weights: bool = False
    generic: bool = False
    inputs: Sequence[str] | None = None
    outputs: Sequence[str] | None = None
    max_neurons: int | None = None


def checked(given: Mapping[str, Any], view: str, network: Network) -> Options:
    given = dict(given)
    for name, (fitting, reason) in _GRAPH_OPTIONS.items():
        choice = given.pop(name, fitting[0])
        if not any(type(choice) is type(each) and choice == each for each in fitting):
            raise ValueError(f"the {view} view {reason}; leave out {name}=, or use view='flow'")
    if unknown := given.keys() - {option.name for option in fields(Options)}:
        raise TypeError(f"draw() has no option {min(unknown)!r} for this view")
    for name, count in (("inputs", network.inputs), ("outputs", network.layers[-1].size)):
        if given.get(name) is not None:
            given[name] = _names(name, given[name], count)
    options = Options(**given)
    if not isinstance(options.weights, bool | np.bool_):
        raise TypeError("weights= is True or False; the numbers come from the model")
    if not isinstance(options.generic, bool | np.bool_):
        raise TypeError(f"generic= is True or False, not {options.generic!r}")
    if options.max_neurons not in (None, *range(3, MOST_NEURONS + 1)):
        raise ValueError(
            f"max_neurons must be from 3 to {MOST_NEURONS}, not {options.max_neurons!r}"
        )
    if view == "neuron" and not options.shapes:
        raise ValueError("the neuron view shows no shapes; leave out shapes=")
    _check_symbols(options.symbols, view, network)
    return options


def _names(option: str, names: Any, count: int) -> list[str]:
    if isinstance(names, Mapping | set) or not isinstance(names, Iterable):
        raise TypeError(f"{option}= is a list of names, in order, not {names!r}")
    listed = [names] if isinstance(names, str) else [str(name) for name in names]
    if len(listed) != count:
        raise ValueError(f"{option}= has {len(listed)} names for {count} {option}")
    return listed


def _check_symbols(symbols: Mapping[Any, str], view: str, network: Network) -> None:
    ops = {*OPS.values(), *(node.op for node in network.graph.nodes if node.op)}
    known = {*_LETTERS, *(name for op in ops for name in (op.name, op.notation.symbol))}
    for key in symbols:
        if not isinstance(key, str) or key not in known:
            raise ValueError(
                f"symbols= can't rename {key!r} in the {view} view. It takes an activation's name "
                f"or one of {', '.join(_LETTERS)}; inputs= and outputs= name the ends"
            )
