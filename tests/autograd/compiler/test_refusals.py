"""What a replay could not repeat is refused, with the line and the way out."""

import copy
import inspect
import itertools
import math
import random
import sys
import threading
import types
from random import gauss

import numpy as np
import pytest
from replays import assert_replays

import chalkgrad as cg
from chalkgrad import Tensor, Value
from chalkgrad.autograd.mode import current_mode
from chalkgrad.autograd.tensors import generators

RNG = np.random.default_rng(0)
OUTSIDE = cg.tensor([1.0, 2.0])

READS = [
    lambda x: x if x > 0 else -x,
    lambda x: x if x else 1.0,
    lambda x: max(x, 0.0),
    lambda x: x * x.data,
    lambda x: x * x.value,
    lambda x: x * (2 * x).item(),
    lambda x: x * math.exp(x.detach()),
    lambda x: x * int(x),
    lambda x: x * np.asarray(x.detach()),
    lambda x: x * np.isclose(x, 1.0),
    lambda x: x * len(f"{x:.2f}"),
    lambda x: x * OUTSIDE.tolist()[0],
    lambda x: x * OUTSIDE.numpy(),
    lambda x: x * cg.rand(()).item(),
    lambda x: copy.deepcopy(x),
]
DRAWS = [
    lambda x: x * random.random(),
    lambda x: x * gauss(0, 1),
    lambda x: x * np.random.rand(),
    lambda x: x * np.random.normal(size=2),
    lambda x: x * RNG.normal(),
    lambda x: x * generators.generator().normal(size=2),
]


def assert_refused(function, argument, *words):
    with pytest.raises(cg.CompileError) as caught:
        cg.compile(function)(argument)
    for word in words:
        assert word in str(caught.value)


def its_line(function):
    return f"line {function.__code__.co_firstlineno}\n    {inspect.getsource(function).strip()}"


@pytest.mark.parametrize("make", [Value, cg.tensor])
@pytest.mark.parametrize("function", READS)
def test_reading_a_node(function, make):
    assert_refused(function, make(1.0), its_line(function), "cg.where")


@pytest.mark.parametrize("function", DRAWS)
def test_other_random_numbers(function):
    states = random.getstate(), RNG.bit_generator.state
    assert_refused(function, Value(1.0), its_line(function), "cg.rand")
    assert (random.getstate(), RNG.bit_generator.state) == states


def test_a_draw_is_traced_to_its_own_line():
    def noise():
        size = 0.1
        return size * random.random()

    def function(x):
        y = x + noise()
        return y * 2

    assert_refused(function, Value(1.0), "return size * random.random()")


def test_our_own_random_numbers_are_fresh_and_follow_the_seed():
    def noisy(x):
        cg.rand(2)
        return x[cg.randperm(3)] + cg.randn(3) * cg.rand_like(x) + cg.randint(5, (3,))

    x, runs = cg.arange(3.0), []
    for function in (noisy, cg.compile(noisy)):
        cg.manual_seed(1)
        runs.append([function(x).tolist() for _ in range(3)])
    np.testing.assert_allclose(*runs)
    assert runs[1][0] != runs[1][1]
    assert_refused(lambda x: (cg.manual_seed(0), x + cg.rand(3)), x, "manual_seed")


def test_gradients_and_updates_inside_the_function():
    w = cg.tensor([1.0], requires_grad=True)

    def update(x):
        nonlocal w
        with cg.no_grad():
            w -= x

    def assign(x):
        x[0] = 2.0

    assert_refused(lambda x: x.grad, cg.ones(1), ".grad of an argument", "cg.grad")
    assert_refused(lambda x: (w * x).grad, cg.ones(1), "a node that it has made")
    assert_refused(lambda x: w.register_hook(print), cg.ones(1), "registers a hook")
    assert_refused(update, cg.ones(1), "w -= x")
    assert_refused(assign, cg.ones(1), "x[0] = 2.0")
    assert w.tolist() == [1]


def test_state_that_one_call_leaves_for_the_next():
    t, memory, batches, queue = (
        0,
        types.SimpleNamespace(h=Value(0)),
        iter([1, 2]),
        [1, 2],
    )

    def counted(x):
        nonlocal t
        t += 1
        return x * t

    def recurrent(x):
        memory.h = memory.h + x
        return memory.h

    assert_refused(counted, Value(1.0), "uses and changes t")
    assert_refused(recurrent, Value(1.0), "uses and changes memory.h")
    assert_refused(lambda x: x * next(batches), Value(1.0), "the iterator batches")
    assert_refused(lambda x: x * queue.pop(), Value(1.0), "uses and changes queue")
    assert_refused(lambda x: queue.append(1) or x * len(queue), Value(1.0), "and changes queue")


