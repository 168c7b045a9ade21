from functools import cache
from types import SimpleNamespace

import pytest

from chalkgrad.runner import deck, lectures
from chalkgrad.runner.performance import Performance


@cache
def _run(name):
    script = lectures.find(name)
    performance, steps = Performance(script), {}
    for step in script.steps:
        outcome = performance.run(step)
        slide = deck.slide_of(outcome)
        steps[step.name] = SimpleNamespace(
            **performance.variables,
            outcome=outcome,
            slide=slide,
            painted=[text.text for d in slide.drawings.values() for text in d.scene.texts],
        )
    return steps


@pytest.fixture(scope="session")
def demo():
    """demo(name)[step] has the script's variables after that step. Each demo runs only once."""
    return _run


@pytest.fixture(scope="session")
def deck_files(demo):
    return deck.files_of(
        {lectures.find(name): [s.slide for s in demo(name).values()] for name in lectures.NAMES}
    )
