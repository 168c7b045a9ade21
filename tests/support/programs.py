"""Seeded random programs, which run on Values, on Tensors and in PyTorch.

    program = random_program(seed)             # or scalar=True, for one that takes Values too
    inputs = program.point(seed, scale=1.0)    # one array for each of program.shapes
    program(*map(cg.tensor, inputs))           # one number; lib=torch runs it in PyTorch
    print(program)                             # its source, for a failing test's message

Every program is defined for all real inputs.
"""

import random
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import chalkgrad as cg

SMOOTH = [
    "{a} + {b}",
    "{a} - {b}",
    "{a} * {b}",
    "{a} * {a}",
    "{a} / (1 + {b} ** 2)",
    "-{a}",
    "{c} * {a}",
    "{c} - {a}",
    "{a} ** 3",
    "(1 + {a} ** 2) ** lib.tanh({b})",
    "2 ** lib.sin({a})",
    "lib.tanh({a})",
    "lib.sigmoid({a})",
    "lib.sin({a})",
    "lib.cos({a})",
    "lib.tan(lib.cos({a}))",
    "lib.exp(-({a} ** 2))",
    "lib.expm1(lib.tanh({a}))",
    "lib.log(1 + {a} ** 2)",
    "lib.log1p({a} * {a})",
    "lib.sqrt({a} ** 2 + 0.5)",
    "F.softplus({a})",
    "F.silu({a})",
]
KINKED = [
    "lib.relu({a})",
    "lib.abs({a})",
    "lib.maximum({a}, 0.5 * {b})",
    "lib.minimum({a}, 0.5 * {b})",
    "lib.clip({a}, -0.7, 0.9)",
    "lib.where({a} > 0.1, {a} * {b}, {b})",
    "F.leaky_relu({a}, 0.2)",
    "F.elu({a})",
]
SMOOTH_ON_TENSORS = [
    "{a} @ {b}",
    "{a} @ {a}.transpose(0, -1)",
    "lib.outer({a}.ravel()[:3], {b}.ravel()[:2])",
    "{a}.sum({axis}, keepdim={keep})",
    "{a}.mean({axis}, keepdim={keep})",
    "{a}.prod({axis}, keepdim={keep})",
    "{a}.logsumexp({axis}, keepdim={keep})",
    "{a}.var({axis}, correction=0, keepdim={keep})",
    "{a}.cumsum({axis})",
    "{a}.softmax({axis})",
    "{a}.log_softmax({axis})",
    "{a}.transpose(0, {axis})",
    "{a}.reshape(-1, 1)",
    "{a}.flatten()",
    "{a}.unsqueeze({axis})",
    "{a}[-1]",
    "{a}[..., ::2]",
    "{a}[[0, -1, 0]]",
    "lib.cat([{a}, {b}], {axis})",
    "lib.stack([{a}, {b}], {axis})",
]
KINKED_ON_TENSORS = [
    "{a}.amax({axis}, keepdim={keep})",
    "{a}.amin({axis}, keepdim={keep})",
    "{a}.norm(dim={axis}, keepdim={keep})",
    "{a}.std({axis}, correction=0, keepdim={keep})",
]
SHAPES = [(), (3,), (2,), (2, 3), (3, 2), (1, 3), (2, 1), (2, 2, 3)]
MOST_ENTRIES = 36


@dataclass
class Program:
    shapes: list  # of the inputs, which are v0, v1, …
    lines: list  # each computes the next v; the last gives one number

    def __str__(self):
        first = len(self.shapes)
        inputs = ", ".join(f"v{i}" for i in range(first))
        body = "".join(f"    v{i} = {line}\n" for i, line in enumerate(self.lines[:-1], first))
        return f"def f({inputs}, lib, F):\n{body}    return {self.lines[-1]}\n"

    @cached_property
    def _function(self):
        namespace = {}
        exec(str(self), namespace)
        return namespace["f"]

    def __call__(self, *inputs, lib=cg):
        return self._function(*inputs, lib, cg if lib is cg else lib.nn.functional)

    def point(self, seed, scale=1.0):
        rng = np.random.default_rng(seed)
        return [np.array(scale * rng.standard_normal(shape)) for shape in self.shapes]


def random_program(seed, *, scalar=False, kinks=True, length=None):
    """A program of `length` random lines, by default 2 to 8. Every line feeds the result."""
    rng = random.Random(seed)
    forms = SMOOTH + KINKED * kinks
    if not scalar:
        forms = forms + SMOOTH_ON_TENSORS + KINKED_ON_TENSORS * kinks
    shapes = [() if scalar else rng.choice(SHAPES) for _ in range(rng.randint(1, 3))]
    results = {f"v{i}": cg.ones(shape) for i, shape in enumerate(shapes)}
    unused, lines, length = dict.fromkeys(results), [], length or rng.randint(2, 8)

    while len(lines) < length:
        names, form = list(results), rng.choice(forms)
        operands = {"a": rng.choice(names[-3:]), "b": rng.choice(names)}
        axes = max(results[operands["a"]].ndim, 1)
        settings = {"axis": rng.randrange(-axes, axes), "keep": rng.random() < 0.5}
        line = form.format(c=round(rng.uniform(0.5, 2), 2), **operands, **settings)
        try:
            with np.errstate(all="ignore"):
                result = eval(line, {"lib": cg, "F": cg, **results})
        except (ValueError, IndexError):  # The shapes don't fit, so draw another line.
            continue
        if result.numel() <= MOST_ENTRIES:
            for role, name in operands.items():
                if f"{{{role}}}" in form:
                    unused.pop(name, None)
            unused[f"v{len(results)}"] = None
            results[f"v{len(results)}"] = result
            lines.append(line)

    # Uneven weights, or else the sum of a softmax would have no gradient.
    terms = [
        name if scalar else f"({name}.ravel() * lib.arange(1, {results[name].numel() + 1})).sum()"
        for name in unused
    ]
    return Program(shapes, [*lines, " + ".join(terms)])
