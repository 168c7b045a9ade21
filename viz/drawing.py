"""A finished picture, and the files it can become."""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chalkgrad.autograd.files import replacing
from chalkgrad.autograd.node import Node, ancestors
from chalkgrad.nn.module import Module
from chalkgrad.viz.adjust import moving, revealing
from chalkgrad.viz.adjust.annotations import (
    Annotation,
    Picture,
    Placed,
    annotated,
    with_their_nodes,
)
from chalkgrad.viz.adjust.choices import listed
from chalkgrad.viz.adjust.labels import Side
from chalkgrad.viz.files import graph_text
from chalkgrad.viz.files.extensions import extension_of
from chalkgrad.viz.files.powerpoint import to_pptx
from chalkgrad.viz.files.slide_layout import figure_slides
from chalkgrad.viz.files.svg import to_svg
from chalkgrad.viz.homework.sheet import Sheet
from chalkgrad.viz.homework.worksheet import Worksheet
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.live.picture import PicturePage, show_finished
from chalkgrad.viz.scene.shapes import Bounds, Scene
from chalkgrad.viz.slideshow import Animation
from chalkgrad.viz.themes import Theme, get_theme

if TYPE_CHECKING:
    import graphviz
    from matplotlib.axes import Axes

_NOTEBOOK_SCALE = 0.62  # the smallest text is then about as large as a notebook's own
_FARTHEST = 10_000  # that a node may move, which is five slides


