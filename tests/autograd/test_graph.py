"""What a recorded graph promises, for Values and Tensors alike."""

import copy
import gc
import math
import pickle
import threading
import tracemalloc

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import Tensor, Value
from chalkgrad.autograd.node import ancestors


@pytest.fixture(params=["value", "tensor"])
def leaf(request):
    return Value if request.param == "value" else lambda x: cg.tensor(x, requires_grad=True)


def count(kind):
    return sum(type(thing) is kind for thing in gc.get_objects())


@pytest.mark.thorough
def test_a_long_chain_needs_no_recursion_and_no_cycle_collector(leaf):
    x = leaf(0.0)
    gc.collect()
    gc.disable()
    try:
        before, y = count(type(x)), x
        for _ in range(10**6 if type(x) is Value else 10**5):
            y = y + 1
        y.backward()
        del y
        assert count(type(x)) == before
    finally:
        gc.enable()
    assert x.grad == 1


def test_a_scalar_node_takes_at_most_200_bytes():
    y = x = Value(1.0001)
    tracemalloc.start()
    for _ in range(2000):
        y = (y * x + 2).tanh()
    y.backward()
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size / 6000 <= 200


def test_leaves_accumulate_and_results_hold_the_latest_pass(leaf):
    x = leaf(1.0)
    h = 2 * x
    y = h * 3
    y.backward()
    y.backward()
    assert (x.grad, h.grad, y.grad) == (12, 3, 1)


def test_two_losses_share_a_result(leaf):
    x = leaf(1.0)
    h = 2 * x
    (3 * h).backward()
    (4 * h).backward()
    assert (x.grad, h.grad) == (14, 4)


def test_backward_from_a_leaf(leaf):
    x = leaf(5.0)
    x.backward()
    x.backward()
    assert x.grad == 2


def test_a_later_write_does_not_change_the_recorded_pass(leaf):
    x = leaf(3.0)
    grown = cg.exp(x - 3)
    y = x * x + grown
    x.data -= 1
    grown.data += 10
    y.backward()
    assert (x.data, x.grad) == (2, 7)


def test_the_usual_update_loop(leaf):
    x = leaf(0.0)
    for _ in range(60):
        ((x - 3) ** 2).backward()
        x.data -= 0.25 * x.grad
        x.grad = 0
    assert x.data == pytest.approx(3)


def test_the_graph_holds_what_was_written(leaf):
    a, b = leaf(2.0), leaf(3.0)
    difference, square = a - b, a * a
    assert [node.op.name for node in ancestors(difference) if node.op] == ["sub"]
    assert [id(x) for x in square.inputs] == [id(a), id(a)]
    assert (1 - a).inputs[0] == 1
    assert (1 - a).operands == (1, 2)


def test_plus_equals_on_a_value_is_always_a_new_node():
    bias, w = Value(1.0), Value(2.0)
    for block in (cg.enable_grad(), cg.no_grad()):
        with block:
            z = bias
            z += w * 3
        assert (z.data, bias.data) == (7, 1)


def test_comparisons_go_by_value_and_hashing_by_identity(leaf):
    a, b = leaf(3.0), leaf(3.0)
    assert a == 3 and a == b and a > 0 and a <= b and a != 4 and 2 < a  # noqa: SIM300
    assert a and not leaf(0.0)
    assert a != "3" and a not in (None,)
    assert max([leaf(1.0), a, leaf(2.0)]) is a
    assert len({a, b}) == 2


@pytest.mark.parametrize("cut", [math.exp, float, np.asarray, cg.tensor, lambda x: np.array([x])])
def test_nothing_cuts_the_graph_in_silence(leaf, cut):
    with pytest.raises(TypeError, match=r"\.item\(\) or \.data.*\n.*cg\.exp"):
        cut(leaf(1.0) * 2)


