"""`chalkgrad.nn.distributions` under its public name, and under PyTorch's longer ones."""

import sys

import chalkgrad.nn.distributions
from chalkgrad.nn.distributions import *  # noqa: F403 (for editors)

sys.modules[__name__] = chalkgrad.nn.distributions
for _name in ("bernoulli", "categorical", "kl", "multinomial", "normal", "uniform"):
    sys.modules[f"{__name__}.{_name}"] = chalkgrad.nn.distributions
    setattr(chalkgrad.nn.distributions, _name, chalkgrad.nn.distributions)