def test_a_refusal_cannot_be_swallowed():
    def stubborn(x):
        try:
            return x * x.item()
        except Exception:
            return x

    assert_refused(stubborn, Value(1.0), "x.item()")


def test_a_huge_list():
    numbers = [0.5] * 200_000
    assert_refused(lambda x: x * numbers[0], Value(1.0), "Keep large data in a tensor")


def test_a_first_call_that_is_not_finite_only_warns():
    with pytest.warns(RuntimeWarning):
        assert np.isnan(cg.compile(cg.value_and_grad(lambda x: cg.log(x[0])))(-OUTSIDE)[0].item())


def test_an_object_that_could_hide_a_result():
    assert_refused(lambda x: types.SimpleNamespace(x=x), Value(1.0), "SimpleNamespace")
    assert_refused(lambda x: f"loss: {x}", Value(1.0), "as text")


def test_a_comparison_of_values_can_choose():
    assert_replays(lambda x: cg.where(x > 0, x, 0.5 * x) + (x <= 1) * 2.0, [Value(2)], [Value(-2)])
    assert_replays(lambda x: x * ((np.float64(1) < x) == np.True_), [Value(2)], [Value(-2)])


def test_the_function_s_own_error_comes_through():
    with pytest.raises(ValueError, match="inner sizes 3 and 2 differ"):
        cg.compile(lambda x: x @ x)(np.ones((2, 3)) * cg.ones(3))


def test_recording_leaves_the_classes_as_they_were():
    before = [dict(vars(kind)) for kind in (Value, Tensor)]
    assert_refused(READS[0], Value(1.0))
    assert_replays(cg.exp, [Value(1.0)])
    assert [dict(vars(kind)) for kind in (Value, Tensor)] == before


@pytest.mark.parametrize("calls", range(1, 400, 7))
def test_ctrl_c_at_any_point_of_a_recording_leaves_the_core_as_it_was(calls):
    def core():
        switches = current_mode(), generators.generator()
        return [dict(vars(kind)) for kind in (Value, Tensor)], switches, np.geterr()

    def interrupt(frame, event, arg):
        if event == "c_return" and next(countdown) == 1:
            raise KeyboardInterrupt

    before, countdown = core(), itertools.count(calls, -1)
    with pytest.raises(KeyboardInterrupt):
        sys.setprofile(interrupt)
        try:
            while True:
                cg.compile(lambda: cg.exp(OUTSIDE))()
        finally:
            sys.setprofile(None)
    assert core() == before


def test_another_thread_is_not_disturbed_by_a_recording():
    found = []

    def eager():
        v = Value(3.0)
        with cg.no_grad():
            found.append((v * v).op)
        (v * v).backward()
        found.extend([v.data, v.grad, v > 2, cg.rand(2).tolist().__len__(), OUTSIDE.data[0]])

    def function(x):
        thread = threading.Thread(target=eager)
        thread.start()
        thread.join()
        return x * 2

    assert cg.compile(function)(Value(1.0)).data == 2
    assert found == [None, 3.0, 6.0, True, 2, 1.0]


def test_bad_indices_raise_as_they_do_eagerly():
    pick = cg.compile(lambda i: OUTSIDE[i])
    assert pick(cg.tensor([1, -2])).tolist() == [2, 1]
    for bad in (2, -3, 2**62):
        with pytest.raises(IndexError, match="out of bounds"):
            pick(cg.tensor([0, bad]))
    assert pick(cg.tensor([0, 0])).tolist() == [1, 1]


def test_a_value_that_is_not_finite_warns_even_if_only_its_gradient_is_returned():
    slope = cg.compile(cg.grad(lambda x: cg.log(x)))
    assert slope(2.0) == 0.5
    with pytest.warns(RuntimeWarning) as caught:
        assert slope(-2.0) == -0.5
    assert "first op to go non-finite was log(-2)" in str(caught[-1].message)


def test_a_scheduler_is_refused_even_at_a_step_that_keeps_the_rate():
    w = cg.ones(2, requires_grad=True)
    optimizer = cg.optim.SGD([w], lr=0.1)
    scheduler = cg.optim.lr_scheduler.StepLR(optimizer, 5)

    def loss():
        scheduler.step()
        return w.sum()

    with pytest.raises(cg.CompileError, match="steps a scheduler"):
        cg.compile(loss, optimizer)()
    assert scheduler.last_epoch == 0


def test_a_shuffle_with_a_generator_of_its_own_is_refused():
    loader = cg.utils.data.DataLoader([1.0, 2.0], shuffle=True, generator=cg.Generator())
    with pytest.raises(cg.CompileError, match="random numbers"):
        cg.compile(lambda x: x + next(iter(loader)))(cg.zeros(1))
