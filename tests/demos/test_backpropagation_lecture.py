"""The worked examples, the engine, the lab and the training step."""

import numpy as np
import pytest
from pytest import approx

SIGMOID = {"w0": -0.196612, "w1": -0.393224, "w2": 0.196612, "x0": 0.393224, "x1": -0.589836}


@pytest.mark.parametrize(
    ("step", "value", "gradients"),
    [
        ("gates", -12, {"x": -4, "y": -4, "z": 3}),
        ("paths", 6, {"a": 2, "b": 5}),
        ("trace", 11.652071, {"x1": 5.5, "x2": 1.716338}),
        ("sigmoid", 0.731059, SIGMOID),
        ("tanh", 0.707107, {"x1": -1.5, "x2": 0.5, "w1": 1, "w2": 0, "b": 0.5}),
    ],
)
def test_a_worked_example(demo, step, value, gradients):
    s = demo("backprop")[f"backprop-{step}"]
    stepper = s.outcome.figure
    totals = {step.node: step.total for step in stepper if step.phase == "backward"}
    assert stepper.root.data == approx(value, abs=1e-6)
    assert {name: totals[getattr(s, name)] for name in gradients} == approx(gradients, abs=1e-6)
    assert {name: getattr(s, name).grad for name in gradients} == approx(gradients, abs=1e-6)
    assert len(s.slide.svgs) == len(stepper)


def test_gradcheck_finds_the_wrong_rule_and_passes_the_mended_one(demo):
    s = demo("wrong-rule")["lab-mended"]
    assert (s.report.status, s.report.op) == ("failed", "swish")
    assert s.mended.status == "passed"
    sigma = s.x.sigmoid().data
    assert (s.measured - s.claimed).data == approx(s.x.data * sigma * (1 - sigma), abs=1e-8)


SLOPE_OF_SIGMOID = np.exp(-1.5) / (1 + np.exp(-1.5)) ** 2


@pytest.mark.parametrize(
    ("step", "slopes"),
    [
        ("slopes-check", [1, 1, -4, 3]),
        ("chain-rule-check", [-4, -4, 3]),
        ("backward-check", [2, 5]),
        ("more-ops-check", [1, -1, 3, SLOPE_OF_SIGMOID]),
    ],
)
def test_the_engine_agrees_with_chalkgrad_and_finite_differences(demo, step, slopes):
    s = demo("build-an-engine")[f"engine-{step}"]
    assert [row[1:] for row in s.rows] == [approx([slope] * 3) for slope in slopes]
    assert s.outcome.printed == f"{len(slopes)} of {len(slopes)} slopes agree."


def test_the_first_try_keeps_only_the_last_path(demo):
    bug, picture = (demo("build-an-engine")[name] for name in ("engine-bug", "engine-two-paths"))
    assert [row[1:] for row in bug.rows] == [approx([2, 2, 2]), approx([2, 5, 5])]
    assert bug.outcome.printed == "1 of 2 slopes agree.\nWe get ∂f/∂b = 2, but it is 5."
    assert "3 directly, and 2 through $c$" in picture.painted


def test_the_engine_puts_each_number_once_after_its_inputs(demo):
    s = demo("build-an-engine")["engine-descent"]
    assert [number.data for number in s.order] == [-2, 5, 3, -4, -12]
    order = s.in_order(s.L)
    places = {number: place for place, number in enumerate(order)}
    assert len(places) == len(order)
    assert all(places[source] < places[n] for n in order for source, _ in n.edges)


def test_the_engine_trains_a_neuron_as_chalkgrad_does(demo):
    s = demo("build-an-engine")["engine-trained"]
    assert s.losses == approx(s.history.loss, abs=1e-12)
    assert [w.data for w in s.weights] == approx([p.data for p in s.neuron.parameters()])
    assert s.losses[-1] < s.losses[0] / 5


def test_every_part_of_the_engine_is_a_slide_of_code(demo):
    slides = [s.slide for s in demo("build-an-engine").values()]
    shown = "\n".join(slide.step.code for slide in slides if not (slide.drawings or slide.printed))
    for name in ("add", "mul", "in_order", "first_try", "backward", "sub", "square", "sigmoid"):
        assert f"def {name}(" in shown
    assert "class Number" in shown and "backward(L)" in shown


def test_the_training_step_has_mazurs_numbers(demo):
    s = demo("training-step")["by-hand-summary"]
    assert [o.data for o in s.network([0.05, 0.1])] == approx([s.o1.data, s.o2.data])
    assert (s.E.data, s.last.new) == approx((0.298371, 0.291028), abs=1e-6)
    assert s.rows[4][1:] == approx([0.4, 0.082167, 0.358916], abs=1e-6)
    assert s.rows[0][3] == approx(0.149781, abs=1e-6)
    sizes = [abs(w.grad) for w in s.weights]
    assert 20 * max(sizes[:4]) < min(sizes[4:])


def test_each_part_of_the_training_step_has_the_frames_that_its_caption_is_about(demo):
    steps = demo("training-step")
    stepper = steps["by-hand-summary"].steps
    equations = iter(step.lines()[0] for step in stepper)
    for part, starts in {
        "forward": ["z_h₁", "z_h₂", "z_o₁", "z_o₂", "E"],
        "outputs": ["δ_o₁", "δ_o₂"],
        "output-weights": [f"∂E/∂w{i}" for i in "₅₆₇₈"],
        "hidden": ["δ_h₁", "δ_h₂"],
        "hidden-weights": [f"∂E/∂w{i}" for i in "₁₂₃₄"],
        "update": [*(f"w{i}" for i in "₁₂₃₄₅₆₇₈"), "E:"],
    }.items():
        frames = steps[f"by-hand-{part}"].outcome.figure
        assert [next(equations).split()[0] for _ in frames] == starts


def test_the_worksheet_hides_what_its_key_shows(demo):
    sheet, key = (demo("training-step")[name] for name in ("worksheet", "worksheet-key"))
    h = 1 / (1 + np.exp(-1))
    delta = 2 * (1.5 * h - 0.4) * 1.5 * h * (1 - h)
    answers = {f"{number:.4g}" for number in (h, delta, 2 * delta)}
    assert answers <= set(key.painted) and not answers & set(sheet.painted)
    assert f"w = {0.5 - 0.1 * 2 * delta:.3f}" in key.outcome.printed


def test_the_marking_finds_one_slip_that_spoils_three_answers(demo):
    grade = demo("training-step")["worksheet-marking"].grade
    lost = {mark.name: mark.status for mark in grade.marks if mark.status != "right"}
    assert lost == {"∂L/∂z": "wrong", "∂L/∂w": "follows", "∂L/∂x": "follows"}
    assert grade.first_mistake.slips == ("activation",)
