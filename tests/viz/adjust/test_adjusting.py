"""Hiding, colouring, moving and revealing, in every kind of figure."""

import math
import random
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure
from overlaps import faults

import chalkgrad as cg
from chalkgrad import Tensor, Value, nn
from chalkgrad.viz.scene.shapes import Line
from chalkgrad.viz.scene.tints import contrast, look_in
from chalkgrad.viz.themes import THEMES


@pytest.fixture
def g():
    a, b = Value(2.0, label="a"), Value(1.0, label="b")
    c, d = a + b, b + 1
    e = c * d
    c.label, d.label, e.label = "cat", "dog", "elk"
    e.backward()
    return SimpleNamespace(a=a, b=b, c=c, d=d, e=e)


KINDS = [
    *({"view": view} for view in ("flow", "circuit", "neuron", "network", "blocks")),
    {"notation": "chain"},
    *({"stepper": x} for x in ({}, {"by": "named"}, {"view": "network"}, {"by": "entry"})),
]


def figure(kind, choose=lambda h: {}):
    """A drawing of two layers, a node in its middle, and its result."""
    first, second = nn.Linear(2, 2), nn.Linear(2, 1)
    h = first(Tensor([[1.0, 2.0]])).tanh()
    y = second(h)
    if "stepper" not in kind:
        return cg.draw(y, **kind, **choose(h)), h, y
    loss = (y**2).sum()
    index = 2 if kind["stepper"] == {"by": "entry"} else 1
    return cg.Stepper(loss, **kind["stepper"], **choose(h)).draw(index), h, y


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_kind_of_figure_can_be_adjusted(kind):
    drawing, h, y = figure(kind, lambda h: {"colors": {h: "red"}})
    assert "#ff0000" in drawing.svg or look_in("#ff0000", drawing.theme).fill in drawing.svg
    moved = drawing.move(h, 10, -300)
    assert moved.position(h) == pytest.approx(np.add(drawing.position(h), (10, -300)))
    assert moved.position(y) == pytest.approx(drawing.position(y))
    assert moved.scene.bounds.top < moved.bounds_of(h).top
    early, late = moved.reveal([h, y])
    assert early.scene.bounds == late.scene.bounds == moved.scene.bounds
    assert early.position(h) == late.position(h) == moved.position(h)
    with pytest.raises(ValueError, match="not in this picture"):
        early.ids_of(y)
    hidden, h, y = figure(kind, lambda h: {"hide": [h]})
    assert hidden.ids_of(y)
    with pytest.raises(ValueError, match="not in this picture"):
        hidden.ids_of(h)


@pytest.mark.parametrize("seed", range(8))
def test_wires_are_solid_for_edges_and_dashed_for_paths_through_hidden_nodes(seed):
    rng, nodes = random.Random(seed), [Value(1.0), Value(2.0)]
    for _ in range(5):
        nodes.append(nodes[-1] * rng.choice(nodes[:-1]))
    hidden = set(rng.sample(nodes[:-1], 2))

    def behind(node):
        return {y for x in node.inputs for y in (behind(x) if x in hidden else [x])}

    drawing = cg.draw(nodes[-1], "flow", hide=hidden, fold=False)
    cards, seen = drawing.schematic.cards, [x for x in nodes if x not in hidden]
    drawn = {
        (id(cards[w.source].nodes[0]), id(cards[w.target].nodes[0]), w.dashed)
        for w in drawing.schematic.wires
    }
    solid = {(id(x), id(y), False) for y in seen for x in y.inputs if x not in hidden}
    dashed = {(id(s), id(y), True) for y in seen for x in hidden & {*y.inputs} for s in behind(x)}
    assert drawn == solid | dashed
    assert not faults(drawing.scene)


@pytest.mark.parametrize("view", ["flow", "circuit"])
@pytest.mark.parametrize("shift", [(0, -60), (20, -90)])
def test_wires_follow_a_moved_node(g, view, shift):
    drawing = cg.draw(g.e, view)
    moved = drawing.move(g.c, *shift)
    name = f"{drawing.ids_of(g.a)[0]}-to-{drawing.ids_of(g.c)[0]}/line"
    (before,), (after,) = (x.scene.groups[name].shapes for x in (drawing, moved))
    assert isinstance(after, Line)
    assert after.head
    assert math.dist(after.points[0], before.points[0]) < 1e-6
    assert after.points[-1] == pytest.approx(np.add(before.points[-1], shift))
    assert not faults(moved.scene)


