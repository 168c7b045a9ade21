"""Module, the base class of every network and layer.

base        the class itself
members     how it finds its layers and parameters in its attributes
calls       what happens around each call
state_dict  how saved weights are copied in
hooks       the user's functions that run before and after a call
labels      what a module is called in an architecture diagram

These handle rare cases, and can wait for a second reading:

kept        why what a call stores, as in `self.x = x`, doesn't become a parameter
stand_ins   how weights that were swapped inside `cg.grad` are put back
children    PyTorch's `_modules`
"""

from chalkgrad.nn.module.base import Module

__all__ = ["Module"]
