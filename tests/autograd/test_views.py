"""A write to a slice, reshape, transpose or detach reaches its base, or is refused."""

import weakref

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import nn

VIEWS = {
    "row": (lambda W: W[0], [[0, 0], [1, 1]]),
    "entry": (lambda W: W[1][0], [[1, 1], [0, 1]]),
    "column": (lambda W: W.T[1], [[1, 0], [1, 0]]),
    "flat": (lambda W: W.view(-1)[1:3], [[1, 0], [0, 1]]),
    "detached": (lambda W: W.detach(), [[0, 0], [0, 0]]),
    "detached row": (lambda W: W.detach()[1], [[1, 1], [0, 0]]),
}


def through_data(view):
    view.data[...] = 0


def through_numpy(view):
    view.detach().numpy().fill(0)


def scaling_data(view):
    view.data *= 0


def scaling(view):
    with cg.no_grad():
        view *= 0


WRITES = [nn.init.zeros_, through_data, through_numpy, scaling_data, scaling]


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("name", VIEWS)
def test_a_write_reaches_the_base_but_no_recorded_pass(name, write):
    take, expected = VIEWS[name]
    W = cg.ones(2, 2, requires_grad=True)
    loss, view = (W * W).sum(), take(W)
    write(view)
    loss.backward()
    assert (W.tolist(), W.grad.tolist()) == (expected, [[2, 2], [2, 2]])
    assert not view.value.any()


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("name", VIEWS)
@pytest.mark.parametrize("change", ["W += 1", "W[:] = 2", "W.data[:] = 2", "W.data = W.data + 1"])
def test_a_view_that_is_out_of_date_keeps_its_numbers_and_refuses_writes(change, name, write):
    W = cg.ones(2, 2)
    view = VIEWS[name][0](W)
    exec(change, {"W": W})
    with pytest.raises((RuntimeError, ValueError), match=r"has changed since|read-only"):
        write(view)
    assert (W.value == 2).all()
    assert (view.data == 1).all()


def test_a_gradient_flows_through_a_write_to_a_view():
    w, x = cg.tensor([2.0, 3.0], requires_grad=True), cg.ones(2, 2)
    column = x.T[0]
    column *= w
    column *= w
    x.sum().backward()
    assert (x.tolist(), w.grad.tolist()) == ([[4, 1], [9, 1]], [4, 6])


@pytest.mark.parametrize("write", WRITES)
def test_a_reshape_is_a_view_however_its_base_lies_in_memory(write):
    x = cg.tensor(np.ones((2, 2), order="F"))
    write(x.view(-1)[1])
    assert x.tolist() == [[1, 0], [1, 1]]


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("is_lent", [False, True])
def test_what_pytorch_copies_is_no_view(is_lent, write):
    x = cg.ones(3, 3)
    if is_lent:
        x.numpy()
    for copy in (x[:, :2].reshape(-1), x.T.flatten(), x[[0, 1]], x[x > 0], x.clone()):
        write(copy)
        assert not copy.value.any()
    assert x.value.all()


@pytest.mark.parametrize("write", WRITES)
def test_a_broadcast_refuses_writes(write):
    x = cg.ones(2)
    with pytest.raises((RuntimeError, ValueError), match=r"no one place|read-only"):
        write(x.broadcast_to(2, 2))
    assert x.tolist() == [1, 1]


@pytest.mark.parametrize("take", [lambda W: W.T, lambda W: W[0][1:]])
def test_training_on_a_view_from_before_the_update_is_refused(take):
    W = cg.ones(2, 2, requires_grad=True)
    view, optimizer = take(W), cg.optim.SGD([W], lr=0.1)
    loss = (view**2).sum()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    with pytest.raises(RuntimeError, match="Take it again in each step"):
        (view**2).sum().backward()
    assert W.grad is None
    (loss + 1).backward()  # This pass used the view before the update.
    assert W.grad[0, 1] == 2


def test_a_view_whose_own_entries_are_unchanged_can_still_be_trained():
    W = cg.ones(2, 2, requires_grad=True)
    row = W[0]
    nn.init.zeros_(W[1])
    (row**2).sum().backward()
    assert W.grad.tolist() == [[2, 2], [0, 0]]


def test_detach_keeps_no_graph_alive():
    loss = (cg.ones(2, requires_grad=True) * 2).sum()
    kept, watched = loss.detach(), weakref.ref(loss)
    del loss
    kept += 1
    assert (watched(), kept.item()) == (None, 5)


def test_the_end_of_a_long_chain_of_views_can_be_read():
    x = rest = cg.arange(1500)
    for _ in range(1499):
        rest = rest[1:]
    rest.data[0] = -1
    assert x[-1] == -1


UPDATES = ["W.data[0] = 3", "kept[0] = 3", "W.data -= 3", "with cg.no_grad(): W += 1"]
DERIVATIVES = {
    "backward": lambda f: f(cg.ones(2)).sum().backward(),
    "grad": lambda f: cg.grad(lambda x: f(x).sum())(np.ones(2)),
    "jacobian": lambda f: cg.jacobian(f)(np.ones(2)),
}


@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("name", DERIVATIVES)
@pytest.mark.parametrize("use", [lambda v: v[0], lambda v: v[[0]], lambda v: v.reshape(-1)[:2]])
def test_every_derivative_refuses_a_view_that_missed_any_update(use, name, update):
    W = cg.ones(2, 2, requires_grad=True)
    kept, view = W.data, W.T
    exec(update, {"W": W, "kept": kept, "cg": cg})
    with pytest.raises(RuntimeError, match="Take it again in each step"):
        DERIVATIVES[name](lambda x: x * use(view))
    DERIVATIVES[name](lambda x: x * use(W.T))


@pytest.mark.parametrize("update", UPDATES)
def test_what_counts_is_whether_the_view_was_current_when_it_was_used(update):
    W = cg.ones(2, 2, requires_grad=True)
    kept, row, old = W.data, W[0], W.detach()
    before = (row**2).sum()
    exec(update, {"W": W, "kept": kept, "cg": cg})
    after = (row**2).sum()
    W.data = np.ones((2, 2))
    with pytest.raises(RuntimeError, match="Take it again in each step"):
        after.backward()
    (before + (W * old).sum()).backward()
    assert W.grad.tolist() == [[3, 3], [1, 1]]
