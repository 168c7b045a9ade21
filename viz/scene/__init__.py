"""Shapes and typeset text, and how they become SVG, PNG and PDF. Nothing here knows of graphs."""
