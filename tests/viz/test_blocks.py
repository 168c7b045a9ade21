"""Architecture diagrams: what they say is true, and they are fit for a slide."""

import random
import re
import warnings

import architectures
import numpy as np
import pytest
from architectures import MODELS
from awkward_labels import LABELS
from overlaps import faults

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F


def drawn(name, **options):
    model, x = MODELS[name]()
    return model, cg.draw(model, x=x, view="blocks", **options)


def titles(drawing):
    return [(c.title or c.gate).replace("\n", " ") for c in drawing.schematic.cards.values()]


def frames(drawing):
    return [frame.title for frame in drawing.schematic.frames]


def counted(drawing):
    """The parameters that a reader adds up from the boxes and the ×N of the frames."""
    total = 0
    for key, card in drawing.schematic.cards.items():
        if match := re.match(r"([\d,]+) param", card.value.text):
            around = [f.title for f in drawing.schematic.frames if key in f.cards]
            copies = [int(n) for title in around for n in re.findall(r"×(\d+)$", title)]
            total += int(match[1].replace(",", "")) * int(np.prod(copies))
    return total


@pytest.mark.parametrize("name", MODELS)
def test_a_course_model_is_legible_and_its_counts_add_up(name):
    model, drawing = drawn(name)
    total = sum(p.numel() for p in model.parameters())
    assert drawing.min_font_px >= 24
    assert faults(drawing.scene) == []
    assert counted(drawing) == total
    assert f"{total:,} parameters" in repr(drawing)
    assert all(drawing.ids_of(weight) for weight in model.parameters())


@pytest.mark.parametrize("name", ["resnet", "gpt", "transformer", "tagger"])
@pytest.mark.parametrize("depth", [0, 1, 3])
def test_every_depth_counts_each_weight_once(name, depth):
    model, drawing = drawn(name, depth=depth)
    assert counted(drawing) == sum(p.numel() for p in model.parameters())
    assert faults(drawing.scene) == []


def test_functions_between_modules_are_shown():
    assert titles(drawn("functional")[1])[1:] == [
        *("5×5 conv, 6", "ReLU", "2×2 max pool", "5×5 conv, 16", "ReLU", "2×2 max pool"),
        *("flatten", "linear, 50", "ReLU", "dropout 0.25", "linear, 10", "log softmax", "output"),
    ]


def test_a_window_shows_the_settings_that_explain_its_shape():
    x, kernels = cg.zeros(1, 2, 9, 9), cg.zeros(4, 1, 3, 3, requires_grad=True)
    maps = F.conv2d(x, kernels, stride=2, padding=(1, 2), dilation=2, groups=2)
    assert titles(cg.draw(F.max_pool2d(maps, 2, padding=1), view="blocks"))[1:3] == [
        "3×3 conv, 4 stride 2 padding 1×2 dilation 2 groups 2",
        "2×2 max pool padding 1",
    ]


def test_only_true_copies_are_folded():
    assert frames(drawn("resnet", depth=1)[1]) == ["×2"]
    assert frames(drawn("encoder")[1]) == ["encoder layer ×2"]
    assert frames(drawn("encoder", depth=2, fold=False)[1]) == ["encoder layer"] * 2
    block, x = architectures.Residual(4, 4), cg.zeros(1, 4, 5, 5)
    assert frames(cg.draw(nn.Sequential(block, block), x=x)) == ["Residual ×2, same weights"]
    other = architectures.Residual(4, 4)
    other.conv2 = nn.Conv2d(4, 4, 5, 1, 2)
    assert frames(cg.draw(nn.Sequential(block, other), x=x, depth=1)) == []


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("abcd", ["×4"]),
        ("abca", ["×3"]),
        ("aaab", ["×3, same weights"]),
        ("abbb", ["×3, same weights"]),
    ],
)
def test_copies_share_all_their_weights_or_none(order, expected):
    layers = {name: nn.Linear(3, 3) for name in order}
    model = nn.Sequential(*(layers[name] for name in order))
    assert frames(cg.draw(model, view="blocks")) == expected


def test_a_deep_model_is_not_searched_once_for_each_weight(monkeypatch):
    searches, buffers = [], nn.Sequential.buffers
    monkeypatch.setattr(nn.Sequential, "buffers", lambda x: searches.append(x) or buffers(x))
    model = nn.Sequential(*(nn.Linear(3, 3) for _ in range(40)))
    assert frames(cg.draw(model, view="blocks")) == ["×40"]
    assert 0 < len(searches) < 10


def test_blocks_that_differ_only_in_dropout_are_no_copies():
    for second, expected in ((0.1, ["×2"]), (0.5, [])):
        blocks = [nn.Sequential(nn.Linear(3, 3), nn.Dropout(p)) for p in (0.1, second)]
        blocks = [nn.Sequential(block) for block in blocks]
        assert (
            frames(cg.draw(nn.Sequential(blocks), depth=1, symbols=dict.fromkeys(blocks, "f")))
            == expected
        )


def test_a_bidirectional_layer_runs_both_ways():
    drawing = drawn("bidirectional")[1]
    steps = [(w.source.step, w.target.step) for w in drawing.schematic.wires]
    steps = sorted(pair for pair in steps if None not in pair)
    assert steps == [(0, 1), (1, 0), (1, 2), (2, 1), (2, 3), (3, 2)]


