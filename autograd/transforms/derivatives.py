"""The transforms that users call. They all come from the ops' one set of rules."""

import math
from collections.abc import Callable, Sequence
from functools import partial, wraps
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from chalkgrad.autograd.arrays import is_finite
from chalkgrad.autograd.diagnosis import warn_about_loss
from chalkgrad.autograd.mode import enable_grad
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.ops.joining import as_operand, stack
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.transforms.forward_mode import push_forward
from chalkgrad.autograd.transforms.jacobians import jacobians
from chalkgrad.autograd.transforms.pullback import unit_seed
from chalkgrad.autograd.transforms.trees import Tree, entries_of, map_tree
from chalkgrad.autograd.transforms.variables import Run, is_node
from chalkgrad.autograd.value import Value

Argnums: TypeAlias = int | tuple[int, ...] | list[int]
Function: TypeAlias = Callable[..., Any]


def value_and_grad(f: Function, argnums: Argnums = 0) -> Function:
    """A function that returns (f's value, its gradient), for an f that returns one number.

    `argnums` picks the argument to differentiate, or a tuple of them. An argument may be a number,
    an array, a node, or a list, tuple or dict of these, and its gradient has the same form.
    Plain numbers give plain numbers; nodes give nodes, which can be differentiated again.

    >>> cg.value_and_grad(lambda x: x**3)(2.0)
    (8.0, 12.0)
    """

    @wraps(f, updated=())
    def value_and_gradient(*args: Any, **kwargs: Any) -> tuple[Operand, Tree]:
        run = Run(f, args, kwargs, _positions(argnums))
        output = _as_node(run.output)
        if math.prod(output.shape) != 1:
            raise ValueError(
                f"grad needs a function that returns one number, but it returned shape"
                f" {output.shape}. Reduce it with .sum() or .mean(), or use cg.jacobian"
            )
        if not is_finite(output._numbers):
            warn_about_loss(output)
        pullback = run.pullback(output)
        value, *gradients = run.derive(pullback, partial(pullback, unit_seed(output)))
        return value, _chosen(run.like_variables(gradients), argnums)

    return value_and_gradient


def grad(f: Function, argnums: Argnums = 0) -> Function:
    """A function that takes f's arguments and returns f's gradient. f must return one number.

    `argnums` picks the argument to differentiate, or a tuple of them for a tuple of gradients. An
    argument may be a number, an array, a node, or a list, tuple or dict of these, and its gradient
    has the same form. No `.grad` is changed.

    >>> cg.grad(cg.grad(lambda x: x**3))(2.0)
    12.0

    >>> cg.grad(lambda x, y: x * y, argnums=(0, 1))(2.0, 3.0)
    (3.0, 2.0)
    """
    both = value_and_grad(f, argnums)

    @wraps(f, updated=())
    def gradient(*args: Any, **kwargs: Any) -> Tree:
        return both(*args, **kwargs)[1]

    return gradient


def jacobian(f: Function, argnums: Argnums = 0) -> Function:
    """A function that takes f's arguments and returns every ∂output/∂input.

    The result has the output's axes and then the input's, so for vectors J[i, j] = ∂fᵢ/∂xⱼ. A list
    of numbers, going in or coming out, counts as a vector. `argnums` is as for `grad`.

    >>> cg.jacobian(lambda x: [x[0] * x[1], x[1]])([2.0, 3.0])
    array([[3., 2.],
           [0., 1.]])
    """

    @wraps(f, updated=())
    def every_partial(*args: Any, **kwargs: Any) -> Tree:
        positions = _positions(argnums)
        chosen = {i + len(args) if i < 0 else i for i in positions}
        given = [_as_vector(x) if i in chosen else x for i, x in enumerate(args)]
        run = Run(f, given, kwargs, positions)

        def blocks(output: Node) -> Tree:
            pullback = run.pullback(output)
            _, *found = run.derive(pullback, partial(jacobians, pullback))
            return _chosen(run.like_variables(found), argnums)

        return _map_outputs(blocks, run.output)

    return every_partial


