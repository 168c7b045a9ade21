"""What the card of a folded part says. It always tells how much it hides."""

from collections.abc import Container, Mapping

from chalkgrad.autograd.node import Node
from chalkgrad.viz.graphs import gates
from chalkgrad.viz.graphs.folding import Part
from chalkgrad.viz.graphs.sheet import Card, Note
from chalkgrad.viz.maths.layers import Unit, form_of, is_loss
from chalkgrad.viz.maths.markup import plain
from chalkgrad.viz.maths.names import LONGEST_FORMULA, Names
from chalkgrad.viz.maths.symbols import labelled, symbol, variable
from chalkgrad.viz.maths.terms import Term, number

MOST_NAMED_RESULTS = 3


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class FoldCards:
    """Makes the cards of a picture's folded parts, which must be asked for inputs first."""

    def __init__(self, names: Names, part_of: Mapping[Node, Part], roots: Container[Node]) -> None:
        self._names, self._part_of, self._roots = names, part_of, roots
        self._spare_letters = iter("cdkmpq")  # for plain numbers that differ within a stack
        self._typical: dict[Part, Term] = {}  # any one of a part's results, such as xᵢ

    def results(self, part: Part) -> list[Node]:
        """The nodes of a part that matter outside it."""
        inside, users = set(part.nodes), self._names.graph.users
        return [n for n in part.nodes if n in self._roots or not inside.issuperset(users[n])]

    def card(self, part: Part, results: list[Node]) -> Card:
        families = {self._names.family(node) for node in results}
        if len(families) == 1 and all(families) and len(results) > 1:
            self._typical[part] = variable(families.pop(), len(results[0].shape), ["i"])
        elif part.kind == "layer" and self._feeds_a_stack(results):
            self._typical[part] = symbol("g", below=["i"])  # the network's guess for example i
        title, *details = self._words(part, results)
        name = self._names.given(results[0]) if len(results) == 1 else self._typical.get(part)
        if name and part.kind in ("neuron", "layer", "module"):
            title, details = name.markup, [title, *details]
        details = [*filter(None, details), _counted(len(part.nodes), "node")]
        detail = (", " if part.kind == "neuron" and not name else "\n").join(details)
        return Card(title, "folded", detail=Note(detail), stacked=True)

    def results_note(self, part: Part, results: list[Node]) -> Note:
        """The names by which the formulas of unfolded nodes know this part's results."""
        users = self._names.graph.users
        used = [r for r in results if any(self._part_of[u].kind == "node" for u in users[r])]
        titled = len(results) == 1 and (self._names.given(results[0]) or part.kind == "step")
        if not 0 < len(used) <= MOST_NAMED_RESULTS or (titled and part.kind != "more"):
            return Note()
        return Note("→ " + ", ".join(self._names[node].markup for node in used), "ink")

    def _feeds_a_stack(self, results: list[Node]) -> bool:
        users = self._names.graph.users[results[0]]
        return len(results) > 1 and any(self._part_of[user].kind == "alike" for user in users)

    def _words(self, part: Part, results: list[Node]) -> tuple[str, ...]:
        names, last = self._names, part.nodes[-1]
        match part.kind:
            case "neuron" | "layer" | "module":
                return self._network_words(part)
            case "weights" if part.name is None:
                return ("weights",)
            case "weights":
                biased = any(u.bias is not None for u in names.units if u.layer == part.name)
                letters = (symbol(name, 1, above=part.name).markup for name in "Wb"[: 1 + biased])
                return (", ".join(letters),)
            case "step":
                return (names[results[-1]].markup,)
            case "more":
                return (r"$\cdots$",)
            case "sum":
                name = names.given(last)
                return (name.markup if name else r"$\Sigma$",)
        typical = self._typical.get(part) or self._typical_of(part)
        if typical is not None:
            self._typical[part] = typical
            return (typical.markup,)
        if len(results) < len(part.nodes):
            return r"$\Sigma$", _counted(len(results), "sum")
        return ("inputs" if last.op is None else gates.sign(last, names),)

    def _typical_of(self, part: Part) -> Term | None:
        """One formula for all the nodes of a stack, if there is a short one."""
        names, graph, first = self._names, self._names.graph, part.nodes[0]
        if first.op is None or form_of(first) == "weighted_sum" or len(graph.operands[first]) > 3:
            return None
        if any(len(graph.operands[node]) != len(graph.operands[first]) for node in part.nodes):
            return None
        terms = []
        for operands in zip(*(graph.operands[node] for node in part.nodes), strict=True):
            sources = {self._part_of[x] if isinstance(x, Node) else float(x) for x in operands}
            source = next(iter(sources))
            if not any(isinstance(each, Part) for each in sources):
                if len(sources) == 1:
                    terms.append(number(operands[0], names.digits))
                elif letter := "y" if is_loss(first) else next(self._spare_letters, ""):
                    terms.append(symbol(letter, below=["i"]))
                else:
                    return None
            elif len(sources) > 1 or source is part:
                return None
            elif isinstance(source, Part) and source.kind == "node":
                terms.append(names[operands[0]])
            elif isinstance(source, Part) and source in self._typical:
                terms.append(self._typical[source])
            else:
                return None
        if len(set(terms)) < len(set(map(id, graph.operands[first]))):
            return None  # xᵢxᵢ would be wrong for the products of neighbours
        formula = names.write(first, terms)
        return formula if len(formula.text) <= LONGEST_FORMULA else None

    def _network_words(self, part: Part) -> tuple[str, ...]:
        names, inside = self._names, set(part.nodes)
        units = [unit for unit in names.units if unit.nodes[0] in inside]
        first = units[0]
        if part.kind == "module":
            name = str(part.name)
            title = f"block {int(name) + 1}" if name.isdigit() else labelled(name).markup
            return title, _counted(len({unit.layer for unit in units}), "layer")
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
