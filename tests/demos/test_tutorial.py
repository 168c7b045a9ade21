"""The tutorial notebook runs from top to bottom, and shows what its text says."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.ipynb"


def test_it_is_valid_and_stored_without_outputs():
    notebook = nbformat.read(TUTORIAL, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


def test_it_runs(tmp_path):
    notebook = nbformat.read(TUTORIAL, 4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = {cell.id: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}

    def shown(cell, kind="text/plain"):
        return outputs[cell][-1].data[kind]

    assert shown("backward") == "(2.0, 5.0)"
    assert "a + 2b + 1" in shown("formula")
    assert "<iframe" in shown("stepper", "text/html")
    assert "passed" in shown("check")
    assert "the rule of cube is wrong" in shown("wrong-rule")
    assert shown("descent") == "(1.0, 1.0)"
    assert float(shown("accuracy")) >= 0.92
    for cell in ("circuit", "flow", "by-hand", "fit"):
        assert shown(cell, "image/svg+xml").startswith("<svg")
    assert {path.name for path in tmp_path.iterdir()} == {"network.svg", "steps.html"}
