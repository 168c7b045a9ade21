"""The deck of an awkward lesson, used as in a lecture: by keyboard, mouse and touch."""

import base64
import shutil
import subprocess
from pathlib import Path

import pytest
from browsers import PHONE, PROJECTOR
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.print_page_options import PrintOptions

from chalkgrad.cli import main

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deck")
    script = shutil.copy(Path(__file__).with_name("awkward_lesson.txt"), folder / "Lecture #3.py")
    assert main(["slides", str(script), "-o", str(folder)]) == 0
    return folder / "index.html"


def is_at(browser, name):
    """Wait until this slide alone is shown, and the address names it."""
    shown = (
        "[...document.querySelectorAll('section')].filter((s) => s.offsetHeight).map((s) => s.id)"
    )
    return browser.wait_for(f"{shown}.join() === '{name}' && location.hash === '#{name}'", 10)


def test_keys_turn_slides_and_frames_alike(browser, page):
    browser.open(page, fragment="#steps")
    for keys, name in [
        (["PageDown", " ", "ArrowRight", "PageUp"], "steps:3"),
        (["ArrowDown"], "pyplot"),
        (["ArrowUp"], "steps"),
        (["b", "PageDown"], "steps"),  # The first key after a blank screen only ends it.
        (["k", "k", "Home", "ArrowLeft", "ArrowRight"], "plan"),
        (["End", "PageDown"], "waves:3"),
    ]:
        browser.press(*keys)
        assert is_at(browser, name)
    browser.press("ArrowLeft", "k")
    assert is_at(browser, "waves:3")


def test_the_slide_survives_history_reload_resize_and_full_screen(browser, page):
    browser.open(page)
    browser.click('a[href="#wide"]')
    assert is_at(browser, "wide")
    browser.click("[data-do=contents]")
    browser.click('a[href="#steps"]')
    assert is_at(browser, "steps")
    browser.press("PageDown")
    for move, name in [
        *(("back", "deck:contents"), ("back", "wide")),
        *(("forward", "deck:contents"), ("forward", "steps:2")),
    ]:
        browser.run(f"history.{move}()")
        assert is_at(browser, name)
    browser.reload()
    browser.resize(PHONE)
    assert is_at(browser, "steps:2")
    browser.resize(PROJECTOR)
    for state in ("!!", "!"):
        browser.press("f")
        browser.wait_for(f"{state}document.fullscreenElement")
        assert is_at(browser, "steps:2")


def test_the_code_scrolls_copies_and_closes(browser, page):
    browser.open(page, fragment="#wide")
    browser.click(".controls [data-do=code]")
    browser.click("dialog[open] [data-do=open]")
    browser.run("addEventListener('copy', () => (window.copied = String(getSelection())))")
    browser.click("dialog[open] [data-do=copy]")
    source = page.with_name("Lecture #3.py").read_text(encoding="utf-8")
    assert browser.run("window.copied").strip() == source.strip()
    browser.press("PageDown")
    browser.wait_for("document.querySelector('[open] .listing').scrollTop > 100")
    browser.press("Escape")
    browser.wait_for("!document.querySelector('[open]')")
    assert is_at(browser, "wide")
    browser.click(".current .picture")
    assert is_at(browser, "short")
    browser.click(".current .picture", across=0.1)
    assert is_at(browser, "wide")
    ActionChains(browser.driver).scroll_by_amount(0, 120).perform()
    assert is_at(browser, "short")
    ActionChains(browser.driver).key_down(Keys.SHIFT).send_keys(" ").key_up(Keys.SHIFT).perform()
    assert is_at(browser, "wide")


def test_figures_and_printed_text_are_whole_and_legible(browser, page):
    browser.open(page, PROJECTOR)
    faults = """slides.filter((slide, i) => {
        show(i);
        const spills = (e) =>
            e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1;
        const texts = [...slide.querySelectorAll("pre, output, .caption")];
        const tiny = texts.some((e) => parseFloat(getComputedStyle(e).fontSize) < 24);
        const squeezed = picture()?.clientWidth < 1200 || picture()?.clientHeight < 600;
        return tiny || squeezed || [slide, ...texts].some(spills);
    }).map((slide) => slide.id)"""
    assert browser.run("window.eval(arguments[0])", faults) == []
    browser.run("location.hash = 'short'")
    browser.wait_for("document.querySelector('#short img').naturalWidth > 0")
    assert browser.find("#short output").text == "loss 0.25\naccuracy 1.00"


def test_a_phone(browser, page):
    browser.open(page, PHONE, "#steps")
    size = "parseFloat(getComputedStyle(document.querySelector('.current .caption')).fontSize)"
    assert browser.run(size) >= 16
    assert browser.box(".controls [data-do=play]")["x"] >= 0
    assert browser.box("[data-do=next]")["height"] >= 44
    browser.swipe(".current .picture", "left")
    assert is_at(browser, "steps:2")
    browser.tap(".current .picture")
    assert is_at(browser, "steps:3")
    browser.swipe(".current .picture", "right")
    assert is_at(browser, "steps:2")
    browser.tap("[data-do=zoom]")
    browser.wait_for("document.querySelector('.current .picture').scrollWidth > 2 * innerWidth")
    browser.tap("[data-do=contents]")
    assert is_at(browser, "deck:contents")


def test_print_has_a_page_for_each_slide_and_every_line(browser, page, tmp_path):
    browser.open(page, fragment="#wide")
    options = PrintOptions()
    options.page_width, options.page_height, options.background = 50.8, 28.575, True
    options.margin_top = options.margin_bottom = options.margin_left = options.margin_right = 0
    (tmp_path / "deck.pdf").write_bytes(base64.b64decode(browser.driver.print_page(options)))
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "deck.pdf", "-"]).decode()
    assert text.count("\f") == page.read_text(encoding="utf-8").count("<section")
    assert text.count(".|") == 20 and text.count("word end") == 60
