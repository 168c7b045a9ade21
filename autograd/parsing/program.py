"""Formulas with values for their inputs, ready to be recorded as a graph."""

import ast
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.ops import arithmetic, exponentials, shapes
from chalkgrad.autograd.parsing.grammar import FUNCTIONS, Statement, function_named, statements_of
from chalkgrad.autograd.parsing.tokens import FormulaError, Token, canonical, excerpt, tokens_of
from chalkgrad.autograd.value import Value

_OPS: dict[type, Callable[..., Operand]] = {
    ast.Add: arithmetic.add,
    ast.Sub: arithmetic.sub,
    ast.Mult: arithmetic.mul,
    ast.Div: arithmetic.div,
    ast.Pow: arithmetic.pow,
    ast.USub: arithmetic.neg,
    ast.UAdd: lambda x: x,
}
_BEFORE_A_VALUE = re.compile(r"(?<![^\s,;])(?=[^\W\d][^\s=,;]*\s*=)")


class Recording(NamedTuple):
    """A program's graph. Each input, and each result with a name, carries that as its label."""

    result: Value
    inputs: dict[str, Value]

    def named(self, names: str | None) -> list[Value] | None:
        """The inputs in a list such as "w, b", however they are spelt."""
        if names is None:
            return None
        inputs = {canonical(name): value for name, value in self.inputs.items()}
        keys = [canonical(token.text) for token in tokens_of(names) if token.text != ","]
        if not keys or not set(keys) <= set(inputs):
            raise FormulaError(f"{excerpt(names)} is not among the inputs {', '.join(self.inputs)}")
        return [inputs[key] for key in keys]


class Program:
    """What ``parse`` returns. Call it with a Value for each of its ``inputs``."""

    def __init__(self, statements: list[Statement], inputs: dict[str, float]) -> None:
        self._statements, self.inputs = statements, inputs

    def __call__(self, *values: Operand) -> Operand:
        known = dict(zip(map(canonical, self.inputs), values, strict=True))
        for statement in self._statements:
            result = _evaluate(statement, known, strict=False)
            if statement.target:
                known[canonical(statement.target.text)] = result
        return result

    def record(self, strict: bool = True) -> Recording:
        """Compute it at the given values. If ``strict``, an inf or a nan is an error."""
        inputs = {name: Value(number, label=name) for name, number in self.inputs.items()}
        known: dict[str, Operand] = {canonical(name): value for name, value in inputs.items()}
        for statement in self._statements:
            result: Value = _evaluate(statement, known, strict)
            if result.label is not None:  # y = x
                result = shapes.clone(result)
            spare = (name for name in ("f", "y", "L", "result") if name not in known)
            result.label = statement.target.text if statement.target else next(spare, "F")
            known[canonical(result.label)] = result
        return Recording(result, inputs)


def parse(text: str, values: Iterable[str] = (), default: float | None = None) -> Program:
    """Read formulas such as ``"c = a + b; e = c^2"`` and values such as ``["a=2", "b=1/3"]``.

    An input with no value gets ``default``. Whatever is wrong or ambiguous raises a FormulaError.

    >>> from chalkgrad.autograd.parsing import parse
    >>> result, inputs = parse("ln(x) − x²", ["x=1"]).record()
    >>> result.backward()
    >>> inputs["x"].grad
    -1.0
    """
    given = _values(values)
    statements = list(statements_of(text))
    if not statements:
        raise FormulaError("the formula is empty")
    defined = _definitions(statements, given)
    spellings: dict[str, str] = {}  # An input keeps the spelling with which it first appears.
    for statement in statements:
        for token in statement.variables:
            spellings.setdefault(canonical(token.text), token.text)

    ordered: list[Statement] = []
    inputs: dict[str, float] = {}
    numbers = {key: number for key, (_, number) in given.items()}
    for statement in _in_order(statements, defined):
        free = _free(statement, {*numbers, *defined})
        for token in free:
            key = canonical(token.text)
            if key not in defined and key not in numbers:
                numbers[key] = _default(statement, token, default)
            if key in numbers:
                inputs.setdefault(spellings[key], numbers[key])
        if free:
            ordered.append(statement)
        else:  # x = 2 gives an input its value
            number = _evaluate(statement, {}, strict=True)
            if statement.target:
                numbers[canonical(statement.target.text)] = number
    for key, (token, _) in given.items():
        if key not in spellings:
            raise FormulaError(f"{excerpt(token.text)} has a value, but is not in the formula")
    if not ordered:
        raise FormulaError("the formula has no variable to differentiate by")
    return Program(ordered, inputs)


def _values(words: Iterable[str]) -> dict[str, tuple[Token, float]]:
    """Each name=number. The shell may have cut "a = 2" in three, or left "a=2, b=1" as one word."""
    found: dict[str, tuple[Token, float]] = {}
    usage = "write name=number, and put the whole formula in quotes"
    for piece in filter(None, (p.strip() for p in _BEFORE_A_VALUE.split(" ".join(words)))):
        try:
            if "=" not in piece or piece.endswith("="):
                raise FormulaError(usage)
            for statement in statements_of(piece):
                if (name := statement.target) is None:
                    raise FormulaError(usage)
                if _free(statement, set()):
                    raise FormulaError("this must be a number, such as -1.5, 1/3 or pi/2")
                if canonical(name.text) in found:
                    raise FormulaError(f"{name.text} already has a value")
                found[canonical(name.text)] = name, _evaluate(statement, {}, strict=True)
        except FormulaError as error:
            raise FormulaError(f"in the value {excerpt(piece)}: {error}") from None
    return found


