"""Products of many axes at once. `einsum` turns its equation into matrix products."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from chalkgrad.autograd.functions.diagonals import diagonal
from chalkgrad.autograd.node import Operand, Shape
from chalkgrad.autograd.ops import reductions
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.matrices import matmul
from chalkgrad.autograd.ops.shapes import permute, reshape

_TERM = re.compile(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*")


def bmm(x: Operand, mat2: Operand) -> Operand:
    """The matrix products of two batches, pair by pair: (b, n, k) and (b, k, m) give (b, n, m).

    `@` does the same, and also broadcasts.
    """
    a, b = np.shape(x), np.shape(mat2)
    if len(a) != 3 or len(b) != 3 or a[0] != b[0]:
        raise ValueError(f"bmm takes two equally long batches of matrices, not {a} and {b}; use @")
    return matmul(x, mat2)


class _Factor(NamedTuple):
    """A tensor with a letter for each axis."""

    tensor: Operand
    letters: str


def einsum(equation: str, *operands: Operand) -> Operand:
    """Multiply tensors whose axes are named by letters, and sum over the letters not in the result.

    "ij,jk->ik" is a matrix product, "ii->i" a diagonal, and "..." stands for any other axes. With
    no "->", the result has the letters that appear once, in alphabetical order.

    >>> cg.einsum("bi,bi->b", cg.ones(2, 3), cg.ones(2, 3)).tolist()
    [3.0, 3.0]
    """
    if not isinstance(equation, str):
        raise TypeError('einsum takes its equation first, as text such as "ij,jk->ik"')
    if len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    tensors = list(map(as_operand, operands))
    terms, result, sizes = _parse_equation(equation, tuple([x.shape for x in tensors]))
    factors = [_as_factor(x, letters, sizes) for x, letters in zip(tensors, terms, strict=True)]
    while len(factors) > 1:
        i, j = _cheapest_pair(factors, result, sizes) if len(factors) > 2 else (0, 1)
        b, a = factors.pop(j), factors.pop(i)
        needed = result + "".join([factor.letters for factor in factors])
        factors.insert(i, _product(a, b, needed, sizes))
    return _arranged(_summed(factors[0], result), result, sizes)


@lru_cache(maxsize=256)
def _parse_equation(
    equation: str, shapes: tuple[Shape, ...]
) -> tuple[list[str], str, dict[str, int]]:
    """The letters of each operand and of the result, and the length that each letter stands for."""
    left, arrow, result = equation.replace(" ", "").partition("->")
    written = left.split(",")
    if not all(map(_TERM.fullmatch, [*written, result])):
        raise ValueError(f'cannot read {equation!r}: write it as in "ij,jk->ik" or "...i,i->..."')
    if len(written) != len(shapes):
        raise ValueError(f"{equation!r} has {len(written)} operand(s), but got {len(shapes)}")

    terms, sizes = [], dict[str, int]()
    for term, shape in zip(written, shapes, strict=True):
        letters = term.replace("...", _unnamed(len(shape) - len(term) + len("...")))
        if len(letters) != len(shape):
            raise ValueError(f"{term!r} in {equation!r} doesn't name the axes of shape {shape}")
        for letter, length in zip(letters, shape, strict=True):
            known = sizes.get(letter, 1)
            may_broadcast = 1 in (known, length) and length == shape[letters.index(letter)]
            if length != known and not may_broadcast:
                name = letter if letter.isascii() else "an axis in ..."
                raise ValueError(
                    f"in {equation!r}, {name} has two lengths: the shapes are {shapes}"
                )
            sizes[letter] = known if length == 1 else length
        terms.append(letters)

    if not arrow:
        result = "..." + "".join(sorted(x for x in sizes if left.count(x) == 1))
    result = result.replace("...", _unnamed(sum(not x.isascii() for x in sizes)))
    if len(set(result) & sizes.keys()) != len(result):
        raise ValueError(f"the result of {equation!r} repeats a letter, or has one of its own")
    return terms, result, sizes


def _unnamed(count: int) -> str:
    """Greek letters for the axes in "...". They line up at the right, as broadcasting does."""
    return "".join([chr(ord("α") + i) for i in reversed(range(count))])


def _as_factor(x: Operand, letters: str, sizes: Mapping[str, int]) -> _Factor:
    """The operand with no letter twice, and without the axes that only broadcast."""
    for letter in dict.fromkeys(letters):
        while (i := letters.index(letter)) != (j := letters.rindex(letter)):
            x = diagonal(x, 0, i, j)
            letters = letters[:i] + letters[i + 1 : j] + letters[j + 1 :] + letter
    kept = "".join(
        [letter for letter, n in zip(letters, x.shape, strict=True) if n == sizes[letter]]
    )
    return _Factor(_shaped(x, [sizes[letter] for letter in kept]), kept)


def _cheapest_pair(
    factors: Sequence[_Factor], result: str, sizes: Mapping[str, int]
) -> tuple[int, int]:
    """The two factors whose product takes the fewest multiplications, and then the least room."""

    def entries(letters: set[str]) -> int:
        return prod([sizes[letter] for letter in letters])

    def cost(pair: tuple[int, int]) -> tuple[int, int]:
        a, b = (set(factors[i].letters) for i in pair)
        needed = set(result).union(*[x.letters for i, x in enumerate(factors) if i not in pair])
        return entries(a | b), entries((a | b) & needed)

    return min(combinations(range(len(factors)), 2), key=cost)


def _product(a: _Factor, b: _Factor, needed: str, sizes: Mapping[str, int]) -> _Factor:
    """Group the letters so that a is (batch, rows, inner) and b is (batch, inner, columns)."""
    a, b = _summed(a, needed + b.letters), _summed(b, needed + a.letters)
    batch = "".join([x for x in a.letters if x in b.letters and x in needed])
    inner = "".join([x for x in a.letters if x not in needed])
    rows = "".join([x for x in a.letters if x not in b.letters])
    columns = "".join([x for x in b.letters if x not in a.letters])
    if not inner or (batch and not rows + columns):  # No matrix product would help here.
        letters = a.letters + columns
        return _Factor(_arranged(a, letters, sizes) * _arranged(b, letters, sizes), letters)
    left, right = [*batch, rows, inner], [*batch, inner, columns]
    if not batch:  # With no rows or no columns, that side is a vector.
        left, right = list(filter(None, left)), list(filter(None, right))
    out = matmul(_arranged(a, left, sizes), _arranged(b, right, sizes))
    letters = batch + rows + columns
    return _Factor(_shaped(out, [sizes[letter] for letter in letters]), letters)


def _summed(factor: _Factor, needed: str) -> _Factor:
    """Sum over the letters that are not needed."""
    x, letters = factor
    axes = [i for i, letter in enumerate(letters) if letter not in needed]
    kept = "".join([letter for letter in letters if letter in needed])
    return _Factor(reductions.sum(x, axes), kept) if axes else factor


def _arranged(factor: _Factor, groups: Sequence[str], sizes: Mapping[str, int]) -> Operand:
    """The tensor with one axis for each group of letters. A letter that it lacks has length 1."""
    x, letters = factor
    order = [letters.index(letter) for letter in "".join(groups) if letter in letters]
    x = x if order == sorted(order) else permute(x, order)
    return _shaped(x, [prod([sizes[i] for i in group if i in letters]) for group in groups])


def _shaped(x: Operand, shape: Sequence[int]) -> Operand:
    """A reshape that changes nothing would only clutter the graph."""
    return x if x.shape == tuple(shape) else reshape(x, shape)


def cov(x: Operand, *, correction: int = 1) -> Operand:
    """The covariance matrix of x, which has a row for each variable and a column for each example.

    The sums of products are divided by the number of examples minus `correction`.
    """
    x = as_operand(x)
    if x.ndim not in (1, 2):
        raise ValueError(f"cov takes a row of observations for each variable, not shape {x.shape}")
    centred = x - x.mean(-1)[..., None]
    return centred @ (centred.T if x.ndim == 2 else centred) / (x.shape[-1] - correction)
