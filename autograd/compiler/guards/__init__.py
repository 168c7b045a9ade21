"""Find the Python variables that a function can reach, and notice when they change."""
