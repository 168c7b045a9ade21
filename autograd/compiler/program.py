"""Link instructions into something that runs, and that prints as a listing."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import TypeAlias

import numpy as np

from chalkgrad.autograd.compiler.instructions import Instruction
from chalkgrad.autograd.compiler.kernels.machine import ROW_LENGTH, SIZES_AT, machine
from chalkgrad.autograd.compiler.memory import Block, Place, address_of, lay_out
from chalkgrad.autograd.node import Array

Stage: TypeAlias = Callable[[Block, Block], bool]


class Program:
    """`run(now, following)` does every instruction, and returns False as soon as a check fails."""

    def __init__(self, instructions: Sequence[Instruction], kept: Sequence[Place]) -> None:
        self._instructions = instructions
        uses = [[place.buffer for place in step.places] for step in instructions]
        buffers = [place.buffer for place in kept]
        self._scratch = Block(lay_out(buffers, uses))
        for buffer in {*buffers, *[buffer for used in uses for buffer in used]}:
            if buffer.initial is not None:
                self.array(Place(buffer, buffer.model, ""))[...] = buffer.initial

        self._tables: list[Array] = []
        self._stages: list[Stage] = []
        for is_native, steps in groupby(instructions, lambda step: isinstance(step.action, int)):
            run = list(steps)
            self._stages += [self._native(run)] if is_native else map(self._python, run)
        is_all_native = len(self._stages) == len(self._tables) == 1
        self.run: Stage = self._stages[0] if is_all_native else self._run_stages

    def array(self, place: Place) -> Array:
        """The entries at a place in scratch memory."""
        return place.viewer()([self._scratch])

    def _native(self, steps: Sequence[Instruction]) -> Stage:
        table = np.zeros((len(steps), ROW_LENGTH), np.int64)
        for row, step in zip(table, steps, strict=True):
            pointers = [n for place in step.places for n in (place.buffer.region, place.start)]
            row[0], row[1 : 1 + len(pointers)] = step.action, pointers
            row[SIZES_AT : SIZES_AT + len(step.sizes)] = step.sizes
        self._tables.append(table)
        run = partial(machine(), address_of(table), len(table), self._scratch.address)
        return lambda now, following: run(now.address, following.address)

    def _python(self, step: Instruction) -> Stage:
        function, scratch = step.action, self._scratch
        assert callable(function)
        viewers = [place.viewer() for place in step.places]

        def run(now: Block, following: Block) -> bool:
            function(*[view((scratch, now, following)) for view in viewers])
            return True

        return run

    def _run_stages(self, now: Block, following: Block) -> bool:
        with np.errstate(all="ignore"):
            return all(stage(now, following) for stage in self._stages)

    def listing(self) -> list[str]:
        lines = []
        for step in self._instructions:
            out = step.places[0]
            if step.has_result:
                how = "" if isinstance(step.action, int) else ", by NumPy"
                lines.append(annotated(f"{out.name} = {step.text}", out, how))
            else:
                lines.append(step.text)
        return lines


def annotated(code: str, place: Place, remark: str = "") -> str:
    return f"{code:<52}  # {place.dtype}{list(place.shape) or ''}{remark}"
