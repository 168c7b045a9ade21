"""The names that the user's code gives to nodes: labels, places in modules, and variables."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.markup import latex_text
from chalkgrad.viz.formula.symbols import labelled, variable
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.distinct import Claim, Symbols, settle
from chalkgrad.viz.graph.modules import Modules
from chalkgrad.viz.graph.snapshot import Snapshot
from chalkgrad.viz.graph.variables import Variable

_LETTERS = {"weight": "W", "bias": "b"}  # for PyTorch's names of parameters


def given_names(
    graph: Snapshot,
    symbols: Mapping[Any, str],
    variables: Mapping[Node, Variable],
    modules: Modules,
    conventional: Mapping[Node, Term],
) -> dict[Node, Term]:
    """Labels stay as they are. All other names are made to differ from them and from each other."""
    labels = {
        node: labelled(symbols.get(label, str(label)), len(node.shape))
        for node in graph.nodes
        if (label := symbols.get(node) or node.label or symbols.get(modules.paths.get(node)))
    }
    spellings = Counter(x.spelling for x in variables.values())
    claims = {}
    for node in graph.nodes:
        # A root keeps its name above all, and a leaf needs one more than a result does.
        need = 0 if node is graph.roots[0] else 1 if node.op is None else 2
        if node in modules.paths and node not in labels:
            path, usual = modules.full_path(node), conventional.get(node)
            if path[-1] not in symbols and (own := modules.symbol(node)):
                path, usual = [*path[:-1], own], None
            terms = _by_path(node, path, usual, symbols)
            claims[node] = Claim(terms, (need, 1, 0))
        elif node in variables and node not in labels:
            x = variables[node]
            terms = _by_variable(node, x, spellings[x.spelling] == 1, symbols)
            rank = need, 2 if x.indices else 1 if x.holder else 0, x.distance
            rank = (-1, *rank[1:]) if x.name in symbols else rank  # The user asked for this name.
            claims[node] = Claim(terms, rank, (x.name, x.distance) if x.indices else None)
    names = labels | settle(claims, {term.text for term in labels.values()})
    taken = Symbols([term.text for term in names.values()] if graph.versions else [])
    for leaf, versions in graph.versions.items():
        names |= {later: taken.take_like(names[leaf]) for later in versions if leaf in names}
    return names


def as_term(node: Node, x: Variable, symbols: Mapping[Any, str]) -> Term:
    """A variable as a symbol, unless ``symbols`` renames it."""
    if x.name in symbols and not x.indices:
        return labelled(symbols[x.name], len(node.shape))
    return variable(symbols.get(x.name, x.name), len(node.shape), x.indices)


def _by_variable(
    node: Node, x: Variable, is_unique: bool, symbols: Mapping[Any, str]
) -> Iterator[Term]:
    yield as_term(node, x, symbols)
    if x.holder:
        yield as_term(node, x._replace(indices=(x.holder, *x.indices)), symbols)
    if is_unique:  # Two functions may each have an x, and then spelling it out doesn't help.
        yield Term(x.spelling, latex_text(x.spelling))


def _by_path(
    node: Node, path: list[str], conventional: Term | None, symbols: Mapping[Any, str]
) -> Iterator[Term]:
    """For "block.ln.g.0": g₀, and then g with ever more of the path below it."""
    if conventional:
        yield conventional
    last = max((i for i, step in enumerate(path) if not step.isdigit()), default=0)
    name, indices = path[last], path[last + 1 :]
    is_generic = name in _LETTERS and name not in symbols and last > 0
    name = _LETTERS[name] if is_generic else name
    for first in range(last - is_generic, -1, -1):
        yield as_term(node, Variable(name, (*path[first:last], *indices)), symbols)
