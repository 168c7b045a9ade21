"""The Tensor methods that exist only for PyTorch's sake. `in_place.py` adds `add_` and its kin."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np

from chalkgrad.autograd.arrays import numbers_of
from chalkgrad.autograd.hooks import Handle, Hooks, hooks_of
from chalkgrad.autograd.methods.tensor import TensorMethods
from chalkgrad.autograd.mode import active_tracer, is_grad_enabled
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.ops.axes import whole_numbers
from chalkgrad.autograd.pytorch import devices
from chalkgrad.autograd.pytorch.dtypes import TYPE_NAMES, from_sizes_or_entries


@dataclass(frozen=True, eq=False)
class GradFn:
    """The step of the backward pass that belongs to a node. `cg.draw` shows them all at once."""

    variable: Node

    def name(self) -> str:
        op = self.variable.op
        return f"{op.name[0].upper()}{op.name[1:]}Backward" if op else "AccumulateGrad"

    @property
    def next_functions(self) -> tuple[tuple[GradFn | None, int], ...]:
        """The steps that follow: one for each input, or None if it gets no gradient."""
        inputs = enumerate(self.variable.inputs)
        return tuple((GradFn(x) if i in self.variable.call.wanted else None, 0) for i, x in inputs)

    def __repr__(self) -> str:
        return f"<{self.name()}>"


def _is_formatting(frame: Any) -> bool:
    """Whether the frame is running a `%`, which asks for a float only to put it in text."""
    from opcode import opmap

    remainder = 6  # Python's number for % among the binary operators
    instruction = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    return tuple(instruction) == (opmap["BINARY_OP"], remainder)


class PyTorchMethods(TensorMethods):
    __slots__ = {"_hooks": "The hooks that `hooks_of` holds weakly. Unset if there are none."}
    _hooks: list[Hooks]

    # Logging

    def __float__(self) -> builtins.float:
        """A float is allowed where no gradient can be lost: under `no_grad`, and in text."""
        if self._needs_grad and (not is_grad_enabled() or _is_formatting(sys._getframe(1))):
            return builtins.float(self.item())
        return super().__float__()

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if self.ndim == 0 else super().__format__(spec)

    # Devices and types

    @property
    def device(self) -> devices.device:
        """Where the tensor lives, which is always the CPU."""
        return devices.device()

    @property
    def is_cuda(self) -> bool:
        """False, as there is only the CPU."""
        return False

    def to(
        self, *targets: Any, device: Any = None, dtype: Any = None, non_blocking: bool = False
    ) -> Operand:
        """The entries as another type, given as a dtype or a tensor. The only device is the CPU."""
        devices.check_device(device)
        for target in targets:
            if devices.is_device(target):
                devices.check_device(target)
            elif target is not None:
                dtype = target.dtype if isinstance(target, TensorMethods | np.ndarray) else target
        return self if dtype is None else self.astype(dtype)

    def cpu(self) -> Self:
        """This tensor, which is on the CPU already."""
        return self

    def cuda(self, *args: Any, **settings: Any) -> NoReturn:
        """Raise an error, as there is only the CPU."""
        raise RuntimeError(devices.ONLY_THE_CPU)

    def type(self, dtype: Any = None, non_blocking: bool = False) -> Operand:
        """The entries as another type. With no argument, PyTorch's name for the present one."""
        if dtype is None:
            return next(name for name, known in TYPE_NAMES.items() if known == self.dtype)
        return self.to(TYPE_NAMES.get(dtype, dtype))

    def type_as(self, other: Operand) -> Operand:
        """The entries as the type of `other`."""
        return self.to(other.dtype)

    def is_floating_point(self) -> bool:
        """Whether the entries are floats."""
        return self.dtype.kind == "f"

    # Memory and shapes

    def contiguous(self) -> Operand:
        """This tensor; or a clone, if it is a view that skips or reorders another's entries."""
        return self.clone() if self._view and not self._view.is_contiguous() else self

    pin_memory = cpu

    def is_contiguous(self) -> bool:
        """True, since any tensor can be viewed in any shape that fits."""
        return True

    def element_size(self) -> builtins.int:
        """The number of bytes in an entry."""
        return self.dtype.itemsize

    nelement = TensorMethods.numel
    ndimension = TensorMethods.dim
    byte = TensorMethods.long

    def view_as(self, other: Operand) -> Operand:
        """The same entries in the shape of `other`."""
        return self.reshape(other.shape)

    reshape_as = view_as

    # The steps of optimizers

    def add(self, other: Operand, *, alpha: Operand = None) -> Operand:
        """This plus `other`, or plus alpha · other."""
        return self + (other if alpha is None else alpha * other)

    def sub(self, other: Operand, *, alpha: Operand = None) -> Operand:
        """This minus `other`, or minus alpha · other."""
        return self - (other if alpha is None else alpha * other)

    def addcmul(self, tensor1: Operand, tensor2: Operand, *, value: Operand = 1) -> Operand:
        """This plus value · tensor1 · tensor2."""
        return self + value * tensor1 * tensor2

    def addcdiv(self, tensor1: Operand, tensor2: Operand, *, value: Operand = 1) -> Operand:
        """This plus value · tensor1 / tensor2."""
        return self + value * tensor1 / tensor2

    # New tensors of the same type

    def new_tensor(
        self, data: Any, *, dtype: Any = None, device: Any = None, requires_grad: bool = False
    ) -> Operand:
        """A new leaf with a copy of `data`, by default of this tensor's type."""
        devices.check_device(device)
        dtype = self.dtype if dtype is None else dtype
        data = data.detach() if isinstance(data, TensorMethods) else data
        return self._tensor_type(list(data) if type(data) is tuple else data, dtype, requires_grad)

    def new_full(self, size: Any, fill_value: Any, **settings: Any) -> Operand:
        """A tensor of this one's type, with one number in every entry."""
        return self.new_tensor(np.full(whole_numbers([size]), numbers_of(fill_value)), **settings)

    def new_zeros(self, *sizes: Any, size: Any = (), **settings: Any) -> Operand:
        """Zeros of this tensor's type."""
        return self.new_full(whole_numbers(sizes or [size]), 0, **settings)

    def new_ones(self, *sizes: Any, size: Any = (), **settings: Any) -> Operand:
        """Ones of this tensor's type."""
        return self.new_full(whole_numbers(sizes or [size]), 1, **settings)

    new_empty = new_zeros

    def new(self, *data: Any) -> Operand:
        """A tensor of this one's type: of the given entries, or zeros of the given sizes."""
        return from_sizes_or_entries(data, self.dtype)

    # The graph

    @property
    def grad_fn(self) -> GradFn | None:
        """The backward step of the op that made this tensor, or None on a leaf."""
        return None if self.is_leaf else GradFn(self)

    def retain_grad(self) -> None:
        """Nothing need be done, since every result keeps its `.grad`."""
        if not self._needs_grad:
            raise RuntimeError("this tensor needs no gradient, so it has none to retain")

    def register_hook(self, hook: Callable[[Any], Any]) -> Handle:
        """Have `backward()` call hook(gradient) here. What it returns replaces the gradient."""
        if tracer := active_tracer():
            tracer.on_hook()
        if not self._needs_grad:
            raise RuntimeError("this tensor needs no gradient, so a hook on it would never run")
        if (hooks := hooks_of.get(self.serial)) is None:
            hooks = hooks_of[self.serial] = Hooks()
            self._hooks = [*getattr(self, "_hooks", ()), hooks]
        handle = Handle(hooks)
        hooks[handle] = hook
        return handle
