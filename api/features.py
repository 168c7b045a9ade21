"""`chalkgrad.nn.features` under its public name, so that `import chalkgrad.features` works."""

import sys

import chalkgrad.nn.features
from chalkgrad.nn.features import *  # noqa: F403 (for editors)

sys.modules[__name__] = chalkgrad.nn.features
