"""Random programs, and checking that printed maths comes to the number beside it."""

import random
import re
from functools import partial

import numpy as np
import pytest
from printed_maths import evaluate

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.autograd.ops.sums import weighted_sum

DIGITS = 15
ON_BOTH = [
    *(lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: -a * b),
    *(lambda a, b: a / (b**2 + 1), lambda a, b: a * -2, lambda a, b: 1 - a, lambda a, b: a / -4),
    *(lambda a, b: cg.tanh(a), lambda a, b: cg.sigmoid(a), lambda a, b: cg.sin(a) ** 3),
    *(lambda a, b: 2 ** cg.cos(a), lambda a, b: cg.sqrt(cg.exp(cg.sin(a))) * b),
    *(lambda a, b: cg.relu(a + 0.37), lambda a, b: abs(a - 0.21), lambda a, b: a * 2.5e-7 + b),
    *(lambda a, b: cg.log(a * a + 2), lambda a, b: cg.maximum(a, b + 0.13)),
]
ON_NUMBERS = [
    lambda a, b: weighted_sum(a, -3.0, b, a, b),
    lambda a, b: cg.sum([a, b, a]),
    lambda a, b: (2 + cg.sin(a)) ** cg.tanh(b),
]
ON_MATRICES = [
    *(lambda a, b: a @ b, lambda a, b: a.T @ b, lambda a, b: (a * b) @ a, lambda a, b: a.T),
    *(lambda a, b: a.softmax(0), lambda a, b: a.softmax(1), lambda a, b: a * b.mean()),
    *(lambda a, b: a - b.sum(1, keepdim=True), lambda a, b: a * b.sum(0)),
    lambda a, b: nn.functional.linear(a, b),
]


def program(seed, matrices, steps=6):
    """A result and its inputs. The matrices are square, so a wrong axis or order still runs."""
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    make = partial(cg.tensor, requires_grad=True) if matrices else Value
    size = (2, 2) if matrices else None
    nodes = [make(numbers.uniform(-1.5, 1.5, size), label=name) for name in ("a", "w1", "x")]
    ops = ON_BOTH + (2 * ON_MATRICES if matrices else ON_NUMBERS)
    for _ in range(steps):
        pair = [nodes[-1], rng.choice(nodes)]
        nodes.append(rng.choice(ops)(*(pair if rng.random() < 0.9 else pair[::-1])))
    return cg.sin(nodes[-1] + nodes[0]).sum() if matrices else nodes[-1] * nodes[0], nodes[0]


def value_of(text, known):
    """Evaluate printed maths, where ``known`` has the numbers of its names and derivatives."""
    stand_ins = {name: chr(0xE000 + i) for i, name in enumerate(known)}
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True))) or "$^"
    pattern = rf"ReLU|[a-z]{{3,}}\(|axis|keepdims|(?:{names})(?![₀-₉])"
    text = re.sub(pattern, lambda found: stand_ins.get(found[0], found[0]), text)
    return evaluate(text, **{stand_ins[name]: value for name, value in known.items()})


def shown(cell):
    """The number, or the [1, 2; 3, 4], in a table's cell."""
    text = cell.term.text
    if not text.startswith("["):
        return evaluate(text)
    rows = np.array([[evaluate(x) for x in row.split(", ")] for row in text[1:-1].split("; ")])
    return rows[0] if len(rows) == 1 else rows


def sides(text):
    return re.split(r" \+?= (?![^\[]*\])", text)


def check(text, known, expected):
    found = value_of(text, known)
    np.testing.assert_allclose(found + 0 * expected, expected, 1e-4, 1e-6, err_msg=text)


both_kinds = pytest.mark.parametrize("matrices", [False, True], ids=["numbers", "matrices"])
