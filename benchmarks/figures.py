"""How long a figure takes, from the recorded graph to the SVG, with nothing typeset beforehand."""

import random

from harness import heading, race, report_time
from matplotlib.mathtext import MathTextParser

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.autograd.node import ancestors
from chalkgrad.viz.files import svg
from chalkgrad.viz.scene import fonts, typeset


def forget_typesetting():
    ours = typeset.outline, typeset._term, fonts._shaped, svg._letters
    for cache in (*ours, MathTextParser._parse_cached):
        cache.cache_clear()


def scalar_graph(size):
    rng = random.Random(size)
    result = Value(0.5, label="x")
    while (count := len(ancestors(result))) < size:
        if count < size - 1 and rng.random() < 0.5:
            weight = Value(rng.uniform(-1, 1), label=f"w{count}")
            result = result * weight if rng.random() < 0.5 else result + weight
        else:
            result = rng.choice([cg.tanh, cg.sin, cg.sigmoid])(result)
    result.backward()
    return result


def tensor_graph(size):
    result = cg.randn(100, 8)
    for _ in range((size - 2) // 3):
        result = cg.tanh(result @ cg.randn(8, 8, requires_grad=True))
    return result.mean()


def recurrent_graph(steps):
    W, U, h = cg.randn(8, 8, requires_grad=True), cg.randn(8, 2, requires_grad=True), cg.zeros(8)
    for _ in range(steps):
        h = cg.tanh(W @ h + U @ cg.randn(2))
    return h


def scalar_network_loss():
    model, rng = nn.MLP(2, [16, 16, 1]), random.Random(0)
    scores = [model([Value(rng.random()), Value(rng.random())]) for _ in range(100)]
    losses = [(1 - rng.choice([-1, 1]) * score).relu() for score in scores]
    loss = sum(losses) / 100 + 1e-4 * sum(p * p for p in model.parameters())
    loss.backward()
    return loss


def transformer_output(layers):
    layer = nn.TransformerEncoderLayer(16, 4, 64)
    return nn.TransformerEncoder(layer, layers)(cg.zeros(10, 1, 16))


def time_figure(work, root, limit, **options):
    def figure():
        forget_typesetting()
        return cg.draw(root, **options).svg

    report_time(work, race({"figure": figure}, rounds=3)["figure"], limit)


def time_annotations(root, limit):
    nodes = sorted(ancestors(root), key=lambda node: node.serial)

    def figure():
        forget_typesetting()
        drawing = cg.draw(root).note(nodes[0], "the input, $x$").note(root, "the result")
        return drawing.brace(nodes[:3], "the first step").svg

    work = f"a circuit of {len(nodes)} nodes with two notes and a brace"
    report_time(work, race({"figure": figure}, rounds=3)["figure"], limit)


def time_adjustments(root, limit):
    nodes = sorted((x for x in ancestors(root) if x.op), key=lambda node: node.serial)

    def figure():
        forget_typesetting()
        drawing = cg.draw(root, hide=nodes[1], colors={root: "red"})
        return drawing.move(root, 0, 40).reveal([nodes[2], root])[-1].svg

    work = "a circuit with a node hidden, one coloured and one moved, in a build-up"
    report_time(work, race({"figure": figure}, rounds=3)["figure"], limit)


def main():
    heading("Figures")
    for size, limit in ((20, 0.3), (50, 1.0)):
        time_figure(f"a circuit of {size} nodes", scalar_graph(size), limit)
        time_figure(f"a flow chart of {size} tensors", tensor_graph(size), limit)
    for layers, limit in ((12, 0.3), (120, 3.0)):
        work = f"an architecture diagram of {layers} transformer layers"
        time_figure(work, transformer_output(layers), limit, view="blocks")
    time_figure("an unrolled LSTM", nn.LSTM(3, 5, 2), 0.3, x=cg.zeros(7, 1, 3))
    time_figure("a neuron with 7 inputs", nn.Neuron(7), 0.3)
    loss = (nn.MLP(2, [3, 1])([1, 2]) - 1) ** 2
    time_figure("a worksheet on a 2-3-1 network", loss, 0.3, view="network", blanks=True)
    time_figure("a worksheet of 20 nodes, with its key", scalar_graph(20), 0.3, blanks=True)
    time_annotations(scalar_graph(20), 0.3)
    time_adjustments(scalar_graph(20), 0.3)
    time_figure("a recurrent net of 18 nodes", recurrent_graph(3), 0.3)
    time_figure("a recurrent net of 48 nodes", recurrent_graph(9), 1.0)
    time_figure("50 tensors, unfolded", tensor_graph(50), 1.0, fold=False)
    time_figure("a scalar 2-16-16-1 loss over 100 points", scalar_network_loss(), 3.0)


if __name__ == "__main__":
    main()
