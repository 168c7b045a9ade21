"""A page in a notebook, where its messages travel over a widget's channel."""

from functools import cache
from typing import Any

import anywidget
import traitlets

from chalkgrad.viz.live.assets import asset, view_script, view_style
from chalkgrad.viz.live.messages import Answerer, Message, encode, reply


class PageWidget(anywidget.AnyWidget):
    _esm = asset("widget.js")
    shell = traitlets.Unicode(asset("shell.js")).tag(sync=True)
    view = traitlets.Unicode().tag(sync=True)
    sheet = traitlets.Unicode().tag(sync=True)

    def __init__(self, page: Answerer) -> None:
        super().__init__(view=view_script(page.view), sheet=view_style(page.view))
        self._page = page
        self.on_msg(self._reply)
        page.listeners.append(self._push)

    def _reply(self, _widget: object, content: Any, _buffers: object) -> None:
        match content:
            case {"id": str(number), "request": str(request)}:
                self.send({"id": number, "reply": reply(self._page, request)})

    def _push(self, message: Message) -> None:
        self.send({"push": encode(message)})


@cache
def widget_of(page: Answerer) -> PageWidget:
    """A page has one widget, however many cells show it."""
    return PageWidget(page)
