"""Time contenders in turns within one run, and print how they compare."""

import gc
import statistics
import time
from collections.abc import Callable, Mapping

Work = Callable[[], object]
OURS = "chalkgrad"


def race(
    contenders: Mapping[str, Work], seconds: float = 0.08, rounds: int = 7
) -> dict[str, float]:
    """Seconds per call for each contender: the median of rounds that take turns.

    Each round ends with a collection, so that whoever leaves cyclic garbage pays for it.
    """
    gc.collect()
    gc.freeze()  # Objects of the peers' imports are nobody's work, but would slow each collection.
    try:
        calls = {name: _calls_that_fill(work, seconds) for name, work in contenders.items()}
        times: dict[str, list[float]] = {name: [] for name in contenders}
        for _ in range(rounds):
            for name, work in contenders.items():
                times[name].append(_time(work, calls[name]))
    finally:
        gc.unfreeze()
    return {name: statistics.median(samples) for name, samples in times.items()}


def _time(work: Work, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        work()
    gc.collect()
    return (time.perf_counter() - start) / calls


def _calls_that_fill(work: Work, seconds: float) -> int:
    _time(work, 1)  # The first call may import or compile.
    calls = 1
    while (took := _time(work, calls)) * calls < seconds / 8:
        calls *= 4
    return max(1, round(seconds / took))


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def heading(title: str) -> None:
    print(f"\n### {title}\n\n| work | chalkgrad | peers (how many times as long) | target |")
    print("| --- | --- | --- | --- |", flush=True)


def report(
    work: str, times: Mapping[str, float], target: float | Mapping[str, float] | None = None
) -> float:
    """Print one row, and return the ratio to the fastest peer.

    `target` is the ratio to reach against the fastest peer, or against each peer that it names.
    """
    ratios = {name: took / times[OURS] for name, took in times.items() if name != OURS}
    peers = ", ".join(f"{name} {ratio:.2f}×" for name, ratio in ratios.items())
    if isinstance(target, Mapping):
        verdict = ", ".join(_verdict(ratios[name], goal) for name, goal in target.items())
    else:
        verdict = "" if target is None else _verdict(min(ratios.values()), target)
    print(f"| {work} | {duration(times[OURS])} | {peers} | {verdict} |", flush=True)
    return min(ratios.values())


def report_time(work: str, seconds: float, limit: float | None = None) -> None:
    """Print one row for work that has no peer."""
    met = limit is not None and seconds <= limit
    verdict = "" if limit is None else f"{duration(limit)} {'met' if met else 'MISSED'}"
    print(f"| {work} | {duration(seconds)} | | {verdict} |", flush=True)


def _verdict(ratio: float, goal: float) -> str:
    return f"{goal:.2g}× {'met' if ratio >= goal else 'MISSED'}"
