"""Finding the layers behind a loss, and the states of a recurrent net, in the recorded graph."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chalkgrad.autograd.node import Node, ancestors
from chalkgrad.viz.graph.modules import calls_around
from chalkgrad.viz.graph.units import form_of, is_trainable

Part = list[Node]  # the nodes whose gradients make one point of a plot


class Use(NamedTuple):
    """A node that multiplies an ``input`` by a ``weight``, or looks it up in a table of them."""

    node: Node
    weight: Node
    input: object


class Layers:
    """The layers in the order in which they ran. Each is a weight tensor, or Values at one depth.

    uses   for each layer, every use of its weights
    names  the name of each layer's module, or "" if it has none
    """

    def __init__(self, loss: Node) -> None:
        self._nodes = ancestors(loss)
        self._users: dict[Node, list[Node]] = defaultdict(list)
        self._inputs = {node: _nodes_in(node) for node in self._nodes}
        for node, inputs in self._inputs.items():
            for source in inputs:
                self._users[source].append(node)
        calls = dict.fromkeys(node.module_call for node in self._nodes)
        models = {id(m): m for m in (calls_around(call)[0].module for call in calls if call)}
        self._paths = {p: path for m in models.values() for path, p in m.named_parameters()}
        self._all_uses = self._find_uses()

        weighing = {use.node for use in self._all_uses}
        self._depth: dict[Node, int] = {}
        for node, inputs in self._inputs.items():
            self._depth[node] = max(map(self._depth.__getitem__, inputs), default=0)
            self._depth[node] += node in weighing
        layer_of: dict[Node, object] = {}
        layers: dict[object, list[Use]] = defaultdict(list)
        for use in self._all_uses:
            own = use.weight if use.weight.shape else self._depth[use.node]
            layers[layer_of.setdefault(use.weight, own)].append(use)
        self.uses = list(layers.values())
        self.names = [self._name(uses[0].weight) for uses in self.uses]

    def weights(self) -> list[Part]:
        return [list(dict.fromkeys(use.weight for use in uses)) for uses in self.uses]

    def preactivations(self) -> list[Part]:
        """Each layer's weighted sums, with their biases added."""
        return [list(dict.fromkeys(self._whole_sum(u.node) for u in uses)) for uses in self.uses]

    @cached_property
    def _dependence(self) -> tuple[dict[Node, int], dict[object, int], list[Use]]:
        """A bit for each weight, the bits behind each node, and the uses of recurrent weights.

        A weight is recurrent if it multiplies something that was computed from it.
        """
        bits = {weight: 1 << i for i, weight in enumerate({u.weight: 0 for u in self._all_uses})}
        behind: dict[object, int] = {}  # for each node, a bit for each weight it depends on
        for node, inputs in self._inputs.items():
            behind[node] = bits.get(node, 0)
            for source in inputs:
                behind[node] |= behind[source]
        again = [
            use
            for use in self._all_uses
            if isinstance(use.input, Node) and behind[use.input] & bits[use.weight]
        ]
        return bits, behind, again

    def has_several_loops(self) -> bool:
        """Whether there is a recurrent layer or direction besides the one that ``states`` has."""
        bits, behind, again = self._dependence
        first = [use for use in again if use.weight is again[0].weight]
        return any(not behind[first[-1].input] & bits[use.weight] for use in again)

    def states(self) -> dict[int, Part]:
        """By time step, what the first recurrent layer hands on. Empty if there is none."""
        _, behind, again = self._dependence
        if not again:
            return {}
        first = again[0]
        recurrent = {first.weight}
        if not first.weight.shape:  # The neurons of a layer each have weights of their own.
            recurrent = {u.weight for u in again if self._depth[u.node] == self._depth[first.node]}
        by_depth: dict[int, list[Use]] = defaultdict(list)
        for use in self._all_uses:
            if use.weight in recurrent:
                by_depth[self._depth[use.node]].append(use)
        steps = [by_depth[depth] for depth in sorted(by_depth)]
        states = {
            t: list(dict.fromkeys(use.input for use in uses if isinstance(use.input, Node)))
            for t, uses in enumerate(steps)
        }
        # The first step's input is no result of the net, unless that step had no state to weigh.
        if all(not behind[state] for state in states[0]):
            del states[0]
        else:
            states = {t + 1: part for t, part in states.items()}
        if len(steps) > 1 and (last := self._next_state(steps[-2], states[max(states)], steps[-1])):
            states[max(states) + 1] = last
        return states

    def _next_state(self, earlier: list[Use], state: Part, later: list[Use]) -> Part:
        """No weight multiplies the last state, so find it as the one before it was computed."""
        starts, found = {use.node for use in earlier}, []
        for node in state:
            reached = [use.node for use in later]
            for result, position in self._way_to(node, starts):
                reached = [
                    user
                    for source in reached
                    for user in self._users[source]
                    if user.op is result.op and _is_input(source, user, position)
                ]
            # The gates of a cell are computed alike, and its state comes after them.
            found += [max(reached, key=lambda x: x.serial)] if node.shape and reached else reached
        return list(dict.fromkeys(found))

    def _way_to(self, end: Node, starts: set[Node]) -> list[tuple[Node, int]]:
        """The shortest way from one of the starts: each result, and which input leads to it."""
        ways: dict[Node, list[tuple[Node, int]]] = {end: []}
        queue = [end]
        for node in queue:  # The list grows as it is read.
            if node in starts:
                return ways[node]
            for position, source in enumerate(node.inputs):
                if isinstance(source, Node) and source not in ways:
                    ways[source] = [(node, position), *ways[node]]
                    queue.append(source)
        return []

    def _whole_sum(self, node: Node) -> Node:
        while len(users := self._users[node]) == 1 and form_of(users[0]) == "sum":
            node = users[0]
        return node

    def _name(self, weight: Node) -> str:
        path = self._paths.get(weight, "")
        steps = path.removesuffix(".weight").removesuffix("_weight").split(".")
        is_named = weight.shape and not all(map(str.isdigit, steps)) and steps != ["weight"]
        return ".".join(steps) if is_named else ""

    def _find_uses(self) -> list[Use]:
        products = [(node, pair) for node in self._nodes for pair in _factors(node)]
        # Beside matrices, a factor that acts entry by entry is a gain or a gate, and no layer.
        matrices = [(node, pair) for node, pair in products if form_of(node) != "product"]
        uses = self._weighings(matrices) or self._weighings(products)
        multiplied = {use.weight for use in uses}
        for node in self._nodes:
            for weight in self._inputs[node]:
                is_table = weight in self._paths or (is_trainable(weight) and _is_lookup(node))
                if is_table and weight.ndim > 1 and weight not in multiplied:
                    uses.append(Use(node, weight, None))
        return sorted(uses, key=lambda use: use.node.serial)

    def _weighings(self, products: list[tuple[Node, tuple[object, object]]]) -> list[Use]:
        """In a product of two leaves, the weight stands on the side that it does elsewhere."""
        found = []
        for node, pair in products:
            leaves = [_leaf_behind(factor) for factor in pair]
            sides = [i for i, leaf in enumerate(leaves) if leaf in self._paths]
            sides = sides or [i for i, leaf in enumerate(leaves) if is_trainable(leaf)]
            if sides and leaves[0] is not leaves[1]:
                found.append((node, pair, leaves, sides))
        usual = Counter(sides[0] for *_, sides in found if len(sides) == 1)
        uses = []
        for node, pair, leaves, sides in found:
            written = int(form_of(node) not in ("product", "weighted_sum"))  # as in w·x and x @ W
            side = max(sides, key=lambda i: (usual[i], i == written))
            weight = leaves[side]
            assert weight is not None
            uses.append(Use(node, weight, pair[1 - side]))
        return uses


