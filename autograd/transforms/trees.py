"""Trees: numbers, arrays and nodes, or lists, tuples and dicts of them."""

from collections.abc import Callable
from itertools import repeat
from typing import Any

Tree = Any


def map_tree(function: Callable[..., Any], tree: Tree, *others: Tree) -> Tree:
    """Apply `function` to each entry of a tree, and to the matching entries of others like it."""
    if isinstance(tree, dict):
        return {key: map_tree(function, x, *[t[key] for t in others]) for key, x in tree.items()}
    if isinstance(tree, (list, tuple)):
        if others and any(not hasattr(t, "__len__") or len(t) != len(tree) for t in others):
            raise ValueError(f"expected {len(tree)} entries, one for each input, in {others!r:.60}")
        entries = list(map(map_tree, repeat(function), tree, *others))
        return getattr(tree, "_make", type(tree))(entries)
    return function(tree, *others)


def entries_of(tree: Tree) -> list[Any]:
    """The numbers, arrays and nodes in a tree, as one flat list."""
    if isinstance(tree, dict):
        tree = list(tree.values())
    if not isinstance(tree, (list, tuple)):
        return [tree]
    entries = []
    for branch in tree:
        entries += entries_of(branch)
    return entries
