"""``Plot``, which every plotting function returns."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.plots.arguments import span
from chalkgrad.viz.plots.assembly import fill_axes, new_figure
from chalkgrad.viz.plots.axes import AxesPanel, Axis
from chalkgrad.viz.plots.backend import record
from chalkgrad.viz.plots.layout import Grid, Layout, lay_out
from chalkgrad.viz.plots.options import Common, Labelled
from chalkgrad.viz.plots.panel import Panel
from chalkgrad.viz.scene.shapes import Scene
from chalkgrad.viz.themes import Theme, get_theme


class Plot(Drawing):
    """What the functions of ``cg.plot`` return: a matplotlib figure that acts as a ``Drawing``.

    ``.show()`` puts it on the screen, ``.save("figure.svg")`` in a file, and ``.figure`` lets you
    change it with matplotlib. ``a + b`` lays b's curves and points over a's axes. ``.accuracy`` is
    that of a classifier on the points shown, and otherwise None. A plot has no nodes, so it can't
    use a drawing's methods for those, such as ``note`` and ``move``.

    >>> waves = cg.plot.curves(cg.sin, title="waves") + cg.plot.curves(cg.cos)
    >>> waves.figure.axes[0].get_xlim()
    (np.float64(-3.0), np.float64(3.0))
    >>> waves
    <Drawing 'waves'; try .show() or .save('figure.svg')>
    """

    accuracy: float | None = None
    # A plot makes its scene late, so it doesn't run `Drawing.__init__`, which sets these.
    schematic, sheet, arranged_with, _key, _down, _text = None, None, None, None, False, ""

    def __init__(
        self,
        parts: Sequence[Panel],
        columns: int = 1,
        *,
        title: str = "",
        theme: str | Theme = "light",
        ax: Axes | None = None,
    ) -> None:
        """Set panels in rows of ``columns``. To make a plot, call a function of ``cg.plot``."""
        self.parts, self.columns, self.theme = tuple(parts), columns, get_theme(theme)
        self.heading = heading = str(title or "")
        if heading and len(parts) == 1 and not parts[0].title:
            self.parts, heading = (replace(parts[0], title=heading),), ""
        (self._layout,) = lay_out([Grid(self.parts, columns, title=heading)])
        # These are made on first use, as many plots are only ever a part of another.
        self._figure: Figure | None = None
        self._drawing: Drawing | None = None
        self._first_drawing: Drawing | None = None
        if ax is not None:
            self.paint(ax)

    @property
    def _grid(self) -> Grid:
        return Grid(self.parts, self.columns, title=self._layout.heading)

    def _laid_out(self, layout: Layout) -> Self:
        """A copy with the panels and places of another layout, and with no figure yet."""
        plot = copy(self)
        plot.parts, plot._layout = tuple(cell.panel for cell in layout.cells), layout
        plot._figure = plot._drawing = plot._first_drawing = None
        return plot

    @property
    def figure(self) -> Figure:
        """The matplotlib figure. What you change in it shows when the plot is shown or saved."""
        if self._figure is None:
            self._figure = new_figure(self._layout, self.theme)
            self._drawing = self._first_drawing = self._record(self._figure)
        return self._figure

    @property
    def is_edited(self) -> bool:
        """Whether you have changed ``figure``. ``panels`` then takes it as a finished picture."""
        return self._first_drawing is not None and self.svg != self._first_drawing.svg

    @property
    def scene(self) -> Scene:  # type: ignore[override]
        """The shapes and texts of the picture, from which its files are written."""
        return self._current().scene

    @property
    def svg(self) -> str:
        """The picture as SVG: transparent, with text as paths, sized to fit a 1920×1080 slide."""
        return self._current().svg

    def _current(self) -> Drawing:
        if self._figure is not None:  # The user may have changed it, and matplotlib can't say.
            return self._record(self._figure)
        if self._drawing is None:
            self._drawing = self._record(new_figure(self._layout, self.theme))
        return self._drawing

    def _record(self, figure: Figure) -> Drawing:
        scene = record(figure)
        titles = [plain(part.title).replace("\n", " ") for part in self.parts]
        heading = plain(self._layout.heading).replace("\n", " ")
        scene.title = heading or "; ".join(filter(None, titles)) or "Plot"
        scene.description = " ".join(
            f"{title}: {part.describe()}" if title else part.describe()
            for title, part in zip(titles, self.parts, strict=True)
        )
        return Drawing(scene, self.theme)

    def paint(self, ax: Axes) -> None:
        """Draw into matplotlib axes. Several panels become insets, in ``ax.child_axes``."""
        if not isinstance(ax, Axes):
            raise TypeError(f"ax must be one pair of matplotlib axes, not {ax!r:.60}")
        if self.is_edited:
            super().paint(ax)
        else:
            fill_axes(ax, self._layout, self.theme)

    @classmethod
    def _of_axes(cls, panel: AxesPanel, options: Labelled) -> Self:
        """A plot of one panel, with the user's title, labels and limits in place of its own."""
        given: dict[str, Any] = dict(options)

        def changed(axis: Axis, letter: str) -> Axis:
            label, limits = given.pop(f"{letter}label", None), given.pop(f"{letter}lim", None)
            axis = axis if label is None else replace(axis, label=str(label))
            return axis if limits is None else replace(axis, limits=span(limits, f"{letter}lim"))

        x, y = changed(panel.x, "x"), changed(panel.y or Axis(), "y")
        title = str(given.pop("title", panel.title) or "")
        return cls._of_panels([replace(panel, x=x, y=panel.y and y, title=title)], 1, given)

    @classmethod
    def _of_panels(cls, parts: Sequence[Panel], columns: int, options: Mapping[str, Any]) -> Self:
        if unknown := options.keys() - Common.__annotations__:
            raise TypeError(f"this plot has no option {min(unknown)!r}")
        return cls(parts, columns, **options)

    def __repr__(self) -> str:
        texts = [(plain(part.title), part.as_text()) for part in self.parts]
        said = [f"{title}: {text}" if title else text for title, text in texts if text]
        return "\n".join([*said, super().__repr__()])

    def __add__(self, other: "Plot") -> "Plot":
        """A new plot, with the other's curves and points laid over this one's axes."""
        if not isinstance(other, Plot):
            return NotImplemented
        if self.is_edited or other.is_edited:
            raise ValueError("a + b would lose the changes made to .figure; add first, then edit")
        match self.parts, other.parts:
            case (AxesPanel() as below,), (AxesPanel() as above,):
                return Plot([below.overlaid(above)], theme=self.theme)
        raise TypeError("only single plots with axes can be overlaid; try plot.panels(a, b)")
