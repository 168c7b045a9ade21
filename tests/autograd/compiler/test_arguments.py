"""New arguments take effect, and results come back as eager code would give them."""

import collections
import threading

import numpy as np
import pandas as pd
import pytest
from replays import assert_equal, assert_replays

import chalkgrad as cg
from chalkgrad import Value


def f(x):
    return cg.sum([cg.sin(x) * x]) if np.ndim(x) == 0 else (cg.sin(x) * x).sum()


@pytest.mark.parametrize("make", [float, Value, np.float64, cg.tensor, lambda x: np.full(3, x)])
def test_plain_arguments_give_plain_results_and_nodes_give_nodes(make):
    assert_replays(cg.value_and_grad(f), [make(1.0)], [make(2.5)])
    assert_replays(lambda x: cg.exp(x) * 2, [make(1.0)], [make(2.5)])


def test_a_transform_gives_plain_results_though_it_uses_a_tensor():
    w = cg.tensor([1.0, 2.0], requires_grad=True)
    assert_replays(cg.grad(lambda x: (w * x * x).sum()), [np.ones(2)], [np.arange(2.0)])


def test_the_other_transforms():
    def g(x):
        return cg.tanh(x) * x.sum()

    calls = [[np.array([0.1, 0.2])], [np.array([0.5, -1.0])]]
    assert_replays(cg.jacobian(g), *calls)
    assert_replays(lambda x: cg.jvp(g, (x,), (2 * x,)), *calls)
    assert_replays(cg.hessian(lambda x: x[0] ** 2 * x[1]), [[1.0, 3.0]], [[2.0, -1.0]])
    assert_replays(cg.grad(lambda x: 3 * x), [1.0], [2.0])


def test_each_shape_and_dtype_is_recorded_once():
    arguments = [cg.ones(2), cg.ones(3), cg.ones(2, dtype=cg.float32), np.ones(2)]
    assert_replays(f, *[[x * k] for k in (1, 2) for x in arguments], recordings=4)


def test_lists_tuples_dicts_and_keywords():
    Pair = collections.namedtuple("Pair", "a b")

    def g(params, *, scale, mode="sum"):
        total = params["w"] * params["pair"].a + params["rest"][0] * params["pair"].b
        return {"out": [total * scale], "mode": mode, "nothing": None}

    compiled = cg.compile(g)
    for k in (1.0, 2.0):
        params = {"w": cg.ones(2) * k, "pair": Pair(Value(k), 2 * k), "rest": [np.ones(2) * k]}
        found = compiled(params, scale=k, mode="mean")
        assert_equal(found["out"], g(params, scale=k)["out"])
        assert (found["mode"], found["nothing"]) == ("mean", None)
    assert compiled.recordings == 1


def test_an_integer_is_part_of_the_program():
    assert_replays(
        lambda x, n: sum(x**k for k in range(n)), [2.0, 3], [1.5, 4], [0.5, 3], recordings=2
    )
    assert_replays(
        lambda x, dim: x.max(dim).values, [cg.eye(2, 3), 0], [cg.eye(2, 3), 1], recordings=2
    )


@pytest.mark.parametrize("container", [np.array, np.ndarray.tolist])
def test_scalar_code_takes_new_points_and_labels(container):
    w = [Value(0.5), Value(-1.5)]

    def loss(X, y):
        rows = [list(map(Value, row)) for row in X]
        scores = [w[0] * a + w[1] * b for a, b in rows]
        return sum((1 + -label * score).relu() for label, score in zip(y, scores, strict=True))

    rng = np.random.default_rng(0)
    calls = [[rng.normal(size=(5, 2)), rng.choice([-1, 1], 5)] for _ in range(3)]
    assert_replays(loss, *[[container(x) for x in call] for call in calls])


def test_a_list_of_numbers_can_become_a_tensor():
    assert_replays(lambda rows: cg.tensor(rows, cg.float32).exp(), [[[1.0, 2]]], [[[0.5, 3]]])


def test_labels_in_an_array_can_index():
    z = cg.arange(6.0).reshape(2, 3)
    assert_replays(lambda y: z[0, y[0]] * z[1, y[1]], [np.array([1, 2])], [np.array([2, 0])])


NEEDS_THE_NUMBERS = {
    "a branch": lambda x: cg.tensor(x) * (2 if x[0] > 1.5 else 3),
    "NumPy's std, which differs from a Tensor's": lambda x: cg.tensor((x - 1).std()),
    "NumPy's max along an axis": lambda x: cg.tensor(np.outer(x, x).max(0)[0]),
    "an array's own attribute": lambda x: cg.tensor(x.copy() / x.size),
    "a function that we don't record": lambda x: cg.tensor(np.arcsinh(x)),
}


@pytest.mark.parametrize("function", NEEDS_THE_NUMBERS.values(), ids=NEEDS_THE_NUMBERS)
def test_a_function_that_needs_an_array_s_numbers_is_recorded_for_each_array(function):
    first, second = np.array([2.0, 1.0, 5.0]), np.array([1.0, 7.0, 3.0])
    assert_replays(function, [first], [second], [first.copy()], recordings=2)


