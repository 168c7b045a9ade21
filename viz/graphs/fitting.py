"""Choosing how much of a graph to fold, so that what is left can be read from the back row."""

from collections.abc import Iterable, Iterator
from typing import Any

from chalkgrad.autograd.node import Node
from chalkgrad.viz.canvas.scene import LEGIBLE_PX
from chalkgrad.viz.graphs import folding
from chalkgrad.viz.graphs.compose import Arrangement, arrange
from chalkgrad.viz.graphs.folding import Part
from chalkgrad.viz.graphs.sheet import Sheet
from chalkgrad.viz.maths.names import Names

MOST_CARDS = 1000

_MOST_LEGIBLE_CARDS, _MOST_LEGIBLE_WIRES = 64, 96  # More never fit on a slide, so are not tried.
_LEVELS = {"neuron": folding.by_neuron, "layer": folding.by_layer, "module": folding.by_module}


def foldings(names: Names, fold: Any) -> Iterator[list[Part]]:
    """The ways of folding that ``draw``'s ``fold`` allows, the least folded first."""
    parts = folding.unfolded(names)
    if fold is True or (isinstance(fold, str) and fold == "auto"):
        yield from (p for p in _shrinking(parts, names) if _may_fit(p))
    elif fold is False:
        yield _within_limit(parts)
    elif type(fold) is int:
        if not 2 <= fold <= MOST_CARDS:
            raise ValueError(f"fold={fold} is the most nodes to show, from 2 to {MOST_CARDS:,}")
        yield next(p for p in _shrinking(parts, names, fold) if len(p) <= fold)
    elif isinstance(fold, str) and fold in _LEVELS:
        parts = _LEVELS[fold](parts, names)
        if len(parts) > _MOST_LEGIBLE_CARDS:  # what is left is a loss over many examples
            parts = folding.by_likeness(folding.by_sum(parts, names), names)
        yield _within_limit(parts)
    else:
        parts = folding.by_choice(parts, names, _choices(fold, names))
        yield from (p for p in _shrinking(parts, names) if _may_fit(p))


def _choices(fold: Any, names: Names) -> list[Any]:
    choices = list(fold) if isinstance(fold, list | tuple) else [fold]
    for choice in choices:
        if not isinstance(choice, Node) and not hasattr(choice, "named_parameters"):
            raise ValueError(
                f"can't fold by {choice!r}; give 'auto', False, 'neuron', 'layer', 'module', "
                "the most nodes to show, or the nodes and modules to fold"
            )
        nodes = [choice] if isinstance(choice, Node) else choice.parameters()
        if not any(node in names.graph.operands for node in nodes):
            raise ValueError(f"can't fold {choice!r}: the result was not computed from it")
    return choices


def _shrinking(parts: list[Part], names: Names, most: int | None = None) -> Iterator[list[Part]]:
    sizes = set()
    for candidate in folding.ever_smaller(parts, names, most):
        if len(candidate) not in sizes:
            sizes.add(len(candidate))
            yield candidate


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


def first_legible(sheets: Iterable[Sheet]) -> tuple[Sheet, Arrangement]:
    """The first sheet that is legible on a slide. If none is, folding did not help: the first
    that is nearly as good as the best."""
    tried = []
    for sheet in sheets:
        tried.append((sheet, arrange(sheet)))
        if tried[-1][1].min_font_px >= LEGIBLE_PX:
            return tried[-1]
    best = max(arrangement.min_font_px for _, arrangement in tried)
    return next(pair for pair in tried if pair[1].min_font_px >= 0.8 * best)
