"""The methods and operators of Values and Tensors. Each one calls an op, or leaves the graph."""
