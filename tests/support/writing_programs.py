"""Random programs that write to tensors, as lines that run in chalkgrad, PyTorch and NumPy.

A view that was taken before its base last changed holds its old numbers, where the other libraries
show the new ones. A program may write to such a view, which has to be refused, but never reads it.
"""

import random
from dataclasses import dataclass

import numpy as np

KEYS = [
    "0",
    ":, :2",
    "-1",
    "1:",
    ":2",
    "::2",
    "...",
    "None",
    "..., 0",
    ":, 1:",
    "1, 1",
    "[1, 0]",
    "1, [0]",
]
PARTS = [f"[{key}]" for key in KEYS]
VIEWS = [*[".reshape(-1)", ".reshape(1, -1)", ".T", ".detach()"] * 2, *PARTS]


@dataclass(eq=False)
class Variable:
    """What the program knows of a tensor. `model` is an array that shares memory as it does."""

    model: np.ndarray
    base: "Variable | None" = None
    is_current: bool = True

    def lineage(self):
        return [self, *(self.base.lineage() if self.base else [])]


class WritingProgram:
    """Gives one line at a time, with the variable that it writes to, if any."""

    def __init__(self, seed, gradients):
        self.random, self.gradients = random.Random(seed), gradients
        shapes = {"w": (3, 3), "u": (3,), "x": (3, 3), "y": (2, 3)}
        rng = np.random.default_rng(seed)
        self.start = {name: rng.normal(size=shape) for name, shape in shapes.items()}
        self.parameters = ["w", "u"] if gradients else []
        self.variables = {name: Variable(x.copy()) for name, x in self.start.items()}

    def readable(self):
        return [name for name, x in self.variables.items() if x.is_current]

    def note_write(self, written):
        lineage = written.lineage()
        for x in self.variables.values():
            if x.lineage()[-1] is lineage[-1] and x not in lineage:
                x.is_current = False

    def next_line(self):
        kinds = [self.result, self.alias, self.view, self.view, self.write, self.write, self.write]
        return self.random.choice(kinds + [self.training_step] * self.gradients)()

    def expression(self, shape):
        """A new tensor that broadcasts to `shape`."""
        terms = []
        for name in self.random.choices(self.readable(), k=2):
            own = self.variables[name].model.shape
            terms.append(name if own == shape[len(shape) - len(own) :] else f"{name}.sum()")
        return self.random.choice(["lib.sin({} * {})", "lib.tanh({}) - 0.5 * {}"]).format(*terms)

    def define(self, source, variable):
        name = f"t{len(self.variables)}"
        self.variables[name] = variable
        return f"{name} = {source}", None

    def result(self):
        name = self.random.choice(self.readable())
        model = self.variables[name].model
        if model.flags.c_contiguous:  # PyTorch lays other results out as it sees fit.
            return self.define(f"{name} * 0.5", Variable(np.asarray(model * 0.5)))
        return self.alias()

    def alias(self):
        name = self.random.choice(self.readable())
        return self.define(name, self.variables[name])

    def taken_from(self, base, choices):
        """A suffix that takes a view or a copy of the variable, and the variable that it gives."""
        while True:
            suffix = self.random.choice(choices)
            try:
                model = eval("x" + suffix.replace(".detach()", "[...]"), {"x": base.model})
            except IndexError:
                continue
            is_unfit = not model.size or (suffix == ".T" and model.ndim != 2)
            is_for_tensors = suffix == ".detach()" or not model.ndim
            if not is_unfit and (self.gradients or not is_for_tensors):
                is_view = not model.ndim or np.shares_memory(model, base.model)
                return suffix, Variable(np.asarray(model), base if is_view else None)

    def view(self):
        name = self.random.choice(self.readable())
        suffix, variable = self.taken_from(self.variables[name], VIEWS)
        line, _ = self.define(name + suffix, variable)
        return self.maybe_without_gradients(line, 0.15), None

    def write(self):
        name = self.random.choice(list(self.variables))
        written = self.variables[name]
        route = self.random.choice(["whole", "part", "part of a view", "data"])
        if route == "part of a view":
            suffix, written = self.taken_from(written, VIEWS)
            name += suffix
        if route == "data" and self.gradients:
            source = self.random.choice(["{}.data[...] = 0.25", "{}.data *= 0.5"])
            source = self.random.choice([source, "{}.detach().numpy()[...] += 0.5"])
            return source.format(name), written
        target, shape, signs = name, written.model.shape, ["+=", "-=", "*="]
        if route != "whole":
            key, part = self.taken_from(written, PARTS)
            target, shape, signs = name + key, part.model.shape, [*signs, "=", "="]
        line = f"{target} {self.random.choice(signs)} {self.expression(shape)}"
        is_parameter = any(written.lineage()[-1] is self.variables[p] for p in self.parameters)
        return self.maybe_without_gradients(line, 0.9 if is_parameter else 0.15), written

    def training_step(self):
        terms = " + ".join(f"lib.sin({name}).sum()" for name in self.readable())
        return f"({terms}).backward(retain_graph=True)", None

    def maybe_without_gradients(self, line, chance):
        is_off = self.gradients and self.random.random() < chance
        return f"with lib.no_grad(): {line}" if is_off else line
