"""How plots look: sizes, colours, markers and text.

Every artist is given its look in full. That keeps the user's rcParams out of our figures without
changing them even for a moment, which another thread could see.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.colors import to_hex, to_rgb
from matplotlib.font_manager import FontProperties
from matplotlib.markers import MarkerStyle
from matplotlib.text import Text

from chalkgrad.viz.formula.markup import split_maths
from chalkgrad.viz.scene.fonts import Face
from chalkgrad.viz.scene.styling import is_grey, mix
from chalkgrad.viz.themes import Theme

# Sizes are in the pixels of a slide. At this resolution, 26 px is near matplotlib's usual 10 pt.
DPI = 180
TICK_PX, LABEL_PX = 26.0, 31.0
INK, MUTED = -1, -2  # colours from outside the palette

# Our own files set these faces in Computer Modern. matplotlib's copy of that font has other signs
# in place of < > _ and |, so it is not safe for text that matplotlib draws.
FAMILIES = {"sans": "DejaVu Sans", "serif": "STIXGeneral"}

# Each marker, with the width that makes it look as large as a circle of width 1.
_MARKERS: tuple[tuple[Any, float], ...] = (
    *(("o", 1.0), ("s", 0.88), ("^", 1.15), ("D", 0.9), ("v", 1.15), ("*", 1.55), ("P", 1.15)),
    *(("X", 1.15), ("<", 1.15), (">", 1.15), ("p", 1.15), ("d", 1.15), ((4, 1, 0), 1.4)),
    *(((6, 1, 0), 1.35), ("h", 1.1), ((4, 1, 45), 1.4), ((3, 1, 15), 1.4), ((8, 1, 0), 1.3)),
    *(((5, 0, 180), 1.15), ((5, 1, 180), 1.4)),
)
MOST_CLASSES = len(_MARKERS)


@dataclass(frozen=True)
class Style:
    """A theme at a size. Its methods give keyword arguments for matplotlib."""

    theme: Theme
    pt: float = 72 / DPI  # points to a pixel

    def color(self, index: int) -> str:
        if index < 0:
            return self.theme.ink if index == INK else self.theme.faint
        colors = _extended(tuple(self.theme.palette), self.theme.paper, is_grey(self.theme))
        return colors[index % len(colors)]

    def tint(self, color: str, strength: float) -> str:
        return mix(self.theme.paper, color, strength)

    def line(self, color: str, width: float, dashed: bool = False) -> dict[str, Any]:
        """For ``ax.plot``."""
        dash = 3 if rcParams["lines.scale_dashes"] else 3 * width * self.pt
        return {
            "color": color,
            "linewidth": width * self.pt,
            "linestyle": (0, (dash, dash)) if dashed else "-",
            "marker": "none",
            "solid_capstyle": "round",
            "dash_capstyle": "round",
        }

    def marker(self, kind: int, radius: float) -> tuple[MarkerStyle, float]:
        """A marker and its size in points. Classes differ in shape as well as in colour."""
        shape, width = _MARKERS[kind % len(_MARKERS)]
        return MarkerStyle(shape, fillstyle="full"), 2 * radius * width * self.pt

    def marker_colors(self, index: int) -> tuple[str, str]:
        """The fill and the outline."""
        fill = self.theme.paper if is_grey(self.theme) and index == 1 else self.color(index)
        return fill, mix(fill, self.theme.ink, 0.75)

    def font(self, px: float, face: Face = "sans") -> FontProperties:
        normal: dict[str, Any] = dict.fromkeys(("style", "variant", "weight", "stretch"), "normal")
        return FontProperties(
            family=[FAMILIES[face]], size=px * self.pt, math_fontfamily="cm", **normal
        )

    def write(
        self, text: Text, words: str | None, px: float, color: str = "", face: Face = "sans"
    ) -> None:
        """Style a text and give it the user's words, or with None leave its own."""
        text.set_fontproperties(self.font(px, face))
        text.set_color(color or self.theme.ink)
        text.set_usetex(False)
        text.set_parse_math(words is None or has_maths(words))
        if words is not None:
            text.set_text(for_matplotlib(words))


def has_maths(words: str) -> bool:
    return any(is_maths for line in words.split("\n") for _, is_maths in split_maths(line))


def for_matplotlib(words: str) -> str:
    """The words with their stray dollars escaped, if matplotlib will look for maths in them."""
    dollar = r"\$" if has_maths(words) else "$"
    return "\n".join(
        "".join(f"${s}$" if is_maths else s.replace("$", dollar) for s, is_maths in pieces)
        for pieces in map(split_maths, words.split("\n"))
    )


@cache
def _extended(palette: tuple[str, ...], paper: str, grey: bool) -> list[str]:
    """The palette, and then each time the colour that is least like the paper and those so far."""
    if grey:
        choices = np.linspace((0, 0, 0), (0.85, 0.85, 0.85), 64)
    else:
        choices = np.concatenate([colormaps[n](range(20))[:, :3] for n in ("tab20", "tab20b")])
    choices = choices[np.linalg.norm(choices - to_rgb(paper), axis=1) > 0.45]
    colors = list(palette)
    while len(colors) < MOST_CLASSES:
        taken = np.array([to_rgb(color) for color in (paper, *colors)])
        distances = np.linalg.norm(choices[:, None] - taken, axis=2).min(axis=1)
        colors.append(to_hex(choices[distances.argmax()]))
    return colors
