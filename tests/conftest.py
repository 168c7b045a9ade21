import gc
import os
from collections import defaultdict
from contextlib import ExitStack

import pytest

# The arrays here are small, and BLAS threads only get in the way of the parallel test workers.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.hookimpl(tryfirst=True)  # before pytest chooses tests by their marks
def pytest_collection_modifyitems(items):
    """`make test` runs a quarter of each random test's seeds, and `make test-thorough` the rest."""
    runs = defaultdict(lambda: defaultdict(list))
    for item in items:
        if hasattr(item, "callspec") and "seed" in item.callspec.params:
            runs[item.function][item.callspec.params["seed"]].append(item)
    for by_seed in runs.values():
        for seed in list(by_seed)[max(4, len(by_seed) // 4) :]:
            for item in by_seed[seed]:
                item.add_marker(pytest.mark.thorough)


def pytest_collection_finish():
    gc.freeze()  # Otherwise each full collection goes through thousands of tests and their modules.


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def running_browser(request):
    """Each browser starts once. Chromium is required, and Firefox is used if it can be driven."""
    from browsers import Browser, NotInstalled
    from selenium.common import WebDriverException

    try:
        browser = Browser(request.param)
    except (NotInstalled, WebDriverException) as error:
        if request.param == "chromium":
            raise
        pytest.skip(f"Firefox can't be driven, so was not tested: {error}")
    yield browser
    browser.close()


@pytest.fixture
def browser(running_browser):
    """A ``browsers.Browser``. An error in the console of the last page fails the test."""
    yield running_browser
    assert not running_browser.errors


@pytest.fixture(scope="session")
def jupyter(tmp_path_factory):
    """A ``notebooks.Jupyter``, which starts once."""
    from notebooks import Jupyter

    server = Jupyter(tmp_path_factory.mktemp("jupyter"))
    yield server
    server.close()


@pytest.fixture(params=["tab"])
def open_page(request, browser):
    """Opens a script's live page in one of ``live_pages.PLACES``, and gives its ``View``."""
    from live_pages import LAPTOP, PLACES

    with ExitStack() as stack:

        def open_page(script, size=LAPTOP, fragment=""):
            stack.close()
            return stack.enter_context(PLACES[request.param](request, script, size, fragment))

        yield open_page
