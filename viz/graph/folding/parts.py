"""The parts of a graph: what one card stands for, and how several are merged into one.

Each way of folding, in the files beside this one, takes parts and returns fewer, inputs first.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from chalkgrad.autograd.node import Node
from chalkgrad.viz.graph.names import Names

Kind = Literal[
    "node", "formula", "neuron", "layer", "module", "weights", "step", "sum", "alike", "more"
]
Group = tuple[Kind, Hashable]


@dataclass(eq=False, slots=True)
class Part:
    """What one card stands for."""

    nodes: list[Node]
    kind: Kind = "node"
    name: Hashable = None  # a layer's number, say, or a module's call
    inputs: list["Part"] = field(default_factory=list)

    @property
    def hides(self) -> bool:
        """Whether the card leaves out something of the graph."""
        return self.kind not in ("node", "formula")


def unfolded(names: Names) -> list[Part]:
    parts: dict[Node, Part] = {}
    for node in names.graph.nodes:
        inputs = [parts[source] for source in dict.fromkeys(names.graph.inputs(node))]
        parts[node] = Part([node], inputs=inputs)
    return list(parts.values())


def users_of(parts: Iterable[Part]) -> dict[Part, list[Part]]:
    users: dict[Part, list[Part]] = defaultdict(list)
    for part in parts:
        for source in part.inputs:
            users[source].append(part)
    return users


def merged(parts: list[Part], groups: Mapping[Part, Group]) -> list[Part]:
    """The parts with each group made one. One part alone stays as it is, unless it is a module."""
    members: dict[Hashable, list[Part]] = defaultdict(list)
    for part in parts:
        members[groups.get(part, part)].append(part)
    if len(members) == len(parts) and all(kind != "module" for kind, _ in groups.values()):
        return parts
    new: dict[Part, Part] = {}
    for first, *rest in members.values():
        whole = Part(first.nodes, first.kind, first.name)
        if rest or (first in groups and groups[first][0] == "module"):
            whole = Part([node for part in (first, *rest) for node in part.nodes], *groups[first])
        new.update(dict.fromkeys((first, *rest), whole))
    for old in members.values():
        whole = new[old[0]]
        sources = dict.fromkeys(new[source] for part in old for source in part.inputs)
        whole.inputs = [source for source in sources if source is not whole]
    fewer = list(dict.fromkeys(new[part] for part in reversed(parts)))[::-1]
    return fewer if _inputs_first(fewer) else _sorted(fewer)


def _inputs_first(parts: list[Part]) -> bool:
    place = {part: i for i, part in enumerate(parts)}
    return all(place[source] < i for part, i in place.items() for source in part.inputs)


def _sorted(parts: list[Part]) -> list[Part]:
    """Inputs first. What lies on a path that leaves a group and comes back joins the group."""
    try:
        return list(TopologicalSorter({part: part.inputs for part in parts}).static_order())
    except CycleError:
        import networkx as nx  # slow to import, and rarely needed

    place = {part: i for i, part in enumerate(parts)}
    groups: dict[Part, Group] = {}
    for loop in nx.strongly_connected_components(nx.DiGraph({p: p.inputs for p in parts})):
        largest = max(loop, key=lambda part: (len(part.nodes), place[part]))
        if len(loop) > 1:
            groups |= dict.fromkeys(loop, (largest.kind, largest.name))
    return merged(parts, groups)
