"""What `chalkgrad site` writes, and what it refuses."""

import json
import zipfile
from pathlib import Path

import pytest

from chalkgrad.cli import main
from chalkgrad.site import folder as site_folder
from chalkgrad.site import runtime
from chalkgrad.site.folder import write_folder
from chalkgrad.site.imports import check_imports, library_files
from chalkgrad.site.skipping import SKIP, Skipper, guarded_code

pytestmark = pytest.mark.thorough  # These start other Pythons, which is slow.

# A live page that is quick to make, since it draws nothing.
PAGE = """\
import numpy as np
import chalkgrad as cg
from chalkgrad.viz.live.page import Page, collect

class Numbers(Page):
    view = "explore"
    def __init__(self, *numbers):
        super().__init__("numbers")
        self.numbers = [float(x) for x in numbers]
        collect(self)
    def opening(self, settings):
        return {"numbers": self.numbers}
    def answer(self, event):
        return {}
"""
START = "from numbers_page import *\n"


@pytest.fixture
def lab(tmp_path):
    folder = tmp_path / "course"
    folder.mkdir()
    (folder / "numbers_page.py").write_text(PAGE)
    return folder


def write(lab, script, *options, output="out"):
    (lab / "lab.py").write_bytes(script.encode())
    return main(["site", str(lab / "lab.py"), "-o", str(lab.parent / output), *options])


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_a_site_holds_what_the_script_needs_and_is_the_same_each_time(lab, capfd):
    (lab / "data").mkdir()
    for name in ("data/points.csv", "data/marks.csv", ".env", "unused.py"):
        (lab / name).write_text("1,2")
    script = START + (
        "import random\n"
        "x = np.loadtxt('data/points.csv', delimiter=',')\n"
        "np.save('made.npy', x)\n"
        "print('running')\n"
        "open('data/marks.csv', 'a').write(',3')\n"
        "unseeded = cg.rand(1).item(), random.random(), np.random.default_rng().random()\n"
        "Numbers(*np.load('made.npy'), *unseeded, np.random.rand())\n"
    )
    script = "\N{BYTE ORDER MARK}" + script.replace("\n", "\r\n")
    assert write(lab, script) == 0
    said = capfd.readouterr().out
    assert said.count("running") == 1
    assert "become public" in said and "data/points.csv" in said and runtime.ADDRESS in said

    with zipfile.ZipFile(lab.parent / "out/python.zip") as bundle:
        zipped = {name: bundle.read(name) for name in bundle.namelist()}
    users = {name.removeprefix("script/") for name in zipped if name.startswith("script/")}
    assert users == {"lab.py", "numbers_page.py", "data/points.csv"}
    assert "chalkgrad/viz/figures.py" not in zipped
    written = files_in(lab.parent / "out")
    for path in (lab.parent, Path(site_folder.__file__).parent):
        assert not any(bytes(path) in x for x in (*written.values(), *zipped.values()))

    assert write(lab, script, output="again") == 0
    assert files_in(lab.parent / "again") == written


def test_lines_that_only_draw_are_skipped(lab, capfd):
    script = START + (
        "from helpers import half, plt\n"
        "def main():\n"
        "    figure, ax = plt.subplots()\n"
        "    ax.plot(np.loadtxt('notes.txt'))\n"
        "    cg.draw(cg.Value(cg.rand(1).item()).tanh()).show()\n"
        "    Numbers(half(cg.rand(1).item()))\n"
        "    cg.Stepper(cg.Value(1.0).tanh()).save('../steps.html', range(1))\n"
        "if __name__ == '__main__':\n"
        "    main()\n"
    )
    (lab / "helpers.py").write_text("import matplotlib.pyplot as plt\nhalf = lambda x: x / 2")
    (lab / "notes.txt").write_text("1 2")
    assert write(lab, script) == 0
    said = capfd.readouterr().out
    assert (
        "helpers.py that only draw: 1\n" in said and "lab.py that only draw: 4, 5, 6, 8\n" in said
    )
    pages = json.loads((lab.parent / "out/site.json").read_text())["pages"]
    assert [page["view"] for page in pages] == ["picture", "explore"]


def test_a_site_of_pictures_alone_does_not_publish_the_script(lab):
    assert write(lab, START + "import pytest\ncg.Stepper(cg.Value(2.0).tanh()).show()") == 0
    written = files_in(lab.parent / "out")
    assert "python.zip" not in written and "worker.js" not in written
    opening = json.loads(written["pages/1.json"])["answer"]
    assert len(opening["words"]) == opening["last"] - opening["first"] + 1 > 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("import pytest", "lab.py, line 2 (import pytest): a browser has no pytest"),
        ("open('../marks.txt').read()", "marks.txt is outside the script's folder"),
        ("open('.key').read()", "line 2 (open('.key').read()): .key is hidden"),
        ("open('link.txt').read()", "link.txt is a link to a file outside"),
        ("import os; os.system('')", "can't start a program"),
        ("import time; Numbers(time.time())", "'numbers' would be different in a browser"),
        ("from PIL import Image; Numbers(Image.new('L', (1, 1)).width)", "line 2 (from PIL"),
        ("1 / 0", "lab.py, line 2 (1 / 0): ZeroDivisionError"),
        ("raise SystemExit", "lab.py makes no page"),
        ("def", "can't read lab.py as Python"),
    ],
)
def test_a_script_that_would_fail_or_leak_is_refused(lab, capfd, line, message):
    (lab.parent / "marks.txt").write_text("private")
    (lab / ".key").write_text("private")
    (lab / "link.txt").symlink_to(lab.parent / "marks.txt")
    assert write(lab, f"{START}{line}\nNumbers(1)") == 2
    assert message in capfd.readouterr().err
    assert not (lab.parent / "out").exists()


