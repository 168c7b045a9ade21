"""Paint a plot into matplotlib axes so that what the user adds there lands in the right place."""

from typing import TYPE_CHECKING

from chalkgrad.viz.plots.scales import Scale
from chalkgrad.viz.plots.slide import Slide

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def paint_in_data_coordinates(slide: Slide, x: Scale, y: Scale, ax: "Axes") -> None:
    from matplotlib.transforms import Bbox, BboxTransformFrom

    from chalkgrad.viz.files.paint import SceneArtist

    # The axes hold the whole picture, margins included, so their limits lie outside the frame's.
    whole, (frame,) = slide.bounds, slide.frames
    across = [(edge - frame.left) / frame.width for edge in (whole.left, whole.right)]
    up = [(frame.bottom - edge) / frame.height for edge in (whole.bottom, whole.top)]
    ax.set(xscale="log" if x.log else "linear", yscale="log" if y.log else "linear")
    ax.set(xlim=[_at(x, share) for share in across], ylim=[_at(y, share) for share in up])
    ax.set(aspect="auto", box_aspect=whole.height / whole.width)
    ax.set_axis_off()
    area = Bbox([[whole.left, whole.bottom], [whole.right, whole.top]])
    artist = SceneArtist(slide, BboxTransformFrom(area) + ax.transAxes)
    artist.set_zorder(-1)
    ax.add_artist(artist)


def _at(scale: Scale, share: float) -> float:
    if scale.log:
        return float(scale.low * (scale.high / scale.low) ** share)
    return scale.low + (scale.high - scale.low) * share
