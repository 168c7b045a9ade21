"""The lectures, as one short script a topic. `chalkgrad demo` lists them.

Each script is ordinary Python, cut into steps by `# %%` lines as a notebook is cut into cells.
The comment under that line is the step's caption, and the value of its last line is its figure.
"""
