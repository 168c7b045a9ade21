"""A Tensor's operators and methods. Each is an op, under PyTorch's name."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator
from operator import attrgetter, index
from typing import Any, Self, TypeVar

import numpy as np

from chalkgrad.autograd.arrays import as_dtype, bool_, float32, float64, int64, plain
from chalkgrad.autograd.functions import (
    comparing,
    diagonals,
    lookups,
    masks,
    products,
    reordering,
    repeating,
    sorting,
    splitting,
)
from chalkgrad.autograd.methods.shared import method
from chalkgrad.autograd.node import Operand, Shape
from chalkgrad.autograd.op import NO_PARAMS, Op
from chalkgrad.autograd.ops import (
    arithmetic,
    choices,
    gathering,
    inverses,
    matrices,
    ordering,
    reductions,
    shapes,
    softmax,
    statistics,
    steps,
)
from chalkgrad.autograd.ops.indexing import pick, split_key
from chalkgrad.autograd.tensors.writes import Writable, in_place

# For np.array2string. A tensor with more entries than the threshold prints only its corners.
PRINT_OPTIONS: dict[str, Any] = {"precision": 4, "threshold": 200}

T = TypeVar("T", bound=Writable)


def _operator(op: Op) -> Callable[[T, Any], T]:
    return lambda self, other: self._record(op, (self, other), NO_PARAMS)


def _reflected(op: Op) -> Callable[[T, Any], T]:
    return lambda self, other: self._record(op, (other, self), NO_PARAMS)


def _equality(op: Op) -> Callable[[Any, Any], Operand]:
    def compare(self: Any, other: Any) -> Operand:
        numeric = isinstance(other, builtins.float | int | list | tuple) or hasattr(
            other, "__array__"
        )
        return self._record(op, (self, other), NO_PARAMS) if numeric else NotImplemented

    return compare


def _on_masks(op: Op) -> Callable[..., Operand]:
    def combine(*masks: Any) -> Operand:
        if any(getattr(mask, "dtype", type(mask)) != bool_ for mask in masks):
            raise TypeError("& | ^ ~ combine boolean masks, as in (x > 0) & (x < 1); a power is **")
        return masks[0]._record(op, masks, NO_PARAMS)

    return combine


def _of_the_array(name: str, doc: str) -> Any:
    return property(attrgetter(f"_numbers.{name}"), doc=doc)


class TensorMethods(Writable):
    __slots__ = ()

    __add__, __radd__ = _operator(arithmetic.add), _reflected(arithmetic.add)
    __sub__, __rsub__ = _operator(arithmetic.sub), _reflected(arithmetic.sub)
    __mul__, __rmul__ = _operator(arithmetic.mul), _reflected(arithmetic.mul)
    __truediv__, __rtruediv__ = _operator(arithmetic.div), _reflected(arithmetic.div)
    __floordiv__, __rfloordiv__ = _operator(steps.floor_divide), _reflected(steps.floor_divide)
    __mod__, __rmod__ = _operator(steps.remainder), _reflected(steps.remainder)
    __pow__, __rpow__ = _operator(arithmetic.pow), _reflected(arithmetic.pow)
    __matmul__, __rmatmul__ = _operator(matrices.matmul), _reflected(matrices.matmul)

    __iadd__, __isub__ = in_place(arithmetic.add), in_place(arithmetic.sub)
    __imul__, __itruediv__ = in_place(arithmetic.mul), in_place(arithmetic.div)
    __ifloordiv__, __imod__ = in_place(steps.floor_divide), in_place(steps.remainder)
    __ipow__ = in_place(arithmetic.pow)

    __lt__, __le__ = _operator(choices.less), _operator(choices.less_equal)
    __gt__, __ge__ = _operator(choices.greater), _operator(choices.greater_equal)
    __eq__, __ne__ = _equality(choices.equal), _equality(choices.not_equal)
    __hash__ = object.__hash__
    __and__ = __rand__ = _on_masks(choices.logical_and)
    __or__ = __ror__ = _on_masks(choices.logical_or)
    __xor__ = __rxor__ = _on_masks(choices.logical_xor)
    __iand__, __ior__, __ixor__ = in_place(__and__), in_place(__or__), in_place(__xor__)
    __invert__ = _on_masks(choices.logical_not)
    logical_and, logical_or = method(choices.logical_and), method(choices.logical_or)
    isclose = choices.isclose
    equal = comparing.equal
    allclose = comparing.allclose

    shape: Shape = _of_the_array("shape", "The length of each axis.")
    ndim: builtins.int = _of_the_array("ndim", "The number of axes.")
    dtype: np.dtype[Any] = _of_the_array("dtype", "The type of the entries.")

    def dim(self) -> builtins.int:
        """The number of axes."""
        return self.ndim

    def size(self, dim: builtins.int | None = None) -> Any:
        """The shape, or the length of one axis."""
        return self.shape if dim is None else self.shape[dim]

    def numel(self) -> builtins.int:
        """The number of entries."""
        return builtins.int(self._numbers.size)

    def __repr__(self) -> str:
        is_whole = 0 < self._numbers.size <= PRINT_OPTIONS["threshold"]
        notes = [] if is_whole else [f"shape={self.shape}"]
        if self.dtype not in (float64, int64, bool_):
            notes.append(f"dtype={self.dtype}")
        if self.label is not None:
            notes.append(f"label={self.label!r}")
        if self._needs_grad:
            notes.append(f"op={self.op.name}" if self.op else "requires_grad=True")
        start = f"{type(self).__name__}("
        entries = np.array2string(self._numbers, separator=", ", prefix=start, **PRINT_OPTIONS)
        return f"{start}{', '.join([entries, *notes])})"

    def __len__(self) -> builtins.int:
        if not self.shape:
            raise TypeError("a tensor with no axes has no length; .item() gives its one number")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def __contains__(self, number: Any) -> builtins.bool:
        return builtins.bool(reductions.any(choices.equal(self, number)))

    def __index__(self) -> builtins.int:
        if self.dtype != int64 or self.shape:
            raise TypeError(f"an index is one integer, not {self.dtype} of shape {self.shape}")
        return index(self.item())

    def __getitem__(self, key: Any) -> Operand:
        fixed, arrays = split_key(key)
        return self._record(pick, (self, *arrays), {"key": fixed})

    @property
    def T(self) -> Operand:
        """The transpose: all the axes reversed."""
        return shapes.transpose(self)

    @property
    def mT(self) -> Operand:
        """Each matrix of a batch transposed: the last two axes swapped."""
        return shapes.transpose(self, -2, -1)

    transpose = shapes.transpose
    permute = shapes.permute
    reshape = view = shapes.reshape
    flatten = shapes.flatten
    ravel = shapes.ravel
    squeeze = shapes.squeeze
    unsqueeze = shapes.unsqueeze
    broadcast_to = shapes.broadcast_to

    split = splitting.split
    chunk = splitting.chunk
    unbind = splitting.unbind
    narrow = splitting.narrow
    expand = repeating.expand
    expand_as = repeating.expand_as
    repeat = repeating.repeat
    tile = repeating.tile
    repeat_interleave = repeating.repeat_interleave
    flip = reordering.flip
    roll = reordering.roll
    movedim = reordering.movedim
    diag = diagonals.diag
    diagonal = diagonals.diagonal
    trace = diagonals.trace

    masked_fill = masks.masked_fill
    tril = masks.tril
    triu = masks.triu
    nonzero = masks.nonzero
    count_nonzero = masks.count_nonzero
    gather = gathering.gather
    index_select = lookups.index_select
    take_along_dim = lookups.take_along_dim
    scatter = lookups.scatter
    scatter_add = lookups.scatter_add
    index_add = lookups.index_add
    unfold = reordering.unfold
    quantile = sorting.quantile
    mode = sorting.mode
    argsort = ordering.argsort
    sort = sorting.sort
    topk = sorting.topk
    median = sorting.median
    unique = sorting.unique

    matmul = method(matrices.matmul)
    dot = matrices.dot
    outer = matrices.outer
    bmm = products.bmm
    det = inverses.det

    sum: Callable[..., Self] = reductions.sum
    mean: Callable[..., Self] = reductions.mean
    prod: Callable[..., Self] = reductions.prod
    amax: Callable[..., Self] = reductions.max
    amin: Callable[..., Self] = reductions.min
    argmax: Callable[..., Self] = reductions.argmax
    argmin: Callable[..., Self] = reductions.argmin
    any: Callable[..., Self] = reductions.any
    all: Callable[..., Self] = reductions.all
    logsumexp: Callable[..., Self] = softmax.logsumexp
    cumsum = reductions.cumsum
    cumprod = reductions.cumprod
    var = statistics.var
    std = statistics.std
    norm = statistics.norm
    log_softmax = softmax.log_softmax
    softmax = softmax.softmax

    max: Callable[..., Any]  # Their results are a kind of Tensor, so extremes.py adds them.
    min: Callable[..., Any]
    bincount: Callable[..., Any]  # These make new tensors, so counting.py and randomness.py do.
    histogram: Callable[..., Any]
    histc: Callable[..., Any]
    multinomial: Callable[..., Any]
    bernoulli: Callable[..., Any]

    def astype(self, dtype: Any) -> Operand:
        """The entries as another type. Gradients flow between float32 and float64."""
        dtype = as_dtype(dtype)
        return self if dtype == self.dtype else shapes.cast(self, dtype=dtype)

    def float(self) -> Operand:
        """The entries as float32, as in PyTorch."""
        return self.astype(float32)

    def double(self) -> Operand:
        """The entries as float64."""
        return self.astype(float64)

    def long(self) -> Operand:
        """The entries as integers, rounded towards 0."""
        return self.astype(int64)

    int = long

    def bool(self) -> Operand:
        """Whether each entry is not 0."""
        return self.astype(bool_)

    def numpy(self) -> Any:
        """The entries as an array, outside the graph: the same memory as `.data`."""
        return plain(self.data)

    def tolist(self) -> Any:
        """The entries as nested Python lists, outside the graph."""
        return self.value.tolist()
