"""A kernel stops at an index that is outside, so the call raises eager's error and does nothing."""

import numpy as np
import pytest
from replays import assert_equal

import chalkgrad as cg
from chalkgrad.nn import functional as F

N, BATCH = 5, 19  # The batch fills some vectors and leaves a rest.
ROWS = np.arange(BATCH) % N

# Each takes a table of N by N, and a batch of indices.
USES = {
    "embedding": lambda w, i: F.embedding(i, w),
    "rows": lambda w, i: w[i],
    "columns": lambda w, i: w[:, i],
    "pairs": lambda w, i: w[ROWS, i],
    "reversed": lambda w, i: w[::-1][i],
    "index_select": lambda w, i: w.index_select(1, i),
    "gather": lambda w, i: w[ROWS].gather(1, i[:, None]),
    "scatter_add": lambda w, i: cg.scatter_add(w[0], 0, i, w[ROWS, 1]),
    "only the gradient": lambda w, i: w * cg.grad(lambda v: v[i].sum())(w.detach()),
    "an unused result": lambda w, i: (w[i], w)[1],
    "cross_entropy": lambda w, i: F.cross_entropy(w[ROWS], i),
    "weighted classes": lambda w, i: F.cross_entropy(w[ROWS], i, weight=cg.arange(1.0, N + 1)),
    "smoothed labels": lambda w, i: F.cross_entropy(w[ROWS], i, label_smoothing=0.1),
    "nll_loss": lambda w, i: F.nll_loss(w[ROWS], i),
    "one_hot": lambda w, i: F.one_hot(i, N) * w[0],
}
# 2**32 is 0 in 32 bits, and 2**61 entries are 0 bytes in 64.
SUSPECTS = [N, -1, -N, -N - 1, 10**6, 2**32, 2**61, 2**63 - 1, -(2**63)]


def outcome(function, *args):
    try:
        return function(*args)
    except (IndexError, ValueError) as error:
        return error


@pytest.mark.filterwarnings("ignore:compiling has slowed down")
@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_an_index_outside_gives_eager_s_error_and_changes_nothing(use):
    cg.manual_seed(0)
    w = cg.randn(N, N, requires_grad=True)

    def loss(i):
        return (use(w, i) ** 2).mean()

    step, refusals = cg.compile(loss, cg.optim.Adam([w])), 0
    for suspect in SUSPECTS:
        for position in (0, 11, BATCH - 1):
            step(cg.tensor(ROWS))
            indices = cg.tensor(np.where(np.arange(BATCH) == position, suspect, ROWS))
            before = w.tolist(), w.grad.tolist()
            expected, found = outcome(loss, indices), outcome(step, indices)
            if isinstance(expected, Exception):
                assert repr(found) == repr(expected)
                assert (w.tolist(), w.grad.tolist()) == before
                refusals += 1
            else:
                assert_equal(found, expected)
    assert refusals >= 3 * (len(SUSPECTS) - 2)  # Only −1 and −N can be inside.
    assert (step.recordings, step.eager_calls) == (1, refusals)
