"""The steps: their order, their numbers and their words."""

import math

import numpy as np
import pytest
from random_graphs import random_graph

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.autograd.node import ancestors
from chalkgrad.autograd.op import OPS, Elementwise
from chalkgrad.viz.stepper import passes


def olah():
    a, b = Value(2.0), Value(1.0)
    c = a + b
    d = b + 1
    e = c * d
    return cg.Stepper(e), (a, b, c, d, e)


def text_of(stepper):
    return "\n".join(map(str, stepper))


def assert_ends_as_backward_does(root):
    nodes = ancestors(root)
    for node in nodes:
        node.grad = 0.0 if isinstance(node, Value) else None
    stepper, sums = cg.Stepper(root), {}
    for step in stepper:
        assert str(step).startswith(step.phase)
        if step.phase == "backward":
            sums[step.node] = sums.get(step.node, 0) + step.contribution
            np.testing.assert_allclose(step.total, sums[step.node], rtol=1e-6, atol=1e-12)
    assert not any(np.any(node.grad) for node in nodes)
    stepper.goto(-1)
    root.backward()
    for node in nodes:
        if node in sums:
            np.testing.assert_array_equal(stepper.gradient(node), node.grad, strict=True)
        else:
            assert not np.any(node.grad)


def test_each_op_goes_forward_and_then_each_edge_goes_back():
    stepper, (a, b, c, d, e) = olah()
    assert [step.phase for step in stepper] == ["forward"] * 3 + ["backward"] * 6
    assert [id(step.node) for step in stepper] == list(map(id, [c, d, e, e, c, d, b, a, b]))
    assert [step.contribution for step in stepper] == [None] * 3 + [1, 2, 3, 3, 2, 2]
    last = stepper[-1]
    assert (last.value, last.local, last.total) == (1, 1, 5) and last.via is c


def test_a_step_explains_itself_in_symbols_and_then_in_numbers():
    stepper, _ = olah()
    assert repr(stepper[0]) == "forward   c = a + b = 2 + 1 = 3"
    assert str(stepper[4]).endswith("where ∂e/∂c = d = 2, as e = c·d")
    assert str(stepper[-1]).startswith(
        "backward  ∂e/∂b += ∂e/∂c · ∂c/∂b = 2 · 1 = 2     now 3 + 2 = 5\n"
    )
    assert stepper[-1].latex.startswith(r"\frac{\partial e}{\partial b}")


def test_moving_about(capsys):
    stepper, (_, b, *_) = olah()
    assert stepper.position == -1 and stepper.gradient(b) is None
    assert [stepper.next().index, stepper.next().index, stepper.back().index] == [0, 1, 0]
    assert stepper.back() is None and stepper.position == -1
    assert capsys.readouterr().out == "start     a = 2,  b = 1\n"
    assert stepper.goto(-1) == stepper[8] and stepper.gradient(b) == 5
    assert stepper.next() is None and stepper.position == 8
    assert capsys.readouterr().out == "done      e = 6,  ∂e/∂a = 2,  ∂e/∂b = 5\n"
    stepper.back()
    assert stepper.gradient(b) == 3
    assert len(list(stepper)) == 9 and stepper.position == 7
    for index in (9, -10):
        with pytest.raises(IndexError, match="from 0 to 8"):
            stepper.goto(index)


