"""Random programs with writes, views and buffers leave all that eager code leaves."""

import random
from types import SimpleNamespace

import pytest
from replays import assert_equal, eagerly, frozen

import chalkgrad as cg

# Each line may use the argument x, the parameters v and w, the locals y and z, and the buffers.
# `s.a` and `s.b` are written to in place, and `s.c` and `s.d` are given new tensors.
LINES = [
    "y = cg.tanh({any} * {any})",
    "z = cg.sin({any} @ {any}) + {any}.T",
    "z = y",
    "view = {local}.T; view[{row}] *= 0.5",
    "y = {any}.clone()",
    "{local} += {any}",
    "{local} *= cg.cos({any})",
    "{local}[{key}] = cg.sin({any})[{key}]",
    "{local}[{row}] += {any}[{row}]",
    "{local}[{row}, {row}] = {any}.mean()",
    "{local}.reshape(9)[2:5] = {any}[{row}]",
    "{local}[{any} > 0.25] = 0.5",
    "y = y + 0.1 * cg.randn(3, 3)",
    "{written} += 0.1 * {any}.detach()",
    "with cg.no_grad(): {written} *= cg.cos({any})",
    "{written}[{key}] = cg.tanh({any}).detach()[{key}]",
    "{written}.T[{row}] -= 0.1 * {any}.detach()[{row}]",
    "{rebound} = 0.9 * {rebound} + 0.1 * {any}.detach()",
    "{rebound} = {any}.detach().clone()",
    "s.c, s.d = s.d, s.c",
    "s.c = s.d",
]
BETWEEN = [
    "pass",
    "pass",
    "{written}[{row}] = 0.5",
    "{rebound} *= 0.5",
    "{rebound} = cg.ones(3, 3)",
    "{written}.data[{row}] += 1",
    "w.data[{row}] *= 0.5",
    "optimizer.param_groups[0]['lr'] *= 0.5",
    "optimizer.load_state_dict(optimizer.state_dict())",
]
CHOICES = {
    "any": ["x", "v", "w", "y", "z", "s.a", "s.b", "s.c", "s.d"],
    "local": ["y", "z"],
    "written": ["s.a", "s.b"],
    "rebound": ["s.c", "s.d"],
    "row": ["0", "1", "-1"],
}


def random_line(lines, rng):
    line = rng.choice(lines).replace("{key}", rng.choice(["1", ":, 0", "1:", "[2, 0]", "..."]))
    for name, choices in CHOICES.items():
        while f"{{{name}}}" in line:
            line = line.replace(f"{{{name}}}", rng.choice(choices), 1)
    return line


def run(seed, wrap):
    rng = random.Random(seed)
    cg.manual_seed(seed)
    lines = ["y, z = x * w, x + v", *[random_line(LINES, rng) for _ in range(3 + seed % 10)]]
    lines += ["return (cg.sin(y) * z + v * w).mean()"]
    s = SimpleNamespace(**{name: cg.randn(3, 3) for name in "abcd"})
    v, w = (cg.randn(3, 3, requires_grad=True) for _ in range(2))
    optimizer = cg.optim.SGD([v, w], lr=0.05, momentum=0.5)
    names = {"cg": cg, "s": s, "v": v, "w": w, "optimizer": optimizer}
    exec("\n    ".join(["def loss(x):", *lines]), names)

    step, seen, losses = wrap(names["loss"], optimizer), [], []
    for _ in range(5):
        x = cg.randn(3, 3)
        losses.append(step(x))
        state = optimizer.state_dict()["state"]
        seen += frozen([x, v, w, v.grad, w.grad, vars(s), [state[0], state[1]]])
        exec(random_line(BETWEEN, rng), names)
    return step, [losses, seen]


@pytest.mark.parametrize("seed", range(120))
def test_a_program_with_state(seed):
    step, found = run(seed, cg.compile)
    assert_equal(found, run(seed, eagerly)[1], 1e-9)
    assert step.eager_calls == 0


TUPLE_LINES = [
    "s.a = (s.a[1] + x, s.a[0])",
    "s.a = s.b",
    "s.a, s.b = s.b, s.a",
    "s.b = (s.a[0], 0.5 * s.b[1])",
    "s.b = (x + 1,) * 2",
    "s.a = s.a or (x * 2, x * 3)",
    "x = x + s.a[0] * s.b[1]",
]
TUPLE_RESETS = ["pass", "pass", "s.a = None", "s.b = s.a", "s.b = (cg.ones(2), s.a[0])"]


@pytest.mark.parametrize("seed", range(40))
def test_a_program_whose_state_is_in_tuples(seed):
    def run(wrap):
        rng, s = random.Random(seed), SimpleNamespace(a=None, b=(cg.ones(2), cg.arange(2.0)))
        lines = ["s.a = s.a or s.b", *rng.choices(TUPLE_LINES, k=3), "return x + s.a[1]"]
        names = {"cg": cg, "s": s}
        exec("\n    ".join(["def f(x):", *lines]), names)
        step, seen = wrap(names["f"]), []
        for i in range(6):
            seen += frozen([step(cg.ones(2) / (i + 1)), s.a, s.b])
            exec(rng.choice(TUPLE_RESETS), names)
        return seen

    assert_equal(run(cg.compile), run(eagerly))
