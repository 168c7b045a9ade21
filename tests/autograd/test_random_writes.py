"""Random programs with writes, views and aliases give another library's numbers, or are refused."""

import re
from collections import Counter

import numpy as np
import pytest
from writing_programs import WritingProgram

import chalkgrad as cg

OUT_OF_DATE = "has changed since|read-only"
NOT_ALLOWED = "cannot update a leaf|nothing would be trained"


def compare(program, theirs, outcomes, length=16):
    """Run each line in both libraries, and then compare every name that may be read."""
    ours = {n: cg.tensor(x, None, n in program.parameters) for n, x in program.start.items()}
    ours["lib"], lines = cg, []
    for _ in range(length):
        line, written = program.next_line()
        lines.append(line)
        is_current = written is None or all(x.is_current for x in written.lineage())
        try:
            exec(line, ours)
        except (RuntimeError, ValueError) as error:
            allowed = NOT_ALLOWED if is_current else f"{NOT_ALLOWED}|{OUT_OF_DATE}"
            assert re.search(allowed, str(error)), "\n".join(lines)
            outcomes["refused"] += 1  # The other library skips it, so it must have changed nothing.
            lines[-1] += "  # refused"
        else:
            try:
                exec(line, theirs)
            except RuntimeError:  # PyTorch refuses more, such as mixing modes on one view.
                outcomes["cut short"] += 1
                return
            if written:
                program.note_write(written)
                outcomes["written"] += 1
        for name in program.readable():
            assert_close(ours[name].value, theirs[name].tolist(), name, lines)
        for name in program.parameters:
            found, expected = (0 if x[name].grad is None else x[name].grad for x in (ours, theirs))
            assert_close(found, np.asarray(expected), f"{name}.grad", lines)


def assert_close(found, expected, name, lines):
    assert np.allclose(found, expected, 1e-9, 1e-9), "\n".join([f"{name} differs after", *lines])


def test_the_numbers_are_numpys():
    outcomes = Counter()
    for seed in range(150):
        program = WritingProgram(seed, gradients=False)
        compare(program, {"lib": np} | {n: x.copy() for n, x in program.start.items()}, outcomes)
    assert outcomes["written"] > 5 * outcomes["refused"] > outcomes["cut short"] == 0


@pytest.mark.peers
def test_the_numbers_and_gradients_are_pytorchs():
    import torch

    outcomes = Counter()
    for seed in range(500):
        program = WritingProgram(seed, gradients=True)
        theirs = {
            name: torch.tensor(x, requires_grad=name in program.parameters)
            for name, x in program.start.items()
        }
        # Saving copies lets PyTorch go back through a pass whose inputs have been written to.
        with torch.autograd.graph.saved_tensors_hooks(lambda x: x.detach().clone(), lambda x: x):
            compare(program, {"lib": torch} | theirs, outcomes)
    assert outcomes["written"] > 5 * outcomes["refused"] > 5 * outcomes["cut short"]
