"""The order of the steps: neuron by neuron in a small network, and else layer by layer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from chalkgrad.autograd.node import Node
from chalkgrad.viz.stepper.network.layers import Entry, size_of
from chalkgrad.viz.stepper.network.quantities import Quantities
from chalkgrad.viz.views.networks.plan import BIAS

MOST_EDGES_INTO_A_LAYER, MOST_EDGES, MOST_SMALL_LAYERS = 16, 30, 3

Kind = Literal["sum", "softmax", "loss", "delta", "weight", "input"]


class Task(NamedTuple):
    """What a step works out, for some ``neurons`` of a layer. Inputs are layer 0.

    ``entry`` is the number that the step is about, or the first of them if it ``is_whole``.
    """

    kind: Kind
    layer: int
    neurons: Sequence[int]
    entry: Entry
    is_whole: bool = False  # whether it does all of a layer's neurons, weights or biases at once
    is_bias: bool = False


def is_small(network: Quantities) -> bool:
    """Whether a slide has room to write on every edge."""
    edges = [layer.size * len(layer.sources(0)) for layer in network.layers]
    fits = max(edges) <= MOST_EDGES_INTO_A_LAYER and sum(edges) <= MOST_EDGES
    return fits and network.depth <= MOST_SMALL_LAYERS


def _tasks(
    kind: Kind, k: int, entries: Sequence[Entry], neurons: list[int], network: Quantities
) -> Iterator[Task]:
    if len(neurons) == len(entries) > 1 and not is_small(network):
        yield Task(kind, k, neurons, entries[0], is_whole=True)
    else:
        yield from (Task(kind, k, [j], entries[j]) for j in neurons)


def forward(network: Quantities) -> Iterator[Task]:
    for k, layer in enumerate(network.layers, 1):
        yield from _tasks("sum", k, layer.a, list(range(layer.size)), network)
    last, everyone = network.last, list(range(network.last.size))
    if network.softmax:
        yield from _tasks("softmax", network.depth, last.z, everyone, network)
    if network.has_loss:
        yield Task("loss", network.depth, everyone, Entry(network.root))


def backward(network: Quantities, wanted: Sequence[Node]) -> Iterator[Task]:
    """Each layer's δ's, and then its weights. An input gets a step only if it is ``wanted``."""
    layers, asked = network.layers, set(wanted)
    uses = Counter(x for layer in layers for unit in layer.units for x in unit.parameters)
    # A parameter that layers share is complete only at the earliest of them.
    earliest = {
        x: k for k in range(len(layers), 0, -1) for u in layers[k - 1].units for x in u.parameters
    }
    for k in range(network.depth, -1, -1):
        column = network.column(k)
        reached = [j for j, z in enumerate(layers[k - 1].z if k else ()) if network.has_gradient(z)]
        if reached:
            yield from _tasks("delta", k, layers[k - 1].z, reached, network)
        if k < network.depth:
            entries = [x if isinstance(x, Entry) else Entry(network.root) for x in column]
            inputs = [j for j, x in enumerate(entries) if x.node in asked and j not in reached]
            yield from _tasks("input", k, entries, inputs, network)
        for is_bias in (False, True) if k else ():
            yield from _weights(network, k, is_bias, uses, earliest)


def _weights(
    network: Quantities, k: int, is_bias: bool, uses: Counter[Node], earliest: dict[Node, int]
) -> Iterator[Task]:
    layer = network.layer(k)
    nodes = layer.parameters(is_bias)
    due = [x for x in nodes if x in network.passes.arrivals and earliest[x] == k]
    count = layer.size * (1 if is_bias else layer.inputs)
    is_plain = sum(map(size_of, due)) == count > 1 and all(uses[x] == 1 for x in due)
    if is_plain and not is_small(network):
        yield Task("weight", k, range(layer.size), Entry(due[0]), True, is_bias)
        return
    found: dict[Entry, int] = {}
    holders = set(due)
    for j in range(layer.size) if due else ():
        for i in [BIAS] if is_bias else range(layer.inputs):
            if isinstance(weight := layer.weight(j, i), Entry) and weight.node in holders:
                found.setdefault(weight, j)
    yield from (Task("weight", k, [j], weight, False, is_bias) for weight, j in found.items())
