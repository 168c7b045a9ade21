"""A function's graph with a slider on each input.

Reading order: sliders, runs, lettering, pictures, explorer. Only pictures needs matplotlib.
"""

from chalkgrad.viz.live.explore.explorer import Explorer, explore

__all__ = ["Explorer", "explore"]
