"""The HTML player in real browsers, driven by keys, clicks and touches."""

import html

import numpy as np
import pytest
from browsers import LAPTOP, PHONE, PHONE_SIDEWAYS, PROJECTOR
from PIL import ImageChops

import chalkgrad as cg
from chalkgrad import Value

pytestmark = pytest.mark.browser

STATE = "[count.textContent, slider.value, document.querySelector('#stage title')?.textContent]"


def olah(label=None, **options):
    a, b = Value(2.0, label=label), Value(1.0)
    return cg.Stepper((a + b) * (b + 1), **options)


@pytest.fixture(scope="module")
def stepper():
    return olah()


@pytest.fixture(scope="module")
def page(stepper, tmp_path_factory):
    return stepper.save(tmp_path_factory.mktemp("player") / "steps.html", seconds=300)[0]


def expect(browser, step):
    """Wait for the counter, the slider and the picture to be at this step, counting from 1."""
    phase = "Forward" if step <= 3 else "Backward"
    state = f"{step} / 9|{step}|{phase} pass, step {step} of 9"
    browser.wait_for(f"{STATE}.join('|') === {state!r}", seconds=5)


def test_keys_buttons_and_slider(browser, page):
    browser.open(page)
    expect(browser, 1)
    for key, step in [
        *[("ArrowLeft", 1), ("ArrowRight", 2), (" ", 3), ("PageDown", 4), ("PageUp", 3)],
        *[("N", 4), ("End", 9), ("PageDown", 9)],
    ]:
        browser.press(key)
        expect(browser, step)
    for part, step in [("#back", 8), ("#restart", 1), ("#next", 2), ("#stage", 3), ("#slider", 5)]:
        browser.click(part)
        expect(browser, step)
    browser.press("ArrowRight")  # The slider has the focus, and must not move as well.
    expect(browser, 6)
    assert browser.run("performance.getEntriesByType('resource').length") == 0


def test_space_presses_only_a_button_that_was_reached_by_tab(browser, page):
    browser.open(page, fragment="#5")
    browser.press("Tab", "Tab", " ")
    expect(browser, 4)
    browser.click("#back")
    browser.press(" ", " ")
    expect(browser, 5)


def test_what_a_screen_reader_is_given(browser, page):
    browser.open(page, fragment="#6")
    expect(browser, 6)
    names = [browser.find(part).accessible_name for part in ("#back", "#next", "#slider", "svg")]
    assert names == ["Back", "Next", "Step", "Backward pass, step 6 of 9"]
    assert browser.find("#slider").get_attribute("aria-valuetext") == "6 of 9"
    assert " ".join(browser.text("[aria-live=polite]").split()) == (
        "backward: ∂f/∂v₂ += ∂f/∂f · ∂f/∂v₂ = 1 · 3 = 3 where ∂f/∂v₂ = v₁ = 3, as f = v₁v₂"
    )


def test_play_runs_to_the_end_and_a_key_pauses_it(browser, stepper, page, tmp_path):
    browser.open(page)
    for key, label in [("k", "Pause"), ("k", "Play"), ("k", "Pause"), ("ArrowRight", "Play")]:
        browser.press(key)
        assert browser.text("#play") == label
    browser.open(*stepper.save(tmp_path / "quick.html", seconds=0.02))
    browser.click("#play")
    expect(browser, 9)
    assert browser.text("#play") == "Play"


def test_the_step_survives_reload_resize_and_full_screen(browser, page):
    browser.open(page, fragment="#nonsense")
    browser.press("PageDown", "PageDown")
    browser.wait_for("location.hash === '#3'")
    browser.reload()
    expect(browser, 3)
    browser.resize(PROJECTOR)
    browser.press("f")
    browser.wait_for("document.fullscreenElement && stage.clientHeight === innerHeight")
    expect(browser, 3)
    browser.press("f")
    browser.wait_for("!document.fullscreenElement")
    expect(browser, 3)
    browser.run("location.hash = '#99'")
    expect(browser, 9)


