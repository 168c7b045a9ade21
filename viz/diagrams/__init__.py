"""The ``neuron`` and ``network`` views of ``draw``."""
