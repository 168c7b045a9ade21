"""Devices, types, in-place methods and switches, as PyTorch programs use them."""

import io

import numpy as np
import pytest

import chalkgrad as cg


def test_the_usual_device_lines():
    import chalkgrad.backends.cudnn as cudnn

    cudnn.deterministic = True
    assert not (cg.cuda.is_available() or cg.backends.mps.is_available() or cg.cuda.device_count())
    x, device = cg.ones(2), cg.device("cpu")
    assert x.to(device) is x.to("cpu", non_blocking=True) is x.to(x.device) is x.pin_memory() is x
    for y in (x.to(device, cg.float), x.to(device=device, dtype=cg.float), x.to(x.float())):
        assert y.dtype == cg.float32
    for wrong in (x.cuda, lambda: x.to("cuda:0"), lambda: x.to(0), lambda: cg.device("mps")):
        with pytest.raises((ValueError, RuntimeError), match="only on the CPU"):
            wrong()


def test_types():
    x = cg.FloatTensor([1.5, 2])
    assert isinstance(x, cg.FloatTensor)
    assert not isinstance(x, cg.LongTensor)
    assert x.type() == "torch.FloatTensor"
    assert x.type(cg.LongTensor).tolist() == x.type("torch.LongTensor").tolist() == [1, 2]
    assert x.type(cg.int32).dtype == cg.int32 == cg.int
    assert cg.LongTensor(2, 3).shape == cg.Size([2, 3]) == x.new(2, 3).shape
    assert x.new_ones(2, 1).dtype == cg.ones(1).type_as(x).dtype == cg.float32
    with pytest.warns(UserWarning, match="float64"):
        cg.set_default_dtype(cg.float32)


def written(x, y):
    z = x * y
    z.add_(y, alpha=2).mul_(x).sub_(0.5, y).tanh_().addcmul_(x, y, value=3).clamp_(max=2)
    z[0].zero_()
    z[1:].copy_(z[1:] * y[0])
    return z.unsqueeze_(0).sum(1).squeeze_()


def unwritten(x, y):
    z = (((x * y + 2 * y) * x - 0.5 * y).tanh() + 3 * x * y).clamp(max=2)
    return (z[1:] * y[0]).sum()


def test_in_place_methods_are_differentiable_and_compile():
    x, y = cg.tensor([0.3, -0.4, 0.9, 0.2]), cg.tensor([0.5, 0.7, 1.1, -0.6])
    expected = cg.grad(unwritten, (0, 1))(x, y)
    slopes = cg.grad(written, (0, 1))
    for found in (slopes(x, y), cg.compile(slopes)(x, y)):
        assert np.allclose(cg.stack(found), cg.stack(expected))
    assert cg.gradcheck(written, (x.numpy(), y.numpy()), order=2)
    assert written(x.float(), y.float()).dtype == cg.float32


def test_in_place_methods_refuse_what_does_not_fit():
    w = cg.ones(2, requires_grad=True)
    for write in (w.zero_, w.exp_, w.normal_, w.squeeze_):
        with pytest.raises(RuntimeError, match="needs a gradient"):
            write()
    with pytest.raises(ValueError, match="doesn't fit"):
        cg.arange(2).div_(2)
    with pytest.raises(ValueError, match="doesn't fit"):
        cg.ones(2).add_(cg.ones(2, 2))


def test_a_view_that_changes_shape_is_still_a_view():
    base = cg.zeros(2, 3)
    base[1].unsqueeze_(1).fill_(1)
    assert base.tolist() == [[0, 0, 0], [1, 1, 1]]


def test_random_fills():
    cg.manual_seed(0)
    x = cg.zeros(4000, dtype=cg.float32)
    assert np.allclose([x.normal_(3, 2).mean().item(), x.std().item()], [3, 2], atol=0.1)
    assert np.allclose([x.uniform_(-1, 2).min().item(), x.max().item()], [-1, 2], atol=0.01)
    assert x.bernoulli_(0.2).mean().item() == pytest.approx(0.2, abs=0.03)
    assert set(x.random_(3).tolist()) == {0, 1, 2}
    assert x.dtype == cg.float32


def test_detach_in_place_keeps_earlier_uses():
    w = cg.tensor(3.0, requires_grad=True)
    h = w * 2
    earlier = h * h
    assert h.grad_fn.next_functions[0][0].variable is w
    assert h.detach_().grad_fn is None
    (earlier + h * w).backward()
    assert w.grad == 24 + 6


def test_switches_for_recording():
    for decorator in (cg.no_grad, cg.inference_mode, cg.inference_mode()):
        assert decorator(cg.is_grad_enabled)() is False
    assert cg.set_grad_enabled(False)(cg.is_grad_enabled)() is False
    with cg.set_grad_enabled(False):
        assert not cg.is_grad_enabled()
    assert cg.is_grad_enabled()
    cg.set_grad_enabled(False)
    was_on = cg.is_grad_enabled()
    cg.set_grad_enabled(True)
    assert not was_on


def test_print_options():
    x = cg.tensor([1e-6, 1 / 3])
    usual = repr(x)
    cg.set_printoptions(precision=2, sci_mode=False)
    shown = repr(x)
    cg.set_printoptions(profile="default")
    assert (shown, repr(x)) == ("Tensor([0.  , 0.33])", usual)


def test_saving_under_either_names(tmp_path):
    x, path, buffer = cg.arange(3), tmp_path / "x.pt", io.BytesIO()
    cg.save(obj=x.data, f=path)
    assert cg.load(f=path, map_location=cg.device("cpu"), weights_only=False).tolist() == [0, 1, 2]
    cg.save(state_dict={"loss": x[1]}, path=path)
    assert cg.load(path=path)["loss"].item() == 1
    cg.save([x, x], buffer)
    buffer.seek(0)
    assert len(cg.load(buffer)) == 2


def test_contiguous_copies_only_a_view_that_skips_or_reorders_entries():
    x = cg.ones(2, 3)
    x.t().contiguous().zero_()
    x[:, 0].contiguous().zero_()
    x[0].expand(2, 3).contiguous()[0].zero_()
    x[1].contiguous().mul_(2)
    assert x.tolist() == [[1, 1, 1], [2, 2, 2]]
    assert x.contiguous() is x


def test_var_and_std_take_unbiased_and_keepdim_by_position():
    x = cg.tensor([[1.0, 5.0]])
    assert x.var(1, False).tolist() == [4]
    assert x.std(1, False, True).tolist() == [[2]]
