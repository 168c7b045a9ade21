"""What the flow, circuit and chain views say, and the options that change it."""

import pytest
from overlaps import faults

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F
from chalkgrad.viz.formula.markup import plain


def titles(drawing):
    return [plain(card.title) for card in drawing.schematic.cards.values()]


def written(drawing):
    return [plain(text.text) for text in drawing.scene.texts]


def card(drawing, node):
    return drawing.schematic.cards[id(node)]


@pytest.fixture
def olah():
    a, b = Value(2.0, label="a"), Value(1.0, label="b")
    return a, b, (a + b) * (b + 1)


def test_a_hidden_layer_reads_as_in_the_lecture():
    X, y = cg.datasets.moons(100, noise=0.2, seed=0)
    U = cg.randn(2, 8, requires_grad=True)
    w = cg.randn(8, requires_grad=True)
    L = F.binary_cross_entropy_with_logits(cg.relu(X @ U) @ w, y)
    drawing = cg.draw(L, symbols={"relu": "α"})
    stages = ["X", "XU", "α(XU)", "α(XU)w", "ℓ(α(XU)w, y)", "L"]
    row = sorted((t for t in drawing.scene.texts if plain(t.text) in stages), key=lambda t: t.x)
    assert [plain(text.text) for text in row] == stages
    assert max(text.y for text in row) - min(text.y for text in row) < 4
    assert all(wire.label.text for wire in drawing.schematic.wires)
    assert {"100 × 8", "2 × 8", "data", "parameter", "output"} <= set(written(drawing))
    assert drawing.min_font_px >= 24
    assert faults(drawing.scene) == []


def test_a_circuit_has_a_gate_for_each_op():
    x = Value(1.0)
    drawing = cg.draw(1 / (1 + cg.exp(-x)))
    gates = [plain(card.gate) for card in drawing.schematic.cards.values()]
    assert gates == ["", "×(−1)", "exp", "+1", "1/(·)"]


def test_values_and_gradients_have_two_colours(olah):
    _, b, e = olah
    e.backward()
    drawing = cg.draw(e)
    colours = {text.text: text.color for text in drawing.scene.texts}
    assert (colours["6"], colours["5"]) == (drawing.theme.value, drawing.theme.gradient)
    assert (card(drawing, b).value.text, card(drawing, b).gradient.text) == ("1", "5")


def test_not_computed_yet_is_not_zero():
    x = Value(-1.0)
    y = cg.relu(x)
    assert card(cg.draw(y), x).gradient.text == "?"
    y.backward()
    assert card(cg.draw(y), x).gradient.text == "0"


@pytest.mark.parametrize("view", ["flow", "circuit"])
def test_a_square_has_two_edges(view):
    x = Value(3.0)
    lines = [s for s in cg.draw(x * x, view).scene.shapes if getattr(s, "curved", False)]
    assert len({line.points[-1] for line in lines}) == 2


def test_small_tensors_show_their_entries_and_large_ones_their_shape():
    small, large = cg.tensor([[1.0, 2.0], [3.0, 4.0]]), cg.arange(60.0).reshape(10, 6).detach()
    assert card(cg.draw(small.sum()), small).value.text == (("1", "2"), ("3", "4"))
    assert not card(cg.draw(large.sum()), large).value.text
    asked = card(cg.draw(large.sum(), values=True), large)
    assert (asked.detail.text, str(asked.value.text)) == ("10 × 6", "heat map, 0 to 59")


def test_values_gradients_shapes_and_the_legend_can_be_hidden():
    w = cg.ones(9, requires_grad=True)
    L = (w * 2).sum() / 7
    L.backward()
    bare = cg.draw(L, values=False, grads=False, shapes=False, legend=False)
    assert set(written(bare)) == {"w", "2w", "Σ(2w)", "L = Σ(2w)/7", "multiply", "sum", "divide"}
    assert "2.5714" in written(cg.draw(L, digits=5))


def test_a_path_is_highlighted(olah):
    a, b, e = olah
    drawing = cg.draw(e, path=(a, e))
    assert [bool(card.lit) for card in drawing.schematic.cards.values()] == [1, 0, 1, 0, 1]
    assert sum(bool(wire.lit) for wire in drawing.schematic.wires) == 2
    assert sum(bool(wire.lit) for wire in cg.draw(e, path=b).schematic.wires) == 4
    assert not any(wire.lit for wire in cg.draw(e, highlight=[a, b]).schematic.wires)


def test_several_outputs():
    x = Value(1.0)
    s, c = cg.sin(x), cg.cos(x)
    assert [card.role for card in cg.draw([s, c]).schematic.cards.values()][1:] == ["output"] * 2


def test_a_users_op_is_drawn():
    cube = cg.elementwise("my cube^3", lambda x: x**3, lambda x, out: 3 * x**2)
    x = Value(2.0)
    assert "my cube^3" in written(cg.draw(cube(x)))
    assert "my cube^3(x)" in written(cg.draw(cube(x), "flow"))


def test_drawing_changes_nothing(olah):
    a, _, e = olah
    cg.draw(e)
    assert not a.has_grad
    assert e.label is None


@pytest.fixture
def model():
    return nn.Sequential(nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 3), nn.Tanh(), nn.Linear(3, 1))


