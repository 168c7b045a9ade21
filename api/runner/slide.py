"""What a step leaves for a deck, in whatever format the deck is written."""

from dataclasses import dataclass

import chalkgrad as cg
from chalkgrad.runner.script import Step
from chalkgrad.viz.scene.shapes import LEGIBLE_PX


@dataclass(frozen=True)
class Slide:
    """With no drawings and nothing printed, a slide shows the step's code, or else its words."""

    step: Step
    printed: str
    drawings: dict[str, "cg.Drawing"]  # by file name; a step-through has several

    @property
    def svgs(self) -> dict[str, str]:
        return {name: drawing.svg for name, drawing in self.drawings.items()}

    @property
    def min_font_px(self) -> float:
        """The smallest text of any frame, if the picture were to fill the screen."""
        sizes = (d.min_font_px for d in self.drawings.values() if d.scene.texts)
        return min(sizes, default=LEGIBLE_PX)
