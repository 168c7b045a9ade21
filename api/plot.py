"""`chalkgrad.viz.plots` under its public name, so that `import chalkgrad.plot` works."""

import sys

import chalkgrad.viz.plots
from chalkgrad.viz.plots import *  # noqa: F403 (for editors)

sys.modules[__name__] = chalkgrad.viz.plots
