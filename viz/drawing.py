"""A finished picture, and the files it can become."""

import os
import warnings
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chalkgrad.autograd.files import replacing
from chalkgrad.autograd.node import Node
from chalkgrad.viz.files import graph_text
from chalkgrad.viz.files.powerpoint import to_pptx
from chalkgrad.viz.files.slide_layout import figure_slides
from chalkgrad.viz.files.svg import to_svg
from chalkgrad.viz.homework.sheet import Sheet
from chalkgrad.viz.homework.worksheet import Worksheet
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.scene.shapes import Bounds, Scene
from chalkgrad.viz.themes import Theme, get_theme

if TYPE_CHECKING:
    import graphviz
    from matplotlib.axes import Axes

_NOTEBOOK_SCALE = 0.62  # the smallest text is then about as large as a notebook's own


class Drawing(Worksheet):
    """A picture made by ``draw``. Notebooks show it inline, and ``save`` writes it to a file.

    >>> x = Value(3.0)
    >>> drawing = cg.draw(x * x)
    >>> drawing.min_font_px >= 24
    True
    >>> drawing.svg[:4]
    '<svg'
    """

    def __init__(
        self,
        scene: Scene,
        theme: str | Theme = "light",
        schematic: Schematic | None = None,
        down: bool = False,
        text: str = "",
        sheet: Sheet | None = None,
        key: "Drawing | None" = None,
        arranged_with: dict[str, Any] | None = None,
    ) -> None:
        """Wrap a scene. DOT and Mermaid are written from ``schematic``, which may run ``down``.

        ``text`` is what the picture says, for the REPL. ``arranged_with`` has the ``direction``
        and ``rows`` of a graph that ``arrange`` laid out, so that an animation can do so again.
        """
        self._text, self.arranged_with = text, arranged_with
        self.scene, self.theme, self.schematic, self._down = (
            scene,
            get_theme(theme),
            schematic,
            down,
        )
        self.sheet, self._key = sheet, key
        missing = "".join(line.missing for text in scene.texts for line, _, _ in text.lines())
        if missing:
            names = ", ".join(f"{c!r} (U+{ord(c):04X})" for c in dict.fromkeys(missing))
            message = f"no installed font has {names}, so the picture shows an empty box instead"
            warnings.warn(message, stacklevel=3)

    @property
    def key(self) -> "Drawing":
        """For a figure with ``blanks``, the same figure with the answers in their boxes."""
        return self._key or self

    @property
    def min_font_px(self) -> float:
        """The size of the smallest text, scripts aside, when fitted to a 1920×1080 slide."""
        sizes = [text.size for text in self.scene.texts]
        return min(sizes, default=float("inf")) * self._scale

    @property
    def _scale(self) -> float:
        return self.scene.bounds.slide_scale

    @cached_property
    def svg(self) -> str:
        """The picture as SVG: transparent, with text as paths, sized to fit a 1920×1080 slide."""
        return to_svg(self.scene, self._scale)

    @property
    def png(self) -> bytes:
        """The picture as PNG, on the theme's paper, sized to fit a 1920×1080 slide."""
        from chalkgrad.viz.files.paint import to_png

        return to_png(self.scene, self._scale, self.theme.paper)

    @property
    def pdf(self) -> bytes:
        """The picture as a transparent one-page PDF."""
        from chalkgrad.viz.files.paint import to_pdf

        return to_pdf([self.scene])

    @property
    def tikz(self) -> str:
        """The picture as TikZ to ``\\input``, with named nodes and LaTeX text, for pdfLaTeX."""
        from chalkgrad.viz.files.tikz.picture import to_tikz

        return to_tikz([self.scene], self.theme)

    def ids_of(self, node: Node) -> list[str]:
        """The ids of the groups in ``scene`` that show a node, which SVG has as ``data-id``.

        A folded node gives the card that hides it. A shared leaf may be drawn at each use, and a
        layer's tensor is spread over its neurons or edges, so there can be several.
        """
        if not isinstance(node, Node):
            raise TypeError(f"expected a Value or a Tensor, not {type(node).__name__}")
        if node not in self._ids:
            raise ValueError(f"{node!r} is not in this picture")
        return list(self._ids[node])

    def bounds_of(self, node: Node) -> Bounds:
        """The rectangle around those groups, in the coordinates of the scene and of ``ax=``."""
        groups = self.scene.groups
        return Bounds.around(groups[name].bounds for name in self.ids_of(node))

    @cached_property
    def _ids(self) -> dict[Node, list[str]]:
        ids = self.schematic.ids_by_node() if self.schematic else {}
        groups = self.scene.groups
        # A deep network's schematic also has the layers that its picture leaves out.
        drawn = {node: [name for name in names if name in groups] for node, names in ids.items()}
        return {node: names for node, names in drawn.items() if names}

    def to_graphviz(self) -> "graphviz.Digraph":
        """The same nodes and edges as a ``graphviz.Digraph``, labelled in plain Unicode."""
        return graph_text.to_graphviz(self._graph(), self.theme, self._down)

    def to_mermaid(self) -> str:
        """The same nodes and edges as a Mermaid flowchart, for Quarto and GitHub."""
        return graph_text.to_mermaid(self._graph(), self.theme, self._down)

    def _graph(self) -> Schematic:
        if self.schematic is None:
            raise ValueError("this picture is not a graph; save it as .svg, .png or .pdf")
        return self.schematic

    def paint(self, ax: "Axes") -> None:
        """Fill matplotlib axes with the picture, keeping its proportions."""
        from chalkgrad.viz.files.paint import paint

        paint(self.scene, ax)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write .svg, .png, .pdf, .tex, .pptx, .dot or .mmd, by the extension, and return the path.

        If it fails, no partial file is left, and an older file at the path is untouched.
        """
        path = Path(path).expanduser()
        formats: dict[str, Callable[[], bytes]] = {
            ".svg": lambda: self.svg.encode(),
            ".png": lambda: self.png,
            ".pdf": lambda: self.pdf,
            ".tex": lambda: self.tikz.encode(),
            ".pptx": lambda: to_pptx(figure_slides([self]), self.scene.title),
            ".dot": lambda: self.to_graphviz().source.encode(),
            ".mmd": lambda: self.to_mermaid().encode(),
        }
        if path.suffix.lower() not in formats:
            problem = f"unknown extension {path.suffix}" if path.suffix else "no extension"
            raise ValueError(f"can't save '{path}': {problem}; use {', '.join(formats)}")
        content = formats[path.suffix.lower()]()
        with replacing(path) as file:
            file.write(content)
        return path

    def _repr_svg_(self) -> str:
        # On its own paper, because a notebook may be light or dark.
        return to_svg(self.scene, min(_NOTEBOOK_SCALE, self._scale / 2), self.theme.paper)

    def __repr__(self) -> str:
        hint = f"<Drawing {self.scene.title!r}; write it with .save('figure.svg')>"
        return f"{self._text}\n{hint}" if self._text else hint
