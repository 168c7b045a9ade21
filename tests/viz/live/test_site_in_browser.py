"""The site that docs/site.md describes, on a plain host, with a local copy of Pyodide."""

import json
import re
import shutil
from pathlib import Path

import pytest
from browsers import PHONE
from live_pages import View
from sites import hosted, pyodide_folder, site_of

import chalkgrad as cg
from chalkgrad.site import runtime
from chalkgrad.viz.formula.terms import number
from chalkgrad.viz.live.page import collecting

pytestmark = pytest.mark.browser

MANUAL = (Path(__file__).parents[3] / "docs/site.md").read_text(encoding="utf-8")
SCRIPT = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
STATE = "document.querySelector('#page').dataset.state"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return site_of(SCRIPT, tmp_path_factory.mktemp("site"))


def test_all_three_pages_run_and_agree_with_the_library(browser, site):
    names = {}
    with collecting() as pages:
        exec(SCRIPT, names)
    view = View(browser)
    with hosted(site) as address:
        browser.open(address)
        view.wait_until_open().press("ArrowRight", "ArrowRight")
        view.wait_for("root.querySelector('#count').textContent.startsWith('2 /')")
        view.wait_for("root.querySelector('#stage svg')")
        assert "python.zip" not in str(browser.run("performance.getEntries().map((x) => x.name)"))

        browser.open(f"{address}?page=3", fragment="#lr=0.1")
        browser.wait_for("document.querySelector('progress').value > 0")
        view.wait_until_open()
        for step in range(1, 6):
            view.click("#step")
            view.wait_for(f"root.querySelector('#steps').textContent === '{step}'")
        playground = pages[2]
        playground.opening({"lr": "0.1"})
        shown = view.run("[...root.querySelectorAll('#readings b')].map((x) => x.textContent)")
        assert shown == [number(x).text for x in playground.step(5).losses.values()]

        # Python is not started again for another page, which is reached by keyboard.
        browser.run("(window.isSameDocument = true)")
        browser.run("document.querySelectorAll('nav a')[1].focus()")
        browser.press("Enter")
        view.wait_for("root.querySelector('[data-name=w]')")
        view.press("ArrowRight", "ArrowRight", on="[data-name=w] [type=range]")
        w = float(view.find("[data-name=w] [type=range]").get_property("value"))
        assert w > 0.5
        inputs = cg.Value(w), cg.Value(-1.0)
        names["loss"](*inputs).backward()
        expected = f"∇ {number(inputs[0].grad).text}"
        view.wait_for(f"root.querySelector('.gradient').textContent === {json.dumps(expected)}")
        browser.wait_for("location.search === '?page=2' && location.hash.includes('w=')")

        browser.resize(PHONE)
        browser.tap("nav a:nth-child(3)")
        view.wait_for("root.querySelector('#steps')?.textContent === '5'")
        assert browser.run("window.isSameDocument")
        assert browser.run("document.documentElement.scrollWidth") <= PHONE[0]


def test_a_missing_file_is_named(browser, site, tmp_path):
    shutil.copytree(site, tmp_path / "lab", ignore=shutil.ignore_patterns("*.wasm"))
    with hosted(tmp_path / "lab") as address:
        browser.open(f"{address}?page=2")
        browser.wait_for(f"{STATE} === 'failed'")
        assert re.search(r"Could not download \S+pyodide.asm.wasm", browser.text("#status"))
        assert browser.find("#retry").is_displayed()


def test_a_site_opened_as_a_file_says_what_to_do(browser, site):
    browser.open(site / "index.html")
    assert "python -m http.server" in browser.text("#status")


def test_the_default_address_is_the_one_that_pyodide_itself_uses():
    loader = (pyodide_folder() / "pyodide.mjs").read_text(encoding="utf-8")
    before, after = runtime.ADDRESS.split(runtime.VERSION)
    variable = re.search(rf"`{re.escape(before)}\$\{{(\w+)\}}{after}`", loader)[1]
    assert f"{variable} as version" in loader and f'"{runtime.VERSION}"' in loader
    lock = json.loads((pyodide_folder() / "pyodide-lock.json").read_bytes())
    assert f"NumPy {lock['packages']['numpy']['version']}" in MANUAL
    assert runtime.ADDRESS in MANUAL
