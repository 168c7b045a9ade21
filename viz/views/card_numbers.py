"""The small print of a card: its shape, its value and its gradient."""

from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.small_arrays import WRITTEN_OUT, as_matrix, fits, is_small
from chalkgrad.viz.formula.terms import format_number, format_shape
from chalkgrad.viz.graph.model_runs import STAND_IN_ROWS
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.units import is_trainable
from chalkgrad.viz.layout.schematic import Grid, Note
from chalkgrad.viz.layout.thumbnails import Thumbnail
from chalkgrad.viz.views.options import Options

NO_GRADIENT = Note("?", "faint")

_WRITTEN_GIVEN_ROOM = 8


def entries(data: Any, digits: int = 3) -> str | Grid:
    """A number as text, or an array that ``fits`` as a grid."""
    array = np.asarray(data)
    if not array.ndim:
        return format_number(array.item(), digits)
    return tuple(tuple(format_number(x, digits) for x in row) for row in as_matrix(array))


def unknown(note: Note) -> str | Grid | Thumbnail:
    """Question marks in the place of a note's numbers, so that its card keeps its layout."""
    if isinstance(note.text, Thumbnail):
        return note.text.unknown()
    return "?" if isinstance(note.text, str) else tuple(("?",) * len(row) for row in note.text)


class Notes:
    """Decides once for a whole picture what its cards show, so that they all agree."""

    def __init__(self, names: Names, shown: list[Node], options: Options) -> None:
        self._names, self._options = names, options
        nodes = names.graph.nodes
        tiny = options.entries and len(nodes) <= 10 and all(is_small(node.shape) for node in nodes)
        self._array_values = options.values or (options.values is None and tiny)
        self._array_grads = options.grads or (options.grads is None and self._array_values and tiny)
        # A lone "gradient 1" under the loss would say nothing.
        telling = [n for n in shown if self._array_grads or not n.shape]
        computed = names.graph.differentiated is not None and any(
            node.requires_grad and names.graph.users[node] for node in telling
        )
        circuit = options.view == "circuit" and any(node.requires_grad for node in telling)
        self._grads = (computed or circuit) if options.grads is None else options.grads

    def _is_written(self, node: Node) -> bool:
        """Whether its numbers are written out. Without ``entries``, room is short."""
        return fits(node.shape, _WRITTEN_GIVEN_ROOM if self._options.entries else WRITTEN_OUT)

    def _entries(self, node: Node, data: Any) -> str | Grid | Thumbnail:
        if 0 in node.shape:
            return ""
        data = data.T if self._names.is_transposed(node) else data
        if not self._is_written(node):
            return Thumbnail.of(data, self._options.compact_maps)
        if len(node.shape) == 1 and self._options.view == "flow":
            data = data[:, None]  # a column, as in Wx + b
        return entries(data, self._options.digits)

    def shape(self, node: Node) -> Note:
        shape: list[object] = list(node.shape[:: -1 if self._names.is_transposed(node) else 1])
        if self._names.batch_axis and shape[:1] == [STAND_IN_ROWS] and not is_trainable(node):
            shape[0] = "$n$"
        return Note(format_shape(shape) if self._options.shapes else "")

    def value(self, node: Node) -> Note:
        if self._options.values is False or (node.shape and not self._array_values):
            return Note()
        return Note(self._entries(node, self._names.graph.value(node)), "value")

    def gradient(self, node: Node) -> Note:
        if not (self._grads and node.requires_grad) or (node.shape and not self._array_grads):
            return Note()
        gradient = self._names.graph.gradient(node)
        return NO_GRADIENT if gradient is None else Note(self._entries(node, gradient), "gradient")
