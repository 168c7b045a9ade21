"""The modules behind a graph: where each parameter sits, and what each module is called."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, cast

from chalkgrad.autograd.module_call import ModuleCall
from chalkgrad.autograd.node import Node
from chalkgrad.viz.graph.snapshot import Snapshot


def calls_around(call: ModuleCall | None) -> list[ModuleCall]:
    """A module call and those inside which it was made, outermost first."""
    calls = []
    while call is not None:
        calls.append(call)
        call = call.parent
    return calls[::-1]


class Modules:
    """The modules whose calls made the graph's nodes, and those that the caller's variables hold.

    paths   each parameter's place in the outermost module that holds it, such as "0.weight"
    owners  that module
    """

    def __init__(self, graph: Snapshot, variables: Iterable[tuple[str, Any]]) -> None:
        held = list(variables)
        self._variables = {id(module): name for name, module in reversed(held)}
        self.calls = [call for call in dict.fromkeys(n.module_call for n in graph.nodes) if call]
        outermost = [calls_around(call)[0].module for call in self.calls]
        self._modules = list({id(m): m for m in [*outermost, *(m for _, m in held)]}.values())
        self._layers: dict[int, dict[str, Any]] = {}  # of each owner, by path
        self.paths: dict[Node, str] = {}
        self.owners: dict[Node, Any] = {}
        for module in self._modules:
            for path, node in module._parameters_and_buffers().items():
                is_outer = node not in self.paths or path.count(".") > self.paths[node].count(".")
                if node in graph.operands and is_outer:
                    self.paths[node], self.owners[node] = path, module
        self.are_several = len(set(map(id, self.owners.values()))) > 1

    def full_path(self, node: Node) -> list[str]:
        """The steps to a parameter. Among several models, they start at the model's variable."""
        model = self._variables.get(id(self.owners[node])) if self.are_several else None
        return [*filter(None, [model]), *self.paths[node].split(".")]

    def symbol(self, node: Node) -> str | None:
        """What the layer that holds a parameter calls it on the board, if it says: "gamma"."""
        place, _, name = self.paths[node].rpartition(".")
        owner = self.owners[node]
        if id(owner) not in self._layers:
            self._layers[id(owner)] = dict(owner.named_modules())
        layer = self._layers[id(owner)].get(place)
        return None if layer is None else cast(str | None, layer._symbol(name))

    @cached_property
    def _places(self) -> dict[int, str]:
        places: dict[int, str] = {}
        for outer in self._modules:
            for path, module in outer.named_modules():
                places[id(module)] = max(places.get(id(module), ""), path, key=len)
        return places

    def name(self, module: Any) -> str:
        """The attribute or variable that holds a module, such as "blocks.0.norm", or else ""."""
        place = self._places.get(id(module), "")
        is_named = not all(map(str.isdigit, place.split("."))) and place
        return place if is_named else self._variables.get(id(module), "")
