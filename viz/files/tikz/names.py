"""Names for TikZ nodes: the lecturer's own where TikZ can take them, and otherwise the scene's."""

import re
import unicodedata
from collections.abc import Iterable

from chalkgrad.viz.formula.markup import LETTERS, plain
from chalkgrad.viz.scene.shapes import Box, Group, Scene, Shape, Text

_SPELT = {ord(letter): name for name, letter in LETTERS.items()} | {0x302: "hat", 0x2032: "prime"}
_USABLE = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,29}")


def cards(scene: Scene) -> dict[str, Group]:
    """The outermost groups that have a box or a name."""
    return {
        name: group
        for name, group in scene.groups.items()
        if "/" not in name and (outline_of(group) or _title(group))
    }


def outline_of(group: Group) -> Shape | None:
    """The box that a line to this card should stop at."""
    boxes = [shape for shape in group.shapes if isinstance(shape, Box)]
    main = [box for box in boxes if box.id.endswith(("/outline", "/gate"))]
    return main[-1] if main else None


def node_names(scenes: Iterable[Scene]) -> dict[str, str]:
    """A different name for each card's id, the same in every frame."""
    titles: dict[str, str] = {}
    for scene in scenes:
        for name, group in cards(scene).items():
            titles[name] = titles.get(name) or _spelt(_title(group))
    names: dict[str, str] = {}
    taken: set[str] = set()
    # The lecturer's names go first, so that none is lost to an id.
    for card, title in sorted(titles.items(), key=lambda item: not item[1]):
        name = stem = title or re.sub("[^A-Za-z0-9]+", "-", card)
        count = 1
        while name in taken:
            count += 1
            name = f"{stem}-{count}"
        names[card] = name
        taken.add(name)
    return names


def _title(group: Group) -> str:
    texts = (s for s in group.shapes if isinstance(s, Text) and s.id.endswith("/name"))
    return next((text.text for text in texts), "")


def _spelt(title: str) -> str:
    """A title in ASCII, so that h₁ = Wx gives h1 and η gives eta. Empty if TikZ can't take it."""
    name = unicodedata.normalize("NFKD", plain(title).partition("=")[0].strip()).translate(_SPELT)
    name = re.sub(r"\^?\((\d+)\)$", r"-\1", name)  # a layer's number, as in W⁽²⁾
    name = re.sub(r"(?<=\w)[ .](?=\w)", "-", name)
    return name if _USABLE.fullmatch(name) else ""
