"""Link instructions into something that runs, and that prints as a listing."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeAlias

import numpy as np

from chalkgrad.autograd.compiler.kernels.machine import ROW_LENGTH, SIZES_AT, machine
from chalkgrad.autograd.compiler.lowering.instructions import Instruction
from chalkgrad.autograd.compiler.lowering.memory import Block, Place, address_of, lay_out
from chalkgrad.autograd.node import Array

Stage: TypeAlias = Callable[[Block, Block], bool]


class Program:
    """`run(now, following)` does every instruction, and returns False as soon as a check fails."""

    def __init__(
        self,
        instructions: Sequence[Instruction],
        kept: Sequence[Place],
        between: Sequence[Instruction],
    ) -> None:
        """`kept` is what the caller reads and writes. `between` leads from one step to the next."""
        uses = [[place.buffer for place in step.places] for step in [*instructions, *between]]
        buffers = [place.buffer for place in kept]
        self._scratch = Block(lay_out(buffers, uses))
        for buffer in {*buffers, *[buffer for used in uses for buffer in used]}:
            if buffer.is_constant:
                self.array(Place(buffer, buffer.model, ""))[...] = buffer.model

        self._stages: list[Stage] = []
        for is_native, steps in groupby(instructions, lambda step: isinstance(step.action, int)):
            run = list(steps)
            self._stages += [self._native(run)] if is_native else map(self._python, run)
        is_all_native = all(isinstance(step.action, int) for step in instructions)
        self.run: Stage = self._stages[0] if is_all_native and instructions else self._run_stages
        self.can_repeat = is_all_native and bool(between)
        self._loop = _table([*instructions, *between] if self.can_repeat else [])

    def array(self, place: Place) -> Array:
        """The entries at a place in scratch memory."""
        return place.viewer()([self._scratch])

    def repeat(self, now: Block, following: Block, losses: Array) -> bool:
        """One step for each entry of `losses`, with no Python in between."""
        regions = self._scratch.address, now.address, following.address, address_of(losses)
        return machine()(address_of(self._loop), len(self._loop), *regions, len(losses))

    def _native(self, steps: Sequence[Instruction]) -> Stage:
        run, table, scratch = machine(), _table(steps), self._scratch
        start = address_of(table)
        return lambda now, following: run(
            start, len(table), scratch.address, now.address, following.address, 0, 1
        )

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


def _table(steps: Sequence[Instruction]) -> Array:
    table = np.zeros((len(steps), ROW_LENGTH), np.int64)
    for row, step in zip(table, steps, strict=True):
        assert isinstance(step.action, int)
        pointers = [n for place in step.places for n in (place.buffer.region, _offset(place))]
        row[0], row[1 : 1 + len(pointers)] = step.action, pointers
        row[SIZES_AT : SIZES_AT + len(step.sizes)] = step.sizes
    return table


def _offset(place: Place) -> int:
    """The place's distance from the start of its region. The shared region starts at address 0."""
    return place.start + (place.buffer.shared.address if place.buffer.shared else 0)
