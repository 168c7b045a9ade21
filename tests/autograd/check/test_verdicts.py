"""Wrong rules fail, right rules never do, and the report says why."""

import math
import pickle

import numpy as np
import pytest
from programs import random_program

import chalkgrad as cg
from chalkgrad import Value

SCALES = [1e-6, 1e-3, 1.0, 1e3, 1e6]


def check(f, inputs, **settings):
    return cg.gradcheck(f, inputs, raise_exception=False, **settings)


def cube_off_by(factor):
    return cg.elementwise("cube", lambda x: x**3, lambda x, out: factor * 3 * x**2)


@pytest.mark.parametrize("offset", [0, 1, 1e6, 1e9])
@pytest.mark.parametrize("x", [1.0, np.array([0.5, -2.0])], ids=["value", "tensor"])
def test_a_sign_flipped_gradient_of_a_millionth_fails(offset, x):
    faint = cg.elementwise("faint", lambda x: offset + 1e-6 * x, lambda x, out: -1e-6)
    report = check(faint, x)
    assert (report.status, report.op) == ("failed", "faint")


@pytest.mark.parametrize("scale", [1e-12, *SCALES, 1e12])
@pytest.mark.parametrize("factor", [1.00005, 0.99995])
def test_a_rule_that_is_five_thousandths_of_a_percent_off_fails(scale, factor):
    assert check(cube_off_by(1), 1.3 * scale)
    report = check(cube_off_by(factor), 1.3 * scale)
    assert (report.status, report.op) == ("failed", "cube")


@pytest.mark.parametrize(
    "hide",
    [lambda op, x: x + 1e-12 * op(x), lambda op, x: 1e20 + op(x), lambda op, x: op(op(x))],
    ids=["scaled down", "drowned", "cancelled"],
)
def test_a_wrong_rule_cannot_hide_in_the_rest_of_f(hide):
    assert check(lambda x: hide(cube_off_by(-1), x), 0.7).op == "cube"


@pytest.mark.parametrize(
    ("forward", "rule", "x"),
    [
        (lambda x: x**2, 1.0, 0.0),
        (lambda x: np.maximum(x, 0), 0.01, -1.0),
        (lambda x: np.maximum(x, 0), 0.5, 1e-7),
        (lambda x: np.maximum(x, 0), 20.0, 0.0),
        (np.tanh, 0.0, 3.0),
        (np.tanh, math.nan, 0.5),
        (np.log, lambda x, out: 1.00005 / x, 1e-7),
        (lambda x: np.maximum(x, 0), 1.0, -1e-7),
        (lambda x: x + np.sin(x), 1.0, 2.0),
        (np.sin, None, 1.0),
    ],
)
def test_wrong_rules_that_some_step_would_agree_with(forward, rule, x):
    op = cg.elementwise("mine", forward, rule)
    assert check(lambda x: op(x) + x, x).op == "mine"


@pytest.mark.parametrize(
    ("ripple", "x"),
    [(lambda x: 1e-9 * np.sin(1e9 * x), 1e-3), (lambda x: np.exp(-((x - 1000) ** 2)), 1000.5)],
)
def test_a_rule_that_misses_a_fine_ripple_does_not_pass(ripple, x):
    assert not check(cg.elementwise("mine", lambda x: x + ripple(x), 1.0), x)


