"""A real Python process, whose "browser" only notes the addresses that it is given."""

import io
import os
import signal
import sys
import time

import pexpect

OLAH = "a, b = cg.Value(2.0), cg.Value(1.0); c = a + b; d = b + 1; e = c * d; s = cg.Stepper(e)"
# A page that can't go on without Python.
LIVE = """
from chalkgrad.viz.live.picture import PicturePage
class Live(PicturePage):
    def keepsake(self): return None
Live(cg.draw(e)).show()
"""


class Lecturer:
    """Python in a terminal. It has run ``OLAH`` and the code, and with "-i" waits at its prompt."""

    def __init__(self, folder, code, *options, **variables):
        self._noted = folder / "addresses"
        self._noted.write_text("")
        browser = folder / "browser"
        browser.write_text(f'#!/bin/sh\necho "$1" >> "{self._noted}"\n')
        browser.chmod(0o700)
        unset = ("DISPLAY", "WAYLAND_DISPLAY", "SSH_CONNECTION")
        environment = {name: x for name, x in os.environ.items() if name not in unset}
        environment |= {"BROWSER": str(browser), "TMPDIR": str(folder), "PYTHONUTF8": "1"}
        environment |= {"TERM": "xterm", "PYTHON_BASIC_REPL": "1", **variables}
        self.terminal = pexpect.spawn(
            sys.executable,
            [*options, "-c", f"import chalkgrad as cg\n{OLAH}\n{code}"],
            cwd=folder,
            env={name: x for name, x in environment.items() if x is not None},
            encoding="utf-8",
            timeout=60,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.terminal.logfile_read, self.terminal.delaybeforesend = io.StringIO(), None
        if "-i" in options:
            self.terminal.expect_exact(">>> ")

    def type(self, line):
        """Enter a line, wait for the next prompt, and give what was printed."""
        self.terminal.sendline(line)
        self.terminal.expect_exact(">>> ")
        return self.terminal.before.partition("\n")[2].strip()

    @property
    def addresses(self):
        return self._noted.read_text().split()

    def address(self, index=0):
        """Wait until the browser has been given this address."""
        deadline = time.monotonic() + 60
        while len(self.addresses) <= index:
            assert time.monotonic() < deadline, "no browser was opened"
            time.sleep(0.02)
        return self.addresses[index]

    def ended(self):
        """Wait for a clean end, and give all that was printed."""
        self.terminal.expect(pexpect.EOF)
        self.terminal.close()
        printed = self.terminal.logfile_read.getvalue()
        assert self.terminal.exitstatus == 0 and "Traceback" not in printed, printed
        return printed
