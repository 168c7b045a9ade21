"""Each function differentiates twice, keeps float32, compiles, and can be stepped through."""

from functools import partial

import pytest
from function_calls import CALLS, COUNTING, point, results, total
from replays import assert_equal, assert_replays

import chalkgrad as cg


@pytest.mark.parametrize("name", CALLS)
def test_first_and_second_derivatives(name):
    f, x, direction = partial(total, cg, CALLS[name]), point(), point(1)

    def slope(x):
        return (cg.grad(f)(x) * direction).sum()

    for g in (f, slope):
        ahead, behind = (g(cg.tensor(x + step * direction)).item() for step in (1e-6, -1e-6))
        expected = pytest.approx((ahead - behind) / 2e-6, rel=1e-5, abs=1e-5)
        assert (cg.grad(g)(x) * direction).sum() == expected


@pytest.mark.parametrize("name", CALLS | COUNTING)
def test_float32_stays_float32(name):
    found = results(cg, (CALLS | COUNTING)[name], cg.tensor(point(), cg.float32))
    assert {type(x) for x in found} == {cg.Tensor}
    assert cg.float64 not in [x.dtype for x in found]


@pytest.mark.parametrize("name", CALLS)
def test_compiling_freezes_no_data(name):
    pytest.importorskip("llvmlite")

    def f(x):
        return results(cg, CALLS[name], x), cg.grad(partial(total, cg, CALLS[name]))(x)

    assert_replays(f, *[[cg.tensor(point(seed))] for seed in range(2)])


@pytest.mark.parametrize("name", ["nonzero", "unique", "unique rows"])
def test_a_compiled_result_s_shape_follows_the_data(name):
    pytest.importorskip("llvmlite")
    eager = partial(COUNTING[name], cg)
    compiled = cg.compile(eager)
    for x in map(cg.tensor, map(point, range(3))):
        assert_equal(compiled(x), eager(x))


@pytest.mark.parametrize("name", ["gather", "scatter", "topk", "solve", "least squares", "gelu"])
def test_formulas_and_stepping(name):
    loss = total(cg, CALLS[name], cg.tensor(point(), requires_grad=True, label="X"))
    assert "X" in str(cg.formula(loss))
    assert {step.phase for step in cg.Stepper(loss)} >= {"forward", "backward"}


@pytest.mark.parametrize(
    "call",
    [
        COUNTING["histogram"],
        COUNTING["bincount"],
        COUNTING["repeats for each"],
        lambda _, x: x.equal(x),
    ],
)
def test_compiling_refuses_what_reads_the_numbers(call):
    pytest.importorskip("llvmlite")
    with pytest.raises(cg.CompileError, match="reads or branches"):
        cg.compile(partial(call, cg))(cg.tensor(point()))
