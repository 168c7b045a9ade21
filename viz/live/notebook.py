"""Whether Python is behind a notebook, and what that notebook can show."""

import sys
from importlib.util import find_spec

NEEDS_EXTRA = "needs anywidget: install chalkgrad[notebook], and reload the notebook's tab"


def in_notebook() -> bool:
    """IPython in a terminal has no kernel. Jupyter, Colab and VS Code have."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def has_widgets() -> bool:
    return find_spec("anywidget") is not None


def display(shown: object) -> None:
    sys.modules["IPython"].display.display(shown)
