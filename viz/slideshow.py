"""Finished frames of one size, which play and save as an animation."""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import overload

from chalkgrad.viz.files.printable import Frame
from chalkgrad.viz.files.sequences import MOST_INLINE_FRAMES, FrameSequence

_WHOLE_SECONDS, _FRAME_SECONDS = 6.0, (0.05, 1.0)


class Animation(FrameSequence[Frame]):
    """A sequence of pictures, made by ``animate`` or by a drawing's ``reveal``.

    ``show()`` plays it, as a notebook does inline, and ``save("figure.gif")`` writes it to a file.
    It has a length. An index gives a frame as a ``Drawing``, and a slice gives a list of them.
    """

    def __init__(self, frames: Sequence[Frame]) -> None:
        """Wrap frames that are all of one size. To make an animation, call ``animate``."""
        self._frames = list(frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __iter__(self) -> Iterator[Frame]:
        return iter(self._frames)

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> list[Frame]: ...
    def __getitem__(self, index: int | slice) -> Frame | list[Frame]:
        return self._frames[index] if isinstance(index, slice) else self.draw(index)

    def draw(self, index: int) -> Frame:
        """The frame at an index, counted from 0 or back from the end, as a ``Drawing``."""
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no frame {index}; they run from 0 to {len(self) - 1}")
        return self._frames[index]

    def _said(self, index: int) -> str:
        return f"Frame {index + 1}: {self[index].scene.title}"

    def _title(self) -> str:
        return "Animation"

    def _usual_seconds(self, count: int) -> float:
        shortest, longest = _FRAME_SECONDS
        return min(max(round(_WHOLE_SECONDS / count, 2), shortest), longest)

    def _inline_steps(self) -> range:
        """Evenly spread, and ending on the last."""
        stride = math.ceil(len(self) / MOST_INLINE_FRAMES)
        return range((len(self) - 1) % stride, len(self), stride)

    def __repr__(self) -> str:
        frames = f"{len(self):,} frame" + "s" * (len(self) > 1)
        return f"<Animation of {frames}; try .show() or .save('figure.gif')>"
