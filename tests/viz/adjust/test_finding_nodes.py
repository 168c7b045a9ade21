"""Every kind of figure knows where its nodes are, and still does once it is adjusted."""

from dataclasses import replace

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import Tensor, Value, nn


@pytest.mark.parametrize("options", [{}, {"by": "named"}, {"by": "entry"}, {"view": "network"}])
def test_the_frames_of_every_walk_know_their_nodes(options):
    x, W = Tensor([[1.0, 2.0]]), Tensor(np.eye(2), requires_grad=True)
    z = x @ W
    L = (z.tanh() ** 2).sum()
    stepper = cg.Stepper(L, **options)
    for frame in (stepper.draw(), stepper.draw(1)):
        assert frame.bounds_of(x).centre[0] < frame.bounds_of(z).centre[0]
        assert set(frame.ids_of(W)) <= set(frame.scene.groups)


def test_an_architecture_diagram_knows_its_modules():
    first, second = nn.Linear(2, 3), nn.Linear(3, 1)
    drawing = cg.draw(nn.Sequential(first, nn.ReLU(), second), "blocks")
    assert drawing.bounds_of(first).right < drawing.bounds_of(second).left
    with pytest.raises(ValueError, match="this Linear is not in this picture"):
        drawing.ids_of(nn.Linear(2, 2))


def test_another_scene_keeps_all_else():
    x = Value(3.0)
    y = x * x
    sheet = cg.draw(y, blanks=True)
    other = sheet._with_scene(replace(sheet.scene, title="Question 1"))
    assert "Question 1" in other.svg
    assert (other.key, other.blanks, other.ids_of(x)) == (sheet.key, sheet.blanks, sheet.ids_of(x))
