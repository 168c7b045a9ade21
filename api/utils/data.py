"""`chalkgrad.nn.data` under its public name, so that `import chalkgrad.utils.data` works."""

import sys

import chalkgrad.nn.data
from chalkgrad.nn.data import *  # noqa: F403 (for editors)

for _part in ("", ".dataloader", ".dataset", ".sampler"):
    sys.modules[__name__ + _part] = sys.modules[chalkgrad.nn.data.__name__ + _part]
