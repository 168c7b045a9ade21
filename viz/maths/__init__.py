"""What nodes are called and how formulas are written, as Unicode and as LaTeX."""
