"""From tokens to a syntax tree that holds only arithmetic and the functions listed here."""

import ast
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from itertools import pairwise
from typing import NamedTuple

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops import (
    activations,
    arithmetic,
    choices,
    exponentials,
    steps,
    trigonometry,
)
from chalkgrad.autograd.parsing.spelling import with_parentheses
from chalkgrad.autograd.parsing.tokens import FormulaError, Token, excerpt, tokens_of


class Function(NamedTuple):
    apply: Callable[..., Operand]
    arity: int = 1


_UNARY = [
    *(exponentials.exp, exponentials.expm1, exponentials.sqrt),
    *(exponentials.log, exponentials.log1p, exponentials.log2, exponentials.log10),
    *(trigonometry.sin, trigonometry.cos, trigonometry.tan),
    *(steps.abs, steps.sign, steps.step, steps.floor, steps.round),
    *(activations.tanh, activations.sigmoid, activations.relu),
    *(activations.softplus, activations.silu),
]
FUNCTIONS = {op.name: Function(op) for op in _UNARY} | {
    "ln": Function(exponentials.log),
    "elu": Function(activations.elu),
    "leaky_relu": Function(activations.leaky_relu),
    "max": Function(choices.maximum, 2),
    "min": Function(choices.minimum, 2),
    "pow": Function(arithmetic.pow, 2),
    "clip": Function(choices.clip, 3),
}
_ALSO_CALLED = {"σ": "sigmoid", "sigma": "sigmoid", "sgn": "sign", "leakyrelu": "leaky_relu"}
_ALSO_CALLED |= {"maximum": "max", "minimum": "min", "log_2": "log2", "log_10": "log10"}

_ALLOWED = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Name, ast.Load, ast.UAdd, ast.USub)
_ALLOWED_SIGNS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)
# Python's parser gets each token padded to this width, so that column // _WIDTH is its number.
_WIDTH = 6


def function_named(name: str) -> Function | None:
    return FUNCTIONS.get(_ALSO_CALLED.get(name.lower(), name.lower()))