def test_a_written_loop_is_unrolled():
    assert titles(drawn("elman")[1]).count("tanh cell") == 4
    assert titles(drawn("elman", fold=False)[1]).count("tanh cell") == 9


@pytest.mark.parametrize("name", ["resnet", "encoder", "variational"])
def test_drawing_changes_nothing(name):
    model, x = MODELS[name]()
    before = model.state_dict()
    cg.manual_seed(1)
    expected = cg.rand(1).item()
    cg.manual_seed(1)
    first = cg.draw(model, x=x)
    assert cg.rand(1).item() == expected
    assert all(module.training for module in model.modules())
    assert all(np.array_equal(v.data, before[k].data) for k, v in model.state_dict().items())
    assert first.svg == cg.draw(model, x=x).svg


def test_a_result_is_drawn_with_its_loss():
    model, x = MODELS["lenet"]()
    loss = F.cross_entropy(model(x), cg.tensor([3]))
    drawing = cg.draw(loss, view="blocks", highlight=model[3])
    assert "cross entropy" in titles(drawing)
    assert counted(drawing) == 61706
    assert [c.title for c in drawing.schematic.cards.values() if c.lit] == ["5×5 conv, 16"]


def test_a_tuple_is_several_inputs_in_the_flow_view():
    model, x = MODELS["siamese"]()
    drawing = cg.draw(model, view="flow", x=x)
    assert drawing.ids_of(x[0]) and drawing.ids_of(x[1])


def test_dot_and_mermaid_keep_the_frames():
    import pygraphviz

    drawing = drawn("encoder")[1]
    graph = pygraphviz.AGraph(drawing.to_graphviz().source)
    (cluster,) = graph.subgraphs()
    assert 'label="encoder layer ×2"' in cluster.string()
    assert len(cluster) == len(drawing.schematic.frames[0].cards)
    assert 'subgraph frame0["encoder layer ×2"]' in drawing.to_mermaid()


@pytest.mark.parametrize("label", LABELS)
def test_labels_stay_text(label):
    model = architectures.Autoencoder()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "no installed font")
        drawing = cg.draw(model, symbols={"encoder": label, "decoder.0": label})
    assert frames(drawing)[0] == label.replace("\n", " ")
    assert label.replace("\n", " ") in titles(drawing)
    assert faults(drawing.scene) == []


class Wired(nn.Module):
    """Layers and blocks whose inputs are sums of earlier results, chosen at random."""

    def __init__(self, rng, depth):
        size = rng.randint(2, 5)
        self.sources = [{i, rng.randint(0, i)} for i in range(size)]
        self.layers = [
            Wired(rng, depth - 1) if depth and rng.random() < 0.4 else nn.Linear(3, 3)
            for _ in range(size)
        ]

    def forward(self, x):
        results = [x]
        for layer, sources in zip(self.layers, self.sources, strict=True):
            first, *rest = (results[i] for i in sources)
            results.append(layer(sum(rest, first)))
        return results[-1]


@pytest.mark.parametrize("seed", range(12))
def test_random_networks_have_no_overlaps(seed):
    model = Wired(random.Random(seed), 2)
    drawing = cg.draw(model, x=cg.zeros(1, 3), depth=3, direction=[None, "down"][seed % 2])
    assert faults(drawing.scene) == []
    assert counted(drawing) == sum(p.numel() for p in model.parameters())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": None}, "give it one"),
        ({"depth": -1}, "depth must be"),
        ({"values": True}, "values="),
        ({"fold": "layer"}, "fold="),
        ({"highlight": nn.ReLU()}, "not in this diagram"),
    ],
)
def test_bad_options_are_refused(options, message):
    model, x = MODELS["lenet"]()
    with pytest.raises(ValueError, match=message):
        cg.draw(model, view="blocks", **{"x": x} | options)


def test_the_flow_view_names_weights_as_textbooks_do():
    def names(model, x):
        return {node["label"] for node in cg.to_networkx(model(x)).nodes.values()}

    assert {"γ", "β"} <= names(nn.LayerNorm(3), cg.zeros(2, 3))
    assert {"Wᵢₕ", "Wₕₕ", "bᵢₕ", "bₕₕ"} <= names(nn.RNNCell(3, 4), cg.zeros(2, 3))


def test_a_permutation_is_not_called_a_transpose():
    x = cg.zeros(2, 3, 4)
    for result, word in ((x.permute(2, 0, 1), "permute"), (x.transpose(0, 1), "transpose")):
        assert [wire.label.text for wire in cg.draw(result).schematic.wires] == [word]


def test_the_input_is_shown_however_it_is_given():
    model = nn.Sequential(nn.Conv2d(1, 2, 3))
    images = np.ones((1, 1, 5, 5))
    cards = cg.draw(model(images), view="blocks").schematic.cards.values()
    assert [card.detail.text for card in cards if card.role == "input"] == ["1×1×5×5"]
    model = nn.Sequential(nn.ReLU(inplace=True), nn.Conv2d(1, 2, 3))
    assert titles(cg.draw(model, x=images))[1:] == ["ReLU", "3×3 conv, 2", "output"]
