"""An uncaught error shows the user's lines and the message, and the rest stays within reach."""

import os
import subprocess
import sys

import pytest

LESSON = """
import chalkgrad as cg
from chalkgrad import nn

class Net(nn.Module):
    def __init__(self):
        self.layers = nn.Sequential(nn.Linear(3, 2))
    def forward(self, x):
        return self.layers(x)

cg.grad(lambda x: Net()(x).sum())(cg.ones(4, 5))
"""
SHELLS = {"script": [], "ipython": ["-m", "IPython", "--colors=nocolor", "--no-banner"]}


def output(tmp_path, source, *options, typed="", **environment):
    (tmp_path / "lesson.py").write_text(source)
    done = subprocess.run(
        [sys.executable, *options, "lesson.py"],
        cwd=tmp_path,
        input=typed,
        text=True,
        capture_output=True,
        env=os.environ | {"IPYTHONDIR": str(tmp_path), **environment},
    )
    return done.stdout + done.stderr


@pytest.mark.parametrize("shell", SHELLS)
def test_only_the_users_lines_are_shown(tmp_path, shell):
    shown = output(tmp_path, LESSON, *SHELLS[shell])
    assert "return self.layers(x)" in shown and "this layer takes 3 features" in shown
    assert "matrices.py" not in shown and "calls.py" not in shown
    assert "CHALKGRAD_TRACEBACK=full" in shown


def test_the_whole_traceback_is_still_there(tmp_path):
    assert "matrices.py" in output(tmp_path, LESSON, CHALKGRAD_TRACEBACK="full")
    typed = "import traceback; traceback.print_last()\n"
    assert "matrices.py" in output(tmp_path, LESSON, "-i", typed=typed)


def test_an_error_that_is_not_ours_is_left_alone(tmp_path):
    source = "{}\nimport json\njson.loads('{{')"
    assert output(tmp_path, source.format("import chalkgrad")) == output(
        tmp_path, source.format("")
    )
