"""The neurons and layers in a graph: ops that weigh their inputs, with bias and activation."""

from collections import defaultdict
from dataclasses import dataclass, field

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.arithmetic import add
from chalkgrad.viz.graph.snapshot import Snapshot


@dataclass(eq=False)
class Unit:
    """One use of a neuron, or of a whole layer of tensors: weigh, add a bias, then activate."""

    nodes: list[Node]  # the weighing first
    weights: list[Node]
    bias: Node | None
    inputs: list[object]
    depth: int  # how many units lie on the longest path to this one, itself included
    activation: Node | None = None
    layer: int = 0  # counted from 1. Uses of the same weights get the same numbers.
    neuron: int = 0
    is_term: bool = False  # added to another weighing, as in Wh + Ux, and so no layer by itself
    constant_bias: float | None = None  # a plain number, where ``bias`` has no node
    parameters: list[Node] = field(init=False)

    def __post_init__(self) -> None:
        self.parameters = self.weights + ([] if self.bias is None else [self.bias])

    @property
    def form(self) -> str:
        return form_of(self.nodes[0])


def form_of(node: Node) -> str:
    return node.op.notation.form if node.op else ""


def is_trainable(operand: object) -> bool:
    return isinstance(operand, Node) and operand.op is None and operand.requires_grad


def is_loss(node: Node) -> bool:
    return node.op is not None and node.op.kind == "loss"


def starts_a_sum(node: Node) -> bool:
    """Whether the node is the 0 + x with which Python's ``sum``, or a running total, begins."""
    return node.op is add and isinstance(node.inputs[0], int | float) and node.inputs[0] == 0


def find_units(graph: Snapshot) -> list[Unit]:
    units = []
    depth: dict[object, int] = {}
    for node in graph.nodes:
        depth[node] = max((depth[source] for source in graph.inputs(node)), default=0)
        if unit := _unit_from(node, graph, depth[node] + 1):
            depth[node] += 1
            units.append(unit)
    number_units(units, graph)
    _mark_terms(units, graph)
    return units


def _unit_from(node: Node, graph: Snapshot, depth: int) -> Unit | None:
    operands, form = list(graph.operands[node]), form_of(node)
    if form == "weighted_sum":
        n = len(operands) // 2
        weights, inputs, biases = operands[:n], operands[n : 2 * n], operands[2 * n :]
    elif form == "affine":
        inputs, weights, biases = operands[:1], operands[1:2], operands[2:]
    elif form == "juxtapose":
        operands.sort(key=is_trainable)
        inputs, weights, biases = operands[:1], operands[1:], []
    else:
        return None
    if not weights or not all(isinstance(x, Node) and x.op is None for x in weights + biases):
        return None
    if form == "juxtapose" and not is_trainable(weights[0]):
        return None
    nodes = [node]
    after = only_user(node, graph)
    if not biases and after is not None and after.op is add:
        biases = [x for x in graph.operands[after] if is_trainable(x)]
        if biases:
            nodes.append(after)
            after = only_user(after, graph)
    unit = Unit(nodes, weights, biases[0] if biases else None, inputs, depth)
    if after is not None and is_activation(after, graph):
        unit.activation = after
        nodes.append(after)
    return unit


def is_activation(node: Node, graph: Snapshot) -> bool:
    """Whether the node is a named function of one other, of the same shape."""
    op, inputs = node.op, graph.inputs(node)
    if op is None or len(inputs) != 1 or inputs[0].shape != node.shape:
        return False
    is_function = isinstance(op, Elementwise) and op.kind == "formula" and form_of(node) == "call"
    return op.kind == "activation" or is_function


def only_user(node: Node, graph: Snapshot) -> Node | None:
    users = graph.users[node]
    return users[0] if len(users) == 1 else None


def _mark_terms(units: list[Unit], graph: Snapshot) -> None:
    sums = defaultdict(list)
    for unit in units:
        after = only_user(unit.nodes[-1], graph)
        if unit.activation is None and after is not None and form_of(after) == "sum":
            sums[after].append(unit)
    for terms in sums.values():
        for unit in terms:
            unit.is_term = len({term.weights[0] for term in terms}) > 1


def number_units(units: list[Unit], graph: Snapshot) -> None:
    layers: dict[object, int] = {}
    neurons: dict[int, int] = defaultdict(int)
    numbers: dict[Node, tuple[int, int]] = {}
    for unit in units:
        # A neuron whose weights were updated between two uses is still the same neuron.
        first = graph.originals.get(unit.weights[0], unit.weights[0])
        if first not in numbers:
            key = unit.depth if unit.form == "weighted_sum" else first
            layer = layers.setdefault(key, len(layers) + 1)
            neurons[layer] += 1
            numbers[first] = layer, neurons[layer]
        unit.layer, unit.neuron = numbers[first]
