"""The ``neuron`` and ``network`` views of ``draw``.

layers (read off the graph) → plan (what to show, and its names) → neuron or network (places)
"""
