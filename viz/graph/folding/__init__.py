"""Ways of merging nodes, so that one card stands for several."""
