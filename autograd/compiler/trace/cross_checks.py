"""Check a recording against further runs of the function, and refuse what differs.

Nothing here predicts from the code whether a change matters. It runs the function and looks.
"""

from collections.abc import Callable, Sequence
from typing import Any

from chalkgrad.autograd.compiler.errors import CompileError
from chalkgrad.autograd.compiler.guards.side_effects import carries_state
from chalkgrad.autograd.compiler.trace.arguments import Level
from chalkgrad.autograd.compiler.trace.fingerprint import are_close
from chalkgrad.autograd.compiler.trace.recording import Recording
from chalkgrad.autograd.compiler.trace.training import Optimizer
from chalkgrad.autograd.node import Node


def record(
    function: Callable[..., Any], optimizer: Optimizer | None, args: Sequence[Any], level: Level
) -> Recording:
    """A recording that holds for later calls too. Only the first run's side effects are kept."""

    def run_again(level: Level, optimizer: Optimizer | None) -> Recording:
        again = Recording(function, optimizer, args, level)
        again.side_effects.undo()
        return again

    recording = first = Recording(function, optimizer, args, level)
    try:
        if first.side_effects:  # The next call will find other variables than this one did.
            recording = run_again(level, optimizer)
            if not _agree(first, recording) or _reads_what_was_left(recording, first):
                raise carries_state(first.side_effects.first_path)
        if recording.side_effects:  # Some go on changing, so nothing may depend on them.
            _check_with_hidden_variables(recording, lambda: run_again(level, optimizer))
        if any(not isinstance(x, Node) for x in recording.arguments.originals):
            plain = run_again(Level.NODES, None)
            if not _agree(recording, plain):  # as when it asks isinstance(x, float)
                raise TypeError("the function tells a stand-in from a plain number or array")
            recording.are_plain = plain.are_plain
    except BaseException:
        first.side_effects.undo()
        raise
    return recording


def _agree(a: Recording, b: Recording) -> bool:
    dtypes = [[getattr(x, "dtype", None) for x in run.numbers] for run in (a, b)]
    same_results = dtypes[0] == dtypes[1] and are_close(a.numbers, b.numbers)
    return same_results and a.recorder.fingerprint.matches(b.recorder.fingerprint)


def _reads_what_was_left(second: Recording, first: Recording) -> bool:
    """Whether the second run took in a node that the first made from its own call's numbers."""
    buffers = {id(buffer.tensor) for buffer in second.buffers}
    return any(
        node.serial > first.recorder.start
        and (first.recorder.has_seen(node) or id(node) in buffers)
        for node in second.outside.values()
    )


def _check_with_hidden_variables(recording: Recording, run_again: Callable[[], Recording]) -> None:
    effects = recording.side_effects
    try:
        with effects.hidden():
            blind = run_again()
    except CompileError:
        raise
    except Exception:  # It ran before, so it has tried to compute with something hidden.
        raise carries_state(effects.first_path) from None
    hidden = {variable.identity for variable in effects.set}
    sets_others = any(variable.identity not in hidden for variable in blind.side_effects.set)
    if sets_others or blind.side_effects.grown or not _agree(recording, blind):
        raise carries_state(effects.first_path)
