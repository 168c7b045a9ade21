"""Rewrite terms so that there is less to compute."""
