"""Finding the steps of a recurrent network, and making each a block: a cell."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import pairwise

from chalkgrad.autograd.node import Node
from chalkgrad.viz.graph.snapshot import Snapshot
from chalkgrad.viz.views.blocks.architecture import FEWEST_STEPS
from chalkgrad.viz.views.blocks.block import Block, merged, once_each, replaced, users_of


def with_loops_as_cells(blocks: list[Block]) -> list[Block]:
    """A loop in the user's code shows as weights whose every use depends on the one before."""
    uses = defaultdict(list)
    for block in blocks:
        if block.parameters:
            uses[_identity(block), block.groups].append(block)
    users, place = users_of(blocks), {block: i for i, block in enumerate(blocks)}
    loops: list[list[list[Block]]] = []
    taken: set[Block] = set()
    for anchors in uses.values():
        if len(anchors) >= FEWEST_STEPS and taken.isdisjoint(anchors):
            steps = _steps(anchors, blocks, users, place)
            if steps and taken.isdisjoint(part for step in steps for part in step):
                loops.append(steps)
                taken.update(part for step in steps for part in step)
    substitutes: dict[Block, Block] = {}
    for steps in loops:
        is_cell = steps[0][0].kind in ("recurrent", "block") and len(steps[0]) == 1
        for step in [] if is_cell else steps:
            _take_in_feeders(step, users, taken)
            step.sort(key=place.__getitem__)
        if not _has_sequence(steps, users):
            continue
        for number, step in enumerate(steps):
            cell = step[0] if is_cell else merged(step, _title(step), "recurrent")
            cell.step, cell.row = number, steps[0][0]
            substitutes |= dict.fromkeys(step, cell)
    return replaced(blocks, substitutes)


def _identity(block: Block) -> Hashable:
    return block.title, tuple(map(id, block.parameters))


def _steps(
    anchors: list[Block],
    blocks: list[Block],
    users: dict[Block, list[Block]],
    place: dict[Block, int],
) -> list[list[Block]] | None:
    """For each use of the weights, the blocks that lead from it to the next use."""
    start, end = anchors[-2:]
    later = {anchors[0]}
    for block in blocks[place[anchors[0]] : place[end]]:
        later.update([block] if later.intersection(block.inputs) else [])
    window, after, before = blocks[place[start] : place[end]], {start}, set(end.inputs)
    for block in window:
        after.update([block] if after.intersection(block.inputs) else [])
    for block in reversed(window):
        before.update(block.inputs if block in before else [])
    pattern = [block for block in window if block in after and block in before]
    # Whatever takes in the next input, as cat([x, h]) does, belongs to the next step.
    while len(pattern) > 1 and not later.issuperset(pattern[-1].inputs):
        pattern.pop()
    if not pattern:
        return None
    steps = []
    for anchor in anchors:
        counterpart = {start: anchor}
        for block in pattern[1:]:
            source = next(x for x in block.inputs if x in counterpart)
            alike = [
                [user for user in users[x] if _identity(user) == _identity(block)]
                for x in (source, counterpart[source])
            ]
            if (index := alike[0].index(block)) >= len(alike[1]):
                return None
            counterpart[block] = alike[1][index]
        steps.append(once_each(counterpart.values()))
    is_partition = len({part for step in steps for part in step}) == len(anchors) * len(pattern)
    return steps if is_partition else None


def _take_in_feeders(step: list[Block], users: dict[Block, list[Block]], taken: set[Block]) -> None:
    """Add what serves this step alone, such as W x, but not the slice or the embedding of x."""
    for part in step:  # The list grows as it is read.
        for source in part.inputs:
            is_slice = source.kind == "reshape" and len(source.inputs) == 1
            is_arithmetic = source.kind in ("op", "gate", "linear", "activation", "reshape")
            is_own = source not in taken and all(user in step for user in users[source])
            if is_arithmetic and is_own and not is_slice:
                step.append(source)
                taken.add(source)


def _has_sequence(steps: list[list[Block]], users: dict[Block, list[Block]]) -> bool:
    """Whether each step takes the state of the one before, and has its own input or output."""
    inside = {part for step in steps for part in step}
    for before, step in pairwise(steps):
        if inside.intersection(x for part in step for x in part.inputs) - {*before, *step}:
            return False
        if not any(x in before for part in step for x in part.inputs):
            return False
    inputs = {frozenset(x for part in step for x in part.inputs) - inside for step in steps[1:]}
    has_outputs = all(any(set(users[part]) - inside for part in step) for step in steps)
    return has_outputs or len(inputs) > 1


