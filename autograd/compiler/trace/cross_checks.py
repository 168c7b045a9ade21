"""Check a recording against further runs of the function, and refuse what differs.

Nothing here predicts from the code whether a change matters. It runs the function and looks.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.errors import CompileError, SetsUpState, carries_state
from chalkgrad.autograd.compiler.guards.hiding import hidden, replaced
from chalkgrad.autograd.compiler.trace.arguments import Level
from chalkgrad.autograd.compiler.trace.fingerprint import are_close
from chalkgrad.autograd.compiler.trace.recording import Buffer, Recording
from chalkgrad.autograd.compiler.trace.training import Optimizer
from chalkgrad.autograd.node import Node
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.transforms.trees import entries_of, map_tree


def record(
    function: Callable[..., Any], optimizer: Optimizer | None, args: Sequence[Any], level: Level
) -> Recording:
    """A recording that holds for later calls too. Only the first run's side effects are kept."""
    first = Recording(function, optimizer, args, level)
    if not (shared := first.shared_buffers()):
        return _checked(first, function, optimizer, args, level)
    first.side_effects.undo()
    # With a copy in each variable, the uses of one name can be told from those of the others.
    with replaced(shared, lambda variable: Tensor(variable.value.value)):
        return record(function, optimizer, args, level)


def _checked(
    first: Recording,
    function: Callable[..., Any],
    optimizer: Optimizer | None,
    args: Sequence[Any],
    level: Level,
) -> Recording:
    def run_again(level: Level, optimizer: Optimizer | None, args: Sequence[Any]) -> Recording:
        again = Recording(function, optimizer, args, level, first.recorder.start)
        again.side_effects.undo()
        return again

    recording, sets_up_state = first, False
    try:
        if first.side_effects:  # The next call will find other variables than this one did.
            recording = run_again(level, optimizer, args)
            sets_up_state = not _agree(first, recording) or _reads_what_was_left(recording, first)
            sets_up_state = sets_up_state or _leaves_second_name(first, recording)
            if sets_up_state and first.side_effects.cached:  # A cache's new entry can't be undone.
                raise carries_state(first.side_effects.first_path)
        if recording.side_effects:  # Some go on changing, so nothing may depend on them.
            _check_with_hidden_variables(recording, lambda: run_again(level, optimizer, args))
        if sets_up_state:  # Only this call differs, as when a hidden state starts as None.
            raise SetsUpState(first.side_effects.set)
        if any(not isinstance(x, Node) for x in recording.arguments.originals):
            _check_with_plain_arguments(recording, run_again, args, level)
    except BaseException:
        first.side_effects.undo()
        raise
    return recording


def _check_with_plain_arguments(
    recording: Recording, run_again: Callable[..., Recording], args: Sequence[Any], level: Level
) -> None:
    """The function must do the same with real numbers and arrays as with their stand-ins."""
    plain = run_again(Level.NODES, None, args)
    pairs = [(recording, plain)]
    if any(map(_is_zero, recording.arguments.originals)):  # At zero, most formulas agree.
        moved = map_tree(lambda x: x + 0.5 if _is_zero(x) else x, list(args))
        with suppress(Exception):  # The function may not be defined there.
            pairs += [(run_again(level, None, moved), run_again(Level.NODES, None, moved))]
    if not all(_agree(*pair) for pair in pairs):  # as when it asks isinstance(x, float)
        raise TypeError("the function tells a stand-in from a plain number or array")
    recording.are_plain = plain.are_plain


def _is_zero(x: Any) -> bool:
    return isinstance(x, float | np.ndarray) and np.result_type(x).kind == "f" and not np.any(x)


def _agree(a: Recording, b: Recording) -> bool:
    """Whether two runs did the same work, and gave the same results and buffers."""
    ours, theirs = _buffers_by_place(a), _buffers_by_place(b)
    # A cache may be a buffer in one run only, as it holds a tensor in one and None in the other.
    in_one_run = [(ours | theirs)[key] for key in ours.keys() ^ theirs.keys()]
    if any(not buffer.variable for buffer in in_one_run):
        return False
    both = [key for key in ours if key in theirs]
    return (
        _dtypes(a) == _dtypes(b)
        and are_close(a.numbers, b.numbers)
        and are_close([ours[key].numbers for key in both], [theirs[key].numbers for key in both])
        and a.recorder.fingerprint.matches(b.recorder.fingerprint)
    )


def _buffers_by_place(run: Recording) -> dict[object, Buffer]:
    """Each buffer by its variable, or by its tensor if that is written in place."""
    return {x.variable.identity if x.variable else id(x.tensor): x for x in run.buffers}


def _dtypes(run: Recording) -> list[object]:
    return [getattr(x, "dtype", None) for x in run.numbers]


def _reads_what_was_left(second: Recording, first: Recording) -> bool:
    """Whether the second run took in a node that the first made from its own call's numbers."""
    buffers = {id(buffer.tensor) for buffer in second.buffers}
    return any(
        node.serial > first.recorder.start
        and (first.recorder.has_seen(node) or id(node) in buffers)
        for node in second.outside.values()
    )


def _leaves_second_name(first: Recording, second: Recording) -> bool:
    """Whether only the first run gave an outside tensor another name, as `h = h or start` does.

    The second run then can't tell which of the two names the function uses.
    """
    again = {variable.identity for variable in second.side_effects.set}
    once = [x.read() for x in first.side_effects.set if x.identity not in again]
    return any(isinstance(x, Tensor) and first.could_reach(x) for x in entries_of(once))


def _check_with_hidden_variables(recording: Recording, run_again: Callable[[], Recording]) -> None:
    """The function must do the same when it can't read the variables that it writes."""
    effects = recording.side_effects
    try:
        with hidden(effects.written()):
            blind = run_again()
    except CompileError:
        raise
    except Exception:  # It ran before, so it has tried to compute with something hidden.
        raise carries_state(effects.first_path) from None
    known = {variable.identity for variable in effects.set}
    sets_others = any(variable.identity not in known for variable in blind.side_effects.set)
    if sets_others or blind.side_effects.grown or not _agree(recording, blind):
        raise carries_state(effects.first_path)
