"""The two kernels that go one number at a time. Argument 0 is the number of results."""

from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.arrays import float64, int64
from chalkgrad.autograd.compiler.kernels.code import Code
from chalkgrad.autograd.compiler.kernels.formulas import Formula

POSITIONS = np.dtype(np.uint32)


class Sums(NamedTuple):
    """For graphs of single numbers: each result is a sum of products, taken from anywhere.

    It is given the results, all the numbers, each pair's two positions, and each sum's length.
    """

    product: Formula

    def write(self, code: Code) -> None:
        out, numbers = (code.address(code.argument(i), float64) for i in (1, 2))
        pairs, lengths = (code.address(code.argument(i), POSITIONS) for i in (3, 4))
        done = [code.constant(0, int64)]
        for i in code.range(code.argument(0), done):
            first, length = pairs.moved(2 * done[0]), lengths.moved(i).load().astype(int64)
            total = [code.constant(-0.0, float64)]
            for j in code.range(length, total):
                pair = [first.moved(2 * j).moved(k).load().astype(int64) for k in (0, 1)]
                total[0] += self.product(*[numbers.moved(position).load() for position in pair])
            out.moved(i).store(total[0])
            done[0] += length


class Uniform(NamedTuple):
    """Random numbers from a NumPy generator, by the C function that its own `random` calls.

    It is given the results, and the addresses of that function and of the generator's state.
    """

    dtype: np.dtype[Any]

    def write(self, code: Code) -> None:
        out, generator = code.address(code.argument(1), self.dtype), code.argument(2)
        function, state = (code.address(generator, int64).moved(i).load() for i in (0, 1))
        for i in code.range(code.argument(0)):
            out.moved(i).store(code.call(function, [state], float64))
