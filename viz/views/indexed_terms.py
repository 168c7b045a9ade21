"""The general term of a fold's results, with i for the example: xᵢ, wxᵢ + b, Σᵢ (gᵢ − yᵢ)²."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from chalkgrad.autograd.node import Node, Operand, by_serial
from chalkgrad.viz.formula.notation import after_sign
from chalkgrad.viz.formula.symbols import symbol, variable
from chalkgrad.viz.formula.terms import Binding, Term, format_number, number
from chalkgrad.viz.graph.conventions import letter
from chalkgrad.viz.graph.folding.parts import Part
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.short_names import LONGEST_FORMULA
from chalkgrad.viz.graph.units import form_of, is_loss

_MOST_LISTED = 4

Places = tuple[tuple[object, ...], ...]  # for each index that varies, its values


def listed(items: list[str]) -> str:
    return ", ".join(items if len(items) <= _MOST_LISTED else [*items[:3], "…"])


class GeneralTerm(NamedTuple):
    term: Term
    results: list[Node]  # what it stands for, in the order of i
    definitions: tuple[str, ...] = ()  # of the letters that it brings in: "cᵢ = 1, 2, 3"
    places: Places = ()  # what i runs through, if it is an index of the user's lists


class GeneralTerms:
    """Finds the general terms of a picture's folds, which must be asked for inputs first."""

    def __init__(self, names: Names, part_of: Mapping[Node, Part]) -> None:
        self._names, self._graph, self._part_of = names, names.graph, part_of
        self._found: dict[Part, GeneralTerm] = {}

    def of(self, part: Part, results: list[Node]) -> GeneralTerm | None:
        if len(results) < 2 or part.kind not in ("alike", "neuron", "layer", "module"):
            return None
        results = sorted(results, key=by_serial)
        families = {self._names.family(node) for node in results}
        element = self._element(results) if len(families) == 1 and all(families) else None
        # Two parts of one list can't both be xᵢ.
        if element and all(element.term != other.term for other in self._found.values()):
            self._found[part] = element
        elif part.kind != "alike":
            if any(self._part_of[user].kind == "alike" for user in self._graph.users[results[0]]):
                self._found[part] = GeneralTerm(self._spare("g", results[0]), results)  # the guess
        elif results[0].op is None:
            choices = "w" if results[0].shape and results[0].requires_grad else "x"
            self._found[part] = GeneralTerm(self._spare(choices + "ckmp", results[0]), results)
        elif len(results) == len(part.nodes) and (general := self._formula(results)):
            self._found[part] = general
        return self._found.get(part)

    def total(self, part: Part) -> str:
        """Σᵢ and the general term, in LaTeX, for a sum of just the results of one fold."""
        if part.kind != "sum" or any(form_of(node) != "sum" for node in part.nodes):
            return ""
        operands = (x for node in part.nodes for x in self._graph.operands[node])
        terms = [
            x for x in operands if (self._part_of[x] is not part if isinstance(x, Node) else x)
        ]
        general = self._lined_up(terms)
        if general is None:
            return ""
        below = "".join(_letters(general.places))
        return rf"\Sigma_{{{below}}}\,{after_sign(general.term, Binding.PRODUCT).latex}"

    def _spare(self, choices: str, node: Node, places: Places = ()) -> Term:
        return letter(self._names.spare_letter(choices), node, _letters(places))

    def _element(self, elements: list[Node]) -> GeneralTerm:
        """Elements of a list, with i, j and k for the indices that vary among them."""
        first = elements[0]
        columns = [*zip(*(self._names.variables[node].indices for node in elements), strict=False)]
        places = tuple(dict.fromkeys(column for column in columns if len(set(column)) > 1))
        letters = dict(zip(places, "ijk", strict=False))
        indices = [letters.get(column, column[0]) for column in columns]
        term = variable(self._names.family(first), len(first.shape), indices)
        return GeneralTerm(term, elements, places=places)

    def _formula(self, nodes: list[Node]) -> GeneralTerm | None:
        first, names = nodes[0], self._names
        calls = {(len(node.inputs), repr(node.params)) for node in nodes}
        if len(calls) > 1 or len(first.inputs) > 3 or form_of(first) == "weighted_sum":
            return None
        terms, definitions = [], []
        ranges: set[Places] = set()  # of the operands that vary
        for operands in zip(*(self._graph.operands[node] for node in nodes), strict=True):
            numbers = [float(x) for x in operands if not isinstance(x, Node)]
            if len(numbers) == len(operands) and len(set(numbers)) == 1:
                terms.append(number(numbers[0], names.digits))
            elif len(numbers) == len(operands):
                name = names.spare_letter("yt" if is_loss(first) else "cdkmpq")
                terms.append(symbol(name, below=["i"]))
                entries = [format_number(x, names.digits) for x in numbers]
                definitions.append(f"{terms[-1].markup} = {listed(entries)}")
                ranges.add(())
            elif isinstance(operands[0], Node) and all(x is operands[0] for x in operands):
                terms.append(names[operands[0]])
            elif general := self._lined_up(operands):
                terms.append(general.term)
                ranges.add(general.places)
            else:
                return None
        places = max(ranges, key=len, default=())
        if any(other != places and (other or len(places) > 1) for other in ranges):
            return None  # i would mean two things, as in x[i] − y[i + 1]
        formula = names.write(first, terms)
        if len(formula.text) <= LONGEST_FORMULA:
            return GeneralTerm(formula, nodes, tuple(definitions), places)
        definitions.insert(0, f"${{}}= {formula.latex}$")
        return GeneralTerm(self._spare("uvst", first, places), nodes, tuple(definitions), places)

    def _lined_up(self, operands: Sequence[Operand]) -> GeneralTerm | None:
        """A fold's general term, if the i-th operand is its i-th, as xᵢ would claim."""
        general = (
            self._found.get(self._part_of[operands[0]]) if isinstance(operands[0], Node) else None
        )
        if general and list(map(id, operands)) == list(map(id, general.results)):
            return general
        return None


def _letters(places: Places) -> list[str]:
    return list("ijk"[: len(places) or 1])
