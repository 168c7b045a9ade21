"""The worked examples, and the lab."""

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
