"""A change to any variable that the function names takes effect."""

import dataclasses
import functools
import sys
import types

import numpy as np
import pytest
from replays import assert_equal

import chalkgrad as cg
from chalkgrad import Value

SCALE = 2.0


def scaled(x):
    return SCALE * x


def assert_takes_effect(function, change, recordings=2):
    compiled, x = cg.compile(function), cg.tensor([1.0, 2.0])
    before = compiled(x)
    assert_equal(compiled(x), function(x))
    change()
    assert_equal(compiled(x), function(x))
    assert compiled(x).tolist() != before.tolist()
    assert (compiled.recordings, compiled.eager_calls) == (recordings, 0)


@pytest.mark.parametrize(
    "function",
    [
        scaled,
        lambda x: scaled(x) + 1,
        lambda x: sum(SCALE * x for _ in range(2)),
        lambda x, helper=scaled: helper(x),
        functools.partial(lambda k, x: k * scaled(x), 3),
        cg.grad(lambda x: scaled(x).sum()),
        cg.compile(scaled),
        cg.elementwise("scaled", scaled, lambda x, out: SCALE),
    ],
)
def test_a_global(function, monkeypatch):
    assert_takes_effect(function, lambda: monkeypatch.setitem(globals(), "SCALE", 5.0))


@pytest.mark.parametrize(
    ("old", "new"),
    [(2.0, 3.0), (cg.ones(2), cg.zeros(2)), (np.ones(2), np.zeros(2)), (1, Value(2))],
)
def test_a_closure_variable(old, new):
    def change():
        nonlocal old
        old = new

    assert_takes_effect(lambda x: old * x, change)


def test_entries_of_lists_dicts_and_arrays():
    weights, settings, array = [1.0], {"inner": {"k": 2.0}}, np.ones(2)
    assert_takes_effect(lambda x: sum(weights) * x, lambda: weights.append(4.0))
    assert_takes_effect(lambda x: sum(weights) * x, weights.pop)
    assert_takes_effect(lambda x: settings["inner"]["k"] * x, lambda: settings["inner"].update(k=1))
    assert_takes_effect(lambda x: settings.get("new", 1) * x, lambda: settings.update(new=3))
    assert_takes_effect(lambda x: array * x, lambda: array.fill(3))


def test_a_set():
    chosen = {"double"}
    assert_takes_effect(lambda x: x * (2 if "double" in chosen else 1), chosen.clear)


@dataclasses.dataclass(slots=True)
class Slotted:
    k: float = 2.0


class WithProperty:
    def __init__(self):
        self.k = 2.0

    @property
    def twice(self):
        return 2 * self.k

    def __call__(self, x):
        return self.twice * x


def test_attributes():
    class Settings:
        k = 2.0

    module = types.ModuleType("settings")
    module.k = 2.0

    def helper():
        pass

    helper.k = 2.0
    for holder in (helper, Slotted(), types.SimpleNamespace(k=2.0), Settings(), Settings, module):
        change = functools.partial(setattr, holder, "k", 7.0)
        assert_takes_effect(lambda x, holder=holder: holder.k * x, change)
    for use in (lambda it: it, lambda it: it.__call__, lambda it: lambda x: it.twice * x):
        holder = WithProperty()
        assert_takes_effect(use(holder), functools.partial(setattr, holder, "k", 7.0))


def test_a_setting_that_the_function_fills_in_on_first_use():
    holder = types.SimpleNamespace(k=None)

    def function(x):
        holder.k = 2.0 if holder.k is None else holder.k
        return holder.k * x

    assert_takes_effect(function, functools.partial(setattr, holder, "k", 7.0))


def test_a_dict_that_the_function_also_adds_to():
    state = {"k": 2.0}

    def function(x):
        state["last"] = state["k"] * x
        return state["last"]

    assert_takes_effect(function, lambda: state.update(k=7.0))


def test_a_result_that_the_function_keeps_and_then_reads():
    holder = types.SimpleNamespace(k=2.0, last=None)

    def function(x):
        holder.last, holder.parts = holder.k * x, {"twice": 2 * x}
        return holder.last + holder.parts["twice"]

    assert_takes_effect(function, lambda: setattr(holder, "k", 7.0))


def test_a_function_that_sets_the_mode_sets_it_in_every_call():
    model = cg.nn.Sequential(cg.nn.Dropout(0.5))
    predict = cg.compile(lambda x: model.eval()(x))
    for _ in range(3):
        model.train()
        assert predict(cg.ones(4)).tolist() == predict(cg.ones(4)).tolist() == [1] * 4
        assert not model.training and not model[0].training
    assert (predict.recordings, predict.eager_calls) == (2, 0)


def test_getattr_does_not_drag_in_the_optimizer_s_state():
    w, name = cg.ones(2, requires_grad=True), "tanh"
    run = types.SimpleNamespace(w=w, optimizer=cg.optim.Adam([w]))
    step = cg.compile(lambda: getattr(cg, name)(run.w).sum(), run.optimizer)
    for _ in range(4):
        step()
    assert (step.recordings, step.eager_calls) == (1, 0)


