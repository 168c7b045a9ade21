"""Formulas, and how they are printed as Unicode and as LaTeX."""
