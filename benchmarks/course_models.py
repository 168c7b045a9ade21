"""Compiled training steps of a course's models, beside jax.jit, torch.compile and eager PyTorch.

All run in float32 on one core. Each peer enters with the fastest of its variants.
"""

import os

from run import ONE_THREAD

os.environ.update(ONE_THREAD)  # The libraries read these as they load.

import argparse
import pickle
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import course_models_tasks as tasks
import numpy as np
from harness import OURS, duration, heading, race, report

import chalkgrad as cg

FIRST_STEPS = ["large CNN", "large transformer", "LSTM"]


def our_step(words):
    """Our step for the first row whose name holds these words, loading neither JAX nor PyTorch.

    It takes no arguments, and its `func` is the compiled function.
    """
    return partial(*tasks.compiled_step(cg, tasks.named(words)))


def start_of(task):
    """Our first weights, for the peers to start from."""
    return {key: np.array(w) for key, w in tasks.new_model(cg, task).state_dict().items()}


def peers(task, torch_compile):
    import course_models_jax
    import course_models_torch

    makers = {"jax.jit": course_models_jax.variants, "PyTorch": course_models_torch.eager_variants}
    if torch_compile:
        makers["torch.compile"] = course_models_torch.compiled_variants
    return {peer: make(task, start_of(task)) for peer, make in makers.items()}


def three_losses(step):
    return [step().item() for _ in range(3)]


def compare(name, options, target):
    task, ours = tasks.TASKS[name], our_step(name)
    expected, finalists = three_losses(ours), {OURS: ours}
    # Each library draws its own dropout masks, so those losses can only be near each other.
    # The others differ by the order of float32 sums, which is worth up to 3e-6 in JAX.
    tolerance = 0.02 if task.dropout else 1e-5
    for peer, variants in peers(task, not options.no_torch_compile).items():
        for way, step in variants.items():
            message = f"{name}: {peer} ({way})"
            np.testing.assert_allclose(three_losses(step), expected, tolerance, err_msg=message)
        times = race(variants, seconds=0.03, rounds=5)
        if options.variants:
            for way, took in times.items():
                print(f"    {peer} ({way}): {duration(took)}")
        fastest = min(times, key=times.get)
        finalists[f"{peer} ({fastest})"] = variants[fastest]
    report(name, race(finalists), target)
    assert ours.func.eager_calls == 0, f"{name}: some of our steps ran eagerly"


def first_step(library, task):
    """The seconds without the imports, the seconds of the whole process, and the loss."""
    command = [sys.executable, Path(__file__).with_name("course_models_first_step.py")]
    job = pickle.dumps((library, task, start_of(task)))
    start = time.perf_counter()
    done = subprocess.run(command, input=job, stdout=subprocess.PIPE, check=True)
    whole = time.perf_counter() - start
    seconds, loss = map(float, done.stdout.split())
    return seconds, whole, loss


def compare_first_steps(words):
    libraries, task = [OURS, "jax.jit"], tasks.named(words)
    rounds = [[first_step(library, task) for library in libraries] for _ in range(3)]
    alone, whole, losses = np.median(rounds, axis=0).T
    np.testing.assert_allclose(*losses, rtol=1e-5, err_msg=words)
    report(f"first step of the {words}", dict(zip(libraries, alone, strict=True)), 1)
    report("the same, as a whole process", dict(zip(libraries, whole, strict=True)), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the rows whose names hold one of these")
    parser.add_argument("--no-torch-compile", action="store_true", help="it is slow to compile")
    parser.add_argument("--variants", action="store_true", help="print every variant's time")
    options = parser.parse_args()

    def chosen(name):
        return not options.words or any(word in name for word in options.words)

    course, others = (list(filter(chosen, table)) for table in (tasks.COURSE, tasks.OTHERS))
    firsts = [words for words in FIRST_STEPS if chosen(f"first step of the {words}")]
    if not (course or others or firsts):
        parser.error("choose words from these rows:\n" + "\n".join([*tasks.TASKS, "first step"]))
    if hasattr(os, "sched_setaffinity"):  # XLA starts a thread for each core, whatever its flags.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    row = partial(compare, options=options, target=2)
    for title, names, run in [
        ("Models of a course: one compiled step in float32", course, row),
        ("Other sizes and kinds", others, row),
        ("From a new model to the end of its first step", firsts, compare_first_steps),
    ]:
        if names:
            heading(title)
        for name in names:
            run(name)


if __name__ == "__main__":
    main()
