"""The names that exist only so that PyTorch code runs. Nothing here is needed to read the core."""
