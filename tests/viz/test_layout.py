"""Nothing overlaps or is cut off, and what is drawn by default can be read on a slide."""

from collections import Counter
from dataclasses import replace

import pytest
from overlaps import faults
from random_graphs import random_graph

import chalkgrad as cg
from chalkgrad import Value
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.layout.compose import arrange, compose
from chalkgrad.viz.layout.schematic import Card, Note, Schematic, Wire
from chalkgrad.viz.scene.legend import Key, legend
from chalkgrad.viz.scene.shapes import Box, Line, Scene, Text
from chalkgrad.viz.scene.styling import bounds_of
from chalkgrad.viz.themes import LIGHT


@pytest.mark.parametrize("seed", range(36))
def test_random_graphs_are_clean_and_legible(seed):
    roots = random_graph(seed, steps=[1, 4, 8, 14, 30][seed % 5], tensors=seed % 4 == 0)
    drawing = cg.draw(roots, view=[None, "flow", "circuit"][seed % 3])
    assert faults(drawing.scene) == []
    assert drawing.min_font_px >= 24


@pytest.mark.thorough
@pytest.mark.parametrize("shape", [{"direction": "down"}, {"rows": 3}, {"rows": 1}])
@pytest.mark.parametrize("seed", range(4))
def test_forced_arrangements_are_clean(seed, shape):
    roots = random_graph(100 + seed, steps=12, tensors=seed == 0)
    drawing = cg.draw(roots, view=["flow", "circuit"][seed % 2], fold=False, **shape)
    assert faults(drawing.scene) == []


@pytest.mark.parametrize(
    "shapes",
    [
        [Text(0, 0, "one", 24, "black"), Text(9, 0, "two", 24, "black")],
        [Text(0, 0, "one", 24, "black"), Line([(0, -50), (0, 50)], "black")],
        [Text(0, 0, "too wide", 24, "black"), Box(0, 0, 40, 40)],
        [Box(0, 0, 40, 40), Box(30, 0, 40, 40)],
        [Box(0, 0, 40, 40), Line([(-50, 0), (50, 0)], "black")],
    ],
)
def test_the_checker_sees_faults(shapes):
    assert faults(Scene(shapes))


def test_a_wire_leaves_an_output_after_its_name():
    x = Value(1.0)
    c = cg.sin(x)
    assert faults(cg.draw([c, cg.tanh(c)]).scene) == []


@pytest.mark.thorough
def test_a_large_layout_prints_nothing(capfd):
    cg.draw(random_graph(1, steps=150), view="flow", fold=False, rows=1)
    assert capfd.readouterr() == ("", "")


def test_a_long_chain_wraps_rather_than_shrinks():
    y = Value(0.5)
    for _ in range(30):
        y = cg.sin(y)
    drawing = cg.draw(y)
    gates = [text for text in drawing.scene.texts if "sin" in text.text]
    assert len(gates) == 30
    assert 2 <= len({gate.y for gate in gates}) <= 5
    assert drawing.min_font_px >= 24


def test_a_wide_graph_runs_down():
    xs = [Value(float(i)) for i in range(14)]
    drawing = cg.draw(cg.stack(xs), values=True)
    inputs = [text for text in drawing.scene.texts if text.text.startswith("$x_")]
    assert len(inputs) == 14
    assert len({text.y for text in inputs}) == 1


def test_operands_enter_a_minus_gate_in_their_order():
    a, b = Value(1.0), Value(2.0)
    schematic = cg.draw([a - b, b - a]).schematic
    wires = arrange(schematic).layout.wires
    heights = [wires[i][-1][-1][1] for i in range(4)]
    assert heights[0] < heights[1]
    assert heights[2] < heights[3]


def test_a_name_on_a_wire_keeps_its_place_between_frames():
    schematics = [
        Schematic({"v": Card("$v$", gate="+", value=Note(text, "value"))}, ())
        for text in ("?", "−12.34")
    ]
    arrangement = arrange(schematics[0], reserve=schematics)
    scenes = [compose(schematic, arrangement, LIGHT) for schematic in schematics]
    first, second = ([t.x for t in scene.texts if t.text.startswith("$v$")] for scene in scenes)
    assert first == second != []


