import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import chalkgrad as cg


def parameter(*entries):
    return cg.tensor(entries, requires_grad=True)


def test_dtypes():
    assert cg.tensor([1, 2], requires_grad=True).dtype == np.float64
    assert cg.tensor([1, 2]).dtype == cg.long
    assert cg.tensor([1.0], dtype=cg.float).dtype == np.float32
    assert (cg.ones(2).float() * 2.0 * np.float64(2) * cg.Value(2)).dtype == np.float32
    assert not (parameter(1.5).long() + (parameter(1.0) > 0)).requires_grad
    with pytest.raises(TypeError, match="carries no gradient"):
        cg.tensor([1], dtype=cg.long, requires_grad=True)


def test_a_gradient_crosses_a_cast_in_its_leafs_dtype():
    x = cg.tensor([1.0, 2.0], cg.float, requires_grad=True)
    (x.double() ** 2 + x * np.ones(2)).sum().backward()
    assert (x.grad.dtype, x.grad.tolist()) == (np.float32, [3, 5])


def test_tables_are_read_as_they_come():
    table = pd.DataFrame({"a": [1, 2], "b": [0.5, 1.5], "c": [True, False]})
    assert cg.tensor(table).tolist() == [[1, 0.5, 1], [2, 1.5, 0]]
    assert (table["b"] * parameter(1.0, 2.0)).requires_grad


