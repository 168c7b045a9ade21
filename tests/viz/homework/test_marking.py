"""Marking a trace table: what students hand in, their slips, and their rounding."""

from fractions import Fraction

import numpy as np
import pytest
from awkward_labels import LABELS
from students import Exercise, habits

import chalkgrad as cg
from chalkgrad import Value
from chalkgrad.autograd.op import OPS
from chalkgrad.nn import functional as F

OLAH = {"c": 3, "d": 2, "e": 6, "de/da": 2, "de/db": 5, "de/dc": 2, "de/dd": 3}


def olah():
    a, b = Value(2.0, label="a"), Value(1.0, label="b")
    c, d = a + b, b + 1
    e = c * d
    return cg.trace_table(e, blanks=True), (a, b, c, d, e)


def key_of(worksheet):
    return {mark.name: mark.expected for mark in worksheet.grade({}).marks}


def test_answers_by_name_by_place_and_by_node():
    sheet, (a, b, c, d, e) = olah()
    assert sheet.blanks == ["∂e/∂a", "∂e/∂b", "c", "∂e/∂c", "d", "∂e/∂d", "e"]
    for answers in (
        OLAH,
        [2, 5, 3, 2, 2, 3, 6],
        np.array([2, 5, 3, 2, 2, 3, 6]),
        {a: 2, b: "5", c: (3, 2), d: [2, 3], e: 6},
        {"a": 2, "b.grad": 5, c: 3, "∂e/∂c": 2, "d": 2, " de / dd": 3, "e": Value(6.0)},
    ):
        grade = sheet.grade(answers)
        assert grade and grade.score == 1 and repr(grade) == "7 of 7 right."
    assert not a.has_grad


def test_names_may_be_typed_on_a_plain_keyboard():
    w1, theta_0 = Value(2.0), Value(3.0)
    y_hat = w1 * theta_0
    L = y_hat**2
    sheet = cg.trace_table(L, blanks=True)
    for name in ("dL/dw1", "∂L/∂w₁", "dL/dw_1", r"\frac{\partial L}{\partial w_{1}}"):
        assert sheet.grade({name: 36})["∂L/∂w₁"]
    assert sheet.grade({"dL/dw1": 36, "dL/dtheta0": 24, "yhat": 6, "dL/dy_hat": 12, "L": 36})


@pytest.mark.parametrize("label", LABELS)
def test_any_label_can_be_answered(label):
    y = Value(3.0, label=label) ** 2
    sheet = cg.trace_table(y, blanks=True)
    assert sheet.grade({"y": 9, f"dy/d{label}": 6})


def quarter():
    x = Value(1.0)
    y = x / -4
    return cg.trace_table(y, mode="values", blanks=True)


@pytest.mark.parametrize(
    "written",
    ["−0.25", "-1/4", " - .25 ", "-0,25", "-0,250", "-2.5e-1", "−2.5×10⁻¹", "-¼", Fraction(-1, 4)],
)
def test_ways_to_write_a_number(written):
    assert quarter().grade({"y": written})


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("1,250", "could mean 1.250 or 1250"),
        ("1/0", "divides by zero"),
        *[(text, "not a number") for text in ("a quarter", "2²", "1½", "1 2", "1.2.3", "x/4")],
        *[(thing, "Expected a number") for thing in (True, 1j, print, {})],
        (10**400, "too large"),
        ([[1], [1, 2]], "different lengths"),
        ([1, 2], "should be one number, not 2 numbers"),
    ],
    ids=lambda x: str(x)[:12],
)
def test_what_is_no_number_gets_a_message(written, words):
    grade = quarter().grade({"y": written})
    assert not grade and words in grade["y"].comment and repr(grade)


@pytest.mark.parametrize("handed_in", [None, "2 5 3", 4, [], [1] * 9, {"q": 1}, {Value(1.0): 2}])
def test_a_submission_of_the_wrong_kind_scores_nothing_and_says_why(handed_in):
    grade = olah()[0].grade(handed_in)
    assert not grade and grade.score == 0 and grade.notes