def _nodes_in(node: Node) -> list[Node]:
    return list(dict.fromkeys(x for x in node.inputs if isinstance(x, Node)))


def _is_input(source: Node, user: Node, position: int) -> bool:
    return position < len(user.inputs) and user.inputs[position] is source


def _factors(node: Node) -> list[tuple[object, object]]:
    """The pairs of inputs that the node multiplies."""
    if node.op is None:
        return []
    inputs, form = node.inputs, form_of(node)
    if form == "weighted_sum":
        n = len(inputs) // 2
        return list(zip(inputs[:n], inputs[n : 2 * n], strict=True))
    is_product = form in ("product", "juxtapose") or node.op.notation.bias is not None
    return [(inputs[0], inputs[1])] if is_product else []


def _leaf_behind(factor: object) -> Node | None:
    """The leaf that a factor is, perhaps transposed, sliced or reshaped."""
    while isinstance(factor, Node) and factor.op and factor.op.only_moves:
        if _is_lookup(factor) or len(inputs := _nodes_in(factor)) != 1:
            return None
        factor = inputs[0]
    return factor if isinstance(factor, Node) and factor.op is None else None


def _is_lookup(node: Node) -> bool:
    """Whether it picks rows by an array of indices, as an embedding does."""
    return form_of(node) == "index" and any(np.ndim(x) for x in node.call.operands[1:])
