"""A function with state equals the eager one over several calls, or is refused."""

import gc
import logging
import queue
import sys
import threading
import tracemalloc
import types
from textwrap import dedent

import numpy as np
import pytest
from replays import assert_equal, assert_replays, eagerly, frozen
from stateful_cells import REFUSED, REPLAYED, SET_UP, SLOWER, START

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.autograd.mode import active_tracer
from chalkgrad.nn import functional as F


@pytest.fixture
def run(monkeypatch):
    def run(cell, wrap):
        """The step, and all that could be seen after each of its calls."""
        cells = types.ModuleType("cells")
        cells.wrap = wrap
        monkeypatch.setitem(sys.modules, "cells", cells)
        exec(dedent(START) + dedent(cell), vars(cells))
        step, seen = wrap(cells.f, cells.optimizer), []
        for i in range(7):
            cells.between(i)
            result = step(*cells.args(i))
            seen += frozen([result, cells.see(), cells.layer.parameters()])
        return step, seen

    return run


@pytest.mark.parametrize("name", REPLAYED)
def test_state_that_is_replayed(name, run):
    step, seen = run(REPLAYED[name], cg.compile)
    assert_equal(seen, run(REPLAYED[name], eagerly)[1], 1e-6)  # Adam magnifies rounding.
    assert step.recordings <= 2 and step.eager_calls == 0


@pytest.mark.parametrize("name", SET_UP)
def test_state_that_a_call_sets_up(name, run):
    step, seen = run(SET_UP[name], cg.compile)
    assert_equal(seen, run(SET_UP[name], eagerly)[1], 1e-6)
    assert step.recordings <= 2 and step.eager_calls == 1 + ("reset" in name)


def test_a_layer_that_tells_the_tracer_of_its_setup():
    held = types.SimpleNamespace(layer=None)

    def function(x):
        if held.layer is None:
            if tracer := active_tracer():
                tracer.on_setup()
            held.layer = nn.Linear(len(x), 2)
        return held.layer(x)

    step, x = cg.compile(function), cg.ones(3)
    assert_equal([step(x) for _ in range(3)], [held.layer(x)] * 3)
    assert (step.recordings, step.eager_calls) == (1, 1)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # One result is nan.
@pytest.mark.parametrize("name", SLOWER)
def test_state_that_takes_the_long_way(name, run):
    assert_equal(run(SLOWER[name], cg.compile)[1], run(SLOWER[name], eagerly)[1])


@pytest.mark.parametrize("name", REFUSED)
def test_state_that_is_refused(name, run):
    run(REFUSED[name], eagerly)
    with pytest.raises(cg.CompileError, match=r"both uses and changes|of its own"):
        run(REFUSED[name], cg.compile)


class Centre(nn.Module):
    def __init__(self, in_place):
        self.in_place = in_place
        self.register_buffer("mean", cg.zeros(2))

    def forward(self, x):
        if not self.training:
            return x - self.mean
        with cg.no_grad():
            if self.in_place:
                self.mean += 0.1 * (x.mean(0) - self.mean)
            else:
                self.mean = 0.9 * self.mean + 0.1 * x.mean(0)
        return x - x.mean(0)


@pytest.mark.parametrize("batch_size", [None, 8])
@pytest.mark.parametrize("in_place", [False, True])
def test_fit_updates_running_statistics(in_place, batch_size):
    X, y = cg.datasets.moons(20, seed=0)
    found = []
    for compile in (True, False):
        cg.manual_seed(0)
        model = nn.Sequential(Centre(in_place), nn.Linear(2, 2))
        cg.fit(model, X + 5, y, F.cross_entropy, epochs=9, batch_size=batch_size, compile=compile)
        found.append([model.state_dict(), model.eval()(X)])
    assert_equal(*found, 1e-9)


def test_an_assignment_that_changed_nothing_at_first():
    start = cg.zeros(2)
    held = types.SimpleNamespace(state=start)
    reset = cg.compile(lambda: setattr(held, "state", start))
    reset()
    held.state = cg.ones(2)
    reset()
    assert held.state is start


def test_repeat_updates_buffers():
    w, count = cg.ones(1, requires_grad=True), cg.zeros(1)

    def loss():
        count[0] += 1
        return (w * count).sum()

    cg.compile(loss, cg.optim.SGD([w], lr=1.0)).repeat(5)
    assert (count.item(), w.item()) == (5, 1 - 15)


