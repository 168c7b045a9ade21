"""gradcheck beside PyTorch's: how long it takes, and how often its verdict is right.

Run with `speed` or `verdicts` for one half, and after `verdicts` a first seed for other programs.
"""

import random
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import torch
from harness import OURS, heading, race, report

import chalkgrad as cg
from chalkgrad.autograd.node import ancestors

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
from programs import random_program
from wrong_rules import corrupted

PROGRAMS = 1300
SCALES = [10.0**power for power in range(-6, 7)]


def network(X, W1, b1, W2, lib):
    return -(lib.tanh(X @ W1 + b1) @ W2).log_softmax(1)[:, 0].mean()


WORK = {
    "two numbers": (lambda x, y, lib: lib.log(x * x) + x * y - lib.sin(y), [(), ()]),
    "tanh of 10": (lambda x, lib: lib.tanh(x), [(10,)]),
    "tanh of 300": (lambda x, lib: lib.tanh(x), [(300,)]),
    "4×5 @ 5×3": (lambda a, b, lib: a @ b, [(4, 5), (5, 3)]),
    "softmax of 8×10": (lambda x, lib: x.softmax(1), [(8, 10)]),
    "loss of a 2-4-2 network, batch 4": (network, [(4, 2), (2, 4), (4,), (4, 2)]),
    "loss of a 20-50-10 network, batch 16": (network, [(16, 20), (20, 50), (50,), (50, 10)]),
}


def speed():
    heading("Gradient checks of every entry, with default settings")
    rng = np.random.default_rng(1)
    for name, (f, shapes) in WORK.items():
        point = [np.array(rng.normal(0, 0.5, shape)) for shape in shapes]
        ours, theirs = ([lib.tensor(x, requires_grad=True) for x in point] for lib in (cg, torch))
        checks = {
            OURS: partial(cg.gradcheck, partial(f, lib=cg), ours),
            "PyTorch": partial(torch.autograd.gradcheck, partial(f, lib=torch), theirs),
        }
        assert all(check() for check in checks.values())
        report(name, race(checks, rounds=3), 1.5)


def cases(first_seed):
    for seed in range(first_seed, first_seed + PROGRAMS):
        program = random_program(seed, scalar=seed % 2 == 0)
        yield seed, program, program.point(seed, SCALES[seed % len(SCALES)])


def right(seed, program, point, order=1):
    return cg.gradcheck(program, point, False, order=order).status


def by_hand(seed, program, point):
    """f is a black box here, so gradcheck can't look at its ops."""
    gradient = cg.grad(program, tuple(range(len(point))))
    return cg.gradcheck(
        lambda *x: program(*map(cg.tensor, x)), point, False, gradient=gradient
    ).status


def right_in_pytorch(seed, program, point):
    leaves = [torch.tensor(x, requires_grad=True) for x in point]
    passed = torch.autograd.gradcheck(partial(program, lib=torch), leaves, raise_exception=False)
    return "passed" if passed else "failed"


def wrong(seed, program, point, factor):
    """Spoil one rule. The case counts if that changes a derivative by a fifth as much or more."""
    out = program(*[cg.tensor(x, requires_grad=True) for x in point])
    node = random.Random(seed).choice([x for x in ancestors(out) if not x.is_leaf])
    gradient = cg.grad(program, tuple(range(len(point))))

    def derivatives():
        return np.concatenate([np.ravel(x) for x in gradient(*point)])

    true = derivatives()
    with corrupted(node.op, node.call.wanted[0], factor):
        if not (np.abs(derivatives() - true) > abs(factor - 1) / 5 * np.abs(true)).any():
            return None
        found = cg.gradcheck(program, point, False)
    return "failed" if found.op == node.op.name else found.status.replace("failed", "misnamed")


def verdicts(first_seed=1_000_000):
    print("\n### Verdicts on random programs, with inputs of size 1e-6 to 1e6\n")
    columns = ["passed", "inconclusive", "failed", "misnamed"]
    print("| rules | programs | passed | inconclusive | failed | failed, not naming the op |")
    print("| --- | --- | --- | --- | --- | --- |")
    studies = {
        "right": right,
        "right, to second order": partial(right, order=2),
        "right, as a formula by hand": by_hand,
        "right, in PyTorch's gradcheck": right_in_pytorch,
        "one with its sign flipped": partial(wrong, factor=-1.0),
        "one 0.005% off": partial(wrong, factor=1.00005),
    }
    for name, study in studies.items():
        with np.errstate(all="ignore"):
            counts = Counter(filter(None, [study(*case) for case in cases(int(first_seed))]))
        shares = " | ".join(f"{counts[x]} ({counts[x] / counts.total():.1%})" for x in columns)
        print(f"| {name} | {counts.total()} | {shares} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] != ["verdicts"]:
        speed()
    if sys.argv[1:2] != ["speed"]:
        verdicts(*sys.argv[2:])
