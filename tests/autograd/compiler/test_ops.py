"""Every op in the table compiles, with its gradients, and gives what it gives eagerly."""

import itertools
import math

import numpy as np
import pytest
from replays import assert_equal, assert_replays

import chalkgrad as cg
from chalkgrad.autograd.op import OPS, Elementwise

ELEMENTWISE = [op for op in OPS.values() if isinstance(op, Elementwise) and not op.variadic]


def example(op):
    return op.example or (lambda x, y: op(*(x, y)[: max(len(op.rules), 1)]))


def with_gradients(function):
    def total(*args):
        out = function(*args)
        return (cg.sin(1.0 * out) * 1.5).sum()

    def both(*args):
        return function(*args), cg.grad(total, tuple(range(len(args))))(*args)

    return both


def tensors(*shapes, dtype=np.float64, seed=0):
    rng = np.random.default_rng(seed)
    return [cg.tensor(rng.uniform(0.1, 0.9, shape), dtype) for shape in shapes]


def check(function, *shapes, dtype=np.float64):
    calls = [tensors(*shapes, dtype=dtype, seed=seed) for seed in (1, 2)]
    return assert_replays(with_gradients(function), *calls)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("op", OPS.values(), ids=OPS)
def test_each_op_on_tensors(op, dtype):
    check(example(op), (2, 3), (2, 3), dtype=dtype)


@pytest.mark.thorough
@pytest.mark.parametrize("op", OPS.values(), ids=OPS)
def test_each_op_s_second_derivative(op):
    hessian = cg.hessian(lambda x, y: (cg.sin(1.0 * example(op)(x, y))).sum())
    assert_replays(hessian, tensors((2, 3), (2, 3)), tensors((2, 3), (2, 3), seed=1))


@pytest.mark.parametrize("op", ELEMENTWISE, ids=lambda op: op.name)
def test_each_elementwise_op_on_values(op):
    def function(*values):
        return op(*values), cg.grad(lambda xs: 1.5 * op(*xs))(list(values))

    calls = [[cg.Value(x) for x in row[: len(op.rules)]] for row in ([0.7, 0.2, 0.9], [0.3, 2, 3])]
    assert_replays(function, *calls)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("op", ELEMENTWISE, ids=lambda op: op.name)
def test_each_elementwise_kernel_is_native_and_agrees_on_awkward_numbers(op, dtype):
    awkward = [
        0.0,
        1.0,
        -1.0,
        0.5,
        -2.5,
        3.0,
        1e-310,
        1000.0,
        -1000.0,
        math.inf,
        -math.inf,
        math.nan,
    ]
    columns = np.array(list(itertools.product(awkward, repeat=len(op.rules)))).T

    def function(*args):
        out = 1.0 * op(*args)
        kinds = cg.isnan(out), out == math.inf, out == -math.inf
        return cg.where(cg.isfinite(out), cg.tanh(out), 0.0), kinds

    with np.errstate(all="ignore"):
        compiled = assert_replays(
            function,
            [cg.tensor(x, dtype) for x in columns],
            tolerance=1e-11 if dtype is np.float64 else 1e-5,
        )
    assert "NumPy" not in str(compiled)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("m, n, k", [(203, 37, 301), (192, 48, 512), (3, 2, 9001), (131, 1, 2600)])
def test_products_in_several_strips_and_parts(m, n, k, dtype):
    check(lambda a, b: a @ b / k, (m, k), (k, n), dtype=dtype)
    check(lambda a, b: a @ b.T / k, (m, k), (n, k), dtype=dtype)


def test_a_long_product_keeps_its_digits_in_float32():
    a, b = np.full((4, 200_000), 0.1, np.float32), np.ones((200_000, 16), np.float32)
    np.testing.assert_allclose(cg.compile(lambda a, b: a @ b)(a, b), 20_000, rtol=2e-5)


@pytest.mark.thorough
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("seed", range(16))
def test_products_of_every_size_around_the_tiles(seed, dtype):
    sizes = list(itertools.product([1, 2, 5, 10, 19], [1, 7, 16, 33, 121], [1, 19, 128]))
    for m, n, k in sizes[seed::16]:
        check(lambda a, b: a @ b, (m, k), (k, n), dtype=dtype)
        check(OPS["linear"], (m, k), (n, k), (n,), dtype=dtype)


