"""The ``neuron`` and ``network`` views of ``draw``.

layers (read off the graph) → plan (what to show, and its names) → neuron or network (places)
"""

from chalkgrad.viz.views.networks.views import draw_network, draw_neuron

__all__ = ["draw_network", "draw_neuron"]
