"""Runs the demos.

Read in this order: script, lectures, performance, terminal, slide, printout, page, deck,
powerpoint.
"""