class Drawing(Worksheet):
    """A picture made by ``draw``. A notebook shows it inline.

    to see it       ``show()``, or ``paint(ax)`` into matplotlib axes
    to keep it      ``save(path)``, or as data ``svg``, ``png``, ``pdf`` and ``tikz``
    to change it    ``note``, ``brace`` and ``move``, each of which returns a new drawing
    to build it up  ``reveal``, which returns an animation
    as a worksheet  ``key``, ``blanks`` and ``grade``, if it was drawn with ``blanks=``

    >>> x = Value(3.0)
    >>> drawing = cg.draw(x * x)
    >>> drawing.min_font_px >= 24
    True
    >>> drawing.svg[:4]
    '<svg'
    """

    _given_ids: Mapping[Node | Module, Sequence[str]] = {}
    _annotations: tuple[Placed, ...] = ()
    _unannotated: "Drawing | None" = None  # as it was before its first note or brace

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
        ids: Mapping[Any, Sequence[str]] | None = None,
    ) -> None:
        """Wrap a scene. To make a drawing, call ``draw``.

        scene          the shapes and texts
        schematic      the graph that they show, from which DOT and Mermaid are written
        down           whether that graph runs downwards
        text           what the REPL prints in place of the picture
        sheet, key     for a worksheet, what it asks, and the drawing with the answers
        arranged_with  the ``direction`` and ``rows`` with which an animation can lay it out again
        ids            the scene's groups for any nodes and modules that the schematic lacks
        """
        self.scene, self.theme = scene, get_theme(theme)
        self.schematic, self._down, self.arranged_with = schematic, down, arranged_with
        self.sheet, self._key = sheet, key
        self._text, self._given_ids = text, ids or {}
        self._annotations, self._unannotated = (), None
        missing = "".join(line.missing for text in scene.texts for line, _, _ in text.lines())
        if missing:
            names = ", ".join(f"{c!r} (U+{ord(c):04X})" for c in dict.fromkeys(missing))
            message = f"no installed font has {names}, so the picture shows an empty box instead"
            warnings.warn(message, stacklevel=3)

    def _with_scene(self, scene: Scene, **changes: Any) -> "Drawing":
        """A new drawing with another scene. All else is kept, except attributes in ``changes``.

        ``arranged_with`` is dropped, since laying the graph out again would undo the change.
        """
        drawing = Drawing(scene, self.theme)
        for name in vars(drawing).keys() - {"scene", "arranged_with"}:
            setattr(drawing, name, getattr(self, name))
        vars(drawing).update(changes)
        return drawing

    def _with_key(self, adjust: Callable[["Drawing"], "Drawing"]) -> "Drawing":
        """The adjusted drawing, with a worksheet's key adjusted in the same way."""
        drawing = adjust(self)
        drawing._key = self._key and adjust(self._key)
        return drawing

    @property
    def key(self) -> "Drawing":
        """For a figure with ``blanks``, the same figure with the answers in their boxes."""
        return self._key or self

    @property
    def min_font_px(self) -> float:
        """The height in pixels of the smallest text, when the picture fills a 1920×1080 slide.

        Subscripts and superscripts don't count. ``draw`` aims for at least 24.
        """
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

    def ids_of(self, node: Node | Module) -> list[str]:
        """The ids of the SVG groups that show a node, which the SVG has as ``data-id``.

        A node that is folded into a box gives that box. There can be several, since a shared leaf
        may be drawn at each use, and a layer's tensor is spread over its neurons or edges. In an
        architecture diagram, a module gives its blocks.
        """
        if isinstance(node, Module) and node not in self._ids:
            raise ValueError(
                f"this {type(node).__name__} is not in this picture; "
                "only view='blocks' shows modules, and other views take their nodes"
            )
        if not isinstance(node, Node | Module):
            raise TypeError(f"expected a Value or a Tensor, not {type(node).__name__}")
        if node not in self._ids:
            raise ValueError(f"{node!r} is not in this picture")
        return list(self._ids[node])

    def bounds_of(self, node: Node | Module) -> Bounds:
        """The (left, top, right, bottom) of all that shows a node, in the units of ``position``."""
        groups = self.scene.groups
        return Bounds.around(groups[name].bounds for name in self.ids_of(node))

    def position(self, node: Node | Module) -> tuple[float, float]:
        """The centre (x, y) of a node's box, gate or circle, for drawing on it through ``ax=``.

        These are the data coordinates of the axes, and the units of ``move``: x grows to the right
        and y downwards. Of a node that is drawn in several places, this is the middle one.

        >>> x = Value(3.0)
        >>> y = x.tanh()
        >>> drawing = cg.draw(y)
        >>> drawing.position(x)[0] < drawing.position(y)[0]
        True
        """
        return moving.position(self.scene, self.schematic, self.ids_of(node))

    def move(self, node: Node | Module, dx: float, dy: float) -> "Drawing":
        """A new drawing with the node ``dx`` to the right and ``dy`` down. Its wires follow.

        The units are those of ``position``, in which a gate is about 60 wide.

        >>> x = Value(3.0)
        >>> drawing = cg.draw(x.tanh())
        >>> round(drawing.move(x, 0, 40).position(x)[1] - drawing.position(x)[1])
        40
        """
        for name, distance in (("dx", dx), ("dy", dy)):
            if isinstance(distance, bool) or not isinstance(distance, Real):
                raise TypeError(f"{name} must be a number, not {distance!r:.60}")
            if not math.fabs(distance) <= _FARTHEST:
                raise ValueError(f"{name} must be within ±{_FARTHEST:,}, not {distance!r}")
        ids, shift = self.ids_of(node), (float(dx), float(dy))

        def adjusted(drawing: Drawing) -> Drawing:
            if not any(shift):
                return drawing._with_scene(drawing.scene)
            return drawing._with_scene(moving.move(drawing.scene, drawing.schematic, ids, shift))

        # Notes and braces find room afresh, since the node may now be where one of them was.
        drawing = (self._unannotated or self)._with_key(adjusted)
        for placed in self._annotations:
            drawing = drawing._with_annotation(placed.annotation)
        return drawing

    def reveal(self, entries: Iterable[Any]) -> "Animation[Drawing]":
        """An animation that builds the picture up, a frame for each entry, with nothing shifting.

        An entry is a node or a list of them. Its frame adds those nodes, all that they are
        computed from, and the wires between. Notes and braces come with their nodes.

        >>> a, b = Value(2.0), Value(1.0)
        >>> c = a + b
        >>> e = c * b
        >>> cg.draw(e).reveal([[a, b], c, e])
        <Animation of 3 frames; try .show() or .save('figure.gif')>
        """
        if isinstance(entries, Node | str) or not isinstance(entries, Iterable):
            raise TypeError(
                f"reveal takes a list with an entry for each frame, not {entries!r:.60}"
            )
        frames, nodes = [], list[Node | Module]()
        for entry in entries:
            nodes += listed(entry, "reveal")
            frames.append(self._with_key(partial(Drawing._so_far, nodes=nodes)))
        if not frames:
            raise ValueError("reveal needs at least one entry")
        return Animation(frames)

    def _so_far(self, nodes: Sequence[Node | Module]) -> "Drawing":
        ids = {name for node in nodes for name in self.ids_of(node)}
        if self.schematic:
            scene, schematic = revealing.graph_so_far(self.scene, self.schematic, ids)
        else:
            inputs = ancestors(*(node for node in nodes if isinstance(node, Node)))
            ids.update(name for node in inputs for name in self._ids.get(node, ()))
            every = [name for names in self._ids.values() for name in names]
            scene, schematic = revealing.grids_so_far(self.scene, ids, every), None
        if scene is self.scene:
            return self._with_scene(replace(scene, frame=scene.bounds))
        scene, shown = with_their_nodes(scene, self._annotations)
        bare = self._unannotated and self._unannotated._with_key(lambda d: d._so_far(nodes))
        text = "\n".join(placed.said for placed in shown)
        return self._with_scene(
            scene, schematic=schematic, _text=text, _annotations=shown, _unannotated=bare
        )

    @cached_property
    def _ids(self) -> dict[Node | Module, list[str]]:
        ids = dict(self._given_ids)
        ids.update(self.schematic.ids_by_node().items() if self.schematic else ())
        groups = self.scene.groups
        # A deep network's schematic also has the layers that its picture leaves out.
        drawn = {node: [name for name in names if name in groups] for node, names in ids.items()}
        return {node: names for node, names in drawn.items() if names}

    def note(
        self, node: Node | Module, text: str, *, side: Side | None = None, color: Any = None
    ) -> "Drawing":
        """A new drawing with ``text`` near a node, and a line to it. It covers nothing.

        text   may have ``$…$`` maths and several lines. Long lines wrap.
        side   "above", "below", "left" or "right"; wherever there is room by default
        color  any matplotlib colour; the theme's highlight by default

        The picture grows if it must, except on a stepper's frame, where nothing shifts.

        >>> x = Value(3.0)
        >>> cg.draw(x * x).note(x, "used twice, so its gradient is $2x$")
        Note on x: used twice, so its gradient is 2x.
        <Drawing 'Computational graph'; try .show() or .save('figure.svg')>
        """
        if isinstance(node, list | tuple | set):
            raise TypeError("a note is about one node; for several, use .brace(nodes, text)")
        number = self._next_number
        return self._with_annotation(Annotation("note", number, (node,), text, side, color))

    def brace(
        self,
        nodes: Node | Module | Iterable[Node | Module],
        text: str,
        *,
        side: Side | None = None,
        color: Any = None,
    ) -> "Drawing":
        """A new drawing with a curly brace that spans these nodes, and ``text`` at its tip.

        Where a brace would seem to include other nodes, or would cover something, the nodes get
        a dashed outline instead. ``text``, ``side`` and ``color`` are as for ``note``.

        >>> a, b = Value(2.0), Value(1.0)
        >>> e = a * b
        >>> cg.draw(e).brace([a, b], "inputs", side="left")
        Brace on a, b: inputs.
        <Drawing 'Computational graph of e'; try .show() or .save('figure.svg')>
        """
        each, number = tuple(listed(nodes, "brace")), self._next_number
        return self._with_annotation(Annotation("brace", number, each, text, side, color))

    @property
    def _next_number(self) -> int:
        return 1 + max((placed.annotation.number for placed in self._annotations), default=0)

    def _with_annotation(self, annotation: Annotation) -> "Drawing":
        for node in annotation.nodes:
            self.ids_of(node)  # It says what is wrong with a node that is not here.
        versions = [self, self._key] if self._key else [self]
        scenes = [each.scene for each in versions]
        picture = Picture(scenes, self.theme, self.schematic, self._down, self._ids)
        scenes, placed = annotated(picture, annotation)
        drawing, *key = (
            each._with_scene(
                scene,
                _annotations=(*each._annotations, placed),
                _unannotated=each._unannotated or each,
                _text=f"{each._text}\n{placed.said}".lstrip("\n"),
            )
            for each, scene in zip(versions, scenes, strict=True)
        )
        drawing._key = key[0] if key else None
        return drawing

    def to_graphviz(self) -> "graphviz.Digraph":
        """The same nodes and edges as a ``graphviz.Digraph``, labelled in plain Unicode."""
        return graph_text.to_graphviz(self._graph(), self.theme, self._down)

    def to_mermaid(self) -> str:
        """The same nodes and edges as a Mermaid flowchart, for Quarto and GitHub."""
        return graph_text.to_mermaid(self._graph(), self.theme, self._down)

    def _graph(self) -> Schematic:
        if self.schematic is None:
            raise ValueError(
                "this picture is not a graph; save it as .svg, .png, .pdf, .tex or .pptx"
            )
        return self.schematic

    def paint(self, ax: "Axes") -> None:
        """Fill matplotlib axes with the picture, keeping its proportions."""
        from chalkgrad.viz.files.paint import paint

        paint(self.scene, ax)

    def save(self, path: str | os.PathLike[str]) -> Path:
        r"""Write the picture to a file, and return its path. The extension chooses the format:

        .svg   vector graphics with a transparent background, for slides and web pages
        .png   pixels that fit a 1920×1080 slide, on the theme's background
        .pdf   one transparent page, cropped to the picture
        .tex   a TikZ picture to ``\input``
        .pptx  a PowerPoint slide; needs the pptx extra
        .dot   a graph's nodes and edges for Graphviz
        .mmd   the same for Mermaid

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
        content = formats[extension_of(path, formats)]()
        with replacing(path) as file:
            file.write(content)
        return path

    def show(self) -> None:
        """Put the picture in front of you: inline in a notebook, and otherwise in a browser tab.

        The same tab is used each time, and the prompt stays free.
        """
        show_finished(self, lambda: PicturePage(self))

    def _repr_svg_(self) -> str:
        # On its own paper, because a notebook may be light or dark.
        return to_svg(self.scene, min(_NOTEBOOK_SCALE, self._scale / 2), self.theme.paper)

    def __repr__(self) -> str:
        hint = f"<Drawing {self.scene.title!r}; try .show() or .save('figure.svg')>"
        return f"{self._text}\n{hint}" if self._text else hint
