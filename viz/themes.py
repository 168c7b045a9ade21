"""The colours of every figure. Those with a meaning stay distinct in red-green colour blindness."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

_ROLES = ("input", "parameter", "result", "output", "folded")


def as_hex(color: Any, name: str) -> str:
    """Any matplotlib colour as #rrggbb or #rrggbbaa, which every file format understands."""
    if isinstance(color, str) and re.fullmatch("#[0-9a-f]{6}", color):
        return color
    from matplotlib.colors import to_hex, to_rgba  # slow to import, and text output needs none

    try:
        rgba = to_rgba(color)
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} must be a matplotlib colour, such as 'tab:blue' or '#0072b2', not {color!r}"
        ) from None
    return to_hex(rgba, keep_alpha=rgba[3] < 1)


@dataclass(frozen=True)
class Look:
    """How one kind of node is filled and outlined."""

    fill: str
    stroke: str
    width: float = 2.0

    def __post_init__(self) -> None:
        for name in ("fill", "stroke"):
            object.__setattr__(self, name, as_hex(getattr(self, name), name))


@dataclass(frozen=True)
class Theme:
    """The colours of figures. Derive your own from a built-in one, and pass it as ``theme=``.

    Any matplotlib colour will do, and is kept in hex.

    name                what it is called. One called "print" marks gradients with ∇ in circuits.
    paper               the background that the figure is meant for. SVG and PDF leave it out.
    ink, muted          the main text, and secondary text such as shapes
    faint               what is not computed yet, and grid lines
    wire                arrows and axes
    value, gradient     the numbers of the forward pass, and those of the backward pass
    highlight           what is highlighted, and notes
    positive, negative  the two signs of weights and of heat maps
    palette             a colour for each class or curve, in turn
    roles               the fill and outline of each kind of node, as a ``Look`` for each of
                        "input", "parameter", "result", "output" and "folded"

    >>> from dataclasses import replace
    >>> from chalkgrad.viz.themes import LIGHT
    >>> replace(LIGHT, highlight="red").highlight
    '#ff0000'
    """

    name: str
    paper: str
    ink: str
    muted: str
    faint: str
    wire: str
    value: str
    gradient: str
    highlight: str
    positive: str
    negative: str
    palette: tuple[str, ...]
    roles: Mapping[str, Look]

    def __post_init__(self) -> None:
        if isinstance(self.palette, str) or not len(self.palette):
            raise ValueError(f"palette must be a list of colours, not {self.palette!r}")
        if missing := [role for role in _ROLES if not isinstance(self.roles.get(role), Look)]:
            raise ValueError(f"roles needs a Look for {', '.join(missing)}")
        for name in (field.name for field in fields(self) if field.type is str):
            if name != "name":
                object.__setattr__(self, name, as_hex(getattr(self, name), name))
        palette = tuple(as_hex(color, "each entry of palette") for color in self.palette)
        object.__setattr__(self, "palette", palette)
        # A PNG is opaque, so paper that can be seen through lies on white.
        red, green, blue, *alpha = bytes.fromhex(self.paper[1:])
        if alpha:
            mixed = (255 - round((255 - x) * alpha[0] / 255) for x in (red, green, blue))
            object.__setattr__(self, "paper", f"#{bytes(mixed).hex()}")


LIGHT = Theme(
    name="light",
    paper="#ffffff",
    ink="#161b26",
    muted="#4d5666",
    faint="#a6adba",
    wire="#596273",
    value="#00629b",
    gradient="#b53c08",
    highlight="#9c2a8f",
    positive="#0072b2",
    negative="#d55e00",
    palette=("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a7a7a"),
    roles={
        "input": Look("#e9ebef", "#7a8394"),
        "parameter": Look("#d9eafb", "#2472b8"),
        "result": Look("#ffffff", "#323a49"),
        "output": Look("#fdf0c8", "#b07a0a"),
        "folded": Look("#f7f7f9", "#596273"),
    },
)

DARK = Theme(
    name="dark",
    paper="#161a22",
    ink="#f4f6fa",
    muted="#bcc4d2",
    faint="#586072",
    wire="#a3adbe",
    value="#7cc7f5",
    gradient="#ffa566",
    highlight="#f08be0",
    positive="#56b4e9",
    negative="#ff9147",
    palette=("#56b4e9", "#e69f00", "#2fc79b", "#e394bf", "#f0e442", "#ff7a45", "#b0b0b0"),
    roles={
        "input": Look("#363c49", "#949eb0"),
        "parameter": Look("#16385c", "#63aef0"),
        "result": Look("#1d222c", "#d3d9e4"),
        "output": Look("#4a3a10", "#eab945"),
        "folded": Look("#252a35", "#a3adbe"),
    },
)

PRINT = Theme(
    name="print",
    paper="#ffffff",
    ink="#000000",
    muted="#333333",
    faint="#aaaaaa",
    wire="#222222",
    value="#000000",
    gradient="#555555",
    highlight="#000000",
    positive="#000000",
    negative="#8c8c8c",
    palette=("#000000", "#999999", "#555555", "#c4c4c4", "#2b2b2b", "#777777", "#b0b0b0"),
    roles={
        "input": Look("#f6f6f6", "#777777", 1.4),
        "parameter": Look("#e2e2e2", "#000000", 1.6),
        "result": Look("#ffffff", "#000000", 1.6),
        "output": Look("#cccccc", "#000000", 1.6),
        "folded": Look("#ffffff", "#000000", 1.6),
    },
)

THEMES = {theme.name: theme for theme in (LIGHT, DARK, PRINT)}


def get_theme(theme: str | Theme) -> Theme:
    """The theme of this name, or the theme itself."""
    if isinstance(theme, Theme):
        return theme
    if not isinstance(theme, str) or theme not in THEMES:
        raise ValueError(f"unknown theme {theme!r}; choose from {', '.join(THEMES)}")
    return THEMES[theme]
