"""Many SVG frames in little room, by keeping once whatever they have in common.

A piece is a string, or a list of the numbers of earlier pieces, to be joined. Each glyph's
outline is a piece, and so is each group of a scene, so a node that stays as it was costs a later
frame one number. picture.js joins the pieces again, which gives back each SVG to the byte.
"""

import base64
import json
import re
import zlib
from collections.abc import Iterable

Piece = str | tuple[int, ...]

# The start or end of a group, a contour in relative commands, or a whole path in absolute ones.
_BOUNDARY = re.compile(r'(<g\b|</g>\n|[lqc][-\d][-\d lqc]*z|(?<= d=")[-\d. MLQCZ]+(?="))')


def pack(svgs: Iterable[str]) -> str:
    """The pieces and each frame's number among them, as JSON, compressed and in Base64."""
    numbers: dict[Piece, int] = {}

    def number(piece: Piece) -> int:
        return numbers.setdefault(piece, len(numbers))

    def frame(svg: str) -> int:
        groups: list[list[int]] = [[]]  # those that are open, from the outermost
        for text in filter(None, _BOUNDARY.split(svg)):
            if text == "<g":
                groups.append([])
            groups[-1].append(number(text))
            if text == "</g>\n":
                closed = tuple(groups.pop())
                groups[-1].append(number(closed))
        (whole,) = groups
        return number(tuple(whole))

    frames = list(map(frame, svgs))
    data = json.dumps({"pieces": list(numbers), "frames": frames}, separators=(",", ":"))
    return base64.b64encode(zlib.compress(data.encode())).decode()
