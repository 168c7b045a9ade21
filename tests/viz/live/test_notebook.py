"""`.show()` in a notebook: in Jupyter's own front end, and in a kernel with no anywidget."""

import nbformat
import pytest
from browsers import LAPTOP
from lecturers import OLAH
from live_pages import View
from nbclient import NotebookClient

START = f"import chalkgrad as cg\n{OLAH}"
TITLE = "root.querySelector('svg title').textContent"


@pytest.mark.browser
def test_a_stepper_follows_other_cells_and_its_own_keys(browser, jupyter):
    cells = [f"{START}\ns.show()", "s.goto(4)", "s.position", "cg.draw(e).show()"]
    with jupyter.notebook(browser, cells, LAPTOP) as notebook:
        notebook.run(0)
        view = View(browser).wait_until_open()
        assert "Inputs" in view.run(TITLE)
        notebook.run(1)
        view.wait_for(f"{TITLE}.includes('step 5 of 9')")
        view.click("#next")
        view.press("b", "ArrowDown", " ")  # Each of these also means something to Jupyter.
        view.wait_for(f"{TITLE}.includes('step 7 of') && root.querySelector('#slider').value == 7")
        assert browser.run("jupyterapp.shell.currentWidget.content.widgets.length") == len(cells)
        notebook.run(2)
        assert notebook.result(2) == "6"
        notebook.run(3)
        browser.wait_for("document.querySelector('.jp-RenderedSVG img')")


@pytest.mark.browser
def test_a_graph_with_sliders_and_a_playground_share_a_notebook(browser, jupyter):
    cells = [
        "import chalkgrad as cg\ncg.explore(lambda w: w * w, w=3.0)",
        "page = cg.playground(data='circles')\npage.show()",
        "page.step(200);",
    ]
    steps = "Number(root.querySelector('#steps').textContent)"
    with jupyter.notebook(browser, cells, LAPTOP) as notebook:
        notebook.run(0)
        view = View(browser).wait_until_open()
        drawn = "[...root.querySelectorAll('svg')].map((x) => x.innerHTML).join()"
        view.run(f"window.before = {drawn}")
        view.press("ArrowDown", "ArrowDown", on="input[type=range]")
        view.wait_for(f"{drawn} !== window.before")
        assert float(view.run("root.querySelector('input[type=range]').value")) < 3

        notebook.run(1)
        view.wait_for("root.querySelector('#steps')?.textContent === '0'")
        view.click("#play")
        view.wait_for(f"{steps} > 20")
        view.click("#reset")
        view.wait_for(f"{steps} === 0")
        view.press("s", "s")
        view.wait_for(f"{steps} >= 2")
        notebook.run(2)
        view.wait_for(f"{steps} >= 202")
        assert view.notice == ""


@pytest.mark.thorough
def test_without_anywidget_there_is_the_usual_output_and_the_extra_is_named():
    cells = [
        f"import sys; sys.modules['anywidget'] = None\n{START}",
        "s.show()",
        "cg.draw(e).show(); cg.formula(e).show(); cg.trace_table(e).show()",
        "from chalkgrad.viz.live.picture import PicturePage; PicturePage(cg.draw(e))",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    _, stepper, finished, live = (cell.outputs for cell in NotebookClient(notebook).execute().cells)
    assert "<iframe" in stepper[0].data["text/html"] and "chalkgrad[notebook]" in stepper[1].text
    kinds = [output.data.keys() - {"text/plain"} for output in finished]
    assert kinds == [{"image/svg+xml"}, {"text/latex"}, {"text/markdown"}]
    assert "chalkgrad[notebook]" in live[0].data["text/plain"]
