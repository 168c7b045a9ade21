"""Pages that answer the user: in a browser tab, in a notebook, or on a static site."""