def test_pandas_arguments():
    def g(table):
        return cg.tensor(table["a"]).sum()

    table = pd.DataFrame({"a": [1.0, 2.0], "b": [5.0, 7.0]})
    renamed = table.rename(columns={"a": "b", "b": "a"})
    assert_replays(g, [table], [table.copy()], [renamed], [table * 2], recordings=3)


def test_writes_to_an_argument_take_effect():
    x, array, compiled = cg.ones(2), np.ones(2), cg.compile(lambda x: x.sum())
    assert compiled(x).item() == compiled(array) == 2
    lent = x.data
    lent[0] = array[0] = 5
    assert compiled(x).item() == compiled(array) == 6
    lent[1] = 5
    assert compiled(x).item() == 10


def test_earlier_results_are_not_overwritten():
    compiled = cg.compile(lambda x: (x * 2, x, np.ones(1)))
    first, second = compiled(cg.ones(2)), compiled(cg.zeros(2))
    second[2][0] = 7
    assert [x.tolist() for x in first] == [[2, 2], [1, 1], [1]]


def test_detach_no_grad_and_new_leaves_stay_in_the_program():
    def g(x):
        with cg.no_grad():
            scale = x.abs().amax(0) + x.max(0).values
        return (x * x.detach() * scale * cg.tensor(x.detach())).sum() + Value(x[0].detach())

    assert_replays(cg.value_and_grad(g), [cg.tensor([1.0, 2.0])], [cg.tensor([-3.0, 0.5])])


def test_a_result_made_under_no_grad_has_no_gradient():
    assert_replays(cg.grad(cg.no_grad()(lambda x: 2 * x * x)), [1.0], [2.0])


def test_a_constant_can_be_filled_in_and_read():
    def g(x):
        weights = cg.zeros(2)
        weights[0] = 2.0
        early = x * weights
        weights[1] = weights[0].item() + 1
        return early + x * weights

    assert_replays(g, [cg.ones(2)], [cg.arange(2.0)])


def test_backward_through_a_result_is_refused_rather_than_cut():
    for w in (Value(2.0), cg.tensor(2.0, requires_grad=True)):
        square = cg.compile(lambda x: x * x)
        with pytest.raises(cg.CompileError, match="cannot go backward through"):
            (square(w) + w).backward()
        with cg.no_grad():
            assert not square(w).requires_grad


def test_inside_a_transform_or_another_compiled_function_it_is_recorded_as_usual():
    cube = cg.compile(lambda x: x**3)
    assert cube(2.0) == 8
    assert cg.grad(cube)(2.0) == 12
    assert_replays(lambda x: cube(x) + 1, [2.0], [3.0])


def test_a_compiled_method():
    class Scale:
        factor = 2.0

        @cg.compile
        def apply(self, x):
            return self.factor * x

    first, second = Scale(), Scale()
    second.factor = 3.0
    assert [first.apply(1.0), second.apply(1.0), first.apply(2.0)] == [2, 3, 4]


def test_threads_share_a_compiled_function():
    compiled, found = cg.compile(lambda x: cg.cumsum(x) * 2), {}

    def work(k):
        found[k] = {compiled(np.full(3, float(k)))[-1] for _ in range(300)}

    threads = [threading.Thread(target=work, args=(k,)) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == {k: {6.0 * k} for k in range(4)}


def test_compile_checks_what_it_is_given():
    with pytest.raises(TypeError, match="takes the function"):
        cg.compile(Value(1.0))
    with pytest.raises(TypeError, match="takes an optimizer"):
        cg.compile(f, [Value(1.0)])


@pytest.mark.parametrize(
    ("function", "first"),
    [
        (lambda x: cg.ones(2) * x * (2 if isinstance(x, np.ndarray) else 3), np.ones(2)),
        (lambda x: cg.ones(2) * x * (2 if np.isscalar(x) else 3), 0.5),
        (lambda x: cg.ones(2) * {0.5: 2.0}.get(x, 3.0), 0.5),
        (lambda x: cg.ones(2) * (2 if x in {0.5, 0.7} else 3), 0.5),
        (lambda labels: cg.ones(2) / len(set(labels)), [1, 1, 0]),
        (lambda labels: cg.tensor(labels), [1, 1, 0]),
    ],
)
def test_a_function_that_can_tell_a_stand_in_gets_the_real_thing(function, first):
    assert_replays(function, [first], [first * 2], recordings=2)


def test_a_harmless_test_of_type_costs_no_recording():
    def function(x):
        return 2 * (cg.tensor(x) if isinstance(x, np.ndarray) else x)

    assert_replays(function, [np.ones(2)], [np.zeros(2)])


def test_a_change_to_an_argument_is_refused_and_does_not_reach_it():
    def scaled(x):
        x /= 255
        return cg.tensor(x)

    def assigned(x):
        x[0] = 5.0
        return cg.tensor(x)

    for function, x in [(scaled, np.ones(2)), (assigned, np.ones(2)), (assigned, [1.0, 1.0])]:
        with pytest.raises(cg.CompileError, match="changes its argument x in place"):
            cg.compile(function)(x)
        assert list(x) == [1, 1]
