"""`import chalkgrad` beside `import numpy`, each in a new process."""

import os
import subprocess
import sys

from harness import OURS, heading, race, report


def importing(statement):
    with_bytecode = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # as an installed package has
    command = [sys.executable, "-P", "-c", statement]
    return lambda: subprocess.run(command, env=with_bytecode, check=True)


def main():
    heading("Start-up, with the interpreter's own")
    for statement in ("import chalkgrad", "from chalkgrad import nn"):
        works = {OURS: importing(statement), "`import numpy`": importing("import numpy")}
        report(f"`{statement}`", race(works, rounds=15), 1 / 1.5)


if __name__ == "__main__":
    main()
