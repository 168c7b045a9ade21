"""Chromium and Firefox, driven by Selenium with real keys, clicks and touches.

Tests ask for the ``browser`` fixture, and so run once in each browser.
"""

import io
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import PIL.Image
from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

PROJECTOR, LAPTOP = (1920, 1080), (1280, 720)
PHONE, PHONE_SIDEWAYS = (390, 844), (844, 390)

# The names that a page sees in `event.key`.
KEYS = {
    **{"ArrowLeft": Keys.LEFT, "ArrowRight": Keys.RIGHT, "ArrowUp": Keys.UP},
    **{"ArrowDown": Keys.DOWN, "PageUp": Keys.PAGE_UP, "PageDown": Keys.PAGE_DOWN},
    **{"Home": Keys.HOME, "End": Keys.END, "Backspace": Keys.BACKSPACE, "Tab": Keys.TAB},
    **{"Enter": Keys.RETURN, "Escape": Keys.ESCAPE},
}
CHROMIUM_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    # Even so, Chromium looks up Google's hosts as it starts.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--disable-features=IsolateSandboxedIframes",  # so that errors in a frame are heard too
]
# geckodriver turns off updates, telemetry and most other background requests. These are the rest.
FIREFOX_PREFERENCES = {
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # Pages come from files or from 127.0.0.1.
    "network.trr.mode": 5,
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "extensions.systemAddon.update.enabled": False,
    "browser.region.network.url": "",
    "app.normandy.enabled": False,
}


class NotInstalled(Exception):
    """A browser or its driver is not on the PATH."""


def _find(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    raise NotInstalled(f"{names[0]} is not on the PATH")


def _chromium():
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = _find("chromium", "google-chrome"), True
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(_find("chromedriver")))


def _firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = _find("firefox-esr", "firefox"), True
    options.add_argument("--headless")
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(_find("geckodriver")))


class Browser:
    """One tab. ``driver`` is Selenium's own, for whatever is not here."""

    def __init__(self, name):
        # Given the drivers' paths, Selenium has no cause to download or report anything anyway.
        os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")
        self.name, self.driver = name, {"chromium": _chromium, "firefox": _firefox}[name]()
        self.errors = []  # uncaught exceptions and console.error, since the page was opened
        self._tab = self.driver.current_window_handle
        self.driver.script.add_javascript_error_handler(self._hear)
        self.driver.script.add_console_message_handler(self._hear)

    def _hear(self, entry):
        if entry.level == "error":
            self.errors.append(entry.text)

    def open(self, page, size=LAPTOP, fragment=""):
        """Load a file or an address afresh, in a window whose inside has this size."""
        self.driver.get("about:blank")
        self.errors.clear()
        self.resize(size)
        self.driver.get((page.as_uri() if isinstance(page, Path) else page) + fragment)

    def resize(self, size):
        viewport = {"width": size[0], "height": size[1]}
        self.driver.browsing_context.set_viewport(context=self._tab, viewport=viewport)

    def reload(self):
        self.driver.refresh()

    def run(self, expression, *arguments):
        """The value of a JavaScript expression, which may be a promise and use ``arguments``."""
        return self.driver.execute_script(f"return ({expression})", *arguments)

    def wait_for(self, expression, seconds=20):
        """Wait until a JavaScript expression is true."""
        wait = WebDriverWait(self.driver, seconds, poll_frequency=0.02)
        return wait.until(lambda _: self.run(expression), f"never true: {expression}")

    def find(self, selector):
        """The element that a CSS selector picks. An element stands for itself."""
        if not isinstance(selector, str):
            return selector
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).get_property("textContent")

    def box(self, selector):
        """An element's x, y, width, height, right and bottom in the window."""
        return self.run("arguments[0].getBoundingClientRect().toJSON()", self.find(selector))

    @contextmanager
    def inside(self, selector):
        """Within the block, everything happens in this iframe."""
        self.driver.switch_to.frame(self.find(selector))
        try:
            yield
        finally:
            self.driver.switch_to.parent_frame()

    def press(self, *keys):
        """Press each key in turn, such as "PageDown", " " or "f"."""
        actions = ActionBuilder(self.driver)
        for key in keys:
            actions.key_action.key_down(KEYS.get(key, key)).key_up(KEYS.get(key, key))
        actions.perform()

    def click(self, selector, across=0.5, down=0.5):
        """Click at these fractions of an element's width and height."""
        self._stroke("mouse", selector, [(across, down)])

    def tap(self, selector, across=0.5, down=0.5):
        self._stroke("touch", selector, [(across, down)])

    def swipe(self, selector, direction):
        """Draw a finger "left", "right", "up" or "down" over the middle of an element."""
        x, y = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}[direction]
        self._stroke("touch", selector, [(0.5 + x * t, 0.5 + y * t) for t in (-0.3, -0.1, 0.3)])

    def _stroke(self, pointer, selector, places):
        box = self.box(selector)
        first, *rest = [
            (round(box["x"] + across * box["width"]), round(box["y"] + down * box["height"]))
            for across, down in places
        ]
        actions = ActionBuilder(self.driver, mouse=PointerInput(pointer, pointer), duration=0)
        actions.pointer_action.move_to_location(*first).pointer_down()
        for place in rest:
            actions.pointer_action.move_to_location(*place)
        actions.pointer_action.pointer_up()
        actions.perform()

    def screenshot(self, selector=None):
        """The window, or one element, as a Pillow image."""
        png = (
            self.find(selector).screenshot_as_png
            if selector
            else self.driver.get_screenshot_as_png()
        )
        return PIL.Image.open(io.BytesIO(png)).convert("RGB")

    def close(self):
        self.driver.quit()
