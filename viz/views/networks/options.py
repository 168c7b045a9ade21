"""The options of ``draw`` in the neuron and network views. Each takes effect or is refused."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from chalkgrad.autograd.op import OPS
from chalkgrad.viz.views.networks.layers import Network
from chalkgrad.viz.views.request import Request

MOST_NEURONS = 32

_LETTERS = ("x", "φ", "w", "W", "b", "z", "a", "f", "g")
# For each option of the flow view, the choices that are true here too, and why no other is.
_GRAPH_OPTIONS: dict[str, tuple[tuple[Any, ...], str]] = {
    "direction": ((None, "right"), "always runs to the right"),
    "rows": ((None, 1), "always has one row"),
    "fold": (("auto", True), "leaves neurons out by max_neurons= instead"),
    "notation": ((None,), "has one notation, whose letters symbols= can change"),
}


def checked(request: Request, network: Network) -> Request:
    """The request with its inputs and outputs as lists of names, once it suits this network."""
    view = request.view
    for name, (fitting, reason) in _GRAPH_OPTIONS.items():
        choice = getattr(request, name)
        if not any(type(choice) is type(each) and choice == each for each in fitting):
            raise ValueError(f"the {view} view {reason}; leave out {name}=, or use view='flow'")
    inputs = _names("inputs", request.inputs, network.inputs)
    outputs = _names("outputs", request.outputs, network.layers[-1].size)
    if not isinstance(request.weights, bool | np.bool_):
        raise TypeError("weights= is True or False; the numbers come from the model")
    if not isinstance(request.generic, bool | np.bool_):
        raise TypeError(f"generic= is True or False, not {request.generic!r}")
    if request.max_neurons not in (None, *range(3, MOST_NEURONS + 1)):
        raise ValueError(
            f"max_neurons must be from 3 to {MOST_NEURONS}, not {request.max_neurons!r}"
        )
    if view == "neuron" and not request.shapes:
        raise ValueError("the neuron view shows no shapes; leave out shapes=")
    _check_symbols(request, network)
    return replace(request, inputs=inputs, outputs=outputs)


def _names(option: str, names: Any, count: int) -> list[str] | None:
    if names is None:
        return None
    if isinstance(names, Mapping | set) or not isinstance(names, Iterable):
        raise TypeError(f"{option}= is a list of names, in order, not {names!r}")
    listed = [names] if isinstance(names, str) else [str(name) for name in names]
    if len(listed) != count:
        raise ValueError(f"{option}= has {len(listed)} names for {count} {option}")
    return listed


def _check_symbols(request: Request, network: Network) -> None:
    ops = {*OPS.values(), *(node.op for node in network.graph.nodes if node.op)}
    known = {*_LETTERS, *(name for op in ops for name in (op.name, op.notation.symbol))}
    for key in request.symbols:
        if not isinstance(key, str) or key not in known:
            raise ValueError(
                f"symbols= can't rename {key!r} in the {request.view} view. It takes an "
                f"activation's name or one of {', '.join(_LETTERS)}; inputs= and outputs= name "
                "the ends"
            )
