"""The native loops. This is the only part of chalkgrad that imports Numba.

Every kernel has the form `kernel(out, a, b, c, sizes)`: four pointers to entries, and one to the
integers that say how many there are and how they lie. It returns whether all went well. No shape
is compiled into a kernel, so one copy of it serves every graph.
"""
