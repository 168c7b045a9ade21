"""Stepping through a convolution, a pooling or a matrix product one entry at a time.

Reading order:

- arrays, reshapes, operation: an op's arrays as grids, and what each entry is made from
- equations, moment, text_grids, steps, walk: what a step says and lights, and the order of steps
- layout, grids, sum_captions, frames: a step as a slide
"""
