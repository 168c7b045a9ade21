"""Convolutional networks and their layers, eager, beside PyTorch. All in float32."""

from functools import partial

import numpy as np
import torch
from course_models_tasks import eager_step, named, new_optimizer, normal
from harness import OURS, heading, race, report

import chalkgrad as cg

LIBRARIES = {OURS: cg, "PyTorch": torch}


def with_equal_weights(library, model):
    shapes = {key: tuple(p.shape) for key, p in model.state_dict().items()}
    model.float().load_state_dict({k: library.tensor(0.1 * normal(*s)) for k, s in shapes.items()})
    return model


def training_step(library, task):
    model = with_equal_weights(library, task.model(library))
    optimizer, data = new_optimizer(library, task, model), map(library.tensor, task.data())
    return eager_step(partial(task.loss, library, model), optimizer, *data)


def layer_pass(library, name, arguments, shape):
    layer = with_equal_weights(library, getattr(library.nn, name)(*arguments))
    x = library.tensor(normal(*shape), requires_grad=True)
    seed, leaves = library.tensor(normal(*layer(x).shape)), [x, *layer.parameters()]

    def run():
        for leaf in leaves:
            leaf.grad = None
        layer(x).backward(seed)
        return x.grad

    return run


def compare(work, make, *args, target=None):
    runs = {name: make(library, *args) for name, library in LIBRARIES.items()}
    ours, theirs = ([run() for _ in range(3)][-1].tolist() for run in runs.values())
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4, err_msg=work)
    report(work, race(runs, seconds=0.08 if target else 0.02, rounds=7 if target else 3), target)


NETWORKS = {
    "32 images of 8×8, 3×3 kernels, 8 and 16 channels": (named("small CNN"), 1.5),
    "64 images of 28×28, 5×5 kernels, 6 and 16 channels": (named("large CNN"), 0.7),
}
LAYERS = {
    "Conv2d": lambda channels: (channels, channels, 3, 1, 1),
    "ConvTranspose2d": lambda channels: (channels, channels, 4, 2, 1),
    "MaxPool2d": lambda channels: (2,),
    "AvgPool2d": lambda channels: (2,),
    "AdaptiveAvgPool2d": lambda channels: (1,),
    "ZeroPad2d": lambda channels: (1,),
    "Upsample": lambda channels: (None, 2),
}

if __name__ == "__main__":
    torch.set_num_threads(1)
    heading("CNNs: one forward, backward and update")
    for work, (task, target) in NETWORKS.items():
        compare(work, training_step, task, target=target)
    heading("Layers: forward and backward")
    for shape in [(4, 3, 8, 8), (50, 24, 20, 20)]:
        for name, arguments in LAYERS.items():
            work = f"{name} on {'×'.join(map(str, shape))}"
            compare(work, layer_pass, name, arguments(shape[1]), shape)
