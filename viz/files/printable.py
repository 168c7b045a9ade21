"""What the writers of files need of a picture. ``Drawing`` uses them, so they can't import it."""

from typing import TYPE_CHECKING, Protocol, TypeVar

from chalkgrad.viz.themes import Theme

if TYPE_CHECKING:
    from chalkgrad.viz.scene.shapes import Scene  # matplotlib is slow to load


class Printable(Protocol):
    @property
    def scene(self) -> "Scene": ...
    @property
    def theme(self) -> Theme: ...
    @property
    def svg(self) -> str: ...
    @property
    def png(self) -> bytes: ...


Frame = TypeVar("Frame", bound=Printable)
