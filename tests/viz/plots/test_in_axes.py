import numpy as np
import pytest
from matplotlib.figure import Figure

import chalkgrad as cg


@pytest.mark.parametrize("log", [False, True])
def test_axes_take_the_plots_coordinates(log):
    ax = Figure().add_subplot()
    plot = cg.plot.curves(cg.exp, xlim=(-1, 2), ylim=(0.5, 8), log=log, ax=ax)
    ax.plot([5], [100])  # outside the limits, which must stay as they are
    ax.figure.draw_without_rendering()
    (frame,) = plot.scene.frames
    corners = [(frame.left, frame.bottom), (frame.right, frame.top)]
    painted = ax.artists[0].get_transform().transform(corners)
    np.testing.assert_allclose(ax.transData.transform([(-1, 0.5), (2, 8)]), painted)
