"""The size of the gradient at each layer, as bars on a logarithmic axis. Any model has this."""

import math
from collections import defaultdict

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.terms import number
from chalkgrad.viz.live.page import Message
from chalkgrad.viz.live.playground import marks
from chalkgrad.viz.live.playground.run import Run

_MOST_BARS = 14


class GradientPanel:
    def __init__(self, run: Run) -> None:
        self._run = run
        layers: dict[str, list[Node]] = defaultdict(list)
        modules = dict(run.model.named_modules())
        for path, parameter in run.model.named_parameters():
            if parameter.requires_grad:
                owner = path.partition(".neurons.")[0]  # Scalar neurons count with their layer.
                while owner and owner not in modules:
                    owner = owner.rpartition(".")[0]
                name = f"{owner}: {type(modules[owner]).__name__}" if owner else path.split(".")[0]
                layers[name].append(parameter)
        names = list(layers)
        self._count = len(names)
        shown = np.linspace(0, len(names) - 1, min(len(names), _MOST_BARS)).round().astype(int)
        self._layers = {names[i]: layers[names[i]] for i in shown}
        self._powers = (-4, 0)

    def setup(self) -> Message:
        note = "RMS of ∂L/∂θ over each layer's parameters"
        if len(self._layers) < self._count:
            note += f", for {len(self._layers)} of {self._count} layers"
        return {"names": list(self._layers), "note": note}

    def frame(self) -> Message:
        gradients = self._run.latest.gradients
        sizes = []
        for parameters in self._layers.values():
            entries = np.hstack([np.ravel(gradients.get(p, np.zeros(p.shape))) for p in parameters])
            sizes.append(float(np.sqrt(np.mean(np.square(entries, dtype=float)))))
        # The axis only ever widens, so that a bar which shrinks means a smaller gradient.
        powers = [math.log10(size) for size in sizes if 0 < size < math.inf]
        low = min([self._powers[0], *(math.floor(power - 0.1) for power in powers)])
        high = max([self._powers[1], *map(math.ceil, powers)])
        self._powers = low, high
        lengths = marks.across(np.log10(sizes), self._powers).clip(0, marks.SIDE)
        return {
            "lengths": lengths.round().tolist(),
            "sizes": [number(size, 2).text for size in sizes],
            "x": marks.ticks(marks.powers_of_ten(low, high, 4), self._powers),
        }