SHAPED = {
    "a large product, by BLAS": (lambda a, b: a @ b.T / 100, (200, 150), (170, 150)),
    "vector products": (lambda a, v: (a @ v) @ a + v @ v, (4, 3), (3,)),
    "a product and biases": (
        lambda a, w, b: (b + a @ w + b) * (a[0] @ w + b),
        (4, 3),
        (3, 5),
        (5,),
    ),
    "a batch times a matrix": (lambda a, b: a @ b, (2, 4, 3), (3, 5)),
    "batches of matrices": (lambda a, b: a @ b, (2, 4, 3), (2, 3, 5)),
    "strided factors": (lambda a, b: a[::2, ::-1] @ b[1:, ::3], (6, 4), (5, 7)),
    "a row and a column": (lambda a, b: a * b - b, (40, 1), (3,)),
    "three axes": (lambda a, b: a / b, (2, 1, 4), (3, 1)),
    "five axes": (lambda a, b: (a + b).permute(4, 2, 0, 3, 1) * 2, (2, 1, 2, 1, 2), (3, 1, 3, 1)),
    "both layouts": (lambda a, b: (a.T * b + a.T).reshape(-1), (20, 35), (35, 20)),
    "broadcast views": (lambda a, b: a.broadcast_to(3, 4) * b.broadcast_to(3, 4), (1, 1), (3, 1)),
    "all inputs broadcast": (lambda a, b: cg.where(a > 0.5, b, 1.0).exp(), (), (2, 2)),
    "sums over axes": (lambda a: a.sum((0, 2)) + a.mean(1).sum() + a.sum(0)[:, 0], (2, 3, 4)),
    "maxima": (lambda a: a.amax(0)[:, None] + a.amax(1) + a.T.amax(0) + a.amax(), (5, 9)),
    "softmax of tall rows": (lambda a: cg.softmax(a) * cg.log_softmax(a, 0), (50, 3)),
    "softmax in the middle": (lambda a: cg.softmax(a, 1), (2, 3, 4)),
    "max with positions": (lambda a: a.max(1).values * a.max(1).indices, (4, 3)),
    "slices": (lambda a: a[1:, None, ::-2] * a[0, 1] + a[..., -1, None, None][1:], (3, 5)),
    "joins": (lambda a, b: cg.cat([cg.stack([a, b], 1), a[:, None]], 1), (2, 3), (2, 3)),
    "a stack of single entries": (lambda a: cg.stack([a[1], a[0] * a[2], 2.0]), (3,)),
    "empty": (lambda a, b: (a @ b).sum(0) + (a.T @ a).sum(), (0, 3), (3, 2)),
    "no axes": (lambda a, b: cg.relu(a * b).sum() + a, (), ()),
    "mixed dtypes": (
        lambda a, b: (a.float().double() @ b.T) * 0 + a.double().sum(),
        (2, 3),
        (2, 3),
    ),
    "masks as numbers": (lambda a: ((a > 0.3) & ~(a > 0.7)) * a + (a > 0.5).sum(), (9,)),
    "sums of masks stay masks": (lambda a: ((a > 0.3) + (a > 0.5)) * a, (9,)),
    "integers": (lambda a: a[(a * 5).long() % 3 + 1] * (a * 9).long(), (9,)),
    "so many sines that NumPy is faster": (lambda a: cg.sin(a.T) ** 1.5, (30, 20)),
    "powers": (lambda a: a**2 + a**3 + a**4 + a**0.5 + a**-1 + a**1 + a**0 + 2**a, (9,)),
}


@pytest.mark.parametrize("case", SHAPED.values(), ids=SHAPED)
def test_shapes_and_layouts(case):
    check(*case)


def test_a_branch_that_is_not_taken_does_not_spoil_the_gradient():
    slope = cg.grad(lambda x: cg.where(x > 0, cg.sqrt(x), 0.0).sum())
    on_values = cg.grad(lambda x: cg.where(x > 0, cg.sqrt(x), 0.0) + x * x)
    with np.errstate(all="ignore"):
        assert_replays(slope, [np.array([4.0, -1.0])], [np.array([-4.0, 1.0])])
        assert_replays(on_values, [4.0], [-1.0])


def test_a_large_integer_keeps_every_digit():
    labels = cg.tensor([2**60 + 1, 2**60])
    assert_replays(lambda x: (x + 1, x == 2**60, x[::-1]), [labels])


def test_a_mask_that_picks_a_different_number_of_entries_runs_eagerly():
    def positive_mean(x):
        return x[x > 0].mean()

    compiled = cg.compile(positive_mean)
    for entries in ([1.0, -1.0, 3.0], [-1.0, 5.0, 3.0], [1.0, 2.0, 6.0]):
        assert_equal(compiled(cg.tensor(entries)), positive_mean(cg.tensor(entries)))
    assert compiled.eager_calls == 1
    share = cg.compile(lambda x: x.sum() / len(x[x > 0]))
    assert [share(cg.tensor(x)).item() for x in ([4.0, 0.0], [4.0, 2.0])] == [4, 3]


USERS_OPS = {
    "with operators": (lambda x: x**3, lambda x, out: 3 * x**2),
    "with NumPy functions that we can't record": (np.arcsinh, lambda x, out: 1 / np.hypot(1, x)),
    "under a built-in op's name": (np.square, lambda x, out: 2 * x),
}


@pytest.mark.parametrize("functions", USERS_OPS.values(), ids=USERS_OPS)
def test_a_user_s_elementwise_op(functions):
    op = cg.elementwise("tanh", *functions)
    check(op, (2, 3))
    check(op, (2, 3), dtype=np.float32)
    assert_replays(cg.value_and_grad(lambda x: op(x) * op(2 * x)), [0.5], [-0.25])


def test_a_user_s_op_that_works_only_on_single_numbers():
    ramp = cg.elementwise(
        "ramp", lambda x: x if x > 0 else math.sin(x), lambda x, out: 1 if x > 0 else math.cos(x)
    )
    assert_replays(cg.value_and_grad(lambda x: ramp(x) + ramp(-x) * x), [0.5], [-2.0])
    with pytest.raises(cg.CompileError, match="second derivative of ramp"):
        cg.compile(cg.grad(cg.grad(ramp)))(cg.Value(1.0))


def test_a_user_s_structural_op():
    roll = cg.structural("roll", lambda x: np.roll(x, 1), lambda g, x, out: np.roll(g, -1))
    check(lambda x: roll(x) * x, (5,))
