"""Tensor: an array that remembers how it was computed.

A recorded op keeps the arrays that it saw, and no later write may reach them. Copying them all
would be slow, so an array is shared either with the graph or with the user, and is copied only
when it must go from one to the other while the first still holds it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from sys import getrefcount
from typing import Any, Self

import numpy as np
from numpy import asarray

from chalkgrad.autograd import writes
from chalkgrad.autograd.arrays import as_array, float32, float64, int64, numbers_of
from chalkgrad.autograd.backward import backward
from chalkgrad.autograd.logits import logits_to_keep
from chalkgrad.autograd.node import NO_PARAMS, NOT_YET, Array, Call, Node, Operand, serials
from chalkgrad.autograd.op import Elementwise, Op, unary_ops
from chalkgrad.autograd.ops import arithmetic
from chalkgrad.autograd.ops.joining import holds_nodes, stack
from chalkgrad.autograd.recording import is_grad_enabled
from chalkgrad.autograd.tensor_methods import TensorMethods

_new = object.__new__
_ONE = np.ones(())
_ONLY_OURS = 2  # the references to an array that only we hold: our slot, and getrefcount's own


class Tensor(TensorMethods):
    """An array that records what is done with it. It copies its input.

    >>> w = cg.tensor([1.0, 2.0], requires_grad=True)
    >>> (w * w).sum().backward()
    >>> w.grad
    array([2., 4.])
    """

    __slots__ = {
        "__weakref__": "Lets a tensor be referred to weakly.",
        "_call": "The use of the op that made this tensor, as it was recorded.",
        "_is_view": "Whether in PyTorch it would share its memory with another tensor.",
        "_lent": "Whether the user, rather than the graph, may hold the array.",
        "_lent_grad": "The gradient array that the user was last given.",
        "_logits": "For a sigmoid's result that has no graph, what went into the sigmoid.",
    }
    _call: Any
    _lent: bool
    _lent_grad: Any
    _is_view: bool
    _logits: Any
    _left = None

    def __init__(
        self, data: Any, dtype: Any = None, requires_grad: bool = False, label: str | None = None
    ) -> None:
        array = as_array(data.value if isinstance(data, Node) else data, dtype)
        if requires_grad and dtype is None and array.dtype == int64:
            array = array.astype(float64)
        self._start(array, label)
        self.requires_grad = requires_grad

    def _start(self, array: Array, label: str | None) -> None:
        self._data = array
        self._grad = NOT_YET
        self._needs_grad = self._lent = self._is_view = False
        self.label = label
        self.op = self._lent_grad = None
        self.serial = next(serials)

    def _start_as_leaf(self, data: Any, needs_grad: bool, label: str | None) -> None:
        Tensor.__init__(self, data, None, needs_grad, label)

    @staticmethod
    def _record(op: Op, args: Sequence[Operand], params: Mapping[str, Any]) -> Operand:
        # Most ops are given one or two tensors, whose arrays they can keep as they are.
        operands: Any = None
        a, b = args[0], args[-1]
        if isinstance(a, Tensor) and not a._lent:
            if len(args) == 1:
                operands, wanted = (a._data,), op.wanted[a._needs_grad]
            elif len(args) == 2 and isinstance(b, Tensor) and not b._lent:
                operands, wanted = (a._data, b._data), op.wanted[a._needs_grad + 2 * b._needs_grad]
        if operands is None:
            args, operands, wanted = _gather(op, args)

        data = asarray(op.forward(*operands, **params))
        if data.dtype is not float64 and data.dtype is not float32:
            if data.dtype == np.float16:  # NumPy's choice for exp of a mask is too coarse.
                data = asarray(op.forward(*[1.0 * x for x in operands], **params))
            elif data.dtype.kind != "f":
                wanted = ()
        if not op.keeps_operands:
            operands = (None, *operands[1:])

        out = _new(Tensor)
        out._data = data
        out._grad = NOT_YET
        out._needs_grad = wanted != ()
        out._lent = False
        out._is_view = op.view and len(args) == 1
        out.label = out._lent_grad = None
        out.op = op
        out.serial = next(serials)
        out._call = (args, operands, params, data, wanted)
        if not is_grad_enabled():
            out._logits = logits_to_keep(out)
            out._forget()
        return out

    def _set_call(self, call: Call) -> None:
        self._call = call

    def _forget(self) -> None:
        if self.op is not None:
            self.op, self._needs_grad = None, False
            del self._call

    def _reclaim(self) -> Array:
        """An array for the graph to keep, when ours has been lent to the user."""
        self._lent = getrefcount(self._data) > _ONLY_OURS
        array: Array = self._data.copy() if self._lent else self._data
        return array

    def _replace(self, array: Array) -> None:
        """Take over an array that the user can't reach. The graph keeps the old one."""
        self._data, self._lent = array, False

    @property
    def data(self) -> Any:
        """The entries, as an array. Writing to it changes this tensor, but no recorded op."""
        if not self._lent:
            if self._data.base is not None or getrefcount(self._data) > _ONLY_OURS:
                self._data = self._data.copy()
            self._lent = True
        return self._data

    @data.setter
    def data(self, data: Any) -> None:
        if data is self._data:  # `p.data -= …` hands back the array that it was given.
            return
        array = as_array(numbers_of(data))
        if self._needs_grad and array.shape != self.shape:
            raise ValueError(
                f"this tensor has shape {self.shape} and needs a gradient, so its data can't take"
                f" shape {array.shape}. Reshape the data, or make a new tensor"
            )
        if self._needs_grad and array.dtype.kind != "f":
            array = array.astype(self.dtype)
        if self._needs_grad and isinstance(self._grad, np.ndarray):
            self._grad = self._grad.astype(array.dtype, copy=False)
        self._replace(array)

    @property
    def grad(self) -> Any:
        """The gradient, as an array of this tensor's shape, or None if there is none yet."""
        if type(self._grad) is float:
            return None
        if self._grad is not self._lent_grad:
            # One array may be the gradient of several tensors, as it is of a and b in a + b.
            if self._grad.base is not None or getrefcount(self._grad) > _ONLY_OURS:
                self._grad = self._grad.copy()
            self._lent_grad = self._grad
        return self._grad

    @grad.setter
    def grad(self, grad: Any) -> None:
        if grad is None:
            self._grad, self._lent_grad = NOT_YET, None
        elif grad is not self._grad:
            array = as_array(numbers_of(grad), self.dtype)
            if array.shape not in (self.shape, ()):
                raise ValueError(f"a gradient of shape {array.shape} doesn't fit {self.shape}")
            self._grad = np.full(self.shape, array)

    @property
    def requires_grad(self) -> bool:
        """Whether `backward` gives this tensor a gradient."""
        return self._needs_grad

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if bool(wanted) == self._needs_grad:
            return
        if not self.is_leaf:
            raise RuntimeError("only a leaf can stop needing a gradient; use .detach() on a result")
        if wanted and self.dtype.kind != "f":
            raise TypeError(f"a tensor of {self.dtype} carries no gradient; call .double() first")
        self._forget()
        self._needs_grad, self._is_view = bool(wanted), False

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Set `requires_grad`, and return this tensor."""
        self.requires_grad = requires_grad
        return self

    def backward(self, gradient: Any = None, retain_graph: bool = True) -> None:
        """Set `.grad` of every node behind this one to ∂this/∂node. Leaves accumulate.

        For a result with several entries, `gradient` weighs them. The graph is always retained.
        """
        if gradient is not None:
            numbers = gradient._data if isinstance(gradient, Node) else numbers_of(gradient)
            seed = as_array(numbers, self.dtype)
            if seed.shape != self.shape:
                raise ValueError(f"a gradient of shape {seed.shape} doesn't fit {self.shape}")
        elif not self._data.ndim and self._data.dtype is float64:
            seed = _ONE.copy()
        elif self._data.size == 1:
            seed = np.ones_like(self._data)
        else:
            raise RuntimeError(
                f"backward() needs one number, but this result has shape {self.shape}. Reduce it"
                " with .sum() or .mean() first, pass gradient=, or use cg.jacobian"
            )
        backward(self, seed)

    __iadd__ = writes.in_place(arithmetic.add)
    __isub__ = writes.in_place(arithmetic.sub)
    __imul__ = writes.in_place(arithmetic.mul)
    __itruediv__ = writes.in_place(arithmetic.div)
    __ipow__ = writes.in_place(arithmetic.pow)
    __setitem__ = writes.assign


def _gather(op: Op, args: Sequence[Operand]) -> tuple[Any, Any, Any]:
    """The inputs, the numbers for the op to keep, and the positions that need a gradient."""
    inputs: Any = args
    operands: list[Any] = []
    wanted = []
    for arg in args:
        if isinstance(arg, Tensor):
            shared = arg._lent and (op.keeps_operands or operands)
            x = arg._reclaim() if shared else arg._data
        elif type(arg) is float or type(arg) is int:
            operands.append(arg)
            continue
        elif isinstance(arg, Node):  # A Value is a number, or an array with no axes.
            x = arg._data if op.is_elementwise else np.array(arg._data)
        else:
            inputs = list(args) if inputs is args else inputs
            arg = inputs[len(operands)] = _constant_or_stack(arg)
            if not isinstance(arg, Tensor):
                operands.append(arg)
                continue
            x = arg._data
        if arg._needs_grad and (position := len(operands)) in op.flows_to:
            wanted.append(position)
        operands.append(x)
    return inputs, operands, wanted or ()


def _constant_or_stack(arg: Any) -> Operand:
    """An operand that is not a node: a private copy, or a Tensor if it is a list of nodes."""
    if isinstance(arg, (np.generic, bool)) and not isinstance(arg, str):
        return as_array(arg).item()  # A plain number leaves a float32 tensor float32.
    return stack(arg) if holds_nodes(arg) else as_array(arg)


def add_method(op: Elementwise) -> None:
    """Let f(tensor) also be written tensor.f()."""

    def method(self: Tensor) -> Operand:
        return Tensor._record(op, (self,), NO_PARAMS)

    method.__name__, method.__doc__ = op.name, op.__doc__
    setattr(Tensor, op.name, method)


for _op in unary_ops():
    if not hasattr(Tensor, _op.name):
        add_method(_op)
