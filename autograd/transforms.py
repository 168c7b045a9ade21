"""Derivatives as functions. They nest, and all come from the one set of reverse-mode rules."""

import math
from collections.abc import Callable, Sequence
from functools import wraps
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from chalkgrad.autograd.diagnosis import is_finite, warn_about_loss
from chalkgrad.autograd.jacobians import jacobians
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.ops.joining import stack
from chalkgrad.autograd.pullback import Pullback, unit_seed
from chalkgrad.autograd.pushforward import probe, push_forward, weighted
from chalkgrad.autograd.recording import enable_grad
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tracing import Trace, Tree, entries_of, map_tree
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
        trace = Trace(f, args, kwargs, _positions(argnums))
        output = _as_node(trace.output)
        if math.prod(output.shape) != 1:
            raise ValueError(
                f"grad needs a function that returns one number, but it returned shape"
                f" {output.shape}. Reduce it with .sum() or .mean(), or use cg.jacobian"
            )
        if not math.isfinite(np.asarray(output._data).item()):
            warn_about_loss(output)
        pullback = trace.pullback(output)
        recorded = trace.stays_recorded(pullback)
        gradients = [trace.deliver(g, recorded) for g in pullback(unit_seed(output), recorded)]
        return trace.deliver(output, recorded), _chosen(trace.like_variables(gradients), argnums)

    return value_and_gradient


def grad(f: Function, argnums: Argnums = 0) -> Function:
    """A function that returns f's gradient. See `value_and_grad`.

    >>> cg.grad(cg.grad(lambda x: x**3))(2.0)
    12.0
    """
    both = value_and_grad(f, argnums)

    @wraps(f, updated=())
    def gradient(*args: Any, **kwargs: Any) -> Tree:
        return both(*args, **kwargs)[1]

    return gradient


def jacobian(f: Function, argnums: Argnums = 0) -> Function:
    """A function that returns every ∂output/∂input, in the shape (*output, *input).

    A list of numbers, going in or coming out, counts as a vector.

    >>> cg.jacobian(lambda x: [x[0] * x[1], x[1]])([2.0, 3.0])
    array([[3., 2.],
           [0., 1.]])
    """

    @wraps(f, updated=())
    def every_partial(*args: Any, **kwargs: Any) -> Tree:
        positions = _positions(argnums)
        given = [
            _as_vector(x) if {i, i - len(args)} & {*positions} else x for i, x in enumerate(args)
        ]
        trace = Trace(f, given, kwargs, positions)

        def blocks(output: Node) -> Tree:
            pullback = trace.pullback(output)
            recorded = trace.stays_recorded(pullback)
            found = jacobians(pullback, recorded)
            return _chosen(
                trace.like_variables([trace.deliver(x, recorded) for x in found]), argnums
            )

        return _map_outputs(blocks, trace.output)

    return every_partial


def hessian(f: Function, argnums: Argnums = 0) -> Function:
    """A function that returns f's second derivatives.

    >>> cg.hessian(lambda x: x[0] ** 2 * x[1])([1.0, 3.0])
    array([[6., 2.],
           [2., 0.]])
    """
    return jacobian(jacobian(f, argnums), argnums)


def jvp(f: Function, primals: Sequence[Tree], tangents: Sequence[Tree]) -> tuple[Tree, Tree]:
    """f's value at `primals`, and its rate of change as they move along `tangents`.

    >>> cg.jvp(lambda x, y: x * y, (2.0, 3.0), (1.0, 0.0))
    (6.0, 3.0)
    """
    if not isinstance(primals, (tuple, list)) or not isinstance(tangents, (tuple, list)):
        raise TypeError("jvp takes a tuple of primals and one of tangents: jvp(f, (x,), (v,))")
    # The tangents go through the trace as well, since the result can depend on them.
    trace = Trace(lambda xs, _: f(*xs), (tuple(primals), tuple(tangents)), {}, (0, 1))
    variables: list[Node] = []
    directions: list[Node] = []

    def pair_up(x: Node, direction: Operand) -> None:
        if not isinstance(direction, Node) or x.shape != direction.shape:
            raise ValueError(f"a tangent of shape {np.shape(direction)} doesn't fit {x.shape}")
        variables.append(x)
        directions.append(direction)

    map_tree(pair_up, *trace.variables)
    moves_with_others = any(v.op and trace.stays_recorded(Pullback(v, [v])) for v in directions)

    def along(output: Node) -> tuple[Operand, Operand]:
        pullback = Pullback(output, variables)
        if not (moves_with_others or trace.stays_recorded(pullback)):
            change = push_forward(pullback, [v._data for v in directions])
            if is_finite(change):
                return trace.deliver(output, False), trace.deliver(change, False)
        # Backward passes can be recorded, and they know which inf or nan plays no part.
        with enable_grad(), np.errstate(all="ignore"):
            u = probe(output)
            product = weighted(pullback(u, on_nodes=True), directions)
        ours = [u, *variables, *directions]
        recorded = any(trace.stays_recorded(Pullback(x, ours)) for x in (output, product))
        change = Pullback(product, [u])(unit_seed(product), recorded)[0]
        return trace.deliver(output, recorded), trace.deliver(change, recorded)

    if isinstance(trace.output, Node):
        return along(trace.output)
    results: list[tuple[Operand, Operand]] = []
    places = _map_outputs(lambda output: results.append(along(output)), trace.output)
    values, changes = (iter([pair[i] for pair in results]) for i in (0, 1))
    return map_tree(lambda _: next(values), places), map_tree(lambda _: next(changes), places)


def _positions(argnums: Argnums) -> tuple[int, ...]:
    return tuple(argnums) if isinstance(argnums, (tuple, list)) else (argnums,)


def _chosen(gradients: tuple[Tree, ...], argnums: Argnums) -> Tree:
    return gradients if isinstance(argnums, (tuple, list)) else gradients[0]


def _as_vector(x: Tree) -> Tree:
    plain_list = isinstance(x, list) and all(isinstance(entry, Real) for entry in entries_of(x))
    return np.array(x, float) if plain_list else x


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
    if isinstance(outputs, Node):
        return function(outputs)
    if isinstance(outputs, dict):
        return {key: _map_outputs(function, x) for key, x in outputs.items()}
    is_vector = isinstance(outputs, list) and len({np.shape(x) for x in entries_of(outputs)}) == 1
    if isinstance(outputs, tuple | list) and not is_vector:
        return tuple(_map_outputs(function, x) for x in outputs)
    return function(_as_node(outputs))
