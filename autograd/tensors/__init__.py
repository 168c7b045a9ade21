"""What only Tensors need: their arrays, writes to them, and ways to make them."""
