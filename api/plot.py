"""`chalkgrad.viz.plot` under its public name, so that `import chalkgrad.plot` works."""

import sys

import chalkgrad.viz.plot
from chalkgrad.viz.plot import *  # noqa: F403 (for editors)

sys.modules[__name__] = chalkgrad.viz.plot
