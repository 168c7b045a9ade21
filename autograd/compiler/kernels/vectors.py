"""Spell out vector instructions, for the matrix loops, where Numba's own choice is too slow."""

import math
from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target

# AVX-512 has 32 registers of 64 bytes. Elsewhere, count on 16 of 32 bytes.
WIDE = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[-1]
VECTOR_BYTES = 64 if WIDE else 32


def integer(n: int) -> Any:
    return ir.Constant(ir.IntType(64), n)


class Vectors:
    """Writes LLVM instructions on vectors of one kind of float."""

    def __init__(self, builder: Any, entry: Any) -> None:
        self.builder, self.entry = builder, entry
        self.entry_bytes = 4 if entry == ir.FloatType() else 8
        self.lanes = VECTOR_BYTES // self.entry_bytes
        self.type = ir.VectorType(entry, self.lanes)
        self.zeros = ir.Constant(self.type, None)
        self._suffix = f"v{self.lanes}f{8 * self.entry_bytes}"

    def _call(self, name: str, result: Any, *args: Any) -> Any:
        signature = ir.FunctionType(result, [arg.type for arg in args])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, args)

    def _at(self, pointer: Any, index: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(pointer, [index]), self.type.as_pointer())

    def shuffle(self, first: Any, second: Any, lanes: list[int]) -> Any:
        order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
        return self.builder.shuffle_vector(first, second, order)

    def repeat(self, number: Any) -> Any:
        empty = ir.Constant(ir.VectorType(number.type, self.lanes), None)
        first = self.builder.insert_element(empty, number, integer(0))
        return self.shuffle(first, empty, [0] * self.lanes)

    def sum_each(self, vectors: list[Any]) -> Any:
        """A vector that starts with the sum of each of these, whose number is a power of two."""
        even, odd = (list(range(start, 2 * self.lanes, 2)) for start in (0, 1))
        for _ in range(self.lanes.bit_length() - 1):
            pairs = zip(vectors[::2], vectors[1::2] or vectors, strict=True)
            vectors = [
                self.builder.fadd(self.shuffle(a, b, even), self.shuffle(a, b, odd))
                for a, b in pairs
            ]
        return vectors[0]

    def first_lanes(self, count: Any) -> Any:
        """A mask. A load or store that is given it touches no memory beyond `count` entries."""
        lanes = ir.Constant(ir.VectorType(count.type, self.lanes), list(range(self.lanes)))
        return self.builder.icmp_signed("<", lanes, self.repeat(count))

    def load(self, pointer: Any, index: Any, mask: Any = None) -> Any:
        at, alignment = self._at(pointer, index), ir.Constant(ir.IntType(32), self.entry_bytes)
        if mask is None:
            return self.builder.load(at, align=self.entry_bytes)
        name = f"llvm.masked.load.{self._suffix}.p0"
        return self._call(name, self.type, at, alignment, mask, self.zeros)

    def store(self, vector: Any, pointer: Any, index: Any, mask: Any = None) -> None:
        at, alignment = self._at(pointer, index), ir.Constant(ir.IntType(32), self.entry_bytes)
        if mask is None:
            self.builder.store(vector, at, align=self.entry_bytes)
        else:
            name = f"llvm.masked.store.{self._suffix}.p0"
            self._call(name, ir.VoidType(), vector, at, alignment, mask)

    def relu_if(self, flag: Any, vector: Any) -> Any:
        """ReLU without a branch: with a flag of 0 the limit is nan, which cuts nothing."""
        builder, entry = self.builder, self.entry
        is_on = builder.icmp_signed("!=", flag, integer(0))
        limit = builder.select(is_on, ir.Constant(entry, 0.0), ir.Constant(entry, math.nan))
        is_cut = builder.fcmp_ordered("<=", vector, self.repeat(limit))
        return builder.select(is_cut, self.zeros, vector)

    def multiply_add(self, a: Any, b: Any, c: Any) -> Any:
        return self._call(f"llvm.fmuladd.{self._suffix}", self.type, a, b, c)
