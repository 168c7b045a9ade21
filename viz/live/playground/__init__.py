"""``playground``: a page that trains a model while you watch.

page.py answers the view. It holds settings.py's choices and a run.py, whose loss task.py chooses.
sandbox.py builds a model and data when none are given. Each ``*_panel.py`` computes one picture.
"""

from chalkgrad.viz.live.playground.page import Playground, playground

__all__ = ["Playground", "playground"]
