"""Nothing overlaps or is cut off, and what is drawn by default can be read on a slide."""

from collections import Counter
from dataclasses import replace

import pytest
from overlaps import faults
from random_graphs import random_graph

import chalkgrad as cg
from chalkgrad import Value
from chalkgrad.viz.canvas.legend import Key, legend
from chalkgrad.viz.canvas.scene import Box, Line, Scene, Text
from chalkgrad.viz.canvas.styling import bounds_of
from chalkgrad.viz.graphs.compose import arrange, compose
from chalkgrad.viz.graphs.sheet import Card, Note, Sheet, Wire
from chalkgrad.viz.themes import LIGHT


@pytest.mark.parametrize("seed", range(36))
def test_random_graphs_are_clean_and_legible(seed):
    roots = random_graph(seed, steps=[1, 4, 8, 14, 30][seed % 5], tensors=seed % 4 == 0)
    drawing = cg.draw(roots, view=[None, "flow", "circuit"][seed % 3])
    assert faults(drawing.scene) == []
    assert drawing.min_font_px >= 24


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
    sheet = cg.draw([a - b, b - a]).sheet
    wires = arrange(sheet).layout.wires
    heights = [wires[i][-1][-1][1] for i in range(4)]
    assert heights[0] < heights[1]
    assert heights[2] < heights[3]


def test_a_name_on_a_wire_keeps_its_place_between_frames():
    sheets = [
        Sheet({"v": Card("$v$", gate="+", value=Note(text, "value"))}, ())
        for text in ("?", "−12.34")
    ]
    arrangement = arrange(sheets[0], reserve=sheets)
    scenes = [compose(sheet, arrangement, LIGHT) for sheet in sheets]
    first, second = ([t.x for t in scene.texts if t.text.startswith("$v$")] for scene in scenes)
    assert first == second != []


def test_reserved_room_keeps_frames_still_and_clean():
    first = Sheet({"a": Card("$a$"), "b": Card("$b$")}, (Wire("a", "b"),))
    second = replace(
        first,
        cards={"a": Card("$a$", value=Note("3 + 2 = 5", "value")), "b": Card("$b$")},
        wires=(Wire("a", "b", label=Note(r"$\partial b/\partial a = 1$"), backward=True),),
        caption=(Note("A caption that is a good deal wider than the graph above it"),),
    )
    arrangement = arrange(first, reserve=[second])
    scenes = [compose(sheet, arrangement, LIGHT) for sheet in (first, second)]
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
