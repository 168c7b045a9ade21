"""Random numbers in a recording: ours are drawn afresh in each replay, and others' are refused."""

import pickle
import random
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import get_ident
from types import FrameType
from typing import Any

import numpy as np

from chalkgrad.autograd import randomness
from chalkgrad.autograd.compiler.errors import is_users, refusal, where
from chalkgrad.autograd.node import Node

GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_WAY_OUT = (
    "Every replay would get the same numbers. Draw with cg.rand, cg.randn, cg.randint or"
    " cg.randperm, or draw outside the function and pass the numbers in as an argument"
)


@dataclass(slots=True)
class Draw:
    """One call of the library's generator, and the tensor that was made of its result."""

    method: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    result: Any
    place: str
    node: Node | None = None

    def again(self) -> Any:
        return getattr(randomness.generator(), self.method)(*self.args, **self.kwargs)


class Draws:
    """Stands in for the library's generator, and lists this thread's calls of it."""

    def __init__(self) -> None:
        self.made: list[Draw] = []
        self._generator, self._thread = randomness.generator(), get_ident()
        self._state = self._generator.bit_generator.state

    @property
    def nodes(self) -> set[Node]:
        return {draw.node for draw in self.made if draw.node is not None}

    def rewind(self) -> None:
        """Let the first replay draw what eager code would have drawn."""
        if self.made:
            self._generator.bit_generator.state = self._state

    def refuse_unless_repeatable(self) -> None:
        if vars(randomness)["_generator"] is not self:
            raise refusal("calls manual_seed", "Seed before calling the function")
        for draw in self.made:
            if draw.node is None:
                way_out = f"Make layers outside the function. {_WAY_OUT}"
                raise refusal("draws a plain array of random numbers", way_out, draw.place)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._generator, name)
        if get_ident() != self._thread or not callable(found):
            return found

        def draw(*args: Any, **kwargs: Any) -> Any:
            self.made.append(Draw(name, args, kwargs, found(*args, **kwargs), where()))
            return self.made[-1].result

        return draw


class OtherGenerators:
    """Notices any draw from `random`, `np.random` or a generator that the function can reach."""

    def __init__(self, generators: Sequence[Any]) -> None:
        self._all = [random, np.random, *generators]
        self._before = self._states()

    def _states(self) -> list[Any]:
        return [_state(generator) for generator in self._all]

    def _rewind(self) -> None:
        for generator, state in zip(self._all, self._before, strict=True):
            _set_state(generator, state)

    def refuse_if_used(self, run_again: Callable[[], object]) -> None:
        if self._states() == self._before:
            return
        # These generators are C code that leaves no trace, so go through it again line by line.
        self._rewind()
        places: list[str] = []
        found: list[str] = []

        def on_line(frame: FrameType, event: str, arg: object) -> Any:
            if found or not is_users(frame):
                return None
            if self._states() != self._before:
                found.extend(places[-1:])
            line = frame.f_back if event == "return" and frame.f_back else frame
            places.append(where([(line, line.f_lineno)]))
            return on_line

        tracer = sys.gettrace()
        sys.settrace(on_line)
        try:
            with suppress(Exception):
                run_again()
        finally:
            sys.settrace(tracer)
            self._rewind()
        raise refusal("draws from random or np.random", _WAY_OUT, "".join(found))


def _state(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return pickle.dumps(generator.bit_generator.state)  # as bytes, which == can compare
    if generator is random or isinstance(generator, random.Random):
        return generator.getstate()
    return pickle.dumps(generator.get_state(legacy=False))


def _set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = pickle.loads(state)
    elif generator is random or isinstance(generator, random.Random):
        generator.setstate(state)
    else:
        generator.set_state(pickle.loads(state))
