"""`cg.fit`: the training loop, its batches and what it reports."""
