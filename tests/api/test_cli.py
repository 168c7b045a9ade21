"""The command line, as it is typed."""

import os
import shlex
import subprocess
import sys
import warnings

import pytest

import chalkgrad as cg
from chalkgrad.cli import main

OLAH = '"c = a + b; d = b + 1; e = c * d" a=2 b=1'


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            code = main(shlex.split(line))
        except SystemExit as leaving:
            code = leaving.code
        return code, *capsys.readouterr()

    return run


def test_step_prints_both_passes(run):
    code, out, err = run(f"step {OLAH}")
    assert (code, err) == (0, "")
    assert "forward   c = a + b = 2 + 1 = 3\n" in out
    assert "backward  ∂e/∂b += ∂e/∂c · ∂c/∂b = 2 · 1 = 2     now 3 + 2 = 5\n" in out
    assert out.endswith("done      e = 6,  ∂e/∂a = 2,  ∂e/∂b = 5\n")
    assert "∂e/∂b" not in run(f"step {OLAH} --wrt a")[1]


def test_step_exports_the_steps_as_they_are_numbered_on_the_slides(run, tmp_path):
    assert run(f"step {OLAH} -o s.svg --steps 8-9") == (0, "wrote s-8.svg to s-9.svg\n", "")
    assert "step 9 of 9" in (tmp_path / "s-9.svg").read_text("utf-8")


def test_draw_shows_values_and_gradients(run, tmp_path):
    line = 'draw "sigmoid(w*x + b)" w=2 -o neuron.svg x=-1 b=0.5'
    assert run(line) == (0, "wrote neuron.svg\n", "")
    picture = (tmp_path / "neuron.svg").read_text("utf-8")
    assert 'aria-label="0.182"' in picture and 'aria-label="−0.149"' in picture
    run(f"{line} --no-grads")
    assert "−0.149" not in (tmp_path / "neuron.svg").read_text("utf-8")


def test_check_says_how_it_went(run):
    code, out, _ = run('check "ln(x1) + x1*x2 - sin(x2)" x1=2 x2=5')
    assert code == 0 and "passed" in out and "x2" in out and "1.71633" in out
    code, out, _ = run('check "relu(x)" x=0')
    assert code == 3 and "inconclusive" in out


def test_formula_needs_no_values_and_may_begin_with_a_minus(run):
    assert run('formula "-x^2*y"')[:2] == (0, "∂f/∂x = −2x·y\n∂f/∂y = −x²\n")
    assert run('formula "L = ln(θ - y)" --wrt theta --latex')[1] == (
        r"\frac{\partial L}{\partial \theta} = \frac{1}{\theta - y}" + "\n"
    )


def test_table_writes_a_worksheet_and_its_key(run, tmp_path):
    assert run(f"table {OLAH} --blanks -o sheet.md --key key.md")[0] == 0
    assert "$5$" in (tmp_path / "key.md").read_text("utf-8")
    assert "$5$" not in (tmp_path / "sheet.md").read_text("utf-8")
    assert run(f"table {OLAH} --mode forward --wrt b")[1].endswith(" 5\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("step 2x x=1", '"2x" at column 1'),
        ("step a*b a=1,5 b=2", '"1,5"'),
        ('check "foo(x)" x=1', '"foo"'),
        ("draw a*b a=1 -o g.svg", "add b="),
        ("step 9^9^9", "too large"),
        ("step x + y x=1 y=2", "in quotes"),
        ("step x*x x=1 -o steps.mp4", ".mp4"),
        ("step x*x x=1 -o missing/steps.pdf", "does not exist"),
        ("step x*x x=1 -o s.pdf --steps 0-2", "within 1-4"),
        ("step x*x x=1 --steps 1-2", "needs -o"),
        (f"step x{'+x' * 150} x=1 -o s.pdf", "--steps 1-50"),
        ("step x*x x=1 --wrt z", "inputs x"),
        ("step x*x x=1 --colour", "--colour"),
        ("table x*x x=1 -o t.md --key ./t.md", "same file"),
        ("draw x*x x=1", "-o"),
        ("stpe", "step"),
    ],
)
def test_a_mistake_gets_one_line(run, tmp_path, line, cause):
    code, out, err = run(line)
    assert (code, out) == (2, "") and not list(tmp_path.iterdir())
    assert err.startswith("chalkgrad: error: ") and cause in err and err.count("\n") == 1


@pytest.mark.parametrize("command", ["", "step", "draw", "check", "formula", "table"])
def test_help_has_examples_that_run(run, command):
    code, out, _ = run(f"{command} --help")
    examples = [line for line in out.splitlines() if line.startswith("  chalkgrad ")]
    assert code == 0 and examples
    for example in examples if command else ():
        assert run(example.removeprefix("  chalkgrad "))[0] == 0


def test_version(run):
    assert run("--version")[:2] == (0, f"chalkgrad {cg.__version__}\n")


def test_python_m_spells_maths_for_a_code_page_and_loads_no_plotting_library(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "chalkgrad", "step", *shlex.split(OLAH)]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, cwd=tmp_path, env=windows, capture_output=True, check=True)
    assert done.stdout.decode("cp1252").splitlines()[-1].endswith("de/db = 5")
    assert b"matplotlib" not in done.stderr and b"networkx" not in done.stderr


@pytest.mark.filterwarnings("always")
def test_a_lesson_hears_of_its_own_deprecations_but_not_of_matplotlibs(run, monkeypatch):
    def lesson(arguments):
        for module in ("matplotlib._mathtext", "pyparsing.core", "__main__"):
            warnings.warn_explicit(f"old in {module}", DeprecationWarning, "file", 1, module)
        return 0

    monkeypatch.setattr("chalkgrad.demo_commands._demo", lesson)
    assert run("demo") == (0, "", "chalkgrad: warning: old in __main__\n")


def test_a_closed_pipe_is_no_error_to_report(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "chalkgrad", "step", "x*x", "x=1"]
    done = subprocess.run(command, cwd=tmp_path, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")