@pytest.mark.parametrize("setting", ["lr", "momentum"])
@pytest.mark.parametrize("first", [0.4, 0.1])
def test_a_setting_of_the_optimizer_cannot_be_set_inside(setting, first):
    w = Value(1.0)
    optimizer = cg.optim.SGD([w], lr=0.4, momentum=0.4)

    def loss(number):
        optimizer.param_groups[0][setting] = number
        return w * w

    step = cg.compile(loss, optimizer)
    with pytest.raises(cg.CompileError, match=f"changes the optimizer's {setting}"):
        step(first)
        step(0.2)
    assert optimizer.param_groups[0][setting] == 0.4


def test_a_list_that_is_appended_to_and_read():
    states = [cg.zeros(1)]

    def function(xs):
        parts = []
        for x in xs:
            parts.append(2 * x)
        states.append(states[-1] + sum(parts))
        return states[-1]

    with pytest.raises(cg.CompileError, match="both uses and changes states"):
        cg.compile(function)(cg.ones(2))
    assert len(states) == 1


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize("name", ["step", "zero_grad"])
def test_an_optimizer_with_a_method_of_its_own(name, is_later):
    kind, w = type("Own", (cg.optim.SGD,), {}), Value(1.0)
    optimizer = kind([w], lr=0.1)
    step = cg.compile(lambda: w * w, optimizer)
    if is_later:
        step()
    setattr(kind, name, lambda self: None)
    with pytest.raises(cg.CompileError, match=f"{name}.. of its own"):
        step()


def test_zero_grad_can_keep_the_gradients_as_zeros():
    w, other = cg.ones(2, requires_grad=True), nn.Linear(2, 1)
    step = cg.compile(lambda: other.zero_grad(False) or w.sum(), cg.optim.SGD([w], lr=0.1))
    for _ in range(2):
        other(cg.ones(2)).sum().backward()
        step()
        assert other.weight.grad.tolist() == [[0, 0]]


@pytest.mark.parametrize(
    "weight",
    [
        lambda k: k if isinstance(k, float) else 0,
        lambda k: k if type(k) is float else 0,
        lambda k: 2 * (k in {3.0, 5.0}),
        lambda k: {3.0: 2.0}.get(k, 0.0),
    ],
)
def test_a_float_argument_acts_as_a_float(weight):
    def train(wrap):
        w = cg.zeros(1, requires_grad=True)  # At first the penalty is 0, whatever its weight.
        step = wrap(lambda k: ((w - 1) ** 2 + weight(k) * w**2).sum(), cg.optim.SGD([w], lr=0.1))
        return [step(k) for k in (1.0, 3.0, 3.0, 1.0)], w

    assert_equal(train(cg.compile), train(eagerly))


@pytest.mark.parametrize("spread", [lambda g: g.std(), lambda g: g.var(), np.std, np.max])
def test_an_update_has_numpy_s_meanings(spread):
    class Scaled(cg.optim.Optimizer):
        def update(self, p, g, state, settings):
            g[0] = 0.5
            p -= settings["lr"] * g / spread(g)
            return p, state

    def train(wrap):
        w = cg.tensor([1.0, 2.0, 4.0], requires_grad=True)
        step = wrap(lambda: (w * w).sum(), Scaled([w], {"lr": 0.1}))
        return [step() for _ in range(3)], w, w.grad

    assert_equal(train(cg.compile), train(eagerly))


def test_recordings_share_one_copy_of_a_large_tensor():
    data = cg.randn(1000, 500)
    total = cg.compile(lambda i: data[i : i + 2].sum())
    total(0)
    tracemalloc.start()
    try:
        found = [total(i) for i in range(1, 9)]
        gc.collect()
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert_equal(found, [data[i : i + 2].sum() for i in range(1, 9)])
    assert held < data.value.nbytes


def test_a_result_that_is_filled_in_has_gradients():
    def function(x):
        out = cg.zeros(3)
        for i in range(3):
            out[i] = x[i] * (1 + out[i - 1])
        return (out**2).sum()

    assert_replays(cg.value_and_grad(function), [cg.arange(3.0)], [cg.ones(3)])


