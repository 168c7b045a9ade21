"""Schedules for the learning rate. Call `scheduler.step()` after each epoch, or each batch.

>>> optimizer = cg.optim.SGD([Value(0.0)], lr=1.0)
>>> scheduler = cg.optim.lr_scheduler.ExponentialLR(optimizer, gamma=0.5)
>>> for epoch in range(3):
...     optimizer.step()
...     scheduler.step()
>>> scheduler.get_last_lr()
[0.125]
"""

from chalkgrad.autograd.pytorch.missing import explain_module
from chalkgrad.nn.optim.lr_scheduler.base import LRScheduler
from chalkgrad.nn.optim.lr_scheduler.combined import ChainedScheduler, SequentialLR
from chalkgrad.nn.optim.lr_scheduler.cycles import CosineAnnealingWarmRestarts, CyclicLR, OneCycleLR
from chalkgrad.nn.optim.lr_scheduler.factors import (
    ConstantLR,
    CosineAnnealingLR,
    ExponentialLR,
    LambdaLR,
    LinearLR,
    MultiplicativeLR,
    MultiStepLR,
    PolynomialLR,
    StepLR,
)
from chalkgrad.nn.optim.lr_scheduler.plateau import ReduceLROnPlateau

_LRScheduler = LRScheduler  # PyTorch's older name

__all__ = [
    "ChainedScheduler",
    "ConstantLR",
    "CosineAnnealingLR",
    "CosineAnnealingWarmRestarts",
    "CyclicLR",
    "ExponentialLR",
    "LRScheduler",
    "LambdaLR",
    "LinearLR",
    "MultiStepLR",
    "MultiplicativeLR",
    "OneCycleLR",
    "PolynomialLR",
    "ReduceLROnPlateau",
    "SequentialLR",
    "StepLR",
]

explain_module(__name__, "optim.lr_scheduler")
