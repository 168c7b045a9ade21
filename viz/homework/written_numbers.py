"""Read numbers as a student writes them: −0.25, 1/4, 1e-3, 0,25 or [1, 2; 3, 4]."""

import math
import re
import unicodedata
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array, Node, Shape

_DECIMAL = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?"
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2},\d{3}(?!\d)")
_POWER_OF_TEN = re.compile(r"\s*[×x*·]\s*10(?:\^|\*\*)[({]?([+-]?\d+)[)}]?")
_SUPERSCRIPT = re.compile("[⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_LONGEST_TEXT, _DEEPEST = 10_000, 8


class UnreadableError(ValueError):
    """An answer is not a number. Its message is for the student."""


def read(answer: Any, shape: Shape) -> Array:
    """The numbers in an answer. They take this shape where only the way of writing differs."""
    if isinstance(answer, str) and (math.prod(shape) > 1 or "[" in answer):
        answer = _rows(answer, math.prod(shape))
    entries = _entries(answer)
    try:
        array = np.array(entries, float)
    except ValueError:
        raise UnreadableError("Its rows have different lengths.") from None
    # A vector may be written as a row or as a column, and a column as a plain list.
    is_vector = min(array.ndim, len(shape)) <= 1
    fits = is_vector and array.squeeze().shape == tuple(size for size in shape if size != 1)
    return array.reshape(shape) if fits else array


def _entries(answer: Any, depth: int = 0) -> Any:
    answer = answer.value if isinstance(answer, Node) else answer
    if isinstance(answer, np.ndarray | np.bool_):
        answer = (answer.astype(float) if answer.dtype == bool else answer).tolist()
    if isinstance(answer, list | tuple) and depth < _DEEPEST:
        return [_entries(entry, depth + 1) for entry in answer]
    if isinstance(answer, str):
        return _number(answer)
    if isinstance(answer, Real | Decimal) and not isinstance(answer, bool):
        try:
            return float(answer)
        except (OverflowError, ValueError):
            raise UnreadableError("It is too large to be read as a number.") from None
    raise UnreadableError(f"Expected a number, not {answer!r:.40}.")


def _tidied(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        raise UnreadableError("It is too long to be read as a number.")
    text = _SUPERSCRIPT.sub(r"^\g<0>", text)  # Otherwise 2² would become 22, and 1½ would be 11/2.
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞₀-₉])", "?", text)
    text = unicodedata.normalize("NFKC", text).lower().strip(" \t\r\n$=≈")
    text = re.sub(r"\s*[/⁄∕]\s*", "/", re.sub("[−–—‐]", "-", text)).replace("∞", "inf")
    return _POWER_OF_TEN.sub(r"e\1", text)


def _number(written: str) -> float:
    text = re.sub(r"^([+-])\s+", r"\1", _tidied(written))
    if re.fullmatch(r"[+-]?inf|nan", text):
        return float(text)
    if not re.fullmatch(rf"{_DECIMAL}(/{_DECIMAL})?", text):
        raise UnreadableError(f"{written!r:.40} is not a number such as −0.25, 1/4 or 1e-3.")
    if match := _THOUSANDS.search(text):
        point, whole = match[0].replace(",", "."), match[0].replace(",", "")
        raise UnreadableError(f"{match[0]} could mean {point} or {whole}; write one of those.")
    top, bottom, *_ = map(float, [*text.replace(",", ".").split("/"), "1"])
    if not bottom:
        raise UnreadableError(f"{written!r:.40} divides by zero.")
    return top / bottom


def _rows(written: str, size: int) -> list[list[str]]:
    """Commas part the entries, unless taking them as decimal commas gives the right count."""
    text = re.sub(r"[\])]\s*[,;]?\s*[\[(]", ";", _tidied(written))
    lines = [line.strip("[]() \t\r,") for line in re.split("[;\n]", text)]
    rows = [re.split(r",?\s+", line) for line in lines if line]
    if sum(map(len, rows)) != size:
        rows = [re.split(r"\s*,\s*|\s+", line) for line in lines if line]
    return rows
