"""`chalkgrad slides -o FILE.pptx`."""

import re
import sys

import pytest
from presentations import picture, read_slides, words

from chalkgrad.cli import main

LESSON = r'''"""Descent with $\\eta$."""
import chalkgrad as cg
from matplotlib.figure import Figure
a = cg.Value(2.0, label="a")

# %% Today
# We tune $\eta$.
# - forward
# - backward

# %% The graph
# It has <b>one</b> input.
e = a * a
print("e =", e.data)
cg.draw(e)

# %% Steps
# Watch.
cg.Stepper(e).frames(range(2))

# %% Table
cg.trace_table(e)

# %% Two pictures
figure = Figure()
figure.subplots().plot([1, 2])
figure, cg.draw(e, theme="dark")
'''


def deck_of(lesson, folder):
    (folder / "Lecture #3.py").write_text(lesson, encoding="utf-8")
    assert main(["slides", str(folder / "Lecture #3.py"), "-o", str(folder / "week.pptx")]) == 0
    return read_slides(folder / "week.pptx")


def test_every_kind_of_step_comes_out(tmp_path):
    slides = deck_of(LESSON, tmp_path)
    assert [(slide.shapes.title.text, picture(slide) is not None) for slide in slides] == [
        ("Descent with η", False),
        ("Setting up", False),
        ("Today", False),
        ("The graph", True),
        ("The graph (code)", False),
        ("Steps", False),
        ("Steps · Forward pass, step 1 of 4", True),
        ("Steps · Backward pass, step 2 of 4", True),
        ("Table", False),
        ("Two pictures", True),
        ("Two pictures", True),
        ("Two pictures (code)", False),
    ]
    assert words(slides[2], "Text") == "We tune η.\nforward\nbackward"
    assert len(slides[2].element.findall(".//{*}buChar")) == 2
    assert words(slides[3], "Caption") == "It has <b>one</b> input."
    assert words(slides[3], "Output") == "e = 4.0"
    assert words(slides[4], "Code") == 'e = a * a\nprint("e =", e.data)\ncg.draw(e)'
    assert words(slides[5], "Text") == "Watch."
    assert "∂e/∂a" in words(slides[8], "Output")
    assert str(slides[10].background.fill.fore_color.rgb) == "161A22"


def test_long_text_code_and_output_go_on_to_more_slides(tmp_path):
    caption = " ".join(f"word{i}" for i in range(700))
    code = "\n".join(f"x{i} = {i}" for i in range(50))
    code += "\nfor i in range(60):\n    print(i, 'é' * 5 * i, '\\0')"
    slides = deck_of(f"# %% Long\n# {caption}\n{code}\n", tmp_path)

    def gathered(name):
        return "\n".join(filter(None, (words(slide, name) for slide in slides)))

    assert gathered("Text").split() == caption.split()
    assert gathered("Code") == code
    printed = "".join(f"{i}{'é' * 5 * i}\ufffd" for i in range(60))
    assert re.sub(r"\s", "", gathered("Output")) == printed
    for shape in (s for slide in slides for s in slide.shapes if s.name in ("Code", "Output")):
        lines = shape.text_frame.paragraphs
        size = lines[0].line_spacing / 1.2
        assert size >= 12 * 12700
        assert len(lines) * lines[0].line_spacing <= shape.height + 1000
        assert max(len(line.text) for line in lines) * 0.6 * size <= shape.width


@pytest.mark.parametrize(
    ("code", "output", "missing", "message"),
    [
        ("raise SystemExit", "week.pptx", None, "sys.exit"),
        ("raise SystemExit", "nowhere/week.pptx", None, "does not exist"),
        ("raise SystemExit", "week.pptx", "pptx", 'pip install ".[pptx]"'),
        ("pass", "week.ppt", None, "takes a folder"),
    ],
)
def test_a_failure_is_explained_and_leaves_no_file(
    code, output, missing, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    if missing:
        monkeypatch.setitem(sys.modules, missing, None)
    (tmp_path / "lesson.py").write_text(f"# %% One\n{code}\n")
    assert main(["slides", "lesson.py", "-o", output]) == 2
    assert message in capsys.readouterr().err
    assert [file.name for file in tmp_path.iterdir()] == ["lesson.py"]
