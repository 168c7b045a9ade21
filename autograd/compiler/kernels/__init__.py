"""The native loops. This is the only part of chalkgrad that imports llvmlite.

A kernel is described by a small tuple, such as a `Nest`, whose method `write` spells it out. That
method is ordinary Python which runs once. Its arithmetic on `Vector`s computes nothing, but leaves
instructions behind, so its own loops and `if`s cost the kernel nothing.

Read code.py and vectors.py first, and then cursors.py, lines.py and nests.py.
"""
