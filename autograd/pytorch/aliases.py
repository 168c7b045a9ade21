"""PyTorch's second names for functions and for keywords that chalkgrad already has."""

from collections.abc import Callable, Mapping
from functools import wraps
from math import prod
from types import FunctionType
from typing import Any

import numpy as np

from chalkgrad.autograd.functions.reordering import movedim
from chalkgrad.autograd.methods.shared import method
from chalkgrad.autograd.methods.tensor import TensorMethods
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops import (
    arithmetic,
    choices,
    inverses,
    joining,
    matrices,
    shapes,
    steps,
    trigonometry,
)
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors import constructors

subtract, multiply, divide = arithmetic.sub, arithmetic.mul, arithmetic.div
absolute = steps.abs
eq, ne = choices.equal, choices.not_equal
gt, ge = choices.greater, choices.greater_equal
lt, le = choices.less, choices.less_equal
arcsin, arccos = trigonometry.asin, trigonometry.acos
arctan, arctan2 = trigonometry.atan, trigonometry.atan2
mm = mv = matrices.matmul
concat = concatenate = joining.cat
t = swapaxes = shapes.transpose
moveaxis = movedim
inverse, pinverse = inverses.inv, inverses.pinv
empty, empty_like = constructors.zeros, constructors.zeros_like  # Zeros are as good as any.


def clamp_min(x: Operand, min: Operand) -> Operand:
    """x, but at least `min`."""
    return choices.clip(x, min=min)


def clamp_max(x: Operand, max: Operand) -> Operand:
    """x, but at most `max`."""
    return choices.clip(x, max=max)


def numel(x: Operand) -> int:
    """The number of entries."""
    return prod(np.shape(x))


def is_tensor(obj: object) -> bool:
    """Whether this is a Tensor."""
    return isinstance(obj, Tensor)


_ALSO_METHODS = """
    subtract multiply divide absolute eq ne gt ge lt le arcsin arccos arctan arctan2 mm mv t
    swapaxes moveaxis inverse pinverse clamp_min clamp_max
"""
for _name in _ALSO_METHODS.split():
    setattr(TensorMethods, _name, method(globals()[_name]))


def with_other_keywords(namespace: Mapping[str, Any], module: str) -> dict[str, Any]:
    """New versions, to put in `module`, of the functions that lack a keyword that PyTorch takes.

    It calls the first argument `input`, and takes `axis` and `keepdims` for `dim` and `keepdim`.
    """
    changed = {}
    for name, function in namespace.items():
        if isinstance(function, FunctionType) and (others := _other_keywords(function)):
            changed[name] = new = _renaming(function, others)
            new.__module__, new.__name__, new.__qualname__ = module, name, name  # for pickle
    return changed


def _other_keywords(function: FunctionType) -> dict[str, str]:
    code = function.__code__
    own = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    others = {"input": "A" if "A" in own else "x", "axis": "dim", "keepdims": "keepdim"}
    return {theirs: ours for theirs, ours in others.items() if ours in own and theirs not in own}


def _renaming(function: Callable[..., Any], others: Mapping[str, str]) -> Callable[..., Any]:
    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        if not keywords:
            return function(*args)
        for theirs in others.keys() & keywords.keys():
            if others[theirs] in keywords:
                raise TypeError(f"give {others[theirs]}= or {theirs}=, not both")
            keywords[others[theirs]] = keywords.pop(theirs)
        return function(*args, **keywords)

    return call


for _name, _method in with_other_keywords(vars(TensorMethods), __name__).items():
    if _other_keywords(_method.__wrapped__).keys() != {"input"}:  # A method's input is itself.
        setattr(TensorMethods, _name, _method)