def test_a_frame_follows_its_block():
    layer = nn.TransformerEncoderLayer(8, 2, 16)
    drawing = cg.draw(nn.Sequential(layer, nn.Linear(8, 2)), x=np.ones((1, 3, 8)), depth=2)
    moved = drawing.move(layer.linear1, 0, -400)
    frame = moved.scene.groups["frame-0"].bounds
    assert frame.top < moved.bounds_of(layer.linear1).top


def test_position_is_where_the_node_is_painted(g):
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    for drawing in (
        cg.draw(g.e, colors={g.a: "yellow"}),
        cg.Stepper(g.e, colors={g.a: "yellow"}).draw(),
    ):
        canvas = FigureCanvasAgg(Figure())
        ax, drawing = canvas.figure.subplots(), drawing.move(g.a, 0, -30)
        drawing.paint(ax)
        canvas.draw()
        pixels = np.asarray(canvas.buffer_rgba())[::-1]
        rows, columns = np.nonzero((pixels[..., :3] == (255, 255, 0)).all(-1))
        centre = (columns.min() + columns.max()) / 2, (rows.min() + rows.max()) / 2
        assert ax.transData.transform(drawing.position(g.a)) == pytest.approx(centre, abs=2)


@pytest.mark.parametrize("theme", THEMES.values(), ids=list(THEMES))
def test_text_stays_legible_on_any_colour(theme):
    for color in ("#000000", "#ffffff", "#ff0000", "#ffff00", "#000080", "#80808080"):
        fill = look_in(color, theme).fill
        assert min(contrast(fill, ink) for ink in (theme.ink, theme.gradient)) >= 4.5


def test_colours_reach_the_legend_dot_and_mermaid(g):
    drawing = cg.draw(g.e, colors={(g.a, g.b): "red"})
    assert "input" not in [key.meaning for key in drawing.schematic.legend]
    assert drawing.to_graphviz().source.count("#ff0000") == 2
    assert drawing.to_mermaid().count("#ff0000") == 2


def test_a_build_up_keeps_later_nodes_and_their_notes_secret(g):
    drawing = cg.draw(g.e).note(g.c, "a sum").brace([g.c, g.d], "factors").move(g.c, 0, -20)
    frames = drawing.reveal([g.c, g.d, g.e])
    for word, first in (("a sum", 0), ("dog", 1), ("factors", 1), ("elk", 2)):
        assert [word in x.svg + repr(x) for x in frames] == [i >= first for i in range(3)]
    assert "brace-2" not in frames[0].scene.groups
    assert frames[-1].svg == drawing.svg


def test_a_worksheet_keeps_its_key_and_marking(g):
    sheet = cg.draw(g.e, blanks=True, hide=[g.d]).move(g.c, 0, -30)
    assert sheet.key is not sheet
    assert sheet.key.position(g.c) == sheet.position(g.c)
    assert not any("dog" in name for name in sheet.blanks)
    assert f"1 of {len(sheet.blanks)} right" in str(sheet.grade({g.c: 3}))


def test_bad_input_is_named(g):
    for error, words, call in (
        (ValueError, "not in this picture", lambda: cg.draw(g.c, hide=[g.e])),
        (ValueError, "not in this picture", lambda: cg.Stepper(g.c, colors={g.e: "red"})),
        (ValueError, "nothing to draw", lambda: cg.draw(g.c, hide=[g.a, g.b, g.c])),
        (ValueError, "matplotlib colour", lambda: cg.draw(g.c, colors={g.a: "reddish"})),
        (TypeError, "takes Values", lambda: cg.draw(g.c, hide="a")),
        (ValueError, "dx must be", lambda: cg.draw(g.c).move(g.a, math.nan, 0)),
        (ValueError, "at least one", lambda: cg.draw(g.c).reveal([])),
    ):
        with pytest.raises(error, match=words):
            call()
