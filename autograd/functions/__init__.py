"""Functions written from the ops in `ops/`, and so need no derivative rules of their own."""
