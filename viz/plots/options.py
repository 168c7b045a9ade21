"""The options that plots share, and their explanations in ``help()``."""

import inspect
from collections.abc import Callable
from typing import Any, TypedDict, TypeVar, get_args

from matplotlib.axes import Axes

from chalkgrad.viz.themes import Theme

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Common(TypedDict, total=False):
    """What every plot takes."""

    title: str
    theme: str | Theme
    ax: Axes | None


class Labelled(Common, total=False):
    """What a plot with two axes takes."""

    xlabel: str
    ylabel: str


class Limited(Labelled, total=False):
    """What a plot takes if its axes have ranges."""

    xlim: Any
    ylim: Any


_DEFAULTS = {"title": "", "theme": "light"}  # The others are None.
_EXPLANATIONS = {
    "title": "a heading. In any text, what stands between dollar signs is maths.",
    "theme": '"light", "dark", "print" (in greys), or a ``chalkgrad.viz.Theme``',
    "ax": "matplotlib axes to draw into",
    "xlabel": "the label of the horizontal axis",
    "ylabel": "the label of the vertical axis",
    "xlim": "the range of the horizontal axis, as (low, high)",
    "ylim": "the range of the vertical axis, as (low, high)",
}
_RESULT = 'Returns a ``Plot``, which has ``.show()``, ``.save("figure.svg")`` and ``.figure``.'


def with_shared_options(plot: _Function) -> _Function:
    """Make ``help(plot)`` name and explain each option that its ``**options`` stands for."""
    signature = inspect.signature(plot)
    *own, options = signature.parameters.values()
    (kind,) = get_args(options.annotation)
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=_DEFAULTS.get(name))
        for name in kind.__annotations__
    ]
    vars(plot)["__signature__"] = signature.replace(parameters=[*own, *shared])

    words, prompt, example = inspect.cleandoc(plot.__doc__ or "").partition(">>>")
    table = "\n".join(f"{name:8}{_EXPLANATIONS[name]}" for name in kind.__annotations__)
    plot.__doc__ = "\n\n".join([words.rstrip(), table, _RESULT, prompt + example])
    return plot
