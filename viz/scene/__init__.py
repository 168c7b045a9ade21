"""Shapes and typeset text, which every picture comes down to. Nothing here knows of graphs."""
