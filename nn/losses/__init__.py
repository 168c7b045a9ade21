"""Losses, as the functions in `F` and as modules."""