class Statement:
    """``name = expression``, or a bare expression."""

    def __init__(self, tokens: Sequence[Token], text: str) -> None:
        self.text, self.target = text, None
        signs = [i for i, token in enumerate(tokens) if token.text == "="]
        if signs:
            self.target = self._target(tokens[: signs[0]], tokens[signs[0]])
            if len(signs) > 1:
                raise self.error_at(
                    tokens[signs[1]], "use one = to a formula, and ; between formulas"
                )
            if signs[0] == len(tokens) - 1:
                raise self.error_at(tokens[-1], "a formula must follow")
        self.tokens = tokens[signs[0] + 1 :] if signs else tokens
        self._check_order()
        self.tree = self._parsed()

    def token(self, tree: ast.expr) -> Token:
        """The number or the name that a leaf of the tree stands for."""
        return self.tokens[tree.col_offset // _WIDTH]

    def error(self, tree: ast.expr, problem: str) -> FormulaError:
        last = self.tokens[((tree.end_col_offset or 1) - 1) // _WIDTH]
        return self.error_at(self.token(tree), problem, last)

    def error_at(self, first: Token, problem: str, last: Token | None = None) -> FormulaError:
        return FormulaError.at(self.text, first.start, (last or first).end, problem)

    @property
    def variables(self) -> list[Token]:
        """The names in the expression that are not called."""
        followers = [token.text for token in self.tokens[1:]] + [""]
        pairs = zip(self.tokens, followers, strict=True)
        return [token for token, after in pairs if token.kind == "name" and after != "("]

    def _target(self, left: Sequence[Token], equals: Token) -> Token:
        """The name on the left, which may list its variables: f(x, y) = …"""
        shape = "".join("n" if token.kind == "name" else token.text for token in left)
        is_head = shape == f"n({','.join('n' * (len(left) // 2 - 1))})"
        if shape == "n" or (is_head and not function_named(left[0].text)):
            return left[0]
        raise self.error_at((left or [equals])[0], "only a name can stand before =", equals)

    def _check_order(self) -> None:
        """Operands and signs must take turns. Python would let some slips pass, such as 2(x)."""
        tokens = self.tokens
        if tokens[0].kind == "sign" and tokens[0].text not in "(+-":
            raise self.error_at(tokens[0], "something must come before this")
        if tokens[-1].kind == "sign" and tokens[-1].text != ")":
            raise self.error_at(tokens[-1], "something must follow this")
        for a, b in pairwise(tokens):
            ends, begins = a.kind != "sign" or a.text == ")", b.kind != "sign" or b.text == "("
            if a.kind == "name" and b.text == "(":
                self._check_call(a)
            elif a.kind == "name" and a.text.lower() in FUNCTIONS and (begins or b.text == "**"):
                example = f"{a.text}(x)" + "^2" * (b.text == "**")
                raise self.error_at(a, f"brackets must follow a function, as in {example}", b)
            elif ends and begins:
                raise self.error_at(a, self._side_by_side(a, b), b)
            elif not ends and not begins and b.text not in "+-":
                raise self.error_at(a, "something is missing between these", b)

    def _side_by_side(self, a: Token, b: Token) -> str:
        if a.kind == b.kind == "number":
            return "two numbers stand side by side"
        left, right = (self.text[token.start : token.end] for token in (a, b))
        return f"write {excerpt(f'{left}*{right}')} for a product"

    def _check_call(self, name: Token) -> None:
        if function_named(name.text):
            return
        if close := get_close_matches(name.text.lower(), FUNCTIONS, 1, 0.7):
            raise self.error_at(name, f"unknown function; did you mean {close[0]}?")
        if len(name.text.rstrip("0123456789_")) == 1:
            raise self.error_at(name, f"unknown function; for a product, write {name.text}*(…)")
        raise self.error_at(name, f"unknown function; there are {', '.join(sorted(FUNCTIONS))}")

    def _parsed(self) -> ast.expr:
        # Python sees only signs and stand-in names, so `lambda` is a variable like any other.
        source = "".join((t.text if t.kind == "sign" else "x").ljust(_WIDTH) for t in self.tokens)
        try:
            tree = ast.parse(source, mode="eval").body
        except SyntaxError as error:
            place = min(((error.offset or 1) - 1) // _WIDTH, len(self.tokens) - 1)
            raise self.error_at(self.tokens[place], "this can't stand here") from None
        for part in ast.walk(tree):
            if not isinstance(part, _ALLOWED + _ALLOWED_SIGNS):
                culprit = part if isinstance(part, ast.expr) else tree
                raise self.error(
                    culprit, "a comma only separates a function's inputs; write 1.5, not 1,5"
                )
            if isinstance(part, ast.Call):
                name = self.token(part).text
                function = function_named(name)
                assert function is not None
                if len(part.args) != function.arity:
                    raise self.error(
                        part, f"{name} takes {function.arity} input(s), not {len(part.args)}"
                    )
        return tree


def statements_of(text: str) -> Iterator[Statement]:
    """The formulas in a text, with semicolons, line breaks or commas between them."""
    tokens = with_parentheses(tokens_of(text), text)
    depth = start = 0
    for i, token in enumerate([*tokens, Token("sign", ";", len(text), len(text))]):
        depth += (token.text == "(") - (token.text == ")")
        if token.text == ";" and depth:
            raise FormulaError.at(text, token.start, token.end, "use commas between inputs")
        if token.text == "," and not depth and _is_decimal_comma(tokens, i):
            problem = "write decimals with a point, and no separator for thousands"
            raise FormulaError.at(text, tokens[i - 1].start, tokens[i + 1].end, problem)
        if token.text in (";", ",") and not depth:
            if i > start:
                yield Statement(tokens[start:i], text)
            start = i + 1


def _is_decimal_comma(tokens: Sequence[Token], i: int) -> bool:
    return 0 < i < len(tokens) - 1 and tokens[i - 1].kind == tokens[i + 1].kind == "number"
