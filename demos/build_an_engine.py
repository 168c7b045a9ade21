"""Build an autograd engine of your own.

The idea of teaching backpropagation with a tiny engine is from Andrej Karpathy's micrograd.
"""

import math
from collections.abc import Callable
from typing import Any

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F

Formula = Callable[..., Any]

# %% engine-goal: The goal: every gradient from one pass back
# Here is what chalkgrad makes of f = (x + y)z. We will write an engine that finds the same
# gradients, and test each part as we go. The idea is from Andrej Karpathy’s micrograd.
x, y, z = cg.Value(-2.0), cg.Value(5.0), cg.Value(-4.0)
q = x + y
f = q * z
f.backward()
cg.draw(f)


# %% engine-number: A number that remembers where it came from
# A float forgets how it was made. A Number keeps its inputs, so running a formula builds its graph.
class Number:
    def __init__(self, data: float, *edges: tuple["Number", float]) -> None:
        self.data = data
        self.edges = edges  # each is an input, and the slope with respect to it
        self.grad = 0.0

    def __add__(self, other: "Number") -> "Number":
        return add(self, other)

    def __mul__(self, other: "Number") -> "Number":
        return mul(self, other)


# %% engine-slopes: Each op knows its local slopes
# If the input a rises a little, a + b rises by as much, and ab by b times as much. An op needs to
# know nothing about the rest of the formula.
def add(a: Number, b: Number) -> Number:
    return Number(a.data + b.data, (a, 1.0), (b, 1.0))


def mul(a: Number, b: Number) -> Number:
    return Number(a.data * b.data, (a, b.data), (b, a.data))


# %% engine-witnesses: Two independent ways to check a slope
# One is to ask chalkgrad. The other is a finite difference: nudge one input both ways, and see how
# far the result moves. That needs no calculus, but it costs two runs for each input.
def by_chalkgrad(formula: Formula, point: dict[str, float], name: str) -> float:
    inputs = {key: cg.Value(number) for key, number in point.items()}
    formula(*inputs.values()).backward()
    return float(inputs[name].grad)


def by_nudging(formula: Formula, point: dict[str, float], name: str) -> float:
    def result(nudge: float) -> float:
        moved = point | {name: point[name] + nudge}
        return float(formula(*map(Number, moved.values())).data)

    return (result(1e-6) - result(-1e-6)) / 2e-6


# %% engine-slopes-check: Check: the local slopes
# At a = 3 and b = −4, the slopes that each result has stored agree with both.
def verdict(rows: list[list[Any]]) -> cg.Drawing:
    wrong = [row for row in rows if max(row[1:]) - min(row[1:]) > 1e-6]
    print(f"{len(rows) - len(wrong)} of {len(rows)} slopes agree.")
    for name, ours, theirs, _ in wrong:
        print(f"We get {name} = {ours:g}, but it is {theirs:g}.")
    header = ["slope", "our engine", "chalkgrad", "finite difference"]
    return cg.plot.table([[f"${name}$", *slopes] for name, *slopes in rows], header, decimals=3)


def local_slopes(text: str, ours: Formula, theirs: Formula, **point: float) -> list[list[Any]]:
    edges = ours(*map(Number, point.values())).edges
    return [
        [f"∂{text}/∂{key}", slope, by_chalkgrad(theirs, point, key), by_nudging(ours, point, key)]
        for key, (_, slope) in zip(point, edges, strict=True)
    ]


rows = local_slopes("(a + b)", add, cg.add, a=3, b=-4)
rows += local_slopes("(ab)", mul, cg.mul, a=3, b=-4)
verdict(rows)


# %% engine-order: Put the graph in order
# A Number joins the list only after all its inputs, and only once. This is a topological order.
# Read backwards, it reaches each Number after everything that used it.
def in_order(result: Number) -> list[Number]:
    order: list[Number] = []
    seen: set[Number] = set()

    def visit(number: Number) -> None:
        if number not in seen:
            seen.add(number)
            for source, _ in number.edges:
                visit(source)
            order.append(number)

    visit(result)
    return order


# %% engine-order-check: Check: no result comes before its inputs
# This is chalkgrad’s graph of f = (x + y)z, uncovered in the order that our engine chose.
twins = {node.data: node for node in (x, y, z, q, f)}
order = in_order((Number(x.data) + Number(y.data)) * Number(z.data))
print("Our order has the values", [number.data for number in order])
cg.draw(f, grads=False).reveal([twins[number.data] for number in order])


# %% engine-chain-rule: The chain rule, at a first try
# The result’s slope with respect to itself is 1. Going back, an input’s gradient is the gradient
# that has arrived, times the local slope.
def first_try(result: Number) -> None:
    result.grad = 1.0
    for number in reversed(in_order(result)):
        for source, slope in number.edges:
            source.grad = number.grad * slope


