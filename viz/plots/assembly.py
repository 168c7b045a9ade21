"""Turning a layout into matplotlib axes, in a figure of our own or in the user's axes."""

from dataclasses import dataclass, replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Transform

from chalkgrad.viz.plots.axes import AxesPanel
from chalkgrad.viz.plots.layout import HEADING_PX, Cell, Layout
from chalkgrad.viz.plots.legends import Block, add_legend
from chalkgrad.viz.plots.panel import Handles, Key, Panel
from chalkgrad.viz.plots.style import DPI, LABEL_PX, Style
from chalkgrad.viz.scene.shapes import MARGIN, Bounds
from chalkgrad.viz.themes import Theme


def new_figure(layout: Layout, theme: Theme) -> Figure:
    """A figure whose pixels are the layout's."""
    page = layout.bounds.grown(MARGIN)
    figure = Figure((page.width / DPI, page.height / DPI), DPI, frameon=True)
    figure.set_layout_engine("none")
    figure.patch.set(facecolor=theme.paper, linewidth=0)
    _Page(figure, figure.transFigure, page, Style(theme)).fill(layout)
    for artist in figure.findobj():
        artist.set_path_effects([])  # No argument keeps the rcParam path.effects out.
    return figure


def fill_axes(ax: Axes, layout: Layout, theme: Theme) -> None:
    """One panel takes over the axes, if they are of its kind. Anything else becomes insets."""
    (cell, *others), style = layout.cells, Style(theme)
    is_plot = isinstance(cell.panel, AxesPanel) or cell.panel.projection != "rectilinear"
    if is_plot and not others and not layout.heading and ax.name == cell.panel.projection:
        _draw_alone(cell.panel, ax, style)
        return
    if ax.name != "rectilinear":
        raise ValueError(f"this plot needs ordinary axes, but ax= has the projection {ax.name!r}")
    page = layout.bounds.grown(MARGIN)
    ax.set_axis_off()
    ax.set_box_aspect(page.height / page.width)
    ax.apply_aspect()
    style = replace(style, pt=ax.bbox.width * 72 / ax.figure.dpi / page.width)
    _Page(ax, ax.transAxes, page, style).fill(layout)


def _draw_alone(panel: Panel, ax: Axes, style: Style) -> None:
    earlier = [(h, Key(label, h)) for h, label in zip(*ax.get_legend_handles_labels(), strict=True)]
    handles = panel.draw_alone(ax, style)
    entries = [*earlier, *((handle, key) for key, handle in handles.items())]
    if panel.title:
        style.write(ax.set_title(""), panel.title, LABEL_PX)
    if entries and isinstance(panel, AxesPanel) and panel.y is None:  # There is no room inside.
        add_legend(ax, entries, style, len(entries), **_hanging(0.5, -0.8, ax.transAxes))
    elif entries:
        add_legend(ax, entries, style, facecolor=style.theme.paper, edgecolor="none")


def _hanging(x: float, y: float, transform: Transform) -> dict[str, Any]:
    """The place of a bare legend whose top is centred on a point."""
    anchor = {"loc": "upper center", "bbox_to_anchor": (x, y), "bbox_transform": transform}
    return anchor | {"frameon": False, "borderpad": 0, "borderaxespad": 0}


@dataclass(frozen=True)
class _Page:
    """A figure or axes, whose area shows these bounds of a layout."""

    owner: Figure | Axes
    transform: Transform  # from shares of that area
    bounds: Bounds
    style: Style

    def fill(self, layout: Layout) -> None:
        handles: Handles = {}
        for cell in layout.cells:
            handles = self._fill_cell(cell) | handles
        if layout.heading:
            top = self._at(layout.middle, layout.bounds.top)
            text = self.owner.text(*top, "", ha="center", va="top", transform=self.transform)
            self.style.write(text, layout.heading, HEADING_PX)
        if layout.legend.keys:
            top = self._at(layout.middle, layout.bounds.bottom - layout.legend.height)
            self._legend(self.owner, layout.legend, handles, _hanging(*top, self.transform))

    def _fill_cell(self, cell: Cell) -> Handles:
        box = cell.panel.axes_around(frame := cell.frame)
        ax, handles = self._add_axes(box, cell.panel.projection), {}
        if cell.inner:
            ax.set_axis_off()
            area = Bounds.centred(*cell.inner.bounds.centre, box.width, box.height)
            _Page(ax, ax.transAxes, area, self.style).fill(cell.inner)
        else:
            handles = cell.panel.draw(ax, self.style)
        inside = replace(self, bounds=box)
        x, y = inside._at(frame.centre[0], frame.top + cell.title_bottom)
        title = ax.set_title("", loc="center", pad=0, y=y, va="bottom")
        title.set_position((x, y))  # 3D axes move their title down.
        self.style.write(title, cell.title, LABEL_PX)
        if cell.legend.keys:
            top = inside._at(frame.centre[0], frame.top + cell.legend_top)
            self._legend(ax, cell.legend, handles, _hanging(*top, ax.transAxes))
        return handles

    def _add_axes(self, box: Bounds, projection: str) -> Axes:
        (left, bottom), (right, top) = self._at(box.left, box.bottom), self._at(box.right, box.top)
        add = self.owner.add_axes if isinstance(self.owner, Figure) else self.owner.inset_axes
        return add((left, bottom, right - left, top - bottom), projection=projection)

    def _legend(
        self, owner: Figure | Axes, legend: Block, handles: Handles, place: dict[str, Any]
    ) -> None:
        entries = [(handles[key], key) for key in legend.keys]
        add_legend(owner, entries, self.style, legend.columns, **place)

    def _at(self, x: float, y: float) -> tuple[float, float]:
        left, top, right, bottom = self.bounds
        return (x - left) / (right - left), (bottom - y) / (bottom - top)
