"""Lessons that are written for PyTorch come out, with only their imports changed."""

import re
from pathlib import Path

import pytest

LESSONS = sorted(set(Path(__file__).parent.glob("*.py")) - {Path(__file__)})


@pytest.mark.parametrize("library", ["chalkgrad", pytest.param("torch", marks=pytest.mark.peers)])
@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_the_lesson_comes_out(lesson, library):
    source = lesson.read_text(encoding="utf-8")
    assert "assert " in source
    source = re.sub(r"(?m)^import torch$", f"import {library} as torch", source)
    source = re.sub(r"(?m)^(from|import) torch\b", rf"\1 {library}", source)
    exec(compile(source, lesson, "exec"), {"__name__": "__main__"})
