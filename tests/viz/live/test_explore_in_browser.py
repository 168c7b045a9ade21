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
# Drags the slider through 30 places, and gives the number that the graph comes to show at each.
DRAG = f"""(async () => {{
    const slider = root.querySelector("{SLIDER}"), numbers = [];
    const shown = () => root.querySelector("[data-slot=value-0]").dataset.text;
    for (let move = 0; move < 30; move++) {{
        const last = shown();
        slider.value = -2 + 0.1 * move;
        slider.dispatchEvent(new Event("input"));
        while (shown() === last) await new Promise(requestAnimationFrame);
        numbers.push(shown());
    }}
    return numbers;
}})()"""


def wait_for_text(view, selector, text):
    view.wait_for(f"root.querySelector('{selector}').textContent.includes('{text}')")


def wait_for_w(view, text):
    view.wait_for(f"root.querySelector('[data-slot=value-0]')?.dataset.text === '{text}'")


def test_the_graph_follows_a_drag_and_nothing_shifts(open_page):
    view = open_page(SCRIPT, PROJECTOR)
    before = view.run(PLACES)
    shown = [float(text.replace("−", "-")) for text in view.run(DRAG)]
    assert shown == pytest.approx([-2 + 0.1 * move for move in range(30)], abs=0.02)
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