def test_an_import_that_only_a_slider_would_reach_is_refused():
    with pytest.raises(ValueError, match=r"lab.py, line 3 \(import scipy.special\).*np.save"):
        check_imports({"lab.py": b"def f(w):\n    if w > 3:\n        import scipy.special"})
    optional = b"import tools.a\ntry:\n    import scipy\nexcept ImportError:\n    import tkinter"
    with pytest.raises(ValueError, match="line 5"):
        check_imports({"lab.py": optional, "tools/a.py": b""})


def test_a_function_never_runs_on_past_a_skipped_return(tmp_path):
    script = "def f():\n    if True:\n        return fail()\n    return 'wrong'\nx = f()\ny = 2"
    (tmp_path / "lab.py").write_text(script)

    def fail():
        raise ModuleNotFoundError(name="matplotlib")

    skipper = Skipper(tmp_path)
    names = {SKIP: skipper.skip, "fail": fail}
    exec(guarded_code(tmp_path / "lab.py"), names)
    assert (skipper.lines, names["y"]) == ({("lab.py", 5)}, 2)
    with pytest.raises(ModuleNotFoundError):
        float(names["x"])


def test_the_library_has_what_may_be_imported_later_but_nothing_that_draws():
    files = library_files(["chalkgrad.viz.stepper.stepper"], {})
    assert {"chalkgrad/linalg.py", "chalkgrad/viz/__init__.py"} <= files.keys()
    assert "chalkgrad/viz/stepper/walk.py" in files
    assert not any(b"\nfrom matplotlib" in source for source in files.values())


@pytest.mark.parametrize(
    ("line", "packages"),
    [
        (b"cg.fit(model, X, y, loss)", set()),
        (b"cg.fit(model, X, y, loss, compile=True)", {"compiler"}),
        (b"except cg.GradcheckError:", {"check"}),
    ],
)
def test_the_compiler_and_the_checker_are_included_if_the_script_names_them(line, packages):
    files = library_files(["chalkgrad.nn.training.loop"], {"lab.py": line, "a.txt": b"compile"})
    inside = {name.split("/")[2] for name in files if name.startswith("chalkgrad/autograd/")}
    assert inside & {"compiler", "check"} == packages


def test_writing_again_replaces_only_what_was_written(tmp_path):
    write_folder(tmp_path, {"index.html": b"1", "pages/1.json": b"1", "edited.js": b"1"})
    (tmp_path / "CNAME").write_bytes(b"theirs")
    (tmp_path / "edited.js").write_bytes(b"theirs")
    write_folder(tmp_path, {"index.html": b"2"})
    found = files_in(tmp_path)
    del found[site_folder.RECORD]
    assert found == {"index.html": b"2", "CNAME": b"theirs", "edited.js": b"theirs"}
    assert not (tmp_path / "pages").exists()


@pytest.mark.parametrize("theirs", ["index.html", site_folder.RECORD])
def test_a_file_of_the_users_is_never_overwritten(tmp_path, theirs):
    (tmp_path / theirs).write_bytes(b"theirs")
    with pytest.raises(ValueError, match="left alone"):
        write_folder(tmp_path, {"site.js": b"1", "index.html": b"1"})
    assert files_in(tmp_path) == {theirs: b"theirs"}


def test_a_failure_leaves_no_partial_site(tmp_path, monkeypatch):
    write_folder(tmp_path / "old", {"index.html": b"1"})
    before, replacing = files_in(tmp_path), site_folder.replacing

    def until_the_disk_is_full(path):
        if path.name == "a.js":
            raise OSError("No space left on device")
        return replacing(path)

    monkeypatch.setattr(site_folder, "replacing", until_the_disk_is_full)
    for name in ("old", "new/lab"):
        with pytest.raises(OSError, match="No space"):
            write_folder(tmp_path / name, {"index.html": b"2", "views/a.js": b"2"})
    assert files_in(tmp_path) == before
    assert sorted(x.name for x in tmp_path.rglob("*") if x.is_dir()) == ["old"]


def test_a_wrong_runtime_is_refused_before_the_script_runs(lab, capfd):
    assert write(lab, "print('running')", "--pyodide", str(lab)) == 2
    said = capfd.readouterr()
    assert "npm pack pyodide@" in said.err and not said.out
