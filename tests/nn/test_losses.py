import math

import numpy as np
import pandas as pd
import pytest

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.autograd.node import ancestors
from chalkgrad.nn import functional as F

LN2 = math.log(2)
P, Y = [0.25, 0.5], [1, 0]
EXAMPLES = [  # the function, its module, targets, and the loss of each of the predictions P
    (F.mse_loss, nn.MSELoss, Y, [0.5625, 0.25]),
    (F.l1_loss, nn.L1Loss, Y, [0.75, 0.5]),
    (F.smooth_l1_loss, nn.SmoothL1Loss, [3, 0], [2.25, 0.125]),
    (F.hinge_loss, nn.HingeLoss, [1, -1], [0.75, 1.5]),
    (F.binary_cross_entropy, nn.BCELoss, Y, [2 * LN2, LN2]),
    (F.binary_cross_entropy_with_logits, nn.BCEWithLogitsLoss, Y, cg.softplus([-0.25, 0.5])),
]
PAIRWISE = [example[0] for example in EXAMPLES]
both_kinds = pytest.mark.parametrize(
    "leaf", [Value, lambda x: cg.tensor(x, requires_grad=True)], ids=["value", "tensor"]
)


def values(x):
    return [values(row) for row in x] if isinstance(x, list) else Value(x)


def ops(root):
    return [node.op.notation.symbol for node in ancestors(root) if node.op]


@pytest.mark.parametrize(("function", "module", "target", "each"), EXAMPLES)
def test_values_and_tensors_give_the_same_loss_and_gradient(function, module, target, each):
    scalars, tensor = values(P), cg.tensor(P, requires_grad=True)
    on_values, on_tensor = function(scalars, target), module()(tensor, cg.tensor(target))
    assert type(on_values) is Value
    assert (ops(on_values), ops(on_tensor)) == (["ℓ", "ℓ", "mean"], ["ℓ", "mean"])
    for loss in (on_values, on_tensor):
        assert loss.item() == pytest.approx(np.mean(each))
        loss.backward()
    np.testing.assert_allclose([v.grad for v in scalars], tensor.grad)
    assert module(reduction="sum")(scalars, target).data == pytest.approx(sum(each))
    none = function(scalars, target, reduction="none")
    np.testing.assert_allclose([v.data for v in none], each)
    np.testing.assert_allclose(function(P, target, reduction="none"), each)


@pytest.mark.parametrize("convert", [list, np.array, pd.Series, cg.tensor, iter])
@pytest.mark.parametrize("predictions", [cg.tensor, values])
def test_targets_come_in_any_form(convert, predictions):
    assert F.mse_loss(predictions(P), convert([True, False])).item() == 0.40625
    for labels in ([1, 0], [1.0, 0.0], [True, False]):
        loss = F.cross_entropy(predictions([[0.0, 0.0], [0.0, 0.0]]), convert(labels))
        assert loss.item() == pytest.approx(LN2)


@pytest.mark.parametrize("loss", PAIRWISE)
@pytest.mark.parametrize("predictions", [cg.tensor, values])
def test_a_column_against_a_vector_is_never_broadcast(loss, predictions):
    with pytest.raises(ValueError, match=r"\(3, 1\) and the targets \(3,\).*squeeze"):
        loss(predictions([[0.5]] * 3), cg.ones(3))
    with pytest.raises(ValueError, match=r"\(3,\) and the targets \(3, 1\).*squeeze"):
        loss(predictions([0.5] * 3), cg.ones(3, 1))
    with pytest.raises(ValueError, match=r"\(3,\) and the targets \(2,\)"):
        loss(predictions([0.5] * 3), [1, 1])


