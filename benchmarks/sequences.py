"""Eager training steps of normalisation, recurrent and attention layers, beside PyTorch's."""

import numpy as np
import torch
from course_models_tasks import COURSE
from harness import OURS, heading, race, report

import chalkgrad as cg


def course_row(words, target):
    (work,) = (name for name in COURSE if words in name)
    return work, COURSE[work].model, COURSE[work].shape, target


# The work, the layer, the shape of its input, and the target.
ROWS = [
    course_row("small transformer", 1.5),
    course_row("large transformer", 1),
    course_row("RNN", 1),
    course_row("GRU", 0.7),
    course_row("LSTM", 0.2),
    ("RNNCell: batch 16, width 32", lambda lib: lib.nn.RNNCell(32, 32), (16, 32), None),
    ("GRUCell: the same", lambda lib: lib.nn.GRUCell(32, 32), (16, 32), None),
    ("LSTMCell: the same", lambda lib: lib.nn.LSTMCell(32, 32), (16, 32), None),
    ("MultiheadAttention: 8×8×16", lambda lib: lib.nn.MultiheadAttention(16, 4), (8, 8, 16), None),
    ("BatchNorm1d: 32×64", lambda lib: lib.nn.BatchNorm1d(64), (32, 64), None),
    ("BatchNorm2d: 32×16×8×8", lambda lib: lib.nn.BatchNorm2d(16), (32, 16, 8, 8), None),
    ("GroupNorm: the same", lambda lib: lib.nn.GroupNorm(4, 16), (32, 16, 8, 8), None),
    ("LayerNorm: 16×32×64", lambda lib: lib.nn.LayerNorm(64), (16, 32, 64), None),
    ("RMSNorm: the same", lambda lib: lib.nn.RMSNorm(64), (16, 32, 64), None),
]


def training_step(library, layer, numbers):
    x, target = map(library.tensor, numbers)
    inputs = [x] * (3 if isinstance(layer, library.nn.MultiheadAttention) else 1)
    optimizer = library.optim.SGD(layer.parameters(), lr=0.01)

    def step():
        optimizer.zero_grad()
        output = layer(*inputs)
        loss = library.nn.functional.mse_loss(
            output[0] if type(output) is tuple else output, target
        )
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def contenders(make, shape):
    ours, theirs = make(cg).float(), make(torch)
    ours.load_state_dict(theirs.state_dict())
    numbers = np.random.default_rng(0).standard_normal((2, *shape), np.float32)
    steps = {
        OURS: training_step(cg, ours, numbers),
        "PyTorch": training_step(torch, theirs, numbers),
    }
    np.testing.assert_allclose(*[[step() for _ in range(3)] for step in steps.values()], rtol=1e-4)
    return steps


if __name__ == "__main__":
    torch.set_num_threads(1)
    heading("Sequence and normalisation layers: one eager step in float32")
    for work, make, shape, target in ROWS:
        report(work, race(contenders(make, shape)), target)
