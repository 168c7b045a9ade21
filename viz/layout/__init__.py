"""Giving each box and arrow of a picture its place.

``schematic.py`` defines what is laid out: cards, which are the boxes, and the wires between them.
``compose.py`` tries several layouts, picks the best for a slide, and draws the shapes into it.

any graph        columns → heights → placement, with wrapping into rows and routes for the wires
a recurrent net  unrolled
an architecture  the files that start with block_
"""
