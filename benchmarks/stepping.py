"""How long a lecturer waits: for the next frame, for the next line, and for the command line."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import count, islice

from figures import forget_typesetting, scalar_graph, tensor_graph
from harness import heading, race, report_time

import chalkgrad as cg
from chalkgrad import Value
from chalkgrad.nn import functional as F

FORMULA = ["c = a + b; d = b + 1; e = c * d", "a=2", "b=1"]


def timed(work):
    return race({"work": work}, rounds=3)["work"]


def time_frames(name, root, **options):
    """The first frame lays the graph out. Each later one is typeset for the first time."""

    def first():
        forget_typesetting()
        stepper = cg.Stepper(root, **options)
        return stepper, stepper.draw(0).svg

    report_time(f"the first frame of {name}", timed(first))
    rounds = []
    for _ in range(3):
        stepper, times = first()[0], []
        for index in range(1, len(stepper), len(stepper) // 400 + 1):
            start = time.perf_counter()
            _ = stepper.draw(index).svg
            times.append(time.perf_counter() - start)
        rounds.append(max(times))
    report_time(f"the slowest next frame of {name}", sorted(rounds)[1], 0.1)


def time_explore(examples):
    """Python's share of a drag. The browser needs the rest of a thirtieth of a second."""

    def loss(w, b):
        return sum((w * x + b - 1) ** 2 for x in range(2, 2 + examples))

    def opened():
        forget_typesetting()
        page = cg.explore(loss, w=0.5, b=-1)
        page.opening({})
        return page

    name, page = f"explore with {2 + 5 * examples} nodes", opened()
    report_time(f"opening {name}", timed(opened))
    moves = ({"values": {"w": i / 97}} for i in count())
    report_time(f"a frame of {name}", timed(lambda: page.answer(next(moves))), 1 / 30)


def time_text(size):
    root = x = Value(0.5)
    for _ in range(size // 2):
        root = cg.sin(root * x)
    name = f"{size:,} nodes"
    report_time(f"the first step in text, {name}", timed(lambda: str(cg.Stepper(root).next())))
    report_time(f"a jump to the last step, {name}", timed(lambda: str(cg.Stepper(root).goto(-1))))
    stepper = cg.Stepper(root)
    backward = list(islice(stepper, size, size + 200))
    each = timed(lambda: [str(stepper[step.index]) for step in backward]) / len(backward)
    report_time(f"the next backward step in text, {name}", each, 0.1)


def time_command(name, *arguments):
    with_bytecode = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # as an installed package has
    with tempfile.TemporaryDirectory() as folder:
        settings = {"cwd": folder, "env": with_bytecode, "capture_output": True, "check": True}
        report_time(name, timed(lambda: subprocess.run([sys.executable, *arguments], **settings)))


def main():
    heading("Stepping")
    time_frames("20 Values", scalar_graph(20))
    time_frames("20 tensors", tensor_graph(20))
    time_frames("100 Values, folded", scalar_graph(100))
    for side in (5, 28):
        X, K = cg.randn(side, side, requires_grad=True), cg.randn(3, 3, requires_grad=True)
        time_frames(f"a {side}×{side} convolution by entry", F.conv2d(X, K).sum(), by="entry")
    A = cg.randn(70, 70, requires_grad=True)
    time_frames("a 70×70 matrix product by entry", (A @ cg.randn(70, 70)).sum(), by="entry")
    time_frames("20 Values, by line, updated", scalar_graph(20), by="named", lr=0.1)
    loss = (cg.nn.MLP(2, [2, 1])([1, -2]) - 1) ** 2
    time_frames("a 2-2-1 network", loss, view="network", lr=0.1)
    time_explore(1)
    time_explore(5)
    for size in (10**4, 10**5):
        time_text(size)

    heading("The command line, in a new process")
    time_command("`import numpy`, for scale", "-c", "import numpy")
    time_command("`chalkgrad --version`", "-m", "chalkgrad", "--version")
    for command, *options in (
        ["step"],
        ["check"],
        ["draw", "-o", "e.svg"],
        ["step", "-o", "e.html"],
    ):
        name = f"`chalkgrad {' '.join([command, '…', *options])}`"
        time_command(name, "-m", "chalkgrad", command, *FORMULA, *options)


if __name__ == "__main__":
    main()
