"""Changes to a finished figure: hiding, colouring, moving, annotating and revealing its nodes."""
