"""The function that `compile` returns: it finds a recording that fits each call, or makes one."""

from __future__ import annotations

import gc
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import update_wrapper
from threading import RLock
from time import perf_counter
from traceback import walk_tb
from types import MethodType
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from chalkgrad.autograd.compiler.errors import CompileError, SetsUpState, refusal, where
from chalkgrad.autograd.compiler.guards.variables import Variable
from chalkgrad.autograd.compiler.lowering.memory import SharedArrays
from chalkgrad.autograd.compiler.runtime.banks import Banks
from chalkgrad.autograd.compiler.runtime.replay import DOES_NOT_FIT, FAILED, Replay
from chalkgrad.autograd.compiler.trace.arguments import Keywords, Level
from chalkgrad.autograd.compiler.trace.cross_checks import record
from chalkgrad.autograd.compiler.trace.recording import call
from chalkgrad.autograd.compiler.trace.training import (
    Optimizer,
    finish_step,
    loss_in,
    refuse_own_methods,
    steps_of,
)
from chalkgrad.autograd.methods.shared import SharedMethods
from chalkgrad.autograd.mode import current_mode
from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.transforms.trees import entries_of, map_tree
from chalkgrad.autograd.transforms.variables import is_in_transform

_one_recording_at_a_time = RLock()  # A recording rewinds generators and the user's variables.
_MOST_RECORDINGS = 32
_PATIENCE = 10  # calls in a row that gain nothing from compiling, before we say so
_RUNS_EAGERLY = (
    "each had to run eagerly, since a result was inf or nan, a check failed, or a shape depends on"
    " the numbers. In place of x[mask], use cg.where(mask, x, 0)"
)
_SETS_UP_STATE = "each had to run eagerly, since it made a lazy layer or state that was missing"


