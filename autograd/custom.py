"""Add an op of your own. It then works wherever a built-in op does."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import as_array
from chalkgrad.autograd.methods.unary import add_method
from chalkgrad.autograd.node import Node, Operand, read_only
from chalkgrad.autograd.op import Elementwise, Function
from chalkgrad.autograd.ops.structural import Structural
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value

_method_names: set[str] = set()  # the methods that users' ops have added, and so may replace


def elementwise(name: str, forward: Function, *partials: Function | float | None) -> Elementwise:
    """An op that acts on each entry by itself, for Values and Tensors.

    `forward(*inputs)` computes it on NumPy numbers. Then comes one `partial(*inputs, out)` for
    each input: the local derivative, or None if that input gets no gradient. Write the partials
    with operators and chalkgrad's or NumPy's functions, and higher derivatives work too.

    >>> cube = cg.elementwise("cube", lambda x: x**3, lambda x, out: 3 * x**2)
    >>> cg.grad(cube)(2.0)
    12.0
    """
    _check(name, forward, partials, "a partial takes the inputs and then out", extra=1)
    op = Elementwise(
        name,
        _protected(forward),
        *[
            _partial(rule) if callable(rule) else None if rule is None else float(rule)
            for rule in partials
        ],
        on_floats=_protected(forward),
        doc=forward.__doc__ or f"Your op {name}.",
        built_in=False,
    )
    is_free = name in _method_names or not (hasattr(Value, name) or hasattr(Tensor, name))
    if len(partials) == 1 and name.isidentifier() and not name.startswith("_") and is_free:
        _method_names.add(name)
        add_method(op)
    return op


def structural(name: str, forward: Function, *rules: Function | None) -> Structural:
    """An op that moves or combines the entries of arrays.

    `forward(*inputs)` computes it on arrays. Then comes one `rule(g, *inputs, out)` for each
    input: given g, the gradient at the result, it returns the gradient at that input.

    >>> flip = cg.structural("flip", lambda x: x[::-1], lambda g, x, out: g[::-1])
    >>> cg.grad(lambda x: flip(x)[0])(np.zeros(3))
    array([0., 0., 1.])
    """
    _check(name, forward, rules, "a rule takes g, the inputs and then out", extra=2)
    checked = [rule and _shape_checked(name, rule, i) for i, rule in enumerate(rules)]
    return Structural(
        name,
        _protected(forward),
        *checked,
        doc=forward.__doc__ or f"Your op {name}.",
        built_in=False,
    )


def _check(name: str, forward: Function, rules: tuple[Any, ...], usage: str, extra: int) -> None:
    if not isinstance(name, str) or not callable(forward):
        raise TypeError("an op takes its name, its forward function, and then one rule per input")
    if not rules or not _accepts(forward, len(rules)):
        raise TypeError(f"{name} needs one rule for each input, but was given {len(rules)}")
    for rule in rules:
        if callable(rule) and not _accepts(rule, len(rules) + extra):
            raise TypeError(f"in {name}, {usage}: {len(rules) + extra} arguments in all")


def _accepts(function: Function, count: int) -> bool:
    if isinstance(function, np.ufunc):
        return function.nin == count
    try:
        signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # Some built-in functions don't tell.
        return True
    return True


def _safe(x: Operand) -> Operand:
    """NumPy's numbers give inf and nan where Python's raise, and saved arrays must not change."""
    return np.float64(x) if isinstance(x, float | int) else read_only(x)


def _protected(forward: Function) -> Function:
    @wraps(forward, updated=())
    def run(*inputs: Any, **params: Any) -> Any:
        out = forward(*map(_safe, inputs), **params)
        if isinstance(out, Node):
            raise TypeError("an op's forward function must get every node that it uses as an input")
        return as_array(out) if isinstance(out, np.ndarray) and out.ndim else as_array(out)[()]

    return run


def _answer(rule: Function, args: tuple[Operand, ...], params: dict[str, Any]) -> Operand:
    """A rule that is given numbers must give numbers, even if it used `cg.zeros` or a tensor."""
    answer = rule(*map(_safe, args), **params)
    if isinstance(answer, Node) and not any(isinstance(x, Node) for x in args):
        return np.array(answer._numbers)
    return answer


def _partial(rule: Function) -> Function:
    @wraps(rule, updated=())
    def run(*args: Operand) -> Operand:
        partial = _answer(rule, args, {})
        return partial if isinstance(partial, Node) or np.ndim(partial) else float(partial)

    return run


def _shape_checked(name: str, rule: Function, position: int) -> Callable[..., Operand]:
    @wraps(rule, updated=())
    def run(g: Operand, *args: Operand, **params: Any) -> Operand:
        gradient = _answer(rule, (g, *args), params)
        shape, wanted = np.shape(gradient), np.shape(args[position])
        if gradient is None or shape != wanted:
            found = "nothing" if gradient is None else f"shape {shape}"
            raise ValueError(f"{name}'s rule for input {position} gave {found}, not shape {wanted}")
        return gradient

    return run