@pytest.mark.parametrize(
    ("data", "cause"),
    [(["1"], "text"), ([1j], "complex"), ([1, None], "None"), ([[1], [1, 2]], "unequal length")],
)
def test_bad_data_names_the_cause(data, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        cg.tensor(data)


def test_no_write_by_any_route_changes_a_recorded_pass():
    source, constant, rows = np.array([1.0, 2.0]), np.array([3.0, 4.0]), np.array([0, 1])
    x, chosen = cg.tensor(source, requires_grad=True), cg.tensor([0, 1])
    held = x.data[:]  # a view, taken before the pass
    flat = x.reshape(-1)
    loss = (x[rows] * flat[chosen] * constant).sum() + (flat * x).sum()
    for array in (source, constant, rows, held, flat.data, chosen.numpy(), np.asarray(chosen)):
        array[...] = 0
    loss.backward()
    assert x.grad.tolist() == [8, 20]
    assert x.tolist() == [0, 0]


def test_what_is_only_for_reading_cannot_be_written():
    y = parameter(1.0) * np.ones(1)
    for array in (y.value, y.operands[0], y.inputs[1]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 5


def test_gradients_share_no_memory():
    a, b = parameter(1.0, 2.0), parameter(3.0, 4.0)
    both = a + b
    weights = np.ones(2)
    both.backward(weights)
    a.grad *= 0
    both.grad[0] = weights[1] = 7
    assert (a.grad.tolist(), b.grad.tolist()) == ([0, 0], [1, 1])


def test_minus_equals_updates_a_parameter_only_under_no_grad():
    p = same = cg.tensor([3.0], cg.float, requires_grad=True)
    loss = (p * p).sum()
    with cg.no_grad():
        p -= np.ones(1)
    loss.backward()
    assert p is same
    assert (p.item(), p.dtype, p.grad[0], p.requires_grad) == (2, np.float32, 6, True)
    with pytest.raises(RuntimeError, match="no_grad"):
        p -= 1
    with cg.no_grad(), pytest.raises(ValueError, match="change shape"):
        p -= np.ones((2, 1))
    assert p.item() == 2


def test_a_parameter_keeps_its_shape_and_its_gradient_follows_its_dtype():
    p = parameter(1.0, 2.0)
    p.sum().backward()
    with pytest.raises(ValueError, match=r"shape \(2,\).*shape \(3,\)"):
        p.data = np.ones(3)
    p.data = np.ones(2, np.float32)
    p.sum().backward()
    assert (p.grad.dtype, p.grad.tolist()) == (np.float32, [2, 2])


def test_updating_a_result_as_if_it_were_a_parameter_is_refused():
    w = parameter(1.0) * 0.1
    (w * w).sum().backward()
    with cg.no_grad(), pytest.raises(RuntimeError, match="nothing would be trained"):
        w -= w.grad


def test_item_assignment_that_is_safe():
    t, w = cg.zeros(2, 2), parameter(1.0, 1.0)
    loss = (t @ w).sum()
    t[0, 1] = 5
    t[t == 0] = cg.tensor(2.0)
    with cg.no_grad():
        w[0] -= 1
    loss.backward()
    assert (t.tolist(), w.tolist(), w.grad.tolist()) == ([[2, 5], [2, 2]], [0, 1], [0, 0])


def test_asking_for_a_gradient_after_the_pass_gives_none_rather_than_a_part():
    x, w = cg.ones(1), parameter(2.0)
    loss = (x * w + x**2).sum()
    x.requires_grad_()
    loss.backward()
    assert x.grad is None


def test_a_reshaped_constant_can_become_a_parameter():
    x = cg.linspace(0, 1, 2).reshape(2, 1).requires_grad_()
    (x * 3).sum().backward()
    x.data -= x.grad
    assert x.tolist() == [[-3], [-2]]


def test_backward_on_several_numbers_says_what_to_do():
    with pytest.raises(RuntimeError, match=r"shape \(2,\).*\.sum\(\)"):
        (parameter(1.0, 2.0) * 2).backward()


@pytest.mark.parametrize("rows", [200, 2000])
def test_a_loop_over_rows_needs_memory_in_proportion(rows):
    X, W = cg.randn(rows, 20, requires_grad=True), cg.randn(20, 500, requires_grad=True)
    held = X.data
    W.data -= 1
    tracemalloc.start()
    sum((row @ W)[0] for row in X).backward()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak / rows < 20_000  # A copy of X or of W for each row would be 32,000 or more.
    np.testing.assert_allclose(X.grad, np.broadcast_to(W.data[:, 0], held.shape))


def test_a_matmul_that_does_not_fit_gives_both_shapes():
    with pytest.raises(ValueError, match=r"\(2, 3\) @ \(4, 5\).*3 and 4"):
        cg.ones(2, 3) @ cg.ones(4, 5)


def test_axes_go_by_both_names():
    t = cg.arange(6.0).reshape(2, 3)
    assert t.sum(dim=1, keepdim=True).tolist() == t.sum(axis=-1, keepdims=True).tolist()
    assert t.max(axis=1).tolist() == (t.max(dim=1) + 0).tolist() == [2, 5]
    values, indices = cg.max(t, 0)
    assert (values.tolist(), indices.tolist()) == ([3, 4, 5], [1, 1, 1])
    assert [x.tolist() for x in cg.max(t.data, 1)] == [[2, 5], [2, 2]]
    assert cg.max(-1.0, 0) == cg.max(cg.Value(-1), 0) == 0
    assert pickle.loads(pickle.dumps(t.max(1))).indices.tolist() == [2, 2]
    assert cg.max(t, cg.tensor(4.0))[1].tolist() == [4, 4, 5]
    assert (t.var().item(), np.var(t).item()) == (3.5, pytest.approx(35 / 12))
    with pytest.raises(TypeError, match="not both"):
        t.sum(0, axis=0)
    with pytest.raises(IndexError, match="axis 2"):
        t.mean(2)


def test_masks_combine():
    t = cg.arange(4)
    assert t[(t > 0) & ~(t == 2) | (t < 0)].tolist() == [1, 3]
    with pytest.raises(TypeError, match=r"a power is \*\*"):
        t ^ 2


def test_len_iteration_and_conversions():
    t = cg.tensor([[1, 2], [3, 4]])
    assert (len(t), [row.tolist() for row in t], 3 in t) == (2, [[1, 2], [3, 4]], True)
    assert (t.size(), t.size(1), t.numel(), "abc"[t[0, 0]]) == ((2, 2), 2, 4, "b")
    with pytest.raises(ValueError, match="not one number"):
        bool(t)
    with pytest.raises(TypeError, match="no length"):
        iter(t[0, 0])


def test_reprs():
    w = cg.tensor([1 / 3, 2], requires_grad=True, label="w")
    assert repr(w) == "Tensor([0.3333, 2.    ], label='w', requires_grad=True)"
    assert repr(w.float().sum()) == "Tensor(2.3333, dtype=float32, op=sum)"
    assert f"{w:.1f}" == "[0.3, 2.0]"
    assert "shape=(100, 100)" in repr(cg.zeros(100, 100))
    assert repr(cg.Value(2, label="a")) == "Value(data=2.0, grad=0.0, label='a')"


def test_constructors():
    assert cg.zeros((2, 1)).tolist() == cg.zeros(2, 1).tolist() == [[0], [0]]
    assert cg.full_like(cg.ones(2).float(), 3).dtype == np.float32
    assert cg.arange(cg.tensor(1.0), 2, 0.5).tolist() == [1, 1.5]
    for indexing in ("ij", "xy"):
        ours = cg.meshgrid(cg.arange(2), cg.arange(3), indexing=indexing)
        np.testing.assert_array_equal(ours, np.meshgrid(range(2), range(3), indexing=indexing))


def test_a_seed_repeats_the_draws():
    def draws():
        return cg.randn(2).tolist(), cg.rand(2).tolist(), cg.randint(9, (5,)).tolist()

    cg.manual_seed(1)
    first, second = draws(), draws()
    cg.manual_seed(1)
    assert draws() == first != second


def test_picking_rows_copies_only_those_rows():
    X = cg.tensor(np.zeros((50, 20_000)).T)
    tracemalloc.start()
    batch = X[np.array([3, 1])]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert batch.shape == (2, 50)
    assert peak < 50_000


def test_float32_is_still_float32_after_pickling():
    x = pickle.loads(pickle.dumps(cg.ones(3).float()))
    assert {f(x).dtype for f in (cg.step, cg.relu, cg.sigmoid, cg.softmax)} == {x.dtype}


def test_passes_share_no_seed():
    bias = cg.tensor(0.0, requires_grad=True)
    (bias + 3).backward()
    bias._grad *= 0.1  # as an optimizer's rule could
    bias.grad = None
    (bias + 3).backward()
    assert bias.grad == 1


def test_plain_inputs_of_other_types():
    assert cg.sigmoid(True) == cg.silu(True) == pytest.approx(cg.sigmoid(1.0))
    assert cg.matmul(range(3), range(3)) == 5
    assert cg.ones(3).sum(keepdims=None) == 3
    assert cg.logsumexp([1e-20]) == 1e-20
    with pytest.raises(ValueError, match="single number"):
        cg.matmul(2.0, 3.0)
