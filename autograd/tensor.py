"""Tensor: an array that remembers how it was computed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self
from weakref import ref

import numpy as np

from chalkgrad.autograd.arrays import as_array, float64, int64, numbers_of
from chalkgrad.autograd.backward import backward
from chalkgrad.autograd.methods.shared import SharedMethods
from chalkgrad.autograd.mode import USUAL_MODE, active_tracer, current_mode
from chalkgrad.autograd.node import Call, Node, Operand
from chalkgrad.autograd.op import Elementwise, Op, holds_nodes
from chalkgrad.autograd.ops.joining import stack
from chalkgrad.autograd.pytorch.dtypes import taking_sizes
from chalkgrad.autograd.pytorch.methods import PyTorchMethods
from chalkgrad.autograd.pytorch.missing import HidesLacking
from chalkgrad.autograd.tensors.history import limit_history
from chalkgrad.autograd.tensors.views import misses_update

_SMALL = 256  # entries. A figure may show them, so they are saved even if no rule needs them.
_MANY_USES = 32  # A parameter is used in every step, so its list of uses needs pruning.


class Tensor(PyTorchMethods, metaclass=HidesLacking):
    """An array that records what is done with it. It copies its input.

    `data` is a number, nested lists or an array. `dtype` is float64, float32, int64 or bool, and
    follows the data by default. `label` names the tensor in drawings. `cg.tensor` does the same.

    >>> w = cg.tensor([1.0, 2.0], requires_grad=True)
    >>> (w * w).sum().backward()
    >>> w.grad
    array([2., 4.])
    """

    __slots__ = ()

    @taking_sizes
    def __init__(
        self, data: Any, dtype: Any = None, requires_grad: bool = False, label: str | None = None
    ) -> None:
        if active_tracer() and holds_nodes(data):  # NumPy would read their numbers.
            data = stack(data)
        if isinstance(data, SharedMethods) and not requires_grad:
            data._refuse_to_cut("a new leaf")
        array = as_array(data._numbers if isinstance(data, Node) else data, dtype)
        if requires_grad and dtype is None and array.dtype == int64:
            array = array.astype(float64)
        self._start_leaf(array, data, False, label)
        self.requires_grad = requires_grad

    def _start(self, numbers: Any, op: Op | None = None, call: Call | None = None) -> None:
        Node._start(self, numbers, op, call)
        self._saved, self._is_lent, self._uses = numbers, False, []
        self._snapshot = self._lent_data = self._lent_grad = self._loans = self._view = None
        self._depth = self._writes = 0

    @staticmethod
    def _record(op: Op, args: Sequence[Operand], params: Mapping[str, Any]) -> Operand:
        """Run `op` on the numbers in `args`, and return a Tensor that remembers it."""
        # Collect each input's numbers, note which inputs get a gradient, and tell each of its use.
        inputs, depth, has_view = list(args), 0, False
        operands: list[Any] = []
        wanted: list[int] = []
        call = Call(inputs, operands, params, None, wanted)
        use, differentiable = ref(call), op.differentiable
        for position, x in enumerate(args):
            if not isinstance(x, Tensor):
                x = inputs[position] = _as_input(x)
                if not isinstance(x, Tensor):
                    operands.append(_operand_of(x, op))
                    if isinstance(x, Node) and x._needs_grad and position in differentiable:
                        wanted.append(position)
                    continue
            array = x._saved
            if array is None:  # The user may still write to it, so saving it may take a copy.
                is_kept = position > 0 or op.keeps_operands or x._numbers.size <= _SMALL
                array = x._save() if is_kept else x._numbers
            operands.append(array)
            if x._needs_grad and position in differentiable:
                wanted.append(position)
                if x._view is not None:
                    has_view = True
            if x._depth > depth:
                depth = x._depth
            (uses := x._uses).append(use)
            if len(uses) >= _MANY_USES:
                x._forget_old_uses()

        out = call.out = np.asarray(op.forward(*operands, **params))
        if out.dtype.kind != "f":
            wanted.clear()
        elif out.itemsize < 4:  # NumPy gives float16 for exp of a mask, which is too coarse.
            out = call.out = np.asarray(op.forward(*[1.0 * x for x in operands], **params))
        is_view = op.write_back and _settle_view(op, call)
        # A slice reads none of the numbers, and is checked in its turn when it is used.
        if has_view and (op.keeps_operands or not is_view):
            call.saw_outdated_view = any(map(misses_update, inputs))

        result = object.__new__(Tensor)
        result._start(call.out, op, call)
        result._depth = depth
        if current_mode() is not USUAL_MODE:
            current_mode().on_result(result)
        if is_view:
            result._note_view(inputs[0], op, inputs[1:], params)
        if not wanted and result.op is not None:
            limit_history(result)
        return result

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
        self._needs_grad, self._view = bool(wanted), None

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Set `requires_grad`, and return this tensor."""
        self.requires_grad = requires_grad
        return self

    def backward(
        self, gradient: Any = None, retain_graph: bool | None = True, create_graph: bool = False
    ) -> None:
        """Set `.grad` of every node behind this one to ∂this/∂node. Leaves accumulate.

        For a result with several entries, `gradient` weighs them. The graph is always retained.
        """
        if create_graph:
            raise ValueError(
                ".grad is an array, and so can have no graph. For a gradient that can be"
                " differentiated, write (g,) = cg.autograd.grad(y, x, create_graph=True)"
            )
        if gradient is not None:
            if active_tracer() and isinstance(gradient, SharedMethods):  # It may change.
                seed: Operand = Tensor(gradient.detach(), self.dtype)
            else:
                seed = as_array(numbers_of(gradient), self.dtype)
            if seed.shape != self.shape:
                raise ValueError(f"a gradient of shape {seed.shape} doesn't fit {self.shape}")
        elif self._numbers.size == 1:
            seed = np.array(1, self._numbers.dtype, ndmin=self._numbers.ndim)
        else:
            raise RuntimeError(
                f"backward() needs one number, but this result has shape {self.shape}. Reduce it"
                " with .sum() or .mean() first, pass gradient=, or use cg.jacobian"
            )
        backward(self, seed)


def _settle_view(op: Any, call: Any) -> bool:
    """Whether the result may be a view. If so, it must share no array that may be written to."""
    base, array = call.inputs[0], call.operands[0]
    if op.keeps_operands or not isinstance(base, Tensor):
        return isinstance(base, Tensor)
    is_view = op.is_view(array, call.out)
    if array is not base._saved and array is not base._snapshot:
        call.out = call.out.copy() if is_view else call.out
        call.operands[0] = None
    return bool(is_view)


def _operand_of(x: Operand, op: Op) -> Any:
    """A constant or a Value's number. To a structural op, a Value is an array with no axes."""
    if not isinstance(x, Node):
        return x
    return x._numbers if isinstance(op, Elementwise) else np.array(x._numbers)


def _as_input(arg: Any) -> Operand:
    """A number or a Value as it is, a private copy of an array, or a Tensor for a list of nodes."""
    if type(arg) is float or type(arg) is int or isinstance(arg, Node):
        return arg
    if isinstance(arg, (np.generic, bool)) and not isinstance(arg, str):
        return as_array(arg).item()  # A plain number leaves a float32 tensor float32.
    return stack(arg) if holds_nodes(arg) else as_array(arg)


SharedMethods._tensor_type = Tensor
