"""From the recorded graph to blocks: a closed module call is one block, and so is any other op."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, get_args

import numpy as np

from chalkgrad.autograd.module_call import ModuleCall
from chalkgrad.autograd.node import Node
from chalkgrad.nn.module.labels import BlockLabel, Kind
from chalkgrad.nn.parameter import Parameter
from chalkgrad.viz.formula.markup import escaped
from chalkgrad.viz.graph.modules import calls_around
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.views.blocks.block import Block, Group, merged, once_each, replaced, users_of
from chalkgrad.viz.views.blocks.op_labels import op_label

FEWEST_STEPS = 3  # of a loop


def label_of(module: Any) -> BlockLabel:
    """A module's label. A subclass that computes something else doesn't inherit a layer's."""
    label = module.block_label()
    if not isinstance(label, BlockLabel) or not isinstance(label.text, str):
        raise TypeError(
            f"{type(module).__name__}.block_label() must return an nn.BlockLabel, as in"
            f" nn.BlockLabel('my layer', 'linear'), not {label!r}"
        )
    if label.kind not in get_args(Kind):
        kinds = ", ".join(get_args(Kind))
        raise ValueError(f"unknown kind of block {label.kind!r}; choose from {kinds}")
    for kind in type(module).__mro__:
        if "block_label" in vars(kind):
            break
        if not kind.__module__.startswith("chalkgrad.nn.") and (
            "forward" in vars(kind) or not label.text
        ):
            return BlockLabel(type(module).__name__)
    return label


