"""`chalkgrad.nn.optim` under its public name, so that `import chalkgrad.optim` works."""

import sys

import chalkgrad.nn.optim
from chalkgrad.nn.optim import *  # noqa: F403 (for editors)

sys.modules[__name__] = chalkgrad.nn.optim
sys.modules[f"{__name__}.lr_scheduler"] = chalkgrad.nn.optim.lr_scheduler
