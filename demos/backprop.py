"""Five worked examples, one step at a time.

The functions and their inputs are those of Stanford's CS231n, Christopher Olah, Baydin et al.
and Andrej Karpathy.
"""

import chalkgrad as cg
from chalkgrad import Value

# %% backprop-gates: Adding and multiplying: (x + y)z
# A sum hands its gradient on unchanged. A product scales it by the other input.
# Example from CS231n.
x, y, z = Value(-2.0), Value(5.0), Value(-4.0)
q = x + y
f = q * z
f.backward()
cg.Stepper(f)

# %% backprop-paths: Two paths from one input: (a + b)(b + 1)
# b reaches e through both c and d. Each path brings back a share, and they add up.
# Example from Christopher Olah.
a, b = Value(2.0), Value(1.0)
c = a + b
d = b + 1
e = c * d
e.backward()
cg.Stepper(e)

# %% backprop-trace: Any function with a known slope: ln x₁ + x₁x₂ − sin x₂
# Each gate needs only its own derivative, at the numbers that it saw going forward.
# Example from Baydin et al.
x1, x2 = Value(2.0), Value(5.0)
y = cg.log(x1) + x1 * x2 - cg.sin(x2)
y.backward()
cg.Stepper(y, digits=4)

# %% backprop-sigmoid: A sigmoid neuron: σ(w₀x₀ + w₁x₁ + w₂)
# The sigmoid's slope is g(1 − g), and each weight gets that slope times its input.
# Example from CS231n.
w0, w1, w2 = Value(2.0), Value(-3.0), Value(-3.0)
x0, x1 = Value(-1.0), Value(-2.0)
z = w0 * x0 + w1 * x1 + w2
g = cg.sigmoid(z)
g.backward()
cg.Stepper(g)

# %% backprop-tanh: A tanh neuron: tanh(x₁w₁ + x₂w₂ + b)
# The input x₂ is 0, so w₂ has no effect on this example, and its gradient is 0.
# Example from Andrej Karpathy.
x1, x2 = Value(2.0), Value(0.0)
w1, w2, b = Value(-3.0), Value(1.0), Value(6.8813735870195432)
z = x1 * w1 + x2 * w2 + b
o = cg.tanh(z)
o.backward()
cg.Stepper(o)
