"""The function under test, seen as a map from a flat vector of inputs to one of outputs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np

from chalkgrad.autograd.check.variables import Variable
from chalkgrad.autograd.diagnosis import quietly
from chalkgrad.autograd.mode import enable_grad
from chalkgrad.autograd.node import Array, Node, Operand, ancestors, serials
from chalkgrad.autograd.tensors.generators import Bookmark
from chalkgrad.autograd.transforms.pullback import Pullback, unit_seed
from chalkgrad.autograd.transforms.trees import entries_of

MOST_DERIVATIVES = 10**7
# What a function may raise outside its domain. Test suites often make warnings errors.
UNDEFINED = (ArithmeticError, ValueError, IndexError, RuntimeWarning)

Place = tuple[str, tuple[int, ...]]  # a name, and an index into what it names


class Subject:
    """One run of f at the point, and the means to run it again with one entry moved.

    outputs  what f returned, as a flat list of nodes and plain numbers
    nodes    the graph behind them, oldest first
    centre   all their entries, as one vector
    entries  (variable, flat index) for each input entry
    """

    def __init__(
        self,
        f: Callable[[], Any],
        variables: list[Variable],
        output_names: Sequence[str] | None = None,
    ) -> None:
        self.variables = variables
        self.entries = [(x, i) for x in variables for i in range(x.point.size)]
        self.point = np.concatenate([x.point.ravel() for x in variables])

        # Every run gets the same random numbers, so dropout drops the same units each time.
        bookmark = Bookmark()

        def rewound() -> Any:
            try:
                return f()
            finally:
                bookmark.rewind()

        self.first_serial = next(serials)  # Nodes below this were not made by f.
        self.outputs = entries_of(f())
        self.run = rewound if bookmark.rewind() else f

        for output in self.outputs:
            if not isinstance(output, Node | Real | np.ndarray | np.bool_):
                raise TypeError(f"f must return numbers, but it returned {output!r:.40}")
        self.centre = flat(self.outputs)
        self.nodes = ancestors(*[x for x in self.outputs if isinstance(x, Node)])
        several = [f"f[{i}]" for i in range(len(self.outputs))]
        self._output_names = output_names or (["f"] if len(several) == 1 else several)
        if self.point.size * self.centre.size > MOST_DERIVATIVES:
            raise ValueError(
                f"{self.point.size:,} inputs and {self.centre.size:,} outputs make more than"
                f" {MOST_DERIVATIVES:,} derivatives. Use smaller inputs, or return one number"
            )

    def is_repeatable(self) -> bool:
        return flat(self.run()).tobytes() == self.centre.tobytes()

    def moved(self, entry: int, to: float, run: Callable[[], Any] | None = None) -> Array:
        """The outputs when one input entry is changed, or nan if f is not defined there."""
        variable, index = self.entries[entry]
        entries = variable.point.copy()
        entries.flat[index] = to
        variable.put(entries)
        outputs = self._outputs_of(run or self.run)
        variable.put(variable.point)
        return outputs

    def at(self, point: Array, run: Callable[[], Any]) -> Array:
        """The outputs when every input entry is changed."""
        start = 0
        for x in self.variables:
            x.put(point[start : start + x.point.size].reshape(x.point.shape))
            start += x.point.size
        outputs = self._outputs_of(run)
        for x in self.variables:
            x.put(x.point)
        return outputs

    def _outputs_of(self, run: Callable[[], Any]) -> Array:
        try:
            outputs = flat(run())
            if outputs.size == self.centre.size:
                return outputs
        except UNDEFINED:
            pass
        return np.full_like(self.centre, np.nan)

    def jacobian(self) -> Array:
        """∂output/∂input by backpropagation: a row for each input, a column for each output."""
        jacobian = np.zeros((self.point.size, self.centre.size))
        start = 0
        for output in self.outputs:
            size = np.size(numbers(output))
            if isinstance(output, Node) and output.requires_grad:
                pullback = Pullback(output, [x.node for x in self.variables])
                for i in range(size):
                    jacobian[:, start + i] = flat(pullback(unit_seed(output, i)))
            start += size
        return jacobian

    def input_at(self, entry: int) -> Place:
        variable, index = self.entries[entry]
        return variable.name, index_of(index, variable.point.shape)

    def output_at(self, column: int) -> Place:
        for name, output in zip(self._output_names, self.outputs, strict=True):
            if column < (size := np.size(numbers(output))):
                return name, index_of(column, np.shape(output))
            column -= size
        raise IndexError(column)


def index_of(flat_index: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(flat_index, shape)))


def numbers(x: Operand) -> Any:
    return x._numbers if isinstance(x, Node) else x


def flat(tree: Any) -> Array:
    """Every number in a tree of nodes and arrays, as one float64 vector."""
    if type(tree) is list and len(tree) == 1:
        tree = tree[0]
    if isinstance(tree, (Node, np.ndarray, float)):
        return np.array(numbers(tree), float).ravel()
    parts = [np.asarray(numbers(x), float).ravel() for x in entries_of(tree)]
    return np.concatenate(parts) if parts else np.zeros(0)


def uneven(like: Any) -> Any:
    """Fixed weights of this shape that look random, so that mistakes don't cancel."""
    if not isinstance(like, np.ndarray):
        return 1.0
    count = np.arange(1.0, like.size + 1)
    wave = np.sin(count * count)
    return (wave + np.sign(wave) / 2).reshape(like.shape)


@contextmanager
def exploring() -> Iterator[None]:
    """Record, and keep quiet: a step may well leave f's domain."""
    with enable_grad(), np.errstate(all="ignore"), quietly():
        yield
