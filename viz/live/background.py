"""Threads that end with the process, and that can still be had once the script has ended."""

import queue
import sys
import threading
from collections.abc import Callable

# These versions start no thread after a script's last line, when a tab may be yet to connect.
_RESERVE = 16 if (3, 12) <= sys.version_info < (3, 12, 3) else 0


class Background:
    def __init__(self) -> None:
        self._waiting = queue.SimpleQueue[Callable[[], None]]()
        for _ in range(_RESERVE):
            threading.Thread(target=self._work, daemon=True).start()

    def run(self, job: Callable[[], object]) -> threading.Event:
        """Start the job. The event is set when it is done."""
        done = threading.Event()

        def whole_job() -> None:
            try:
                job()
            finally:
                done.set()

        try:
            threading.Thread(target=whole_job, daemon=True).start()
        except RuntimeError:
            if not _RESERVE:
                raise
            self._waiting.put(whole_job)
        return done

    def _work(self) -> None:
        while True:
            self._waiting.get()()
