"""Simulated students, who work a graph by hand with their own arithmetic rather than ours."""

import math
import random

import chalkgrad as cg


def _sigmoid(x):
    return 1 / (1 + math.exp(-x))


# For each op: how it is recorded, how it is computed, and its slopes from (*operands, result).
OPS = {
    "add": (lambda a, b: a + b, lambda a, b: a + b, lambda a, b, y: (1, 1)),
    "sub": (lambda a, b: a - b, lambda a, b: a - b, lambda a, b, y: (1, -1)),
    "mul": (lambda a, b: a * b, lambda a, b: a * b, lambda a, b, y: (b, a)),
    "div": (lambda a, b: a / b, lambda a, b: a / b, lambda a, b, y: (1 / b, -a / b**2)),
    "square": (lambda a: a**2, lambda a: a**2, lambda a, y: (2 * a,)),
    "tanh": (cg.tanh, math.tanh, lambda a, y: (1 - y**2,)),
    "sigmoid": (cg.sigmoid, _sigmoid, lambda a, y: (y * (1 - y),)),
    "relu": (cg.relu, lambda a: max(a, 0), lambda a, y: (float(a > 0),)),
    "exp": (cg.exp, math.exp, lambda a, y: (y,)),
    "sin": (cg.sin, math.sin, lambda a, y: (math.cos(a),)),
}


class Exercise:
    """A random graph. Each node is labelled, unless only some are to be ``named``."""

    def __init__(self, seed, steps=8, named=1.0):
        rng = random.Random(seed)
        self.nodes = [cg.Value(rng.randint(-20, 20) / 10 + 0.05, label=f"x{i}") for i in range(3)]
        self.steps = {}
        while len(self.steps) < steps:
            name, last = rng.choice([*OPS, "mul", "add"]), len(self.nodes) - 1
            count = OPS[name][2].__code__.co_argcount - 1
            sources = rng.sample([last, rng.randrange(last)][:count], count)
            operands = [self.nodes[i] for i in sources]
            if name == "div" and abs(operands[1].data) < 0.3:
                continue
            if abs((node := OPS[name][0](*operands)).data) < 20:
                is_named = rng.random() < named or len(self.steps) == steps - 1
                node.label = f"u{last + 1}" if is_named else None
                self.steps[last + 1] = name, sources
                self.nodes.append(node)
        self.root = self.nodes[-1]

    def worked(self, keep, slip=None):
        """Answers by name. ``keep`` is what becomes of each number before it is used again.

        ``slip`` is (result, position, kind): a mistake in one use of the chain rule.
        """
        values = [node.data for node in self.nodes[:3]]
        for name, sources in self.steps.values():
            values.append(keep(OPS[name][1](*(values[i] for i in sources))))
        grads = {len(values) - 1: 1.0}
        for i, (name, sources) in reversed(self.steps.items()):
            operands = [values[j] for j in sources]
            for position, slope in enumerate(OPS[name][2](*operands, values[i])):
                g, j = grads[i], sources[position]
                kind = slip[2] if slip and slip[:2] == (i, position) else None
                if kind == "activation at output":
                    slope = OPS[name][2](values[i], OPS[name][1](values[i]))[0]
                slope = {"activation": 1, "swap": values[j], "factor of 2": slope / 2}.get(
                    kind, slope
                )
                g = {"sign": -g, "path": 0, "local": 1, "value": values[i]}.get(kind, g)
                grads[j] = grads.get(j, 0) + keep(g * keep(slope))
        labels = {i: node.label for i, node in enumerate(self.nodes) if node.label}
        answers = {labels[i]: round(values[i], 3) for i in self.steps if i in labels}
        asked = [i for i in grads if i in labels and i != len(values) - 1]
        return answers | {f"d{self.root.label}/d{labels[i]}": round(grads[i], 3) for i in asked}

    def slips(self):
        uses = [j for _, sources in self.steps.values() for j in sources]
        special = {"mul": ("swap",), "square": ("factor of 2",)}
        special |= dict.fromkeys(["tanh", "sigmoid"], ("activation", "activation at output"))
        for i, (name, sources) in self.steps.items():
            for position, j in enumerate(sources):
                kinds = [
                    "sign",
                    "local",
                    "value",
                    *special.get(name, []),
                    *["path"] * (uses.count(j) > 1),
                ]
                yield from ((i, position, kind) for kind in kinds)


def habits(seed):
    """Rounding each number, none, or whichever the student happens to."""
    rng = random.Random(seed)
    return {
        "rounds every step": lambda x: round(x, 3),
        "keeps every digit": lambda x: x,
        "rounds now and then": lambda x: round(x, 3) if rng.random() < 0.5 else x,
    }
