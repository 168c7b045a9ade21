"""A static site of a script's pages, in which chalkgrad runs in the browser, under Pyodide."""
