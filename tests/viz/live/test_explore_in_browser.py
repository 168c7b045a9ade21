"""explore's view, driven by mouse, keys and touch."""

import pytest
from browsers import PHONE, PROJECTOR

pytestmark = pytest.mark.browser

SCRIPT = """
def loss(w, b, x, y):
    if w > 2.5:
        raise ValueError("<b>too far</b>")
    z = w * x + b
    L = (cg.tanh(z) - y) ** 2
    return L
page = cg.explore(loss, w=0.5, b=-1, x=1.5, y=1, hold=["x", "y"])
"""
SLIDER, BOX = "[data-name=w] [type=range]", "[data-name=w] [type=number]"
FIXED = "'.graph, .graph > g > g > path, .caption .field, input, button'"
PLACES = f"[...root.querySelectorAll({FIXED})].filter((x) => !x.closest('[data-slot]'))"
PLACES += ".map((x) => x.getBoundingClientRect().toJSON())"
# Moves the slider once a frame, and counts the frames in which the graph has a new number.
FRAMES_A_SECOND = f"""new Promise((done) => {{
    const slider = root.querySelector("{SLIDER}"), start = performance.now();
    const shown = () => root.querySelector("[data-slot=value-0]").dataset.text;
    let frames = 0, moves = 0, last = shown();
    const tick = () => {{
        if (shown() !== last) [frames, last] = [frames + 1, shown()];
        const seconds = (performance.now() - start) / 1000;
        if (seconds > 1) return done(frames / seconds);
        slider.value = -2 + 0.03 * ++moves;
        slider.dispatchEvent(new Event("input"));
        requestAnimationFrame(tick);
    }};
    tick();
}})"""


def wait_for_text(view, selector, text):
    view.wait_for(f"root.querySelector('{selector}').textContent.includes('{text}')")


def wait_for_w(view, text):
    view.wait_for(f"root.querySelector('[data-slot=value-0]')?.dataset.text === '{text}'")


def test_a_drag_is_smooth_and_shifts_nothing(open_page):
    view = open_page(SCRIPT, PROJECTOR)
    before = view.run(PLACES)
    # Other tests may be using the processor, so the best of a few tries counts.
    assert any(view.run(FRAMES_A_SECOND) >= 30 for _ in range(8))
    assert len(before) > 20
    assert view.run(PLACES) == before


def test_keys_descent_errors_and_the_address(open_page):
    view = open_page(SCRIPT)
    view.press("Home", "ArrowRight", on=".explore")
    wait_for_text(view, ".place", "step 1 of 14")
    view.press("ArrowRight", "PageDown", on=SLIDER)
    wait_for_text(view, ".place", "step 2 of 14")
    assert view.find(".caption").get_attribute("aria-label") == "z = v₁ + b = 0.765 + (−1) = −0.235"
    view.press("End", on=SLIDER)
    wait_for_text(view, ".notice", "ValueError: <b>too far</b>")
    assert view.run("root.querySelector('.graph').hasAttribute('hidden')")
    view.click(".reset")
    wait_for_w(view, "0.5")
    view.click(".descend")
    wait_for_w(view, "0.851")
    view.run("arguments[0].select()", view.find(BOX))
    view.press(*"-7.5", "Enter", on=BOX)
    wait_for_w(view, "−7.5")
    view.wait_for("location.hash.includes('at.w=-7.5')")
    view = open_page(SCRIPT, fragment=view.run("location.hash"))
    wait_for_w(view, "−7.5")
    assert view.text(".place") == "step 2 of 14"


def test_on_a_phone(open_page):
    view = open_page(SCRIPT, PHONE)
    assert view.run("document.documentElement.scrollWidth <= innerWidth")
    assert view.box(".notice")["bottom"] <= PHONE[1]
    view.tap("[data-name=b] [type=checkbox]")
    view.tap(".descend")
    wait_for_w(view, "0.851")
    assert view.page.values["b"] == -1
