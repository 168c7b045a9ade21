"""Lines under a diagram, which name whatever its circles and edges can't show."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from chalkgrad.autograd.module_call import ModuleCall
from chalkgrad.autograd.node import Node
from chalkgrad.nn import Activation, Dropout, Flatten, Identity, Module, Sequential
from chalkgrad.viz.formula.markup import wrapped
from chalkgrad.viz.graph.modules import calls_around
from chalkgrad.viz.graph.units import is_loss, is_trainable
from chalkgrad.viz.views.networks.layers import Network, function_name, is_named
from chalkgrad.viz.views.networks.routes import downstream, only_moves

_FORMULA, _TRAINED = "a formula", " (has parameters)"
_LETTERS_IN_A_LINE = 100
_MOST_LISTED = 4


def remarks(network: Network, letters: Sequence[str], symbols: Mapping[Any, str]) -> list[str]:
    """``letters`` are the names of φ and of each layer's f."""
    steps = _Steps(network, symbols)
    layers = defaultdict(list)  # those that are described in the same words share a line
    layers[steps.of_features()].append(letters[0])
    for k, letter in enumerate(letters[1:]):
        layers[steps.of_layer(k)].append(letter)
    lines = [f"{', '.join(names)}: {words}" for words, names in layers.items() if words]
    lines += _idle_modules(network)
    rest = downstream(network.outputs, network.graph)
    before_loss = rest - downstream(filter(is_loss, rest), network.graph)
    if not all(is_loss(op) or only_moves(op) for op in before_loss):
        lines.append("Not drawn: the steps from the output to the result")
    return [wrapped(line, _LETTERS_IN_A_LINE) for line in lines]


class _Steps:
    """Puts the ops between two layers into words, such as "ReLU, then LayerNorm"."""

    def __init__(self, network: Network, symbols: Mapping[Any, str]) -> None:
        self.network, self.symbols = network, symbols
        units = [unit for layer in network.layers for unit in layer.units]
        self.hosts = {call for unit in units for call in calls_around(unit.nodes[0].module_call)}

    def of_features(self) -> str:
        ops = self.network.feature_ops
        # Values all need gradients, so before the layers only a tensor counts as a parameter.
        steps = [
            name + _TRAINED * any(is_trainable(x) and bool(x.shape) for x in leaves)
            for name, leaves in self._steps(ops)
        ]
        return self._sentence(steps, ops)

    def of_layer(self, k: int) -> str:
        layer = self.network.layers[k]
        first = {unit.activation for unit in layer.units}
        routes = {tuple(ops): None for ops in layer.activations}
        said = (self._of_route(ops, first, layer.is_joint) for ops in routes)
        return " or ".join(dict.fromkeys(filter(None, said)))

    def _of_route(self, ops: Sequence[Node], first: set[Node | None], is_joint: bool) -> str:
        names = {function_name([op], self.symbols).markup: None for op in ops if op in first}
        steps = [" or ".join(names)] if names else []
        for name, leaves in self._steps([op for op in ops if op not in first]):
            if any(map(is_trainable, leaves)):
                name += _TRAINED
            elif name == _FORMULA and any(leaf.shape for leaf in leaves):
                name += " (uses other arrays)"
            elif name == _FORMULA and is_joint:
                name += " of the whole layer"
            steps.append(name)
        return self._sentence(steps, ops)

    def _sentence(self, steps: list[str], ops: Sequence[Node]) -> str:
        # The diagram already names a single op, and a letter is a fair name for a plain formula.
        is_said = steps == [_FORMULA] or (is_named(ops) and _TRAINED not in steps[0])
        return "" if is_said else ", then ".join(step for step, _ in groupby(steps))

    def _steps(self, ops: Sequence[Node]) -> Iterator[tuple[str, list[Node]]]:
        """The name of each step, and the leaves that it uses."""
        for call, run in groupby(ops, self._maker):
            step = list(run)
            if is_named(step):
                name = function_name(step, self.symbols).markup
            elif call is not None:
                name = type(call.module).__name__
            else:
                name = "a choice of entries" if all(map(only_moves, step)) else _FORMULA
            yield name, [x for op in step for x in self.network.graph.inputs(op) if x.op is None]

    def _maker(self, op: Node) -> ModuleCall | None:
        """The outermost module that made this op and no layer, and whose class says what it is."""
        calls = (call for call in calls_around(op.module_call) if call not in self.hosts)
        return next((c for c in calls if type(c.module) not in (Sequential, Activation)), None)


def _idle_modules(network: Network) -> Iterator[str]:
    """Parts of the model that left no trace in the graph, as dropout does outside training."""
    graph = network.graph
    calls = {call for node in graph.nodes for call in calls_around(node.module_call)}
    busy = {id(call.module) for call in calls}

    def is_accounted_for(module: Module) -> bool:
        is_used = id(module) in busy or any(x in graph.operands for x in module.parameters())
        return is_used or isinstance(module, Identity | Flatten | Sequential)

    def idle_in(module: Module) -> Iterator[Module]:
        if children := list(module.children()):
            for child in children:
                yield from idle_in(child)
        elif not is_accounted_for(module):
            yield module

    idle = [module for model in network.models for module in idle_in(model)]
    if dropouts := [repr(module) for module in idle if isinstance(module, Dropout) and module.p]:
        yield f"Not drawn, as it acts only in training: {_listed(dropouts)}"
    if others := [type(module).__name__ for module in idle if not isinstance(module, Dropout)]:
        yield f"Not drawn, as it recorded no op: {_listed(others)}"


def _listed(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
