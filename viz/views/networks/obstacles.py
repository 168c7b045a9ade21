"""The parts of a layered network that no diagram of circles and edges can show truthfully."""

from collections.abc import Iterator

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.views.networks.layers import Layer, Network, entries_in, followed
from chalkgrad.viz.views.networks.routes import downstream, only_moves, route_to, weighs


def obstacles(network: Network) -> Iterator[str]:
    """Each in words that complete "the view can't show …"."""
    graph, outputs = network.graph, set(network.outputs)
    rest = downstream(outputs, graph)
    # What the model itself does after its layers belongs in its picture. A loss does not.
    lost = [op for end in network.ends for op in route_to(end, graph, outputs).ops if op in rest]
    yield from (f"the {_name(op)} after the last layer" for op in lost if not only_moves(op))
    if entries_in(network.ends) != entries_in(network.outputs):
        yield "outputs other than those of the last layer"

    between = [op for layer in network.layers for route in layer.routes for op in route.ops]
    before = [op for op in network.feature_ops if op.requires_grad]
    # A loss may multiply the outputs by themselves or by data, but not by more weights.
    computed = rest | outputs
    after = [
        op
        for op in graph.nodes
        if op in rest and any(x.requires_grad and x not in computed for x in graph.inputs(op))
    ]
    for op in filter(weighs, [*before, *between, *after]):
        yield f"a {_name(op)} whose weights are not a plain parameter"

    for k, layer in enumerate(network.layers, start=1):
        if k < len(network.layers) and network.layers[k].weights.shape[1] != layer.size:
            yield f"the reshaping between layers {k} and {k + 1}"
        biases = [unit.bias for unit in layer.units if unit.bias is not None]
        if any(entries_in([bias]) not in (1, layer.size) for bias in biases):
            yield f"layer {k}'s bias, which differs from example to example"
        yield from (f"a {_name(op)} across examples" for op in _across_examples(layer, network))


def _name(node: Node) -> str:
    return node.op.name.replace("_", " ") if node.op else "input"


def _across_examples(layer: Layer, network: Network) -> Iterator[Node]:
    """Activations such as softmax whose axis is not that of the neurons."""
    for node, numbers in followed(layer.units, layer.routes, layer.size, network.graph).items():
        is_joint = node.op is not None and node.op.kind == "activation" and "axis" in node.params
        if is_joint and np.any(np.ptp(numbers // layer.size, axis=node.params["axis"]) > 0):
            yield node
