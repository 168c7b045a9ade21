"""Layers that work on tensors. Each file has one kind of layer, and its function for `F`."""
