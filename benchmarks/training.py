"""The DataLoader, schedulers and hooks, beside PyTorch's."""

import numpy as np
import torch
from harness import OURS, heading, race, report

import chalkgrad as cg

LIBRARIES = {OURS: cg, "PyTorch": torch}
NUMBERS = np.random.default_rng(0)


def epoch(features, by_row):
    X, y = NUMBERS.random((2048, features), "float32"), NUMBERS.integers(10, size=2048)

    def work(lib):
        data, tensors = lib.utils.data, (lib.tensor(X), lib.tensor(y))

        class Rows(data.TensorDataset):
            def __getitem__(self, i):
                return tensors[0][i], tensors[1][i]

        loader = data.DataLoader((Rows if by_row else data.TensorDataset)(*tensors), 64, True)
        return lambda: sum(labels.sum().item() for _, labels in loader)

    return work


def schedule(name, *settings):
    def work(lib):
        def run():
            optimizer = lib.optim.SGD([lib.zeros(1, requires_grad=True)], lr=0.1)
            scheduler = getattr(lib.optim.lr_scheduler, name)(optimizer, *settings)
            optimizer.step()
            for _ in range(1000):
                scheduler.step()
            return scheduler.get_last_lr()[0]

        return run

    return work


def call(hooks):
    def work(lib):
        layer, x = lib.nn.Identity(), lib.ones(())
        for _ in range(hooks):
            layer.register_forward_hook(lambda module, args, output: None)
        return lambda: layer(x)

    return work


def main():
    heading("Training")
    for name, work in {
        "an epoch of 2,048 × 64 from a TensorDataset": epoch(64, False),
        "the same with 784 features": epoch(784, False),
        "an epoch of 2,048 × 64, row by row": epoch(64, True),
        "1,000 steps of StepLR": schedule("StepLR", 300),
        "1,000 steps of CosineAnnealingLR": schedule("CosineAnnealingLR", 2000),
        "1,000 steps of OneCycleLR": schedule("OneCycleLR", 0.1, 2000),
        "a module call with no hook": call(0),
        "a module call with a hook": call(1),
    }.items():
        works = {library: work(lib) for library, lib in LIBRARIES.items()}
        np.testing.assert_allclose(*[float(run()) for run in works.values()])
        report(name, race(works, seconds=0.04, rounds=5))


if __name__ == "__main__":
    main()
