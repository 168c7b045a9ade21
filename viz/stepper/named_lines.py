"""The lines of the user's maths: each named result, with the unnamed ones written into it."""

from collections.abc import Callable, Container, Iterator, Mapping
from typing import Any

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.ops.shapes import reshaped
from chalkgrad.viz.formula.notation import is_abridged
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.distinct import Symbols
from chalkgrad.viz.graph.given_names import as_term
from chalkgrad.viz.graph.units import is_loss
from chalkgrad.viz.stepper.loops import earlier_turns
from chalkgrad.viz.stepper.naming import StepNames

_MOST_OPS = 24  # in a line. A longer one would not fit a slide, so a part of it gets a name.


class LineNames(StepNames):
    """Names for a walk in which only the leaves and the results of lines are seen.

    lines  for each line's result, oldest first, the line's nodes, which end with that result
    """

    def __init__(
        self, root: Node, symbols: Mapping[Any, str] | None, digits: int, wrt: list[Node]
    ) -> None:
        """The nodes in ``wrt`` have lines even if they have no names."""
        super().__init__(root, symbols, digits, formulas=False)
        self._name_earlier_turns()
        self._results = self._find_results({root, *wrt})
        self.lines: dict[Node, list[Node]] = {x: [] for x in self.graph.nodes if x in self._results}
        self.line_of: dict[Node, Node] = {}
        for node in reversed(self.graph.nodes):
            if node.op is not None:
                result = node if node in self._results else self.line_of[self.graph.users[node][0]]
                self.line_of[node] = result
                self.lines[result].insert(0, node)
        self._shown = [x for x in self.graph.nodes if x.op is None or x in self.lines]

    def _name_earlier_turns(self) -> None:
        """A loop leaves only its last h with a name. Those before it become h₁, h₂, …."""
        taken = Symbols([term.text for term in self._given.values()])
        for last, earlier in earlier_turns(self.graph, set(self._given)).items():
            if (variable := self.variables.get(last)) and not last.label:
                for turn, node in enumerate(earlier, 0 if earlier[0].op is None else 1):
                    numbered = variable._replace(indices=(*variable.indices, turn))
                    term = as_term(node, numbered, self.symbols)
                    if node not in self._given and taken.take(term):
                        self._given[node] = term

    def _find_results(self, wanted: set[Node]) -> set[Node]:
        """The results that have lines. Each new line may make another necessary."""
        results = {x for x in self.graph.nodes if x.op and (x in wanted or self._ends_a_line(x))}
        results |= self._shared(results)
        results |= self._cuts(results)
        return results if results <= wanted else self._find_results(results)

    def _shared(self, results: set[Node]) -> set[Node]:
        """What two lines both use must have a line of its own."""
        line_of: dict[Node, Node] = {}
        for node in reversed(self.graph.nodes):
            lines = {line_of[user] for user in self.graph.users[node]}
            line_of[node] = lines.pop() if len(lines) == 1 and node not in results else node
        return {node for node, line in line_of.items() if node.op and line is node}

    def _cuts(self, results: set[Node]) -> set[Node]:
        """The parts that get lines of their own, so that no line has too many ops."""
        cuts = set()
        sizes: dict[Node, int] = {}  # how many ops each unnamed result writes out
        for node in self.graph.nodes:
            inner = [x for x in self.graph.inputs(node) if x in sizes]
            while inner and sum(sizes[x] for x in inner) >= _MOST_OPS:
                longest = max(inner, key=sizes.__getitem__)
                cuts.add(longest)
                del sizes[longest]
                inner = [x for x in inner if x is not longest]
            if node.op and node not in results:
                sizes[node] = 1 + sum(sizes[x] for x in inner)
        return cuts

    def _ends_a_line(self, node: Node) -> bool:
        users = self.graph.users[node]
        if self.given(node) or any(map(is_abridged, users)):  # Its user has no room to spell it.
            return True
        # Inside a module, the lines are those of a textbook: z = Wx + b, and then a = σ(z).
        is_returned = any(user.module_call is not node.module_call for user in users)
        return node.module_call is not None and (is_returned or node in self._conventional)

    def inputs(self, node: Node) -> list[Node]:
        """The names that a line uses, once each, as they come in its formula."""
        return list(dict.fromkeys(self._names_in(node)))

    def _names_in(self, node: Node) -> Iterator[Node]:
        for x in self.graph.inputs(node):
            yield from [x] if x.op is None or x in self.lines else self._names_in(x)

    def spelt_out(self, node: Node, inside: Container[Node], name: Callable[[Node], Term]) -> Term:
        if not self._is_left_unwritten(node, inside):
            return super().spelt_out(node, inside, name)
        (source,) = self.graph.inputs(node)
        return self.spelt_out(source, inside, name) if source in inside else name(source)

    def _is_left_unwritten(self, node: Node, inside: Container[Node]) -> bool:
        """A loss makes one example into a batch and back, and nobody writes that on a board."""
        if node.op is reshaped and not node.shape:
            return any(x in inside and is_loss(x) for x in self.graph.inputs(node))
        return node not in self.lines and self.is_a_batch_of_one(node)

    def definition(self, node: Node) -> Term:
        return self.spelt_out(node, set(self.lines[self.line_of[node]]), self.__getitem__)
