import numpy as np
import pytest
from differences import backpropagated, central_differences
from matplotlib.figure import Figure

import chalkgrad as cg

A = np.array([[1.0, 2.0], [0.5, -1.0]])
CALLS = {
    "scalar times": lambda x: np.float64(2) * x,
    "array times": lambda x: A[:, :1] * x,
    "array matmul": lambda x: A @ x,
    "ufuncs": lambda x: np.exp(x) + np.square(x) * np.log2(x) - np.power(2, x) + np.log10(x),
    "choices": lambda x: np.where(x > 0.5, np.maximum(x, 0.7), np.clip(x, 0.2, None)),
    "reductions": lambda x: np.sum(x, 0) * np.mean(x, axis=1, keepdims=True) + np.max(x, 0),
    "spread": lambda x: np.var(x) + np.std(x, 1, ddof=1) * np.prod(x),
    "norms": lambda x: np.linalg.norm(x) + np.linalg.norm(x, 1, axis=0),
    "products": lambda x: np.dot(x, np.transpose(x)) + np.outer(x[:, 0], x[:, 1]),
    "shapes": lambda x: np.squeeze(np.swapaxes(np.expand_dims(np.reshape(x, (3, 2)), 0), 1, 2)),
    "running sum": lambda x: np.cumsum(x) + np.ravel(x),
    "joins": lambda x: np.concatenate([x, np.stack([x[0], x[1]]), np.vstack([x[0], x])]),
    "columns": lambda x: np.hstack([x, np.column_stack([x[:, 0], np.ones(2)])]),
    "angles": lambda x: np.arctan2(np.sinh(x), np.cosh(x)) + np.arcsin(x) * np.arctan(np.arccos(x)),
    "triangles": lambda x: np.tril(x, 1) + 2 * np.triu(x) + np.tril(x[0])[1:],
    "diagonals": lambda x: np.diag(np.diag(x, 1), -1) + np.trace(x) * np.diagonal(x, -1),
    "einsum": lambda x: np.einsum("ij,kj,kl->il", x, x, A, optimize=True),
    "order": lambda x: np.sort(x) + np.sort(x, None)[:3] * np.unique(x)[3:] + np.argsort(x, 0),
    "by position": lambda x: np.take_along_axis(x, np.array([[-1, 0]]), 1),
    "reversed": lambda x: np.flip(x) + 2 * np.flip(x, 1) + np.moveaxis(x, 0, 1).T,
    "rolled": lambda x: np.roll(x, 1) + 2 * np.roll(x, 1, (0, 1)) + 3 * np.roll(x, -1, 1),
    "copies": lambda x: np.tile(x, 2) + np.repeat(x, 2, 1) * np.repeat(x[0], [3, 0, 3]),
    "pieces": lambda x: np.split(x, 2)[1] * np.split(x, [1, 2], axis=1)[2],
    "running product": lambda x: np.cumprod(x)[1::2] + np.cumprod(x, 0),
    "inverses": lambda x: np.linalg.inv(x[:, 1:] + A) * np.linalg.det(x[:, :2]),
    "systems": lambda x: np.linalg.solve(x[:, 1:] + A, x[:, 0]) + np.linalg.pinv(x),
    "a batch of systems": lambda x: np.linalg.solve(np.stack([A, A.T]), x[:, 1:]),
    "matrix norms": lambda x: np.linalg.norm(x, 1) + np.linalg.norm(x, -np.inf, keepdims=True),
}


@pytest.mark.parametrize("name", CALLS)
def test_numpy_functions_are_recorded(name):
    x = np.random.default_rng(0).uniform(0.1, 1, (2, 3))
    np.testing.assert_allclose(CALLS[name](cg.tensor(x)).data, CALLS[name](x))

    def f(x):
        return cg.sin(CALLS[name](x)).sum()

    np.testing.assert_allclose(backpropagated(f, x)[1], central_differences(f, [x]), atol=1e-7)


def test_numpy_functions_keep_a_value_a_value():
    x = cg.Value(0.0)
    out = np.float64(3) * np.exp(x)
    out.backward()
    assert (type(out), x.grad) == (cg.Value, 3)
    assert (np.float64(-1) < x) is True


@pytest.mark.parametrize(
    "call",
    [
        np.arcsinh,
        np.median,
        np.add.reduce,
        lambda x: np.exp(x, out=np.zeros(2)),
        lambda x: np.sum(x, where=[True, False]),
        lambda x: np.linalg.norm(x[None], 2),
    ],
)
def test_an_unsupported_function_is_refused_only_if_a_gradient_would_be_lost(call):
    with pytest.raises(TypeError, match="cannot be recorded"):
        call(cg.tensor([2.0, 1.0], requires_grad=True))
    np.testing.assert_array_equal(call(cg.tensor([2.0, 1.0])), call(np.array([2.0, 1.0])))


def test_matplotlib_takes_constants():
    x = cg.linspace(0, 1, 5)
    xx, yy = cg.meshgrid(x, x)
    ax = Figure().subplots()
    (line,) = ax.plot(x, x**2)
    ax.scatter(x, x, c=x, s=x + 1)
    ax.contourf(xx, yy, xx * yy)
    ax.imshow(xx)
    ax.bar(x, x)
    ax.fill_between(x, x, 2 * x)
    counts, _, _ = ax.hist(x, 2)
    ax.set_xlim(x.min(), x.max())
    assert line.get_ydata(orig=False).tolist() == (x**2).tolist()
    assert counts.tolist() == [2, 3]


def test_numpys_argsort_gives_indices_that_can_be_keys():
    words = {0: "c", 1: "a", 2: "b"}
    assert [words[i] for i in np.argsort(cg.tensor([3.0, 1.0, 2.0]))] == ["a", "b", "c"]
