"""Live pages in the ``browser``, in each of the places where they run.

Tests ask for the ``open_page`` fixture:

    def test_it(open_page):
        view = open_page("page = cg.explore(lambda w: w * w, w=3)")
        view.click("button")
        view.wait_for("root.querySelector('output').textContent === '2.4'")

A page is given as a script, since a site and a notebook need one. The script has ``cg``, and
leaves its page in ``page``. A notebook takes seconds to load, so a test runs there only if it asks:

    @pytest.mark.parametrize("open_page", PLACES, indirect=True)
"""

from contextlib import contextmanager

from browsers import LAPTOP

import chalkgrad as cg
from chalkgrad.viz.live.server import Server

_ROOT = "[...document.querySelectorAll('.chalkgrad-page')].at(-1)?.shadowRoot"
_NOTICE = "[...document.querySelectorAll('.chalkgrad-notice')].at(-1).shadowRoot.textContent"


class View:
    """A ``Browser`` that looks inside a page's shadow root, which JavaScript has as ``root``."""

    def __init__(self, browser, page=None):
        self.browser = browser
        self.page = page  # the Page itself, where it lives in this process

    def wait_until_open(self, seconds=60):
        state = f"{_ROOT}?.host.parentNode.dataset.state"
        self.browser.wait_for(f"['ready', 'failed'].includes({state})", seconds)
        assert self.browser.run(state) == "ready", self.notice
        return self

    @property
    def notice(self):
        """What the shell says about an error or a lost connection."""
        return self.browser.run(_NOTICE)

    def run(self, expression, *arguments):
        return self.browser.run(f"((root) => ({expression}))({_ROOT})", *arguments)

    def wait_for(self, expression, seconds=20):
        return self.browser.wait_for(f"((root) => root && ({expression}))({_ROOT})", seconds)

    def find(self, selector):
        element = self.run("root.querySelector(arguments[0])", selector)
        assert element is not None, f"the view has no {selector}"
        return element

    def text(self, selector):
        return self.browser.text(self.find(selector))

    def box(self, selector):
        return self.browser.box(self.find(selector))

    def click(self, selector, across=0.5, down=0.5):
        self.browser.click(self._in_sight(selector), across, down)

    def tap(self, selector, across=0.5, down=0.5):
        self.browser.tap(self._in_sight(selector), across, down)

    def swipe(self, selector, direction):
        self.browser.swipe(self._in_sight(selector), direction)

    def press(self, *keys, on=None):
        """Press keys, after giving the focus to the element ``on``."""
        if on:
            self.run("arguments[0].focus()", self.find(on))
        self.browser.press(*keys)

    def _in_sight(self, selector):
        element = self.find(selector)
        self.run("arguments[0].scrollIntoView({block: 'nearest'})", element)
        return element


def page_of(script):
    names = {"cg": cg}
    exec(script, names)
    return names["page"]


@contextmanager
def served(browser, page, size=LAPTOP, fragment=""):
    """A view of a Page object, through a local server of its own."""
    server = Server()
    try:
        server.present(page)
        browser.open(server.address, size, fragment)
        yield View(browser, page).wait_until_open()
    finally:
        browser.driver.get("about:blank")
        server.close()


def in_tab(request, script, size, fragment):
    return served(request.getfixturevalue("browser"), page_of(script), size, fragment)


@contextmanager
def in_notebook(request, script, size, fragment):
    assert not fragment, "a notebook's address holds no settings"
    browser, cell = request.getfixturevalue("browser"), f"import chalkgrad as cg\n{script}\npage"
    with request.getfixturevalue("jupyter").notebook(browser, [cell], size) as notebook:
        notebook.run(0)
        yield View(browser).wait_until_open()


# Each takes pytest's request, a script, a size and a fragment, and is a context that gives a View.
PLACES = {"tab": in_tab, "notebook": in_notebook}
