"""Read and check what users pass: sizes, settings, tables and lists of Values."""

from collections.abc import Callable, Iterator
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import as_array
from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import Array, Node, Operand, Shape
from chalkgrad.autograd.op import holds_nodes
from chalkgrad.autograd.ops import choices
from chalkgrad.autograd.ops.joining import stack
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.generators import Generator, generator
from chalkgrad.autograd.value import Value

_NUMBERS = frozenset([Value, float, int])


def is_built_in(function: Any) -> bool:
    """Whether a function or method is one of this package's, rather than a user's."""
    return str(getattr(function, "__globals__", {}).get("__name__")).startswith("chalkgrad.nn.")


def count(name: str, given: Any, least: int = 1) -> int:
    """A size or a number of repeats."""
    if not isinstance(given, (int, Integral)) or isinstance(given, bool):
        raise TypeError(f"{name} must be a whole number, not {given!r:.40}")
    if int(given) < least:
        raise ValueError(f"{name} must be at least {least}, not {given}")
    return int(given)


def amount(name: str, given: Any, most: float = inf) -> float:
    """A finite setting from 0 to `most`."""
    if isinstance(given, Tensor) and not given.shape and not given.requires_grad:
        given = given.item()  # such as one of the rates in cg.linspace(…)
    if not isinstance(given, (float, Real)):
        raise TypeError(f"{name} must be a number, not {given!r:.40}")
    if not 0 <= float(given) <= most or given == inf:
        allowed = "finite and at least 0" if most == inf else f"from 0 to {most:g}"
        raise ValueError(f"{name} must be {allowed}, not {given}")
    return float(given)


def positive(name: str, given: Any) -> float:
    """A finite setting above 0."""
    if not (number := amount(name, given)):
        raise ValueError(f"{name} must be above 0")
    return number


def one_of(name: str, given: str, *choices: str) -> str:
    """A setting that is one of a few words."""
    if given not in choices:
        *others, last = (f'"{choice}"' for choice in choices)
        raise ValueError(f"{name} is {', '.join(others)} or {last}, not {given!r:.40}")
    return given


def refuse_input(layer: object, setting: Any) -> None:
    """nn.ReLU(x) makes a layer, with x for a setting, where nn.ReLU()(x) was meant."""
    if isinstance(setting, Node | np.ndarray | list):
        name = type(layer).__name__
        raise TypeError(f"make the layer first and then call it: nn.{name}()(x)")


def seeded(seed: int | None) -> "np.random.Generator":
    """A generator of its own for a seed, and otherwise the one that `cg.manual_seed` resets."""
    return generator() if seed is None else np.random.default_rng(seed)


def source_of(given: Generator | None) -> "np.random.Generator":
    """Where the numbers come from for an argument `generator=`."""
    if given is not None and not isinstance(given, Generator):
        raise TypeError(
            f"generator is one such as cg.Generator().manual_seed(0), not {given!r:.40}"
        )
    default = generator()  # This tells a tracer, which could not repeat a draw from either.
    return default if given is None else given.source


def listed(numbers: Any) -> Any:
    """A tensor or an array as a list of plain numbers, and any other sequence as it is."""
    return numbers.tolist() if hasattr(numbers, "tolist") else numbers


def numbers_in(x: Any, dtype: Any = None) -> Array:
    """A private copy of the numbers in a node, an array or another library's tensor."""
    return as_array(np.asarray(x._numbers if isinstance(x, Node) else x), dtype)


def tensor_or_array(x: Any) -> Operand:
    """A node as it is, a list of nodes as a Tensor, and other numbers or tables as an array."""
    if isinstance(x, Node):
        return x
    if isinstance(x, Iterator):
        x = list(x)
    return stack(x) if holds_nodes(x) else as_array(x)


def holds_values(x: Any) -> bool:
    """Whether x is a list, perhaps of lists, with a Value in it."""
    is_list = isinstance(x, (list, tuple))
    return is_list and any(isinstance(entry, Value) or holds_values(entry) for entry in x)


def shape_of(x: Any) -> Shape:
    """The shape of a node, an array, a number or nested lists of them."""
    if not isinstance(x, (list, tuple)):
        return getattr(x, "shape", ())
    shapes = set(map(shape_of, x)) or {()}
    if len(shapes) > 1:
        raise ValueError(f"these rows differ in shape: {' and '.join(map(str, sorted(shapes)))}")
    return (len(x), *shapes.pop())


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    """Whether broadcasting can stretch `shape` to `target`, with no change to the target."""
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(size in (1, wanted) for size, wanted in pairs)


def as_lists(x: Any) -> Any:
    """x as nested lists of single numbers, for the code that works on Values."""
    if type(x) in _NUMBERS or (type(x) is list and _NUMBERS.issuperset(map(type, x))):
        return x
    if isinstance(x, Value):
        return x
    if isinstance(x, Tensor):
        if not x.requires_grad and not active_tracer():
            return x.tolist()
        if x.shape:
            return [as_lists(row) for row in x]
        return x if x.requires_grad else Value(x).detach()
    if isinstance(x, (list, tuple, Iterator)):
        return [as_lists(entry) for entry in x]
    return as_array(x).tolist()


def each(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    """Apply `function` to each entry of nested lists. A single number goes with every entry."""
    if not isinstance(first, (list, tuple)):
        return function(first, *others)
    columns = [x if isinstance(x, list) else [x] * len(first) for x in others]
    return [each(function, *entries) for entries in zip(first, *columns, strict=True)]


def refuse_entries(is_wrong: Callable[[Operand], Operand], x: Operand, message: str) -> None:
    """Raise with the first wrong entry of x in the message. `is_wrong` is written with ops."""
    numbers = x._numbers if isinstance(x, Node) else x
    wrong = is_wrong(numbers)
    if np.count_nonzero(wrong):
        raise ValueError(message.format(np.asarray(numbers)[np.asarray(wrong, bool)][0]))
    if isinstance(x, Node) and (tracer := active_tracer()):
        tracer.assume(choices.logical_not(is_wrong(x)))
