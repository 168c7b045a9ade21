"""The full-screen player: a table of the nodes, the current step under it, and single keys."""

from collections.abc import Callable
from textwrap import shorten

from blessed import Terminal
from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.live import Live
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from chalkgrad.autograd.node import Node
from chalkgrad.viz.live.messages import one_at_a_time
from chalkgrad.viz.stepper.array_working import in_one_line
from chalkgrad.viz.stepper.walk import Walk

_NEXT = ("KEY_RIGHT", "KEY_DOWN", "KEY_PGDOWN", "KEY_ENTER", " ", "n")
_BACK = ("KEY_LEFT", "KEY_UP", "KEY_PGUP", "KEY_BACKSPACE", "b", "p")
_RESTART = ("KEY_HOME", "r")
_END = ("KEY_END", "e")
_QUIT = ("KEY_ESCAPE", "KEY_CTRL_D", "q")
_KEYS = {"→ n": "next", "← b": "back", "r": "restart", "e": "end", "q": "quit"}

_COLOURS = {"start": "none", "forward": "cyan", "backward": "dark_orange", "update": "green"}
_FIXED_LINES = 8  # the heading, the table's head, the keys and the gaps between them


class Screen:
    """``position`` is the step that is shown, or −1 before the first."""

    def __init__(self, walk: Walk, position: int) -> None:
        self._walk, self._names = walk, walk.names
        self.position = position
        self.console = Console(highlight=False)
        nodes = self._names.shown
        fits = len(nodes) <= self.console.height - _FIXED_LINES
        # If the table must scroll, each input stays near the op that uses it.
        self._nodes = sorted(nodes, key=lambda node: fits and node.op is not None)
        self._rows = {node: row for row, node in enumerate(self._nodes)}
        self._tallest = 2  # lines of explanation; keeping the room stops the table from jumping

    def run(self, position: Callable[[], int], move_to: Callable[[int], None]) -> None:
        """Move the stepper by the keys until one quits. Its tab may move it meanwhile."""
        last = len(self._walk) - 1
        if position() == last:
            move_to(-1)
        self.position = position()
        keyboard = Terminal(force_styling=None)  # rich does the drawing
        live = Live(self, console=self.console, screen=True, auto_refresh=False)
        with keyboard.cbreak(), live:
            while (pressed := _read_key(keyboard)) not in _QUIT:
                if pressed in _NEXT or pressed in _END:
                    move_to(last if pressed in _END else min(position() + 1, last))
                elif pressed in _BACK or pressed in _RESTART:
                    move_to(-1 if pressed in _RESTART else max(position() - 1, -1))
                if pressed or self.position != position():
                    self.position = position()
                    with one_at_a_time:
                        live.refresh()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        at, count = self.position, len(self._walk)
        step = self._walk.step(at) if at >= 0 else None
        phase = step.phase if step else "start"
        style = _COLOURS[phase]
        place = f"step {at + 1:,} of {count:,}" if step else f"{count:,} steps"
        is_pass = phase in ("forward", "backward")
        heading = Text.assemble(
            (f"{phase} pass" if is_pass else phase, f"bold {style}"), "   ", place
        )

        first, *rest = step.lines() if step else ["The inputs are given. Press → to begin."]
        said = Text("\n").join([Text(first, f"bold {style}"), *map(Text, rest)])
        lines = len(said.wrap(console, max(options.max_width - 2, 1)))
        self._tallest = max(self._tallest, lines)
        said.append("\n" * (self._tallest - lines))

        room = max(console.height - _FIXED_LINES - self._tallest + 1, 3)
        marks = {step.via: "from", step.node: "▶"} if step else {}
        table = self._table({n: mark for n, mark in marks.items() if n is not None}, style, room)
        keys = Text("   ").join(Text.assemble((k, "bold"), f" {w}") for k, w in _KEYS.items())
        yield Padding(Group(heading, "", table, "", said, "", keys), (0, 1))

    def _shown(self, marked: list[Node], room: int) -> list[Node | int]:
        """The rows around the marked nodes, with a count in place of each run that is left out."""
        count = len(self._nodes)
        if count <= room:
            return list(self._nodes)
        centres = [self._rows[node] for node in marked] or [0]
        near = {row for c in centres for row in range(max(c - room, 0), min(c + room, count))}
        nearest = sorted(near, key=lambda row: (min(abs(row - c) for c in centres), row))
        # There may be a count before each marked row, and one at the end.
        rows = nearest[: max(room - len(centres) - 1, len(centres))]
        shown: list[Node | int] = []
        previous = -1
        for row in [*sorted(rows), count]:
            shown += [row - previous - 1] * (row > previous + 1) + self._nodes[row : row + 1]
            previous = row
        return shown

    def _table(self, marks: dict[Node, str], style: str, room: int) -> Table:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        table.add_column("", width=4, justify="right", style=style)
        table.add_column("node", no_wrap=True, max_width=self.console.width // 2)
        table.add_column("value", justify="right", no_wrap=True, min_width=8)
        table.add_column("gradient", justify="right", no_wrap=True, min_width=8)
        walk, names, at = self._walk, self._names, self.position

        def cell(data: object, colour: str, digits: int = names.digits) -> Text:
            if data is None:
                return Text("?", "dim")
            text = in_one_line(data, digits).text
            if text.startswith("["):  # An array loses whole entries, and never half a number.
                text = shorten(text, max(self.console.width // 4, 12), placeholder=" …]")
            return Text(text, colour)

        shown, updated = self._shown(list(marks), room), set(walk.updated(at))
        for node in shown:
            if isinstance(node, int):
                table.add_row("", Text(f"⋮ {node:,} more", "dim"))
                continue
            is_known = walk.is_computed(node, at)
            value = cell(names.graph.value(node) if is_known else None, _COLOURS["forward"])
            if walk.update and node in updated:
                colour, update = _COLOURS["update"], walk.update
                new = cell(update.new(node), colour, update.digits(node)).plain
                value = Text(f"→ {new}" if node.shape else update.change(node).text, colour)
            gradient = cell(walk.gradient(node, at), _COLOURS["backward"])
            table.add_row(
                marks.get(node, ""),
                Text(names.equation(node).text, "" if is_known else "dim"),
                value,
                gradient if node in walk.passes.arrivals else "",
                style="bold" if node in marks else None,
            )
        for _ in range(min(room, len(self._nodes)) - len(shown)):
            table.add_row()
        return table


def _read_key(keyboard: Terminal) -> str:
    """The next key, or "" if none comes soon."""
    pressed = keyboard.inkey(timeout=0.1)
    return pressed.name or pressed.lower()