def test_reserved_room_keeps_frames_still_and_clean():
    first = Schematic({"a": Card("$a$"), "b": Card("$b$")}, (Wire("a", "b"),))
    second = replace(
        first,
        cards={"a": Card("$a$", value=Note("3 + 2 = 5", "value")), "b": Card("$b$")},
        wires=(Wire("a", "b", label=Note(r"$\partial b/\partial a = 1$"), backward=True),),
        caption=(Note("A caption that is a good deal wider than the graph above it"),),
    )
    arrangement = arrange(first, reserve=[second])
    scenes = [compose(schematic, arrangement, LIGHT) for schematic in (first, second)]
    boxes = [[shape for shape in scene.shapes if isinstance(shape, Box)] for scene in scenes]
    assert boxes[0] == boxes[1]
    assert scenes[0].bounds == scenes[1].bounds
    assert faults(scenes[1]) == []


def test_a_legend_breaks_into_even_rows_that_fit():
    keys = [Key(f"key {i}", [Box(0, 0, 30, 20)]) for i in range(6)]
    shapes = legend(keys, 600, "black")
    assert list(Counter(shape.y for shape in shapes if isinstance(shape, Text)).values()) == [3, 3]
    assert bounds_of(shapes).width <= 600
    assert faults(Scene(shapes)) == []


def crossings(drawing):
    assert faults(drawing.scene) == []
    return arrange(drawing.schematic).layout.crossings


def weights(count, *shape):
    return (cg.randn(*shape, requires_grad=True) for _ in range(count))


def test_crossings_are_counted_and_a_dense_layer_keeps_its_own():
    wires = tuple(Wire(source, target) for source in "ab" for target in "xyz")
    layout = arrange(Schematic({key: Card(key) for key in "abxyz"}, wires)).layout
    assert layout.crossings == 3
    assert layout.cards["a"].body.left == layout.cards["b"].body.left


def test_no_wires_cross_in_a_gru():
    x, h = cg.randn(5), cg.randn(5)
    W_z, W_r, W_h, U_z, U_r, U_h = weights(6, 5, 5)
    z, r = cg.sigmoid(W_z @ x + U_z @ h), cg.sigmoid(W_r @ x + U_r @ h)
    c = cg.tanh(W_h @ x + U_h @ (r * h))
    assert crossings(cg.draw((1 - z) * h + z * c)) == 0


def test_no_wires_cross_in_an_lstm():
    x, h, c = cg.randn(3), cg.randn(5), cg.randn(5)
    (W_f, W_i, W_o, W_g), (U_f, U_i, U_o, U_g) = weights(4, 5, 3), weights(4, 5, 5)
    f, i = cg.sigmoid(W_f @ x + U_f @ h), cg.sigmoid(W_i @ x + U_i @ h)
    o, g = cg.sigmoid(W_o @ x + U_o @ h), cg.tanh(W_g @ x + U_g @ h)
    c_new = f * c + i * g
    drawing = cg.draw(o * cg.tanh(c_new))
    assert crossings(drawing) == 0
    assert "x, h" in [plain(card.title) for card in drawing.schematic.cards.values()]


def test_steps_with_a_loss_each_stand_in_one_row():
    W, U, V = weights(3, 4, 4)
    x, y, h = [cg.randn(4) for _ in range(3)], [cg.randn(4) for _ in range(3)], [cg.zeros(4)]
    for t in range(3):
        h.append(cg.tanh(W @ h[t] + U @ x[t]))
    drawing = cg.draw(sum(((V @ h[t + 1] - y[t]) ** 2).sum() for t in range(3)))
    heights = [text.y for text in drawing.scene.texts if "tanh" in text.text]
    assert heights == [heights[0]] * 3
    assert crossings(drawing) == 0
    assert not any("0 +" in text.text for text in drawing.scene.texts)


def test_a_wire_to_a_side_branch_bends_once():
    X, y, (w,) = cg.randn(50, 3), cg.randn(50), weights(1, 3)
    squares = w**2
    schematic = cg.draw(((X @ w - y) ** 2).mean() + squares.sum()).schematic
    (index,) = (i for i, wire in enumerate(schematic.wires) if wire.target == id(squares))
    (stroke,) = arrange(schematic).layout.wires[index]
    assert len({round(height) for _, height in stroke}) == 2
