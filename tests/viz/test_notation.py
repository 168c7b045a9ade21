"""Names and numbers are written as a mathematician would, with only the parentheses needed."""

import random

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import Value
from chalkgrad.autograd.op import OPS
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.markup import plain, split_maths
from chalkgrad.viz.formula.settings import settings_of
from chalkgrad.viz.formula.symbols import variable
from chalkgrad.viz.formula.terms import Term, number
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.scene.typeset import outline


@pytest.mark.parametrize(
    ("name", "ndim", "text", "latex"),
    [
        ("w1", 0, "w₁", "w_{1}"),
        ("theta_0", 0, "θ₀", r"\theta_{0}"),
        ("x12", 0, "x₁₂", "x_{12}"),
        ("w_1_2", 0, "w₁₂", "w_{12}"),
        ("y_hat", 0, "ŷ", r"\hat{y}"),
        ("X", 2, "X", r"\mathbf{X}"),
        ("Phi", 2, "Φ", r"\boldsymbol{\Phi}"),
        ("α", 0, "α", r"\alpha"),
        ("x1w1", 0, "x₁w₁", "x_{1}w_{1}"),
        ("W_out", 2, "Wₒᵤₜ", r"\mathbf{W}_{\text{out}}"),
        ("Wq", 2, "W_q", r"\mathbf{W}_{q}"),
        ("Wxh", 2, "Wₓₕ", r"\mathbf{W}_{xh}"),
        ("bh", 1, "bₕ", r"\mathbf{b}_{h}"),
        ("Wk2", 0, "Wₖ₂", "W_{k2}"),
        ("Word", 0, "Word", r"\text{Word}"),
        ("Ax", 1, "Ax", r"\text{Ax}"),
        ("Δw1", 0, "Δw₁", r"\Delta w_{1}"),
        ("x′", 0, "x′", r"x^{\prime}"),
        ("data_loss", 0, "data_loss", r"\text{data\_loss}"),
    ],
)
def test_variables(name, ndim, text, latex):
    term = variable(name, ndim)
    assert (term.text, term.latex) == (text, latex)


@pytest.mark.parametrize(
    ("value", "digits", "text"),
    [
        (2.0, 3, "2"),
        (-0.0, 3, "0"),
        (0.731059, 3, "0.731"),
        (0.731059, 5, "0.73106"),
        (-12, 3, "−12"),
        (12345.678, 3, "12346"),
        (0.99996, 3, "1"),
        (1.2e-9, 3, "1.2×10⁻⁹"),
        (3e20, 3, "3×10²⁰"),
        (float("-inf"), 3, "−∞"),
        (float("nan"), 3, "nan"),
    ],
)
def test_numbers(value, digits, text):
    assert number(value, digits).text == text


def formula(build, *leaves):
    results = [build(*leaves)]
    root = results.pop().clone()  # so that no variable names the result
    return Names([root])[root.inputs[0]]


@pytest.mark.parametrize(
    ("build", "text"),
    [
        (lambda a, b, c: a + b + c, "a + b + c"),
        (lambda a, b, c: a - (b + c), "a − (b + c)"),
        (lambda a, b, c: (a - b) - c, "a − b − c"),
        (lambda a, b, c: (a + b) * (b + 1), "(a + b)(b + 1)"),
        (lambda a, b, c: a * (b + c), "a·(b + c)"),
        (lambda a, b, c: a * b + c, "a·b + c"),
        (lambda a, b, c: a * 2, "2a"),
        (lambda a, b, c: a / (b * c), "a/(b·c)"),
        (lambda a, b, c: (a / b) * c, "(a/b)c"),
        (lambda a, b, c: -(a**2), "−a²"),
        (lambda a, b, c: (-a) ** 2, "(−a)²"),
        (lambda a, b, c: (a**2) ** 3, "(a²)³"),
        (lambda a, b, c: a ** (b + c), "a^(b + c)"),
        (lambda a, b, c: a + -b, "a + (−b)"),
        (lambda a, b, c: a * -2, "−2a"),
        (lambda a, b, c: cg.sigmoid(a + b), "σ(a + b)"),
        (lambda a, b, c: a * cg.sin(b), "a sin(b)"),
        (lambda a, b, c: abs(a - b), "|a − b|"),
        (lambda a, b, c: cg.sqrt(a + b), "√(a + b)"),
    ],
)
def test_scalar_formulas(build, text):
    term = formula(build, *(Value(1.5, label=name) for name in "abc"))
    assert term.text == text
    assert outline(term.markup).width > 0


@pytest.mark.parametrize(
    ("build", "text"),
    [
        (lambda A, B, x: A @ B @ x, "ABx"),
        (lambda A, B, x: (A + B) @ x, "(A + B)x"),
        (lambda A, B, x: (A @ B).T, "(AB)ᵀ"),
        (lambda A, B, x: (A * B) @ x, "(A ⊙ B)x"),
        (lambda A, B, x: x @ x, "xᵀx"),
        (lambda A, B, x: x[0], "x₀"),
        (lambda A, B, x: A[:, -1], "A[:, −1]"),
        (lambda A, B, x: cg.norm(x), "‖x‖"),
    ],
)
def test_matrix_formulas(build, text):
    A, B = (cg.tensor([[1.0, 2.0], [3.0, 4.0]], label=name) for name in "AB")
    assert formula(build, A, B, cg.tensor([1.0, 2.0], label="x")).text == text


def written(t):
    t[0, 1:] = 5.0
    return t


