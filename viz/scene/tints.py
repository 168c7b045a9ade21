"""A node's look in a colour that the user chose, with the text on it still legible."""

from matplotlib.colors import to_rgba

from chalkgrad.viz.scene.styling import mix
from chalkgrad.viz.themes import Look, Theme

_TEXT_CONTRAST, _OUTLINE_CONTRAST = 4.5, 3.0  # the least that WCAG allows
_OUTLINE_WIDTH = 3.2  # A thick outline also tells the node apart in black and white.
_SHARES = (1.0, 0.7, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05)


def contrast(first: str, second: str) -> float:
    """WCAG's contrast ratio, from 1 for equal colours to 21 for black and white."""
    darker, lighter = sorted(map(_luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(color: str) -> float:
    red, green, blue = (
        x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in to_rgba(color)[:3]
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def look_in(color: str, theme: Theme) -> Look:
    """An outline in the colour, around as strong a tint of it as the theme's text can stand."""
    color = mix(theme.paper, color, to_rgba(color)[3])
    inks = theme.ink, theme.muted, theme.value, theme.gradient
    tints = [mix(theme.paper, color, share) for share in _SHARES]
    legible = (x for x in tints if all(contrast(x, ink) >= _TEXT_CONTRAST for ink in inks))
    fill = next(legible, tints[-1])
    strokes = [color]
    if fill == color:  # An outline in the same colour would not be seen.
        strokes = [mix(color, theme.ink, share) for share in reversed(_SHARES)]
    visible = (x for x in strokes if contrast(x, theme.paper) >= _OUTLINE_CONTRAST)
    return Look(fill, next(visible, strokes[-1]), _OUTLINE_WIDTH)
