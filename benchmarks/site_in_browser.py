"""How soon the site of docs/site.md opens, and its frames a second. It needs a browser and npm.

python benchmarks/site_in_browser.py chromium firefox
"""

import re
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests/support"))

from browsers import PROJECTOR, Browser  # noqa: E402
from live_pages import View  # noqa: E402
from sites import hosted, site_of  # noqa: E402

# How many times a second an element's text changes, while a slider, if one is given, is dragged.
RATE = """new Promise((resolve) => {
  const [watched, slider] = arguments;
  const end = performance.now() + 3000;
  let changes = 0;
  new MutationObserver(() => changes++).observe(watched, { childList: true });
  requestAnimationFrame(function drag(now) {
    if (now > end) return resolve(changes / 3);
    if (slider) slider.value = Math.sin(now / 150);
    slider?.dispatchEvent(new Event("input"));
    requestAnimationFrame(drag);
  });
})"""


def measure(browser, address):
    view = View(browser)
    for number, name in ((1, "the stepper"), (3, "the playground")):
        start = time.perf_counter()
        browser.open(f"{address}?page={number}", PROJECTOR)
        view.wait_until_open()
        print(f"{browser.name}: {name} opens in {time.perf_counter() - start:.1f} s")
    view.click("#play")
    print(f"{browser.name}: training, {view.run(RATE, view.find('#steps')):.0f} frames a second")
    browser.click("nav a:nth-child(2)")
    view.wait_for("root.querySelector('[data-name=w]')")
    rate = view.run(RATE, view.find(".gradient"), view.find("[type=range]"))
    print(f"{browser.name}: dragging, {rate:.0f} frames a second")


if __name__ == "__main__":
    manual = (ROOT / "docs/site.md").read_text(encoding="utf-8")
    script = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    with TemporaryDirectory() as folder, hosted(site_of(script, Path(folder))) as address:
        for name in sys.argv[1:] or ["chromium"]:
            browser = Browser(name)
            try:
                measure(browser, address)
            finally:
                browser.close()
