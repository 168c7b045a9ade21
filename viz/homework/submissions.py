"""Match what a student handed in to the blanks: by place, by node or by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.homework.sheet import Blank, Sheet
from chalkgrad.viz.homework.written_numbers import UnreadableError, read

_SIGNS = {"∂": "d", "−": "-", "·": "*", "′": "'", "\u0302": "hat", "\u0303": "tilde"}


class Submission:
    """``answers`` has all that was written for each blank, and ``notes`` what fits no blank."""

    def __init__(self, sheet: Sheet, handed_in: Any) -> None:
        self._sheet = sheet
        self.answers: dict[Blank, list[Any]] = defaultdict(list)
        self.notes: list[str] = []
        if isinstance(handed_in, Mapping):
            self._by_key(handed_in)
        elif isinstance(handed_in, list | tuple | Iterator) or getattr(handed_in, "ndim", 0) > 0:
            self._by_place(list(handed_in))
        elif len(sheet.blanks) == 1:
            self._add(sheet.blanks[0], handed_in)
        else:
            self.notes.append(f"Expected a dict or a list of answers, not {handed_in!r:.40}.")

    def _add(self, blank: Blank, answer: Any) -> None:
        if not (answer is None or (isinstance(answer, str) and not answer.strip())):
            self.answers[blank].append(answer)

    def _by_place(self, answers: list[Any]) -> None:
        blanks = self._sheet.blanks
        if len(blanks) == 1 and len(answers) > 1:  # These are the entries of the one answer.
            answers = [answers]
        counts = f"The list has {len(answers)} for {len(blanks)} blanks"
        if len(answers) > len(blanks):
            self.notes.append(f"{counts}, so its answers can't be matched to them.")
            return
        if len(answers) < len(blanks):
            self.notes.append(f"{counts}. Write None for a blank that you skip.")
        for blank, answer in zip(blanks, answers, strict=False):
            self._add(blank, answer)

    def _by_key(self, answers: Mapping[Any, Any]) -> None:
        exact: dict[str, list[Blank]] = defaultdict(list)
        typed: dict[str, list[Blank]] = defaultdict(list)
        derivatives: dict[str, list[Blank]] = defaultdict(list)  # by the name of their node
        for blank in self._sheet.blanks:
            exact[blank.names[0]].append(blank)
            kind, names = blank.quantity.kind, list(blank.names)
            names += [f"{name}.grad" for name in blank.nodes_names if kind == "adjoint"]
            for name in dict.fromkeys(map(_typed, names)):
                typed[name].append(blank)
            for name in dict.fromkeys(map(_typed, blank.nodes_names)):
                derivatives[name] += [blank] * (kind in ("adjoint", "tangent"))
        others = []
        for key, answer in answers.items():
            if isinstance(key, Node):
                self._by_node(key, answer)
            elif not (found := exact.get(key) or typed.get(_typed(str(key)))):
                others.append((str(key), answer))
            elif len(found) > 1:
                self.notes.append(f"{len(found)} blanks are called {key}; hand in a list instead.")
            else:
                self._add(found[0], answer)
        for key, answer in others:
            # An input's value is never asked for, so its bare name can stand for its gradient.
            found = derivatives.get(_typed(key), [])
            if len(found) == 1 and found[0] not in self.answers:
                self._add(found[0], answer)
                continue
            close = get_close_matches(_typed(key), [*typed], 1, 0.87)
            unanswered = [typed[x][0] for x in close if typed[x][0] not in self.answers]
            hint = f" Did you mean {unanswered[0].names[0]}?" if unanswered else ""
            self.notes.append(f"No blank is called {key!r:.40}.{hint}")

    def _by_node(self, node: Node, answer: Any) -> None:
        """A node takes its first blank's answer, or one for each: (value, derivative)."""
        blanks = [blank for blank in self._sheet.blanks if blank.quantity.node is node]
        kinds = list(dict.fromkeys(blank.quantity.kind for blank in blanks))
        if not blanks:
            self.notes.append(f"{self._sheet.names.get(node) or repr(node):.60} has no blank.")
        is_each = isinstance(answer, list | tuple) and len(answer) == len(kinds) > 1
        parts = answer if is_each and not _has_shape(answer, node) else [answer]
        for kind, part in zip(kinds, parts, strict=False):
            is_whole = _has_shape(part, node)
            for blank in (blank for blank in blanks if blank.quantity.kind == kind):
                if blank.index is None or part is None:
                    self._add(blank, part)
                elif is_whole:
                    self._add(blank, read(part, node.shape)[blank.index])
                else:
                    self.notes.append(f"The answer for {blank.names[0]} needs shape {node.shape}.")


def _has_shape(answer: Any, node: Node) -> bool:
    try:
        return np.shape(read(answer, node.shape)) == node.shape
    except UnreadableError:
        return False


def _typed(name: str) -> str:
    """A name as it would be typed on a plain keyboard: ∂L/∂θ₁ and dL/dtheta_1 give the same."""

    def spelt(character: str) -> str:
        greek = re.fullmatch(r"GREEK (\w+) LETTER (\w+)", unicodedata.name(character, ""))
        if not greek:
            return _SIGNS.get(character, character)
        letter = greek[2].replace("LAMDA", "LAMBDA")
        return letter.lower() if greek[1] == "SMALL" else letter.title()

    name = re.sub(r"\\frac\{(.*)\}\{(.*)\}", r"\1/\2", name).replace(r"\partial", "d")
    return re.sub(
        r"[\s_^$\\{}()\[\],]", "", "".join(map(spelt, unicodedata.normalize("NFKD", name)))
    )
