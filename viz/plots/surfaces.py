"""A function of two inputs as a surface."""

from typing import Any, Unpack

import numpy as np

from chalkgrad.viz.plots.arguments import span, span_or_around
from chalkgrad.viz.plots.evaluation import one_output
from chalkgrad.viz.plots.figure import Common, Plot, on_slide
from chalkgrad.viz.plots.landscape import Landscape
from chalkgrad.viz.plots.scales import Scale
from chalkgrad.viz.plots.tiling import tiles_of


def surface(
    model: Any,
    xlim: Any = (-1, 1),
    ylim: Any = None,
    zlim: Any = None,
    *,
    xlabel: str = "$x_1$",
    ylabel: str = "$x_2$",
    zlabel: str = "",
    azimuth: float = -122,
    elevation: float = 26,
    **options: Unpack[Common],
) -> Plot:
    """A model with two inputs and one output, as a surface. ``ylim`` is ``xlim`` unless given.

    azimuth    where the viewer stands, in degrees from the x₁ axis towards the x₂ axis
    elevation  and how far above the floor, from 5 to 85 degrees

    >>> ridge = cg.plot.surface(lambda x1, x2: cg.sigmoid(5 * x1 - 5 * x2 + 1))
    """
    if not 5 <= elevation <= 85 or not np.isfinite(azimuth):
        raise ValueError(
            f"azimuth must be finite and elevation from 5 to 85, not {azimuth} and {elevation}"
        )
    x = span(xlim, "xlim")
    y = x if ylim is None else span(ylim, "ylim")
    low, high = np.transpose([x, y])
    tiles = tiles_of(lambda shares: one_output(model, low + shares * (high - low)))
    if not len(tiles):
        raise ValueError(f"the model is nan or infinite everywhere in {x} × {y}")
    z = span_or_around(zlim, "zlim", tiles[..., 2], 0.01)
    labels = str(xlabel), str(ylabel), str(zlabel)
    panel = Landscape(tiles, Scale(*x), Scale(*y), Scale(*z), labels, azimuth, elevation)
    return on_slide([panel], 1, options)