@pytest.mark.parametrize("size", [PHONE, PHONE_SIDEWAYS], ids=["upright", "sideways"])
def test_on_a_phone(browser, page, size):
    browser.open(page, size, "#4")
    expect(browser, 4)
    picture = browser.box("#stage")
    for direction, step in [("left", 5), ("up", 5), ("left", 6), ("right", 5)]:
        browser.swipe("#stage", direction)
        expect(browser, step)
    for part, across, step in [("#stage", 0.8, 6), ("#stage", 0.1, 5), ("#next", 0.5, 6)]:
        browser.tap(part, across)
        expect(browser, step)
    browser.swipe("#said", "left")
    expect(browser, 7)
    assert browser.box("#stage") == picture
    assert picture["width"] >= min(size[0], 600)
    for part in ("#back", "#next", "#play", "#slider", "#said"):
        box = browser.box(part)
        assert min(box["width"], box["height"]) >= 44
        assert box["right"] <= size[0] and box["bottom"] <= size[1]
        assert round(max(box["x"] - picture["right"], box["y"] - picture["bottom"]), 2) >= 0
    assert browser.run("parseFloat(getComputedStyle(said).fontSize)") >= 16
    assert browser.run("said.scrollHeight <= said.clientHeight")


def heat_maps():
    grids = np.random.default_rng(0).normal(size=(2, 40, 40))
    return cg.animate([cg.plot.matrix(grid) for grid in grids])


@pytest.mark.parametrize("make", [lambda: olah("</script><img src=x>", theme="dark"), heat_maps])
def test_every_frame_is_its_own_svg(browser, make, tmp_path):
    sequence = make()
    frames = sequence.frames()
    browser.open(*sequence.save(tmp_path / "player.html"))
    parsed = "new DOMParser().parseFromString(arguments[0], 'text/html').querySelector('svg')"
    browser.wait_for("stage.querySelector('svg') !== null")
    for frame in frames:
        assert browser.run(f"stage.firstChild.isEqualNode({parsed})", frame.svg)
        browser.press("PageDown")
    assert browser.run("document.images.length") == 0

    # Nor does the player's style sheet change how a frame looks.
    browser.run("controls.hidden = true")
    shown = browser.screenshot()
    alone = tmp_path / "alone.html"
    style = f"html {{ background: {frames[-1].theme.paper} }} "
    style += "svg { position: absolute; inset: 0; width: 100%; height: 100% }"
    alone.write_text(
        f"<!doctype html><meta charset=utf-8><style>{style}</style>{frames[-1].svg}", "utf-8"
    )
    browser.open(alone)
    assert ImageChops.difference(shown, browser.screenshot()).getbbox() is None


def test_a_page_drives_the_player_and_hears_from_it(browser, stepper, tmp_path):
    host, source = tmp_path / "host.html", html.escape(stepper.html())
    host.write_text(
        "<meta charset=utf-8><script>heard = []; onmessage = (e) => heard.push(e.data)</script>"
        f'<iframe width=900 height=600 sandbox=allow-scripts srcdoc="{source}"></iframe>',
        "utf-8",
    )
    browser.open(host)
    for message in [
        {"chalkgrad": "go", "frame": "3"},
        None,
        {"chalkgrad": "controls", "shown": False},
        {"chalkgrad": "go", "frame": -1},
    ]:
        browser.run("frames[0].postMessage(arguments[0], '*')", message)
    with browser.inside("iframe"):
        expect(browser, 9)
        assert not browser.find("nav").is_displayed()
    browser.click("iframe")
    browser.press("Home", "PageUp", "c")
    browser.wait_for("heard.length >= 6")
    assert browser.run("heard") == [
        {"chalkgrad": "frame", "frame": 0, "frames": 9},
        {"chalkgrad": "frame", "frame": 8, "frames": 9},
        {"chalkgrad": "past", "by": 1},
        {"chalkgrad": "frame", "frame": 0, "frames": 9},
        {"chalkgrad": "past", "by": -1},
        {"chalkgrad": "key", "key": "c"},
    ]


def test_two_players_in_a_notebook_do_not_interfere(browser, stepper, tmp_path):
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f"<meta charset=utf-8>{stepper._repr_html_() * 2}", "utf-8")
    browser.open(notebook, LAPTOP)
    browser.click("iframe")
    browser.press("ArrowRight")
    for player, step in [("iframe", 3), ("iframe + iframe", 1)]:
        with browser.inside(player):
            expect(browser, step)
            assert browser.find("#full").is_displayed()


def test_a_held_key_runs_through_three_hundred_frames(browser, tmp_path):
    browser.open(*cg.animate([cg.draw(Value(1.0))] * 300).save(tmp_path / "long.html"))
    press = "dispatchEvent(new KeyboardEvent('keydown', {key: 'PageDown', repeat: true}))"
    browser.run(f"Array.from({{length: 310}}, () => {press})")
    browser.wait_for("location.hash === '#300'")
    assert browser.text("#count") == "300 / 300"
