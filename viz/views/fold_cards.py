"""What the card of a folded part says. It always tells how much it hides."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from chalkgrad.autograd.module_call import ModuleCall
from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.markup import escaped, plain
from chalkgrad.viz.formula.notation import is_abridged
from chalkgrad.viz.formula.symbols import symbol
from chalkgrad.viz.formula.terms import format_shape
from chalkgrad.viz.graph.conventions import layer_mark
from chalkgrad.viz.graph.folding.parts import Part
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.units import Unit
from chalkgrad.viz.layout.schematic import Card, Note, Schematic, Wire
from chalkgrad.viz.views import gates
from chalkgrad.viz.views.indexed_terms import GeneralTerms, listed

MIDDLE = r"$\cdots$"  # the title of what is left out of a long graph


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class FoldCards:
    """Makes the cards of a picture's folded parts, which must be asked for inputs first."""

    def __init__(self, names: Names, part_of: Mapping[Node, Part]) -> None:
        self._names, self._part_of = names, part_of
        self._roots = set(names.graph.roots)
        self._general_terms = GeneralTerms(names, part_of)

    def results(self, part: Part) -> list[Node]:
        """The nodes of a part that matter outside it."""
        inside, users = set(part.nodes), self._names.graph.users
        return [n for n in part.nodes if n in self._roots or not inside.issuperset(users[n])]

    def card(self, part: Part, results: list[Node], among_formulas: bool) -> Card:
        """``among_formulas``, the card also gives the names by which those know its results."""
        names, general = self._names, self._general_terms.of(part, results)
        name = general.term if general else names.given(results[0]) if len(results) == 1 else None
        title, *details = self._words(part, results)
        if name and part.kind in ("neuron", "layer"):
            title, details = name.markup, [title, *details]
        elif name and part.kind in ("alike", "sum"):
            title, details = name.markup, []
        details = [*filter(None, details), _counted(len(part.nodes), "node")]
        detail = (", " if part.kind == "neuron" and not name else "\n").join(details)

        lines = list(general.definitions) if general else []
        if part.kind == "module" and name:
            lines.append(f"→ {name.markup}")
        elif among_formulas and (total := self._general_terms.total(part)):
            title, lines = names[results[0]].markup, [f"${{}}= {total}$"]
        elif (
            among_formulas and part.kind != "weights" and not (general and names.family(results[0]))
        ):
            used = [names[node].markup for node in results if self._is_mentioned(node, results)]
            lines += [f"→ {listed(used)}"] * (used not in ([], [title]))
        return Card(
            title, "folded", Note(detail), formula=Note("\n".join(lines), "ink"), stacked=True
        )

    def _is_mentioned(self, result: Node, results: list[Node]) -> bool:
        for user in self._names.graph.users[result]:
            part = self._part_of[user]
            if part.kind == "alike" and len(results) == 1:
                return True
            if not part.hides and not is_abridged(user):
                return True
        return False

    def with_plain_inputs(self, schematic: Schematic) -> Schematic:
        """Add a card for a network's inputs, if they were numbers and so no nodes."""
        first = [u for u in self._names.units if not any(isinstance(x, Node) for x in u.inputs)]
        parts = [p for p in dict.fromkeys(self._part_of[u.nodes[0]] for u in first) if p.hides]
        if not parts:
            return schematic
        examples = sum(unit.weights[0] is first[0].weights[0] for unit in first)
        size = format_shape([examples] * (examples > 1) + [len(first[0].inputs)])
        letter = self._names.spare_letter("x")
        title = symbol(letter.upper() if examples > 1 else letter, 1).markup
        cards = {"inputs": Card(title, "input", Note(size), aside=True), **schematic.cards}
        wires = (Wire("inputs", part) for part in parts)
        return replace(schematic, cards=cards, wires=(*wires, *schematic.wires))

    def _words(self, part: Part, results: list[Node]) -> tuple[str, ...]:
        names, last = self._names, part.nodes[-1]
        match part.kind:
            case "neuron" | "layer":
                return self._network_words(part)
            case "module":
                return self._module_words(part.name)
            case "weights" if len(part.nodes) <= 2 or isinstance(part.name, ModuleCall):
                return (listed([names[node].markup for node in part.nodes]),)
            case "weights":
                biased = any(u.bias is not None for u in names.units if u.layer == part.name)
                mark = layer_mark(part.name)
                letters = (symbol(name, 1, above=mark).markup for name in "Wb"[: 1 + biased])
                return (", ".join(letters),)
            case "step":
                return (names[results[-1]].markup,)
            case "more":
                return (MIDDLE,)
            case "sum":
                return (r"$\Sigma$",)
        if len(results) < len(part.nodes):
            return r"$\Sigma$", _counted(len(results), "sum")
        if last.op is None:
            return ("inputs",)
        signs = {gates.with_blanks(node, names) for node in part.nodes}
        return (signs.pop() if len(signs) == 1 else gates.words(last, 0),)

    def _module_words(self, call: Any) -> tuple[str, ...]:
        name, kind = self._names.modules.name(call.module), type(call.module).__name__
        return (escaped(name), escaped(kind)) if name else (escaped(kind),)

    def _network_words(self, part: Part) -> tuple[str, ...]:
        names, inside = self._names, set(part.nodes)
        units = [unit for unit in names.units if unit.nodes[0] in inside]
        first = units[0]
        signs = {gates.sign(u.activation, names) for u in units if u.activation is not None}
        activation = plain(signs.pop()) if len(signs) == 1 else ""
        if part.kind == "neuron":
            deep = any(unit.layer > 1 for unit in names.units)
            return f"neuron {f'{first.layer}.' * deep}{first.neuron}", activation
        return f"layer {first.layer}", _counted(_width(units), f"{activation} neuron".strip())


def _width(units: list[Unit]) -> int:
    """How many neurons a layer has."""
    weight = units[0].weights[0]
    if len(weight.shape) < 2:
        return len({unit.neuron for unit in units})
    on_the_right = units[0].nodes[0].inputs[-1] is weight and units[0].form == "juxtapose"
    return weight.shape[-1 if on_the_right else 0]
