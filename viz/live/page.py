"""A live page is a Python object that answers events, and a JavaScript view that only shows them.

The same pair runs in three places, which differ only in how a message travels: over a local
server, over a notebook's widget channel, or to Pyodide in the browser. A page therefore starts no
thread and keeps no clock. To animate, its view asks for each frame once it has shown the last.

A view is one ES module with no imports, `views/NAME.js`, and a style sheet, `views/NAME.css`. It
exports `mount(root, opening, link)`, which may return a function that cleans up.

    root                     the shadow root to fill, which already has the style sheets
    opening                  what `Page.opening` gave
    link.send(event)         a promise of what `Page.answer` gives; it rejects with an error's text
    link.listen(callback)    calls back with each message that Python sends through `Page.push`
    link.remember(settings)  keeps these strings in the address, for the next `Page.opening`
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ClassVar

from chalkgrad.viz.live.messages import Message as Message
from chalkgrad.viz.live.notebook import NEEDS_EXTRA, display, has_widgets, in_notebook

_collected: ContextVar[list["Page"] | None] = ContextVar("collected", default=None)


class Page(ABC):
    """Users call `show`. The other methods are for the view and for the code that serves it."""

    view: ClassVar[str]  # the NAME of its files in views/

    def __init__(self, title: str) -> None:
        self.title = title
        self.listeners: list[Callable[[Message], None]] = []
        # What `prepare` gave when the site was written. Only a page on a site has it.
        self.prepared: Message | None = None

    @abstractmethod
    def opening(self, settings: Mapping[str, str]) -> Message:
        """All that the view needs to start. `settings` are from the address, so check them."""

    @abstractmethod
    def answer(self, event: Message) -> Message:
        """Act on an event from the view. It is data to be checked, and never code to be run."""

    def prepare(self) -> Message:
        """What the page needs from matplotlib or Graphviz, neither of which a browser has."""
        return {}

    def keepsake(self) -> Message | None:
        """A message like `opening`'s, with all that the view needs once Python has ended.

        None for a page that can't work without Python.
        """
        return None

    def push(self, message: Message) -> None:
        """Tell every open view of a change that began in Python."""
        for listener in list(self.listeners):
            listener(message)

    def show(self) -> None:
        """Put the page in front of you: inline in a notebook, and otherwise in a browser tab."""
        if is_collecting():
            collect(self)
        elif in_notebook():
            display(self)
        else:
            from chalkgrad.viz.live.tab import the_tab  # A site has no use for a server.

            the_tab().show(self)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if not in_notebook():
            return None
        if not has_widgets():
            return {"text/plain": f"In a notebook, {self.title!r} {NEEDS_EXTRA}."}
        from chalkgrad.viz.live.widget import widget_of

        data, metadata = widget_of(self)._repr_mimebundle_(**options) or ({}, {})
        return data | {"text/plain": repr(self)}, metadata

    def __repr__(self) -> str:
        return f"<Live page {self.title!r}; open it with .show()>"


def collect(page: Page) -> None:
    """Put the page on the site, if one is being written or run."""
    if (pages := _collected.get()) is not None and page not in pages:
        pages.append(page)


def is_collecting() -> bool:
    return _collected.get() is not None


@contextmanager
def collecting() -> Iterator[list[Page]]:
    """Gather the pages that a script makes. Meanwhile `show` opens nothing."""
    pages: list[Page] = []
    token = _collected.set(pages)
    try:
        yield pages
    finally:
        _collected.reset(token)
