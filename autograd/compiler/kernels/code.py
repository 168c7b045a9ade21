"""One native function while it is being written: its arguments, loops and early exits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from llvmlite import ir

from chalkgrad.autograd.arrays import bool_, int64
from chalkgrad.autograd.compiler.kernels.vectors import Address, Vector, constant, llvm_type

RESULT = np.dtype(np.uint8)
_KERNEL = ir.FunctionType(llvm_type(RESULT), [ir.IntType(64).as_pointer()])


class Code:
    """Every kernel takes the address of a list of integers, and returns whether all went well."""

    def __init__(self, module: Any, name: str) -> None:
        self.function = ir.Function(module, _KERNEL, name)
        self.function.attributes.add("nounwind")
        self.builder = ir.IRBuilder(self.function.append_basic_block())
        self._arguments = Address(self.builder, self.function.args[0], int64)
        self._failure: Any = None

    def argument(self, position: int) -> Vector:
        return self._arguments.moved(position).load()

    def address(self, integer: Vector, dtype: np.dtype[Any]) -> Address:
        pointer = llvm_type(dtype, in_memory=True).as_pointer()
        return Address(self.builder, self.builder.inttoptr(integer.value, pointer), dtype)

    def room_for(self, entries: int, dtype: np.dtype[Any]) -> Address:
        """Memory on the stack. Ask for it before any loop."""
        memory = self.builder.alloca(llvm_type(dtype, in_memory=True), entries)
        memory.align = 64
        return Address(self.builder, memory, dtype)

    def constant(self, number: float, dtype: np.dtype[Any], width: int = 1) -> Vector:
        return constant(self.builder, number, dtype, width)

    def range(
        self, count: int | Vector, carried: list[Vector] | None = None
    ) -> Iterator[int | Vector]:
        """Make the body of a Python `for` into a native loop, which runs at least once.

        What the body leaves in the list `carried`, its next turn finds there.
        """
        if isinstance(count, int) and count <= 1:
            yield from range(count)
            return
        builder, carried = self.builder, carried or []
        before, body = builder.block, builder.append_basic_block()
        builder.branch(body)
        builder.position_at_end(body)
        firsts = [self.constant(0, int64), *carried]
        index, *carried[:] = variables = [x.holding(builder.phi(x.value.type)) for x in firsts]
        yield index
        lasts = [index + 1, *carried]
        for variable, first, last in zip(variables, firsts, lasts, strict=True):
            variable.value.add_incoming(first.value, before)
            variable.value.add_incoming(last.value, builder.block)
        after = builder.append_basic_block()
        builder.cbranch((lasts[0] != count).value, body, after)
        builder.position_at_end(after)

    def require(self, condition: Vector) -> None:
        """Return False at once, unless the condition holds in every lane."""
        builder = self.builder
        if self._failure is None:
            self._failure = builder.append_basic_block()
            ir.IRBuilder(self._failure).ret(_KERNEL.return_type(0))
        bits = ir.IntType(condition.width)
        lanes = builder.bitcast(condition.astype(bool_).value, bits)
        onward = builder.append_basic_block()
        builder.cbranch(builder.icmp_signed("==", lanes, bits(-1)), onward, self._failure)
        builder.position_at_end(onward)

    def call(self, function: Vector, arguments: Sequence[Any], dtype: np.dtype[Any]) -> Vector:
        """Call the native function at an address, with addresses as its arguments."""
        builder = self.builder
        signature = ir.FunctionType(llvm_type(dtype), [x.value.type for x in arguments])
        callee = builder.inttoptr(function.value, signature.as_pointer())
        return Vector(builder, builder.call(callee, [x.value for x in arguments]), dtype)

    def finish(self) -> None:
        self.builder.ret(_KERNEL.return_type(1))
