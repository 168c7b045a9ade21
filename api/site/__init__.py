"""A static site of a script's pages, in which chalkgrad runs in the browser, under Pyodide.

writing   the files of the site
contents  what the script puts there, which it finds by two trial runs
trial     one such run, in a process of its own
watching  which files a run uses, and what a browser would forbid
running   how the script is run, both in a trial and in the browser
skipping  how a run does without the drawing libraries
imports   which parts of chalkgrad the site needs
runtime   where Pyodide and NumPy come from
folder    how the files are put in place
"""
