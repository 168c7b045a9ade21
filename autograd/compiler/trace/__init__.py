"""Run a function on stand-ins, and record what it computes."""
