"""What compiling asks of a computer: llvmlite, a moment's wait, a little memory, and no disk."""

import gc
import os
import subprocess
import sys
import weakref

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad.autograd.compiler.kernels import build

WATCHES_FILES = """
import os, sys

def watch(event, args):
    if event == "os.mkdir" or event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR):
        print("writes", args[0])

sys.addaudithook(watch)
import chalkgrad as cg
cg.CompileError
print("llvmlite" in sys.modules, cg.compile(cg.relu)(2.0), "llvmlite" in sys.modules)
"""

COMPILES_OFTEN = """
import chalkgrad as cg, mmap

for factor in range(2, 62):
    cg.compile(lambda x: x * factor)(cg.ones(3))
    print(int(open("/proc/self/statm").read().split()[1]) * mmap.PAGESIZE)
"""


@pytest.fixture
def no_kernels_yet(monkeypatch):
    monkeypatch.setattr(build, "_built", {})


def test_llvmlite_loads_only_to_compile_and_nothing_is_written_to_disk(tmp_path):
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA", "TMPDIR"], str(tmp_path))
    done = subprocess.run(
        [sys.executable, "-B", "-c", WATCHES_FILES],
        cwd=tmp_path,
        env=os.environ | folders,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == "False 2.0 True\n"
    assert list(tmp_path.iterdir()) == []


def test_without_llvmlite_the_error_gives_the_pip_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "llvmlite", None)
    with pytest.raises(ImportError, match=r'pip install "chalkgrad\[compile\]"'):
        cg.compile(cg.exp)


@pytest.mark.parametrize(("patience", "messages"), [(-1.0, 1), (np.inf, 0)])
def test_only_a_long_build_says_what_it_is_doing(
    patience, messages, no_kernels_yet, monkeypatch, capsys
):
    monkeypatch.setattr(build, "_PATIENCE", patience)
    for _ in range(2):  # The second finds its kernels built.
        cg.compile(lambda x: cg.tanh(x @ x).sum())(cg.ones(3, 3))
    out, err = capsys.readouterr()
    assert out == ""
    assert err.count("chalkgrad: compiling") == len(err.splitlines()) == messages


def test_machine_code_is_freed_unless_a_program_still_uses_it(no_kernels_yet, monkeypatch):
    monkeypatch.setattr(build, "_MOST_KEPT", 4)
    first, engines = cg.compile(lambda x: x * 0.5), weakref.WeakSet()
    first(cg.ones(3))
    for factor in range(2, 40):
        assert cg.compile(lambda x, factor=factor: x * factor)(cg.ones(3)).tolist() == [factor] * 3
        engines.update(kernel.engine for kernel in build._built.values())
    gc.collect()
    assert 1 <= len(engines) <= 4
    assert first(cg.ones(3)).tolist() == [0.5] * 3
    assert (first.recordings, first.eager_calls) == (1, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's size from /proc")
def test_a_small_program_keeps_little_memory():
    output = subprocess.check_output([sys.executable, "-c", COMPILES_OFTEN])
    sizes = list(map(int, output.split()))[10:]
    assert (sizes[-1] - sizes[0]) / len(sizes) < 300_000
