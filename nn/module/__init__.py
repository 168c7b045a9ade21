"""Module, the base class of every network and layer.

base        the class itself
members     how it finds its layers and parameters in its attributes
calls       what happens around each call
hooks       the user's functions that run before and after a call
kept        what a call leaves in the attributes, which is no parameter
stand_ins   how weights that were swapped inside `cg.grad` are put back
children    PyTorch's `_modules`
state_dict  how saved weights are copied in
"""

from chalkgrad.nn.module.base import Module

__all__ = ["Module"]
