"""The size of the gradient at each layer or time step, which shows it vanish or explode."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack

import numpy as np

from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.transforms.pullback import Pullback, unit_seed
from chalkgrad.viz.formula.markup import escaped
from chalkgrad.viz.plots.axes import AxesPanel, Axis
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.layers_and_steps import Layers, Part
from chalkgrad.viz.plots.off_scale import OffScalePanel, Sizes
from chalkgrad.viz.plots.options import Limited, with_shared_options

Measure = Literal["rms", "norm", "mean", "max"]

_MEASURES = {
    "rms": "RMS of ${}$",
    "norm": "norm of ${}$",
    "mean": "mean of $|{}|$",
    "max": "largest $|{}|$",
}
_SYMBOLS = {"weights": "W", "preactivations": "z", "states": "h_t"}
_FEWEST_STEPS = 4  # Weights that are merely tied, as an embedding's may be, make no recurrent net.
_MOST_NAMES, _LONGEST_NAME = 24, 24
_MOST_NUMBERED = 12  # Of more layers, only some have a tick.


class GradientFlow(Plot):
    """A plot made by ``gradient_flow``, with its numbers.

    sizes  an array with the size at each layer or time step, or for named losses a dict of them
    """

    sizes: Any


@with_shared_options
def gradient_flow(
    loss: Node | Mapping[Any, Node],
    wrt: Any = None,
    *,
    measure: Measure = "rms",
    **options: Unpack[Limited],
) -> GradientFlow:
    """The size of a loss's gradient at each layer or time step, to show it vanish or explode.

    loss     a result that is one number, or a dict of named losses to compare. No ``.grad`` is
             read or changed, so it needs no ``backward()``.
    wrt      what to take the gradient with respect to: "weights" for ∂L/∂W, "preactivations" for
             ∂L/∂z, or "states" for a recurrent net's ∂L/∂hₜ. The default is the states if there
             are any, and otherwise the weights. It may also be your own list of nodes, or for
             named losses a dict of such lists.
    measure  how a gradient's entries become one size: "rms" (root mean square), "norm", "mean" (of
             the absolute values) or "max" (the largest absolute value)

    The vertical axis is logarithmic, so a gradient that is 0, inf or nan is marked in a row of its
    own. The result has the numbers as ``.sizes``.

    >>> model = nn.MLP(2, [4, 4, 4, 1], activation="sigmoid")
    >>> len(cg.plot.gradient_flow(model([1.0, -1.0]) ** 2).sizes)
    4
    """
    if measure not in _MEASURES:
        raise ValueError(f"unknown measure {measure!r}; choose from {', '.join(_MEASURES)}")
    losses = dict(loss) if isinstance(loss, Mapping) else {"": loss}
    if not losses:
        raise ValueError("there is nothing to plot: the dict is empty")
    for each in losses.values():
        _check_loss(each)
    if wrt is None or isinstance(wrt, str):
        parts, x, symbol = _found_parts(losses, wrt)
    else:
        parts, x, symbol = _given_parts(losses, wrt), Axis("layer"), ""
    curves = []
    for color, (name, root) in enumerate(losses.items()):
        places = {
            at: part for at, part in parts[name].items() if any(n.requires_grad for n in part)
        }
        if not places:
            raise ValueError("none of the layers needs a gradient, so there is nothing to plot")
        sizes = _sizes(root, list(places.values()), measure)
        xs = np.array([*places], np.float64)
        is_partial = symbol == _SYMBOLS["states"] and Layers(root).has_several_loops()
        curves.append(Sizes(xs, sizes, _legend(str(name), root, is_partial), color, marker=color))
    xs = np.concatenate([curve.x for curve in curves])
    spare = max(0.5, 0.025 * float(np.ptp(xs)))
    x = replace(x, limits=(float(xs.min()) - spare, float(xs.max()) + spare), whole=True)
    label = _MEASURES[measure].format(rf"\partial L/\partial {symbol}" if symbol else r"\nabla L")
    plot = GradientFlow._of_axes(_panel(curves, x, label), options)
    by_name = {name: curve.y.copy() for name, curve in zip(losses, curves, strict=True)}
    plot.sizes = by_name if isinstance(loss, Mapping) else by_name[""]
    return plot


def _legend(name: str, loss: Node, is_partial: bool) -> str:
    """Behind a loss that is not finite, even a gradient of 0 means something else, so say so."""
    value = float(np.ravel(loss.value)[0])
    remarks = ["first layer, forward"] if is_partial else []
    remark = "; ".join(remarks if math.isfinite(value) else [*remarks, f"the loss is {value}"])
    return f"{name} ({remark})" if name and remark else name or remark


def _check_loss(loss: object) -> None:
    if not isinstance(loss, Node):
        raise TypeError(
            "gradient_flow takes a loss, such as F.mse_loss(model(X), y), or a dict of losses, "
            f"not {loss!r:.60}"
        )
    if math.prod(loss.shape) != 1:
        raise ValueError(f"a loss is one number, but this has shape {loss.shape}; take its .mean()")
    if loss.op is None or not loss.requires_grad:
        raise ValueError(
            "this loss has no graph to go back through. Compute it outside no_grad(), without "
            "detach(), from weights that need a gradient"
        )


def _found_parts(
    losses: Mapping[Any, Node], wrt: str | None
) -> tuple[dict[Any, dict[int, Part]], Axis, str]:
    """For each loss, the nodes at each place on the x axis; that axis; and the nodes' symbol."""
    if wrt is not None and wrt not in _SYMBOLS:
        raise ValueError(f"unknown wrt {wrt!r}; choose from {', '.join(_SYMBOLS)}, or list nodes")
    nets = {name: Layers(loss) for name, loss in losses.items()}
    advice = "List the nodes yourself, as in wrt=[h1, h2, h3]"
    if not all(net.uses for net in nets.values()):
        raise ValueError(f"found no layers, as nothing is multiplied by a weight. {advice}")
    if wrt in (None, "states"):
        states = {name: net.states() for name, net in nets.items()}
        if all(len(steps) >= (1 if wrt else _FEWEST_STEPS) for steps in states.values()):
            return states, Axis("time step $t$"), _SYMBOLS["states"]
        if wrt:
            raise ValueError(f"found no states, as no weight acts on its own result. {advice}")
    parts = {
        name: dict(enumerate(net.preactivations() if wrt == "preactivations" else net.weights(), 1))
        for name, net in nets.items()
    }
    return parts, _layer_axis([net.names for net in nets.values()]), _SYMBOLS[wrt or "weights"]


