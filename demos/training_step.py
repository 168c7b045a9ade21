"""One training step, by hand.

The first network and its numbers are from Matt Mazur, "A Step by Step Backpropagation Example".
"""

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F

# %% by-hand: A network that is small enough to train by hand
# For the inputs 0.05 and 0.1, we want the outputs 0.01 and 0.99. We will improve the eight weights,
# and hold the biases fixed. The example is Matt Mazur’s.
hidden_weights, output_weights = [[0.15, 0.2], [0.25, 0.3]], [[0.4, 0.45], [0.5, 0.55]]
network = nn.Sequential(
    nn.Layer(2, 2, activation="sigmoid", weights=hidden_weights, bias=[0.35, 0.35]),
    nn.Layer(2, 2, activation="sigmoid", weights=output_weights, bias=[0.6, 0.6]),
)
inputs, outputs = ["i1", "i2"], ["o1", "o2"]
cg.draw(network, view="network", values=True, inputs=inputs, outputs=outputs, symbols={"a": "h"})

# %% by-hand-forward: Forward: each neuron adds up, and then squeezes
# The error E is half the sum of the squared misses. Keep every number: the way back needs them.
i1, i2 = Value(0.05), Value(0.1)
w1, w2, w3, w4 = (Value(w) for row in hidden_weights for w in row)
w5, w6, w7, w8 = (Value(w) for row in output_weights for w in row)
h1 = cg.sigmoid(w1 * i1 + w2 * i2 + 0.35)
h2 = cg.sigmoid(w3 * i1 + w4 * i2 + 0.35)
o1 = cg.sigmoid(w5 * h1 + w6 * h2 + 0.6)
o2 = cg.sigmoid(w7 * h1 + w8 * h2 + 0.6)
E = 0.5 * (o1 - 0.01) ** 2 + 0.5 * (o2 - 0.99) ** 2
weights = [w1, w2, w3, w4, w5, w6, w7, w8]
steps = cg.Stepper(E, weights, view="network", lr=0.5, digits=4)
print(f"The outputs are {o1:.4f} and {o2:.4f}, so E = {E:.4f}.")
steps.frames("forward")


# %% by-hand-outputs: Back: how much does each output’s sum matter?
# A neuron’s δ is ∂E/∂z, where z is its sum. At an output, it is the miss times the slope of σ.
def work_out(what: str, part: slice) -> list[cg.Drawing]:
    print(f"{what}:", ", ".join(f"{step.total:.4g}" for step in steps[part]).replace("-", "−"))
    return steps.frames(part)


work_out("The δ’s of o₁ and o₂", slice(5, 7))

# %% by-hand-output-weights: A weight’s gradient is δ times its input
# A weight moves z in proportion to the value that it carries. One δ serves all a neuron’s weights.
work_out("The gradients of w₅ to w₈", slice(7, 11))

# %% by-hand-hidden: A hidden neuron collects the δ’s that it feeds
# It has no target of its own. Weigh each later δ by its edge, add, and multiply by the slope of σ.
work_out("The δ’s of h₁ and h₂", slice(11, 13))

# %% by-hand-hidden-weights: The same rule again: δ times the input
# These gradients are far smaller. They came through one more sigmoid, and the inputs are small.
work_out("The gradients of w₁ to w₄", slice(13, 17))

# %% by-hand-update: Update: move every weight against its gradient
# The learning rate is η = 0.5. No weight changes until all the gradients are known.
steps.frames("update")

# %% by-hand-summary: The whole step in one table
# The largest gradients make the largest moves. One step lowers the error only a little, so training
# repeats it thousands of times.
E.backward()
*moves, last = (step for step in steps if step.phase == "update")
rows = [[f"$w_{i}$", move.value, move.node.grad, move.new] for i, move in enumerate(moves, 1)]
print(f"The error falls from {E:.6f} to {last.new:.6f}.")
cg.plot.table(rows, ["weight", "before", r"$\partial E / \partial w$", "after"], decimals=6)

# %% worksheet: Your turn: one hidden neuron
# Fill in the values from left to right, and then the gradients from right to left. Work to three
# decimals. Then update w and v, with η = 0.1.
x, w, v, t = Value(2.0), Value(0.5), Value(1.5), Value(0.4)
z = w * x
h = cg.sigmoid(z)
g = v * h
L = F.mse_loss(g, t)
worksheet = cg.draw(L, blanks=True, digits=4)
worksheet.note(L, "$L = (g - t)^2$")

# %% worksheet-key: The key
# ∂L/∂z is the hidden neuron’s δ, and ∂L/∂w is once again δ times the input.
L.backward()
print(f"The new weights are w = {w.data - 0.1 * w.grad:.3f} and v = {v.data - 0.1 * v.grad:.3f}.")
worksheet.key.note(z, r"$\delta = \partial L / \partial h \cdot h(1 - h)$")

# %% worksheet-marking: Marking finds the first slip
# This student forgot the slope of the sigmoid, and then carried on correctly. That is one mistake,
# though it spoils three answers.
miss = g.data - t.data
answers = {"z": z.data, "h": h.data, "g": g.data, "L": miss**2}
answers |= {"dL/dg": 2 * miss, "dL/dt": -2 * miss}
answers |= {"dL/dv": 2 * miss * h.data, "dL/dh": 2 * miss * v.data}
answers["dL/dz"] = answers["dL/dh"]  # The factor h(1 − h) is missing.
answers |= {"dL/dw": answers["dL/dz"] * x.data, "dL/dx": answers["dL/dz"] * w.data}
grade = worksheet.grade({name: round(number, 3) for name, number in answers.items()}, decimals=3)
print(grade)
