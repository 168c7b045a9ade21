"""Choosing how much of a graph to fold, so that what is left can be read from the back row."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from chalkgrad.autograd.module_call import is_module
from chalkgrad.autograd.node import Node
from chalkgrad.viz.graph.folding.lines import by_formula, by_name, one_result
from chalkgrad.viz.graph.folding.module_calls import by_module, one_module
from chalkgrad.viz.graph.folding.networks import by_layer, by_neuron
from chalkgrad.viz.graph.folding.parts import Part, unfolded
from chalkgrad.viz.graph.folding.repeats import by_likeness, by_sum, middle_out
from chalkgrad.viz.graph.modules import calls_around
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.layout.compose import Arrangement, arrange, is_tidier
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.scene.shapes import LEGIBLE_PX
from chalkgrad.viz.views.fold_cards import MIDDLE

MOST_CARDS = 1000

_MOST_LEGIBLE_CARDS, _MOST_LEGIBLE_WIRES = 64, 96  # More never fit on a slide, so are not tried.
_LEVELS = {"formula": by_formula, "neuron": by_neuron, "layer": by_layer, "module": by_module}
_LARGE = 500  # parts
_DEEPEST_MODULES = 3  # levels below the model
_MORE_TRIES = 3  # how many more schematics to try, once one is legible but tangled


def foldings(names: Names, fold: Any, formulas: bool = True) -> Iterator[list[Part]]:
    """The ways of folding that ``draw``'s ``fold`` allows, the least folded first.

    Without ``formulas``, what is not hidden keeps a card for each node, as a circuit needs.
    """

    def shrinking(parts: list[Part], most: int | None = None) -> Iterator[list[Part]]:
        sizes = set()
        for candidate in ever_smaller(parts, names, most, formulas):
            if len(candidate) not in sizes:
                sizes.add(len(candidate))
                yield candidate

    parts = unfolded(names)
    if fold is True or (isinstance(fold, str) and fold == "auto"):
        yield from filter(_may_fit, shrinking(parts))
    elif fold is False:
        yield _within_limit(parts)
    elif type(fold) is int:
        if not 2 <= fold <= MOST_CARDS:
            raise ValueError(f"fold={fold} is the most nodes to show, from 2 to {MOST_CARDS:,}")
        yield next(p for p in shrinking(parts, fold) if len(p) <= fold)
    elif isinstance(fold, str) and fold in _LEVELS:
        parts = _LEVELS[fold](parts, names)
        if len(parts) > _MOST_LEGIBLE_CARDS:  # what is left is a loss over many examples
            parts = by_likeness(by_sum(parts, names), names)
        yield _within_limit(parts)
    else:
        for choice in _choices(fold, names):
            parts = (one_result if isinstance(choice, Node) else one_module)(parts, names, choice)
        yield from filter(_may_fit, shrinking(parts))


def _choices(fold: Any, names: Names) -> list[Any]:
    choices = list(fold) if isinstance(fold, list | tuple) else [fold]
    for choice in choices:
        if not isinstance(choice, Node) and not is_module(choice):
            raise ValueError(
                f"can't fold by {choice!r}; give 'auto', False, 'formula', 'neuron', 'layer', "
                "'module', the most nodes to show, or the nodes and modules to fold"
            )
        if isinstance(choice, Node) and choice not in names.graph.operands:
            raise ValueError(f"can't fold {choice!r}: the result was not computed from it")
    return choices


def ever_smaller(
    parts: list[Part], names: Names, most: int | None = None, formulas: bool = True
) -> Iterator[list[Part]]:
    """Foldings to try, from the one that hides least."""

    def in_lines(parts: list[Part]) -> list[Part]:
        if not formulas:
            return parts
        # So large a graph will lose its middle anyway, and writing that out would take long.
        return by_formula(parts if most else middle_out(parts, _LARGE), names)

    yield parts
    # Tensors have no single neurons to fold, so for them the first round starts from every node.
    rounds: list[Callable[[list[Part], Names], list[Part]]] = [by_neuron]
    rounds += [by_layer] if names.units else []
    if names.modules.calls:  # The innermost modules fold first, and the model's children last.
        below_model = max(len(calls_around(call)) for call in names.modules.calls) - 1
        deepest = min(max(below_model, 1), _DEEPEST_MODULES)
        rounds += [partial(by_module, depth=depth) for depth in range(deepest, 0, -1)]
    tried = []
    for by_unit in rounds:
        units = by_unit(parts, names)
        # In a large graph, Σ wᵢxᵢ is clearer as one part than as two.
        summed = by_sum(units, names, products=len(units) > _LARGE)
        stacked = by_likeness(summed, names)
        if stacked is summed:  # A sum of unlike terms reads best as a running total.
            stacked = units
        elif summed is units and len(units) <= _LARGE:
            yield in_lines(units)
        tried.append((in_lines(stacked), stacked))
        yield tried[-1][0]
    smallest, stacked = min(reversed(tried), key=lambda pair: len(pair[0]))
    yield by_name(stacked, names)
    for count in [most] if most else [34, 25, 19, 13, 9, 7, 5, 3]:
        yield (smallest := middle_out(smallest, count))


def _may_fit(parts: list[Part]) -> bool:
    if len(parts) > _MOST_LEGIBLE_CARDS:
        return False
    return sum(len(part.inputs) for part in parts) <= _MOST_LEGIBLE_WIRES


def _within_limit(parts: list[Part]) -> list[Part]:
    refuse_too_many(len(parts))
    return parts


def refuse_too_many(count: int) -> None:
    if count > MOST_CARDS:
        raise ValueError(
            f"this would draw {count:,} nodes, and the limit is {MOST_CARDS:,}. Leave out "
            "fold= to fold it to fit a slide, or draw one example or an earlier result"
        )


def best_fit(schematics: Iterator[Schematic], tidy: bool = True) -> tuple[Schematic, Arrangement]:
    """The first schematic that is legible on a slide, with its arrangement.

    If ``tidy``, one of the next few is taken instead when fewer of its wires run back between
    rows. If none is legible, folding has not helped, so it is the least folded one whose text is
    nearly as large as any.
    """
    tried: list[tuple[Schematic, Arrangement]] = []
    legible: list[tuple[Schematic, Arrangement]] = []
    tries_left = _MORE_TRIES if tidy else 0
    for schematic in schematics:
        if legible and _has_gap(schematic) and not _has_gap(legible[0][0]):
            break  # Tidiness is not worth a gap in the graph.
        tried.append((schematic, arrange(schematic, useless_px=LEGIBLE_PX)))
        if tried[-1][1].min_font_px >= LEGIBLE_PX:
            legible.append(tried[-1])
        if legible and (not _extra_returns(*legible[-1]) or (tries_left := tries_left - 1) < 0):
            break
    if legible:
        schematic, arrangement = min(legible, key=lambda pair: _extra_returns(*pair))
        has_weights = any(card.role == "parameter" for card in schematic.cards.values())
        if tidy and has_weights and arrangement.layout.crossings > 1 and schematic is tried[-1][0]:
            # The next schematic may be this one with its weights listed below, which hides nothing.
            listed = next(schematics, schematic)
            if listed.caption and is_tidier(other := arrange(listed), arrangement):
                return listed, other
        return schematic, arrangement
    best = max(arrangement.min_font_px for _, arrangement in tried)
    schematic, arrangement = next(pair for pair in tried if pair[1].min_font_px >= 0.8 * best)
    is_worth_polishing = len(schematic.cards) <= _MOST_LEGIBLE_CARDS
    return schematic, arrange(schematic) if is_worth_polishing else arrangement


def _has_gap(schematic: Schematic) -> bool:
    return any(card.title == MIDDLE for card in schematic.cards.values())


def _extra_returns(schematic: Schematic, arrangement: Arrangement) -> int:
    """The wires that go back from the end of a row, beyond one, or in a circuit beyond two."""
    is_circuit = any(card.gate for card in schematic.cards.values())
    return max(arrangement.layout.returning - 1 - is_circuit, 0)