def _title(step: list[Block]) -> str:
    cells = [part.title for part in step if part.kind == "recurrent"]
    activations = [part.title for part in step if part.kind == "activation"]
    others = [
        part.title.split("\n")[0] for part in step if part.kind in ("dropout", "normalization")
    ]
    if cells:
        return f"{cells[0]}\nand {len(step) - 1} more"
    name = f"{activations[0]} cell" if len(activations) == 1 else "recurrent cell"
    return "\n".join([name, *(f"with {other}" for other in once_each(others))])


def with_layer_unrolled(blocks: list[Block], layer: Block, graph: Snapshot) -> list[Block] | None:
    """A built-in recurrent layer as a cell for each step, or None if it is too short for that."""
    text, letters, weights, dropout = layer.module._unrolling()
    nodes = sorted((n for n in layer.nodes if n.op), key=lambda node: node.serial)
    uses = {
        w: [n for n in nodes if w in set(graph.inputs(n))]
        for runs in weights
        for run in runs
        for w in run[:2]
    }
    counts = {len(uses[run[1]]) for runs in weights for run in runs}
    if len(counts) > 1 or (steps := counts.pop()) < FEWEST_STEPS:
        return None
    x = graph.inputs(uses[weights[0][0][0]][0])[0]
    sources = [block for block in layer.inputs if x in set(block.results)]
    if not sources:  # The layer unpacked its input first.
        return None
    initial = [block for block in layer.inputs if block not in sources]
    # A step's nodes are those from its use of W_hh up to its own h, which the layer labels.
    states = iter(n for n in nodes if n.label)
    parts: list[Block] = []
    below, lasts = [sources] * steps, []
    for level, runs in enumerate(weights):
        if level and len(runs) > 1:
            below = [[Block("concatenate", "reshape", inputs=each)] for each in below]
            parts += [each[0] for each in below]
        if level and dropout:
            below = [[Block(f"dropout {dropout:g}", "dropout", inputs=each)] for each in below]
            parts += [each[0] for each in below]
        above: list[list[Block]] = [[] for _ in range(steps)]
        for is_reverse, run in enumerate(runs):
            previous, own = initial, [w for w in run if w is not None]
            for t, use in zip(range(steps)[:: -1 if is_reverse else 1], uses[run[1]], strict=True):
                if (h := next(states, None)) is None:
                    return None
                inside = [n for n in nodes if use.serial <= n.serial <= h.serial]
                cell = Block(text, "recurrent", [*own, *inside], below[t] + previous, [h], own)
                cell.step, cell.row, cell.module = t, run[1], layer.module
                if len(runs) == 1:
                    layer_mark = f"^{{({level + 1})}}" * (len(weights) > 1)
                    cell.state = "\n".join(
                        rf"$\mathbf{{{s}}}_{{{t + 1}}}{layer_mark}$" for s in letters
                    )
                parts.append(cell)
                above[t].append(cell)
                previous = [cell]
            lasts += previous
        below = above
    return _with_outputs(
        blocks, layer, parts, [cell for each in below for cell in each], lasts, graph
    )


def _with_outputs(
    blocks: list[Block],
    layer: Block,
    parts: list[Block],
    top: list[Block],
    lasts: list[Block],
    graph: Snapshot,
) -> list[Block]:
    """Put the parts in the layer's place. It returns h at every step, and the last states."""
    hs, placed = {cell.results[0] for cell in top}, {n for part in parts for n in part.nodes}
    own, results = set(layer.nodes), set(layer.results)
    sequence = Block("stack the steps", "reshape", inputs=top)
    state = Block("last state", "reshape", inputs=lasts)

    def is_sequence(node: Node) -> bool:
        sources = graph.inputs(node)
        return len(hs.intersection(sources)) >= FEWEST_STEPS or any(
            is_sequence(x) for x in sources if x.op and x not in placed and x in own
        )

    for result in layer.results:
        (sequence if is_sequence(result) else state).results.append(result)
    ends = [end for end in (sequence, state) if end.results]
    for end in ends:
        end.nodes = list(end.results)
    parts[0].nodes += [n for n in layer.nodes if n not in placed and n not in results]
    for user in (block for block in blocks if layer in block.inputs):
        used = (
            user.results
            if user.kind == "output"
            else [x for n in user.nodes for x in graph.inputs(n)]
        )
        at = user.inputs.index(layer)
        user.inputs[at : at + 1] = [end for end in ends if not set(end.results).isdisjoint(used)]
    at = blocks.index(layer)
    return [*blocks[:at], *parts, *ends, *blocks[at + 1 :]]
