"""Random programs and shapes give PyTorch's values, gradients and second derivatives."""

import numpy as np
import pytest
from differences import backpropagated
from hypothesis import assume, given
from hypothesis import strategies as st
from programs import random_program
from random_shapes import KINDS, seeded

import chalkgrad as cg

pytestmark = pytest.mark.peers


def in_pytorch(f, point):
    import torch

    leaves = [torch.tensor(x, requires_grad=True) for x in point]
    out = f(*leaves, lib=torch)
    gradients = torch.autograd.grad(out, leaves, create_graph=True, materialize_grads=True)
    return leaves, out, gradients


def assert_close(ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        b = b.detach().numpy()
        # Above 20, PyTorch's softplus is x itself, which is off by up to 2e-9.
        np.testing.assert_allclose(a, b, 1e-8, 1e-8 * max(1, np.abs(b).max(initial=0)), False)


@pytest.mark.parametrize("kinks", [False, True])
def test_random_programs(kinks):
    for seed in range(300):
        program = random_program(seed, kinks=kinks, length=1 + seed % 6)
        point = program.point(seed, 0.7)
        _, out, gradients = in_pytorch(program, point)
        value, ours = backpropagated(program, *point)
        assert_close([value, *ours], [out, *gradients])


def test_second_derivatives_of_random_programs():
    import torch

    for seed in range(300):
        program = random_program(seed, kinks=False, length=1 + seed % 6)
        point, direction = program.point(seed, 0.7), program.point(seed + 1)
        leaves, out, gradients = in_pytorch(program, point)
        slope = sum((g * torch.tensor(v)).sum() for g, v in zip(gradients, direction, strict=True))
        theirs = torch.autograd.grad(slope + 0 * out, leaves, materialize_grads=True)
        gradient = cg.grad(program, tuple(range(len(point))))
        assert_close(cg.jvp(gradient, point, direction)[1], theirs)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
@seeded
@given(st.data())
def test_random_shapes(kind, data):
    case = data.draw(kind())
    parts = case.key if isinstance(case.key, tuple) else [case.key]
    assume(not any(isinstance(x, slice) and (x.step or 1) < 0 for x in parts))  # not in PyTorch

    assume("clip" not in case.expression or len(set(case.shapes)) == 1)  # Its backward raises.

    def f(*inputs, lib=cg):
        out = case(*inputs, lib=lib).ravel()
        return lib.sin(out * lib.arange(1, len(out) + 1)).sum()

    _, out, gradients = in_pytorch(f, case.point())
    value, ours = backpropagated(f, *case.point())
    assert_close([value, *ours], [out, *gradients])
