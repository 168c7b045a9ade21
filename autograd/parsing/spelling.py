"""Rewrite the notations of the blackboard and of LaTeX with plain parentheses."""

from collections.abc import Iterable
from dataclasses import dataclass

from chalkgrad.autograd.parsing.tokens import FormulaError, Token

DEEPEST = 50  # brackets within brackets

_CLOSERS = {"(": ")", "[": "]", "{": "}", "|": "|"}
_FRACTIONS = ("frac", "dfrac", "tfrac")


@dataclass
class _Group:
    """Tokens in brackets, or a single token, which has no ``inside``."""

    first: Token
    last: Token
    inside: "list[_Group] | None" = None

    @property
    def is_operand(self) -> bool:
        return self.inside is not None or self.first.kind != "sign"


def with_parentheses(tokens: Iterable[Token], text: str) -> list[Token]:
    """|x| as abs(x), √x as sqrt(x), [x] and {x} as (x), and \\frac{a}{b} as ((a)/(b))."""
    return _flattened(_grouped(tokens, text), text)


def _grouped(tokens: Iterable[Token], text: str) -> list[_Group]:
    levels: list[list[_Group]] = [[]]
    opened: list[Token] = []
    for token in tokens:
        sign = token.text if token.kind == "sign" else ""
        after_operand = bool(levels[-1]) and levels[-1][-1].is_operand
        closes_bar = sign == "|" and after_operand and bool(opened) and opened[-1].text == "|"
        if sign in _CLOSERS and not closes_bar:
            if len(opened) == DEEPEST:
                problem = f"brackets nest more than {DEEPEST} deep"
                raise FormulaError.at(text, token.start, token.end, problem)
            opened.append(token)
            levels.append([])
        elif sign in _CLOSERS.values():
            if not opened or _CLOSERS[opened[-1].text] != sign:
                problem = (
                    f'expected "{_CLOSERS[opened[-1].text]}"' if opened else "nothing to close"
                )
                raise FormulaError.at(text, token.start, token.end, problem)
            inside = levels.pop()
            levels[-1].append(_Group(opened.pop(), token, inside))
        elif not (text[token.start] == "\n" and (opened or not after_operand)):
            # A line break in brackets, or after a sign, is left out.
            levels[-1].append(_Group(token, token))
    if opened:
        raise FormulaError.at(text, opened[-1].start, opened[-1].end, "this is never closed")
    return levels[0]


def _flattened(groups: list[_Group], text: str) -> list[Token]:
    found: list[Token] = []
    waiting = groups[::-1]
    while waiting:
        group = waiting.pop()
        first = group.first
        if group.inside is not None:
            found += [first._replace(kind="name", text="abs")] * (first.text == "|")
            found += _enclosed(group, _flattened(group.inside, text))
        elif first.text == "√":
            found += [first._replace(kind="name", text="sqrt"), *_radicand(first, waiting, text)]
        elif first.text in _FRACTIONS and text[first.start] == "\\":
            if len(waiting) < 2 or waiting[-1].inside is None or waiting[-2].inside is None:
                raise FormulaError.at(text, first.start, first.end, r"write \frac{top}{bottom}")
            top, bottom = waiting.pop(), waiting.pop()
            bar = first._replace(kind="sign", text="/")
            over = _Group(bar, bar)
            found += _enclosed(_Group(first, bottom.last), _flattened([top, over, bottom], text))
        else:
            found.append(first)
    return found


def _radicand(root: Token, waiting: list[_Group], text: str) -> list[Token]:
    """What a √ stands over. In √x², nothing says how far its bar would reach."""
    after = waiting[-2].first.text if len(waiting) > 1 else ""
    if (
        not waiting
        or not waiting[-1].is_operand
        or (after in ("**", "(") and not waiting[-1].inside)
    ):
        raise FormulaError.at(text, root.start, root.end, "put what is under the root in brackets")
    return _enclosed(waiting[-1], _flattened([waiting.pop()], text))


def _enclosed(group: _Group, inside: list[Token]) -> list[Token]:
    opening, closing = group.first._replace(kind="sign"), group.last._replace(kind="sign")
    return [opening._replace(text="("), *inside, closing._replace(text=")")]
