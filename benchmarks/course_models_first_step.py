"""Take a new model to the end of its first step, and print the seconds that took after the imports.

`course_models.py` runs this in a new process, and sends the library, task and weights as a pickle.
"""

import pickle
import sys
import time

import course_models_tasks as tasks
from harness import OURS

if __name__ == "__main__":
    library, task, weights = pickle.load(sys.stdin.buffer)
    if library == OURS:
        import chalkgrad as cg
        from chalkgrad import compile, nn, optim  # noqa: F401  These load when first named.

        start = time.perf_counter()
        step, X, y = tasks.compiled_step(cg, task)
        loss = float(step(X, y))
    else:
        import course_models_jax as peer

        start = time.perf_counter()
        loss = float(peer.variant(task, weights, peer.ways(task)[0])())
    print(time.perf_counter() - start, loss)
