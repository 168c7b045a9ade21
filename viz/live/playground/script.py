"""The Python that repeats a run of one of the page's own set-ups."""

from collections.abc import Mapping
from typing import Any

from chalkgrad.viz.live.playground.run import Run
from chalkgrad.viz.live.playground.sandbox import ACTIVATIONS, DATA_SETS, FEATURES, POINTS, Sandbox
from chalkgrad.viz.live.playground.settings import OPTIMIZERS

_RETUNED = [
    "# The settings changed during this run, so the",
    "# page will match this code only after Reset.",
]


def script(sandbox: Sandbox, run: Run, validation: float) -> str:
    settings, data = run.settings, DATA_SETS[sandbox.data]
    seed = settings.seed
    optimizer, options = OPTIMIZERS[settings.optimizer]
    tuning = {"lr": settings.lr, **options, "weight_decay": settings.weight_decay}
    drawn = {"noise": sandbox.noise, **data.options, "seed": seed}
    if run.is_batched:
        loop = [
            "loader = cg.utils.data.DataLoader(",
            "    cg.utils.data.TensorDataset(*training),",
            f"    batch_size={settings.batch_size}, shuffle=True,",
            f"    generator=cg.Generator().manual_seed({seed}))",
            "batches = chain.from_iterable(repeat(loader))",
            f"for X, y in islice(batches, {run.steps}):",
        ]
    else:
        loop = [f"for X, y in [training] * {run.steps}:"]
    lines = [
        *_RETUNED * run.was_retuned,
        *["from itertools import chain, islice, repeat"] * run.is_batched,
        *["import numpy as np"] * sandbox.maps_features,
        "import chalkgrad as cg",
        "from chalkgrad import nn",
        "from chalkgrad.nn import functional as F",
        "",
        f"X, y = cg.datasets.{data.make.__name__}({POINTS}, {_keywords(drawn)})",
        *["y = y[:, None]"] * (data.outputs == 1),
        "training, held_out = cg.features.split(",
        f"    X, y, validation={validation!r}, seed={seed})",
        "",
        f"cg.manual_seed({seed})",
        *_model(sandbox),
        f"loss = F.{run.task.loss.__name__}",
        f"optimizer = cg.optim.{optimizer.__name__}(",
        f"    model.parameters(), {_keywords(tuning)})",
        "",
        *loop,
        "    optimizer.zero_grad()",
        "    loss(model(X), y).backward()",
        "    optimizer.step()",
        "",
        "for X, y in (training, held_out):",
        "    print(loss(model(X), y).item())",
    ]
    return "\n".join(lines) + "\n"


def _keywords(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def _model(sandbox: Sandbox) -> list[str]:
    activation = f" nn.{ACTIVATIONS[sandbox.activation].__name__}(),"
    layers = [f"    nn.Linear{shape},{activation}" for shape in sandbox.shapes]
    layers[-1] = layers[-1].removesuffix(activation)
    if not sandbox.maps_features:
        return ["model = nn.Sequential(", *layers, ")"]
    columns = ", ".join(FEATURES[name].code for name in sandbox.features)
    return [
        "phi = lambda X: np.column_stack(",
        f"    [{columns}])",
        "model = nn.Sequential(",
        "    cg.features.FeatureMap(phi, batched=True),",
        *layers,
        ")",
    ]
