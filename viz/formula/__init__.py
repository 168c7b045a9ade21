"""Formulas, and how they are printed as Unicode and as LaTeX.

Reading order:

- a formula and how it prints: tree, printers, terms
- names and labels: markup, symbols
- writing one recorded op: notation, settings, small_arrays
- writing many, tidied: expressions, algebra, from_graph
"""
