"""Setting formulas from glyphs that were typeset beforehand, and so without matplotlib.

The formula printer still decides every bracket and dot. Here it writes XML, which is then laid out
as boxes. Lengths are in ems, from the start of the baseline, and y points down.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring

from chalkgrad.viz.formula import tree
from chalkgrad.viz.formula.printers import Latex, Printed
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.formula.tree import Binding, Tree
from chalkgrad.viz.stepper.step import Explanation

Metrics = tuple[float, float, float]  # a glyph's width, ascent and descent
Mark = tuple[str, float, float, float, float]  # a glyph's markup, its place, and its scale in x, y

MINUS = "${-}$"
# These marks are not letters. Each is drawn in a square of one em that stands on the baseline.
RULE, RADICAL, FIELD = "\0rule", "\0radical", "\0field"

_AXIS, _SPACE, _THICKNESS, _CLEARANCE = 0.25, 0.24, 0.045, 0.13
_SCRIPT, _RAISED, _LOWERED = 0.7, 0.42, 0.2
_ASCENT, _DESCENT, _PADDING = 0.82, 0.3, 0.08  # of a field
_RADICAL_WIDTH = 0.65


@dataclass(eq=False, slots=True)
class _ChangingNumber(tree.Number):
    """A number that follows the sliders."""


@dataclass(eq=False, slots=True)
class _ChangingSymbol(tree.Symbol):
    """The same, while it is nan or ±∞."""


_CHANGING = _ChangingNumber, _ChangingSymbol


def in_a_field(number: Term) -> Term:
    """The number, to be set in a field of fixed width. It prints as before."""
    old = number.tree
    if isinstance(old, tree.Number):
        return Term.of(_ChangingNumber(old.digits, old.exponent))
    return Term.of(_ChangingSymbol(number.text, number.latex, number.binding))


def _glyph(latex: str) -> str:
    # Braces keep mathtext from spacing a sign. Hex keeps any label from upsetting the XML.
    return f'<glyph markup="{f"${{{latex}}}$".encode().hex()}"/>'


class _Xml(Latex):
    def __init__(self) -> None:
        self.name = "xml"
        signs = {"+": "+", "−": "-", "·": r"\cdot", "⊙": r"\odot"}
        self.signs = {"+": "", "−": "", "·": "", "⊙": "", "space": " ", "": ""}
        self.signs |= {key: f" {_glyph(signs[key])} " for key in self.signs if key in signs}
        self.signs["tight dot"] = self.signs["·"]

    def _print(self, formula: Tree) -> Printed:
        return self._fielded(formula, super()._print(formula))

    # The brackets that a negative number needs go inside its field, so that they move nothing.
    def within(self, operand: Tree, binding: Binding) -> Printed:
        return self._fielded(operand, super().within(operand, binding))

    def after_sign(self, operand: Tree, binding: Binding) -> Printed:
        return self._fielded(operand, super().after_sign(operand, binding))

    def _fielded(self, formula: Tree, printed: Printed) -> Printed:
        if not isinstance(formula, _CHANGING):
            return printed
        bare = printed.string.replace("<field>", "").replace("</field>", "")
        return printed._replace(string=f"<field>{bare}</field>")

    def in_a_row(self, left: str, sign: str, right: str) -> str:
        return left + sign + right

    def bracketed(self, opening: str, inside: Printed, closing: str) -> str:
        if not inside.is_tall:
            return opening + inside.string + closing
        return f"<tall>{_rows(opening, inside.string, closing)}</tall>"

    def spelling(self, symbol: tree.Symbol) -> str:
        return _glyph(symbol.latex)

    def digits(self, number: tree.Number) -> str:
        digits = number.digits.replace("-", _glyph("-"))
        if number.exponent is None:
            return digits
        power = f"<sup>{_rows('10', str(number.exponent).replace('-', _glyph('-')))}</sup>"
        return power if digits == "1" else digits + _glyph(r"\times") + power

    def _stacked(self, top: str, bottom: str) -> Printed:
        return Printed(f"<frac>{_rows(top, bottom)}</frac>", Binding.QUOTIENT, is_tall=True)

    def derivative(self, top: Printed, bottom: Printed) -> Printed:
        partial = _glyph(r"\partial")
        return self._stacked(partial + top.string, partial + bottom.string)

    def power(self, base: Tree, exponent: Tree) -> Printed:
        printed = self.within(base, Binding.ATOM)
        string = f"<sup>{_rows(printed.string, self(exponent).string)}</sup>"
        return printed._replace(string=string, binding=Binding.POWER)

    def root(self, radicand: Tree) -> Printed:
        return super().root(radicand)._replace(string=f"<sqrt>{self(radicand).string}</sqrt>")

    def subscript(self, base: Tree, index: Tree) -> Printed:
        printed = self.within(base, Binding.ATOM)
        string = f"<sub>{_rows(printed.string, self(index).string)}</sub>"
        return printed._replace(string=string, binding=Binding.ATOM)


def _rows(*parts: str) -> str:
    return "".join(f"<row>{part}</row>" for part in parts)


_XML = _Xml()


class Box(NamedTuple):
    width: float = 0.0
    ascent: float = 0.0
    descent: float = 0.0
    marks: tuple[Mark, ...] = ()

    def moved(self, x: float, y: float = 0.0, scale: float = 1.0) -> "Box":
        """Scaled, and then shifted. Its width is now where it ends."""
        marks = tuple(
            (key, x + scale * left, y + scale * base, scale * sx, scale * sy)
            for key, left, base, sx, sy in self.marks
        )
        return Box(x + scale * self.width, scale * self.ascent - y, scale * self.descent + y, marks)


def _overlay(*boxes: Box) -> Box:
    widths, ascents, descents, marks = zip(Box(), *boxes, strict=True)
    return Box(max(widths), max(ascents), max(descents), sum(marks, ()))


def _in_a_row(boxes: Iterable[Box]) -> Box:
    placed = [Box()]
    for box in boxes:
        placed.append(box.moved(placed[-1].width))
    return _overlay(*placed)


def _stretched(key: str, x: float, width: float, ascent: float, descent: float) -> Box:
    return Box(x + width, ascent, descent, ((key, x, descent, width, ascent + descent),))


class Typesetter:
    """``metrics`` measures a glyph by its markup, or raises a KeyError if there is none."""

    def __init__(self, metrics: Callable[[str], Metrics], digits: int) -> None:
        self._metrics = metrics
        self._field = self._set(f"({_glyph('-')}0.{'0' * digits})").width

    def term(self, term: Term) -> Box:
        return self._set(_XML(term.tree).string)

    def caption(self, said: Explanation) -> dict[str, Box]:
        """The parts of a step's caption, as the stepper words them."""
        parts = {
            "equation": _XML(said.equation.tree).string,
            "now": f"now  {_XML(said.now.tree).string}" if said.now else "",
            "reason": said.reason(lambda term: " " + _XML(term.tree).string).replace(", ", ",  "),
        }
        return {name: self._set(xml) for name, xml in parts.items() if xml}

    def _set(self, xml: str) -> Box:
        return self._box(fromstring(_rows(xml)))

    def _glyph(self, markup: str) -> Box:
        if markup == " ":
            return Box(_SPACE)
        return Box(*self._metrics(markup), ((markup, 0, 0, 1, 1),))

    def _row(self, element: Element) -> Box:
        boxes = list(map(self._glyph, element.text or ""))
        for child in element:
            boxes += [self._box(child), *map(self._glyph, child.tail or "")]
        return _in_a_row(boxes)

    def _box(self, element: Element) -> Box:
        match element.tag:
            case "glyph":
                return self._glyph(bytes.fromhex(element.attrib["markup"]).decode())
            case "field":
                return _field(self._row(element), self._field)
            case "frac":
                return _fraction(*map(self._row, element))
            case "sup":
                base, script = map(self._row, element)
                if [x.tag for x in element[0]] == ["field"]:  # It stays next to its exponent.
                    base = _field(self._row(element[0][0]), self._field, before=1.0)
                up = max(_RAISED, base.ascent - 0.4, _SCRIPT * script.descent + 0.2)
                return _overlay(base, script.moved(base.width, -up, _SCRIPT))
            case "sub":
                base, script = map(self._row, element)
                return _overlay(base, script.moved(base.width, base.descent + _LOWERED, _SCRIPT))
            case "sqrt":
                return _root(self._row(element))
            case "tall":
                opening, inside, closing = map(self._row, element)
                return _in_a_row([_as_tall(opening, inside), inside, _as_tall(closing, inside)])
        return self._row(element)


