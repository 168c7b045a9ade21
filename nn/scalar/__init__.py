"""Networks of Values, as in micrograd, and their conversion to and from networks of Tensors."""
