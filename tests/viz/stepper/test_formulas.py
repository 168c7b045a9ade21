"""Formulas are tidy, and their printed text evaluates to the right numbers."""

import random
import re

import numpy as np
import pytest
from printed_maths import evaluate

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.autograd.op import OPS
from chalkgrad.nn import functional as F
from chalkgrad.viz.scene.typeset import outline

CLUTTER = re.compile(
    r"(?<![\d.])1 ?·|· ?1(?![\d.])|[+−] 0(?![\d.])|(?<![\d.])0 \+|− −|\+ −|/1\b(?!\.)"
)


@pytest.mark.parametrize(
    ("f", "expression", "gradient"),
    [
        (lambda x, y: (x + y) * (y + 1) * 1 + 0, "(x + y)(y + 1)", "y + 1"),
        (lambda x, y: (y + x) * (x + 1), "(y + x)(x + 1)", "2x + y + 1"),
        (lambda x, y: x * x * x, "x³", "3x²"),
        (lambda x, y: y / x, "y/x", "−y/x²"),
        (lambda x, y: 2**x, "2^x", "2^x ln(2)"),
        (lambda x, y: x**y, "x^y", "y·x^(y − 1)"),
        (lambda x, y: cg.sigmoid(x), "σ(x)", "σ(x)(1 − σ(x))"),
        (lambda x, y: 1 / (1 + cg.exp(-x)), "1/(1 + exp(−x))", "exp(−x)/(1 + exp(−x))²"),
        (lambda x, y: cg.sqrt(x * x + y * y), "√(x² + y²)", "x/√(x² + y²)"),
        (lambda x, y: (x - y) ** 2 / 2, "(x − y)²/2", "x − y"),
        (lambda x, y: cg.maximum(x, y), "max(x, y)", "[x > y] + 0.5[x = y]"),
        (lambda x, y: cg.sin(np.pi * x), "sin(π·x)", "π cos(π·x)"),
        (lambda x, y: (y / y) ** 0.5 * x, "x", "1"),
        (lambda x, y: x**2 * y + cg.sin(x), "x²y + sin(x)", "2x·y + cos(x)"),
        (lambda x, y: x - x + y, "y", "0"),
        (lambda x, y: x, "x", "1"),
    ],
)
def test_it_reads_as_on_a_blackboard(f, expression, gradient):
    x, y = Value(0.7), Value(1.3)
    assert (str(cg.formula(f(x, y))), str(cg.formula(f(x, y), x))) == (expression, gradient)
    assert not x.has_grad


def test_both_sides_and_latex():
    x, y = Value(2.0), Value(3.0)
    q = y / x
    found = cg.formula(q, wrt=x)
    assert (repr(found), found.latex) == ("∂q/∂x = −y/x²", r"-\frac{y}{x^{2}}")
    assert found.equation.latex == r"\frac{\partial q}{\partial x} = -\frac{y}{x^{2}}"
    assert found.equation.latex in found._repr_latex_()


def test_named_results_can_be_kept_or_differentiated_by():
    a, b = Value(2.0), Value(1.0)
    c = a + b
    d = b + 1
    e = c * d
    assert str(cg.formula(e, b, expand=False)) == "d + c"
    assert str(cg.formula(e, expand=False)) == "c·d"
    assert str(cg.formula(e, d)) == "a + b"


def random_function(rng, depth):
    if not depth:
        return rng.choice([lambda x, y: x, lambda x, y: y, lambda x, y: x * y])
    f, g = random_function(rng, depth - 1), random_function(rng, rng.randrange(depth))
    k = rng.choice([1, -1, 2, 3, -2, 0.5, 0.25, 0])
    join = rng.choice(
        [
            *(lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: k * a - b),
            *(lambda a, b: a / (1 + b * b), lambda a, b: k - a, lambda a, b: -a * b / 3),
            *(lambda a, b: a**2, lambda a, b: (2 + cg.sin(a)) ** b, lambda a, b: 2**a * b),
            *(lambda a, b: cg.sqrt(cg.exp(a)) * b, lambda a, b: cg.log(3 + cg.cos(a))),
            *(lambda a, b: cg.tanh(a) * b, lambda a, b: b * cg.sigmoid(a), lambda a, b: abs(a + 5)),
            *(lambda a, b: cg.relu(a + 0.1) * b, lambda a, b: cg.maximum(a, b + 0.123)),
            lambda a, b: cg.exp(a) ** k + cg.mean([a, b, a]),
        ]
    )
    return lambda x, y: join(f(x, y), g(x, y))


