"""Every example in the README, the manual and the docstrings runs, and prints what it shows."""

import doctest
import importlib
import pkgutil
import re
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.autograd import custom
from chalkgrad.nn import functional as F
from chalkgrad.viz.live.page import collecting

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
MODULES = ["chalkgrad", "chalkgrad.nn"] + [
    module.name
    for package in ("autograd", "nn", "viz")
    for module in pkgutil.walk_packages([str(ROOT / package)], f"chalkgrad.{package}.")
]


@pytest.fixture(autouse=True)
def open_no_tab():
    with collecting():
        yield


def blocks(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [token for token in tokens if token.info in ("python", "pycon")]


def needs_pytorch(block):
    return re.search(r"^(>>> )?(import|from) torch", block.content, re.MULTILINE)


def run(test):
    report = []
    failed, _ = doctest.DocTestRunner(optionflags=FLAGS).run(test, None, report.append, False)
    assert not failed, "".join(report)


RUNS = [(page, False) for page in PAGES if blocks(page)] + [
    pytest.param(page, True, marks=pytest.mark.peers)
    for page in PAGES
    if any(map(needs_pytorch, blocks(page)))
]


@pytest.mark.parametrize(("page", "with_peers"), RUNS, ids=lambda x: getattr(x, "name", x))
def test_the_examples_on_a_page(page, with_peers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = types.ModuleType("example")  # importable, so that its classes can be pickled
    monkeypatch.setitem(sys.modules, "example", script)
    for block in blocks(page):
        line = block.map[0] + 1
        if needs_pytorch(block) and not with_peers:
            continue
        if block.info == "python":
            exec(compile("\n" * line + block.content, str(page), "exec"), vars(script))
        else:
            test = doctest.DocTestParser().get_doctest(block.content, {}, "", str(page), line)
            test.globs = vars(script)
            run(test)


def test_the_examples_in_docstrings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"cg": cg, "np": np, "nn": nn, "F": F, "Value": cg.Value}
    tests = [
        test
        for name in MODULES
        for test in doctest.DocTestFinder().find(importlib.import_module(name), extraglobs=names)
        # Another test may have added an op of its own, with NumPy's docstring.
        if test.examples and test.name.rpartition(".")[2] not in custom._method_names
    ]
    assert len(tests) > 10
    for test in tests:
        run(test)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for token in MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8")):
        for child in token.children or []:
            target = child.attrs.get("href") or child.attrs.get("src") or ""
            if not target.startswith("http"):
                name, _, anchor = target.partition("#")
                path = page.parent / name if name else page
                assert path.exists(), target
                assert not anchor or anchor in anchors(path), target