@pytest.mark.parametrize(
    ("build", "text"),
    [
        (lambda X: X.permute(2, 0, 1), "permute(X, 2, 0, 1)"),
        (lambda X: X.T, "permute(X, 2, 1, 0)"),
        (lambda X: X.transpose(1, 2), "Xᵀ"),
        (lambda X: X.softmax(0), "softmax(X, axis=0)"),
        (lambda X: X.softmax(-1), "softmax(X)"),
        (lambda X: X.mean(1, keepdim=True), "mean(X, axis=1, keepdims)"),
        (lambda X: X.sum((0, 2)), "Σ(X, axis=(0, 2))"),
        (lambda X: X.var(correction=0), "var(X, correction=0)"),
        (lambda X: X.norm(1, dim=2), "‖X‖₁_(dim 2)"),
        (lambda X: X.cumsum(0), "cumsum(X, axis=0)"),
        (lambda X: X.reshape(6, -1), "reshape(X, 6×4)"),
        (lambda X: cg.cat([X, X], 1), "cat(X, X, axis=1)"),
        (lambda X: X[::2, -1], "X[::2, −1]"),
        (lambda X: written(X.clone()), "assign(X, 5, at [0, 1:])"),
        (lambda X: OPS["_detach"](X), "detach(X)"),
        (lambda X: OPS["cast"](X, dtype=np.dtype("int64")), "cast(X, int64)"),
    ],
)
def test_settings_that_change_the_meaning_are_shown(build, text):
    result = build(cg.randn(2, 3, 4, requires_grad=True))
    operands = [variable("X") if np.ndim(x) else number(np.asarray(x)) for x in result.operands]
    assert notation.write(result, operands).text == text


@pytest.mark.parametrize("name", OPS)
def test_no_op_hides_a_setting_that_it_does_not_declare(name):
    op = OPS[name]
    x, y = (cg.tensor([[0.2, 0.4, 0.6], [0.3, 0.5, 0.1]], requires_grad=True) for _ in "xy")
    result = op.example(x, y) if op.example else op(*[x, y][: len(op.rules)])
    for node in Names([result]).graph.nodes:
        hidden = node.params.keys() - settings_of(node).keys() if node.op is op else set()
        assert hidden <= {*op.defaults, "keepdims"}


def test_the_tree_decides_the_parentheses():
    a, T = variable("a"), variable("T")
    assert notation.negate(notation.divide(number(-1), a)).text == "−(−1/a)"
    assert (notation.power(a, T).text, notation.transpose(a).text) == ("a^T", "aᵀ")
    half = notation.divide(a, number(2), stacked=True)
    assert notation.power(half, half).displayed == r"$\left(\dfrac{a}{2}\right)^{\frac{a}{2}}$"
    assert notation.add(half, T).symbols == {"a", "T"}


def test_a_deep_formula_needs_no_deep_recursion():
    h = Value(0.5, label="x")
    for _ in range(700):
        h = cg.sin(h)
    assert cg.formula(h).latex == r"\mathrm{sin}(" * 700 + "x" + ")" * 700


def test_dropping_parentheses_never_changes_the_value():
    rng = random.Random(0)
    pairs = [
        (notation.add, lambda a, b: a + b),
        (notation.subtract, lambda a, b: a - b),
        (lambda a, b: notation.juxtapose(a, b), lambda a, b: a * b),
        (notation.divide, lambda a, b: a / b),
        (lambda a, b: notation.negate(a), lambda a, b: -a),
    ]

    def build(depth):
        if not depth or rng.random() < 0.2:
            value = round(rng.uniform(-9, 9), 4)
            return number(value, 6), value
        (a, x), (b, y), (write, compute) = build(depth - 1), build(depth - 1), rng.choice(pairs)
        return write(a, b), compute(x, y)

    for _ in range(300):
        term, value = build(4)
        python = term.text.replace("−", "-").replace("·", "*").replace(")(", ")*(")
        for digit in "0123456789":
            python = python.replace(f"{digit}(", f"{digit}*(")
        assert eval(python) == pytest.approx(value), term.text


@pytest.mark.parametrize("name", OPS)
def test_every_op_can_be_written_and_typeset(name):
    op = OPS[name]
    x, y = (cg.tensor([[0.2, 0.4, 0.6], [0.3, 0.5, 0.1]], requires_grad=True) for _ in "xy")
    arity = len(op.rules) or getattr(op.forward, "nin", 1)
    root = op.example(x, y) if op.example else op(*[x, y, x][:arity])
    names = Names([root])
    for node in names.graph.nodes:
        if node.op is not None:
            assert outline(names.definition(node).markup).width > 0


def test_a_command_does_not_run_into_a_letter():
    assert notation.juxtapose(variable("alpha"), variable("x")).latex == r"\alpha x"
    assert str(Term("x", "x")) == "x"


@pytest.mark.parametrize(
    ("text", "maths"),
    [
        ("cost in $", []),
        ("$5 to $10", []),
        ("in $ or in $", []),
        (r"\$x\$", []),
        ("the $x$ and $y^2$", ["x", "y^2"]),
        (r"$ \alpha $", [r" \alpha "]),
    ],
)
def test_only_dollars_make_maths(text, maths):
    assert [piece for piece, is_maths in split_maths(text) if is_maths] == maths


def test_maths_is_spelt_in_unicode():
    assert plain(r"slope $\frac{\partial L}{\partial w_1}$ of $\hat{y}^2$") == "slope ∂L/∂w₁ of ŷ²"
