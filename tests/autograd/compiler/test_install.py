"""Kernels are cached where they can be, and never outlive the code that they were made from."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import chalkgrad as cg

SCRIPT = "import chalkgrad as cg; print(cg.__file__, *map(cg.compile(cg.relu), [2.0, -1.0]))"


@pytest.fixture
def install(tmp_path):
    """A copy of the package, laid out as pip would lay it out."""
    package, no_caches = tmp_path / "chalkgrad", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(cg.__file__).parent, package, ignore=no_caches)
    shutil.copytree(
        cg.autograd.__path__[0], package / "autograd", ignore=no_caches, dirs_exist_ok=True
    )
    return package


def run(package, script=SCRIPT, **variables):
    environment = {name: x for name, x in os.environ.items() if not name.startswith("NUMBA_")}
    return subprocess.run(
        [sys.executable, "-c", script],
        cwd=package.parent,
        env=environment | variables,
        capture_output=True,
        text=True,
        check=True,
    ).stdout


def test_kernels_are_reused_until_an_op_changes(install):
    assert run(install).split() == [str(install / "__init__.py"), "2.0", "0.0"]
    log = run(install, NUMBA_DEBUG_CACHE="1")
    assert "data loaded" in log
    assert "data saved" not in log

    source = install / "autograd" / "ops" / "activations.py"
    source.write_text(source.read_text().replace("0.0 if x <= 0 else x", "0.25 if x <= 0 else x"))
    assert run(install).split()[1:] == ["2.0", "0.25"]


DAMAGE = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "garbage": lambda content: random.Random(0).randbytes(len(content)),
    "text": lambda content: b"conflicted\ncopy\n",  # Pickle takes this for an import.
}


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
def test_damaged_cache_files_are_rebuilt(install, suffix):
    run(install)
    files = list(install.rglob(f"*{suffix}"))
    assert len(files) >= 2  # a kernel, and the machine that calls it
    for name, damage in DAMAGE.items():
        for file in files:
            file.write_bytes(damage(file.read_bytes()))
        assert run(install).split()[1:] == ["2.0", "0.0"], name
        log = run(install, NUMBA_DEBUG_CACHE="1")
        assert log.count("data loaded") == len(files) and "data saved" not in log, name


def test_it_works_with_nowhere_to_write(install):
    # Permissions don't stop root, but no one can make a folder where a file is.
    blocked = install / "autograd" / "compiler" / "kernels" / "__pycache__"
    blocked.touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(blocked))
    assert run(install, **places).split()[1:] == ["2.0", "0.0"]
    assert not list(install.parent.rglob("*.nbi"))


def test_without_numba_the_error_gives_the_pip_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    with pytest.raises(ImportError, match=r'pip install "chalkgrad\[compile\]"'):
        cg.compile(cg.exp)


def test_numba_loads_only_when_something_is_compiled(install):
    script = "import sys, chalkgrad as cg; cg.CompileError; print('numba' in sys.modules)"
    assert run(install, script).strip() == "False"