def _layer_axis(each_nets: Sequence[list[str]]) -> Axis:
    """The layers' names if they all have short ones, and otherwise their numbers from 1."""
    names = max(each_nets, key=len)
    if all(names) and all(other == names for other in each_nets) and len(names) <= _MOST_NAMES:
        while max(map(len, names)) > _LONGEST_NAME:
            starts, _, rests = zip(*(name.partition(".") for name in names), strict=True)
            if len(set(starts)) > 1 or not all(rests):
                break
            names = list(rests)
        else:
            return Axis(names=("", *map(escaped, names)))
    numbers = ("", *(str(i + 1) for i in range(len(names))))
    return Axis("layer", names=numbers if len(names) <= _MOST_NUMBERED else ())


def _given_parts(losses: Mapping[Any, Node], wrt: Any) -> dict[Any, dict[int, Part]]:
    lists = wrt if isinstance(wrt, Mapping) else dict.fromkeys(losses, tuple(_listed(wrt)))
    if lists.keys() != losses.keys():
        raise ValueError(f"wrt has the names {list(lists)}, but the losses have {list(losses)}")
    parts = {name: dict(enumerate(map(_listed, _listed(lists[name])), 1)) for name in losses}
    for name, loss in losses.items():
        nodes = [node for part in parts[name].values() for node in part]
        if not nodes or not all(isinstance(node, Node) and node.requires_grad for node in nodes):
            raise TypeError(f"wrt lists Values or Tensors that need a gradient, not {wrt!r:.60}")
        if loss not in set(nodes) and not Pullback(loss, nodes).positions:
            which = f"the loss {name!r}" if name else "the loss"
            raise ValueError(f"{which} was computed from none of the nodes in wrt")
    return parts


def _listed(things: Any) -> list[Any]:
    return [things] if isinstance(things, Node) or not np.iterable(things) else list(things)


def _sizes(loss: Node, parts: Sequence[Part], measure: Measure) -> Array:
    nodes = [node for part in parts for node in part if node.requires_grad]
    gradients = dict(zip(nodes, Pullback(loss, nodes)(unit_seed(loss)), strict=True))
    entries = ([np.ravel(gradients[n]) for n in part if n in gradients] for part in parts)
    return np.array([_size(np.concatenate(arrays), measure) for arrays in entries])


def _size(gradient: Array, measure: Measure) -> float:
    entries = np.abs(gradient.astype(np.float64))
    largest = float(entries.max(initial=0))
    if measure == "max" or not 0 < largest < math.inf:
        return largest
    entries /= largest  # Otherwise the squares of a vanishing gradient would round to 0.
    if measure == "mean":
        return largest * float(entries.mean())
    return largest * math.sqrt(np.sum(entries**2) / (entries.size if measure == "rms" else 1))


def _panel(curves: Sequence[Sizes], x: Axis, label: str) -> AxesPanel:
    """The scale spans the sizes that it can show, and at least two powers of ten."""
    every = np.concatenate([curve.y for curve in curves])
    powers = np.log10(every[(every > 0) & np.isfinite(every)])
    low, high = (powers.min(), powers.max()) if powers.size else (0.0, 0.0)
    spare = max(0.08 * (high - low), 1.1 - (high - low) / 2)
    bottom, top = 10.0 ** np.clip([low - spare, high + spare], -323, 308)
    y = Axis(label, (float(bottom), float(top)), log=True)
    return OffScalePanel(tuple(curves), x, y)