@pytest.mark.parametrize("tensors", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_it_ends_on_exactly_the_gradients_of_backward(seed, tensors):
    results = random_graph(seed, 14, tensors)
    root = sum(result.sum() if tensors else result for result in results)
    assert_ends_as_backward_does(root + Value(1.0))


@pytest.mark.parametrize("name", OPS)
def test_every_op_is_explained(name):
    op, rng = OPS[name], np.random.default_rng(0)
    x, y = (cg.tensor(rng.uniform(0.2, 0.9, (2, 3)), requires_grad=True) for _ in range(2))
    result = op.example(x, y) if op.example else op(*[x, y][: len(op.rules)])
    root = (result * 1.5).sum() + x.sum()
    assert_ends_as_backward_does(root)
    if isinstance(op, Elementwise) and not op.example:
        assert_ends_as_backward_does(op(*[Value(0.3), Value(0.6)][: len(op.rules)]) * Value(2.0))


def test_values_tensors_rows_and_float32_mix():
    X = cg.tensor(np.arange(200.0).reshape(50, 4) / 7, dtype=cg.float, requires_grad=True)
    scale = Value(0.3)
    assert_ends_as_backward_does(sum((X[i] * scale).sum() for i in (0, 3, 3)) + X[[1, 1]].sum())


def test_networks_of_both_kinds():
    cg.manual_seed(0)
    assert_ends_as_backward_does(nn.MLP(2, [3, 1])([1.0, Value(-2.0)]) ** 2)
    model = nn.Sequential(nn.Linear(2, 5), nn.Tanh(), nn.Linear(5, 3))
    labels = cg.tensor([0, 2, 1, 1])
    assert_ends_as_backward_does(nn.functional.cross_entropy(model(cg.randn(4, 2)), labels))


def test_it_shows_the_recorded_pass_whatever_happens_to_the_leaves_later():
    x = Value(3.0)
    y = x * x
    y.backward()
    stepper = cg.Stepper(y)
    x.data -= 1
    assert [step.total for step in stepper] == [None, 1, 3, 6]
    assert stepper[-1].value == 3 and "where (∂y/∂x)₂ = x = 3" in str(stepper[-1])
    assert (x.data, x.grad) == (2, 6)


def test_what_a_step_hands_out_cannot_be_written_to():
    w = cg.tensor([1.0, 2.0], requires_grad=True)
    step = cg.Stepper((w * w).sum())[-1]
    for array in (step.value, step.contribution, step.total):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 7


def test_a_tensor_step_shows_the_matrix_rule_with_shapes():
    X, U = cg.randn(100, 2), cg.randn(2, 8, requires_grad=True)
    L = cg.relu(X @ U).mean()
    text = text_of(cg.Stepper(L, symbols={"relu": "α"}))
    assert "forward   XU,  (100×2)(2×8) → 100×8" in text
    assert "∂L/∂(XU) += ∂L/∂α(XU) ⊙ step(XU)" in text
    assert text.endswith("∂L/∂U += Xᵀ · ∂L/∂(XU),  (2×100)(100×8) → 2×8")


def test_few_entries_are_written_out():
    W, x = cg.tensor([[1.0, -2.0], [0.5, 3.0]]), cg.tensor([1.0, 2.0], requires_grad=True)
    z = W @ x
    L = z.sum()
    assert cg.Stepper(L)[-1].lines() == [
        "∂L/∂x += Wᵀ · ∂L/∂z,  (2×2)(2) → 2",
        "as z = Wx",
        "⎡ 1  0.5⎤⎡1⎤ = ⎡1.5⎤",
        "⎣−2    3⎦⎣1⎦   ⎣  1⎦",
    ]


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        (lambda x, out: 3 * x**2, "∂y/∂x = 3x² = 3 · 2² = 12"),
        (lambda x, out: (x > 0) * 1.0, "∂y/∂x = [x > 0] = [2 > 0] = 1"),
        (lambda x, out: np.cos(x), "∂y/∂x = cos(x) = cos(2) = −0.416"),
        (lambda x, out: math.cos(x), "∂y/∂x = mine′(x) = mine′(2) = −0.416"),
        (0.5, "∂y/∂x = 0.5,"),
    ],
)
def test_a_users_op_is_explained_by_its_own_rule(rule, said):
    x = Value(2.0)
    y = cg.elementwise("mine", lambda x: x**3, rule)(x)
    assert said in str(cg.Stepper(y)[-1])


def test_a_users_structural_op_is_explained_too():
    x = cg.tensor([1.0, 2.0, 3.0], requires_grad=True)
    y = cg.structural("flip", lambda x: x[::-1], lambda g, x, out: g[::-1])(x)
    z = cg.structural("roll", lambda x: np.roll(x, 1), lambda g, x, out: np.append(g[1:], g[0]))(y)
    L = z[0]
    text = text_of(cg.Stepper(L))
    assert "∂L/∂x += (∂L/∂y)[::−1]" in text and "∂L/∂y += roll_backward(∂L/∂z, y)" in text
    assert_ends_as_backward_does(L)


def test_an_unused_branch_with_a_nan_slope_passes_back_zero():
    x = Value(-1.0)
    with pytest.warns(RuntimeWarning):
        y = cg.where(x > 0, cg.sqrt(x), 0.0)
    assert cg.Stepper(y)[-1].total == 0
    assert "0 · nan = 0" in text_of(cg.Stepper(y))