# %% engine-chain-rule-check: Check: the gradients of f = (x + y)z
# These are the numbers on the first slide. Is the engine finished?
def gradients(backward: Formula, formula: Formula, **point: float) -> list[list[Any]]:
    inputs = [Number(number) for number in point.values()]
    backward(formula(*inputs))
    return [
        [f"∂f/∂{key}", n.grad, by_chalkgrad(formula, point, key), by_nudging(formula, point, key)]
        for key, n in zip(point, inputs, strict=True)
    ]


rows = gradients(first_try, lambda x, y, z: (x + y) * z, x=-2, y=5, z=-4)
verdict(rows)

# %% engine-bug: Check again, with an input that is used twice
# Now f = (a + b)b, at a = 1 and b = 2. Nothing crashes, but one gradient is wrong.
rows = gradients(first_try, lambda a, b: (a + b) * b, a=1, b=2)
verdict(rows)

# %% engine-two-paths: The second path overwrote the first
# b moves f along two paths, so its gradient is the sum of two shares. Our loop kept only the last.
a, b = cg.Value(1.0), cg.Value(2.0)
c = a + b
f = c * b
f.backward()
cg.draw(f, path=b).note(b, f"{c.data:g} directly, and {c.grad:g} through $c$")


# %% engine-backward: The cure is one character: += for =
# Gradients now add up. That is also why a training loop must start each step from gradients of 0.
def backward(result: Number) -> None:
    result.grad = 1.0
    for number in reversed(in_order(result)):
        for source, slope in number.edges:
            source.grad += number.grad * slope


# %% engine-backward-check: Check: both paths count
# The same f = (a + b)b, at the same point. From here on, backward needs no change.
rows = gradients(backward, lambda a, b: (a + b) * b, a=1, b=2)
verdict(rows)


# %% engine-more-ops: A new op is a value and its slopes
# These three are all that a neuron and its squared error still need.
def sub(a: Number, b: Number) -> Number:
    return Number(a.data - b.data, (a, 1.0), (b, -1.0))


def square(a: Number) -> Number:
    return Number(a.data**2, (a, 2 * a.data))


def sigmoid(a: Number) -> Number:
    out = 1 / (1 + math.exp(-a.data))
    return Number(out, (a, out * (1 - out)))


# %% engine-more-ops-check: Check: the new ops
# Test away from 0 and 1, where a wrong rule is often right by luck. Here a = 1.5 and b = −4.
rows = local_slopes("(a − b)", sub, cg.sub, a=1.5, b=-4)
rows += local_slopes("(a^2)", square, lambda a: a**2, a=1.5)
rows += local_slopes("σ(a)", sigmoid, cg.sigmoid, a=1.5)
verdict(rows)

# %% engine-neuron: A neuron and its loss are just a longer formula
# The neuron is σ(w₁x₁ + w₂x₂ + b), and the loss is its mean squared error. Every example uses the
# same three weights, so without += the gradient would come from only one example.
X, labels = cg.datasets.blobs(30, noise=0.7, centers=[[-1, -1], [1, 1]], seed=0)


def loss(w1: Number, w2: Number, b: Number) -> Number:
    total = Number(0.0)
    for (x1, x2), label in zip(X.tolist(), labels.tolist(), strict=True):
        guess = sigmoid(w1 * Number(x1) + w2 * Number(x2) + b)
        total = total + square(sub(guess, Number(label)))
    return total * Number(1 / len(X))


# %% engine-descent: Train it by gradient descent
# Go forward, go back, and move each weight a little against its gradient. The moved weights are new
# Numbers, so their gradients start at 0.
weights = [Number(0.0), Number(0.0), Number(0.0)]
losses = []
for _ in range(40):
    L = loss(*weights)
    backward(L)
    weights = [Number(w.data - 2.0 * w.grad) for w in weights]
    losses.append(L.data)

# %% engine-trained: Check: it learns just as chalkgrad does
# From the same start, the two loss curves lie on top of each other. A full-sized engine adds
# arrays, more ops and speed, but the idea is the one that you have written.
neuron = nn.Neuron(2, activation="sigmoid", weights=[0, 0], bias=0)
history = cg.fit(neuron, X, labels, F.mse_loss, cg.optim.SGD(neuron.parameters(), 2.0), epochs=40)
gap = max(abs(ours - theirs) for ours, theirs in zip(losses, history.loss, strict=True))
print(f"The loss falls from {losses[0]:.3f} to {losses[-1]:.3f}. The curves differ by {gap:.0e}.")
*slopes, bias = (w.data for w in weights)
trained = nn.Neuron(2, activation="sigmoid", weights=slopes, bias=bias)
curves = {"our engine": losses, "chalkgrad": history.loss}
cg.plot.panels(
    cg.plot.curves(curves, dashed=["chalkgrad"], xlabel="step", ylabel="loss"),
    cg.plot.decision_boundary(trained, X, labels, title="Our neuron"),
)