@pytest.mark.parametrize(
    ("f", "x"),
    [
        (cg.relu, 1e-7),
        (cg.relu, -1e-7),
        (cg.step, 1e-9),
        (cg.log, 1e-7),
        (cg.log, 1e-200),
        (cg.sqrt, 1e-12),
        (lambda x: x**2, 1e12),
        (lambda x: x**2, 0.0),
        (lambda x: x**3, 0.0),
        (lambda x: x.relu() ** 2, 0.0),
        (cg.cos, 0.0),
        (cg.sin, math.pi / 2),
        (cg.tan, math.pi / 2 - 1e-6),
        (cg.exp, 700.0),
        (cg.exp, -700.0),
        (cg.tanh, 15.0),
        (cg.tanh, 1000.0),
        (cg.sigmoid, 30.0),
        (cg.softplus, -1000.0),
        (lambda x: cg.sin(1e6 * x), 1.0),
        (lambda x: cg.sin(1 / x), 1e-4),
        (lambda x: 1e15 + cg.sin(x), 1.0),
        (lambda x: (x + 1e8) - 1e8, 0.3),
        (lambda x: cg.exp(x) - 1, 1e-12),
        (lambda x: cg.where(x > 0, cg.sqrt(x), 0), -1.0),
        (lambda x: x - x, 2.0),
    ],
)
def test_awkward_points_pass(f, x):
    for given in (x, np.array([x])):
        report = check(f, given)
        assert report.status == "passed", report


@pytest.mark.parametrize(
    ("forward", "rule"),
    [
        (lambda x: np.log(1 + np.exp(x)), lambda x, out: 1 / (1 + np.exp(-x))),
        (lambda x: np.exp(x) - 1, lambda x, out: out + 1),
        (lambda x: 1 - np.cos(x), lambda x, out: np.sin(x)),
        (lambda x: x - np.sin(x), lambda x, out: 1 - np.cos(x)),
        (lambda x: np.sqrt(x * x + 1) - x, lambda x, out: x / np.sqrt(x * x + 1) - 1),
        (lambda x: np.log(1 + x * x), lambda x, out: 2 * x / (1 + x * x)),
        (lambda x: (x + 1e8) - 1e8, lambda x, out: 1.0),
        (lambda x: np.float64(np.sin(np.float32(x))), lambda x, out: np.cos(x)),
        (lambda x: np.sin(x**3), lambda x, out: 3 * x**2 * np.cos(x**3)),
        (lambda x: np.logaddexp(0, -x), lambda x, out: 1 / (1 + np.exp(-x)) - 1),
    ],
)
def test_right_rules_that_lose_digits_never_fail(forward, rule):
    op = cg.elementwise("mine", forward, rule)
    for x in [sign * 3.7 * 10.0**power for sign in (1, -1) for power in range(-12, 7)]:
        assert check(op, x).status != "failed", x
        by_hand = check(forward, x, gradient=lambda x: rule(x, forward(x)))
        assert by_hand.status != "failed", x


@pytest.mark.parametrize(
    ("f", "x", "words"),
    [
        (cg.relu, 0.0, "relu(0) has a kink"),
        (cg.abs, 0.0, "abs(0) has a kink"),
        (lambda x: x.relu() - (-x).relu(), 0.0, "relu(0) has a kink"),
        (cg.amax, np.ones(3), "max has a kink"),
        (cg.norm, np.zeros(2), "norm has a kink"),
        (lambda x: x if x > 0 else 0 * x, 0.0, "f has a kink"),
        (cg.step, 0.0, "step(0) jumps"),
        (cg.sqrt, 0.0, "edge of the domain of sqrt(0)"),
        (lambda x: x[x > 0], np.array([0.0, 1.0]), "edge of the domain"),
        (cg.log, -1.0, "log(-1) = nan"),
        (lambda x: (x + 1e20) - 1e20, 1.0, "each op's rule is right"),
        (cg.sin, 1e20, "faster than float64 can follow"),
        (lambda x: x * np.random.default_rng().random(), 1.0, "two different results"),
        (cg.sum, np.zeros(0), "empty"),
    ],
)
def test_inconclusive_says_why_and_does_not_raise(f, x, words):
    report = cg.gradcheck(f, x)
    assert report.status == "inconclusive"
    assert not report
    assert words in report.reason


