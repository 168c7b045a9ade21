"""`chalkgrad demo` and `chalkgrad slides`, as they are typed."""

import os
import runpy
import sys
from pathlib import Path

import pexpect
import pytest

from chalkgrad.cli import main
from chalkgrad.runner import lectures
from chalkgrad.runner.performance import StepError

LESSON = '''\
"""My <b>lesson</b>."""
import chalkgrad as cg

# %% square: A [bold]square</h2>
# It costs $5 & more,
# says </script>.
x = cg.Value(3.0)
y = x * x
print("<i>", y.data)
cg.draw(y)

# %% The same, in steps
text = """
# %% not: a heading
"""
cg.Stepper(y)

# %% answer: A plain value
x.data * 14
'''


@pytest.fixture(autouse=True)
def lesson(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # so that what a lesson adds is undone
    Path("lesson.py").write_text(LESSON, encoding="utf-8")


@pytest.fixture
def run(capsys):
    return lambda *words: (main(words), *capsys.readouterr())


def in_a_terminal(*words):
    settings = {"env": os.environ | {"TERM": "dumb"}, "encoding": "utf-8", "timeout": 60}
    return pexpect.spawn(sys.executable, ["-m", "chalkgrad", *words], **settings)


def test_the_list(run):
    code, out, _ = run("demo")
    assert code == 0
    assert tuple(line.split()[0] for line in out.split("\n") if line[:2] == "  ") == lectures.NAMES


def test_demo_network_writes_the_figure_that_is_in_the_deck(run, demo):
    code, out, err = run("demo", "network", "-o", "new/folder")
    assert (code, err) == (0, "")
    assert f"wrote {Path('new/folder/network.svg')}\n" in out
    written = {path.name: path.read_bytes().decode() for path in Path("new/folder").iterdir()}
    assert written == {n: svg for s in demo("network").values() for n, svg in s.slide.svgs.items()}


def test_piped_it_runs_straight_through_and_writes_nothing(run):
    code, out, _ = run("demo", "lesson.py")
    assert code == 0
    assert "1/3  A [bold]square</h2>\nIt costs $5 & more, says </script>.\n" in out
    assert "\n    y = x * x\n" in out and "\n<i> 9.0\n" in out
    assert "done      y = 9,  ∂y/∂x = 6\n" in out
    assert out.endswith("\n42.0\n")
    assert os.listdir() == ["lesson.py"]


def test_in_a_terminal_it_pauses_and_then_hands_over_its_variables():
    child = in_a_terminal("demo", "lesson.py", "-i")
    child.expect_exact("Enter for the next step")
    assert "2/3" not in child.before
    child.sendline("")
    child.expect_exact("Enter to step through it")
    child.sendline("q")
    child.expect_exact(">>> ")
    assert "3/3" not in child.before
    child.sendline("y.backward(); x.grad * 111")
    child.expect_exact("666.0")
    child.expect_exact(">>> ")
    child.sendeof()
    child.expect(pexpect.EOF)
    assert child.wait() == 0


def test_slides_shows_progress_and_needs_no_llvmlite():
    Path("lesson.py").write_text(LESSON + "import sys\nassert 'llvmlite' not in sys.modules\n")
    child = in_a_terminal("slides", "softmax", "lesson.py", "-o", "deck")
    child.expect_exact("0/6")
    child.expect_exact("wrote 8 figures")
    child.expect(pexpect.EOF)
    assert child.wait() == 0


def test_a_lesson_of_ones_own_stays_text_in_the_deck(run):
    assert run("slides", "lesson.py", "lesson.py", "-o", "deck")[0] == 0
    frames = [f"lesson_2-0{i}.svg" for i in (1, 2, 3, 4)]
    assert sorted(os.listdir("deck")) == ["index.html", *frames, "square.svg"]
    page = Path("deck/index.html").read_text(encoding="utf-8")
    assert "It costs $5 &amp; more, says &lt;/script&gt;." in page
    assert page.count("</script>") == 1
    assert not [tag for tag in ("<b>", "<i>", "square</h2>") if tag in page]


def test_slides_replaces_its_own_page_but_no_other(run):
    for word in ("first", "second"):
        Path("words.py").write_text(f"# %% The {word} draft")
        assert run("slides", "words.py", "-o", ".")[0] == 0
        assert f"The {word} draft" in Path("index.html").read_text(encoding="utf-8")
    Path("index.html").write_text("my course")
    code, _, err = run("slides", "lesson.py", "-o", ".")
    assert code == 2 and "index.html is not a chalkgrad deck" in err
    assert Path("index.html").read_text() == "my course"
    assert not Path("square.svg").exists()


def test_a_failing_step_is_named_and_no_part_of_the_deck_is_written(run):
    Path("lesson.py").write_text(LESSON + "print('so far'); int('x')\n")
    with pytest.raises(StepError, match=r"the step answer of lesson\.py") as raised:
        run("slides", "lesson.py", "-o", "deck")
    assert isinstance(raised.value.__cause__, ValueError)
    assert raised.value.__notes__ == ["so far"]
    assert os.listdir("deck") == []


def test_a_lesson_can_import_the_module_beside_it(run):
    Path("week5").mkdir()
    Path("week5/course_data.py").write_text("size = 1234")
    Path("week5/lesson.py").write_text("import course_data\n# %%\ncourse_data.size")
    assert run("demo", "week5/lesson.py")[1].endswith("\n1234\n")


@pytest.mark.parametrize("name", ["Two_Sigmoids", "two sigmoids", "two_sigmoids.py"])
def test_names_as_people_type_them(name):
    assert lectures.find(name).name == "two-sigmoids"


def test_a_script_as_windows_saves_it():
    steps = lectures.find("lesson.py").steps
    Path("lesson.py").write_text(LESSON, encoding="utf-8-sig", newline="\r\n")
    assert lectures.find("lesson.py").steps == steps


@pytest.mark.parametrize(
    ("words", "source", "message"),
    [
        ("demo netwrk", "", "did you mean network?"),
        ("demo ../cli", "", "there is no demo '../cli'"),
        ("demo missing.py", "", "there is no file missing.py"),
        ("demo -i", "", "name a demo"),
        ("demo network -o lesson.py", "", "-o takes a folder"),
        ("demo network -o network.svg", "", "-o takes a folder"),
        ("slides", "", "-o/--output"),
        ("demo lesson.py", "x = 1", "has no steps"),
        ("demo lesson.py", "# %%\nx = (", "line 2"),
        ("demo lesson.py", "# %% a: A\n# %% a: B", "two steps are named a"),
        ("demo lesson.py", "# %% a: A\n# %% a-01: B", "named like a frame of a"),
        ("slides xor lesson.py -o deck", "# %% xor: Mine", "two steps are named xor"),
    ],
)
def test_a_mistake_gets_one_line(run, words, source, message):
    Path("lesson.py").write_text(source)
    code, out, err = run(*words.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_demo_is_also_a_plain_script(capsys):
    runpy.run_path(lectures.find("polynomials").path, run_name="__main__")
    assert "has 10 features: [1, 2, 3, 4, 6, 9, 8, 12, 18, 27]" in capsys.readouterr().out
