"""What an op between modules is called. One that does a layer's job reads as that layer does."""

from collections.abc import Mapping, Sequence

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.ops.arithmetic import add, mul
from chalkgrad.autograd.ops.convolution import conv
from chalkgrad.autograd.ops.pooling import avg_pool, max_pool
from chalkgrad.autograd.ops.shapes import reshaped
from chalkgrad.nn.module.labels import setting_text, window_text
from chalkgrad.viz.formula.markup import escaped
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.units import form_of
from chalkgrad.viz.views import gates


def op_label(node: Node, names: Names, known: Mapping[Node, Term]) -> tuple[str, str]:
    """The op's title and kind. ``known`` names the operands that come in on no wire."""
    op, operands = node.op, names.graph.operands[node]
    assert op is not None
    wired = [x for x in operands if isinstance(x, Node) and x not in known]
    renamed = names.symbols.get(op.name)
    words = renamed or escaped(gates.action(node))
    if op in (max_pool, avg_pool):
        size = node.params["size"]
        return window_text(words, size, len(size)) + _window_settings(node, size), "pooling"
    if op is conv and operands[1] in known and len(operands[1].shape) > 2:
        size, channels = node.params["size"], operands[1].shape[0]
        text = window_text(renamed or "conv", size, len(size))
        return f"{text}, {channels}{_window_settings(node, 1)}", "convolution"
    if form_of(node) == "affine" and operands[1] in known:
        return f"{renamed or 'linear'}, {node.shape[-1]}", "linear"
    if op.kind == "loss":
        return renamed or op.name.replace("_", " "), "loss"
    if op.kind == "activation":
        return words, "activation"
    if op is reshaped and len(node.shape) == 2 < len(operands[0].shape):
        return renamed or ("flatten" if node.shape[0] == operands[0].shape[0] else words), "reshape"
    if op.only_moves and form_of(node) != "index":
        return words, "reshape"
    if op in (add, mul) and len(set(wired)) == 2 and not renamed:
        return "+" if op is add else "×", "gate"
    if len(wired) == len(operands) and form_of(node) != "index":
        return words, "op"
    return gates.with_names(node, names, known), "reshape" if op.only_moves else "op"


def _window_settings(node: Node, usual_stride: int | Sequence[int]) -> str:
    """A line for each unusual setting, since the shapes in a diagram make no sense without them."""
    usual = {"stride": usual_stride, "padding": 0, "dilation": 1, "groups": 1}
    return "".join(setting_text(name, node.params.get(name, x), x) for name, x in usual.items())
