"""`chalkgrad.nn.datasets` under its public name, so that `import chalkgrad.datasets` works."""

import sys

import chalkgrad.nn.datasets
from chalkgrad.nn.datasets import *  # noqa: F403 (for editors)

sys.modules[__name__] = chalkgrad.nn.datasets
