"""Each family of kernels agrees with eager code, on random shapes, settings and layouts."""

import kernel_cases as cases
import pytest
from kernel_cases import assert_case_replays
from replays import assert_equal, eagerly

import chalkgrad as cg


@pytest.mark.parametrize("seed", range(16))
def test_convolutions_and_their_transposes(seed):
    assert "NumPy" not in str(assert_case_replays(cases.convolutions, seed))


@pytest.mark.parametrize("seed", range(20))
def test_pooling_with_ties_nan_and_minus_inf(seed):
    assert_case_replays(cases.poolings, seed)


@pytest.mark.parametrize("seed", range(16))
def test_batched_products(seed):
    assert "NumPy" not in str(assert_case_replays(cases.products, seed))


@pytest.mark.parametrize("seed", range(40))
def test_indexing_with_arrays(seed):
    assert "NumPy" not in str(assert_case_replays(cases.look_ups, seed))


@pytest.mark.parametrize("seed", range(16))
def test_gather_and_scatter(seed):
    assert_case_replays(cases.gathers, seed)


@pytest.mark.parametrize("seed", range(16))
def test_reductions(seed):
    assert_case_replays(cases.reductions, seed)


@pytest.mark.parametrize("seed", range(20))
def test_fusing_results_that_are_shared_joined_and_written_to(seed):
    assert_case_replays(cases.tangles, seed)


@pytest.mark.parametrize("seed", range(12))
def test_results_that_are_computed_right_in_a_bank(seed):
    case, runs = cases.case_of(cases.tangle, seed), []
    for wrap in (cg.compile, eagerly):
        weights = [x.requires_grad_() for x in case.arguments(seed)]
        optimizer = cg.optim.SGD(weights, lr=0.01, momentum=[0, 0.9][seed % 2])
        step = wrap(lambda ws=weights: cg.tanh(case.function(*ws)).mean(), optimizer)
        losses = [step() for _ in range(4)]
        runs.append([losses, weights, [x.grad for x in weights if x.has_grad]])
        assert getattr(step, "eager_calls", 0) == 0
    assert_equal(*runs, tolerance=1e-4 if weights[0].dtype == cg.float32 else 1e-9)
