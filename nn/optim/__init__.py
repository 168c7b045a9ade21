"""Optimizers for Values and Tensors, with PyTorch's names, arguments and update rules.

>>> w = Value(0.0)
>>> optimizer = cg.optim.SGD([w], lr=0.25)
>>> ((w - 2) ** 2).backward()
>>> optimizer.step()
>>> w.data
1.0
"""

from chalkgrad.autograd.pytorch.missing import explain_module
from chalkgrad.nn.optim import lr_scheduler
from chalkgrad.nn.optim.lbfgs import LBFGS
from chalkgrad.nn.optim.optimizer import Optimizer
from chalkgrad.nn.optim.rules import SGD, Adadelta, Adagrad, Adam, Adamax, AdamW, RMSprop

__all__ = [
    "LBFGS",
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamW",
    "Adamax",
    "Optimizer",
    "RMSprop",
    "lr_scheduler",
]

explain_module(__name__, "optim")