@pytest.mark.parametrize("label", [-1, 3, 1.5, -99, math.nan, math.inf])
@pytest.mark.parametrize("predictions", [cg.tensor, values])
@pytest.mark.parametrize(
    "loss", [F.cross_entropy, F.nll_loss, nn.CrossEntropyLoss([1, 2, 3], label_smoothing=0.1)]
)
def test_a_wrong_label_is_named(label, predictions, loss):
    with pytest.raises(ValueError, match=rf"label.* {label}\b"):
        loss(predictions([[0.0, 1.0, 2.0]] * 2), [0, label])


@pytest.mark.parametrize("predictions", [cg.tensor, values])
@pytest.mark.parametrize(
    ("loss", "input", "target", "message"),
    [
        (F.binary_cross_entropy, [0.5, 1.5], [0, 1], r"not 1\.5.*sigmoid"),
        (F.binary_cross_entropy, [0.5, 0.5], [0, 1.5], r"not 1\.5"),
        (F.binary_cross_entropy_with_logits, [0.5, 0.5], [1, -1], "not -1"),
        (F.hinge_loss, [0.5, 0.5], [1, 0], r"not 0.*2 \* y - 1"),
        (F.cross_entropy, [[0.0, 0.0]], [[1.5, 0]], r"not 1\.5"),
        (F.cross_entropy, [[0.0, 0.0]] * 3, [[0]] * 3, r"\(3, 2\).*\(3, 1\).*squeeze"),
        (F.cross_entropy, [[0.0]] * 3, [0, 0, 0], "binary_cross_entropy_with_logits"),
        (F.cross_entropy, [0.0] * 3, [1, 0, 1], "binary_cross_entropy_with_logits"),
        (F.mse_loss, [[0.0, 0.0]] * 3, [1, 0, 1], "use cross_entropy"),
        (nn.MSELoss, [0.0], [0.0], r"nn\.MSELoss\(\)\(input, target\)"),
        (lambda *args: F.l1_loss(*args, reduction="avg"), [0.0], [0.0], "not 'avg'"),
        (nn.BCELoss([[1], [2]]), [0.5, 0.5], [0, 1], r"weights of shape \(2, 1\)"),
        (nn.NLLLoss([1, 2, 3]), [[0.0, 0.0]], [0], "there are 2 classes"),
    ],
)
def test_mistakes(predictions, loss, input, target, message):
    with pytest.raises((ValueError, TypeError), match=message):
        loss(predictions(input), target)


def test_an_activation_too_many_gets_a_warning():
    z = cg.zeros(1, 2, requires_grad=True)
    with pytest.warns(UserWarning, match="expects logits") as caught:
        nn.CrossEntropyLoss()(nn.Softmax(1)(z), [0])
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="expects logits"):
        F.cross_entropy(z.softmax(1)[0], 0)
    with pytest.warns(UserWarning, match="log_softmax"):
        F.nll_loss(z.softmax(1), [0])
    with pytest.warns(UserWarning, match="expects logits"):
        F.binary_cross_entropy_with_logits(Value(0).sigmoid(), 1)


@pytest.mark.parametrize("target", [0, [1, 0, 0], [1.0, 0.0, 0.0]])
def test_cross_entropy_with_a_masked_class(target):
    tensor, scalars = cg.tensor([0, 0, -math.inf], requires_grad=True), values([0, 0, -math.inf])
    for logits in (tensor, scalars):
        loss = F.cross_entropy(logits, target)
        loss.backward()
        assert loss.item() == pytest.approx(LN2)
    assert tensor.grad.tolist() == [v.grad for v in scalars] == [-0.5, 0.5, 0]


def test_cross_entropy_of_huge_logits():
    z = cg.tensor([[1000, -1000]], requires_grad=True)
    loss = F.cross_entropy(z, [1])
    loss.backward()
    assert (loss.item(), z.grad.tolist()) == (2000, [[1, -1]])


