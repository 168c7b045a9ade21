"""The whole deck: every demo is in it, and every slide can be projected."""

import ast
import re
from html import escape, unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest

import chalkgrad as cg
from chalkgrad.runner import lectures
from chalkgrad.runner.script import LIST_ITEM
from chalkgrad.viz.formula.markup import split_maths

ROOT = Path(__file__).parents[2]
SCRIPTS = [lectures.find(name) for name in lectures.NAMES]
# These teach one topic of a lecture each. Any other demo may be a whole class.
TOPICS = {*lectures.LECTURES[0].demos, *lectures.LECTURES[1].demos, "backprop", "wrong-rule"}
MOST_LINES_ON_A_SLIDE = 22


def test_every_script_is_listed_and_documented():
    assert {s.path.stem for s in SCRIPTS} | {"__init__"} == {
        p.stem for p in ROOT.glob("demos/*.py")
    }
    manual = (ROOT / "docs/demos.md").read_text(encoding="utf-8")
    assert tuple(re.findall(r"^\| \[`([a-z-]+)`\]", manual, re.MULTILINE)) == lectures.NAMES


@pytest.mark.parametrize("script", SCRIPTS, ids=lectures.NAMES)
def test_a_demo_is_short_public_and_legible(script, demo):
    assert script.source.count("\n") < (80 if script.name in TOPICS else 250)
    for node in ast.walk(ast.parse(script.source)):
        if isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
            assert getattr(node.value, "id", "") != "cg" or node.attr in cg.__all__
    for name, step in demo(script.name).items():
        assert step.slide.step.title and step.slide.step.caption, name
        assert all(d.min_font_px >= 24 for d in step.slide.drawings.values()), name
        if not (step.slide.drawings or step.slide.printed):  # a slide of code, or of words
            assert script.name not in TOPICS, name
            assert len(step.slide.step.code.split("\n")) <= MOST_LINES_ON_A_SLIDE, name


def test_the_page_shows_every_figure_in_lecture_order(deck_files):
    *figures, index = deck_files
    assert re.findall(r'<img src="(.*?)"', deck_files[index]) == figures
    assert figures.index("xor.svg") < figures.index("network.svg") < figures.index("lab-op.svg")
    assert all(ElementTree.fromstring(deck_files[name]).tag.endswith("svg") for name in figures)


def test_each_slide_has_its_caption_and_its_code(deck_files):
    page = deck_files["index.html"]
    sections = dict(re.findall(r'<section [^>]*id="(.*?)">(.*?)</section>', page, re.DOTALL))
    panels = dict(re.findall(r'<dialog id="code:(.*?)">(.*?)</dialog>', page, re.DOTALL))
    for step in (step for script in SCRIPTS for step in script.steps):
        for line in step.caption.split("\n"):
            parts = split_maths(line[item.end() :] if (item := LIST_ITEM.match(line)) else line)
            assert all(escape(s) in sections[step.name] for s, is_maths in parts if not is_maths)
        if not step.is_text:
            assert step.code.strip() in unescape(re.sub("<.*?>", "", panels[step.name]))
    assert set(re.findall(r'href="#(.*?)"', page)) <= set(sections)


def test_the_page_gives_credit_and_works_offline(deck_files):
    page = deck_files["index.html"]
    assert "Shen Shen, “Features and Neural Networks I”" in page
    assert "Phil Chodrow, “The Problem of Features and Deep Learning”" in page
    assert "//" not in "".join(re.findall(r'(?:src|href)="(.*?)"', page))


@pytest.mark.browser
def test_every_slide_fits_a_projector(browser, deck_files, tmp_path):
    for name, text in deck_files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    browser.open(tmp_path / "index.html", (1920, 1080))
    cramped = """slides.filter((slide, i) => {
        show(i);
        const small = picture() && picture().clientHeight < 0.7 * innerHeight;
        return small || slide.scrollHeight > slide.clientHeight + 1;
    }).map((slide) => slide.id)"""
    assert browser.run("window.eval(arguments[0])", cramped) == []
