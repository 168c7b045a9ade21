"""Run an op's `on_floats`, which is written for single numbers, on vectors."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from chalkgrad.autograd.compiler.kernels.code import Code
from chalkgrad.autograd.compiler.kernels.vector_math import ON_VECTORS, by_c_library
from chalkgrad.autograd.compiler.kernels.vectors import Unsupported, Vector, constant, where


class Formula(NamedTuple):
    """A function of numbers, and the dtype in which to compute it."""

    function: Callable[..., Any]
    dtype: np.dtype[Any]

    def __call__(self, *inputs: Vector) -> Vector:
        """Lanes may disagree at an `if`. So every branch is computed, and each lane picks one."""
        function, builder = _on_vectors(self.function), inputs[0].builder
        operands = [x.astype(self.dtype) for x in inputs]

        def following(answers: list[bool]) -> Vector:
            conditions: list[Vector] = []

            def decide(condition: Vector) -> bool:
                conditions.append(condition)
                return len(conditions) > len(answers) or answers[len(conditions) - 1]

            builder.decide = decide  # An `if` on a Vector asks its builder.
            result = function(*operands)
            if not isinstance(result, Vector):
                result = constant(builder, result, self.dtype)
            # It took the first branch of each new `if`. Now go back, and try the others.
            for i in reversed(range(len(answers), len(conditions))):
                other = following([*answers, *[True] * (i - len(answers)), False])
                result = where(conditions[i], result, other.astype(result.dtype))
            return result

        return following([])


class _Library:
    """Stands in for the module `math` or `np` inside a formula."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        original = getattr(self._module, name)
        if not callable(original):
            return original
        ours = _on_vectors(original)
        return lambda *args: (ours if Vector in map(type, args) else original)(*args)


@cache
def _on_vectors(function: Callable[..., Any]) -> Callable[..., Any]:
    if function in ON_VECTORS:
        return ON_VECTORS[function]
    if getattr(function, "__self__", None) is math:
        return by_c_library(function.__name__)
    if isinstance(function, FunctionType):
        names = function.__globals__ | {"math": _Library(math), "np": _Library(np)}
        return FunctionType(function.__code__, names, closure=function.__closure__)
    return function


@cache
def functions_called(formula: Formula, inputs: int) -> list[str] | None:
    """Write the formula on trial. Returns the C functions that it calls, or None if it fails."""
    code = Code(module := ir.Module(), "trial")
    try:
        formula(*[code.constant(1, formula.dtype)] * inputs)
    except (Unsupported, TypeError):
        return None
    return [name for name in module.globals if name != "trial" and not name.startswith("llvm.")]
