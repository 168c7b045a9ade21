"""Random programs, and their gradients, give what they give eagerly."""

import numpy as np
import pytest
from programs import random_program
from replays import assert_replays

import chalkgrad as cg
from chalkgrad import Value


def with_gradients(program):
    return cg.value_and_grad(program, tuple(range(len(program.shapes))))


@pytest.mark.parametrize("seed", range(150))
def test_a_program_of_tensors(seed):
    program = random_program(seed, kinks=True, length=5 + seed % 25)
    dtype = np.float32 if seed % 5 == 0 else np.float64
    make = np.asarray if seed % 3 == 0 else cg.tensor
    calls = [[make(x, dtype) for x in program.point(k)] for k in range(3)]
    tolerance = 1e-4 if dtype is np.float32 else 1e-9  # The program may end in float64.
    assert_replays(with_gradients(program), *calls, tolerance=tolerance)


@pytest.mark.parametrize("seed", range(100))
def test_a_program_of_values(seed):
    program = random_program(seed, scalar=True, kinks=True, length=5 + seed % 60)
    make = float if seed % 3 == 0 else Value
    calls = [[make(x) for x in program.point(k)] for k in range(3)]
    assert_replays(with_gradients(program), *calls, tolerance=1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_values_and_tensors_in_one_program(seed):
    of_values, of_tensors = random_program(seed, scalar=True), random_program(seed)

    def mixed(values, tensors):
        scale = cg.tanh(of_values(*values))
        total = of_tensors(*[scale * x for x in tensors])
        return cg.stack([scale, cg.sin(total), *values]).sum() * total

    calls = [
        [[Value(x) for x in of_values.point(k)], [cg.tensor(x) for x in of_tensors.point(k)]]
        for k in range(2)
    ]
    assert_replays(cg.value_and_grad(mixed, (0, 1)), *calls, tolerance=1e-9)


@pytest.mark.thorough
def test_a_long_chain_of_values():
    def chain(x):
        for _ in range(3000):
            x = cg.sin(x) + 0.5 * x
        return x

    assert_replays(cg.value_and_grad(chain), [0.3], [2.0])


def test_a_loop_over_rows_costs_no_more_than_its_rows():
    def by_rows(x):
        return sum((row**2).sum() * x[0, 1] for row in x) + x[::2].sum() + x.sum()

    rng = np.random.default_rng(0)
    calls = [[rng.normal(size=(50, 7))] for _ in range(2)]
    listing = str(assert_replays(cg.value_and_grad(by_rows), *calls))
    assert listing.count("[50, 7]") < 5
    assert_replays(cg.grad(lambda x: cg.sin(cg.grad(by_rows)(x)).sum()), *calls, tolerance=1e-9)
