"""`play()` and the REPL, in a real pseudo-terminal."""

import io
import os
import re
import signal
import sys
import termios

import pexpect
import pytest
from IPython.lib.pretty import pretty
from rich.console import Console

import chalkgrad as cg
from chalkgrad.viz.stepper.terminal import Screen

pytestmark = pytest.mark.thorough  # These start other Pythons, which is slow.

OLAH = "a, b = cg.Value(2.0), cg.Value(1.0); c = a + b; d = b + 1; e = c * d; s = cg.Stepper(e)"
COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:[349][0-8])(?:;\d+)*m")
LEAVE_SCREEN, SHOW_CURSOR = "\x1b[?1049l", "\x1b[?25h"


@pytest.fixture
def terminal(tmp_path):
    children = []

    def start(code, *options, **variables):
        environment = {
            k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLUMNS", "LINES")
        }
        environment |= {"TERM": "xterm-256color", "PYTHONUTF8": "1", **variables}
        arguments = [*options, "-c", f"import chalkgrad as cg\n{code}"]
        child = pexpect.spawn(
            sys.executable,
            arguments,
            cwd=tmp_path,
            env=environment,
            encoding="utf-8",
            timeout=60,
            # A shell's background jobs ignore Ctrl-C, and their children would too.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        child.logfile_read, child.delaybeforesend = io.StringIO(), None
        children.append(child)
        return child

    yield start
    for child in children:
        child.close(force=True)


def press(child, key, *expected):
    assert child.waitnoecho(60)  # A key is being waited for.
    child.send(key)
    for text in expected:
        child.expect_exact(text)
    if expected and key not in "q\x03":
        child.expect_exact("quit")


def test_single_keys_move_through_the_table(terminal):
    child = terminal(f"{OLAH}; s.play(); print('stopped at', s.position)")
    child.expect_exact("Press → to begin")
    press(child, "n", "step 1 of 9", "▶", "c = a + b", "c = a + b = 2 + 1 = 3")
    press(child, "\x1b[C", "step 2 of 9")
    press(child, "\x1b[D", "step 1 of 9")
    press(child, "e", "step 9 of 9", "now 3 + 2 = 5")
    press(child, " ", "step 9 of 9")
    press(child, "B", "step 8 of 9")
    press(child, "r", "9 steps")
    press(child, "\r", "step 1 of 9")
    press(child, "q", LEAVE_SCREEN, "forward   c = a + b", "stopped at 0")
    assert COLOUR.search(child.logfile_read.getvalue())


def test_keys_pressed_in_a_burst_all_count_and_escape_quits(terminal):
    child = terminal(f"{OLAH}; s.play(); print('stopped at', s.position)")
    child.expect_exact("quit")
    press(child, "e\x1b[H\x1b[6~\x1b[C\x1b[Bnn\x7f\x1b[5~n")
    child.expect_exact("step 5 of 9")
    child.send("\x1b")
    child.expect_exact("stopped at 3")


def test_no_color_and_ctrl_c(terminal):
    child = terminal(
        f"{OLAH}\ntry: s.play()\nexcept KeyboardInterrupt: input('interrupted')", NO_COLOR="1"
    )
    child.expect_exact("quit")
    press(child, "n", "step 1 of 9")
    # If Ctrl-C lands as rich writes a frame, it is written again, so wait for a word not in it.
    press(child, "\x03", "interrupted")
    said = child.logfile_read.getvalue()
    assert LEAVE_SCREEN in said and SHOW_CURSOR in said and not COLOUR.search(said)
    modes = termios.tcgetattr(child.child_fd)[3]
    assert modes & termios.ECHO and modes & termios.ICANON


def test_a_long_table_scrolls_and_labels_are_not_markup(terminal):
    code = (
        "x = t = cg.Value(1.0, label='[/b]')\nfor _ in range(500): t = t + x\ncg.Stepper(t).play()"
    )
    child = terminal(code)
    child.expect_exact("quit")
    press(child, "e", "step 1,501 of 1,501", "▶", "[/b]", "more")


def test_a_plain_repl_prints_each_step(terminal):
    child = terminal(OLAH, "-i", "-q", PYTHON_BASIC_REPL="1")
    for line, answer in [("s.next()", "forward   c = a + b = 2 + 1 = 3"), ("s.back()", "a = 2")]:
        child.expect_exact(">>> ")
        child.sendline(line)
        child.expect_exact(answer)


def test_ipython_prints_each_step():
    x = cg.Value(3.0)
    y = x * x
    step = cg.Stepper(y)[-1]
    assert pretty(step) == str(step) and "now 3 + 3 = 6" in str(step)


def test_without_a_terminal_it_runs_straight_through(capsys):
    x = cg.Value(3.0)
    y = 2 * x
    stepper = cg.Stepper(y)
    stepper.play()
    lines = ["start     x = 3", *map(str, stepper), "done      y = 6,  ∂y/∂x = 2", ""]
    assert capsys.readouterr().out == "\n".join(lines)


def test_a_table_that_scrolls_fills_its_room_and_cuts_no_number():
    h = cg.tensor([0.125] * 4, requires_grad=True)
    for _ in range(30):
        h = h * 1.0
    stepper = cg.Stepper(h.sum())
    stepper.goto(-1)
    screen = Screen(stepper._walk, stepper.position)
    screen.console = Console(width=80, height=24, color_system=None)
    with screen.console.capture() as captured:
        screen.console.print(screen)
    lines = captured.get().splitlines()
    assert len(lines) <= 24 and sum("[0.125, 0.125, …]" in line for line in lines) >= 8
