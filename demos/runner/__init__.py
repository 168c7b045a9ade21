"""Runs the demos. Read in this order: script, lectures, performance, terminal, page, deck."""
