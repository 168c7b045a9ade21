"""The nodes, ops and functions that version 0.1.0 pickled still open, and work as new ones do."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad.autograd.ops import choices


@pytest.fixture
def stored():
    return pickle.loads((Path(__file__).parent / "fixtures" / "version1.pickle").read_bytes())


def test_variables_keep_their_numbers_gradients_and_labels(stored):
    v, w = stored["variables"]
    assert (v.data, v.grad, v.label, v.module_call) == (3, 5, "v", None)
    assert (w.tolist(), w.grad.tolist(), w.label, w.dtype) == ([[1, 2]], [[6, 12]], "w", np.float32)
    with cg.no_grad():
        w[0] += 1
    (v * w).sum().backward()
    assert (v.grad, w.grad.tolist()) == (10, [[9, 15]])


def test_constants_stay_constants_and_can_be_written_to(stored):
    value, *tensors = stored["constants"]
    assert (value.data, value.requires_grad) == (3, False)
    assert [x.dtype for x in tensors] == [cg.float, cg.long, cg.bool, cg.double]
    for x in tensors:
        x[0] = 1
    assert [x.tolist() for x in tensors] == [[1, 2], [1, 1], [True, True], [1, 2]]
    assert not any(x.requires_grad for x in tensors)


def test_the_result_of_max_keeps_its_indices(stored):
    assert [x.tolist() for x in stored["extremes"]] == [[5, 7], [1, 0]]


def test_functions_are_the_current_ones(stored):
    assert len(stored["functions"]) > 80
    current = {name: getattr(cg, name) for name in stored["functions"]}  # Some load on first use.
    current["where"] = choices.where  # cg.where calls this op when given both choices.
    assert [name for name, f in stored["functions"].items() if f is not current[name]] == []
