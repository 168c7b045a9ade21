"""How fairly worksheets are marked, for simulated students on random graphs.

Run as ``python benchmarks/marking.py [graphs]``.
"""

import random
import sys
import time
from collections import Counter
from pathlib import Path

import chalkgrad as cg

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
from students import Exercise, habits


def main(graphs=300):
    hits, totals = Counter(), Counter()

    def count(what, happened):
        hits[what] += bool(happened)
        totals[what] += 1

    start = time.perf_counter()
    for seed in range(graphs):
        for by, named in (("op", 1.0), ("named", 0.5)):
            exercise, rng = Exercise(seed, 6 + seed % 7, named), random.Random(seed)
            sheet = cg.trace_table(exercise.root, by=by, blanks=True)
            key = exercise.worked(lambda x: x)
            for habit, keep in habits(seed).items():
                answers = exercise.worked(keep)
                marks = sheet.grade(answers, 3).marks
                is_failed = any(not mark and mark.status != "missing" for mark in marks)
                count(f"{by}: {habit}, and loses a mark", is_failed)
                is_off = any(abs(answers[name] - key[name]) > 0.0011 for name in key)
                count(f"{by}: {habit}, and is over a unit from the key", is_off)
            name = rng.choice(list(key))
            for units in (3, 10):
                grade = sheet.grade(key | {name: key[name] + units / 1000}, 3)
                count(
                    f"{by}: one answer {units} units off is caught", grade.first_mistake is not None
                )
            slip, keep = rng.choice(list(exercise.slips())), habits(seed)["rounds every step"]
            answers, honest = exercise.worked(keep, slip), exercise.worked(keep)
            if max(abs(answers[name] - honest[name]) for name in key) > 0.02:
                grade = sheet.grade(answers, 3)
                first = grade.first_mistake
                count(
                    f"{by}: a slip is among those found",
                    first is not None and slip[2] in first.slips,
                )
                count(
                    f"{by}: a slip is among the two printed",
                    first is not None and slip[2] in first.slips[:2],
                )
                count(
                    f"{by}: a slip counts as one mistake",
                    sum(x.status == "wrong" for x in grade.marks) == 1,
                )
            wild = sheet.grade(key | {name: round(key[name] + rng.uniform(0.05, 2), 3)}, 3)
            first = wild.first_mistake
            count(f"{by}: a random number is given a slip", first is not None and first.slips)
    for what in sorted(totals):
        print(f"{what:62} {hits[what]:4} of {totals[what]}")
    print(f"{time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
