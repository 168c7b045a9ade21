"""Making a graph small enough to read, by merging its nodes into parts.

Each way of folding takes parts and returns fewer, inputs first.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

from chalkgrad.autograd.node import Node, ancestors
from chalkgrad.viz.maths.layers import Unit, form_of
from chalkgrad.viz.maths.names import Names

Kind = Literal["node", "neuron", "layer", "module", "weights", "step", "sum", "alike", "more"]
Group = tuple[Kind, Hashable]


@dataclass(eq=False, slots=True)
class Part:
    """What one card stands for."""

    nodes: list[Node]
    kind: Kind = "node"
    name: Hashable = None  # a layer's number, say, or a module's path
    inputs: list["Part"] = field(default_factory=list)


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


def _merged(parts: list[Part], groups: Mapping[Part, Group]) -> list[Part]:
    """The parts with each group made one. A group of one part stays as it is."""
    members: dict[Hashable, list[Part]] = defaultdict(list)
    for part in parts:
        members[groups.get(part, part)].append(part)
    if len(members) == len(parts):
        return parts
    new: dict[Part, Part] = {}
    for first, *rest in members.values():
        whole = Part(first.nodes, first.kind, first.name)
        if rest:
            whole = Part([node for part in (first, *rest) for node in part.nodes], *groups[first])
        new.update(dict.fromkeys((first, *rest), whole))
    for old in members.values():
        whole = new[old[0]]
        sources = dict.fromkeys(new[source] for part in old for source in part.inputs)
        whole.inputs = [source for source in sources if source is not whole]
    merged = list(dict.fromkeys(new[part] for part in reversed(parts)))[::-1]
    return merged if _inputs_first(merged) else _sorted(merged)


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
    return _merged(parts, groups)


def _with_own_leaves(parts: list[Part], groups: dict[Part, Group], leaves: set[Node]) -> None:
    """Add to each group those of these leaves that nothing else uses."""
    users = users_of(parts)
    for part in parts:
        if not part.inputs and part not in groups and part.nodes[0] in leaves:
            homes = {groups.get(user) for user in users[part]}
            if len(homes) == 1 and (home := homes.pop()):
                groups[part] = home


def _by_units(parts: list[Part], names: Names, group: Callable[[Unit], Group | None]) -> list[Part]:
    homes = {node: home for unit in names.units if (home := group(unit)) for node in unit.nodes}
    groups = {part: homes[part.nodes[-1]] for part in parts if part.nodes[-1] in homes}
    layer_of = {p: unit.layer for unit in names.units if group(unit) for p in unit.parameters}
    _with_own_leaves(parts, groups, set(layer_of))
    for part in parts:  # Weights that are used elsewhere too, as in a penalty, stay in sight.
        if part not in groups and part.nodes[0] in layer_of:
            groups[part] = "weights", layer_of[part.nodes[0]]
    return _merged(parts, groups)


def by_neuron(parts: list[Part], names: Names) -> list[Part]:
    def group(unit: Unit) -> Group | None:
        scalar = unit.form == "weighted_sum"
        return ("neuron", (unit.layer, unit.neuron, unit.depth)) if scalar else None

    return _by_units(parts, names, group)


def by_layer(parts: list[Part], names: Names) -> list[Part]:
    return _by_units(parts, names, lambda unit: ("layer", (unit.layer, unit.depth)))


def by_module(parts: list[Part], names: Names) -> list[Part]:
    """Fold each child of the model, or each layer that belongs to none."""
    paths = [path.split(".") for path in names.paths.values()]
    shared = 0  # A model whose all is one Sequential has that Sequential's children.
    while paths and all(len(p) > shared + 2 and p[shared] == paths[0][shared] for p in paths):
        shared += 1
    several = len(set(map(id, names.owners.values()))) > 1

    def module_of(unit: Unit) -> str:
        weight = unit.weights[0]
        if several and weight in names.owners:
            return names.module_name(names.owners[weight])
        return ".".join(names.paths.get(weight, "").split(".")[:-1][: shared + 1])

    layers = defaultdict(set)
    for unit in names.units:
        layers[module_of(unit)].add(unit.layer)

    def group(unit: Unit) -> Group:
        module = module_of(unit)
        if module and len(layers[module]) > 1:
            return "module", module
        return "layer", (unit.layer, unit.depth)

    return _by_units(parts, names, group)


def by_choice(parts: list[Part], names: Names, choices: Sequence[Any]) -> list[Part]:
    """Fold each of these modules, and for each of these nodes all that serves only to make it."""
    for choice in choices:
        if isinstance(choice, Node):
            parts = _into(parts, names, {choice}, set(ancestors(choice)))
            continue
        own = set(choice.parameters())
        home: Group = "module", names.module_name(choice)
        homes = {unit: home for unit in names.units if unit.weights[0] in own}
        parts = _by_units(parts, names, homes.get)
    return parts


def by_step(parts: list[Part], names: Names) -> list[Part]:
    """Fold the unnamed results into the named ones that they lead to: a card a line of code."""
    nodes = names.graph.nodes
    named = {node for node in nodes if node.op and names.has_name(node)}
    unnamed = {node for node in nodes if not names.has_name(node) and node not in names.variables}
    if len(named) < 2:
        return parts
    # Layers keep their own cards.
    unnamed -= {n for p in parts if p.kind in ("layer", "module", "weights") for n in p.nodes}
    return _into(parts, names, named, unnamed - set(names.paths))


def _into(parts: list[Part], names: Names, heads: set[Node], foldable: set[Node]) -> list[Part]:
    users, roots = users_of(parts), set(names.graph.roots)
    groups: dict[Part, Group] = {}
    for part in reversed(parts):
        node = part.nodes[-1]
        homes = {groups.get(user) for user in users[part]}
        if node in heads:
            groups[part] = "step", id(node)
        elif node in foldable and node not in roots and len(homes) == 1 and (home := homes.pop()):
            groups[part] = home
    return _merged(parts, groups)


def by_sum(parts: list[Part], names: Names, products: bool = False) -> list[Part]:
    """Fold each run of additions, such as Python's ``sum`` leaves, into one Σ.

    With ``products``, the products that it adds up go into it too.
    """

    def adds(part: Part) -> bool:
        op = part.nodes[0].op
        return part.kind == "node" and op is not None and op.notation.symbol == "+"

    users, roots = users_of(parts), set(names.graph.roots)
    groups: dict[Part, Group] = {}
    for part in filter(adds, reversed(parts)):
        node = part.nodes[0]
        inner = len(users[part]) == 1 and not names.has_name(node) and node not in roots
        groups[part] = groups.get(users[part][0], ("sum", part)) if inner else ("sum", part)
    terms = defaultdict(list)
    for part in parts if products else ():
        is_term = len(users[part]) == 1 and users[part][0] in groups
        if is_term and form_of(part.nodes[-1]) == "product" and not names.has_name(part.nodes[-1]):
            terms[groups[users[part][0]]].append(part)
    groups |= {part: group for group, found in terms.items() if len(found) > 1 for part in found}
    return _merged(parts, groups)


def by_likeness(parts: list[Part], names: Names) -> list[Part]:
    """Stack the parts that do the same thing side by side, as for each example of a batch."""
    users = users_of(parts)
    depth: dict[Part, int] = {}
    groups: dict[Part, Group] = {}
    for part in parts:
        depth[part] = 1 + max((depth[source] for source in part.inputs), default=-1)
        op = part.nodes[-1].op
        if op is not None and part.kind in ("node", "sum"):
            adds = part.kind == "sum" or form_of(part.nodes[-1]) == "weighted_sum"
            next_op = users[part][0].nodes[-1].op if users[part] else None
            groups[part] = "alike", ("Σ" if adds else op, depth[part], next_op)
    groups = _crowds(groups, names)
    for part in parts:
        node = part.nodes[0]
        if part.kind == "node" and node.op is None:
            uses = frozenset(groups.get(user, user) for user in users[part])
            groups[part] = "alike", (names.family(node), node.requires_grad, node.shape, uses)
    return _merged(parts, _crowds(groups, names))


def _crowds(groups: dict[Part, Group], names: Names) -> dict[Part, Group]:
    """The groups worth folding: three unnamed nodes are, but it takes more to hide a name."""
    sizes = Counter(groups.values())
    return {
        part: group
        for part, group in groups.items()
        if sizes[group] >= (8 if names.has_name(part.nodes[-1]) else 3)
    }


def middle_out(parts: list[Part], most: int) -> list[Part]:
    """Keep the first parts and the last, ``most`` in all, and fold the others into one."""
    if len(parts) <= most:
        return parts
    users = users_of(parts)
    # Each leaf goes just before its first use, so any stretch of this order can be folded.
    order: dict[Part, None] = {}
    for part in parts:
        if part.inputs or not users[part]:
            order |= dict.fromkeys([*(source for source in part.inputs if not source.inputs), part])
    ordered = list(order)
    last = max(most // 2, 1)
    first = most - 1 - last
    groups: dict[Part, Group] = dict.fromkeys(ordered[first:-last], ("more", None))
    return _merged(ordered, groups)


def ever_smaller(parts: list[Part], names: Names, most: int | None = None) -> Iterator[list[Part]]:
    """Foldings to try, from the one that hides least."""
    yield parts
    if names.units:
        yield by_neuron(parts, names)
        layers = by_layer(parts, names)
    else:
        layers = parts
    yield layers
    yield by_step(layers, names)
    # In a large graph, Σ wᵢxᵢ is clearer as one part than as two.
    yield (parts := by_sum(layers, names, products=len(layers) > 500))
    yield (parts := by_likeness(parts, names))
    yield (parts := _merged(parts, {p: ("weights", None) for p in parts if p.kind == "weights"}))
    yield by_step(parts, names)
    yield (parts := by_module(parts, names) if names.paths else parts)
    for count in [most] if most else [25, 17, 13, 9, 7, 5, 3]:
        yield (parts := middle_out(parts, count))
