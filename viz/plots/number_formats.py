"""Writing numbers that are to be compared, in a table or on bars."""

import math
from collections.abc import Sequence

from chalkgrad.viz.formula.terms import format_number


def check_precision(digits: int, decimals: int | None) -> None:
    if digits not in range(1, 18) or decimals not in (None, *range(18)):
        raise ValueError(f"digits is 1 to 17 and decimals 0 to 17, not {digits!r} and {decimals!r}")


def written_alike(values: Sequence[float], digits: int, decimals: int | None) -> list[str]:
    """Numbers to be compared, all with as many decimals as the largest needs for ``digits``."""
    check_precision(digits, decimals)
    if decimals is None:
        sizes = [abs(x) for x in values if x and math.isfinite(x)] or [1.0]
        most = max(0, digits - 1 - math.floor(math.log10(max(sizes))))
        if not 1e-3 <= max(sizes) < 1e6 or not round(min(sizes), most):  # or one would read as 0
            return [format_number(x, digits) for x in values]
        enough = (n for n in range(most) if all(round(x, n) == round(x, most) for x in sizes))
        decimals = next(enough, most)
    return [f"{x:z.{decimals}f}".replace("-", "−").replace("inf", "∞") for x in values]
