"""Which demos there are, and the order in which they are taught."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from chalkgrad import demos
from chalkgrad.runner.script import Script, read

_FOLDER = Path(demos.__file__).parent


@dataclass(frozen=True)
class Lecture:
    title: str
    credit: str
    demos: tuple[str, ...]


LECTURES = (
    Lecture(
        "Features and neural networks",
        "After Shen Shen, “Features and Neural Networks I”, MIT 6.390",
        (
            "classifiers",
            "xor",
            "feature-maps",
            "polynomials",
            "overfitting",
            "neurons",
            "two-sigmoids",
            "forward-pass",
            "activations",
            "bumps",
            "width-and-depth",
            "softmax",
        ),
    ),
    Lecture(
        "Learning the features",
        "After Phil Chodrow, “The Problem of Features and Deep Learning”",
        ("graphs", "network", "learned-features", "moons"),
    ),
    Lecture(
        "Backpropagation",
        "After Stanford’s CS231n, Christopher Olah, Baydin et al., Andrej Karpathy and Matt Mazur",
        ("backprop", "build-an-engine", "wrong-rule", "training-step"),
    ),
    Lecture(
        "Training",
        "With methods by Polyak, Tieleman and Hinton, Kingma and Ba, He et al. and others",
        ("optimizers", "vanishing-gradients"),
    ),
    Lecture(
        "Images and sequences",
        "After LeCun et al., Elman, Hochreiter and Schmidhuber, and Vaswani et al.",
        ("convolution", "recurrent", "attention"),
    ),
)
NAMES = tuple(name for lecture in LECTURES for name in lecture.demos)


def find(name: str) -> Script:
    """The demo of this name, or the user's own script at this path."""
    if name.lower().endswith(".py"):
        path = Path(name).expanduser()
        if path.is_file():
            return read(path)
        if _tidy(name[:-3]) not in NAMES:
            raise ValueError(f"there is no file {name}")
        name = name[:-3]
    if _tidy(name) not in NAMES:
        close = get_close_matches(_tidy(name), NAMES, 1)
        advice = f"did you mean {close[0]}?" if close else "chalkgrad demo lists them"
        raise ValueError(f"there is no demo {name!r}; {advice}")
    return read(_FOLDER / f"{_tidy(name).replace('-', '_')}.py")


def lecture_of(script: Script) -> Lecture | None:
    is_ours = script.path.resolve().parent == _FOLDER.resolve()
    return next((lecture for lecture in LECTURES if is_ours and script.name in lecture.demos), None)


def title_of(scripts: Iterable[Script]) -> str:
    """What a deck is called: after the user's own lessons, else after its one demo or lecture."""
    lectures = {script: lecture_of(script) for script in scripts}
    own = [script for script, lecture in lectures.items() if lecture is None]
    if own or len(lectures) == 1:
        return " · ".join(script.title for script in own or lectures)
    titles = {lecture.title for lecture in lectures.values() if lecture}
    return titles.pop() if len(titles) == 1 else "Lectures from running code"


def _tidy(name: str) -> str:
    return name.strip().lower().replace("_", "-").replace(" ", "-")