def test_missing_repeated_and_ambiguous_names():
    sheet, _ = olah()
    assert sheet.grade(OLAH | {"c": " "})["c"].status == "missing"
    assert sheet.grade(OLAH | {"∂e/∂a": 1})["∂e/∂a"].status == "unreadable"
    twins = cg.trace_table(Value(2.0, label="x") * Value(3.0, label="x"), blanks=True)
    assert "2 blanks are called" in twins.grade({twins.blanks[0]: 3}).notes[0]
    assert twins.grade([3, 2, 6])
    with pytest.raises(ValueError, match="no blanks"):
        sheet.key.grade(OLAH)
    with pytest.raises(ValueError, match="whole number"):
        sheet.grade(OLAH, decimals=0.001)


def test_one_unit_in_the_last_place_or_as_the_key_prints_it():
    x = Value(2.5)
    y = cg.exp(x)  # 12.18249
    sheet = cg.trace_table(y, mode="values", blanks=True)
    assert sheet.grade([12.183], 3) and not sheet.grade([12.184], 3)
    assert sheet.grade([12.18]) and not sheet.grade([12.18], 3) and sheet.grade([12.19], 2)


def test_a_later_answer_follows_or_is_a_new_mistake():
    answers = OLAH | {"c": 4, "e": 8, "de/dd": 4, "de/db": 6, "de/da": -2}
    grade = olah()[0].grade(answers)
    statuses = [mark.status for mark in grade.marks]
    assert statuses == ["wrong", "follows", "wrong", "right", "right", "follows", "follows"]
    assert grade.first_mistake.name == "c" and grade.first_mistake.slips == ()
    assert (grade.score, grade.method_score) == (2 / 7, 5 / 7)
    assert "it is 3" in grade.feedback() and "3" not in grade.feedback(show_answers=False)


def neuron():
    w, x = Value(0.8), Value(1.5)
    z = w * x
    a = cg.sigmoid(z)
    L = (a - 3) ** 2 + 5 * w
    return cg.trace_table(L, by="named", blanks=True)


def matrices():
    W = cg.tensor([[1.0, 2.0], [3.0, -4.0]], requires_grad=True)
    X = cg.tensor([[0.5, -1.0], [2.0, 0.25]], requires_grad=True)
    Y = X @ W
    S = Y**2
    L = S.mean()
    return cg.trace_table(L, blanks=True)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


A = sigmoid(1.2)
DA, SLOPE = 2 * (A - 3), A * (1 - A)
W, X = np.array([[1.0, 2.0], [3.0, -4.0]]), np.array([[0.5, -1.0], [2.0, 0.25]])
DY = X @ W / 2


@pytest.mark.parametrize(
    ("sheet", "name", "answer", "slip", "words"),
    [
        (neuron, "∂L/∂a", -DA, "sign", "flipped"),
        (neuron, "∂L/∂a", DA / 2, "factor of 2", "factor of 2"),
        (neuron, "∂L/∂a", A, "value", "value of a"),
        (neuron, "∂L/∂z", DA, "activation", "σ in a is left out"),
        (neuron, "∂L/∂z", SLOPE, "local", "upstream"),
        (neuron, "∂L/∂z", DA * sigmoid(A) * (1 - sigmoid(A)), "activation at output", "output"),
        (neuron, "∂L/∂z", DA * 1.2 * (1 - 1.2), "activation at input", "given its input"),
        (neuron, "∂L/∂z", DA * 0.18, "rounding", "2 decimals before"),
        (neuron, "∂L/∂x", DA * SLOPE * 1.5, "swap", "swapped"),
        (neuron, "∂L/∂w", DA * SLOPE * 1.5, "path", "through L"),
        (neuron, "∂L/∂w", 5, "path", "through z"),
        (neuron, "a", 1.2, "activation", "σ is left out"),
        (neuron, "a", 0.8, "rounding", "1 decimal,"),
        (matrices, "Y", W @ X, "swap", "swapped"),
        (matrices, "L", ((X @ W) ** 2).sum(), "mean", "sum for the mean"),
        (matrices, "∂L/∂S", np.ones((2, 2)), "mean", "1/4"),
        (matrices, "∂L/∂W", X @ DY, "transpose", "transpose of X"),
        (matrices, "∂L/∂W", DY.T @ X, "transpose", "transposed"),
        (matrices, "∂L/∂W", DY @ X.T, "swap", "wrong order"),
    ],
)
def test_each_slip_is_named(sheet, name, answer, slip, words):
    sheet = sheet()
    first = sheet.grade(key_of(sheet) | {name: np.round(answer, 3)}).first_mistake
    assert first.name == name and slip in first.slips[:2] and words in first.comment


