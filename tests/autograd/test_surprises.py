"""Ordinary code that could give a wrong number in silence gets the right one, or an error."""

import multiprocessing
import operator
import subprocess
import sys
import warnings

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad.nn import functional as F


@pytest.mark.parametrize("one", [1, True, np.int64(1), np.array(1)], ids=repr)
def test_an_integer_in_a_values_data_is_a_float(one):
    w = cg.Value(0.5)
    w.data = one
    ((w * np.array([1, 2])).sum() / 4 + cg.stack([w]).sum() / 2).backward()
    assert (type(w.data), w.grad) == (float, 1.25)


@pytest.mark.parametrize("op", [operator.add, operator.mul, operator.truediv, np.ma.dot])
def test_a_masked_array_does_not_cut_the_graph(op):
    with pytest.raises(TypeError, match="cut it out of the graph"):
        op(np.ma.array([3.0, 4.0]), cg.ones(2, requires_grad=True))


def test_a_masked_array_is_an_operand_only_if_nothing_is_masked():
    w = cg.ones(2, requires_grad=True)
    (w * np.ma.array([3.0, 4.0])).sum().backward()
    assert w.grad.tolist() == [3, 4]
    with pytest.raises(TypeError, match="filled"):
        w * np.ma.array([3.0, 4.0], mask=[True, False])


@pytest.mark.parametrize("make", [cg.Tensor, cg.tensor, cg.Value, lambda x: cg.tensor([x])])
def test_a_new_leaf_does_not_cut_the_graph(make):
    x = cg.tensor(2.0, requires_grad=True) * 3
    with pytest.raises(TypeError, match="cut it out of the graph"):
        make(x)
    assert make(x.detach()).item() == 6


def test_a_lone_bool_says_whether_a_variance_is_unbiased():
    x = cg.tensor([[1.0, 3.0], [1.0, 3.0]])
    assert (x.var(False).item(), x.std(False).item()) == (1, 1)
    assert x.var(True).item() == pytest.approx(4 / 3)


def test_meshgrid_takes_a_list():
    rows, columns = cg.meshgrid([cg.arange(2), cg.arange(3)])
    assert (rows.tolist(), columns.tolist()) == ([[0, 0, 0], [1, 1, 1]], [[0, 1, 2], [0, 1, 2]])


def test_a_numpy_integer_is_a_dim():
    values, indices = cg.tensor([[1, 5], [7, 2]]).max(np.int64(1))
    assert (values.tolist(), indices.tolist()) == ([5, 7], [1, 0])


def test_a_shape_is_not_taken_for_entries():
    with pytest.raises(TypeError, match=r"cg\.zeros\(\(2, 3\)\)"):
        cg.Tensor(cg.ones(2, 3).shape)
    assert cg.tensor((2, 3)).tolist() == [2, 3]


def test_no_dims_means_all_and_no_axes_means_none():
    x = cg.ones(2)
    assert (x.sum(dim=()).tolist(), x.sum(axis=()).tolist()) == (2, [1, 1])


def test_an_ignored_row_of_log_probabilities_adds_no_gradient():
    z = cg.tensor([[0.0, 0.0], [-np.inf, -np.inf]], requires_grad=True)
    with pytest.warns(RuntimeWarning, match="invalid value"):
        log_p = F.log_softmax(z, 1)
    F.nll_loss(log_p, [0, -100], ignore_index=-100).backward()
    assert z.grad.tolist() == [[-0.5, 0.5], [0, 0]]


def test_an_infinite_gradient_through_a_matrix_product_warns():
    w = cg.full((2, 2), 1e-300, requires_grad=True)
    loss = (cg.full((2, 2), 1e200) @ w).sum() * 1e200
    assert np.isfinite(loss.item())
    with pytest.warns(RuntimeWarning, match="gradient is not finite at matmul"):
        loss.backward()


FORKING = """
import multiprocessing
import chalkgrad as cg

def weight(_):
    return cg.nn.Linear(1, 1).weight.item()

cg.randn(1)
with multiprocessing.get_context("fork").Pool(3, maxtasksperchild=1) as pool:
    print(len(set(pool.map(weight, range(3), 1))))
"""


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_forked_workers_draw_different_weights(tmp_path):
    # This needs a process of its own, in which no other test has set a seed.
    printed = subprocess.check_output([sys.executable, "-c", FORKING], cwd=tmp_path, text=True)
    assert printed.strip() == "3"


def test_a_root_of_a_negative_number_is_never_complex_on_the_way_back():
    x, y = cg.Value(-2.0), cg.Value(0.5)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        (x**y).backward()
    assert np.isnan([x.grad, y.grad]).all()
    assert not any(w.category is np.exceptions.ComplexWarning for w in caught)
