"""What the picture page says and shows."""

import json
import sys

import pytest
from awkward_labels import LABELS
from browsers import PHONE, PROJECTOR
from live_pages import served
from overlaps import faults

import chalkgrad as cg
from chalkgrad.viz.live import tab
from chalkgrad.viz.live.messages import reply
from chalkgrad.viz.live.page import collecting


@pytest.fixture
def shown(monkeypatch):
    """Calls `.show()`, and gives the page that the tab would have got."""
    pages = []
    monkeypatch.setattr(tab, "the_tab", lambda: type("Tab", (), {"show": pages.append}))

    def show(thing):
        assert thing.show() is None
        return pages.pop() if pages else None

    return show


def olah(label="a"):
    a, b = cg.Value(2.0, label=label), cg.Value(1.0)
    e = (a + b) * (b + 1)
    return e


def chain(length):
    x = h = cg.Value(0.5)
    for _ in range(length):
        h = (h * x).tanh()
    return h


def test_each_move_of_a_stepper_pushes_its_frame(shown):
    stepper, heard = cg.Stepper(olah()), []
    shown(stepper).listeners.append(heard.append)
    for move in (stepper.next, lambda: stepper.goto(-1), stepper.back, stepper.restart):
        move()
        assert heard[-1]["at"] == stepper.position and heard[-1]["svg"] == stepper.draw().svg
    assert [frame["at"] for frame in heard] == [0, 8, 7, -1]


def test_an_event_moves_the_stepper_only_to_a_step_that_there_is(shown):
    stepper = cg.Stepper(olah())
    page = shown(stepper)
    assert page.answer({"go": 4})["svg"] == stepper.draw(4).svg
    for bad in (9, -2, 1.0, True, "1", None, [1]):
        assert "no frame" in json.loads(reply(page, json.dumps({"event": {"go": bad}})))["error"]
    assert stepper.position == 4


def test_a_long_stepper_draws_only_what_is_wanted(shown, monkeypatch, capsys):
    monkeypatch.setattr(sys.modules[cg.Stepper.__module__], "MOST_INLINE_FRAMES", 3)
    stepper = cg.Stepper(chain(60))
    page = shown(stepper)
    assert page.opening({})["total"] == len(stepper) > 300
    assert "step 201 of" in page.answer({"go": 200})["svg"]
    kept = page.keepsake()
    assert (kept["first"], kept["at"], kept["last"], len(kept["words"])) == (200, 200, 202, 3)
    assert "frames 201 to 203" in capsys.readouterr().out


def test_a_plot_is_shown_as_it_was_then(shown):
    plot = cg.plot.curves(cg.sin)
    before, page = plot.svg, shown(plot)
    plot.figure.axes[0].set_title("later")
    assert page.opening({})["svg"] == before != shown(plot).opening({})["svg"]


def test_while_a_site_is_made_nothing_opens(shown):
    e = olah()
    drawing = cg.draw(e)
    things = [drawing, drawing.reveal([e]), cg.Stepper(e), cg.formula(e), cg.trace_table(e)]
    with collecting():
        assert [shown(thing) for thing in things] == [None] * 5
    assert all(map(shown, things))


def test_a_table_goes_on_legible_slides_that_hold_every_row(shown):
    table = cg.trace_table(chain(6))
    page = shown(table)
    slides = [page._frames.draw(i) for i in range(page.opening({})["total"])]
    rows = [name for slide in slides for name in slide.scene.groups if name.startswith("row")]
    assert len(slides) > 1 and rows == [f"row-{i + 1}" for i in range(len(table.rows))]
    for slide in slides:
        assert slide.min_font_px >= 24 and not faults(slide.scene)
    with pytest.raises(ValueError, match="limit is 200"):
        cg.trace_table(chain(101)).show()


def test_a_table_sets_an_array_as_a_matrix(shown):
    W = cg.tensor([[1.5, -2.0], [3.0, 4.25]], requires_grad=True)
    svg = shown(cg.trace_table((W * W).sum())).opening({})["svg"]
    assert "value 1.5 −2; 3 4.25" in svg and 'aria-label="8.5"' in svg


def test_a_formula_that_could_not_be_read_is_refused():
    with pytest.raises(ValueError, match=r"too long to read.*expand=False"):
        cg.formula(chain(40)).show()


def test_a_shown_worksheet_keeps_its_answers_to_itself(shown):
    x = cg.Value(1.25)
    table = cg.trace_table(x * 7, blanks=True)
    assert "8.75" not in shown(table).opening({})["svg"]
    assert "8.75" in shown(table.key).opening({})["svg"]


@pytest.mark.browser
@pytest.mark.filterwarnings("ignore:no installed font")
def test_labels_stay_text(browser, shown):
    total = sum(cg.Value(1.0, label=label) for label in LABELS)
    for thing in (cg.Stepper(total, title="</title><b>"), cg.trace_table(total), cg.formula(total)):
        page = shown(thing)
        with served(browser, page) as view:
            assert view.run("root.querySelectorAll('script, img, b').length") == 0
            assert browser.driver.title == page.title and not browser.errors


@pytest.mark.browser
@pytest.mark.parametrize("size", [PROJECTOR, PHONE])
def test_frames_fit_the_window_and_answer_a_finger(browser, shown, size):
    stepper = cg.Stepper(olah(), theme="dark")
    with served(browser, shown(stepper), size) as view:
        before = view.box("#stage")
        view.tap("#next")
        view.swipe("#stage", "left")
        view.wait_for("root.querySelector('svg title').textContent.includes('step 2 of')")
        assert stepper.position == 1 and view.box("#stage") == before
        assert view.box("nav")["bottom"] == size[1] and before["width"] == size[0]
        assert browser.screenshot().getpixel((2, 2)) == (0x16, 0x1A, 0x22)
        assert not browser.errors


@pytest.mark.browser
def test_an_animation_plays_to_its_end(browser, shown):
    animation = cg.animate([cg.draw(cg.Value(float(i)).tanh()) for i in range(3)])
    animation._usual_seconds = lambda count: 0.05
    with served(browser, shown(animation)) as view:
        view.press("k")
        view.wait_for("root.querySelector('#said').textContent.startsWith('Frame 3')")
        assert (view.text("#play"), view.text("#count")) == ("Play", "3 / 3")
