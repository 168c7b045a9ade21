"""Run a site's script, in the same way when the site is written and in the browser."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from chalkgrad.autograd.tensors.generators import manual_seed
from chalkgrad.site.skipping import Skipper, guarded_code
from chalkgrad.viz.live.messages import reply
from chalkgrad.viz.live.page import Message, Page, collecting


def run(script: Path, code: CodeType) -> list[Page]:
    """Run the script as the main program, from its own folder, and give the pages that it makes."""
    os.chdir(script.parent)
    sys.path.insert(0, str(script.parent))
    sys.argv = [script.name]
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = str(script)
    _seed()
    with collecting() as pages:
        try:
            exec(code, vars(main))
        except SystemExit as ending:
            if ending.code:
                raise
    return pages


def _seed() -> None:
    """Every run must draw the same numbers, even of a script that sets no seed."""
    manual_seed(0)
    np.random.seed(0)
    default_rng, seeds = np.random.default_rng, np.random.SeedSequence(0)

    def seeded_rng(seed: Any = None) -> np.random.Generator:
        return default_rng(seeds.spawn(1)[0] if seed is None else seed)

    vars(np.random)["default_rng"] = seeded_rng


def is_live(page: Page) -> bool:
    """Whether the page needs Python. The others go on a site ready-made."""
    return page.view != "picture"


def run_without_drawing(script: Path, prepared: Sequence[Message], skipper: Skipper) -> list[Page]:
    """The script's live pages, each with what was prepared for it."""
    skipper.install()
    pages = [page for page in run(script, guarded_code(script)) if is_live(page)]
    for page, message in zip(pages, prepared, strict=False):
        page.prepared = message
    return pages


def start_in_browser(script: str, prepared: str) -> Callable[[int, str], str]:
    """What worker.js calls. It gets a function that replies to a request for the nth live page."""
    messages = json.loads(Path(prepared).read_bytes())["pages"]
    path = Path(script)
    pages = run_without_drawing(path, messages, Skipper(path.parent))
    if len(pages) != len(messages):
        raise ValueError(f"the script made {len(pages)} live pages here, not {len(messages)}")
    return lambda index, request: reply(pages[index], request)
