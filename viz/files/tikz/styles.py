"""The colours and styles at the top of a picture, named after the theme where it has them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import fields

from matplotlib.colors import to_hex, to_rgba

from chalkgrad.viz.files.decimals import number
from chalkgrad.viz.scene.shapes import Ink
from chalkgrad.viz.themes import Theme

PX_PER_CM = 100
PT_PER_PX = 72.27 / 2.54 / PX_PER_CM

_MOST_NUMBERED = 24  # A shaded surface has hundreds of colours, which nobody edits one by one.


class Styles:
    """It gives names to colours and pens as shapes ask for them, and then defines those used."""

    def __init__(self, theme: Theme) -> None:
        # A theme of the user's may have further roles, with names that TeX can't take.
        self._roles = {r: look for r, look in theme.roles.items() if r.isascii() and r.isalpha()}
        named = [(f.name, getattr(theme, f.name)) for f in fields(theme)[1:] if f.type is str]
        # These are defined even if no shape has them, for what the user adds by hand.
        self._basic = dict(named)
        named += [(f"series{i}", color) for i, color in enumerate(theme.palette, 1)]
        for role, look in self._roles.items():
            named += [(f"{role}fill", look.fill), (f"{role}line", look.stroke)]
        self._known = {color[:7]: name for name, color in reversed(named)}
        self._colors: dict[str, str] = {}
        self._pens: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def color(self, color: str) -> str:
        """A name for the colour without its opacity, or else an expression for it."""
        code = to_hex(color)
        if code not in self._colors:
            if code not in self._known and self._counts["colour"] >= _MOST_NUMBERED:
                return "{{rgb,255:red,{};green,{};blue,{}}}".format(*bytes.fromhex(code[1:]))
            self._colors[code] = self._known.get(code) or self._numbered("colour")
        return self._colors[code]

    def paint(self, key: str, color: str, opacity: float = 1.0) -> list[str]:
        """The options that give "fill", "draw" or "text" a colour."""
        opacity *= to_rgba(color)[3]
        faded = [f"{key} opacity={number(opacity)}"] if opacity < 1 else []
        return [f"{key}={self.color(color)}", *faded]

    def pen(self, ink: Ink) -> str:
        """A style for how a path is filled and stroked."""
        options = self.paint("fill", ink.fill, ink.opacity) if ink.fill else []
        if ink.stroke and ink.width:
            options += self.paint("draw", ink.stroke, ink.opacity)
            options.append(f"line width={number(ink.width * PT_PER_PX)}pt")
            if ink.dashed:
                dash = number(3 * ink.width * PT_PER_PX)
                options.append(f"dash pattern=on {dash}pt off {dash}pt")
        pen = ", ".join(options)
        if pen not in self._pens:
            stem = self._stem(ink)
            if len(options) < 2 or self._counts[stem] >= _MOST_NUMBERED:
                return pen
            self._pens[pen] = self._numbered(stem)
        return self._pens[pen]

    def definitions(self) -> Iterator[str]:
        used = {name: code for code, name in self._colors.items()}
        for name, code in (self._basic | used).items():
            yield rf"\definecolor{{{name}}}{{HTML}}{{{code[1:7].upper()}}}"
        if self._pens:
            yield r"\tikzset{"
            yield from (f"  {name}/.style={{{pen}}}," for pen, name in self._pens.items())
            yield "}"

    def _stem(self, ink: Ink) -> str:
        """A card's style is named after its role, and a line's after its colour."""
        if not ink.fill:
            return f"{self._known.get(ink.stroke or '', 'plain')} pen"
        for role, look in self._roles.items():
            if (look.fill, look.stroke) == (ink.fill, ink.stroke):
                return f"{role} card" if look.width == ink.width else f"{role} outline"
        return "filled"

    def _numbered(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{stem}{self._counts[stem]}" if self._counts[stem] > 1 else stem
