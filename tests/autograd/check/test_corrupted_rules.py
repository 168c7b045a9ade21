"""Proof that the checks can fail: spoil each rule of each op in turn, and see it caught."""

import numpy as np
import pytest
from wrong_rules import corrupted

import chalkgrad as cg
from chalkgrad.autograd.check import comparison
from chalkgrad.autograd.node import ancestors
from chalkgrad.autograd.op import OPS

POINT = [
    np.array([[0.31, 0.83, 0.57], [0.74, 0.23, 0.66]]),
    np.array([[0.68, 0.41, 0.49], [0.19, 0.88, 0.35]]),
]
SIGNS = np.array([[1, -1, 1], [-1, 1, 1]])


def example(op):
    apply = op.example or (lambda x, y: op(*(x, y, x * y)[: len(op.rules)]))
    return lambda x, y: cg.sin(apply(x, y)) + x.sum()


def point(op):
    """Mixed signs where the op takes them, so that both sides of an activation count."""
    mixed = [POINT[0] * SIGNS, POINT[1]]
    with np.errstate(all="ignore"):
        return mixed if np.isfinite(example(op)(*map(cg.tensor, mixed)).data).all() else POINT


def rules_of(op):
    if not any(rule is not None for rule in op.rules):
        return []
    out = example(op)(*[cg.tensor(x, requires_grad=True) for x in POINT])
    wanted = next(node for node in ancestors(out) if node.op is op).call.wanted
    every = wanted if op.variadic else [i for i, rule in enumerate(op.rules) if rule is not None]
    return [pytest.param(op, position, id=f"{op.name}-{position}") for position in every]


@pytest.mark.parametrize("op", [op for op in OPS.values() if rules_of(op)], ids=repr)
def test_every_rule_passes_to_second_order(op):
    report = cg.gradcheck(example(op), point(op), order=2)
    assert report, report


@pytest.mark.parametrize("factor", [-2.0, 1.00005])
@pytest.mark.parametrize(("op", "position"), [rule for op in OPS.values() for rule in rules_of(op)])
def test_a_corrupted_rule_is_caught_and_named(op, position, factor, monkeypatch):
    # One wrong entry settles the verdict. Measuring more of them only fills the report's table.
    monkeypatch.setattr(comparison, "ENOUGH", 1)
    with corrupted(op, position, factor):
        report = cg.gradcheck(example(op), point(op), raise_exception=False)
    assert (report.status, report.op) == ("failed", op.name)


@pytest.mark.parametrize(
    ("name", "f", "x"),
    [
        ("sin", cg.sin, 51565.5),
        ("cos", cg.cos, 1e-3),
        ("tanh", lambda x: 10 + 1e-20 * cg.tanh(x), 0.5),
    ],
)
def test_a_slightly_corrupted_rule_is_caught_where_it_is_hard_to_see(name, f, x):
    with corrupted(OPS[name], 0, 1.00005):
        assert cg.gradcheck(f, x, raise_exception=False).op == name


def test_a_mistake_as_large_as_the_curvature_error_is_caught():
    # At a step of 1e-3 · x, the central difference is too steep by just these 0.005%.
    with corrupted(OPS["silu"], 0, 1.00005):
        report = cg.gradcheck(lambda x: cg.silu(x) ** 2 + 1.39, [-9.763132823167199], False)
    assert (report.status, report.op) == ("failed", "silu")
