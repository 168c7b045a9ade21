"""Folding a network into its neurons or its layers."""

from collections.abc import Callable

from chalkgrad.autograd.node import Node
from chalkgrad.viz.graph.folding.parts import Group, Part, merged, users_of
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.units import Unit


def with_own_leaves(parts: list[Part], groups: dict[Part, Group], leaves: set[Node]) -> None:
    """Add to each group those of these leaves that nothing else uses."""
    users = users_of(parts)
    for part in parts:
        if not part.inputs and part not in groups and part.nodes[0] in leaves:
            homes = {groups.get(user) for user in users[part]}
            if len(homes) == 1 and (home := homes.pop()):
                groups[part] = home


def _by_units(parts: list[Part], names: Names, group: Callable[[Unit], Group | None]) -> list[Part]:
    taken = {node for part in parts if part.kind == "module" for node in part.nodes}
    units = [unit for unit in names.units if unit.nodes[0] not in taken and group(unit)]
    homes = {node: home for unit in units if (home := group(unit)) for node in unit.nodes}
    homes = {node: home for node, home in homes.items() if node not in taken}
    groups = {part: homes[part.nodes[-1]] for part in parts if part.nodes[-1] in homes}
    layer_of = {p: unit.layer for unit in units for p in unit.parameters}
    with_own_leaves(parts, groups, set(layer_of))
    for part in parts:  # Weights that are used elsewhere too, as in a penalty, stay in sight.
        if part not in groups and part.nodes[0] in layer_of:
            groups[part] = "weights", layer_of[part.nodes[0]]
    return merged(parts, groups)


def by_neuron(parts: list[Part], names: Names) -> list[Part]:
    def group(unit: Unit) -> Group | None:
        scalar = unit.form == "weighted_sum"
        return ("neuron", (unit.layer, unit.neuron, unit.depth)) if scalar else None

    return _by_units(parts, names, group)


def by_layer(parts: list[Part], names: Names) -> list[Part]:
    return _by_units(parts, names, layer_of_unit)


def layer_of_unit(unit: Unit) -> Group | None:
    return None if unit.is_term else ("layer", (unit.layer, unit.depth))
