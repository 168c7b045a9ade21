"""Gradients, highlights and paths on the neuron and network views."""

import random

import numpy as np
import pytest
from overlaps import faults

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.scene.shapes import Box

VIEWS = pytest.mark.parametrize("view", ["neuron", "network"])


def numbers(drawing, kind):
    """Each value or each gradient that is written, by the id of its group."""
    texts = [t for t in drawing.scene.texts if t.id.endswith(f"/{kind}") and "legend" not in t.id]
    return {
        text.id.removesuffix(f"/{kind}"): float(text.text.strip("∇ ").replace("−", "-"))
        for text in texts
    }


def lit(drawing):
    def color(shape):
        return shape.stroke if isinstance(shape, Box) else shape.color

    shapes = [shape for shape in drawing.scene.shapes if color(shape) == drawing.theme.highlight]
    return {shape.id.split("/")[0] for shape in shapes} - {"legend"}


def small():
    weights = [[[0.5, -1], [1, 0.25]], [[2, -1]]]
    model = nn.MLP(2, [2, 1], activation="tanh", weights=weights, bias=[[0.1, 0.2], [0.3]])
    x = [Value(1.0), Value(0.5)]
    return model, x, (model(x) - 1) ** 2


@pytest.mark.parametrize("seed", range(16))
def test_each_gradient_is_that_of_the_loss_drawn(seed):
    rng = random.Random(seed)
    view, is_scalar = ("neuron", "network")[seed % 2], seed % 4 < 2
    sizes = [rng.randint(1, 2) for _ in range(3)]
    weights = [
        np.random.default_rng(seed + k).uniform(0.5, 1, sizes[k : k + 2][::-1]) for k in (0, 1)
    ]
    model = nn.MLP(sizes[0], sizes[1:], activation="tanh", weights=weights)
    model = model if is_scalar else nn.to_tensor(model)
    x = np.array([rng.uniform(0.5, 1) for _ in range(sizes[0])])
    for target in (7, -1):  # The first pass leaves gradients behind, which must not show.
        loss = (_total(model(x)) - target) ** 2
        loss.backward()

    a = np.tanh(weights[0] @ x)
    second = np.full(sizes[2], 2 * ((weights[1] @ a).sum() + 1))
    of_a = weights[1].T @ second
    first = of_a * (1 - a**2)
    expected = {}
    for k, (deltas, outputs, inputs) in enumerate([(first, of_a, x), (second, second, a)], 1):
        for j, (delta, output) in enumerate(zip(deltas, outputs, strict=True), 1):
            expected |= {f"edge-{k}-{j}-{i}": delta * s for i, s in enumerate([1, *inputs])}
            name = f"neuron-{k}-{j}"
            is_whole = view == "network"
            expected |= (
                {name: output} if is_whole else {f"{name}/z": delta, f"{name}/output": output}
            )
    drawing = cg.draw(loss, view, grads=True)
    assert numbers(drawing, "gradient") == pytest.approx(expected, rel=6e-3)
    assert faults(drawing.scene) == []
    assert drawing.min_font_px >= 24


def _total(output):
    return sum(output) if isinstance(output, list) else output.sum() if output.shape else output


@VIEWS
def test_gradients_wait_for_backward_and_need_a_loss(view):
    model, _, loss = small()
    said = {plain(text.text) for text in cg.draw(loss, view, grads=True).scene.texts}
    assert {text for text in said if "∇" in text} == {"∇ ?"}
    with pytest.raises(ValueError, match="no gradients until it has a loss"):
        cg.draw(model, view, grads=True)


def test_a_frozen_weight_has_no_gradient():
    layer = nn.Linear(2, 1)
    layer.weight.requires_grad = False
    loss = layer([[1.0, 2.0], [3.0, 4.0]]).sum()
    loss.backward()
    assert numbers(cg.draw(loss, "network", grads=True), "gradient") == {"edge-1-1-0": 2}


@VIEWS
def test_crowded_gradients_are_colour_and_width(view):
    W = cg.ones(5, 4, requires_grad=True)
    loss = (cg.tensor([[1.0, -4, 2, 1, 1]] * 2) @ W).sum()
    loss.backward()
    drawing = cg.draw(loss, view, grads=True)
    small, large = (drawing.scene.groups[f"edge-1-1-{i}"].shapes[0] for i in (1, 2))
    assert large.color == drawing.theme.negative != small.color
    assert large.width > 2 * small.width
    assert "negative gradient" in [text.text for text in drawing.scene.texts]


@VIEWS
def test_highlights_and_paths_among_scalars(view):
    model, x, loss = small()
    neuron = model.layers[0].neurons[1]
    assert lit(cg.draw(loss, view)) == set()
    assert lit(cg.draw(loss, view, highlight=[neuron.b, x[0]])) == {"edge-1-2-0", "input-1"}
    assert lit(cg.draw(loss, view, highlight=neuron.a)) == {"neuron-1-2"}
    path = {"edge-1-2-1", "neuron-1-2", "edge-2-1-2", "neuron-2-1"}
    for subject, weights in [(loss, False), (loss, True), (model, False)]:
        assert lit(cg.draw(subject, view, path=neuron.w[0], weights=weights)) == path
    assert lit(cg.draw(loss, view, path=(x[1], neuron.a))) == {
        "input-2",
        "edge-1-2-2",
        "neuron-1-2",
    }
    assert cg.draw(loss, view, path=neuron.w[0]).to_mermaid().count("==>") >= 2


@VIEWS
def test_a_tensor_is_all_its_edges(view):
    model = nn.Sequential(nn.Linear(2, 2), nn.ReLU(), nn.Linear(2, 1))
    drawing = cg.draw(model, view, highlight=model[2].weight)
    assert lit(drawing) == set(drawing.ids_of(model[2].weight)) == {"edge-2-1-1", "edge-2-1-2"}


def test_a_halo_keeps_the_colour_of_a_weight():
    neuron = nn.Neuron(1, weights=[-1])
    drawing = cg.draw(neuron, "network", weights=True, highlight=neuron.w[0])
    halo, line = drawing.scene.groups["edge-1-1-1"].shapes
    assert (halo.color, line.color) == (drawing.theme.highlight, drawing.theme.negative)


@VIEWS
def test_what_is_not_in_the_diagram_cannot_be_highlighted(view):
    _, _, loss = small()
    layer = nn.Layer(2, 12)
    hidden = layer.neurons[8].w[0]
    for subject, node in [(loss, loss), (layer, hidden)]:
        with pytest.raises(ValueError, match="no neuron or edge of this diagram shows it"):
            cg.draw(subject, view, highlight=node)
    with pytest.raises(ValueError, match="not computed from it"):
        cg.draw(loss, view, path=Value(1.0))
    assert lit(cg.draw(layer, view, highlight=hidden, max_neurons=12)) == {"edge-1-9-1"}