@pytest.mark.parametrize("seed", range(80))
def test_the_text_evaluates_to_the_gradient_at_another_point(seed):
    f = random_function(random.Random(seed), 3)
    x, y = Value(0.7), Value(-1.3)
    result = f(x, y) + 0 * x
    expression, gradient = cg.formula(result), cg.formula(result, x)
    value, slope = cg.value_and_grad(f)(-0.4, 0.9)
    assert evaluate(str(expression), x=-0.4, y=0.9) == pytest.approx(value, rel=1e-4, abs=1e-9)
    assert evaluate(str(gradient), x=-0.4, y=0.9) == pytest.approx(slope, rel=1e-4, abs=1e-9)
    assert not CLUTTER.search(str(gradient))
    if seed < 8:
        assert outline(f"${gradient.latex}$").width > 0


LOSSES = {
    "least squares": lambda X, U, w, v, b, y: ((X @ v - y) ** 2).mean() + 0.1 * (v @ v),
    "hidden layer": lambda X, U, w, v, b, y: F.binary_cross_entropy_with_logits(
        cg.relu(X @ U) @ w, y
    ),
    "bias": lambda X, U, w, v, b, y: (cg.tanh(X @ U + b) ** 2).sum(),
    "one example": lambda X, U, w, v, b, y: cg.sigmoid(v @ U + b) @ w,
    "quadratic": lambda X, U, w, v, b, y: v @ (U @ U.T) @ v / 2,
    "layer": lambda X, U, w, v, b, y: (cg.exp(F.linear(v, U.T, b)) * w).sum(),
    "ratio": lambda X, U, w, v, b, y: cg.log((w * b).sum() ** 2 + (w / cg.exp(b)).sum() ** 2),
}


@pytest.mark.parametrize("name", LOSSES)
def test_the_text_of_a_matrix_gradient_evaluates_to_it(name):
    rng = np.random.default_rng(0)
    shapes = {"X": (6, 2), "U": (2, 3), "w": (3,), "v": (2,), "b": (3,), "y": (6,)}
    arrays = {key: rng.uniform(0.1, 0.9, shape) for key, shape in shapes.items()}
    arrays["U"] -= 0.5
    nodes = {k: cg.tensor(a, requires_grad=k in "Uwvb", label=k) for k, a in arrays.items()}
    loss = LOSSES[name](**nodes)
    loss.backward()
    for node in nodes.values():
        if node.grad is not None:
            text = str(cg.formula(loss, node))
            np.testing.assert_allclose(evaluate(text, **arrays), node.grad, 1e-9, err_msg=text)
            assert not CLUTTER.search(text)


def test_the_textbook_gradients():
    X, y, w = cg.randn(10, 2), cg.rand(10), cg.randn(2, requires_grad=True)
    assert str(cg.formula(((X @ w - y) ** 2).sum(), w)) == "2Xᵀ(Xw − y)"
    logistic = F.binary_cross_entropy_with_logits(X @ w, y)
    assert str(cg.formula(logistic, w)) == "Xᵀ(σ(Xw) − y)/10"
    layer, labels = nn.Linear(2, 3), cg.randint(0, 3, (10,))
    softmax = F.cross_entropy(layer(X), labels)
    found = cg.formula(softmax, layer.weight, symbols={"labels": "y"})
    assert str(found) == "(softmax(XWᵀ + b) − one_hot(y))ᵀX/10"


