"""Evaluate a formula from its printed text, as a reader at the blackboard would."""

import re
import unicodedata

import numpy as np

_SMALL = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_FUNCTIONS = {
    **{name: getattr(np, name) for name in ("exp", "sin", "cos", "tan", "tanh", "sign", "where")},
    "ln": np.log,
    "σ": lambda x: 1 / (1 + np.exp(-x)),
    "ReLU": lambda x: np.maximum(x, 0),
    "step": lambda x: (x > 0) * 1.0,
    "max": np.maximum,
    "min": np.minimum,
    "Σ": np.sum,
    "mean": np.mean,
    "softmax": lambda z, axis=-1: np.exp(z) / np.exp(z).sum(axis, keepdims=True),
    "reshape": lambda x, length: np.reshape(x, int(length)),
}
_TESTS = {"<": np.less, ">": np.greater, "=": np.equal, "≤": np.less_equal}


def evaluate(text, **variables):
    """Variables are single letters, with or without a subscript: x1 is printed x₁."""
    functions = _FUNCTIONS | {name: f for name, f in variables.items() if callable(f)}
    names = "|".join(sorted(functions, key=len, reverse=True))
    pattern = rf"(?:{names})(?=\()|axis=\d|keepdims|[0-9.]+(?:×10[{_SMALL}]+)?|[{_SMALL}]+|\S[₀-₉]*"
    reader = _Reader(re.findall(pattern, text), functions, variables)
    value = reader.sum()
    assert not reader.tokens, f"could not read {reader.tokens[::-1]} in {text}"
    return value


def _plain(token):
    return unicodedata.normalize("NFKC", token).replace("−", "-")


def _beside(a, b):
    if not np.ndim(a) or not np.ndim(b):
        return a * b
    if a.ndim == 1:  # a column times a row
        assert b.shape[0] == 1
        return a[:, None] @ b
    product = a @ b
    return product[0] if b.ndim == 1 and len(a) == 1 else product


class _Reader:
    def __init__(self, tokens, functions, variables):
        self.tokens, self.functions, self.variables = tokens[::-1], functions, variables
        self.in_bars = False

    def peek(self):
        return self.tokens[-1] if self.tokens else ")"

    def take(self, *signs):
        return self.tokens.pop() if self.tokens and self.tokens[-1] in signs else None

    def sum(self):
        value = -self.quotient() if self.take("−") else self.quotient()
        while sign := self.take("+", "−"):
            value = value + self.quotient() * (1 if sign == "+" else -1)
        return value

    def quotient(self):
        value = self.product()
        while sign := self.take("/", "⊙"):
            value = value / self.power() if sign == "/" else value * self.product()
        return value

    def product(self):
        value = self.power()
        while self.peek() not in [*"+−/⊙)],", *_TESTS] + ["|"] * self.in_bars:
            self.take("·")
            value = _beside(value, self.power())
        return value

    def power(self):
        if self.take("√"):
            return np.sqrt(self.atom())
        value = self.atom()
        if self.take("ᵀ"):
            return np.atleast_2d(value) if value.ndim == 1 else value.T
        if self.take("^"):
            return value ** self.atom()
        return value ** float(_plain(self.tokens.pop())) if self.peek()[0] in _SMALL else value

    def enclosed(self, closing):
        outside, self.in_bars = self.in_bars, closing == "|"
        values, settings = [self.sum()], {}
        if test := self.take(*_TESTS):
            values = [_TESTS[test](values[0], self.sum()) * 1.0]
        while self.take(","):
            if self.peek().startswith("axis="):
                settings["axis"] = int(self.tokens.pop()[-1])
            elif self.take("keepdims"):
                settings["keepdims"] = True
            else:
                values.append(self.sum())
        assert self.take(closing)
        self.in_bars = outside
        return values, settings

    def atom(self):
        token = self.tokens.pop()
        if token in self.functions and self.take("("):
            values, settings = self.enclosed(")")
            return self.functions[token](*values, **settings)
        if token in "([|":
            (value,), _ = self.enclosed({"(": ")", "[": "]", "|": "|"}[token])
            return np.abs(value) if token == "|" else value
        if _plain(token)[0].isdigit():
            return np.float64(_plain(token).replace("×10", "e"))
        return np.pi if token == "π" else np.asarray(self.variables[_plain(token)])
