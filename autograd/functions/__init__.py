"""Functions written from the ops in `ops/`, which therefore need no derivative rules."""
