"""Seeded random graphs of Values and of Tensors."""

import random

import chalkgrad as cg

_UNARY = [cg.tanh, cg.sin, cg.sigmoid, abs, lambda a: -a, lambda a: a * 0.5, lambda a: 1 - a]
_BINARY = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: cg.tanh(a * b),
    lambda a, b: a / (b**2 + 1),
    cg.maximum,
]
_LABELS = ["x", "w1", "theta_0", "a long label", "two\nlines", r"$\frac{a}{b}$", None, None]


def random_graph(seed, steps, tensors=False):
    """The results that nothing else uses, after so many random operations."""
    rng = random.Random(seed)
    nodes, used = [], set()

    def leaf():
        label = rng.choice(_LABELS)
        if not tensors:
            return cg.Value(rng.uniform(-2, 2), label=label)
        data = [[rng.uniform(-1, 1) for _ in range(2)] for _ in range(2)]
        return cg.tensor(data, requires_grad=rng.random() < 0.6, label=label)

    def operand():
        if not nodes or rng.random() < 0.25:
            nodes.append(leaf())
            node = nodes[-1]
        else:
            node = rng.choice(nodes[-3:] if rng.random() < 0.8 else nodes)
        used.add(node)
        return node

    for _ in range(steps):
        if rng.random() < 0.4:
            result = rng.choice(_UNARY)(operand())
        else:
            result = rng.choice(_BINARY + [cg.matmul] * tensors)(operand(), operand())
        result.label = rng.choice(_LABELS) if rng.random() < 0.2 else None
        nodes.append(result)
    results = [node for node in nodes if node not in used]
    if results[-1].requires_grad and rng.random() < 0.7:
        (results[-1].sum() if tensors else results[-1]).backward()
    return results
