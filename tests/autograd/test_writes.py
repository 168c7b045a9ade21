"""A write reaches every name for a tensor, and no pass that is already recorded."""

import operator

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F


def parameter(*entries):
    return cg.tensor(entries, requires_grad=True)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"])
def test_each_operator_writes_in_place(name):
    t = cg.tensor([5.0, 7.0])
    assert getattr(operator, f"i{name}")(t, 2) is t
    assert t.tolist() == [getattr(operator, name)(x, 2) for x in (5.0, 7.0)]


def test_momentum_builds_up_through_a_loop_variable():
    parameters, velocities = [parameter(1.0)], [cg.zeros(1)]
    for _ in range(3):
        parameters[0].grad = None
        parameters[0].sum().backward()
        with cg.no_grad():
            for p, v in zip(parameters, velocities, strict=True):
                v *= 0.5
                v += p.grad
                p -= v
    assert (velocities[0].item(), parameters[0].item()) == (1.75, 1 - 1 - 1.5 - 1.75)


def test_a_frozen_parameter_is_updated_and_can_be_trained_again():
    layer = nn.Linear(1, 1).requires_grad_(False)
    for p in layer.parameters():
        p *= 0
        p += 2
    layer.requires_grad_(True)(cg.ones(1) * 3).sum().backward()
    assert [(p.item(), p.grad.item()) for p in layer.parameters()] == [(2, 3), (2, 1)]


def test_earlier_users_keep_the_old_version_as_a_node_of_its_own():
    w = parameter(2.0)
    h = w * 3
    before = h * h
    h += w
    old = before.inputs[0]
    assert old is before.inputs[1] is h.inputs[0] is not h
    assert (old.item(), old.op.name, h.item(), h.op.name) == (6, "mul", 8, "add")
    (before + h).backward()
    assert (old.grad[0], h.grad[0], w.grad[0]) == (13, 1, 40)


@pytest.mark.parametrize(("start", "step"), [([1, 2], 0.5), ([1.0, 2.0], np.ones((2, 2)))])
def test_a_result_that_does_not_fit_takes_only_the_name(start, step):
    t = other = cg.tensor(start)
    t += step
    assert (t.tolist(), other.tolist()) == (np.add(start, step).tolist(), start)


def test_a_value_rebinds():
    v = other = cg.Value(1.0)
    v += 1
    assert (v.data, other.data) == (2, 1)


def test_an_assignment_is_differentiable():
    w = parameter(1.0, 2.0, 3.0)
    h = w * 10
    h[[0, 0]] = w[1:] ** 2  # The last one is stored.
    h.sum().backward()
    assert (h.op.name, h.tolist(), w.grad.tolist()) == ("assign", [9, 20, 30], [0, 10, 16])


def test_a_parameter_is_not_assigned_to_while_recording():
    w = parameter(1.0, 2.0)
    with pytest.raises(RuntimeError, match="no_grad"):
        w[0] = 5
    assert w.tolist() == [1, 2]


@pytest.mark.parametrize("entry", [0.5, np.nan, [0.5], cg.tensor(0.5), parameter(1.0)], ids=repr)
def test_integers_refuse_what_they_would_lose(entry):
    x = cg.Tensor([1, 2])
    with pytest.raises(TypeError, match="int64 can't hold"):
        x[:1] = entry
    assert x.tolist() == [1, 2]


def test_integers_take_a_whole_float_but_no_random_start():
    x = cg.Tensor([1, 2])
    x[0] = 3.0
    with pytest.raises(TypeError, match="int64 can't hold"):
        nn.init.uniform_(x)
    assert (x.tolist(), x.dtype) == ([3, 2], cg.long)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [(None, "None"), ("3", "text"), (np.array(1j), "complex"), (np.ma.array(3, mask=1), "masked")],
)
def test_only_real_numbers_are_assigned(entry, cause):
    with pytest.raises(TypeError, match=cause):
        cg.zeros(2)[0] = entry


@pytest.mark.parametrize("layer", [nn.ReLU, nn.LeakyReLU, nn.ELU, nn.SiLU])
def test_an_inplace_activation_overwrites_its_input(layer):
    w, twin = parameter(-1.0, 2.0), parameter(-1.0, 2.0)
    h, expected = w * 3, layer()(twin * 3)
    assert layer(inplace=True)(h) is h
    (h + expected).sum().backward()
    assert (h.tolist(), w.grad.tolist()) == (expected.tolist(), twin.grad.tolist())


@pytest.mark.parametrize("needs_grad", [False, True])
def test_the_log_loss_sees_a_write_to_saturated_probabilities(needs_grad):
    p = cg.tensor([40.0, 40.0], requires_grad=needs_grad).sigmoid()
    p.data[0] = 0.5
    losses = F.binary_cross_entropy(p[:], cg.zeros(2), reduction="none")
    assert losses.tolist() == pytest.approx([np.log(2), 40])


@pytest.mark.parametrize(
    "take", [lambda w: w.data, lambda w: w.detach().numpy(), lambda w: w[:1].numpy()]
)
@pytest.mark.parametrize(
    "update",
    [
        "with cg.no_grad(): w -= 1",
        "w.requires_grad = False; w -= 1",
        "w.sum().backward(); cg.optim.SGD([w], lr=1.0).step()",
    ],
)
def test_an_array_that_an_update_leaves_behind_is_read_only(update, take):
    w = parameter(1.0, 2.0)
    kept = take(w)
    exec(update, {"w": w, "cg": cg})
    with pytest.raises(ValueError, match="read-only"):
        kept[0] = 5
    assert (kept[0], w.tolist()) == (1, [0, 1])
    take(w)[0] = 5
    assert w.tolist() == [5, 1]


def test_a_kept_array_outlasts_writes_in_place_and_a_gradient_check():
    w = parameter(1.0, 2.0)
    kept = w.data
    w.data -= 1
    with cg.no_grad():
        w[0] += 3
    assert cg.gradcheck(lambda: (w * w).sum(), [w])
    kept[1] = 7
    assert w.tolist() == kept.tolist() == [3, 7]


def test_a_view_that_outlives_its_updated_base_can_be_written_to():
    t = cg.ones(2)
    view = t[:1]
    view.numpy()
    t += 1
    del t
    view.data[0] = 4
    assert view.tolist() == [4]
