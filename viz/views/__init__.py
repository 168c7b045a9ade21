"""What each view of ``draw`` shows. Each is a function from a subject and a request to a drawing.

graphs.py  "flow" and "circuit". The files beside it are its parts.
networks/  "neuron" and "network"
blocks/    "blocks"

A view describes its picture as a schematic: a card for each box, gate or circle, and a wire for
each arrow. A fold is one card that stands for several nodes.
"""