def test_a_sequential_is_the_lectures_chain(model):
    assert titles(cg.draw(model)) == ["x", "W¹", "f¹", "W²", "f²", "W³", "g"]
    X, y = cg.ones(5, 2), cg.ones(5, 1)
    drawing = cg.draw(F.mse_loss(model(X), y), notation="chain")
    assert titles(drawing)[-4:] == ["g", "y", "ℒ", "J"]
    assert faults(drawing.scene) == []


def test_a_sequential_in_matrix_notation():
    model = nn.Sequential(
        *(nn.Linear(2, 8, bias=False), nn.ReLU(), nn.Linear(8, 3, bias=False), nn.Tanh()),
        nn.Linear(3, 1, bias=False),
    )
    drawing = cg.draw(model, notation="matrix")
    assert titles(drawing)[-1] == "β(α(XU)V)w"
    assert card(drawing, model[0].weight).detail.text == "2 × 8"
    assert "n × 8" in written(drawing)


def test_a_deep_chain_leaves_out_its_middle():
    model = nn.Sequential(*(layer for _ in range(30) for layer in (nn.Linear(2, 2), nn.ReLU())))
    drawing = cg.draw(model)
    assert {"W¹", "24 layers", "W³⁰"} <= set(written(drawing))
    assert drawing.min_font_px >= 24


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"view": "tree"}, ValueError, "choose from flow, circuit"),
        ({"view": Value(1.0)}, TypeError, "put them in a list"),
        ({"view": "network"}, ValueError, "no neuron or linear layer"),
        ({"theme": "blue"}, ValueError, "light, dark, print"),
        ({"digits": 0}, ValueError, "digits"),
        ({"rows": 0}, ValueError, "rows"),
        ({"symbols": ["α"]}, TypeError, "symbols maps"),
        ({"colour": "red"}, TypeError, "unexpected keyword argument 'colour'"),
        ({"highlight": Value(1.0)}, ValueError, "not computed from it"),
        ({"fold": "all"}, ValueError, "can't fold by 'all'"),
        ({"notation": "chain"}, ValueError, "one chain of tensor layers"),
    ],
)
def test_mistakes_are_named(olah, options, error, message):
    with pytest.raises(error, match=message):
        cg.draw(olah[2], **options)


def test_drawing_a_model_uses_no_random_numbers_and_keeps_its_mode():
    model = nn.Sequential(nn.Linear(2, 3), nn.Dropout(0.5), nn.Linear(3, 1))
    cg.manual_seed(0)
    expected = cg.rand(1).item()
    cg.manual_seed(0)
    with cg.no_grad():
        assert titles(cg.draw(model)) == ["x", "W¹", "W²", "g"]
    assert cg.rand(1).item() == expected
    assert model[1].training


def test_the_input_of_a_feature_map_is_worked_out():
    model = nn.Sequential(cg.features.Polynomial(2), nn.Linear(10, 1))
    drawing = cg.draw(model)
    assert titles(drawing) == ["x", "Φ", "W¹", "g"]
    assert {"n × 3", "n × 10"} <= set(written(drawing))


def test_a_model_that_takes_any_input_asks_for_one():
    class Radius(nn.Linear):
        def forward(self, x):
            return super().forward((x**2).sum(1, keepdim=True))

    with pytest.raises(ValueError, match="x=X"):
        cg.draw(Radius(1, 1))
    assert "9 × 2" in written(cg.draw(Radius(1, 1), x=cg.ones(9, 2)))


def test_in_print_a_circuit_marks_its_gradients(olah):
    _, b, e = olah
    e.backward()
    assert card(cg.draw(e, theme="print"), b).gradient.text == "∇ 5"


@pytest.mark.parametrize("model", [nn.Neuron(2), nn.Layer(2, 2), nn.MLP(2, [3, 1])])
def test_scalar_models_are_drawn_as_neurons(model):
    assert {"x₁", "x₂"} <= set(written(cg.draw(model)))


def test_a_shortcut_is_not_lost_in_a_chain():
    class Residual(nn.Linear):
        def forward(self, x):
            return x + super().forward(x)

    schematic = cg.draw(Residual(3, 3)).schematic
    data = next(key for key, card in schematic.cards.items() if card.role == "input")
    assert sum(wire.source == data for wire in schematic.wires) == 2


def test_a_three_layer_loss_fits_unfolded(model):
    drawing = cg.draw(F.mse_loss(model(cg.ones(100, 2)), cg.ones(100, 1)))
    assert {"Z⁽¹⁾", "= X(W⁽¹⁾)ᵀ + b⁽¹⁾", "= ReLU(Z⁽¹⁾)", "W⁽³⁾", "b⁽³⁾"} <= set(written(drawing))
    assert drawing.min_font_px >= 24
    assert faults(drawing.scene) == []


def test_neurons_stand_in_their_order():
    drawing = cg.draw(nn.MLP(2, [4, 1])([Value(1.0), Value(2.0)]), fold="neuron")
    texts = sorted(drawing.scene.texts, key=lambda text: text.y)
    hidden = [text.text for text in texts if text.text.startswith("neuron 1")]
    assert hidden == [f"neuron 1.{i}" for i in (1, 2, 3, 4)]
