"""Recurrent networks, and backpropagation through time.

The plain cell is Elman's (1990). Hochreiter (1991) and Bengio, Simard and Frasconi (1994) showed
why its gradient fades. Gates come from Hochreiter and Schmidhuber's LSTM (1997), and the GRU is
from Cho et al. (2014).
"""

import numpy as np

import chalkgrad as cg
from chalkgrad import Tensor, Value, nn, plot
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% rnn-cell: A cell mixes the past with the present
# The state h is all that the network remembers. A step weighs the old state by w and the new input
# by u, and squashes their sum into the next state.
w, u = Value(0.8), Value(0.5)
h0, x1 = Value(0.5), Value(1.0)
h1 = cg.tanh(w * h0 + u * x1)
cg.draw(h1, grads=False)

# %% rnn-unrolled: Unrolled, it is a deep network with shared weights
# To read a sequence, run the same cell again and again. With vectors for h and x, the weights are
# matrices, and their number doesn't depend on the sequence's length.
cell, h = nn.RNNCell(3, 8), cg.zeros(1, 8)
for x in cg.randn(4, 1, 3):
    h = cell(x, h)
cg.draw(h, view="blocks")

# %% rnn-backward: Backpropagation through time
# It is ordinary backpropagation, on the unrolled graph. Here are three steps of our cell, and a
# loss on the last state. Watch the gradient of w collect one share from each step.
x2, x3 = Value(-1.0), Value(0.5)
h2 = cg.tanh(w * h1 + u * x2)
h3 = cg.tanh(w * h2 + u * x3)
L = (h3 - 1) ** 2
cg.Stepper(L, wrt=w, by="named")


# %% rnn-shares: A shared weight's gradient is a sum over the steps
# Give each step its own copy of w, and each copy gets that step's share. The shares add up to the
# gradient of the shared w, and a finite difference agrees.
def loss_with(weights: list[Value]) -> Value:
    h = h0
    for w_t, x in zip(weights, (x1, x2, x3), strict=True):
        h = cg.tanh(w_t * h + u * x)
    return (h - 1) ** 2


L.backward()
copies = [Value(w.data) for _ in range(3)]
loss_with(copies).backward()
rows = {f"the share of step {t}": copy.grad for t, copy in enumerate(copies, 1)}
rows["their sum"] = sum(rows.values())
rows["backward(), with one $w$"] = w.grad
rows["finite difference"] = (loss_with([w + 1e-6] * 3) - loss_with([w - 1e-6] * 3)).data / 2e-6
print(f"The shares add up to {rows['their sum']:.4f}, and backward() gives {w.grad:.4f}.")
plot.table(list(rows.items()), header=["", r"$\partial L / \partial w$"], decimals=4)

# %% rnn-fading: The gradient fades with distance
# Each step back multiplies the gradient by tanh's slope and by the recurrent weights W. So it
# shrinks exponentially, or explodes if W is large. The loss is at the last step, on the right.
noise = cg.randn(40, 16, 2)
losses = {}
for gain in (0.5, 1, 4):
    rnn = nn.RNN(2, 32)
    W = rnn.get_parameter("weight_hh_l0")
    nn.init.orthogonal_(W, gain)  # W multiplies every length by the gain.
    losses[f"$W$ stretches by {gain}"] = rnn(noise)[0][-1].sum()
plot.gradient_flow(losses)


# %% rnn-gate: A gate gives the gradient a way back
# A GRU's new state is z·h + (1 − z)·n: a learned gate z blends the old state h with a candidate n.
# A positive bias starts z near 1, so the state and its gradient pass almost unchanged.
def gru(bias: float) -> nn.GRU:
    layer = nn.GRU(2, 16)
    biases = layer.get_parameter("bias_hh_l0")
    nn.init.constant_(biases[16:32], bias)  # The entries are in the order r, z, n.
    return layer


layers = {"plain": nn.RNN(2, 16), "GRU, bias 0": gru(0), "GRU, bias 3": gru(3)}
plot.gradient_flow({name: layer(noise)[0][-1].sum() for name, layer in layers.items()})


# %% rnn-task: A test of memory
# Forty random signs come in, one at a time. A second input marks one of the first ten, outlined
# here. After the last step, the network must give the marked sign.
def sequences(n: int) -> tuple[Tensor, Tensor]:
    """Inputs of shape (steps, n, 2), and whether each marked sign is +1."""
    bits, marked = cg.randint(0, 2, (40, n)), cg.randint(0, 10, (n,))
    inputs = cg.stack([2 * bits - 1, F.one_hot(marked, 40).T], -1)
    return inputs.double(), bits[marked, cg.arange(n)]


X_test, y_test = sequences(200)
signs, marks = X_test[:, :12, 0].T, X_test[:, :12, 1].T
plot.matrix(signs, highlight=marks == 1, limits=(-3, 3), xlabel="time step", ylabel="sequence")

# %% rnn-training: Only the cell that lets the gradient through learns it
# All three get the same batches, and their gradients are clipped in case they explode. In so short
# a run, having a gate is not enough: it has to start near 1.
batches = [sequences(32) for _ in range(90)]
curves, beliefs = {}, {}
for name, layer in layers.items():
    head, history = nn.Linear(16, 1), []
    parameters = [*layer.parameters(), *head.parameters()]
    optimizer = cg.optim.Adam(parameters, lr=0.03)
    for X, y in batches:
        states, _ = layer(X)
        loss = F.binary_cross_entropy_with_logits(head(states[-1])[:, 0], y)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 1)
        optimizer.step()
        history.append(loss.item())
    curves[name], beliefs[name] = history, cg.sigmoid(head(layer(X_test)[0])).data[..., 0]
accuracy = {name: np.mean((p[-1] > 0.5) == y_test.data) for name, p in beliefs.items()}
print("Right on new sequences:", "; ".join(f"{name}: {a:.0%}" for name, a in accuracy.items()))
plot.curves(curves, xlabel="batch", ylabel="loss")

# %% rnn-memory: Watch it remember
# Ask for the answer after every step, on ten test sequences. The GRU takes in the marked sign, and
# keeps it through all the others. The plain cell can only guess.
steps, panels = np.arange(1, 41), []
for name in ("plain", "GRU, bias 3"):
    minus, plus = (beliefs[name][:, y_test.data == label][:, :5] for label in (0, 1))
    lines = {"marked −1": (steps, minus), "marked +1": (steps, plus)}
    panels.append(plot.curves(lines, title=name, xlabel="time step", ylabel="probability of +1"))
plot.panels(panels, share=True)
