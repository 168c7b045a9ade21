"""Runs the demos. Read in order: script, lectures, performance, terminal, slide, page, deck."""