def _definitions(statements: list[Statement], given: Mapping[str, object]) -> dict[str, Statement]:
    """The formula that defines each name."""
    defined = {}
    for statement in statements:
        if target := statement.target:
            key = canonical(target.text)
            if key in defined or key in given:
                problem = "is defined twice" if key in defined else "has both a formula and a value"
                raise statement.error_at(target, f"{target.text} {problem}")
            defined[key] = statement
    return defined


def _in_order(statements: list[Statement], defined: Mapping[str, Statement]) -> list[Statement]:
    """Each formula after those that it uses, and otherwise as written."""
    needs = {
        statement: {
            defined[key] for t in statement.variables if (key := canonical(t.text)) in defined
        }
        for statement in statements
    }
    ordered: list[Statement] = []
    while len(ordered) < len(statements):
        left = [statement for statement in statements if statement not in ordered]
        ready = next((statement for statement in left if needs[statement].isdisjoint(left)), None)
        if ready is None:
            stuck = next(s for s in left if any(s in needs[other] for other in left))
            assert stuck.target is not None
            raise stuck.error_at(stuck.target, "these formulas go round in a circle")
        ordered.append(ready)
    used = set().union(*needs.values())
    for statement in ordered[:-1]:
        if statement not in used:
            first = statement.target or statement.tokens[0]
            problem = "no other formula uses this one, and there can be only one result"
            raise statement.error_at(first, problem, statement.tokens[-1])
    return ordered


def _free(statement: Statement, taken: set[str]) -> list[Token]:
    """Its variables, less the π and the e of e^x, unless those names are ``taken``."""
    bases = {
        a for a, b in zip(statement.tokens, statement.tokens[1:], strict=False) if b.text == "**"
    }

    def is_constant(token: Token) -> bool:
        key = canonical(token.text)
        return key not in taken and (key == "pi" or (key == "e" and token in bases))

    return [token for token in statement.variables if not is_constant(token)]


def _default(statement: Statement, name: Token, default: float | None) -> float:
    """The value of an input that was given none, or an error that guesses what was meant."""
    if name.text in FUNCTIONS and default is None:
        raise statement.error_at(name, f"brackets must follow a function, as in {name.text}(x)")
    if default is not None:
        return default
    problem = f"no value; add {name.text}=NUMBER after the formula"
    if name.text == "e":
        problem += ", or write exp(1) for Euler's number"
    elif len(parts := re.findall(r"[A-Za-z]\d*", name.text)) == 2 and "".join(parts) == name.text:
        problem += f", or write {'*'.join(parts)} for a product"
    raise statement.error_at(name, problem)


def _children(tree: ast.expr) -> Sequence[ast.expr]:
    match tree:
        case ast.BinOp():
            return tree.left, tree.right
        case ast.UnaryOp():
            return (tree.operand,)
        case ast.Call():
            return tree.args
    return ()


@np.errstate(all="ignore")
def _evaluate(statement: Statement, known: Mapping[str, Operand], strict: bool) -> Operand:
    """Compute the tree from left to right, in the order in which Python would record it.

    Numbers are floats, so 9^9^9 overflows at once and doesn't run for hours.
    """
    trees, waiting = [], [statement.tree]
    while waiting:
        trees.append(waiting.pop())
        waiting += _children(trees[-1])
    results: dict[ast.expr, Operand] = {}
    for tree in reversed(trees):
        operands = [results[child] for child in _children(tree)]
        result = results[tree] = _apply(statement, tree, operands, known)
        number = result.value if isinstance(result, Node) else result
        if (strict or not isinstance(result, Node)) and not math.isfinite(number):
            problem = "undefined" if math.isnan(number) else "infinite, or too large for a float"
            where = " at these values" * isinstance(result, Node)
            raise statement.error(tree, f"this is {problem}{where}")
    return result


def _apply(
    statement: Statement, tree: ast.expr, operands: list[Operand], known: Mapping[str, Operand]
) -> Operand:
    """The result of one node of the tree, given those of its children."""
    token = statement.token(tree)
    if isinstance(tree, ast.BinOp | ast.UnaryOp):
        base = _children(tree)[0]
        is_e = isinstance(base, ast.Name) and statement.token(base).text == "e" and "e" not in known
        if is_e and isinstance(tree.op, ast.Pow):
            return exponentials.exp(operands[1])
        return _OPS[type(tree.op)](*operands)
    if isinstance(tree, ast.Call) and (function := function_named(token.text)):
        return function.apply(*operands)
    if token.kind == "number":
        return float(token.text)
    return {"pi": math.pi, "e": math.e, **known}[canonical(token.text)]
