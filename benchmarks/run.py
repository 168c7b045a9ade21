"""Run every benchmark, or those that are named, each in its own process on one thread."""

import os
import subprocess
import sys
from pathlib import Path

TOPICS = [
    "values",
    "tensors",
    "ops",
    "transforms",
    "networks",
    "training",
    "convolutions",
    "sequences",
    "gradient_checks",
    "compiled",
    "course_models",
    "scaling",
    "figures",
    "plots",
    "stepping",
    "exports",
    "playground",
    "startup",
]
ONE_THREAD = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(TOPICS):
        sys.exit(f"no benchmark is called {', '.join(unknown)}; choose from {', '.join(TOPICS)}")
    for topic in sys.argv[1:] or TOPICS:
        script = Path(__file__).with_name(f"{topic}.py")
        subprocess.run([sys.executable, script], env=os.environ | ONE_THREAD, check=True)
