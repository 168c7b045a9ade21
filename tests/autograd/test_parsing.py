"""Formulas as people type and paste them."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chalkgrad.autograd.node import ancestors
from chalkgrad.autograd.parsing import FormulaError, parse


def result_of(text, *values):
    return parse(text, values).record().result


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("x^2 + 1", 10), ("-x^2", -9), ("2*x^2", 18), ("2^x^2", 512), ("2^-x", 0.125)],
        *[("x**2", 9), ("x²", 9), ("x⁻¹", 1 / 3), ("2ˣ", 8), ("(x + 1)¹⁰", 4**10)],
        *[("1 − x", -2), ("1 – x", -2), ("2 × x", 6), ("2·x", 6), ("x ÷ 2", 1.5), ("x/2*4", 6)],
        *[
            ("ln(x)", math.log(3)),
            ("log(x)", math.log(3)),
            ("log2(x + 1)", 2),
            ("np.exp(x - 3)", 1),
        ],
        *[("ReLU(x)", 3), ("σ(x - 3)", 0.5), ("max(x, 4)", 4), ("clip(x, 0, 1)", 1)],
        *[("e^x", math.exp(3)), ("e^(−x)", math.exp(-3)), ("π*x", 3 * math.pi), ("½*x", 1.5)],
        *[("√(x + 1)", 2), ("√x*√x", 3), ("|1 − x|", 2), ("|1 - |x||*|x|", 6), ("2*[x + {1}]", 8)],
        *[("1e-3*x", 0.003), (".5*x", 1.5), ("007*x", 21), ("\ufeff𝑥\u00a0＋１", 4), ("+x", 3)],
        *[(r"$\frac{1}{1 + x}$", 0.25), (r"1/\frac{x}{2}", 2 / 3), (r"\sqrt{x^{2}} \cdot 2", 6)],
        *[(r"\sin\left(\pi \times x\right)", 0), (r"\mathrm{exp}(x - 3)", 1)],
        *[("f(x) = x + 1", 4), ("y = x", 3), ("a = x + 1; a*a;", 16), ("a = x + 1, b = 2*a", 8)],
        *[("a = x +\r\n 1\r\nb = (a\n*2)\n", 8), ("b = 2*a; a = x + 1", 8), ("k = 1/2; k*x", 1.5)],
        *[("lambda = 2; lambda*x", 6), ("e = 2; e^x", 8), ("pi = 3; pi*x", 9)],
    ],
)
def test_it_reads(text, value):
    assert result_of(text, "x=3").data == pytest.approx(value)


@pytest.mark.parametrize(
    ("name", "other"),
    [("θ₀", "theta_0"), ("x1", "x₁"), ("λ", "lambda"), (r"\alpha_{1}", "α1"), ("xᵢ", "x_i")],
)
def test_one_name_has_many_spellings(name, other):
    recording = parse(f"{name} * {other}", [f"{other}=3"]).record()
    assert recording.result.data == 9 and recording.named(other) == list(recording.inputs.values())


@pytest.mark.parametrize(
    "values",
    [["a=-1.5", "b=1/4"], ["a", "=", "−1.5", "b=", ".25"], ["b=25e-2, a=-3/2"], ["a=-1.5;b=2^-2"]],
)
def test_values_however_the_shell_cuts_them(values):
    assert parse("a*b", values).inputs == {"a": -1.5, "b": 0.25}


def test_the_graph_is_what_was_written():
    program = parse("c = a + b; d = b + 1; e = c * d", ["a=2", "b=1"])
    e, inputs = program.record()
    e.backward()
    assert [node.label for node in ancestors(e)] == list("abcde")
    assert (e.data, inputs["a"].grad, inputs["b"].grad) == (6, 2, 5)
    assert program(1.0, 2.0) == 9
    assert result_of("f*y", "f=1", "y=1").label == "L"


@pytest.mark.parametrize(
    ("text", "values", "message"),
    [
        ("1 + 2x", "x=1", r'"2x" at column 5: write "2\*x"'),
        ("2(x + 1)", "x=1", r'write "2\*\("'),
        ("x(x + 1)", "x=1", r"for a product, write x\*"),
        ("wx + 1", "w=1 x=1", r"write w\*x"),
        ("x*1,5", "x=1", '"1,5" at column 3: write decimals with a point'),
        ("(x*1,5)", "x=1", "write 1.5"),
        ("x", "x=1,5", 'in the value "x=1,5".*with a point'),
        ("x", "x=1 000", "two numbers"),
        ("x", "x=abc", "must be a number"),
        ("x", "x=", "name=number"),
        ("x", "x=1 x=2", "already has a value"),
        ("x", "x=1 z=2", '"z" has a value, but is not in the formula'),
        ("x*y", "x=1", '"y" at column 3: no value; add y='),
        ("x*e", "x=1", r"exp\(1\)"),
        ("sigmod(x)", "x=1", "did you mean sigmoid"),
        ("gamma(x)", "x=1", "unknown function; there are abs"),
        ("sin x", "x=1", r"as in sin\(x\)"),
        ("sin²(x)", "x=1", r"sin\(x\)\^2"),
        ("√x²", "x=1", "under the root"),
        ("max(x)", "x=1", "takes 2"),
        ("a = x\nb = (a", "x=1", "line 2, column 5: this is never closed"),
        ("(x]", "x=1", r'expected "\)"'),
        ("x +", "x=1", "must follow"),
        ("x // 2", "x=1", "missing between"),
        ("x + 1 = 2", "x=1", "only a name"),
        ("a = x; a = 2*x", "x=1", "defined twice"),
        ("a = b; b = a", "", "circle"),
        ("a = x + 1; b = 2*x", "x=1", "only one result"),
        ("ln(x)", "x=-1", r'"ln\(x\)" at column 1: this is undefined at these values'),
        ("9^9^9", "", "too large"),
        ("x + x^x^x", "x=9", r'"x\^x\^x" at column 5.*too large'),
        ("2 + 3", "", "no variable"),
        (" ", "", "empty"),
        ("x" + "+x" * 500, "x=1", "limit is 1,000"),
        ("(" * 51 + "x" + ")" * 51, "x=1", "more than 50 deep"),
    ],
)
def test_it_points_at_what_is_wrong(text, values, message):
    with pytest.raises(FormulaError, match=message):
        result_of(text, values)


@pytest.mark.parametrize(
    "text",
    ["print(x)", "x.real", "x if x else x", "[x for x in x]", "lambda: x", "'x'", "x[0]", "x @ x"],
)
def test_python_is_not_a_formula(text):
    with pytest.raises(FormulaError):
        result_of(text, "x=1")


@pytest.mark.parametrize("text", ["x" + "+x" * 499, "x" + "^x" * 499, "-" * 999 + "x"])
def test_the_longest_formulas_need_no_deep_recursion(text):
    assert math.isfinite(result_of(text, "x=1").data)


PIECES = [*"xye2.,;=()[]{}|√+-*/^²⁻ \n\\_π", "sin", "max", r"\frac", "1e9", "x=", "ln(", "⁺"]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=6))
def test_any_text_gives_a_result_or_one_line(text):
    try:
        assert math.isfinite(parse(text, default=0.5).record().result.data)
    except FormulaError as error:
        assert len(str(error).splitlines()) == 1


def test_floor_and_round_are_flat():
    result, inputs = parse("floor(x) + round(x)*x", ["x=2.75"]).record()
    result.backward()
    assert (result.data, inputs["x"].grad) == (10.25, 3.0)
