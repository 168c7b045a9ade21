"""The tutorial notebook runs from top to bottom, and gives the numbers that tutorial.md prints."""

import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.ipynb"
PAGE = TUTORIAL.with_suffix(".md").read_text(encoding="utf-8")


def test_it_is_valid_and_stored_without_outputs():
    notebook = nbformat.read(TUTORIAL, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


def test_it_has_the_sections_of_the_page():
    section = re.compile(r"^## \d.*", re.MULTILINE)
    text = "\n".join(cell.source for cell in nbformat.read(TUTORIAL, 4).cells)
    assert section.findall(text) == section.findall(PAGE) != []


def test_it_runs(tmp_path):
    notebook = nbformat.read(TUTORIAL, 4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = {cell.id: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}

    def shown(cell, kind="text/plain"):
        return outputs[cell][-1].data[kind]

    results = {
        "backward": "(6.0, 2.0, 5.0)",
        "formula": "∂e/∂b = a + 2b + 1",
        "descent": "(1.0, 1.0)",
        "shapes": "(0.713, (2, 8), (8,))",
        "accuracy": "0.93",
    }
    for cell, result in results.items():
        assert shown(cell) == result
        assert result in PAGE.splitlines()
    assert "<iframe" in shown("stepper", "text/html")
    assert "passed" in shown("check")
    assert re.search(r"^b +5 +5 ", shown("check"), re.MULTILINE)
    assert "your gradient for b is wrong. That is 0.6 times" in shown("by-hand")
    assert "the rule of cube is wrong" in shown("wrong-rule")
    for cell in ("circuit", "flow", "fit"):
        assert shown(cell, "image/svg+xml").startswith("<svg")
    saved = {path.name for path in tmp_path.iterdir()}
    assert saved == {"network.svg", "steps.html", "worksheet.tex"}
