"""A request from a view and the reply to it, as the JSON text that travels in all three places.

    {"open": settings}  gets  {"answer": page.opening(settings)}
    {"event": event}    gets  {"answer": page.answer(event)}

Whatever goes wrong, the reply is {"error": text}, for the shell to show.
"""

import json
import math
import threading
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Protocol

Message = dict[str, Any]  # Only what JSON holds, and so no inf or nan.

# Pages share the engine and the typesetter, so only one of them works at a time.
one_at_a_time = threading.RLock()


class Answerer(Protocol):
    """What the server and the widget need of a ``Page``. It uses them, so they can't import it."""

    view: ClassVar[str]
    title: str
    listeners: list[Callable[[Message], None]]

    def opening(self, settings: Mapping[str, str]) -> Message: ...
    def answer(self, event: Message) -> Message: ...
    def keepsake(self) -> Message | None: ...


def reply(page: Answerer, request: str) -> str:
    """Hand a request to the page. No exception of the page's comes out."""
    try:
        with one_at_a_time:
            parsed = json.loads(request, parse_constant=_finite, parse_float=_finite)
            return encode({"answer": _answer(page, parsed)})
    except Exception as error:
        kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
        return encode({"error": f"{kind}{error}"})


def encode(message: Message) -> str:
    """JSON on one line. It refuses inf and nan, which a browser could not read."""
    return json.dumps(message, allow_nan=False, separators=(",", ":"))


def _answer(page: Answerer, request: Any) -> Message:
    match request:
        case {"open": dict(settings)} if all(isinstance(x, str) for x in settings.values()):
            return page.opening(settings)
        case {"event": dict(event)}:
            return page.answer(event)
    raise ValueError('a request is {"open": settings as strings} or {"event": an object}')


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a number that a page can use")
    return number