def test_constants_convert_freely(leaf):
    x = leaf(1.23456)
    assert f"{x:.3f}" == "1.235"
    assert float(x.detach()) == np.asarray(x.detach()) == x.item() == 1.23456


def test_values_and_tensors_mix():
    a, b, t = Value(2.0), Value(3.0), cg.tensor([1.0, 2.0], requires_grad=True)
    out = (a * b) * t + cg.stack([a, b]) + np.array([1.0, 1.0]) * b
    assert type(out) is Tensor
    out.sum().backward()
    assert (a.grad, b.grad, t.grad.tolist()) == (10, 9, [6, 6])
    assert type(a.grad) is float


def test_a_list_of_values_sums_in_one_scalar_node():
    xs = [Value(1.0), Value(3.0)]
    out = cg.mean(x * x for x in xs) + cg.sum(xs)
    out.backward()
    assert type(out) is Value
    assert (out.data, xs[0].grad, xs[1].grad) == (9, 2, 4)


def test_backward_on_a_constant_says_what_to_do(leaf):
    x = leaf(1.0)
    with cg.no_grad():
        unrecorded = x * 2
    for constant in (unrecorded, unrecorded + 1, x.detach().exp()):
        with pytest.raises(RuntimeError, match=r"needs no gradient.*requires_grad=True"):
            constant.backward()


def test_detach_stops_the_gradient(leaf):
    x = leaf(3.0)
    frozen = (x * 1).detach()
    (x * frozen).backward()
    assert x.grad == 3
    assert not frozen.has_grad
    assert frozen.op is None


def test_ops_on_constants_are_recorded_so_that_they_can_be_drawn():
    X = cg.tensor([1.0, 2.0])
    assert cg.exp(X).inputs[0] is X
    with cg.no_grad():
        assert cg.exp(X).inputs == ()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_leaves_are_copied_and_graphs_are_refused(leaf, duplicate):
    x = leaf(3.0)
    x.label = "x"
    (x * x).backward()
    twin = duplicate(x)
    assert (twin.data, twin.grad, twin.label) == (3, 6, "x")
    twin.data += 1
    (twin * twin).backward()
    assert (x.data, x.grad, twin.grad) == (3, 6, 14)
    with pytest.raises(TypeError, match="detach"):
        duplicate(x * x)


def test_no_grad_belongs_to_one_thread(leaf):
    x, seen = leaf(1.0), []
    with cg.no_grad():
        thread = threading.Thread(target=lambda: seen.append((x * 2).requires_grad))
        thread.start()
        thread.join()
        seen.append((x * 2).requires_grad)
    assert seen == [True, False]


def test_no_grad_decorates_and_ends_on_an_error(leaf):
    @cg.no_grad()
    def doubled(x):
        return x * 2

    assert not doubled(leaf(1.0)).requires_grad
    with pytest.raises(TypeError):
        doubled(None)
    assert cg.is_grad_enabled()


@pytest.mark.parametrize("data", ["3", None, 1j, [1.0, 2.0], np.ones(2)])
def test_a_value_holds_one_real_number(data):
    with pytest.raises(TypeError, match="one real number"):
        Value(data)


@pytest.mark.parametrize("number", [2, 2.0, np.float64(2), np.float32(2), np.int64(2)])
def test_a_value_holds_a_plain_float_whatever_it_meets(number):
    x = Value(number)
    for out in (x * number, number * x, cg.maximum(x, number) * 2):
        out.backward()
        assert type(out) is Value
        assert (type(out.data), type(x.grad), out.data) == (float, float, 4)


def test_a_node_put_into_data_is_named_as_the_mistake():
    x = Value(2.0)
    x.data -= 0.1 * x
    for use in (lambda: x + 1, x.exp):
        with pytest.raises(TypeError, match=r"\.data must be a plain number"):
            use()


def test_an_op_counts_its_inputs(leaf):
    with pytest.raises(TypeError, match=r"exp\(\) takes 1"):
        cg.exp(leaf(1.0), leaf(2.0))
