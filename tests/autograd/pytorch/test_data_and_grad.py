"""`.data` and `.grad` have PyTorch's methods, and are still NumPy arrays."""

import json
import pickle

import numpy as np
import pytest

import chalkgrad as cg


@pytest.fixture
def w():
    w = cg.tensor([[1.0, -2.0], [3.0, 4.0]], requires_grad=True)
    (w * w).sum().backward()
    return w


def test_they_act_as_numpy_arrays(w):
    assert repr(w.grad) == repr(2 * np.array(w.tolist()))
    assert w.data is w.data
    assert w.grad is w.grad.data
    assert type(pickle.loads(pickle.dumps(w.data, 5))) is type(w.numpy()) is np.ndarray
    assert json.dumps([w.grad.sum(), w.data[0] @ w.data[1]]) == "[12.0, -5.0]"
    assert repr(w.grad.sum()) == "np.float64(12.0)"
    assert w.data.std() == np.std(w.tolist())
    assert w.data.max(axis=1).tolist() == [1, 4]


def test_they_work_in_other_libraries(w):
    import pandas as pd
    from matplotlib.figure import Figure
    from sklearn.preprocessing import StandardScaler

    assert pd.DataFrame(w.data).sum().tolist() == [4, 2]
    assert pd.Series(w.grad[0]).abs().tolist() == [2, 4]
    assert StandardScaler().fit(w.data).mean_.tolist() == [2, 1]
    assert Figure().subplots().imshow(w.grad).get_array().max() == 8


def test_writes_reach_the_tensor_and_no_recorded_op(w):
    loss = (w * w).sum()
    w.data.add_(-0.5 * w.grad.data).add_(cg.ones(2), alpha=3).mul_(2).clamp_(max=5)
    w.data.t()[0].fill_(1)
    w.data.view(-1)[1:2].zero_()
    w.grad.detach().zero_()
    assert w.tolist() == [[1, 0], [1, 5]]
    loss.backward()
    assert w.grad.tolist() == [[2, -4], [6, 8]]
    w.grad.data = w.grad.data.clamp(-1, 1)
    assert w.grad.tolist() == [[1, -1], [1, 1]]


def test_a_write_that_would_be_lost_is_refused(w):
    row = w[0]
    whole, part = w.data, row.data
    with cg.no_grad():
        w -= 1
    for old in (whole, part):
        with pytest.raises(ValueError, match="read-only"):
            old.zero_()


def test_what_numpy_cannot_mean_has_pytorchs_meaning(w):
    assert w.grad.norm().item() == pytest.approx(120**0.5)
    assert w.data.max(1, keepdim=True)[1].tolist() == [[0], [1]]
    assert cg.max(w.data, 1).indices.tolist() == [0, 1]
    assert w.grad.abs().sum(dim=0).tolist() == [8, 12]
    assert w.data.view(4, 1).size() == (w.data.size, 1)
    assert cg.cat([w.grad, w.grad]).norm().item() == pytest.approx(240**0.5)
    assert w.data.cpu().numpy().tolist() == w.data.clone().requires_grad_().tolist()
    assert ((5 * w.grad).std() / w.data.std()).log10().item() == pytest.approx(1)


def test_the_subclass_stays_out_of_graphs_and_compiled_programs(w):
    y = w * w.data + w.grad
    assert {type(x) for x in (*y.operands, y.value, cg.tensor(w.data).value)} == {np.ndarray}

    double = cg.compile(lambda x: cg.exp(x) * w)
    assert np.allclose(double(w.grad).data, np.exp(w.grad) * w.data)


def test_a_clone_of_a_gradient_is_a_copy(w):
    cg.clone(w.grad).detach().mul_(0.9)
    assert w.grad.tolist() == [[2, -4], [6, 8]]


def test_a_write_to_a_piece_reaches_the_tensor(w):
    w.data.chunk(2)[0].zero_()
    w.grad.unbind(1)[1].fill_(1)
    assert (w.tolist(), w.grad.tolist()) == ([[0, 0], [3, 4]], [[2, 1], [6, 1]])


@pytest.mark.parametrize(
    ("name", "args"), [("max", (1,)), ("min", (0,)), ("repeat", (2, 1)), ("transpose", (0, 1))]
)
def test_a_call_with_two_meanings_has_numpys_and_warns(w, name, args):
    with pytest.warns(UserWarning, match="NumPy's meaning"):
        result = getattr(w.data, name)(*args)
    assert result.tolist() == getattr(w.numpy(), name)(*args).tolist()
