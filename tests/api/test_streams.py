"""Printing to a stream that can't encode maths, as a pipe on Windows can't."""

import io
import os
import subprocess
import sys

import pytest

from chalkgrad.streams import spell_what_cannot_be_encoded

pytestmark = pytest.mark.thorough  # These start other Pythons, which is slow.

EVERYTHING = """
import chalkgrad as cg
from chalkgrad import nn
x, w = cg.Value(2.0), cg.Value(-0.5)
L = cg.sigmoid(w * x) ** 4 + cg.sqrt(x)
s = cg.Stepper(L)
s.play()
print(s, s[-1], cg.trace_table(L), cg.formula(L, w), cg.gradcheck(cg.abs, (1.0,)), sep="\\n")
X, y = cg.datasets.moons(20, seed=0)
model = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 2))
print(model, cg.fit(model, X, y, nn.functional.cross_entropy, epochs=2))
cg.Stepper(nn.functional.cross_entropy(model(X), y)).play()
"""


def python(encoding, *arguments):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, stdin=subprocess.DEVNULL)


def printed(monkeypatch, text, encoding, errors="strict"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, errors, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    spell_what_cannot_be_encoded()
    print(text, end="")
    return stream.buffer.getvalue()


# Windows gives a pipe surrogateescape, where other systems are strict.
@pytest.mark.parametrize("encoding", ["cp1252", "cp1252:surrogateescape", "ascii", "cp932"])
def test_everything_prints_readably(encoding):
    done = python(encoding, "-c", EVERYTHING)
    assert (done.returncode, done.stderr) == (0, b"")
    text = done.stdout.decode(encoding.partition(":")[0])
    assert "History(2 epochs" in text and "\\" not in text
    assert ("∂L/∂w" if encoding == "cp932" else "dL/dw") in text


@pytest.mark.parametrize(
    "command", ["--help", "demo", "demo backprop", "table ln(x1)*x2 x1=2 x2=5"]
)
def test_the_command_line_prints_readably(command):
    done = python("ascii", "-m", "chalkgrad", *command.split())
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.isascii() and b"\\u" not in done.stdout and b"\\x" not in done.stdout


@pytest.mark.parametrize(
    ("text", "encoding", "spelt"),
    [
        ("∂ℒ/∂w₁₂ = −2 · σ(z)", "ascii", "dL/dw12 = -2 * sigma(z)"),
        ("∂ℒ/∂w₁₂ = −2 · σ(z)", "cp1252", "dL/dw12 = -2 · sigma(z)"),
        ("W⁽¹⁾ Wᵀx 10⁻¹² eⁿ⁺¹", "cp1252", "W^(1) W^T x 10^-12 e^(n+1)"),
        ("x¹⁰ x²", "ascii", "x^10 x^2"),
        ("x¹⁰ x²", "cp1252", "x¹[^10] x²"),
        ("wᵢⱼxᵢ αβ θ₀ Δλ √x ½x", "ascii", "w_ij x_i alpha beta theta0 Delta lambda sqrt x (1/2)x"),
        ("ŷ v\u0304 a ≠ b café …", "ascii", "y_hat v_bar a != b cafe ..."),
        ("权", "cp1252", "\\u6743"),
    ],
)
def test_spellings(monkeypatch, text, encoding, spelt):
    assert printed(monkeypatch, text, encoding).decode(encoding) == spelt


def test_unicode_streams_and_chosen_handlers_are_left_alone(monkeypatch):
    assert printed(monkeypatch, "∂x₁", "UTF8") == "∂x₁".encode()
    assert sys.stdout.errors == "strict"
    assert printed(monkeypatch, "∂x", "ascii", "replace") == b"?x"


def test_undecoded_bytes_still_pass_through(monkeypatch):
    assert printed(monkeypatch, "\udc81∂", "cp1252", "surrogateescape") == b"\x81d"


def test_a_users_own_file_still_raises_and_the_traceback_is_readable(tmp_path):
    code = "import chalkgrad, sys; open(sys.argv[1], 'w', encoding='cp1252').write('\\u2202')"
    assert b"UnicodeEncodeError" in python("cp1252", "-c", code, tmp_path / "own").stderr
    code = "import chalkgrad; raise ValueError('\\u2202y/\\u2202x')"
    assert b"ValueError: dy/dx" in python("cp1252", "-c", code).stderr


@pytest.mark.parametrize("change", ["sys.stdout = None", "sys.stdout.close()"])
def test_importing_needs_no_stream(change):
    assert python("cp1252", "-c", f"import sys; {change}; import chalkgrad").returncode == 0
