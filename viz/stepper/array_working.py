"""An op on arrays, worked out: with the shapes of its operands, and with their entries."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from chalkgrad.autograd.node import Array, Node, Operand
from chalkgrad.autograd.notation import function
from chalkgrad.autograd.ops import exponentials, matrices, shapes
from chalkgrad.autograd.ops.chain import chain_product
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.small_arrays import WRITTEN_OUT, as_matrix, fits, is_small
from chalkgrad.viz.formula.terms import Term, number
from chalkgrad.viz.graph.names import Names

Piece: TypeAlias = "Term | Array"  # a sign, or an operand

EQUALS, PLUS = Term(" = ", "="), Term(" + ", "+")
_COMMA = Term(", ", r",\ ")
_OPEN, _CLOSE = Term("(", "("), Term(")", ")")
_NOW = Term("     now ", r"\qquad\mathrm{now}\ ")
_MOST_OPERANDS = 4
_WIDEST, _WIDEST_EQUATION = 70, 90  # characters


def pieces_of(result: Operand, names: Names, as_written: bool = False) -> list[Piece]:
    """The last op that made ``result``, as its operands with signs between them.

    An op that only moves entries about gives none. A rule's result is put as its formula is,
    unless it is wanted ``as_written``.
    """
    if not isinstance(result, Node) or result.op is None:
        return []
    op, form = result.op, result.op.notation.form
    operands = [np.asarray(x) for x in result.operands]
    first, last = operands[0], operands[-1]
    if op is shapes.cast and np.result_type(result.value).kind == "f" and not as_written:
        return pieces_of(result.inputs[0], names)
    if form == "affine":
        weight = operands[1]
        product: list[Piece] = [weight, first] if first.ndim == 1 else [first, weight.T]
        return [*product, PLUS, last] if operands[2:] else product
    if form == "juxtapose":
        if first.ndim == 1 and last.ndim == 2 and not as_written:
            return [last.T, first]
        return [first[None] if first.ndim == 1 else first, last]
    if op is matrices.outer_product and first.ndim == 1:
        return [first[:, None], last[None]]
    sign = notation.sign_of(op.name, op.notation, names.symbols)
    if form in ("sum", "product", "fraction", "compare"):
        if form == "product":
            sign = notation.product_sign(result, names.symbols) or sign
        if op is chain_product and _has_gradient_second(result):
            first, last = last, first
        return [first, Term(f" {sign.text} ", sign.latex), last]
    is_indexed = "key" in result.params
    if op.write_back or is_indexed or form == "weighted_sum" or len(operands) > _MOST_OPERANDS:
        return []
    if form not in ("call", "operator") or op is exponentials.sqrt:  # These can't hold a matrix.
        sign = notation.sign_of(op.name, function(op.name), {})
    arguments: list[Piece] = [*operands, *notation.arguments_of(result, [])[1]]
    if form == "power" and not last.ndim:
        arguments[1] = number(last, names.digits)
    return [notation.in_a_row(sign, _OPEN), *_with_commas(arguments), _CLOSE]


def _with_commas(pieces: Sequence[Piece]) -> list[Piece]:
    return [each for piece in pieces for each in (_COMMA, piece)][1:]


def _has_gradient_second(product: Node) -> bool:
    """Whether the second factor is the incoming gradient, which formulas put first."""
    first, second = product.inputs
    return isinstance(second, Node) and second.op is None and getattr(first, "op", None) is not None


def _shape(array: Any) -> Term:
    sizes = [str(size) for size in np.shape(array)]
    if not sizes:
        return Term("scalar", r"\mathrm{scalar}")
    return Term("×".join(sizes), r"{\times}".join(sizes))


def _operand_shape(array: Array) -> Term:
    return _shape(array).enclosed("(", ")") if array.ndim else _shape(array)


def with_shapes(pieces: Sequence[Piece], result: Any) -> Term | None:
    """(2×100)(100×8) → 2×8. None if there is no shape to speak of."""
    if not pieces and not np.ndim(result):
        return None
    if pieces and isinstance(pieces[0], Term):  # In f(2), the 2 would not look like a shape.
        arrays = [piece for piece in pieces if not isinstance(piece, Term) and piece.ndim]
        pieces = _with_commas(arrays)
    terms = [piece if isinstance(piece, Term) else _operand_shape(piece) for piece in pieces]
    terms += [
        Term(" → ", r"\to") if pieces else Term("shape ", r"\mathrm{shape}\ "),
        _shape(result),
    ]
    return notation.in_a_row(*terms)


def with_entries(pieces: Sequence[Piece], result: Any, before: Any = None) -> list[Piece]:
    """The equation in numbers, or as much of it as has few entries.

    With ``before``, it goes on to add the result to that.
    """
    result = np.asarray(result)
    if not fits(result.shape, WRITTEN_OUT):
        return []
    arrays = [piece for piece in pieces if not isinstance(piece, Term)]
    row: list[Piece] = []
    if arrays and all(fits(array.shape, WRITTEN_OUT) for array in arrays):
        row = [*pieces, EQUALS]
    row.append(result)
    if before is not None:
        before = np.asarray(before)
        with np.errstate(all="ignore"):
            row += [_NOW, before, PLUS, result, EQUALS]
            row.append(np.asarray(before + result))
    # A vector stands upright, unless it is applied to each row of a matrix.
    as_rows = result.ndim >= 2
    return [
        piece if as_rows or isinstance(piece, Term) or piece.ndim != 1 else piece[:, None]
        for piece in row
    ]


def as_lines(row: Sequence[Piece], digits: int) -> list[str]:
    """Signs and matrices side by side, in text."""
    blocks = [[p.text] if isinstance(p, Term) else block(p, digits) for p in row]
    height = max(map(len, blocks), default=0)
    columns = []
    for lines in blocks:
        above, blank = (height - len(lines)) // 2, " " * len(lines[0])
        columns.append([blank] * above + lines + [blank] * (height - above - len(lines)))
    lines = ["".join(line).rstrip() for line in zip(*columns, strict=True)]
    worked_out, added = split_at_now(row)
    if max(map(len, lines), default=0) <= _WIDEST:
        return lines
    if added:
        return as_lines(worked_out, digits) + as_lines(added, digits)
    if len(row) > 2 and row[-2] is EQUALS and max(map(len, lines)) > _WIDEST_EQUATION:
        return as_lines(row[:-2], digits) + as_lines(row[-2:], digits)
    return lines


def split_at_now(row: Sequence[Piece]) -> tuple[Sequence[Piece], Sequence[Piece]]:
    """How a contribution is worked out, and then how it is added, if it is."""
    for i, piece in enumerate(row):
        if piece is _NOW:
            return row[:i], [Term("now ", r"\mathrm{now}\ "), *row[i + 1 :]]
    return row, []


def block(array: Array, digits: int) -> list[str]:
    """The lines of a matrix, in tall brackets."""
    if not array.ndim:
        return [number(array, digits).text]
    cells = [[number(x, digits).text for x in row] for row in as_matrix(array)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    rows = ["  ".join(map(str.rjust, row, widths)) for row in cells]
    sides = ["[]"] if len(rows) == 1 else ["⎡⎤", *["⎢⎥"] * (len(rows) - 2), "⎣⎦"]
    return [side[0] + row + side[1] for row, side in zip(rows, sides, strict=True)]


def in_one_line(data: Any, digits: int) -> Term:
    """A number, a small array as [1, 2; 3, 4], or else the shape."""
    array = np.asarray(data)
    if not array.ndim:
        return number(array, digits)
    if not is_small(array.shape):
        return _operand_shape(array)
    cells = [[number(x, digits) for x in row] for row in np.atleast_2d(array)]
    text = "; ".join(", ".join(cell.text for cell in row) for row in cells)
    latex = r" \\ ".join(" & ".join(cell.latex for cell in row) for row in cells)
    return Term(f"[{text}]", rf"\begin{{bmatrix}} {latex} \end{{bmatrix}}")
