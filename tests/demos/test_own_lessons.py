"""What a lecturer's own script may do, and what becomes of its steps."""

import os
import re
from html import unescape
from pathlib import Path
from urllib.parse import unquote

import pytest
from awkward_labels import LABELS

from chalkgrad.cli import main
from chalkgrad.runner import deck, lectures
from chalkgrad.runner.printout import printout_of

HEAD = "import chalkgrad as cg\nx = cg.Value(2.0)\n"
PYPLOT = "import matplotlib.pyplot as plt\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # so that what a lesson adds is undone


def lesson(source, name="lesson.py"):
    Path(name).write_text(source, encoding="utf-8")
    return name


def slides_of(source):
    (slides,) = deck.perform([lectures.find(lesson(source))]).values()
    return slides


def page_of(source, name="lesson.py"):
    assert main(["slides", lesson(source, name), "-o", "deck"]) == 0
    return Path("deck/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("cg.draw(x * 2), cg.draw(x + 1)", 2),
        ("[cg.draw(x * 2), cg.Stepper(x * 2)]", 4),
        ("cg.animate([cg.draw(x * 2), cg.draw(x * 3)])", 2),
        ("from matplotlib.figure import Figure\nf = Figure()\nf.text(0.5, 0.5, 'a')\nf", 1),
        (PYPLOT + "plt.plot([1, 2])", 1),
        (PYPLOT + "plt.plot([1, 2])\nplt.title('a')", 1),
        (PYPLOT + "plt.plot([1, 2])\nplt.show()", 1),
        (PYPLOT + "plt.hist([1, 2])", 1),
        (PYPLOT + "plt.subplots(1, 2)", 1),
    ],
)
def test_figures_as_a_last_line(code, count):
    first, second = slides_of(f"{HEAD}# %% a: A\n{code}\n# %% b: B\n(1, 2)")
    assert (len(first.drawings), first.printed) == (count, "")
    assert (second.drawings, second.printed) == ({}, "(1, 2)")


def test_a_step_of_words_keeps_its_paragraphs_and_lists():
    (slide,) = slides_of(
        "# %% [markdown] Plan\n\n# One\n# line.\n#\n# Two:\n# - a\n#   b\n# 2. c\n"
    )
    assert (slide.step.title, slide.step.is_text) == ("Plan", True)
    assert slide.step.caption == "One line.\nTwo:\n- a b\n2. c"


def test_a_later_step_does_not_change_an_earlier_slide():
    edit = "p.figure.axes[0].text(0, 0, 'peak')\np"
    slides = slides_of(f"{HEAD}# %% a: A\np = cg.plot.curves(cg.sin)\np\n# %% b: B\n{edit}")
    assert ["peak" in svg for slide in slides for svg in slide.svgs.values()] == [False, True]


def test_too_many_frames_are_refused_with_the_name_of_the_step():
    with pytest.raises(ValueError, match="the step long has 301 frames"):
        slides_of(f"{HEAD}# %% long: A\n[cg.draw(x * x)] * 301")


def test_printed_text_is_what_a_terminal_would_show():
    (slide,) = slides_of('# %%\nprint("10%\\r100%\\n\\x1b[31mred\\x1b[0m\\n  a\\tb [bold]")')
    assert slide.printed == "100%\nred\n  a     b [bold]"


@pytest.mark.parametrize(("rows", "columns"), [(3, 95), (20, 107), (200, 30), (1, 9000), (40, 300)])
def test_no_printed_text_is_lost_between_pages(rows, columns):
    code = f"for i in range({rows}): print(str(i).ljust({columns}, 'x'))\ncg.draw(x * x)"
    (slide,) = slides_of(f"{HEAD}# %%\n{code}")
    printout = printout_of(slide)
    assert "".join(printout.pages).replace("\n", "") == slide.printed.replace("\n", "")
    assert printout.font_px >= 24 and all(printout.pages)


@pytest.mark.parametrize("command", ["demo", "slides"])
@pytest.mark.parametrize("source", ["import sys\n# %% a: A\nsys.exit()", "raise SystemExit\n# %%"])
def test_leaving_early_is_an_error(command, source, capsys):
    assert main([command, lesson(source), "-o", "deck"]) == 2
    assert "lesson.py called sys.exit()" in capsys.readouterr().err
    assert os.listdir("deck") == []


@pytest.mark.parametrize("command", ["demo", "slides"])
def test_a_lesson_has_its_own_folder_and_arguments(command, tmp_path):
    Path("data").mkdir()
    Path("data/n.txt").write_text("3")
    steps = "# %% a: A\nos.chdir('data')\n# %% b: B\ncg.draw(x * os.path.getsize('n.txt'))"
    source = f"{HEAD}import os, sys\nassert sys.argv == [__file__]\n{steps}"
    assert main([command, lesson(source), "-o", "deck"]) == 0
    assert Path.cwd() == tmp_path and Path("deck/b.svg").exists()


def test_a_future_import_holds_in_every_step():
    source = "from __future__ import annotations\n# %%\ndef f(a: Later): pass\nf.__annotations__"
    assert slides_of(source)[0].printed == "{'a': 'Later'}"


@pytest.mark.parametrize("name", ["Lecture #3.py", "50% of a&b.py", "größe 权重.py", "#.py"])
def test_odd_file_names(name):
    page = page_of(HEAD + "# %%\ncg.draw(x * x)", name)
    (address,) = re.findall(r'<img src="([\w%.-]+)"', page, re.ASCII)
    assert Path("deck", unquote(address)).exists()
    assert unescape(re.search("<title>(.*?)</title>", page)[1]) == name[:-3]


def test_the_title_of_a_deck():
    own = lesson('"""Week 5."""\n# %%')
    for names, title in [
        (["xor", own], "Week 5"),
        (["xor"], lectures.find("xor").title),
        (["graphs", "moons"], "Learning the features"),
        (["xor", "moons"], "Lectures from running code"),
    ]:
        assert lectures.title_of(map(lectures.find, names)) == title


def test_maths_is_typeset_in_the_page_and_spelt_in_a_terminal(capsys):
    page = page_of("# %% a: Rate $\\eta$\n# Weight $w_1$\n1")
    assert "\\eta" not in re.search("<main>.*</main>", page, re.DOTALL)[0]
    assert re.search('<h2>Rate <span class="maths".*<title>η</title>.*<path', page)
    assert main(["demo", "lesson.py"]) == 0
    assert "Rate η\nWeight w₁\n" in capsys.readouterr().out


def test_bad_maths_is_refused_before_any_step_runs(capsys):
    source = "# %% a: A\nopen('ran', 'w').close()\n# %% b: B\n# $\\nonsense$"
    assert main(["slides", lesson(source), "-o", "deck"]) == 2
    assert "in the step b of lesson.py, can't typeset" in capsys.readouterr().err
    assert not Path("ran").exists()


def test_awkward_words_stay_text():
    labels = [label for label in LABELS if "\n" not in label]
    steps = (f"# %% s{i}: {s}\n# ({s})\nprint({s!r})" for i, s in enumerate(labels))
    page = page_of("\n".join(steps))
    for pattern in ("<h2>([^<]*)</h2>", r"<p>\(([^<]*)\)</p>", "<samp>([^<]*)</samp>"):
        assert list(map(unescape, re.findall(pattern, page))) == labels
