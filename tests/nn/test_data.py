"""Datasets, samplers and the DataLoader."""

from collections import namedtuple

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F
from chalkgrad.utils import data
from chalkgrad.utils.data import DataLoader, TensorDataset

X, Y = np.arange(20.0).reshape(10, 2), np.arange(10)
Point = namedtuple("Point", "x y")


def labels(loader):
    return [y.tolist() for _, y in loader]


def test_every_way_to_import_gives_the_same_classes():
    import chalkgrad.utils.data as dotted
    from chalkgrad.optim.lr_scheduler import StepLR
    from chalkgrad.utils.data.sampler import SubsetRandomSampler

    assert dotted is data is cg.utils.data
    assert SubsetRandomSampler is data.SubsetRandomSampler
    assert StepLR is cg.optim.lr_scheduler.StepLR is cg.nn.optim.lr_scheduler.StepLR


def test_batches_in_order_and_shuffled():
    table = TensorDataset(X.astype("float32"), Y)
    assert labels(DataLoader(table, 4, num_workers=2)) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]
    assert [len(DataLoader(table, 4, drop_last=drop)) for drop in (False, True)] == [3, 2]
    a, b = (DataLoader(table, 10, True, generator=cg.Generator().manual_seed(1)) for _ in "ab")
    first = labels(a)
    assert first == labels(b) != labels(a)
    assert sorted(first[0]) == Y.tolist()
    x, y = next(iter(a))
    assert (x.dtype, x.op, x[:, 0].tolist()) == (cg.float32, None, (2 * y).tolist())


def test_a_table_is_read_in_one_look_up_unless_it_has_its_own_getitem():
    class Doubled(TensorDataset):
        def __getitem__(self, i):
            return [2 * x for x in super().__getitem__(i)]

    x = cg.tensor(X, requires_grad=True)
    part = data.Subset(data.Subset(TensorDataset(x, Y), cg.tensor([9, 7, 5])), [2, 0])
    rows, y = next(iter(DataLoader(part, 2)))
    assert y.tolist() == [5, 9]
    assert rows.inputs[0] is x
    rows, y = next(iter(DataLoader(data.Subset(Doubled(x, Y), [5, 9]), 2)))
    rows.sum().backward()
    assert (y.tolist(), x.grad[:, 0].tolist()) == ([10, 18], [0] * 5 + [2, 0, 0, 0, 2])


def test_random_samplers():
    cg.manual_seed(0)
    assert sorted(data.SubsetRandomSampler([3, 8, 5])) == [3, 5, 8]
    assert sorted(data.RandomSampler(range(2), num_samples=4)) == [0, 0, 1, 1]
    assert set(data.RandomSampler(range(3), True, 50)) == {0, 1, 2}
    shares = np.bincount(list(data.WeightedRandomSampler([1, 0, 3], 4000))) / 4000
    assert shares == pytest.approx([0.25, 0, 0.75], abs=0.03)


def program(library):
    """Everything that involves no chance, as plain lists."""
    data = library.utils.data

    class Stream(data.IterableDataset):
        def __iter__(self):
            return iter(range(5))

    def plain(x):
        if isinstance(x, dict):
            return {key: plain(entry) for key, entry in x.items()}
        if isinstance(x, list | tuple):
            return type(x).__name__, [plain(entry) for entry in x]
        return ("tensor", x.tolist()) if isinstance(x, library.Tensor) else x

    table = data.TensorDataset(library.tensor(X), library.tensor(Y))
    records = [{"p": Point(X[i], i), "name": str(i), "ok": i > 1} for i in range(3)]
    loaders = [
        data.DataLoader(Stream(), 2, drop_last=True),
        data.DataLoader(records, 2),
        data.DataLoader(table + data.Subset(table, [3]), batch_sampler=[[10, 0], [-1]]),
        data.DataLoader(table, 2, sampler=[4, 2, 0], collate_fn=len),
        data.DataLoader(list(X[:2]), None),
    ]
    parts = data.random_split(range(11), [0.5, 0.25, 0.25])
    assert sorted(x for part in parts for x in part) == list(range(11))
    return [[plain(batch) for batch in loader] for loader in loaders], list(map(len, parts))


def test_streams_records_and_joined_datasets():
    (stream, records, joined, counted, single), lengths = program(cg)
    assert stream == [("tensor", [0, 1]), ("tensor", [2, 3])]
    point = ("Point", [("tensor", [[4, 5]]), ("tensor", [2])])
    assert records[1] == {"p": point, "name": ("list", ["2"]), "ok": ("tensor", [True])}
    assert joined[0] == ("list", [("tensor", [[6, 7], [0, 1]]), ("tensor", [3, 0])])
    assert (counted, single[1], lengths) == ([2, 1], ("tensor", [2, 3]), [6, 3, 2])


@pytest.mark.peers
def test_the_same_batches_as_pytorch():
    import torch

    assert program(cg) == program(torch)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: TensorDataset(X, Y[1:]), "one row for each example"),
        (lambda: DataLoader(X, shuffle=True, sampler=[0]), "shuffle and sampler"),
        (lambda: DataLoader(zip(X, Y, strict=True)), "TensorDataset"),
        (lambda: DataLoader(X, 0), "batch_size must be at least 1"),
        (lambda: list(DataLoader([X[0], X[:, 0]], 2)), "pad them"),
        (lambda: list(DataLoader([None])), "batch of NoneType"),
        (lambda: data.random_split(X, [5, 4]), "add up to 9"),
        (lambda: cg.fit(nn.Linear(2, 1), DataLoader(X), F.mse_loss), "loader, loss="),
        (lambda: cg.fit(nn.Linear(2, 1), DataLoader(X), loss=F.mse_loss), "pairs"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mistake()


@pytest.mark.parametrize("compile", [False, True])
def test_fit_on_a_loader_equals_fit_on_its_tensors(compile):
    def losses(*args, **settings):
        cg.manual_seed(0)
        history = cg.fit(nn.LazyLinear(1), *args, loss=F.mse_loss, epochs=3, **settings)
        return history.loss + history.val_loss

    loader = DataLoader(TensorDataset(X, Y), 4)
    expected = losses(X, Y, batch_size=4, shuffle=False, validation=(X, Y))
    assert losses(loader, validation=loader, compile=compile) == pytest.approx(expected)