def without_recording(x):
    with cg.no_grad():
        factor = x * 1
    return x * factor


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x * x.detach(),
        lambda x: x * x.data,
        lambda x: x.item() ** 2,
        lambda x: Value(x.item()) * x,
        without_recording,
    ],
)
@pytest.mark.parametrize("x", [3.0, np.array([3.0])], ids=["value", "tensor"])
def test_work_outside_the_graph_fails_without_blaming_a_rule(f, x):
    report = check(f, x)
    assert (report.status, report.op) == ("failed", None)
    assert ".detach()" in report.reason


def test_one_unrecorded_entry_among_many_fails():
    report = check(lambda x: x.sin().sum() + 1e-3 * x.data[77], np.linspace(-1, 1, 100))
    assert (report.status, [entry.index for entry in report.problems]) == ("failed", [(77,)])


def test_a_python_branch_at_the_point_is_seen_among_many_entries():
    report = check(lambda x: x.sum() + max(x[0], 0), np.arange(100.0))
    assert (report.status, report.problems[0].note) == ("inconclusive", "kink")


def test_a_detach_that_changes_nothing_passes():
    def softmax(x):
        weights = (x - x.amax().detach()).exp()
        return weights / weights.sum()

    assert cg.gradcheck(softmax, np.array([1.0, 2.0, 4.0]))


def test_a_failure_raises_with_a_table_that_names_the_op():
    with pytest.raises(AssertionError) as caught:
        cg.gradcheck(lambda w: cube_off_by(2)(w).sum(), np.array([1.0, 2.0]))
    assert isinstance(caught.value, cg.GradcheckError)
    assert caught.value.report.reason == (
        "the rule of cube is wrong. At cube(1) it gives 6, but the measured slope is 3."
        " That is 2 times the true value."
    )
    assert str(caught.value).splitlines()[-3:] == [
        "input  index  analytic  numeric  relative error",
        "w      [0]           6        3         5.0e-01",
        "w      [1]          24       12         5.0e-01",
    ]
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_the_wrong_input_of_a_structural_op_is_named():
    product = cg.structural(
        "product", np.matmul, lambda g, a, b, _: g @ b.T, lambda g, a, b, _: a @ g
    )
    report = check(product, list(np.random.default_rng(0).normal(size=(2, 5, 5))))
    assert "the rule of product for its second input is wrong" in report.reason
    assert len(report.table().splitlines()) == 10


def test_one_wrong_entry_among_many_is_found():
    weights = np.ones(300)
    weights[123] = 1.00005
    copy = cg.structural("copy", lambda x: x, lambda g, x, out: g * weights)
    report = check(lambda x: copy(x).sin().sum(), np.linspace(-1, 1, 300))
    assert (report.op, [entry.index for entry in report.problems]) == ("copy", [(123,)])


def test_second_order_finds_a_rule_that_leaves_the_graph():
    cube = cg.elementwise("cube", lambda x: x**3, lambda x, out: 3 * x * getattr(x, "value", x))
    assert check(lambda x: cube(x).sin(), 0.7)
    report = check(lambda x: cube(x).sin(), 0.7, order=2)
    assert (report.status, report.op, report.order) == ("failed", "cube", 2)


def test_second_order_reports_the_hessian():
    report = cg.gradcheck(lambda x, y: x**2 * y, (1.0, 3.0), order=2)
    assert [entry.analytic for entry in report.entries] == [6, 2, 2, 0]
    assert check(lambda x: x.relu() ** 2, 0.0, order=2).status == "inconclusive"


def test_random_right_programs_never_fail_and_nearly_always_pass():
    statuses = []
    for seed in range(260):
        program = random_program(seed, scalar=seed % 2 == 0)
        report = check(program, program.point(seed, 10.0 ** (seed % 13 - 6)))
        assert report.status != "failed", f"{program}\n{report}"
        statuses.append(report.status)
    assert statuses.count("passed") >= 0.95 * len(statuses)


def test_a_failure_on_a_single_number_marks_that_it_has_no_index():
    report = cg.gradcheck(cube_off_by(2), 1.0, raise_exception=False)
    assert report.table().splitlines()[1].split()[:4] == ["x", "–", "6", "3"]