def _field(number: Box, width: float, before: float = 0.5) -> Box:
    """A number that is too long shrinks, and so the field never changes its size.

    ``before`` is the share of the spare room that goes on its left.
    """
    scale = min(1.0, width / number.width)
    inside = number.moved(_PADDING + before * (width - scale * number.width), 0, scale)
    field = _stretched(FIELD, 0, width + 2 * _PADDING, _ASCENT, _DESCENT)
    return field._replace(marks=field.marks + inside.marks)


def _fraction(top: Box, bottom: Box) -> Box:
    width = max(top.width, bottom.width) + 2 * _PADDING
    return _overlay(
        top.moved((width - top.width) / 2, -_AXIS - _CLEARANCE - max(top.descent, 0.1)),
        _stretched(RULE, 0, width, _AXIS + _THICKNESS / 2, _THICKNESS / 2 - _AXIS),
        bottom.moved((width - bottom.width) / 2, _CLEARANCE - _AXIS + max(bottom.ascent, 0.72)),
    )


def _root(inside: Box) -> Box:
    top = max(inside.ascent, 0.6) + _CLEARANCE
    return _overlay(
        _stretched(RADICAL, 0, _RADICAL_WIDTH, top, inside.descent + 0.1),
        _stretched(RULE, _RADICAL_WIDTH - 0.02, inside.width + _CLEARANCE, top, _THICKNESS - top),
        inside.moved(_RADICAL_WIDTH + _THICKNESS),
    )


def _as_tall(bracket: Box, inside: Box) -> Box:
    tall = (inside.ascent + inside.descent) / (bracket.ascent + bracket.descent)
    wide, down = min(tall, 1.4), inside.descent - tall * bracket.descent
    marks = tuple((key, wide * x, down, wide, tall) for key, x, *_ in bracket.marks)
    return Box(wide * bracket.width, inside.ascent, inside.descent, marks)
