"""What a module is called in an architecture diagram."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal, NamedTuple

Kind = Literal[
    "block",  # anything else, such as a module that is made of other modules
    "linear",
    "convolution",
    "pooling",
    "normalization",
    "attention",
    "recurrent",
    "embedding",
    "activation",
    "dropout",
    "reshape",
    "loss",
]

_is_diagram_run = ContextVar("is_diagram_run", default=False)


class BlockLabel(NamedTuple):
    """The words in a module's box, and the kind of layer, which gives the box its colour."""

    text: str
    kind: Kind = "block"


class Unrolling(NamedTuple):
    """What a diagram must know to draw a recurrent layer step by step."""

    text: str  # in the box of one step
    states: tuple[str, ...]  # the letters of what one step hands to the next
    weights: list[list[list[Any]]]  # W_ih, W_hh and the biases, by layer and then by direction
    dropout: float  # between layers


def window_text(name: str, size: int | Sequence[int], axes: int) -> str:
    """A layer that slides a window, as in "5×5 conv", or along one axis "5-wide conv"."""
    sizes = [*size] if isinstance(size, Sequence) else [size]
    sizes *= axes // len(sizes)
    return f"{'×'.join(map(str, sizes))}{'-wide' if axes == 1 else ''} {name}"


def setting_text(name: str, setting: int | Sequence[int], usual: int | Sequence[int] = 1) -> str:
    """A further line such as "stride 2", or nothing if the setting is the usual one."""

    def written(given: int | Sequence[int]) -> str:
        sizes = [*given] if isinstance(given, Sequence) else [given]
        return "×".join(map(str, sizes if len(set(sizes)) > 1 else sizes[:1]))

    return "" if written(setting) == written(usual) else f"\n{name} {written(setting)}"


@contextmanager
def diagram_run() -> Iterator[None]:
    """In here, dropout records a copy of its input, so that a diagram can show where it acts."""
    token = _is_diagram_run.set(True)
    try:
        yield
    finally:
        _is_diagram_run.reset(token)


def is_diagram_run() -> bool:
    return _is_diagram_run.get()
