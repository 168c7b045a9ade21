"""Tell weights from what a call keeps, such as its input in `self.x = x`.

Both may be leaves that need a gradient, so the difference is when they were stored. The paths that
a call has written, such as "x" or "history.3", go into `module._kept_paths`. At those paths, only
an nn.Parameter counts as a parameter.

That rule would silently leave a weight untrained if `forward` made it. So the trainable leaves that
a call makes are noted in `module._new_leaves`, and it is an error for a later call to use one.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from operator import is_
from typing import Any

from chalkgrad.autograd.module_call import running_call
from chalkgrad.autograd.node import Node, ancestors, serials
from chalkgrad.nn.module.members import CONTAINERS, Members, Named, lies_in, nodes_in
from chalkgrad.nn.parameter import Parameter, is_leaf_value, is_trainable_leaf

# Appends land at the end, so only that is watched. A large table then doesn't slow every call.
WATCHED_ENTRIES = 64


@dataclass(frozen=True)
class NewLeaves:
    """Leaves that a call made and kept. If a later call uses one, it was meant as a weight."""

    by_path: dict[str, Node]


def note_assignment(module: Members, name: str, given: Any) -> None:
    """An attribute that a call sets is kept. One that is set outside any call may hold weights."""
    if running_call() is None:
        if module._kept_paths:
            paths = frozenset(path for path in module._kept_paths if not lies_in(path, {name}))
            vars(module)["_kept_paths"] = paths
    elif isinstance(given, (Node, *CONTAINERS)):
        _keep(module, name)
    if "_new_leaves" in vars(module):
        still_held = [(path, x) for path, x in _new_leaves(module) if not lies_in(path, {name})]
        _set_new_leaves(module, still_held)


def run_watched(module: Members, run: Callable[[], Any]) -> Any:
    """Run a user's `forward`, and note what it stores in the module's lists and dicts."""
    start = next(serials)  # The nodes that this call makes have larger serial numbers.
    kept_before = module._kept_paths
    containers = _containers(vars(module).items(), kept_before)
    try:
        output = run()
    finally:
        for path, container, before in containers:
            _note_changes(module, path, container, before)
    if "_new_leaves" in vars(module):
        _refuse_lazy_weights(module, output, start)
    if module._kept_paths is not kept_before:
        _note_new_leaves(module, module._kept_paths - kept_before, start)
    return output


def _keep(module: Members, path: str) -> None:
    """Mark the attribute or entry at this path as stored by a call, and so not a parameter."""
    if path not in module._kept_paths:
        vars(module)["_kept_paths"] = module._kept_paths | {path}


def _last_entries(container: Any) -> dict[Any, Any]:
    """The watched end of a dict, list or tuple, by key or by position."""
    if isinstance(container, dict):
        return dict(islice(reversed(container.items()), WATCHED_ENTRIES))
    first = max(len(container) - WATCHED_ENTRIES, 0)
    return dict(enumerate(container[first:], first))


def _containers(
    entries: Iterable[tuple[Any, Any]],
    skipped: frozenset[str],
    prefix: str = "",
    outer: tuple[int, ...] = (),
) -> list[tuple[str, Any, dict[Any, Any]]]:
    """Each list, tuple and dict among the entries, with its path and what it holds now.

    `outer` has the ids of the containers around these entries, since a list may hold itself.
    """
    found = []
    for key, x in entries:
        if isinstance(x, CONTAINERS) and id(x) not in outer:
            path = f"{prefix}{key}"
            if path not in skipped:
                held = _last_entries(x)
                found.append((path, x, held))
                found += _containers(held.items(), skipped, f"{path}.", (*outer, id(x)))
    return found


def _note_changes(module: Members, path: str, container: Any, before: dict[Any, Any]) -> None:
    """Mark what a call has added to a list or dict, given the entries that it had before."""
    after = _last_entries(container)
    is_unchanged = after.keys() == before.keys() and all(map(is_, after.values(), before.values()))
    if is_unchanged:
        return
    holds_weights = any(is_leaf_value(x) or is_trainable_leaf(x) for x in nodes_in(before))
    if not holds_weights:
        _keep(module, path)
        return
    old = set(map(id, before.values()))  # The weights stay parameters, so mark only new entries.
    for key, x in after.items():
        if id(x) not in old:
            _keep(module, f"{path}.{key}")


def _new_leaves(module: Members) -> Named:
    return list(vars(module).get("_new_leaves", NewLeaves({})).by_path.items())


def _set_new_leaves(module: Members, leaves: Named) -> None:
    vars(module).pop("_new_leaves", None)
    if leaves:
        vars(module)["_new_leaves"] = NewLeaves(dict(leaves))


def _note_new_leaves(module: Members, paths: frozenset[str], start: int) -> None:
    """Note the trainable leaves that this call made and stored at these paths."""
    made = [
        (path, x)
        for path, x in module._own_nodes()
        if x.serial > start and is_trainable_leaf(x) and not isinstance(x, Parameter)
        if lies_in(path, paths)
    ]
    _set_new_leaves(module, _new_leaves(module) + made)


def _refuse_lazy_weights(module: Members, output: Any, start: int) -> None:
    """Raise if this call's output depends on a trainable leaf that an earlier call made."""
    used = set(ancestors(*nodes_in(output), since=start))
    for path, leaf in _new_leaves(module):
        if leaf in used and any(x is leaf for _, x in module._own_nodes()):
            raise TypeError(
                f"{type(module).__name__}.{path} was made by one call and is used by the next, as a"
                " weight would be. But what a call keeps is no parameter, so it would never be"
                " trained. Make it in __init__, or as an nn.Parameter; if it is data, keep it with"
                " .detach()"
            )
