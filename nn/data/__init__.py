"""Datasets, and the loader that deals them into batches. Its public name is `utils.data`.

>>> from chalkgrad.utils.data import DataLoader, TensorDataset
>>> loader = DataLoader(TensorDataset(*cg.datasets.moons(100)), batch_size=64, shuffle=True)
>>> [X.shape for X, y in loader]
[(64, 2), (36, 2)]
"""

from chalkgrad.autograd.pytorch.missing import explain_module
from chalkgrad.nn.data.collate import default_collate
from chalkgrad.nn.data.dataloader import DataLoader
from chalkgrad.nn.data.dataset import (
    ConcatDataset,
    Dataset,
    IterableDataset,
    Subset,
    TensorDataset,
    random_split,
)
from chalkgrad.nn.data.sampler import (
    BatchSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    SubsetRandomSampler,
    WeightedRandomSampler,
)

__all__ = [
    "BatchSampler",
    "ConcatDataset",
    "DataLoader",
    "Dataset",
    "IterableDataset",
    "RandomSampler",
    "Sampler",
    "SequentialSampler",
    "Subset",
    "SubsetRandomSampler",
    "TensorDataset",
    "WeightedRandomSampler",
    "default_collate",
    "random_split",
]

explain_module(__name__, "utils.data")
