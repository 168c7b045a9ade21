"""The pages behind ``.show()`` on a picture, a stepper and an animation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count

from chalkgrad.viz.files.player import all_frames, setting, with_terms_whole
from chalkgrad.viz.files.printable import Printable
from chalkgrad.viz.live.messages import one_at_a_time
from chalkgrad.viz.live.notebook import display, in_notebook
from chalkgrad.viz.live.page import Message, Page, is_collecting


def show_finished(shown: object, page: Callable[[], Page]) -> None:
    """Show what will not change. A notebook gets its usual output, which is saved with it."""
    if in_notebook() and not is_collecting():
        display(shown)
    else:
        page().show()


class PicturePage(Page):
    """One picture, as it is now."""

    view = "picture"

    def __init__(self, picture: Printable) -> None:
        super().__init__(picture.scene.title)
        frame = {"still": True, "serial": 0, "said": "", "svg": picture.svg}
        self._opening = setting(picture, range(1), 1, 0) | frame

    def opening(self, settings: Mapping[str, str]) -> Message:
        return self._opening

    def answer(self, event: Message) -> Message:
        raise ValueError("a picture takes no events")

    def keepsake(self) -> Message:
        return self._opening


@dataclass(frozen=True)
class Frames:
    """The ways to draw and say each of ``steps``, and to ask and change which is current."""

    steps: range
    draw: Callable[[int], Printable]
    say: Callable[[int], str]
    position: Callable[[], int]
    move_to: Callable[[int], None]  # It must then call the page's `moved`.
    seconds: float  # for each frame
    most_kept: int  # once Python has ended


class FramesPage(Page):
    """The current one of any number of frames. Each is drawn when it is wanted."""

    view = "picture"

    def __init__(self, title: str, frames: Frames) -> None:
        super().__init__(title)
        self._frames, self._serials = frames, count()
        self._latest: Message | None = None

    def show(self) -> None:
        if not is_collecting():
            with one_at_a_time:
                self._latest = None
                self._current()  # What can't be drawn raises its error here, and not in the tab.
        super().show()

    def opening(self, settings: Mapping[str, str]) -> Message:
        return self._setting(self._frames.steps) | self._current()

    def answer(self, event: Message) -> Message:
        index, steps = event.get("go"), self._frames.steps
        if type(index) is not int or index not in steps:
            raise ValueError(f"there is no frame {index!r:.40}; they run to {steps[-1]}")
        self._frames.move_to(index)
        return self._current()

    def moved(self) -> None:
        """Bring every open view to the current frame."""
        self._latest = None
        if self.listeners:
            self.push(self._current())

    def keepsake(self) -> Message:
        frames, at = self._frames, self._frames.position()
        spare = len(frames.steps) - frames.most_kept
        start = max(min(frames.steps.index(at) - frames.most_kept // 10, spare), 0)
        kept = frames.steps[start : start + frames.most_kept]
        if spare > 0:
            print(
                f"The picture keeps frames {max(kept[0], 0) + 1:,} to {kept[-1] + 1:,} of "
                f"{frames.steps.stop:,}. To reach them all, run the script with python -i."
            )
        every = all_frames(list(map(frames.draw, kept)), list(map(frames.say, kept)))
        return self._setting(kept) | every | {"at": frames.position()}

    def _setting(self, steps: range) -> Message:
        frames = self._frames
        return setting(frames.draw(frames.position()), steps, frames.steps.stop, frames.seconds)

    def _current(self) -> Message:
        if self._latest is None:
            at = self._frames.position()
            said, svg = with_terms_whole(self._frames.say(at)), self._frames.draw(at).svg
            self._latest = {"at": at, "serial": next(self._serials), "said": said, "svg": svg}
        return self._latest