def hessian(f: Function, argnums: Argnums = 0) -> Function:
    """A function that takes f's arguments and returns H[i, j] = ∂²f/∂xᵢ∂xⱼ.

    For an f that returns one number, H has the input's axes twice. `argnums` is as for `grad`.

    >>> cg.hessian(lambda x: x[0] ** 2 * x[1])([1.0, 3.0])
    array([[6., 2.],
           [2., 0.]])
    """
    return jacobian(jacobian(f, argnums), argnums)


def jvp(f: Function, primals: Sequence[Tree], tangents: Sequence[Tree]) -> tuple[Tree, Tree]:
    """Forward mode: f's value, and the Jacobian-vector product J·v, as a pair.

    `primals` is a tuple of f's arguments. `tangents` has a direction v for each, in its shape. J·v
    is f's rate of change as the arguments move in that direction.

    >>> cg.jvp(lambda x, y: x * y, (2.0, 3.0), (1.0, 0.0))
    (6.0, 3.0)
    """
    if not isinstance(primals, (tuple, list)) or not isinstance(tangents, (tuple, list)):
        raise TypeError("jvp takes a tuple of primals and one of tangents: jvp(f, (x,), (v,))")
    directions: list[Operand] = []
    # The tangents go along as an argument, since nodes among them make the result a node.
    run = Run(lambda xs, _: f(*xs), (tuple(primals), tuple(tangents)), {}, (0,))

    def pair_up(x: Node, given: Operand) -> None:
        direction = as_operand(given)
        if x.shape != direction.shape:
            raise ValueError(f"a tangent of shape {direction.shape} doesn't fit {x.shape}")
        directions.append(direction)

    map_tree(pair_up, run.variables[0], tuple(tangents))
    is_variable = any(isinstance(v, Node) and v._needs_grad for v in directions)

    def along(output: Node) -> list[Operand]:
        pullback = run.pullback(output)

        def change(on_nodes: bool) -> list[Operand]:
            given = directions if on_nodes else [getattr(v, "_numbers", v) for v in directions]
            return [push_forward(pullback, given, on_nodes)]

        return run.derive(pullback, change, is_variable)

    if isinstance(run.output, Node):
        value, change = along(run.output)
        return value, change
    # There are several outputs. Collect a pair for each, and then put each half in their places.
    results: list[list[Operand]] = []
    places = _map_outputs(lambda output: results.append(along(output)), run.output)
    values, changes = (iter([pair[i] for pair in results]) for i in (0, 1))
    return map_tree(lambda _: next(values), places), map_tree(lambda _: next(changes), places)


def _positions(argnums: Argnums) -> tuple[int, ...]:
    return tuple(argnums) if isinstance(argnums, (tuple, list)) else (argnums,)


def _chosen(gradients: tuple[Tree, ...], argnums: Argnums) -> Tree:
    return gradients if isinstance(argnums, (tuple, list)) else gradients[0]


def _as_vector(x: Tree) -> Tree:
    """A list of plain numbers as one float vector, and anything else as it is."""
    if not isinstance(x, list) or not all(map(_is_plain_number, entries_of(x))):
        return x
    return 1.0 * as_operand(x)


def _is_plain_number(x: Any) -> bool:
    return isinstance(x, Real) or (isinstance(x, Value) and not is_node(x))


def _as_node(output: Any) -> Node:
    """What f returned, as a node. A plain result is a constant, with derivative 0."""
    if isinstance(output, list) and output:
        with enable_grad():
            output = stack(output)
    if isinstance(output, Node):
        return output
    if not isinstance(output, Real | np.ndarray):
        raise TypeError(f"the function must return numbers, but it returned {output!r:.40}")
    return Tensor(output) if isinstance(output, np.ndarray) else Value(output).detach()


def _map_outputs(function: Callable[[Node], Any], outputs: Tree) -> Tree:
    """Apply `function` to each of f's outputs. A list of numbers counts as one output."""
    if isinstance(outputs, Node):
        return function(outputs)
    if isinstance(outputs, dict):
        return {key: _map_outputs(function, x) for key, x in outputs.items()}
    is_vector = isinstance(outputs, list) and len({np.shape(x) for x in entries_of(outputs)}) == 1
    if isinstance(outputs, tuple | list) and not is_vector:
        return tuple(_map_outputs(function, x) for x in outputs)
    return function(_as_node(outputs))