class Architecture:
    """A graph and the module calls behind it. ``inputs`` has the titles of a model's inputs."""

    def __init__(self, names: Names, inputs: Mapping[Node, str], model: Any = None) -> None:
        self.names, self.graph, self.inputs = names, names.graph, inputs
        self._roots = set(self.graph.roots)
        self.nodes = self._from_the_inputs()
        self.calls = {n: [] if n in inputs else calls_around(n.module_call) for n in self.nodes}
        owners = {id(module): module for module in names.modules.owners.values()}
        self._buffers = {x for module in owners.values() for x in module.buffers()}
        self.weights = self._weights()
        self.openable = self._openable()
        for leaf in [] if inputs else self._converted_inputs():
            self.calls[leaf] = []

        # The model itself needs no frame, and nor does the only model behind a result.
        outermost = once_each(calls[0] for calls in self.calls.values() if calls)
        if model is None:
            outermost = [call for call in outermost if call in self.openable]
        else:
            outermost = [call for call in outermost if call.module is model]
            self.openable.update(outermost if label_of(model).kind == "block" else [])
        self.root = outermost[0] if len(outermost) == 1 else None
        self.deepest = max(
            sum(call in self.openable for call in calls) + (self.root not in calls[:1])
            for calls in self.calls.values()
        )

    def _from_the_inputs(self) -> list[Node]:
        """The graph's nodes, without those that only served to compute the model's inputs."""
        needed = set(self._roots)
        for node in reversed(self.graph.nodes):
            if node in needed:
                needed.update(self._sources(node))
        return [node for node in self.graph.nodes if node in needed]

    def _sources(self, node: Node) -> list[Node]:
        return [] if node in self.inputs else self.graph.inputs(node)

    def _weights(self) -> dict[Node, Node]:
        """The weight that each of some nodes is. A slice or a transpose of one still counts."""
        weights: dict[Node, Node] = {}
        for node in self.nodes:
            sources = self._sources(node)
            is_move = node.op and node.op.only_moves and node not in self._roots
            if self._is_weight(node):
                weights[node] = self.graph.originals.get(node, node)
            elif is_move and len(sources) == 1 and sources[0] in weights:
                weights[node] = weights[sources[0]]
        return weights

    def _is_weight(self, node: Node) -> bool:
        if node.op is not None or node in self.inputs or node in self._roots:
            return False
        leaf = self.graph.originals.get(node, node)
        if leaf in self.names.paths:
            return leaf not in self._buffers
        # An input that needs a gradient goes into a module, while a loose weight goes into an op.
        is_loose = any(not user.module_call for user in self.graph.users[node])
        return isinstance(leaf, Parameter) or (leaf.requires_grad and is_loose)

    def _openable(self) -> set[ModuleCall]:
        """The calls that hold other calls, or a loop. A layer of a known kind is never opened."""
        calls = {call for around in self.calls.values() for call in around[:-1]}
        uses = Counter(
            (self.calls[node][-1], x)
            for node in self.nodes
            for x in (set(self.graph.inputs(node)) if self.calls[node] else ())
            if x in self.weights and node not in self.weights
        )
        calls |= {call for (call, _), count in uses.items() if count >= FEWEST_STEPS}
        return {call for call in calls if label_of(call.module).kind == "block"}

    def _converted_inputs(self) -> list[Node]:
        """A layer that is given an array makes a leaf of it, and so seems to have no input."""
        leaves: dict[ModuleCall, Node] = {}
        fed: set[ModuleCall] = set(self.openable)
        for node in self.nodes:
            if node in self.weights or node in self._buffers or not self.calls[node]:
                continue
            if node.op is None:
                leaves.setdefault(self.calls[node][-1], node)
            for x in self.graph.inputs(node):
                if x not in self.weights and x not in self._buffers:
                    fed.update(set(self.calls[node]) - set(self.calls[x]))
        return [leaf for call, leaf in leaves.items() if call not in fed]

    def title(self, module: Any) -> str:
        name = self.names.modules.name(module)
        symbols = self.names.symbols
        last = name.rpartition(".")[2]
        own = label_of(module).text or escaped(name if last.isdigit() else last)
        return symbols.get(module) or symbols.get(name) or own

    def _split(self, node: Node, depth: int) -> tuple[list[ModuleCall], ModuleCall | None]:
        """The opened calls around a node, and the closed one that hides it, if any."""
        calls = self.calls[node]
        levels = depth if self.root in calls[:1] else depth - 1
        for level, call in enumerate(calls):
            if level >= levels or call not in self.openable:
                return calls[:level], call
        return calls, None

    def blocks(self, depth: int) -> list[Block]:
        """The blocks in the order of the run, with ``depth`` levels of modules opened."""
        block_of: dict[Node, Block] = {}
        closed: dict[ModuleCall, Block] = {}
        groups: dict[ModuleCall, Group] = {}
        own = self._private_constants(depth)
        for node in self.nodes:
            if node in self.weights or node in own:
                continue
            opened, call = self._split(node, depth)
            if call is None:
                block = self._op_block(node, own)
            else:
                if call not in closed:
                    title = self.title(call.module) or type(call.module).__name__
                    closed[call] = Block(title, label_of(call.module).kind, module=call.module)
                block = closed[call]
            block.groups = tuple(
                groups.setdefault(each, Group(self.title(each.module)))
                for each in opened
                if each is not self.root
            )
            block_of[node] = block
            for source in self._sources(node):
                if source in self.weights:
                    block.parameters.append(self.weights[source])
                    block.nodes += [self.weights[source], source]
                elif source in own:
                    block.nodes += own[source]
                elif block_of[source] is not block:
                    block.inputs.append(block_of[source])
                    block_of[source].results.append(source)
            block.nodes.append(node)
        blocks = once_each(reversed(block_of.values()))[::-1]
        for number, root in enumerate(self.graph.roots, 1):
            block_of[root].results.append(root)
            title = self._output_title(root, number)
            blocks.append(Block(title, "output", [root], [block_of[root]], [root]))
        for block in blocks:
            block.inputs, block.results = once_each(block.inputs), once_each(block.results)
            block.nodes, block.parameters = once_each(block.nodes), once_each(block.parameters)
        return _with_moves_merged(blocks)

    def _output_title(self, root: Node, number: int) -> str:
        if not self.inputs and self.names.given(root) is not None:
            return self.names[root].markup
        return "output" if len(self.graph.roots) == 1 else f"output {number}"

    def _private_constants(self, depth: int) -> dict[Node, list[Node]]:
        """Buffers, masks and slices of them, which go inside the block that uses them."""
        own: dict[Node, list[Node]] = {}
        arrays = set(self.graph.constants.values())
        for node in self.nodes:
            if node in self.inputs or node in self.weights or node in self._roots:
                continue
            sources, users = self.graph.inputs(node), self.graph.users[node]
            if node.op is None:
                is_inner = all(self._split(user, depth)[1] for user in users)
                # An array that a layer was given is data, unless the model's inputs are known.
                is_array = node in arrays and all(len(self.graph.inputs(u)) > 1 for u in users)
                is_array = is_array and all(self._has_data(user, node) for user in users)
                if node in self._buffers or (
                    is_array and (is_inner or node not in self.names.variables)
                ):
                    own[node] = [node]
            elif (node.op.only_moves or node.op.kind == "comparison") and all(
                x in own for x in sources
            ):
                own[node] = [*(each for x in sources for each in own[x]), node]
        return own

    def _has_data(self, user: Node, besides: Node) -> bool:
        others = (x for x in self.graph.inputs(user) if x is not besides and x not in self.weights)
        return bool(list(others)) and not (user.op and user.op.kind == "loss")

    def _op_block(self, node: Node, own: Mapping[Node, list[Node]]) -> Block:
        if node in self.inputs:
            return Block(self.inputs[node], "input")
        if node.op is None:
            is_data = not self.inputs and not self.calls[node]
            return Block(self._leaf_title(node, is_data), "input" if is_data else "constant")
        unwired = [x for x in self.graph.inputs(node) if x in own or x in self.weights]
        inside = {x for x in [*own, *self.weights] if x.op} if unwired else set()
        known = {
            x: self.names.spelt_out(x, inside, self.names.__getitem__) if x.op else self.names[x]
            for x in unwired
        }
        return Block(*op_label(node, self.names, known))

    def _leaf_title(self, node: Node, is_data: bool) -> str:
        if is_data or self.names.given(node) is not None:
            return self.names[node].markup
        entries = np.ravel(self.graph.value(node))
        if not entries.any():
            return "zeros"
        return "0, 1, 2, …" if np.array_equal(entries, np.arange(entries.size)) else "tensor"


def _with_moves_merged(blocks: list[Block]) -> list[Block]:
    """Ops in a row that only move entries share a box, as a reshape and a transpose do."""
    users, runs = users_of(blocks), dict[Block, list[Block]]()
    for block in blocks:
        if block.kind == "reshape" and block.module is None and len(block.inputs) == 1:
            (source,) = block.inputs
            follows = source in runs and len(users[source]) == 1 and source.groups == block.groups
            runs[block] = [*runs.pop(source), block] if follows else [block]
    substitutes: dict[Block, Block] = {}
    for run in (run for run in runs.values() if len(run) > 1):
        title = "\n".join(part.title for part in run) if len(run) < 5 else "rearrange"
        substitutes |= dict.fromkeys(run, merged(run, title, "reshape"))
    return replaced(blocks, substitutes)
