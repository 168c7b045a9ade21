"""The recorded graph as a figure needs it: its numbers, its names and its folds."""
