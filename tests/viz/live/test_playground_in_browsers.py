"""The playground's view, driven by mouse, keyboard and touch."""

import pytest
from awkward_labels import LABELS
from browsers import PHONE, PROJECTOR
from live_pages import served

import chalkgrad as cg

pytestmark = pytest.mark.browser

STEPS = "Number(root.querySelector('#steps').textContent)"
TEXTS = """[...root.querySelectorAll('main *')]
    .filter(e => [...e.childNodes].some(n => n.nodeType === 3 && n.data.trim()))
    .filter(e => e.checkVisibility() && e.tagName !== 'OPTION')
    .map(e => [e.textContent, parseFloat(getComputedStyle(e).fontSize),
               e.getBoundingClientRect().toJSON(), e.children.length])"""


def test_playing_gives_the_librarys_numbers(open_page):
    view = open_page("page = cg.playground()", fragment="#data=circles&layers=4,3&lr=0.03")
    view.click("#play")
    view.wait_for(f"{STEPS} > 40")
    view.click("#step")  # This pauses too.
    view.click("#gradients")
    view.wait_for("root.querySelector('#widest').textContent.includes('∂L/∂w')")
    same = cg.playground(data="circles", layers=[4, 3], lr=0.03).step(view.run(STEPS))
    assert float(view.text("#readings b")) == pytest.approx(same.losses["training"], rel=0.005)
    assert view.text("pre") == same.code
    assert view.run("root.querySelectorAll('.drawing > svg path').length") == 2 * 4 + 4 * 3 + 3

    view.press(" ", on="#more2")
    view.wait_for(f"{STEPS} === 0 && root.activeElement?.id === 'more2'")
    view.press("s", "s")
    view.wait_for(f"{STEPS} === 2")
    view.press("ArrowDown", on="#lr")
    view.wait_for("root.querySelector('pre').textContent.includes('lr=0.1,')")


def test_divergence_on_a_phone(open_page):
    view = open_page("page = cg.playground(data='curve', optimizer='SGD', lr=100)", PHONE)
    view.tap("#play")
    view.wait_for("root.querySelector('#problem').textContent.includes('diverged')")
    assert view.text("#play") == "Play"
    assert view.box("#problem")["bottom"] <= PHONE[1]
    assert all(box["x"] >= 0 and box["right"] <= PHONE[0] for _, _, box, _ in view.run(TEXTS))
    view.tap("#reset")
    view.wait_for(f"{STEPS} === 0 && !root.querySelector('#problem').textContent")


def test_on_a_projector_it_is_legible_and_follows_the_repl(browser):
    page = cg.playground(title=" ".join(LABELS), data="blobs", features="x1,x2,sin1")
    with served(browser, page, PROJECTOR) as view:
        page.step(100)
        view.wait_for(f"{STEPS} === 100")
        assert view.text("h1") == page.title
        texts = view.run(TEXTS)
        assert min(size for _, size, _, _ in texts) >= 23.99
        assert all(box["bottom"] <= 1080 and box["right"] <= 1920 for _, _, box, _ in texts)
        boxes = [(text, box) for text, _, box, children in texts if not children]
        for i, (text, a) in enumerate(boxes):
            for other, b in boxes[:i]:
                across = min(a["right"], b["right"]) - max(a["x"], b["x"])
                down = min(a["bottom"], b["bottom"]) - max(a["y"], b["y"])
                assert min(across, down) < 1, (text, other)
        view.click("#x1x2")
        browser.wait_for("location.hash.includes('x1x2')")
