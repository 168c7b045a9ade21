"""Random scalar programs as source text, whose variables are named to clash."""

import random

import chalkgrad as cg
from chalkgrad import Value, nn

CLASHING = ["w", "w0", "w_0", "w1", "x", "x0", "x1", "x1w1", "a", "z", "b", "v1", "lam", "lambda_"]
PLAIN = ["p", "q", "r", "s", "x1", "x2", "w1", "w2"]
FORMS = [
    "{} + {}",
    "{} - {}",
    "{} * {}",
    "{} / ({}**2 + 1)",
    "cg.tanh({}) * 2 - {}",
    "(3 - {}) * cg.sin({})",
    "({0} + {1}) * ({0} + {1})",
    "cg.sigmoid({}) + 1 / (2 + cg.cos({}))",
    "nn.Neuron(2, activation='tanh')([{}, {}])",
    "nn.Neuron(3, activation='identity')([{}, 1.5, {}])",
]


def program(seed, look, clashing=True, updates=False):
    """Run a random program, which ends by calling `look(result)` with its variables in scope."""
    rng = random.Random(seed)
    random.seed(seed)
    pool = CLASHING if clashing else PLAIN

    def leaf():
        return f"Value({rng.uniform(-2, 2):.2f})"

    names = rng.sample(pool, 3)
    lines = [f"{name} = {leaf()}" for name in names] + [f"_leaves = [{', '.join(names)}]"]
    if clashing:
        lines += [
            f"ws = [{leaf()}, {leaf()}]",
            f"l1 = {{'w': {leaf()}}}",
            f"l2 = {{'w': {leaf()}}}",
        ]
        names += ["ws[0]", "ws[1]", "l1['w']", "l2['w']"]
    last = names[0]
    for _ in range(4):
        target = rng.choice(pool)  # It may rebind a name.
        lines.append(f"{target} = " + rng.choice(FORMS).format(last, rng.choice(names)))
        names.append(last := target)
        if updates and rng.random() < 0.4:
            lines += [f"{last}.backward()", f"_leaves[{rng.randrange(3)}].data -= 0.25"]
    argument = rng.choice(pool)
    lines += [
        f"def helper({argument}, _other):",
        f"    y = {argument} * _other",
        "    return look(y)",
        f"_found = helper({last} + 1, {rng.choice(names)})",
    ]
    # The test's own variables are named too, as callers of this code.
    variables = {"cg": cg, "nn": nn, "Value": Value, "look": look}
    exec("\n".join(lines), variables)
    return variables["_found"]
