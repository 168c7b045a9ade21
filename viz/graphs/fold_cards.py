"""What the card of a folded part says. It always tells how much it hides."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from chalkgrad.autograd.node import Node, by_serial
from chalkgrad.viz.graphs import gates
from chalkgrad.viz.graphs.folding import Part
from chalkgrad.viz.graphs.sheet import Card, Note, Sheet, Wire
from chalkgrad.viz.maths.layers import Unit, form_of, is_loss
from chalkgrad.viz.maths.markup import plain
from chalkgrad.viz.maths.names import LONGEST_FORMULA, Names
from chalkgrad.viz.maths.notation import after_sign, is_abridged
from chalkgrad.viz.maths.symbols import labelled, symbol, variable
from chalkgrad.viz.maths.terms import Binding, Term, format_number, format_shape, number

MIDDLE = r"$\cdots$"  # the title of what is left out of a long graph

_MOST_LISTED = 4


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _listed(items: list[str]) -> str:
    return ", ".join(items if len(items) <= _MOST_LISTED else [*items[:3], "…"])


class FoldCards:
    """Makes the cards of a picture's folded parts, which must be asked for inputs first."""

    def __init__(self, names: Names, part_of: Mapping[Node, Part], roots: Container[Node]) -> None:
        self._names, self._part_of, self._roots = names, part_of, roots
        self._numbers: dict[Part, str] = {}  # cᵢ = 1, 2, …: plain numbers that differ in a stack
        self._typical: dict[Part, Term] = {}  # any one of a part's results, such as xᵢ

    def results(self, part: Part) -> list[Node]:
        """The nodes of a part that matter outside it."""
        inside, users = set(part.nodes), self._names.graph.users
        return [n for n in part.nodes if n in self._roots or not inside.issuperset(users[n])]

    def card(self, part: Part, results: list[Node], name_results: bool) -> Card:
        families = {self._names.family(node) for node in results}
        is_list = len(families) == 1 and all(families) and len(results) > 1
        if is_list:
            self._typical[part] = variable(
                families.pop(), len(results[0].shape), self._indices(results)
            )
        elif part.kind in ("neuron", "layer") and self._feeds_a_stack(
            results
        ):  # the guess for example i
            self._typical[part] = symbol(self._names.spare_letter("g"), below=["i"])
        title, *details = self._words(part, results)
        name = self._names.given(results[0]) if len(results) == 1 else self._typical.get(part)
        if name and part.kind in ("neuron", "layer", "module"):
            title, details = name.markup, [title, *details]
        details = [*filter(None, details), _counted(len(part.nodes), "node")]
        detail = (", " if part.kind == "neuron" and not name else "\n").join(details)
        defined = self._numbers.get(part, "")
        if name_results and (total := self._total(part)):
            title, defined = self._names[part.nodes[-1]].markup, f"${{}}= {total}$"
        elif name_results and not (is_list and part.kind != "more"):
            used = [self._names[node].markup for node in self._in_formulas(results)]
            if used and used != [title] and part.kind != "weights":
                defined = f"{defined}\n→ {_listed(used)}".strip()
        return Card(title, "folded", Note(detail), formula=Note(defined, "ink"), stacked=True)

    def _indices(self, elements: list[Node]) -> list[object]:
        """i, j and k for the indices that vary among these elements of a list."""
        letters = iter("ijk")
        columns = zip(*(self._names.variables[node].indices for node in elements), strict=False)
        return [column[0] if len(set(column)) == 1 else next(letters) for column in columns]

    def _total(self, part: Part) -> str:
        """Σᵢ and the typical term, in LaTeX, for a sum of just the results of one stack."""
        if part.kind != "sum" or len(part.inputs) != 1:
            return ""
        operands = (x for node in part.nodes for x in self._names.graph.operands[node])
        terms = [
            x for x in operands if (self._part_of[x] is not part if isinstance(x, Node) else x)
        ]
        is_plain = all(form_of(node) == "sum" for node in part.nodes)
        if not is_plain or not self._lines_up(terms, part.inputs[0]):
            return ""
        term = self._typical[part.inputs[0]]
        return rf"\Sigma_i\,{after_sign(term, Binding.PRODUCT).latex}"

    def _in_formulas(self, results: list[Node]) -> list[Node]:
        """The results that other cards mention by name."""
        users = self._names.graph.users
        return [
            result
            for result in results
            if any(self._mentions(user, results) for user in users[result])
        ]

    def _mentions(self, user: Node, results: list[Node]) -> bool:
        part = self._part_of[user]
        return not (part.hides or is_abridged(user)) or (part.kind == "alike" and len(results) == 1)

    def with_plain_inputs(self, sheet: Sheet) -> Sheet:
        """The sheet with a card for a network's inputs, if they were numbers and so no nodes."""
        first = [u for u in self._names.units if not any(isinstance(x, Node) for x in u.inputs)]
        parts = [p for p in dict.fromkeys(self._part_of[u.nodes[0]] for u in first) if p.hides]
        if not parts:
            return sheet
        examples = sum(unit.weights[0] is first[0].weights[0] for unit in first)
        size = format_shape([examples] * (examples > 1) + [len(first[0].inputs)])
        letter = self._names.spare_letter("x")
        title = symbol(letter.upper() if examples > 1 else letter, 1).markup
        cards = {"inputs": Card(title, "input", Note(size), aside=True), **sheet.cards}
        wires = (Wire("inputs", part) for part in parts)
        return replace(sheet, cards=cards, wires=(*wires, *sheet.wires))

    def _feeds_a_stack(self, results: list[Node]) -> bool:
        users = self._names.graph.users[results[0]]
        return len(results) > 1 and any(self._part_of[user].kind == "alike" for user in users)

    def _words(self, part: Part, results: list[Node]) -> tuple[str, ...]:
        names, last = self._names, part.nodes[-1]
        match part.kind:
            case "neuron" | "layer" | "module":
                return self._network_words(part)
            case "weights":
                biased = any(u.bias is not None for u in names.units if u.layer == part.name)
                letters = (symbol(name, 1, above=part.name).markup for name in "Wb"[: 1 + biased])
                return (", ".join(letters),)
            case "step":
                return (names[results[-1]].markup,)
            case "more":
                return (MIDDLE,)
            case "sum":
                name = names.given(last)
                return (name.markup if name else r"$\Sigma$",)
        typical = self._typical.get(part) or self._typical_of(part)
        if typical is not None:
            self._typical[part] = typical
            return (typical.markup,)
        if len(results) < len(part.nodes):
            return r"$\Sigma$", _counted(len(results), "sum")
        if last.op is None:
            return ("inputs",)
        signs = {gates.gate(node, names) for node in part.nodes}
        return (signs.pop() if len(signs) == 1 else gates.words(last, 0),)

    def _typical_of(self, part: Part) -> Term | None:
        """One formula for all the nodes of a stack, if there is a short one."""
        names, graph, first = self._names, self._names.graph, part.nodes[0]
        if first.op is None or form_of(first) == "weighted_sum" or len(graph.operands[first]) > 3:
            return None
        if any(len(graph.operands[node]) != len(graph.operands[first]) for node in part.nodes):
            return None
        if any(repr(node.params) != repr(first.params) for node in part.nodes):
            return None
        terms, numbers = [], []
        in_order = sorted(part.nodes, key=by_serial)
        for operands in zip(*(graph.operands[node] for node in in_order), strict=True):
            sources = {self._part_of[x] if isinstance(x, Node) else float(x) for x in operands}
            source = next(iter(sources))
            if not any(isinstance(each, Part) for each in sources):
                if len(sources) == 1:
                    terms.append(number(operands[0], names.digits))
                else:
                    letter = names.spare_letter("yt" if is_loss(first) else "cdkmpq")
                    terms.append(symbol(letter, below=["i"]))
                    listed = _listed([format_number(x, names.digits) for x in operands])
                    numbers.append(f"{terms[-1].markup} = {listed}")
            elif len(sources) > 1 or source is part:
                return None
            elif isinstance(source, Part) and len(set(map(id, operands))) == 1:
                terms.append(names[operands[0]])
            elif isinstance(source, Part) and self._lines_up(operands, source):
                terms.append(self._typical[source])
            else:
                return None
        formula = names.write(first, terms)
        if len(formula.text) > LONGEST_FORMULA:
            return None
        self._numbers[part] = "\n".join(numbers)
        return formula

    def _lines_up(self, operands: Sequence[object], source: Part) -> bool:
        """Whether the i-th operand is the i-th of a stack. Or else xᵢ might stand for xᵢ₊₁."""
        in_order = sorted(self.results(source), key=by_serial)
        return source in self._typical and list(map(id, operands)) == list(map(id, in_order))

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
