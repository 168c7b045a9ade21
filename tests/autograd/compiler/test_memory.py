"""No instruction touches memory outside its places, or reads what nothing has written."""

import numpy as np
import pytest
from kernel_cases import FAMILIES, assert_case_replays

from chalkgrad.autograd.compiler.lowering import memory
from chalkgrad.autograd.compiler.runtime import program

GAP, CANARY = 256, 0xFF  # Any float of such bytes is a nan, which spreads to the results.


def assert_is_inside_its_buffer(place):
    reaches = [(n - 1) * step for n, step in zip(place.shape, place.steps, strict=True)]
    lowest = place.start + sum(x for x in reaches if x < 0)
    highest = place.start + sum(x for x in reaches if x > 0)
    assert not place.size or 0 <= lowest <= highest < place.buffer.size // place.dtype.itemsize


@pytest.fixture
def watched(monkeypatch):
    """Surround each scratch buffer with canaries. Gives each program's memory and buffers."""
    programs, link = [], program.Program.__init__

    class Poisoned(memory.Block):
        def __init__(self, size):
            super().__init__(size)
            self.memory[:] = CANARY
            programs[-1]["bytes"] = self.view((size,), np.uint8, 0)

    def apart(kept, uses):
        every = dict.fromkeys([*kept, *[buffer for buffers in uses for buffer in buffers]])
        scratch, end = [x for x in every if x.region is memory.Region.SCRATCH], GAP
        for buffer in scratch:
            buffer.offset, end = end, end + memory.padded(buffer.size) + GAP
        programs.append({"buffers": scratch})
        return end

    def checked(self, instructions, *others):
        for instruction in instructions:
            for place in instruction.places:
                assert_is_inside_its_buffer(place)
        link(self, instructions, *others)

    monkeypatch.setattr(program, "Block", Poisoned)
    monkeypatch.setattr(program, "lay_out", apart)
    monkeypatch.setattr(program.Program, "__init__", checked)
    return programs


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("family", FAMILIES)
def test_kernels_stay_inside_their_buffers(family, seed, watched):
    assert_case_replays(family, seed)
    (only,) = watched
    is_outside = np.ones(len(only["bytes"]), bool)
    for buffer in only["buffers"]:
        is_outside[buffer.offset : buffer.offset + buffer.size] = False
    assert (only["bytes"][is_outside] == CANARY).all()
