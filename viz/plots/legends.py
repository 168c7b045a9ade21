"""Legends: how much room they need, and drawing them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.legend_handler import HandlerPathCollection, HandlerTuple

from chalkgrad.viz.plots.panel import Key
from chalkgrad.viz.plots.style import TICK_PX, Style
from chalkgrad.viz.scene.shapes import measure

_SAMPLE_GAP, _COLUMN_GAP, _ROW_GAP = 12.0, 28.0, 10.0


class Block(NamedTuple):
    """Keys in rows and columns, and their size in pixels."""

    keys: Sequence[Key]
    columns: int
    width: float
    height: float


def block(keys: Sequence[Key], limit: float) -> Block:
    """The keys in the fewest even rows that are no wider than ``limit``."""
    found = Block(keys, 1, 0.0, 0.0)
    sample = max((key.width for key in keys), default=0.0)
    for rows in range(1, len(keys) + 1):
        count = -(-len(keys) // rows)
        columns = [[measure(key.label, TICK_PX) for key in keys[i::count]] for i in range(count)]
        widths = (sample + _SAMPLE_GAP + max(w for w, _ in sizes) for sizes in columns)
        height = max(sum(h + _ROW_GAP for _, h in sizes) for sizes in columns) - _ROW_GAP
        found = Block(keys, count, sum(widths) + _COLUMN_GAP * (count - 1), height)
        if found.width <= limit:
            break
    return found


def shared_keys(keys: Sequence[list[Key]]) -> list[Key]:
    """One legend for several panels, where keys repeat and no look has two meanings."""
    every = [key for own in keys for key in own]
    distinct = list(dict.fromkeys(every))
    is_clear = len({key.look for key in every}) == len(distinct)
    return distinct if is_clear and len(distinct) < len(every) else []


def add_legend(
    owner: Axes | Figure,
    entries: Sequence[tuple[Any, Key]],
    style: Style,
    columns: int = 1,
    **place: Any,
) -> Legend:
    """A legend of handles and their keys, which reads row by row."""
    entries = [entry for i in range(columns) for entry in entries[i::columns]]
    marker_area = (18 * style.pt) ** 2
    legend = owner.legend(
        [handle for handle, _ in entries],
        ["?"] * len(entries),  # matplotlib would drop a label that starts with an underscore.
        ncols=columns,
        prop=style.font(TICK_PX),
        handler_map={
            tuple: HandlerTuple(ndivide=None, pad=0),
            PathCollection: HandlerPathCollection(sizes=[marker_area], yoffsets=[0.5]),
        },
        handlelength=max(key.width for _, key in entries) / TICK_PX,
        handleheight=0.7,
        handletextpad=_SAMPLE_GAP / TICK_PX,
        columnspacing=_COLUMN_GAP / TICK_PX,
        labelspacing=_ROW_GAP / TICK_PX,
        numpoints=1,
        scatterpoints=1,
        markerscale=1,
        shadow=False,
        **place,
    )
    for text, (_, key) in zip(legend.get_texts(), entries, strict=True):
        style.write(text, key.label, TICK_PX)
    return legend