@contextmanager
def _without_collections() -> Iterator[None]:
    """A recording keeps what it makes, so the cycle collector would search it all for nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Compiled:
    """A function that is recorded once and then replayed. Print it to see its program.

    recordings   how many times it has been recorded
    eager_calls  how many calls had to run eagerly, as one with a bad label or a nan loss does
    """

    def __init__(self, function: Callable[..., Any], optimizer: Optimizer | None) -> None:
        if optimizer:
            refuse_own_methods(optimizer)
        update_wrapper(self, function, updated=())
        self._function, self._optimizer = function, optimizer
        self._replays: list[Replay] = []  # the most recently used first
        self._shared = SharedArrays()
        self._banks: WeakValueDictionary[object, Banks] = WeakValueDictionary()
        self._level = Level.INTEGERS
        self._lowered_at = ""  # the line that needed a lower level
        self._unset: Sequence[Variable] = ()  # as they were before a call that set up state
        self._lock = RLock()  # A program has one set of buffers.
        self._misses = self.recordings = self.eager_calls = 0

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if kwargs:
            args = (*args, Keywords(kwargs))
        if current_mode().tracer or is_in_transform():  # The caller needs the graph.
            return self._eagerly(args)
        with self._lock:
            result = self._replays[0].run(args) if self._replays else DOES_NOT_FIT
            if result is DOES_NOT_FIT or result is FAILED:
                return self._the_long_way(args, result)
            self._misses = 0
            return result

    def repeat(self, steps: int, /, *args: Any, **kwargs: Any) -> Array:
        """Take this many training steps on the same arguments, and return their losses.

        It does what a loop of calls would do, but where it can it never returns to Python.
        """
        if not isinstance(steps, int | np.integer) or steps < 0:
            raise TypeError(
                f"repeat takes a whole number of steps first, as in step.repeat(1000, X, y), not"
                f" {steps!r:.40}"
            )
        if kwargs:
            args = (*args, Keywords(kwargs))
        losses, done, stretch = np.empty(steps), 0, 64
        while done < steps:
            output = self(*args)  # This finds the right recording.
            if self._replays and not self._replays[0].has_loss:
                raise TypeError(
                    "repeat takes training steps, so it needs cg.compile(loss_fn, optimizer), or a"
                    " function that calls the optimizer's step() and returns the loss"
                )
            losses[done] = entries_of(output)[0].item()
            done += 1
            part, start = losses[done : done + stretch], perf_counter()
            with self._lock:
                went_well = len(part) and self._replays and self._replays[0].repeat(args, part)
            done += len(part) if went_well else 0
            # Come back to Python often enough to notice Ctrl-C, and close in on a step that fails.
            is_quick = went_well and perf_counter() - start < 0.02
            stretch = 4 * stretch if is_quick else max(stretch // 2, 1)
        return losses

    def _the_long_way(self, args: Sequence[Any], result: Any) -> Any:
        if result is DOES_NOT_FIT:
            result = self._try_older(args)
        if result is DOES_NOT_FIT:
            if self._is_state_unset():  # It has been reset, and we know what recording would find.
                return self._set_up_state(args)
            try:
                replay = self._record(args)
            except SetsUpState as setup:
                self._unset, replay = setup.variables, None
            if replay is None:
                return self._set_up_state(args)
            if self._replays:
                self._miss(self._why_recorded_again)
            self._replays = [replay, *self._replays[: _MOST_RECORDINGS - 1]]
            result = self._replays[0].run(args)
        if result is DOES_NOT_FIT or result is FAILED:
            self.eager_calls += 1
            result = self._eagerly(args)
            self._miss(lambda: _RUNS_EAGERLY)
        return result

    def _is_state_unset(self) -> bool:
        return bool(self._unset) and not any(x.has_changed() for x in self._unset)

    def _set_up_state(self, args: Sequence[Any]) -> Any:
        self.eager_calls += 1
        result = self._eagerly(args)
        if self._is_state_unset():  # The function no longer sets it, so the next call can record.
            self._unset = ()
        self._miss(lambda: _SETS_UP_STATE)
        return result

    def _try_older(self, args: Sequence[Any]) -> Any:
        for i, replay in enumerate(self._replays[1:], start=1):
            result = replay.run(args)
            if result is not DOES_NOT_FIT:
                self._replays.insert(0, self._replays.pop(i))
                if result is not FAILED:
                    self._misses = 0
                return result
        return DOES_NOT_FIT

    def _eagerly(self, args: Sequence[Any]) -> Any:
        steps = steps_of(self._optimizer)
        output = call(self._function, args)
        if self._optimizer is None:
            return output
        if steps_of(self._optimizer) == steps:
            output = finish_step(self._optimizer, output)
        return map_tree(lambda x: x.detach() if isinstance(x, SharedMethods) else x, output)

    @_without_collections()
    def _record(self, args: Sequence[Any]) -> Replay:
        """Record with as many stand-ins as the function can work with. See `trace.arguments`."""
        has_plain = not all(isinstance(x, Node) for x in entries_of(list(args)))
        levels = [x for x in reversed(Level) if x <= self._level] if has_plain else [self._level]
        place = self._lowered_at
        for level in levels:
            try:
                with _one_recording_at_a_time:
                    recording = record(self._function, self._optimizer, args, level)
            except Exception as error:
                failure, place = error, where(reversed(list(walk_tb(error.__traceback__))))
            else:
                self._level, self._lowered_at = level, place
                self.recordings += 1
                return Replay(recording, self._shared, self._banks)
        if isinstance(failure, CompileError | SetsUpState):
            raise failure
        steps = steps_of(self._optimizer)
        output = call(self._function, args)  # If the function itself is at fault, this says how.
        if self._optimizer and steps_of(self._optimizer) == steps:
            loss_in(output)
        deed = f"runs eagerly but fails while it is recorded, with {failure!r}"
        raise refusal(deed, "Write that line with chalkgrad's ops", place) from failure

    def _why_recorded_again(self) -> str:
        if changed := self._replays[0].guards.broken():
            cause = f"{changed} keeps changing. Pass it in as a float, an array or a tensor"
        elif self._level is Level.NODES:
            cause = f"its arguments keep changing, and it needs their numbers{self._lowered_at}"
        else:
            cause = (
                "its arguments keep changing in shape or type, or one that is an integer or an"
                " object keeps changing. Pass that as a float or a tensor"
            )
        return f"it is recorded again for each, since {cause}"

    def _miss(self, why: Callable[[], str]) -> None:
        self._misses += 1
        if self._misses == _PATIENCE:
            message = f"compiling has slowed down the last {_PATIENCE} calls: {why()}"
            warnings.warn(message, stacklevel=4)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __repr__(self) -> str:
        name = getattr(self._function, "__name__", type(self._function).__name__)
        title = f"compiled {name}"
        title += f" with {type(self._optimizer).__name__}" if self._optimizer else ""
        if not self._replays:
            return f"<{title}: call it once to record it>"
        return f"<{title}: {len(self._replays[0].listing)} lines; print it to see them>"

    def __str__(self) -> str:
        """The program that the latest call ran."""
        return "\n".join(self._replays[0].listing) if self._replays else repr(self)
