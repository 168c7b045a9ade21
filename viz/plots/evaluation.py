"""Running a user's model or function on many points, however it likes to be called."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.mode import enable_grad
from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.transforms.pullback import Pullback, unit_seed
from chalkgrad.autograd.value import Value
from chalkgrad.nn import MLP, Layer, Module, Neuron, to_tensor
from chalkgrad.viz.plots.arguments import Span, numbers
from chalkgrad.viz.views.networks.layers import run

# A function of one example that is handed a batch of 1 or 2 can return the right shape by chance.
_FEWEST_ROWS = 5

ValueAndGradient = Callable[[Array], tuple[float, Array]]

_CALL_ERRORS = (TypeError, ValueError, IndexError, AttributeError)


class Outputs(NamedTuple):
    values: Array  # a row for each point
    node: Node | None  # where they came from, if one tensor held them all


def evaluate(model: Any, points: Array) -> Outputs:
    """The model's outputs at points, which are rows. The model is left as it was."""
    if isinstance(model, type) or not callable(model):
        raise TypeError(f"a model is a module or a function, not {model!r:.60}")
    count = len(points)
    points = np.resize(points, (max(count, _FEWEST_ROWS), points.shape[1]))
    failures: list[Exception] = []
    for call in _ways_to_call(model, points):
        try:
            with enable_grad(), np.errstate(all="ignore"):
                result = call()
            values = _as_rows(result, len(points))
        except _CALL_ERRORS as error:
            failures.append(error)
        else:
            return Outputs(values[:count], result if isinstance(result, Node) else None)
    failures[0].add_note(f"The plot called the model on points with {points.shape[1]} feature(s).")
    raise failures[0]


def is_on_values(model: Any, points: Array) -> bool:
    """Whether the model makes a node for every number, and so is slow on a fine grid."""
    start = Value(0.0).serial
    evaluate(model, points[:1])
    few = Value(0.0).serial
    evaluate(model, np.resize(points, (2 * _FEWEST_ROWS, points.shape[1])))
    return Value(0.0).serial - few > few - start + _FEWEST_ROWS


def one_output(model: Any, points: Array) -> Array:
    values = evaluate(model, points).values
    if values.shape[1] != 1:
        raise ValueError(
            f"this plot needs one output for each point, but the model gives {values.shape[1]}; "
            "choose one, as in lambda X: model(X)[:, 0]"
        )
    return values[:, 0]


def with_gradient(model: Any, somewhere: Array) -> ValueAndGradient:
    """The function from one point to the model's one output there, and its gradient.

    A function that can't be recorded, as with ``math.exp``, gets central differences.
    """
    for call in _ways_to_call_once(model, len(somewhere)):
        with suppress(*_CALL_ERRORS):
            _recorded(model, call, somewhere)
            return partial(_recorded, model, call)
    return partial(_by_differences, model)


def _ways_to_call_once(model: Any, inputs: int) -> Iterator[Callable[[Tensor], Any]]:
    if isinstance(model, Module):
        module = on_tensors(model)
        yield lambda x: run(module, x[None])
    elif inputs == 2 and _takes_two(model):
        yield lambda x: model(x[0], x[1])
    else:
        yield model
        yield lambda x: model(x[None])


def _recorded(model: Any, call: Callable[[Tensor], Any], point: Array) -> tuple[float, Array]:
    x = Tensor(point.copy(), requires_grad=True)
    with enable_grad():
        result = call(x)
    while isinstance(result, list | tuple):
        (result,) = result
    value = numbers(result, "the model's output").item()
    if not isinstance(result, Node) or not result.requires_grad:
        return _by_differences(model, point)
    return value, np.asarray(Pullback(result, [x])(unit_seed(result))[0], np.float64)


def _by_differences(model: Any, point: Array) -> tuple[float, Array]:
    steps = 1e-6 * np.maximum(np.abs(point), 1)
    values = one_output(model, np.vstack([point, point + np.diag(steps), point - np.diag(steps)]))
    after, before = values[1:].reshape(2, -1)
    return float(values[0]), (after - before) / (2 * steps)


def grid(xlim: Span, ylim: Span | None, steps: int) -> Array:
    """Evenly spread points on a line, or in a rectangle with x changing fastest."""
    axes = [np.linspace(*limits, steps) for limits in (xlim, ylim) if limits]
    return np.column_stack([axis.ravel() for axis in np.meshgrid(*axes)])


def on_tensors(model: Any) -> Any:
    """A network of Values as one of Tensors, which is far faster on a grid, where there is one."""
    if type(model) in (Neuron, Layer, MLP):
        with suppress(TypeError, ValueError):  # such as a layer with mixed activations
            return to_tensor(model)
    return model


def _ways_to_call(model: Any, points: Array) -> Iterator[Callable[[], Any]]:
    if isinstance(model, Module):
        yield lambda: _run_module(on_tensors(model), points)
    elif points.shape[1] == 2 and _takes_two(model):
        yield lambda: model(*map(Tensor, points.T))
        yield lambda: model(*points.T.copy())
        yield lambda: [model(*row) for row in points.tolist()]
    else:
        if points.shape[1] == 1:
            yield lambda: model(Tensor(points[:, 0]))
            yield lambda: model(points[:, 0].copy())
        yield lambda: model(Tensor(points))
        yield lambda: model(points.copy())
        if points.shape[1] == 1:
            yield lambda: [model(x) for x in points[:, 0].tolist()]
        yield lambda: _row_by_row(model, points)


def _row_by_row(model: Any, points: Array) -> list[Array]:
    return [numbers(model(row), "the model's output") for row in points.copy()]


def _run_module(model: Module, points: Array) -> Any:
    outputs = run(model, Tensor(points))
    return outputs[0] if len(outputs) == 1 else numbers(outputs, "outputs").reshape(len(points), -1)


def _takes_two(function: Any) -> bool:
    if isinstance(function, np.ufunc):
        return function.nin == 2
    if isinstance(function, Op):
        return len(function.rules) == 2
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # Some built-in functions have no signature.
        return False
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters) == 2


def _as_rows(result: Any, count: int) -> Array:
    values = numbers(result, "the model's output")
    if isinstance(result, list | tuple) and values.ndim > 1 and values.shape[1] == count:
        values = np.moveaxis(values, 0, 1)  # a list of columns, such as [x1**2, x2**2]
    if values.shape[:1] != (count,):
        raise ValueError(f"the model gave shape {values.shape} for {count} points")
    return values.reshape(count, -1)
