"""`autograd.Function`, and the derivatives in `autograd`."""

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad.autograd import Function, grad
from chalkgrad.autograd.functional import hessian, jacobian


class ScaledExp(Function):
    """a · exp(k·x). It saves an output, an intermediate and a plain number."""

    @staticmethod
    def forward(ctx, x, k, a):
        ctx.k, ctx.exp = k, (k * x).exp()
        out = a * ctx.exp
        ctx.save_for_backward(out)
        return out

    @staticmethod
    def backward(ctx, g):
        (out,) = ctx.saved_tensors
        return g * ctx.k * out, None, g * ctx.exp if ctx.needs_input_grad[2] else None


class Three(Function):
    @staticmethod
    def forward(x):
        return x.sin(), x.argmax(), (x * x).sum()

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs)

    @staticmethod
    def backward(ctx, g, _, h):
        (x,) = ctx.saved_tensors
        return g.mul_(x.cos()) + 2 * h * x


class Reversed(Function):
    @staticmethod
    def forward(ctx, x):
        return cg.from_numpy(x.numpy()[::-1] ** 2)

    @staticmethod
    def backward(ctx, g):
        return cg.from_numpy(g.detach().numpy()[::-1])  # It lacks the factor 2x.


class Noise(Function):
    @staticmethod
    def forward(ctx, x):
        ctx.factor = cg.rand_like(x)
        return x * ctx.factor

    @staticmethod
    def backward(ctx, g):
        return g * ctx.factor


def ours(x, a):
    sines, position, squares = Three.apply(ScaledExp.apply(x, 0.5, a))
    return sines[position] * squares


def plain(x, a):
    y = a * (0.5 * x).exp()
    return y.sin()[y.argmax()] * (y * y).sum()


def variables(dtype=cg.float64):
    return cg.tensor([0.1, 0.7, -0.3], dtype, True), cg.tensor(0.8, dtype, True)


def test_a_function_has_first_and_second_derivatives():
    x, a = variables()
    assert ScaledExp.apply(x, 0.5, a).inputs == (x, a)
    assert cg.autograd.gradcheck(ScaledExp.apply, (x, 2, a), eps=1e-6, atol=1e-4) is True
    assert cg.autograd.gradgradcheck(ours, (x, a))
    for transform in (jacobian, hessian):
        found, expected = (transform(lambda x, f=f: f(x, a), x) for f in (ours, plain))
        assert np.allclose(found, expected)


def test_a_function_compiles_and_keeps_float32():
    compiled = cg.compile(cg.grad(ours))
    x, a = variables(cg.float32)
    for scale in (1, -2, 0.5):
        point = (scale * x).detach()
        found = compiled(point, a.detach())
        assert found.dtype == ours(point, a).dtype == cg.float32
        assert np.allclose(found, cg.grad(plain)(point, a), atol=1e-5)


def test_backward_sees_what_forward_drew():
    x, _ = variables()
    y = Noise.apply(x)
    y.sum().backward()
    assert np.allclose(x.grad * x.data, y.data)


def test_a_function_is_drawn_and_stepped():
    x, a = variables()
    loss = ScaledExp.apply(x, 0.5, a).sum()
    loss.backward()
    assert "ScaledExp" in str(cg.trace_table(loss))
    assert len(cg.to_networkx(loss)) >= 4
    assert len(cg.Stepper(loss)) > 3


def test_gradcheck_names_a_wrong_backward():
    x, _ = variables()
    assert cg.gradcheck(lambda x: Reversed.apply(x).tanh(), x, False).op == "Reversed"
    with pytest.raises(cg.GradcheckError, match="Reversed"):
        cg.autograd.gradcheck(Reversed.apply, x)


def test_a_backward_in_numpy_has_no_silent_second_derivative():
    x, _ = variables()
    (slope,) = grad(Reversed.apply(x).sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="can't be differentiated"):
        grad(slope.sum(), x)


@pytest.mark.parametrize(
    ("answer", "message"), [((None, None, 1.0), "3 gradient"), (cg.ones(2), r"shape \(2,\)")]
)
def test_a_backward_that_does_not_fit(answer, message):
    wrong = type("Wrong", (Noise,), {"backward": staticmethod(lambda ctx, g: answer)})
    with pytest.raises(ValueError, match=message):
        wrong.apply(variables()[0]).sum().backward()


def residual(x, a):
    u = (a * x).sin()
    (slope,) = grad(u, x, cg.ones_like(u), create_graph=True)
    (curvature,) = grad(slope.sum(), x, create_graph=True)
    return (curvature**2).sum()


def test_grad_of_grad_trains_eager_and_compiled():
    x, a = variables()
    expected = cg.grad(lambda a: ((a * a * (a * x).sin()) ** 2).sum())(a).item()
    assert cg.compile(cg.grad(residual, 1))(x, a).item() == pytest.approx(expected)
    loss = residual(x, a)
    assert a.grad is None
    loss.backward()
    assert a.grad == pytest.approx(expected)


def test_several_outputs_and_unused_inputs():
    x, a = variables()
    y = 2 * x
    at_x, at_y, at_a = grad([y.sum(), y], [x, y, a], [None, cg.arange(3)], allow_unused=True)
    assert (at_x.tolist(), at_y.tolist(), at_a) == ([2, 4, 6], [1, 2, 3], None)
    assert not at_x.requires_grad
    cg.autograd.backward([y.sum(), y], [None, cg.arange(3)])
    assert x.grad.tolist() == [2, 4, 6]
    with pytest.raises(RuntimeError, match="allow_unused"):
        grad(y.sum(), a)
    with pytest.raises(RuntimeError, match="not one number"):
        grad(y, x)
    with pytest.raises(TypeError, match=r"cg\.grad"):
        grad(residual)
    with pytest.raises(ValueError, match=r"autograd\.grad"):
        y.sum().backward(create_graph=True)
