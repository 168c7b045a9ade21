"""Turn terms into instructions over fixed buffers.

Each term becomes a few statements (terms.py, writer.py and the folder ops). Statements that can
share a loop are grouped (fusion.py), and each group becomes one kernel (bodies.py).
"""