# A first cell, which defines f, and a later one.
CELLS = [
    ("f = lambda x: x * getattr(h, 'new', 1)", "h.new = 3"),
    ("f = lambda x: x * (1 + hasattr(h, 'new'))", "h.new = 3"),
    ("h.w1 = 2; f = lambda x: x * getattr(h, f'w{1}')", "h.w1 = 3"),
    ("class B(H): pass\nH.k = 2; f = lambda x: x * B.k", "B.k = 3"),
    ("H.g = lambda self, x: x; f = lambda x: h.g(x)", "H.g = lambda self, x: 3 * x"),
    ("H.g = lambda self, x: x; f = lambda x: h.g(x)", "h.g = cg.sin"),
    ("H.__mul__ = lambda self, x: K * x; f = lambda x: h * x", "K = 3"),
    ("H.__init__ = lambda self: setattr(self, 'k', K); f = lambda x: H().k * x", "K = 3"),
    ("f = cg.nn.Sequential(cg.nn.Tanh())", "f[0].forward = cg.sin"),
    ("d = collections.ChainMap({'k': 1}); f = lambda x: x * d['k']", "d['k'] = 3"),
    ("d = collections.UserDict(k=1); f = lambda x: x * d['k']", "d['k'] = 3"),
    ("def f(x):\n from cells import K\n return K * x", "K = 3"),
    ("f = lambda x: x + 1", "f.__code__ = (lambda x: x + 2).__code__"),  # as %autoreload does
    ("K = 0.0; f = lambda x: x * (-1) ** (repr(K)[0] == '-')", "K = -0.0"),
    ("f = lambda x: abs(x)", "abs = cg.sin"),
    ("t = cg.ones(3); f = lambda x: x * len(t)", "t.data = [1.0]"),
    (
        "class C:\n k = functools.cached_property(lambda self: cg.ones(2))\n"
        "c = C(); f = lambda x: x * c.k",
        "c.k = cg.zeros(2)",
    ),
    ("def f(x):\n h.n = len(x)\n return K * x / h.n\nh.n = 0", "K = 3"),
]


@pytest.mark.parametrize(("first", "later"), CELLS)
def test_a_later_cell_of_a_notebook(first, later, monkeypatch):
    cells = types.ModuleType("cells")
    monkeypatch.setitem(sys.modules, "cells", cells)
    exec(
        "import collections, functools, chalkgrad as cg\nclass H: pass\nh, K = H(), 2", vars(cells)
    )
    exec(first, vars(cells))
    assert_takes_effect(cells.f, lambda: exec(later, vars(cells)))


@pytest.mark.parametrize(
    ("start", "body"),
    [
        ("1", "k = s; s = k + 1; return k * x"),
        ("(cg.ones(2), 1)", "s = (s[0] + x, 1); return s[0]"),
        ("np.ones(2)", "s = s / 2; return s * x"),
        ("np.ones(2)", "s[:] += 1; return s * x"),
    ],
)
def test_state_that_would_go_stale_is_refused(start, body):
    cells = {"cg": cg, "np": np}
    exec(f"s = {start}\ndef f(x): global s; {body}", cells)
    with pytest.raises(cg.CompileError, match="both uses and changes s"):
        cg.compile(cells["f"])(cg.ones(2))


@pytest.mark.parametrize(
    ("start", "body"),
    [
        ("None", "s = x if s is None else s + x; return s"),
        ("True", "k, s = (1 if s else 2), False; return k * x"),
        ("0.0", "s = s + x; return s"),
        ("{}", "s['h'] = s.get('h', 0) + x; return s['h']"),
    ],
)
def test_state_that_the_first_call_sets_up_does_not_go_stale(start, body):
    found = []
    for wrap in (lambda f: f, cg.compile):
        cells = {}
        exec(f"s = {start}\ndef f(x): global s; {body}", cells)
        step = wrap(cells["f"])
        found.append([step(cg.ones(2) * i).tolist() for i in range(1, 5)])
    assert found[0] == found[1]
    assert (step.recordings, step.eager_calls) == (1, 1)


def test_a_redefined_helper(monkeypatch):
    assert_takes_effect(
        lambda x: scaled(x), lambda: monkeypatch.setitem(globals(), "scaled", cg.sin)
    )


def test_new_numbers_in_a_node_need_no_new_recording():
    w, v = cg.ones(2), Value(2.0)
    assert_takes_effect(lambda x: w * x, lambda: w.data.fill(3), recordings=1)
    assert_takes_effect(lambda x: w * x, lambda: setattr(w, "data", [4.0, 5.0]), recordings=1)
    assert_takes_effect(lambda x: v * x, lambda: setattr(v, "data", 4), recordings=1)
    assert_takes_effect(lambda x: w * x, lambda: setattr(w, "data", np.ones((3, 2))))


def test_an_equal_value_or_an_earlier_one_needs_no_new_recording():
    compiled = cg.compile(lambda x: k * x)
    for text in ["2.5", "2.5", "3.5", "2.5", "3.5"]:
        k = float(text)
        assert compiled(1.0) == k
    assert compiled.recordings == 2


def test_what_the_function_only_writes_or_never_names_is_not_guarded():
    log, count, holder = [], 0, types.SimpleNamespace(k=2.0, last=None, unrelated=0)

    def function(x):
        nonlocal count
        count += 1
        log.append("called")
        holder.last = holder.k * x
        return holder.k * x + 1

    compiled = cg.compile(function)
    for i in range(3):
        holder.unrelated = i
        assert_equal(compiled(Value(i)), function(Value(i)))
    assert (compiled.recordings, count, len(log)) == (1, 4, 4)


def test_a_variable_that_changes_with_every_call_is_right_and_gets_a_warning():
    compiled = cg.compile(lambda x: temperature * x)
    with pytest.warns(UserWarning, match="temperature keeps changing") as caught:
        for temperature in range(40):
            assert compiled(2.0) == 2 * temperature
    assert [warning.filename for warning in caught] == [__file__]


def test_a_schedulers_latest_rate_is_watched():
    optimizer = cg.optim.SGD([cg.ones(1, requires_grad=True)], lr=1.0)
    scheduler = cg.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
    scaled = cg.compile(lambda x: x * scheduler.get_last_lr()[0])
    for rate in (1, 0.5, 0.25):
        assert scaled(cg.ones(1)).item() == rate
        optimizer.step()
        scheduler.step()