def test_cross_entropy_of_values_is_one_gate_an_example():
    rows = [[0.1, 2.0, -1.0], [0.5, 0.0, 0.3]]
    scalars, tensor = values(rows), cg.tensor(rows, requires_grad=True)
    loss = F.cross_entropy(scalars, [2, 0])
    assert (type(loss), ops(loss)) == (Value, ["ℓ", "ℓ", "mean"])
    loss.backward()
    F.nll_loss(tensor.log_softmax(1), [2, 0]).backward()
    np.testing.assert_allclose([[v.grad for v in row] for row in scalars], tensor.grad)


@both_kinds
@pytest.mark.parametrize(("z", "loss", "slope"), [(0, LN2, 0.5), (1000, 1000, 1), (-1000, 0, 0)])
def test_the_logistic_loss(leaf, z, loss, slope):
    z = leaf(z)
    out = F.binary_cross_entropy_with_logits(z, 0)
    out.backward()
    assert (out.item(), z.grad) == (loss, slope)


@both_kinds
@pytest.mark.parametrize(("z", "y", "slope"), [(40, 0, 1), (-1000, 1, -1)])
def test_a_saturated_sigmoid_keeps_its_loss_and_gradient(leaf, z, y, slope):
    z = leaf(z)
    loss = F.binary_cross_entropy(cg.sigmoid(z), y)
    loss.backward()
    assert (loss.item(), z.grad) == (abs(z.item()), slope)


@pytest.mark.parametrize("dtype", [cg.float32, cg.float64])
def test_saturation_is_seen_through_a_reshape(dtype):
    for size in np.linspace(0, 60, 61):
        z = cg.tensor([[size], [0]], dtype, requires_grad=True)
        loss = F.binary_cross_entropy(z.sigmoid().T.squeeze()[:1], cg.zeros(1, dtype=dtype))
        loss.backward()
        tolerance = 1e-9 if dtype == cg.float64 else 1e-4
        assert loss.item() == pytest.approx(cg.softplus(size), rel=tolerance)
        assert z.grad[0, 0] == pytest.approx(cg.sigmoid(size), rel=tolerance)


def test_saturation_is_seen_through_a_stack():
    z = values([40, 0])
    loss = F.binary_cross_entropy(cg.stack([v.sigmoid() for v in z]), [0, 0], reduction="sum")
    loss.backward()
    assert [loss.item(), z[0].grad, z[1].grad] == [40 + LN2, 1, 0.5]


@both_kinds
def test_an_ordinary_sigmoid_stays_in_the_graph(leaf):
    assert ops(F.binary_cross_entropy(cg.sigmoid(leaf(2.0)), 1)) == ["σ", "ℓ"]


@both_kinds
def test_a_sure_answer_costs_nothing_or_everything(leaf):
    for y, slope in [(0, 1), (1, -1)]:
        p = leaf(y)
        loss = F.binary_cross_entropy(p, y)
        loss.backward()
        assert (loss.item(), p.grad) == (0, slope)
        with pytest.warns(RuntimeWarning):
            assert F.binary_cross_entropy(p, 1 - y).item() == math.inf


@pytest.mark.parametrize("predictions", [cg.tensor, values])
def test_weights(predictions):
    loss = F.binary_cross_entropy_with_logits(
        predictions([[0.0, 0.0]] * 2), [[1, 0], [1, 1]], [1, 2], reduction="sum", pos_weight=3
    )
    assert loss.item() == pytest.approx((3 + 2 + 3 + 6) * LN2)
    logits = predictions([[0.0, 0.0], [0.0, math.log(3)], [5.0, 0.0]])
    loss = F.cross_entropy(logits, [1, 0, -1], [3, 1], ignore_index=-1)
    assert loss.item() == pytest.approx((LN2 + 3 * 2 * LN2) / 4)


def test_one_hot():
    assert F.one_hot([[1], [2]]).tolist() == [[[0, 1, 0]], [[0, 0, 1]]]
    with pytest.raises(ValueError, match="class label 2"):
        F.one_hot([2], 2)


