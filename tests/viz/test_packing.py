"""The player's frames share their pieces, and come back to the byte."""

import base64
import json
import re
import zlib

import numpy as np
import pytest
from awkward_labels import LABELS
from matplotlib.path import Path

import chalkgrad as cg
from chalkgrad import Value
from chalkgrad.viz.files.packing import pack
from chalkgrad.viz.files.svg import to_svg
from chalkgrad.viz.scene.shapes import Scene, Text
from chalkgrad.viz.scene.typeset import outline


def unpack(packed):
    data = json.loads(zlib.decompress(base64.b64decode(packed)))
    joined = []
    for piece in data["pieces"]:
        joined.append(piece if isinstance(piece, str) else "".join(joined[n] for n in piece))
    return [joined[n] for n in data["frames"]]


@pytest.mark.filterwarnings("ignore:no installed font")
def test_labels_come_back_whole():
    labels = [*LABELS, "<g", "</g>\n", 'l1 2z d="M1"', "q-1z"]
    svgs = [cg.draw(Value(1.0, label=label), title=label).svg for label in labels]
    assert unpack(pack(svgs)) == svgs


def test_nine_steps_weigh_less_than_one_of_their_pictures():
    a, b = Value(2.0), Value(1.0)
    stepper = cg.Stepper((a + b) * (b + 1))
    assert len(stepper.html().encode()) < 40_000 < len(stepper.draw(5).svg)


def lettering(words):
    svg = to_svg(Scene([Text(0, 0, words, 30, "black")], "", ""), 1)
    return re.search(r' d="([^"]*)"', svg)[1]


def test_a_glyph_is_written_the_same_wherever_it_stands():
    contours = re.split(r"M-?\d+ -?\d+", lettering("7 w7 ij7.7"))
    assert contours.count(contours[1]) == 4


def test_relative_commands_trace_the_outline():
    words = r"größe $\frac{\partial L}{\partial w_1}$"
    points = []
    for letter, numbers in re.findall(r"([Mlqc])([-\d ]+)", lettering(words)):
        pairs = np.array(re.findall(r"-?\d+", numbers), int).reshape(-1, 2)
        points.extend(pairs + (0 if letter == "M" else points[-1]))
    line = outline(words)
    np.testing.assert_allclose(
        points, line.vertices[line.codes != Path.CLOSEPOLY] * (1000, -1000), atol=1.001
    )
