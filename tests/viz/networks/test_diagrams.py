"""The neuron and network views say the right things, legibly and with no overlaps."""

import random
from xml.etree import ElementTree

import pytest
from awkward_labels import LABELS
from overlaps import faults

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.scene.shapes import Line


def words(drawing):
    return [plain(text.text) for text in drawing.scene.texts]


def random_case(seed):
    rng = random.Random(seed)
    cg.manual_seed(seed)
    view = rng.choice(["neuron", "network"])
    depth = rng.choice([1, 1, 2, 3] if view == "neuron" else [1, 2, 3, 5, 12])
    sizes = [rng.choice([1, 2, 3, 4, 8, 100]) for _ in range(depth + 1)]
    model = nn.Sequential()
    for i in range(depth):
        model.append(nn.Linear(sizes[i], sizes[i + 1], bias=rng.random() < 0.8))
        model.append(rng.choice([nn.ReLU, nn.Sigmoid, nn.Tanh, nn.Identity, nn.Softmax])())
    options = {"view": view, "theme": rng.choice(["light", "dark", "print"])}
    extras = {"weights": True, "generic": True, "title": "A title", "x": cg.randn(sizes[0])}
    return model, options | {name: value for name, value in extras.items() if rng.random() < 0.3}


@pytest.mark.parametrize("seed", range(24))
def test_random_models_are_legible_and_nothing_overlaps(seed):
    model, options = random_case(seed)
    drawing = cg.draw(model, **options)
    assert faults(drawing.scene) == []
    assert drawing.min_font_px >= 24


def test_a_neuron_in_symbols():
    said = words(cg.draw(nn.Neuron(7), generic=True))
    assert {"x₁", "x₂", "x_d", "1", "w₁", "w_d", "w₀", "Σ", "z", "f(·)", "a"} <= set(said)


def test_a_neuron_in_numbers():
    neuron = nn.Neuron(2, activation="sigmoid", weights=[2, -3], bias=-4)
    assert {"−1", "−2", "2", "−3", "−4", "0", "0.5", "σ(·)"} <= set(
        words(cg.draw(neuron, x=[-1, -2]))
    )


def test_each_number_lies_on_its_own_edge():
    drawing = cg.draw(nn.Layer(2, 2, weights=[[11, 12], [21, 22]], bias=[10, 20]), values=True)
    at = {plain(text.text): text for text in drawing.scene.texts}
    sums = sorted((t for t in drawing.scene.texts if plain(t.text) == "Σ"), key=lambda t: t.y)
    for j, end in enumerate(sums, start=1):
        for i, name in enumerate(["1", "x₁", "x₂"]):
            start, label = at[name], at[f"{j}{i}"]
            share = (label.x - start.x) / (end.x - start.x)
            assert label.y == pytest.approx(start.y + share * (end.y - start.y))


def test_a_wide_network():
    model = nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10, bias=False))
    said = words(cg.draw(model, view="network"))
    assert {"input", "hidden", "output", "W¹", "W²", "f¹ = ReLU", "x₇₈₄", "256 neurons"} <= set(
        said
    )
    assert said.count("1") == 1


def test_weights_as_colour_and_width():
    drawing = cg.draw(nn.Neuron(2, weights=[4, -1], bias=False), view="network", weights=True)
    thin, thick = [shape for shape in drawing.scene.shapes if isinstance(shape, Line)][:2]
    assert thick.color == drawing.theme.positive != thin.color
    assert thick.width > 2 * thin.width
    assert "negative weight" in words(drawing)


def test_names_come_from_labels_options_and_symbols():
    neuron = nn.Neuron(2, weights=[Value(1.0, label="u"), 2.0])
    result = neuron([Value(1.0, label="t"), Value(2.0)])
    drawing = cg.draw(result, view="neuron", values=False, outputs=["g"], symbols={"w": "θ"})
    assert {"u", "θ₂", "θ₀", "t", "x₂", "g"} <= set(words(drawing))


@pytest.mark.filterwarnings("ignore:no installed font")
@pytest.mark.parametrize("view", ["neuron", "network"])
def test_labels_stay_text(view):
    for label in LABELS:
        drawing = cg.draw(nn.Neuron(1), view=view, inputs=[label], outputs=[label], title=label)
        assert ElementTree.fromstring(drawing.svg)[0].text == label
        assert words(drawing).count(label) == 3


def test_every_format(tmp_path):
    drawing = cg.draw(nn.MLP(2, [2, 1]), view="neuron", values=True)
    for extension in ("svg", "png", "pdf", "dot", "mmd"):
        assert drawing.save(tmp_path / f"figure.{extension}").stat().st_size > 200
    assert drawing.to_graphviz().source.count("->") == 6 + 3 + 3  # weights, then each z → a


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": ["a"]}, "1 names for 2 inputs"),
        ({"max_neurons": 1}, "max_neurons"),
        ({"colour": "red"}, "unexpected keyword argument 'colour'"),
        ({"x": [1, 2, 3]}, "takes 2 inputs, but got 3"),
        ({"view": "neuron"}, "view='network'"),
        ({"values": True, "max_neurons": 8}, "weights=True"),
    ],
)
def test_refusals(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cg.draw(nn.MLP(2, [8, 8, 8, 1]), **options)
