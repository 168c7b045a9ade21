"""Walk through the forward pass and then the backward pass, at a lecturer's pace."""

import operator
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, get_args, overload

from chalkgrad.autograd.node import Node
from chalkgrad.viz.files.sequences import MOST_FRAMES, MOST_INLINE_FRAMES, FrameSequence, Selection
from chalkgrad.viz.live.messages import one_at_a_time
from chalkgrad.viz.live.notebook import NEEDS_EXTRA, display, has_widgets, in_notebook
from chalkgrad.viz.live.page import is_collecting
from chalkgrad.viz.stepper.arguments import one_result, require_one_number
from chalkgrad.viz.stepper.choosing import explainer_for, walk_for
from chalkgrad.viz.stepper.step import Phase, Step
from chalkgrad.viz.stepper.updates import Update
from chalkgrad.viz.themes import Theme, get_theme

if TYPE_CHECKING:
    from chalkgrad.viz.drawing import Drawing


class Stepper(FrameSequence["Drawing"]):
    """The forward pass one op at a time, and then the backward pass one edge at a time.

    It never changes a value or a gradient of yours, and it ends on the gradients that
    ``backward()`` gives. A result with several entries steps forward only.
    Names come from labels and from your variables, as in ``draw``.

    root     the result to step through, such as a loss
    wrt      a node or a list of them: go back only along the edges that lead there
    by       "op" takes a step for each op; "named" one for each line of your maths, and back to
             each name in it; "entry" one for each entry of a convolution, a pooling or a matrix
             product
    lr       a learning rate: go on to a step of gradient descent, and end on the new loss. The
             parameters are ``wrt``, else the modules', else all leaves that need a gradient.
             The new loss repeats the recorded ops, so a Python ``if`` keeps its first branch
    symbols  other names for ops, variables or nodes, such as {"relu": "α"}
    digits   significant digits

    These options are for the pictures that ``draw``, ``show`` and ``save`` make:

    theme    "light", "dark" or "print"
    title    a heading
    view     "flow" or "circuit"; chosen to fit a slide by default. "network" steps by neurons and
             weights, on the diagram of circles
    fold     False keeps a box for each node, however small the text gets
    header   False leaves off the heading, the legend and the progress bar
    hide     nodes to leave out, as in ``cg.draw``. Their steps are still taken
    colors   matplotlib colours for nodes, such as {x: "red"}

    Move with ``next``, ``back`` and ``goto``, or with the arrow keys after ``play()``. A stepper is
    also a sequence of its steps.

    >>> a, b = Value(2.0), Value(1.0)
    >>> c = a + b
    >>> d = b + 1
    >>> e = c * d
    >>> s = cg.Stepper(e)
    >>> s.next()
    forward   c = a + b = 2 + 1 = 3
    >>> s.goto(-1)
    backward  ∂e/∂b += ∂e/∂c · ∂c/∂b = 2 · 1 = 2     now 3 + 2 = 5
              where ∂c/∂b = 1, as c = a + b
    """

    def __init__(
        self,
        root: Node,
        wrt: Any = None,
        *,
        by: Literal["op", "named", "entry"] = "op",
        lr: float | None = None,
        symbols: Mapping[Any, str] | None = None,
        digits: int = 3,
        theme: str | Theme = "light",
        title: str = "",
        view: Literal["flow", "circuit", "network"] | None = None,
        fold: bool = True,
        header: bool = True,
        hide: Any = None,
        colors: Mapping[Any, Any] | None = None,
    ) -> None:
        self.root = one_result(root)
        if self.root.op is None:
            raise ValueError(
                "there is nothing to step through: this node is an input, or was computed under "
                "no_grad() or detached. Pass the result of a computation"
            )
        if wrt is not None and by != "entry":  # There it also picks the op to take apart.
            require_one_number(self.root)
        if by not in ("op", "named", "entry"):
            raise ValueError(f"unknown by={by!r}; choose from op, named, entry")
        if view not in (None, "flow", "circuit", "network"):
            raise ValueError(f"unknown view {view!r}; choose from flow, circuit, network")
        if fold not in (True, False, "auto"):
            raise ValueError(f"a stepper's fold is True or False, not {fold!r}")
        self.theme, self.title = get_theme(theme), str(title or "")
        self.header = bool(header)
        if self.title and not header:
            raise ValueError("a title stands in the header, so give title= or header=False")
        explainer = explainer_for(self.root, wrt, by, symbols, digits, formulas=True)
        self._names = explainer.names
        update = None if lr is None else Update(explainer.passes, self._names, lr)
        self._walk = walk_for(explainer, update, by, view, bool(fold))
        if hide is not None or colors is not None:
            from chalkgrad.viz.adjust.choices import Choices  # matplotlib is slow to load

            self._walk.choices = Choices.checked(hide, colors)
            self._walk.choices.require_among(self._names.graph.nodes)
        self._position = -1

    def __len__(self) -> int:
        """The number of steps."""
        return len(self._walk)

    def __iter__(self) -> Iterator[Step]:
        """Every step from the first. This does not move the stepper."""
        return map(self._walk.step, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        """A step, counted from 0 or back from the end. This does not move the stepper."""
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        index = operator.index(index)
        if not self._walk.has(index):
            if not -len(self) <= index < 0:
                raise IndexError(f"there is no step {index}; they run from 0 to {len(self) - 1}")
            index += len(self)
        return self._walk.step(index)

    @property
    def position(self) -> int:
        """The index of the current step, or −1 before the first."""
        return self._position

    def goto(self, index: int) -> Step:
        """Jump to a step, counted from 0 or back from the end, and return it."""
        with one_at_a_time:  # Keys in a tab move the stepper from another thread.
            step = self[operator.index(index)]
            self._move_to(step.index)
        return step

    def next(self) -> Step | None:
        """Take the next step and return it. After the last, say so and return None."""
        if self._walk.has(self._position + 1):
            return self.goto(self._position + 1)
        print(self.summary())
        return None

    def back(self) -> Step | None:
        """Undo a step and return the one before it. At the start, say so and return None."""
        if self._position > 0:
            return self.goto(self._position - 1)
        self.restart()
        print(self.opening())
        return None

    def restart(self) -> None:
        """Go back to before the first step."""
        self._move_to(-1)

    def gradient(self, node: Node) -> Any:
        """The node's gradient as of the current step, or None if nothing has reached it yet."""
        if node not in self._names.graph.operands:
            raise ValueError(f"the result was not computed from {node!r:.60}")
        return self._walk.gradient(node, self._position)

    def opening(self) -> str:
        """Text that lists the inputs and their values."""
        return self._walk.opening()

    def summary(self) -> str:
        """Text that lists the result, the gradients of the inputs and any update."""
        return self._walk.summary()

    def play(self) -> None:
        """Step through in a terminal, with → and ← to move and q to quit.

        With no terminal, as in a notebook, print every step.
        """
        if sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty():
            from chalkgrad.viz.stepper.terminal import Screen

            screen = Screen(self._walk, self._position)
            if not screen.console.is_dumb_terminal:
                screen.run(lambda: self._position, self._move_to)
                if self._position >= 0:  # The screen is gone, so say where the lecturer stopped.
                    is_done = not self._walk.has(self._position + 1)
                    print(self.summary() if is_done else self[self._position])
                return
        print(self.opening())
        for step in self:
            print(step)
        self.goto(-1)
        print(self.summary())

    def show(self) -> None:
        """Put the current step in front of you, in a browser tab or inline in a notebook.

        The picture then follows ``next``, ``back``, ``goto``, ``restart`` and ``play``, and its
        own keys move the stepper. In a notebook, that needs the notebook extra.
        """
        if in_notebook() and not has_widgets():
            display(self)
            print(f"To follow .next(), the picture {NEEDS_EXTRA}.")
        else:
            # A site holds as many steps as a file does, and the frame of the inputs.
            most_kept = MOST_FRAMES + 1 if is_collecting() else MOST_INLINE_FRAMES
            self._live_page(first=-1, most_kept=most_kept).show()

    def draw(self, index: int | None = None) -> "Drawing":
        """A 16:9 Drawing of the current step, or of the step at ``index``.

        Every step has the same layout, so nothing moves from one slide to the next.
        """
        return self._frame(self._position if index is None else self[index].index)

    def _frame(self, position: int) -> "Drawing":
        from chalkgrad.viz.stepper.slides import slide  # matplotlib is slow to load

        with one_at_a_time:
            return slide(self._walk, position, get_theme(self.theme), self.title, self.header)

    def _said(self, index: int) -> str:
        if index < 0:
            return "inputs:\n" + self.opening().removeprefix("start").strip()
        step = self[index]
        return f"{step.phase}:\n{step.lines()[0]}\n{step.explanation.reason()}".rstrip()

    def _title(self) -> str:
        return self.title or "Forward and backward, step by step"

    def _phases(self) -> Mapping[str, range]:
        return {phase: self._walk.phases.get(phase, range(0)) for phase in get_args(Phase)}

    def _selected(self, steps: Selection) -> range:
        if steps == "update" and self._walk.update is None:
            raise ValueError("there is no update without a learning rate, such as lr=0.5")
        return super()._selected(steps)

    def __repr__(self) -> str:
        place = f"at step {self._position + 1:,} of" if self._position >= 0 else "with"
        steps = f"{len(self):,}" + " steps" * (self._position < 0)
        hint = "try .next(), .play() or .show()"
        return f"<Stepper for {self._names[self.root]} {place} {steps}; {hint}>"
