"""Time and memory at ten times the size, and memory over 100,000 training steps."""

import gc
import random
import statistics
import time
import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
from course_models_tasks import compiled_step, named
from harness import duration, race

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F

STEPS = 100_000


def numbers(*shape):
    return np.random.default_rng(0).normal(size=shape)


def value_chain(n):
    x = Value(1.0)
    return lambda: sum(x * i for i in range(n)).backward()


def loop_over_rows(n):
    X = cg.tensor(numbers(n, 8), requires_grad=True)
    return lambda: sum(cg.tanh(row).sum() for row in X).backward()


def tensor_step(examples, compiled=False):
    X, y = cg.datasets.moons(examples, seed=0)
    model = nn.Sequential(nn.Linear(2, 16), nn.ReLU(), nn.Linear(16, 2))
    return training_step(model, lambda: F.cross_entropy(model(X), y), compiled)


def scalar_step(examples):
    X, y = (data.tolist() for data in cg.datasets.moons(examples, seed=0))
    model = nn.MLP(2, [2, 1])
    return training_step(model, lambda: F.mse_loss([model(x) for x in X], y))


def training_step(model, loss, compiled=False):
    optimizer = cg.optim.Adam(model.parameters())

    def step():
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    return cg.compile(loss, optimizer) if compiled else step


def course_step(words, n):
    """A compiled step of a course model, whose data has `n` examples or time steps."""
    task = named(words)
    return partial(*compiled_step(cg, replace(task, shape=(n, *task.shape[1:]))))


def jacobian_rows(n):
    A, x = numbers(n, 10), numbers(10)
    return lambda: cg.jacobian(lambda x: cg.tanh(A @ x))(x)


def jvp_inputs(n):
    x = numbers(n)
    return lambda: cg.jvp(cg.softmax, (x,), (x,))


def stepper_to_the_end(n):
    x = Value(1.0)
    total = sum(x * i for i in range(n))
    return lambda: str(cg.Stepper(total).goto(-1))


GROWING = {
    "terms in a sum of Values": (value_chain, 5_000),
    "rows in a loop over a Tensor": (loop_over_rows, 500),
    "examples in a scalar training step": (scalar_step, 100),
    "examples in a Tensor training step": (tensor_step, 1_000),
    "the same, compiled": (lambda n: tensor_step(n, compiled=True), 1_000),
    "images in a compiled CNN step": (partial(course_step, "large CNN"), 64),
    "sequences in a compiled transformer step": (partial(course_step, "large transformer"), 16),
    "time steps in a compiled LSTM step": (partial(course_step, "LSTM"), 16),
    "rows of a Jacobian": (jacobian_rows, 100),
    "inputs to a `jvp`": (jvp_inputs, 10_000),
    "terms in a stepper, to its last step": (stepper_to_the_end, 500),
}
LASTING = {
    "Values": lambda: scalar_step(2),
    "Tensors": lambda: tensor_step(20),
    "compiled": lambda: tensor_step(20, compiled=True),
}


def peak_memory(make, size):
    tracemalloc.start()
    make(size)()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def time_to_first_step(words, n):
    start = time.perf_counter()
    course_step(words, n)()
    return time.perf_counter() - start


def growth(step):
    """The bytes that the steps leave behind, with the cycle collector off."""
    step()
    gc.disable()
    tracemalloc.start()
    for _ in range(1000):
        step()
    before = tracemalloc.get_traced_memory()[0]
    for _ in range(STEPS):
        step()
    after = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    gc.enable()
    return after - before


def main():
    random.seed(0)
    cg.manual_seed(0)
    print("\n### At ten times the size\n\n| size | from | time | peak memory |")
    print("| --- | --- | --- | --- |")
    for name, (make, size) in GROWING.items():
        usual, large = race({"usual": make(size), "large": make(10 * size)}, rounds=5).values()
        memory = peak_memory(make, 10 * size) / peak_memory(make, size)
        print(f"| {name} | {size:,} | {large / usual:.1f}× | {memory:.1f}× |", flush=True)
    print("\n### From a new compiled LSTM to the end of its first step\n")
    print("| time steps | time | against the first row |\n| --- | --- | --- |")
    # Each model has a length of its own, so that none finds its program ready.
    times = {
        n: statistics.median(time_to_first_step("LSTM", n + extra) for extra in (-1, 1, 2))
        for n in (16, 160)
    }
    for n, took in times.items():
        print(f"| about {n} | {duration(took)} | {took / times[16]:.1f}× |", flush=True)
    print(f"\n### Memory over {STEPS:,} training steps\n\n| model | bytes gained |\n| --- | --- |")
    for name, make in LASTING.items():
        print(f"| {name} | {growth(make()):,} |", flush=True)


if __name__ == "__main__":
    main()
