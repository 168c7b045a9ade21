"""Stepping through a convolution, a pooling or a matrix product one entry at a time."""