def test_the_cross_entropy_of_one_example_has_the_textbook_gradient():
    W, x, y = cg.ones(3, 2, requires_grad=True), cg.ones(2), cg.tensor(1)
    z = W @ x
    L = F.cross_entropy(z, y)
    assert str(cg.formula(L, W)) == "(softmax(Wx) − one_hot(y))xᵀ"
    assert cg.formula(F.cross_entropy(z[None], y[None]), W).latex == cg.formula(L, W).latex
    assert "∂L/∂z = softmax(z) − one_hot(y)," in str(cg.Stepper(L, by="named")[2])
    assert "∂L/∂(zᵀ) += ∂L/∂ℓ · (softmax(z) − one_hot(y))ᵀ," in str(cg.Stepper(L)[7])
    a, b = Value(1.0), Value(2.0)
    L = F.cross_entropy([a, b], 1)
    assert str(cg.formula(L, a)) == "softmax(a, b)[0]"
    assert str(cg.formula(L, b)) == "softmax(a, b)[1] − 1"


def test_a_column_inside_a_row_is_not_taken_for_a_vector():
    z = cg.ones(3, requires_grad=True)
    row = z[None] * cg.softmax(z[:, None], -1).sum((0, 1), keepdim=True)
    assert "softmax(z[:, None])" in str(cg.formula(row.reshape(3)))


@pytest.mark.parametrize("name", OPS)
def test_every_op_has_a_formula_that_can_be_typeset(name):
    op, rng = OPS[name], np.random.default_rng(0)
    x, y = (cg.tensor(rng.uniform(0.2, 0.9, (2, 3)), requires_grad=True) for _ in range(2))
    result = op.example(x, y) if op.example else op(*[x, y][: len(op.rules)])
    assert outline(f"${cg.formula((result * 1.5).sum() + x.sum(), x).latex}$").width > 0


def test_limits_are_refused_with_advice():
    x = h = Value(0.5)
    for _ in range(40):
        h = cg.sin(h) + cg.cos(h)
    with pytest.raises(ValueError, match=r"4,000 characters.*expand=False"):
        cg.formula(h, x)
    with pytest.raises(ValueError, match="limit is 2,000"):
        cg.formula(sum([x] * 3000))


def test_a_gradient_needs_one_number_and_a_node_that_it_reaches():
    X, w = cg.ones(3), cg.ones(3, requires_grad=True)
    assert str(cg.formula(X * w)) == "X ⊙ w"
    with pytest.raises(ValueError, match="sum"):
        cg.formula(X * w, w)
    with pytest.raises(ValueError, match="requires_grad=True"):
        cg.formula(X @ w, X)


@pytest.mark.parametrize(
    ("f", "gradient"),
    [
        (lambda z: z.norm(), "z/‖z‖"),
        (lambda z: z.var(), "z − mean(z)"),
        (lambda z: cg.log2(z).sum(), "1/(ln(2)z)"),
        (lambda z: cg.log10(z).sum(), "1/(ln(10)z)"),
    ],
)
def test_a_rule_is_written_as_it_is_taught(f, gradient):
    z = cg.tensor([1.0, 2.0, 4.0], requires_grad=True)
    assert str(cg.formula(f(z), wrt=z)) == gradient


def test_a_safeguard_is_written_where_it_matters():
    z = cg.zeros(3, requires_grad=True)
    assert str(cg.formula(z.norm(), wrt=z)) == "z/(‖z‖ + [‖z‖ = 0])"


def test_the_usual_slips_are_named():
    a, b = Value(1.0), Value(2.0)
    with pytest.raises(TypeError, match="wrt=a, without quotes"):
        cg.formula(a * b, wrt="a")
    with pytest.raises(ValueError, match="for each"):
        cg.formula(a * b, wrt=[a, b])
    with pytest.raises(TypeError, match="not a model"):
        cg.formula(nn.Linear(2, 2))


def test_a_negative_index_is_plain_latex():
    z = cg.ones(3, requires_grad=True)
    assert r"\text{at }[\text{-1}]" in cg.formula(z[-1], wrt=z).latex


def test_an_array_of_zeros_is_not_written_as_one_number():
    z = cg.ones(3, requires_grad=True)
    assert str(cg.formula(cg.cos(z - z).sum())) == "Σ(cos(𝟎))"
