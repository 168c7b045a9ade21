"""Run a program: load a call's numbers, run the instructions, and hand the results back."""
