"""Folding a network into its neurons, its layers or its modules."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from chalkgrad.autograd.node import Node
from chalkgrad.viz.graph.folding.parts import Group, Part, merged, users_of
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.units import Unit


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
    return merged(parts, groups)


def by_neuron(parts: list[Part], names: Names) -> list[Part]:
    def group(unit: Unit) -> Group | None:
        scalar = unit.form == "weighted_sum"
        return ("neuron", (unit.layer, unit.neuron, unit.depth)) if scalar else None

    return _by_units(parts, names, group)


def by_layer(parts: list[Part], names: Names) -> list[Part]:
    return _by_units(parts, names, _layer_of)


def _layer_of(unit: Unit) -> Group | None:
    return None if unit.is_term else ("layer", (unit.layer, unit.depth))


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

    def group(unit: Unit) -> Group | None:
        module = module_of(unit)
        if module and len(layers[module]) > 1:
            return "module", module
        return _layer_of(unit)

    return _by_units(parts, names, group)


def one_module(parts: list[Part], names: Names, module: Any) -> list[Part]:
    own = set(module.parameters())
    home: Group = "module", names.module_name(module)
    return _by_units(parts, names, lambda unit: home if unit.weights[0] in own else None)