def test_it_explains_inside_no_grad():
    stepper, _ = olah()
    with cg.no_grad():
        assert "∂e/∂c = d = 2" in str(stepper[4])


def test_wrt_keeps_only_the_edges_that_lead_there():
    _, (a, _, c, _, e) = olah()
    assert [id(step.node) for step in cg.Stepper(e, a)][3:] == [id(e), id(c), id(a)]


def test_data_that_needs_no_gradient_only_goes_forward():
    assert [step.phase for step in cg.Stepper(cg.ones(3) * 2 + 1)] == ["forward"] * 2


def test_a_label_cannot_control_the_terminal():
    text = text_of(cg.Stepper(Value(1.0, label="two\nlines\x1b[2J") * 2))
    assert "two lines [2J" in text and "\x1b" not in text


def test_a_large_graph_is_explained_only_as_far_as_it_is_read(monkeypatch):
    x = total = Value(1.0)
    for _ in range(5000):
        total = total + x
    rules_run = []
    run = passes.vjp
    monkeypatch.setattr(passes, "vjp", lambda *a: rules_run.append(1) or run(*a))
    stepper = cg.Stepper(total)
    assert str(stepper.next()) == "forward   v₂ = x + x = 1 + 1 = 2"
    assert len(stepper) == 15_001
    assert "∂total/∂x +=" in str(stepper.goto(5002))
    assert len(rules_run) == 1
    with pytest.raises(ValueError, match=r"15,001 frames.*300.*steps=range"):
        stepper.save("never.pdf")


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: cg.Stepper(3.0), TypeError, "Value"),
        (lambda: cg.Stepper(Value(1.0)), ValueError, "nothing to step through"),
        (lambda: cg.Stepper(2 * (x := cg.ones(3).requires_grad_()), x), ValueError, r"\(3,\).*sum"),
        (lambda: cg.Stepper(Value(1.0) * 2, by="line"), ValueError, "op, named"),
        (lambda: cg.Stepper([Value(1.0) * 2, Value(1.0) * 2]), ValueError, "one result"),
        (lambda: cg.Stepper(Value(1.0) * 2, Value(1.0)), ValueError, "not computed from"),
        (lambda: cg.Stepper(Value(1.0) * 2, view="neuron"), ValueError, "flow, circuit"),
        (lambda: cg.Stepper(Value(1.0) * 2, theme="blue"), ValueError, "light, dark"),
        (lambda: cg.Stepper(Value(1.0) * 2, digits=0), ValueError, "digits"),
    ],
)
def test_mistakes_are_named(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_numbers_stand_in_the_order_of_their_symbols():
    u = Value(-0.8)
    assert cg.Stepper(u * 0.5)[0].lines() == ["f = 0.5u = 0.5 · (−0.8) = −0.4"]
    assert cg.Stepper(0.5 * u)[0].lines() == ["f = 0.5u = 0.5 · (−0.8) = −0.4"]


def test_array_steps_read_as_they_would_on_a_blackboard():
    z, t = cg.ones(5, requires_grad=True), cg.zeros(5)
    assert "(z/L) · ∂L/∂L" in str(cg.Stepper(z.norm())[-1])
    assert cg.Stepper(cg.nn.functional.mse_loss(z, t))[0].lines()[0].startswith("ℓ = loss(z, t)")
    first, _, last = cg.Stepper(z[1])[:]
    assert first.lines() == ["L = z₁ = 1"] and "0 everywhere else" in str(last)


def test_a_long_summary_has_a_line_for_each_array():
    A, B = (cg.full((3, 3), 0.125, requires_grad=True) for _ in range(2))
    assert len(cg.Stepper((A @ B).sum()).summary().splitlines()) == 3


def test_a_layer_is_not_written_like_a_power():
    model, X = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1)), cg.randn(5, 2)
    L = (model(X) ** 2).sum()
    text = text_of(cg.Stepper(L))
    assert "∂L/∂W⁽²⁾" in text and "(Z⁽²⁾)²" in text and "W²" not in text
    assert r"\mathbf{W}^{(2)}" in {
        card.title.strip("$") for card in cg.draw(L).schematic.cards.values()
    }


def test_a_transpose_is_not_transposed_twice():
    Q, K = cg.randn(6, 5, requires_grad=True), cg.randn(6, 5)
    assert "∂L/∂Q += ∂L/∂(QKᵀ) · K," in text_of(cg.Stepper((Q @ K.T).sum()))
