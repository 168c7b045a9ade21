"""Random generators other than ours leave no trace, so a draw from one shows only in its state."""

import pickle
import random
from collections.abc import Mapping
from typing import Any

import numpy as np

DRAW_WITH_OURS = (
    "Every replay would get the same numbers. Draw with cg.rand, cg.randn, cg.randint or"
    " cg.randperm, or draw outside the function and pass the numbers in as an argument"
)


class GeneratorStates:
    """The states of `random`, `np.random` and some other generators, which are given by name."""

    def __init__(self, generators: Mapping[str, Any]) -> None:
        named = [("random", random), ("random", np.random), *generators.items()]
        self._states = [(name, source, _state(source)) for name, source in named]

    def rewind(self) -> list[str]:
        """Put the states back, and name the generators that had been drawn from."""
        used = [(name, source, old) for name, source, old in self._states if _state(source) != old]
        for _, source, old in used:
            _set_state(source, old)
        return [name for name, _, _ in used]


def _state(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return pickle.dumps(generator.bit_generator.state)  # as bytes, which == can compare
    if generator is random or isinstance(generator, random.Random):
        return generator.getstate()
    return pickle.dumps(generator.get_state(legacy=False))


def _set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = pickle.loads(state)
    elif generator is random or isinstance(generator, random.Random):
        generator.setstate(state)
    else:
        generator.set_state(pickle.loads(state))
