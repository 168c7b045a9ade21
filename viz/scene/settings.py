"""Using matplotlib without the user's settings, and from one thread at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from threading import RLock

import matplotlib

# matplotlib keeps one set of settings and one maths parser for all threads.
_LOCK = RLock()
_NOT_ABOUT_LOOKS = ("backend", "backend_fallback", "interactive")
_DEFAULTS = {
    key: matplotlib.rcParamsDefault[key]
    for key in matplotlib.rcParamsDefault
    if key not in _NOT_ABOUT_LOOKS
}


@contextmanager
def default_settings() -> Iterator[None]:
    """Give this thread matplotlib as it was installed. The user's settings come back afterwards."""
    with _LOCK:
        changed = {key: x for key, x in _DEFAULTS.items() if matplotlib.rcParams[key] != x}
        with matplotlib.rc_context(changed) if changed else nullcontext():
            yield
