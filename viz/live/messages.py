"""A request from a view and the reply to it, as the JSON text that travels in all three places.

    {"open": settings}  gets  {"answer": page.opening(settings)}
    {"event": event}    gets  {"answer": page.answer(event)}

Whatever goes wrong, the reply is {"error": text}, for the shell to show.
"""

import json
import threading
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from chalkgrad.viz.live.page import Message, Page

# Pages share the engine and the typesetter, so only one of them works at a time.
one_at_a_time = threading.RLock()


def reply(page: "Page", request: str) -> str:
    """Hand a request to the page. No exception of the page's comes out."""
    try:
        with one_at_a_time:
            return encode({"answer": _answer(page, json.loads(request, parse_constant=_refuse))})
    except Exception as error:
        kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
        return encode({"error": f"{kind}{error}"})


def encode(message: "Message") -> str:
    """JSON on one line. It refuses inf and nan, which a browser could not read."""
    return json.dumps(message, allow_nan=False, separators=(",", ":"))


def _answer(page: "Page", request: Any) -> "Message":
    match request:
        case {"open": dict(settings)} if all(isinstance(x, str) for x in settings.values()):
            return page.opening(settings)
        case {"event": dict(event)}:
            return page.answer(event)
    raise ValueError('a request is {"open": settings as strings} or {"event": an object}')


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a number that JSON has")
