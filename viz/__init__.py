"""Pictures of graphs and models. Each name loads on first use, as matplotlib is slow to load."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chalkgrad.viz.animation import animate
    from chalkgrad.viz.drawing import Drawing
    from chalkgrad.viz.figures import draw
    from chalkgrad.viz.files.networkx_graph import to_networkx
    from chalkgrad.viz.slideshow import Animation
    from chalkgrad.viz.themes import Theme

__all__ = ["Animation", "Drawing", "Theme", "animate", "draw", "to_networkx"]

_HOMES = {
    "Animation": "slideshow",
    "animate": "animation",
    "Drawing": "drawing",
    "Theme": "themes",
    "draw": "figures",
    "to_networkx": "files.networkx_graph",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"chalkgrad.viz.{_HOMES[name]}"), name)
