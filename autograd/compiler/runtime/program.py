"""Link instructions into something that runs."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from chalkgrad.autograd.compiler.kernels.build import Built, build
from chalkgrad.autograd.compiler.kernels.machine import Machine
from chalkgrad.autograd.compiler.lowering.memory import Block, Region, address_of, lay_out
from chalkgrad.autograd.compiler.lowering.places import Place
from chalkgrad.autograd.compiler.lowering.statements import Instruction
from chalkgrad.autograd.node import Array

Stage: TypeAlias = Callable[[Block, Block], bool]

_Kernel = ctypes.PYFUNCTYPE(ctypes.c_bool, ctypes.c_void_p)


class Program:
    """`run(now, following)` does every instruction, and returns False as soon as a check fails."""

    def __init__(
        self,
        instructions: Sequence[Instruction],
        kept: Sequence[Place],
        between: Sequence[Instruction],
    ) -> None:
        """`kept` is what the caller reads and writes. `between` leads from one step to the next."""
        every = [*instructions, *between]
        uses = [[place.buffer for place in step.places] for step in every]
        buffers = [place.buffer for place in kept]
        self._scratch = Block(lay_out(buffers, uses))
        for buffer in {*buffers, *[buffer for used in uses for buffer in used]}:
            if buffer.initial is not None:
                shape = (buffer.size // buffer.dtype.itemsize,)
                self._scratch.view(shape, buffer.dtype, buffer.offset)[...] = buffer.initial

        native: list[Any] = [step for step in every if not callable(step.action)]
        self._machine, *built = build([Machine(), *[step.action for step in native]])
        self._built: dict[int, Built] = dict(zip(map(id, native), built, strict=True))
        self._tables: list[Array] = []
        self._stages: list[Stage] = []
        for in_python, steps in groupby(instructions, lambda step: callable(step.action)):
            run = list(steps)
            self._stages += map(self._python, run) if in_python else [self._native(run)]
        is_all_native = len(native) == len(every)
        self.run: Stage = self._stages[0] if is_all_native and instructions else self._run_stages
        self.can_repeat = is_all_native and bool(between)
        self._loop = self._native(every if self.can_repeat else [])

    def array(self, place: Place) -> Array:
        """The entries at a place in scratch memory."""
        return place.viewer()([self._scratch])

    def repeat(self, now: Block, following: Block, losses: Array) -> bool:
        """One step for each entry of `losses`, with no Python in between."""
        return self._loop(now, following, len(losses), address_of(losses))

    def _native(self, steps: Sequence[Instruction]) -> Callable[..., bool]:
        table = np.array([n for step in steps for n in self._row(step)], np.int64)
        arguments = np.array([address_of(table), len(steps), 0, 0, 0, 0], np.int64)
        machine, address = _Kernel(self._machine.address), address_of(arguments)
        slots: Any = arguments.data  # A memoryview takes single numbers faster than an array.
        self._tables.append(table)  # The machine holds only its address.

        def run(now: Block, following: Block, times: int = 1, log: int = 0) -> bool:
            slots[2], slots[3], slots[4], slots[5] = times, now.address, following.address, log
            went_well: bool = machine(address)
            return went_well

        return run

    def _row(self, step: Instruction) -> Iterator[int]:
        """The machine counts region 0 from address 0, so it takes a fixed address or a count."""
        yield from (self._built[id(step)].address, 1 + len(step.places), 0, step.count)
        for place in step.places:
            region, block = place.buffer.region, place.buffer.shared or self._scratch
            is_fixed = region in (Region.SCRATCH, Region.SHARED)
            yield from (0, block.address + place.offset) if is_fixed else (region, place.offset)

    def _python(self, step: Instruction) -> Stage:
        function, scratch = step.action, self._scratch
        assert callable(function)
        viewers = [place.viewer() for place in step.places]

        def run(now: Block, following: Block) -> bool:
            function(*[view((scratch, now, following)) for view in viewers])
            return True

        return run

    @np.errstate(all="ignore")
    def _run_stages(self, now: Block, following: Block) -> bool:
        return all(stage(now, following) for stage in self._stages)


@lru_cache(maxsize=1)
def addresses_of(generator: np.random.BitGenerator) -> tuple[Any, Any]:
    """The addresses of the C function that draws from a generator, and of its state."""
    interface = generator.ctypes
    return ctypes.cast(interface.next_double, ctypes.c_void_p).value, interface.state_address
