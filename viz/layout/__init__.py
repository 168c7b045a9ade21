"""Giving the cards and wires of a schematic their places."""
