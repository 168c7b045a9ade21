"""Settling who gets a name when several nodes want it, so that no two nodes share a symbol."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from typing import NamedTuple

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.terms import Term


class Claim(NamedTuple):
    """The names that would do for a node.

    terms   from the shortest to the most explicit, as g, g_ln1, g_block1,ln1
    rank    of several nodes that want a name, one with the lowest rank of all keeps it
    family  nodes that change their names together, as the elements of a list do
    """

    terms: Iterator[Term]
    rank: tuple[int, ...]
    family: Hashable = None


def settle(claims: Mapping[Node, Claim], reserved: Collection[str]) -> dict[Node, Term]:
    """A different name for each node. A result may be left with none, as it has its formula."""
    first = {node: next(claim.terms) for node, claim in claims.items()}
    names, left_over = dict(first), []
    while losers := _losers(names, claims, reserved):
        families = {claims[node].family for node in losers} - {None}
        for node in [n for n in names if n in losers or claims[n].family in families]:
            if term := next(claims[node].terms, None):
                names[node] = term
            elif node in losers:
                left_over.append(node)
                del names[node]
    symbols = Symbols([*reserved, *(term.text for term in names.values())])
    for node in sorted(left_over, key=lambda node: claims[node].rank):
        if node.op is None or first[node].text not in symbols:
            names[node] = symbols.take_like(first[node])
    return names


def _losers(
    names: Mapping[Node, Term], claims: Mapping[Node, Claim], reserved: Collection[str]
) -> set[Node]:
    rivals = defaultdict(list)
    for node, term in names.items():
        rivals[term.text].append(node)
    losers: set[Node] = set()
    for text, nodes in rivals.items():
        best = min(claims[node].rank for node in nodes)
        winners = [node for node in nodes if claims[node].rank == best]
        has_winner = len(winners) == 1 and text not in reserved
        losers.update(node for node in nodes if not has_winner or node is not winners[0])
    return losers


class Symbols:
    """The symbols that a picture has given out so far."""

    def __init__(self, taken: Collection[str]) -> None:
        self._taken = set(taken)
        self._primes: Counter[str] = Counter()

    def __contains__(self, text: str) -> bool:
        return text in self._taken

    def take(self, term: Term) -> bool:
        """Whether the term was still free. It no longer is."""
        is_free = term.text not in self._taken
        self._taken.add(term.text)
        return is_free

    def take_like(self, term: Term) -> Term:
        """The first of w, w′, w″, w#4, w#5, … that is free."""
        marked = term
        while not self.take(marked):
            self._primes[term.text] += 1
            marked = _primed(term, self._primes[term.text])
        return marked


def _primed(term: Term, count: int) -> Term:
    term = term.tight()
    if count > 2:
        return Term(f"{term.text}#{count + 1}", rf"{term.latex}\#{count + 1}")
    primes = r"\prime" * count
    return Term(term.text + "′″"[count - 1], f"{{{term.latex}}}^{{{primes}}}")
