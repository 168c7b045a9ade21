"""Using matplotlib without the user's settings, and from one thread at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from threading import RLock

import matplotlib

# matplotlib keeps one set of settings and one maths parser for all threads.
_LOCK = RLock()
# The groups of settings that typesetting and painting read. Other threads keep the rest.
_FOR_TEXT = ("font", "mathtext", "text")
_FOR_PAINT = ("agg", "figure", "hatch", "image", "patch", "path", "pdf", "savefig")
_DEFAULTS = {
    key: matplotlib.rcParamsDefault[key]
    for key in matplotlib.rcParamsDefault
    if key.split(".")[0] in (*_FOR_TEXT, *_FOR_PAINT)
}


@contextmanager
def default_settings() -> Iterator[None]:
    """Typeset or paint with matplotlib's own settings. The user's come back afterwards."""
    with _LOCK:
        changed = {key: x for key, x in _DEFAULTS.items() if matplotlib.rcParams[key] != x}
        with matplotlib.rc_context(changed) if changed else nullcontext():
            yield
