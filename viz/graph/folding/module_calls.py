"""Folding the nodes that one call of a module made into one card."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from chalkgrad.autograd.module_call import ModuleCall
from chalkgrad.autograd.node import Node
from chalkgrad.viz.graph.folding.networks import by_layer, with_own_leaves
from chalkgrad.viz.graph.folding.parts import Group, Part, merged
from chalkgrad.viz.graph.modules import calls_around
from chalkgrad.viz.graph.names import Names

_MOST_SIDE_BY_SIDE = 2  # More calls of one module than this, as for each example, share a card.


def by_module(parts: list[Part], names: Names, depth: int = 1) -> list[Part]:
    """Fold each child of the model, or with a greater ``depth``, each of their children.

    A layer with no name, as in a Sequential or written by hand, folds with its activation.
    """
    level = _levels_to_open(names) + depth - 1
    made = defaultdict(set)
    for node in names.graph.nodes:
        for call in calls_around(node.module_call) if node.op else ():
            made[call].add(node)
    unit_of = {node: unit for unit in names.units if not unit.is_term for node in unit.nodes}
    has_children = {call.parent for call in made}

    def chosen(calls: list[ModuleCall]) -> ModuleCall | None:
        call = calls[min(level, len(calls) - 1)]
        if len(calls) <= level and call in has_children:  # a parent's own op, such as x + f(x)
            return None
        layers = {unit_of[node].layer if node in unit_of else None for node in made[call]}
        is_layer = len(layers) == 1 and None not in layers
        return None if is_layer and not names.modules.name(call.module) else call

    return by_layer(_by_calls(parts, names, chosen), names)


def one_module(parts: list[Part], names: Names, module: Any) -> list[Part]:
    """Fold each call of this module. A ModuleList is never called, so fold those in it."""
    own = set(map(id, module.modules()))

    def chosen(calls: list[ModuleCall]) -> ModuleCall | None:
        return next((call for call in calls if id(call.module) in own), None)

    if not any(chosen(calls_around(call)) for call in names.modules.calls):
        raise ValueError(
            f"can't fold {type(module).__name__}: the result was not computed from a call of it"
        )
    return _by_calls(parts, names, chosen)


def _levels_to_open(names: Names) -> int:
    """How many modules lie around all the rest: the model, and perhaps its one Sequential."""
    chains = list(map(calls_around, names.modules.calls))
    trained = set(map(id, names.modules.owners.values()))
    chains = [calls for calls in chains if id(calls[0].module) in trained] or chains
    level = 0
    while len({id(calls[level].module) for calls in chains if calls[level:]}) == 1:
        if level and any(len(calls) == level for calls in chains):
            break  # The parent has ops of its own, so its one child is worth a card.
        if not any(calls[level + 1 :] for calls in chains):
            break
        level += 1
    return level


def _by_calls(
    parts: list[Part], names: Names, chosen: Callable[[list[ModuleCall]], ModuleCall | None]
) -> list[Part]:
    """``chosen`` picks, from the calls around a node, the one whose card it goes into."""
    home: dict[Any, ModuleCall | None]
    home = {call: chosen(calls_around(call)) for call in names.modules.calls}
    results = (node for node in names.graph.nodes if node.op and node.module_call)
    calls = {node: call for node in results if (call := home.get(node.module_call))}
    stages = _stages(names, calls)
    crowds = Counter((id(call.module), stage) for call, stage in stages.items())
    first: dict[tuple[int, int], ModuleCall] = {}
    groups: dict[Part, Group] = {}
    for part in parts:
        if call := calls.get(part.nodes[-1]):
            key = id(call.module), stages[call]
            is_crowd = crowds[key] > _MOST_SIDE_BY_SIDE
            groups[part] = "module", first.setdefault(key, call) if is_crowd else call

    one_each = {id(call.module): call for call in stages}.values()
    holders = {p: call for call in one_each for p in call.module._parameters_and_buffers().values()}
    with_own_leaves(parts, groups, {*holders, *_own_constants(names, home)})
    for part in parts:  # Weights that are used elsewhere too, as in each step of a loop, stay out.
        if part not in groups and part.kind == "node" and part.nodes[0] in holders:
            groups[part] = "weights", holders[part.nodes[0]]
    return merged(parts, groups)


def _stages(names: Names, calls: Mapping[Node, ModuleCall]) -> dict[ModuleCall, int]:
    """For each call, the most calls on a path to it. Calls of one stage can't feed each other."""
    stages: dict[ModuleCall, int] = defaultdict(int)
    behind: dict[Node, int] = {}
    for node in names.graph.nodes:
        call = calls.get(node)
        sources = [x for x in names.graph.inputs(node) if call is None or calls.get(x) is not call]
        before = max((stages[calls[x]] if x in calls else behind[x] for x in sources), default=0)
        if call is None:
            behind[node] = before
        else:
            stages[call] = max(stages[call], before + 1)
    return stages


def _own_constants(names: Names, home: Mapping[Any, ModuleCall | None]) -> list[Node]:
    """The unnamed leaves, such as masks, that a folded module has made and was not given."""
    graph = names.graph
    made_inside = [x for x in graph.nodes if x.op is None and home.get(x.module_call)]
    # An array has no module call. One that meets a result is taken for a constant, not an input.
    arrays = [x for x in graph.constants.values() if x in graph.users and not x.module_call]
    joined = [x for x in arrays if any(other.op for other in graph.inputs(graph.users[x][0]))]
    return [leaf for leaf in made_inside + joined if not names.given(leaf)]