@pytest.mark.parametrize("loss", [nn.MSELoss, nn.BCELoss, nn.CrossEntropyLoss, nn.SmoothL1Loss])
def test_a_loss_class_called_on_the_data_gets_the_fix(loss):
    with pytest.raises(TypeError, match="make the loss first"):
        loss(cg.ones(2), cg.ones(2))


@pytest.mark.parametrize("make", [Value, cg.tensor])
def test_a_saturated_sigmoid_is_exact_under_no_grad(make):
    with cg.no_grad():
        p = cg.sigmoid(make(40.0))
        loss = F.binary_cross_entropy(p, 0)
    assert (p.op, type(loss), loss.item(), loss.requires_grad) == (None, type(p), 40, False)
    assert F.binary_cross_entropy(p, 0).item() == 40


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "move",
    [
        lambda x: x.squeeze(-1),
        lambda x: x.T.clone(),
        lambda x: x[[2, 0, 0]],
        lambda x: x.float(),
        lambda x: x.double(),
        lambda x: cg.stack(list(x)),
        lambda x: cg.cat([x[2:], x[:1]], 1),
    ],
)
def test_logits_follow_their_probabilities_under_no_grad(move, dtype):
    z = cg.tensor([[40.0], [-800.0], [0.3]], dtype)
    y = move(cg.tensor([[0.0], [1.0], [1.0]], dtype))
    expected = F.binary_cross_entropy_with_logits(move(z), y, reduction="none")
    recorded = cg.sigmoid(z)
    with cg.no_grad():
        for p in (cg.sigmoid(z), recorded):
            found = F.binary_cross_entropy(move(p), y, reduction="none")
            np.testing.assert_allclose(found.data, expected.data, rtol=1e-6, strict=True)


def test_values_stacked_under_no_grad_keep_their_logits():
    with cg.no_grad():
        p = cg.stack([Value(40.0).sigmoid(), Value(0.0).sigmoid()])
        assert F.binary_cross_entropy(p, [0, 0], reduction="sum").item() == pytest.approx(40 + LN2)


def test_later_writes_count_and_kept_logits_do_not():
    z = cg.tensor([40.0, 50.0])
    with cg.no_grad():
        p = cg.sigmoid(z)
    z.data[:] = 0
    p.data[0] = 0.5
    assert F.binary_cross_entropy(p, [0, 0], reduction="none").tolist() == pytest.approx([LN2, 50])
    p.data[0] = 1.5
    with pytest.raises(ValueError, match=r"not 1\.5"):
        F.binary_cross_entropy(p, [0, 0])
    p.data = [0.5] * 4
    with cg.no_grad():
        assert F.binary_cross_entropy(p.reshape(2, 2), cg.ones(2, 2)).item() == pytest.approx(LN2)


@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize("weight", [None, [1.0, 2.0]])
@pytest.mark.parametrize(
    ("loss", "more"),
    [(F.cross_entropy, {}), (F.cross_entropy, {"label_smoothing": 0.1}), (F.nll_loss, {})],
)
def test_an_ignored_example_adds_nothing_even_if_it_is_all_masked(loss, more, weight, reduction):
    def f(z, labels):
        return loss(z, labels, weight, ignore_index=-1, reduction=reduction, **more)

    z, labels = cg.tensor([[-1.0, -2.0], [-np.inf, -np.inf]]), cg.tensor([1, -1])
    alone, slope = cg.value_and_grad(f)(z[:1], labels[:1])
    both = cg.value_and_grad(f)
    for value, gradient in [both(z, labels), cg.compile(both)(z, labels)]:
        assert value.item() == pytest.approx(alone.item())
        np.testing.assert_allclose(gradient.tolist(), [*slope.tolist(), [0, 0]])


def test_ignoring_an_example_keeps_float32():
    assert F.cross_entropy(cg.ones(2, 2).float(), [0, -1], ignore_index=-1).dtype == cg.float32
