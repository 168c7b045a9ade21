import numpy as np
import pytest
from function_calls import CALLS, COUNTING, point, results, total

import chalkgrad as cg

pytestmark = pytest.mark.peers


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", CALLS | COUNTING)
def test_results_and_gradients(name, dtype):
    torch = pytest.importorskip("torch")
    call, tolerance = (CALLS | COUNTING)[name], 1e-9 if dtype is np.float64 else 2e-3
    for seed in range(3):
        found = []
        for lib in (cg, torch):
            x = lib.tensor(point(seed).astype(dtype), requires_grad=True)
            total(lib, call, x).backward()
            found.append([*[t.detach().numpy() for t in results(lib, call, x)], np.asarray(x.grad)])
        for ours, theirs in zip(*found, strict=True):
            np.testing.assert_allclose(ours, theirs, tolerance, tolerance, strict=True)


def test_prelu_starts_alike():
    torch = pytest.importorskip("torch")
    ours, theirs = (lib.nn.PReLU(3).state_dict() for lib in (cg, torch))
    assert {k: x.tolist() for k, x in ours.items()} == {k: x.tolist() for k, x in theirs.items()}
