"""The player: frames in one HTML file, which asks for nothing from outside."""

import html
import json
import re
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any

from chalkgrad.viz.files.packing import pack
from chalkgrad.viz.files.printable import Printable
from chalkgrad.viz.live.assets import view_script, view_style

_COLOURS = ("paper", "ink", "muted", "faint", "value")


def setting(frame: Printable, steps: range, total: int, seconds: float) -> dict[str, Any]:
    """What views/picture.js needs besides the frames. It can reach ``steps`` out of ``total``."""
    bounds = frame.scene.bounds
    return {
        "colors": {name: getattr(frame.theme, name) for name in _COLOURS},
        "shape": f"{bounds.width:.0f} / {bounds.height:.0f}",
        "pause": round(1000 * seconds),
        "first": steps[0],
        "last": steps[-1],
        "total": total,
        "at": steps[0],
    }


def all_frames(frames: Sequence[Printable], words: Sequence[str]) -> dict[str, Any]:
    """The frames and their words, for a view that has no Python to ask."""
    return {"words": list(map(with_terms_whole, words)), "packed": pack(x.svg for x in frames)}


def with_terms_whole(words: str) -> str:
    """With no-break spaces, so that a narrow screen breaks a line before a sign, as a book does."""
    return re.sub(r"(?<=[=+−·×→]) |(?<=\d) (?=·)|(?<=\d,) (?=\d)", "\N{NO-BREAK SPACE}", words)


def _compact(source: str) -> str:
    """Without indentation and lines of comment, since a notebook stores a player in each output."""
    return re.sub(r"(?m)^ *(?://.*|/\*.*\*/)?\n|^ +", "", source)


def player_page(title: str, opening: dict[str, Any]) -> str:
    """The head of player.js lists the messages by which another page can drive this one."""
    assets = files("chalkgrad.viz.files")
    script = view_script("picture") + assets.joinpath("player.js").read_text("utf-8")
    return Template(assets.joinpath("player.html").read_text("utf-8")).substitute(
        title=html.escape(title),
        paper=opening["colors"]["paper"],
        style=_compact(view_style("picture")),
        behaviour=_compact(script),
        data=json.dumps(opening).replace("<", r"\u003c"),  # so that no label can end the script
    )
