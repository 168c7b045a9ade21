"""Folding what a loop leaves behind: long sums, like nodes side by side, and long chains."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from chalkgrad.autograd.ops.arithmetic import add
from chalkgrad.viz.graph.folding.parts import Group, Part, merged, users_of
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.units import form_of

_LONG_SUM = 4  # additions


def by_sum(parts: list[Part], names: Names, products: bool = False) -> list[Part]:
    """Fold each long run of additions, such as Python's ``sum`` leaves, into one Σ.

    With ``products``, the products that it adds up go into it too.
    """

    def adds(part: Part) -> bool:
        return part.kind == "node" and part.nodes[0].op is add

    users, roots = users_of(parts), set(names.graph.roots)
    groups: dict[Part, Group] = {}
    for part in filter(adds, reversed(parts)):
        node = part.nodes[0]
        inner = len(users[part]) == 1 and not names.has_name(node) and node not in roots
        groups[part] = groups.get(users[part][0], ("sum", part)) if inner else ("sum", part)
    # Python's sum starts by adding 0, which shows that even a short run came from a loop.
    lengths = Counter(groups.values())
    lengths.update(
        group for part, group in groups.items() if len(part.inputs) == 1 and _adds_zero(part)
    )
    groups = {part: group for part, group in groups.items() if lengths[group] >= _LONG_SUM}
    terms = defaultdict(list)
    for part in parts if products else ():
        is_term = len(users[part]) == 1 and users[part][0] in groups
        if is_term and form_of(part.nodes[-1]) == "product" and not names.has_name(part.nodes[-1]):
            terms[groups[users[part][0]]].append(part)
    groups |= {part: group for group, found in terms.items() if len(found) > 1 for part in found}
    return merged(parts, groups)


def _adds_zero(part: Part) -> bool:
    return any(isinstance(x, int | float) and x == 0 for x in part.nodes[0].inputs)


def by_likeness(parts: list[Part], names: Names) -> list[Part]:
    """Stack the parts that do the same thing for the same users, as for each example of a batch."""
    users = users_of(parts)
    depth: dict[Part, int] = {}
    levels = defaultdict(list)
    for part in parts:
        depth[part] = 1 + max((depth[source] for source in part.inputs), default=-1)
        if part.kind in ("node", "sum"):
            levels[depth[part]].append(part)
    groups: dict[Part, Group] = {}
    for level in sorted(levels, reverse=True):  # users first
        alike = defaultdict(list)
        for part in levels[level]:
            uses = frozenset(groups.get(user, user) for user in users[part])
            alike[_job(part, names), uses].append(part)
        for crowd in alike.values():
            # Unnamed nodes are stacked from three up, but named ones only from eight.
            hidden = [p for p in crowd if len(crowd) >= 8 or not names.has_name(p.nodes[-1])]
            if len(hidden) >= 3:
                groups |= dict.fromkeys(hidden, ("alike", hidden[0]))
    return merged(parts, groups)


def _job(part: Part, names: Names) -> Hashable:
    node = part.nodes[-1]
    if node.op is None:
        return names.family(node), node.requires_grad, node.shape
    return "Σ" if part.kind == "sum" or form_of(node) == "weighted_sum" else node.op


def middle_out(parts: list[Part], most: int) -> list[Part]:
    """Keep the first and last steps with their leaves, and fold the rest: ``most`` in all."""
    if len(parts) <= most:
        return parts
    users = users_of(parts)
    steps = [part for part in parts if part.inputs or not users[part]]
    shown = {steps[-1]}
    for from_ends in zip(reversed(steps), steps, strict=True):
        for step in from_ends:
            more = shown | {step, *(source for source in step.inputs if not source.inputs)}
            if len(more) >= most:
                return merged(parts, {p: ("more", None) for p in parts if p not in shown})
            shown = more
    return parts