def test_arrays_as_text_and_the_wrong_way_round():
    W = cg.tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], requires_grad=True)
    y = W @ cg.tensor([0.5, 0.25, 2.0])
    L = y.sum()
    sheet = cg.trace_table(L, blanks=True)
    for text in (
        "[[.5,.25,2],[1/2,1/4,2]]",
        "0,5 0,25 2; 0,5 0,25 2",
        "0.5, 0.25, 2\n0.5, 0.25, 2",
    ):
        assert sheet.grade({"dL/dW": text})["∂L/∂W"]
    assert sheet.grade({"y": [[7], [15.25]]})["y"] and sheet.grade({y: [7, 15.25]})["y"]
    mark = sheet.grade({W: [[0.5] * 2, [0.25] * 2, [2] * 2]})["∂L/∂W"]
    assert mark.slips == ("transpose",) and "2 × 3, not 3 × 2" in mark.comment
    assert "row 2, column 3" in sheet.grade({W: [[0.5, 0.25, 2], [0.5, 0.25, 9]]})["∂L/∂W"].comment


def test_forward_mode_and_the_update():
    _, (_, b, *_, e) = olah()
    c, d = e.inputs
    sheet = cg.trace_table(e, wrt=b, mode="forward", blanks=True)
    answers = {"c": 3, "d": 2, "e": 6, "dc/db": 1, "dd/db": 1, "de/db": 5}
    assert sheet.grade(answers)
    assert "through d" in sheet.grade(answers | {"de/db": 2}).first_mistake.comment
    assert sheet.grade(answers | {"dd/db": 2, "de/db": 8})["∂e/∂b"].status == "follows"
    sheet = cg.trace_table(e, wrt=b, lr=0.1, blanks=[b, c, d, e])
    grade = sheet.grade(key_of(sheet) | {"updated b": 1.5, "updated c": 3.5})
    assert grade.first_mistake.slips == ("sign",) and grade["updated c"].status == "follows"


@pytest.mark.parametrize(("by", "named"), [("op", 1.0), ("named", 0.5)])
def test_honest_rounding_loses_no_mark_and_a_slip_is_found(by, named):
    for seed in range(25):
        exercise = Exercise(seed, 6 + seed % 7, named)
        sheet = cg.trace_table(exercise.root, by=by, blanks=True)
        for keep in habits(seed).values():
            grade = sheet.grade(exercise.worked(keep), 3)
            assert {mark.status for mark in grade.marks} <= {"right", "missing"}, (seed, grade)
        key = exercise.worked(lambda x: x)
        name = sorted(key)[seed % len(key)]
        assert sheet.grade(key | {name: key[name] + 0.1}, 3).first_mistake.answer == key[name] + 0.1


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", [name for name, op in OPS.items() if op.example][::3])
def test_a_step_that_is_redone_agrees_with_the_engine(name):
    """If the first gradient is doubled, doubling each of the others follows from that."""
    x = cg.tensor([[0.3, 0.7, 0.2], [0.6, 0.4, 0.9]], requires_grad=True)
    y = OPS[name].example(x, cg.tensor([[0.5, 0.1, 0.8], [0.25, 0.35, 0.15]], requires_grad=True))
    if not y.requires_grad:
        return
    L = (y * 1.5).sum()
    sheet = cg.trace_table(L, blanks=True)
    doubled = {k: np.multiply(v, 1 + k.startswith("∂")) for k, v in key_of(sheet).items()}
    assert [mark.status for mark in sheet.grade(doubled).marks].count("wrong") == 1


def test_answers_outside_a_domain_do_not_crash():
    z = cg.tensor([[0.2, -0.4]], requires_grad=True)
    p = cg.sigmoid(z)
    L = F.binary_cross_entropy(p, cg.tensor([[1.0, 0.0]])) + F.cross_entropy(z, cg.tensor([1]))
    sheet = cg.trace_table(L, blanks=True)
    for x in (-3.0, 0.0, np.inf, np.nan, 1e308):
        grade = sheet.grade({k: np.full(np.shape(v), x) for k, v in key_of(sheet).items()})
        assert not grade and repr(grade)
