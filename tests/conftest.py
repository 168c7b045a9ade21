import os

# The arrays here are small, and BLAS threads only get in the way of the parallel test workers.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")
