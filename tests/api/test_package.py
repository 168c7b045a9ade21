"""The package as users get it: what the wheel holds, what loads when, and who imports whom."""

import ast
import configparser
import graphlib
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
FOLDERS = {"api": "", "autograd": "autograd", "nn": "nn", "viz": "viz", "demos": "demos"}


def sources(folder):
    return [
        path
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    ]


def python(code, cwd):
    done = subprocess.run([sys.executable, "-c", code], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def imported_by(path):
    """The full name of everything that a file imports, at its top or inside a function."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def ours_imported_by(folder):
    return [
        (path.relative_to(ROOT), name)
        for path in sources(folder)
        if path.suffix == ".py"
        for name in imported_by(path)
        if name.partition(".")[0] == "chalkgrad"
    ]


def test_the_wheel_holds_every_source_file_and_nothing_outside_chalkgrad(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    python("from setuptools.build_meta import build_wheel; build_wheel('dist')", tmp_path)
    (wheel,) = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {
        Path("chalkgrad", package, path.relative_to(ROOT / folder)).as_posix()
        for folder, package in FOLDERS.items()
        for path in sources(folder)
    }
    assert "chalkgrad/py.typed" in held


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [("autograd", {"autograd"}), ("nn", {"autograd", "nn"}), ("viz", {"autograd", "nn", "viz"})],
)
def test_imports_run_one_way(folder, allowed):
    for path, name in ours_imported_by(folder):
        assert name.partition(".")[2].partition(".")[0] in allowed, f"{path} imports {name}"


@pytest.mark.parametrize("folder", ["autograd", "nn", "viz"])
def test_no_imports_run_in_a_circle(folder):
    def module_of(path):
        return ".".join(("chalkgrad", *path.with_suffix("").parts)).removesuffix(".__init__")

    needs = {module_of(path.relative_to(ROOT)): set() for path in sources(folder)}
    for path, name in ours_imported_by(folder):
        needs[module_of(path)].add(name if name in needs else name.rpartition(".")[0])
    order = list(graphlib.TopologicalSorter(needs).static_order())  # A circle raises CycleError.
    assert needs.keys() <= set(order)


def test_installing_in_colab_upgrades_nothing():
    colab = {
        "numpy": "2.1.3", "matplotlib": "3.10.0", "networkx": "3.6.1", "graphviz": "0.21",
        "rich": "13.9.4", "tqdm": "4.67.3", "pillow": "11.3.0", "pygments": "2.19.2",
        "llvmlite": "0.43.0",
    }  # fmt: skip
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg", encoding="utf-8")
    lines = setup["options"]["install_requires"] + setup["options.extras_require"]["compile"]
    allowed = {x.name: x.specifier for x in map(Requirement, lines.strip().splitlines())}
    assert [name for name, version in colab.items() if version not in allowed[name]] == []
    assert allowed.keys() - colab.keys() == {"pygraphviz", "blessed"}  # which Colab lacks
    assert "1.39" not in allowed["blessed"]  # It needs a newer wcwidth than Colab's 0.6.


def test_the_eager_core_does_not_import_the_compiler():
    for path, name in ours_imported_by("autograd"):
        assert "compiler" in path.parts or ".compiler" not in name, f"{path} imports {name}"


def test_demos_use_public_names_only():
    for path, name in ours_imported_by("demos"):
        is_public = name.count(".") <= 1 or name == "chalkgrad.nn.functional"
        assert is_public or name.startswith("chalkgrad.demos"), f"{path} imports {name}"


def test_importing_loads_no_heavy_library(tmp_path):
    loaded = python("import sys; from chalkgrad import nn; print(*sys.modules)", tmp_path).split()
    assert not {"matplotlib", "networkx", "llvmlite", "rich", "tqdm", "pygraphviz"} & set(loaded)


def test_the_folders_give_the_same_classes_inside_the_checkout():
    same = "import chalkgrad as cg, nn; from autograd import Value;"
    same += "print(Value is cg.Value, nn.Linear is cg.nn.Linear)"
    assert python(same, ROOT) == "True True\n"