def test_float32_cross_entropy_with_class_weights():
    weight, labels = cg.tensor([1.0, 2.0, 3.0], np.float32), cg.tensor([2, 0])
    gradient = cg.value_and_grad(lambda z: F.cross_entropy(z, labels, weight=weight))
    assert_replays(gradient, *[[cg.randn(2, 3, dtype=np.float32)] for _ in range(2)])


def in_a_thread(function):
    found = []
    thread = threading.Thread(target=lambda: found.append(function()))
    thread.start()
    thread.join()
    return found[0]


def test_a_result_from_another_thread_is_refused():
    with pytest.raises(cg.CompileError, match="another thread"):
        cg.compile(lambda x: in_a_thread(lambda: 2 * x) + 1)(cg.ones(2))


def test_other_work_in_another_thread_stays_out_of_the_program():
    def function(x):
        in_a_thread(lambda: cg.sin(cg.ones(2, requires_grad=True)).sum().backward())
        return 2 * x

    assert "sin" not in str(assert_replays(function, [cg.ones(2)], [cg.zeros(2)]))


@pytest.mark.parametrize("take", [lambda t: t[0], lambda t: t.T[1][:1], lambda t: t.detach()])
@pytest.mark.parametrize("base", ["argument", "outside", "stored"])
def test_a_write_to_a_stored_or_returned_slice_reaches_its_base(base, take):
    def run(wrap):
        table, seen = cg.ones(2, 2), []
        held = types.SimpleNamespace(whole=cg.ones(2, 2), part=take(cg.ones(2, 2)))

        def function(x):
            held.whole = 2 * x
            source = {"argument": x, "outside": table, "stored": held.whole}[base]
            held.part = take(source)
            return take(source)

        step = wrap(function)
        for i in range(4):
            x = cg.ones(2, 2) * i
            result = step(x)
            written = result if i % 2 else held.part
            written += 5
            seen += frozen([x, table, held.whole, held.part, result])
        return seen

    assert_equal(run(cg.compile), run(eagerly))


def test_a_buffer_s_array_is_kept_or_left_as_in_eager_code():
    def run(wrap):
        a, b = cg.zeros(2), cg.zeros(2)

        def function(x):
            nonlocal b
            a[:] = a + x
            a[0] += 1
            b += x

        arrays, step = [a.data, b.data], wrap(function)
        for _ in range(3):
            step(cg.ones(2))
        return [(x.tolist(), x.flags.writeable) for x in arrays]

    assert run(cg.compile) == run(eagerly) == [([6, 3], True), ([0, 0], False)]


def test_a_buffer_that_is_set_to_a_plain_array_is_refused():
    held = types.SimpleNamespace(mean=cg.zeros(2))

    def function(X):
        held.mean = X.mean(0)
        return cg.ones(2) * X

    with pytest.raises(cg.CompileError, match=r"puts a plain array in held\.mean"):
        cg.compile(function)(np.ones((3, 2)))
    assert (type(held.mean), held.mean.tolist()) == (cg.Tensor, [0, 0])
    step = cg.compile(lambda X: setattr(held, "mean", cg.tensor(X.mean(0))))
    for i in (1.0, 2.0, 1.0):
        step(np.full((3, 2), i))
        assert (type(held.mean), held.mean.tolist()) == (cg.Tensor, [i, i])


def test_state_in_another_library_s_object_is_watched():
    waiting, flag = queue.Queue(), threading.Event()
    step = cg.compile(lambda x: x * waiting.qsize() + flag.is_set())
    found = [step(cg.ones(1)).item()]
    for change in (lambda: waiting.put(2.0), flag.set, lambda: waiting.put(3.0)):
        change()
        found.append(step(cg.ones(1)).item())
    assert found == [0, 1, 2, 3]
    take = waiting.get_nowait
    for function in (lambda x: x * waiting.get_nowait(), lambda x: x * take()):
        with pytest.raises(cg.CompileError, match="both uses and changes"):
            cg.compile(function)(cg.ones(1))
        assert list(waiting.queue) == [2, 3]


def test_a_logger_and_a_queue_can_be_written_to():
    logger, log = logging.getLogger("lecture"), queue.Queue()

    def function(x):
        logger.warning("a step")
        log.put("a step")
        return 2 * x

    assert assert_replays(function, [cg.ones(2)], [cg.zeros(2)]).eager_calls == 0
