"""Turn recorded nodes into terms: the same graph without its numbers, and with less to compute."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import float64
from chalkgrad.autograd.compiler.recorder import Recorder, behind
from chalkgrad.autograd.node import NO_PARAMS, Call, Node, Operand, Shape, by_serial
from chalkgrad.autograd.op import OPS, Op
from chalkgrad.autograd.ops import arithmetic, shapes
from chalkgrad.autograd.ops.chain import chain_product
from chalkgrad.autograd.value import Value

_COPIES = {shapes.clone, shapes.fresh, shapes.cut, shapes.cast}
_CHEAP = {arithmetic.add, arithmetic.mul, chain_product}


@dataclass(slots=True, eq=False)
class Term:
    """A result of an op. With no op, it is a constant or an input of the program."""

    op: Op | None
    inputs: Sequence[Term]
    params: Mapping[str, Any]
    shape: Shape
    dtype: np.dtype[Any]
    is_number: bool  # a Python number in eager code, where it takes on the dtype of arrays
    constant: Any = None
    only_feeds_relu: bool = False  # a product whose own entries need never be stored


class Terms:
    """Builds terms. It computes nothing twice, and nothing whose inputs are all constants.

    results  the terms that have an op, each after its inputs
    inputs   the term for each node whose numbers a call must supply
    """

    def __init__(self, recorder: Recorder, roots: Iterable[Operand], state: Set[Node]) -> None:
        self.results: list[Term] = []
        self.inputs: dict[Node, Term] = {}
        self._of_node: dict[Node, Term] = {}  # Constant nodes have no entry.
        self._known: dict[Any, Term] = {}
        supplied = state | recorder.draws.nodes
        for node in sorted(behind(roots, recorder.sources), key=by_serial):
            if node.serial < recorder.start or node in supplied:
                self._of_node[node] = self.inputs[node] = Term(None, (), NO_PARAMS, *_kind(node))
            elif node in recorder.copies:
                source = self._of_node[recorder.copies[node]]
                params = {"dtype": _kind(node)[1]}
                self._of_node[node] = self._simplified(shapes.cast, [source], params, *_kind(node))
            elif node.op is not None:
                self._add(node, node.op, node.call)

    def __len__(self) -> int:
        return len(self.inputs) + len(self.results) + len(self._known)

    def __getitem__(self, x: Operand) -> Term:
        if isinstance(x, Node):
            return self._of_node.get(x) or self.constant(x._data)
        return self.constant(x)

    def constant(self, data: Any) -> Term:
        is_number = not isinstance(data, np.ndarray)
        if is_number:
            key: Any = repr(data)
        else:
            key = (data.shape, data.dtype, data.tobytes())
        if key not in self._known:
            data = float(data) if isinstance(data, np.floating) else data
            dtype = float64 if type(data) is float else np.result_type(data)
            self._known[key] = Term(None, (), NO_PARAMS, np.shape(data), dtype, is_number, data)
        return self._known[key]

    def _add(self, node: Node, op: Op, call: Call) -> None:
        known = self._of_node
        inputs = [known.get(x) if isinstance(x, Node) else None for x in call.inputs]
        if not any(inputs):
            return
        terms = [
            term or (self[source] if seen is None else self.constant(seen))
            for term, source, seen in zip(inputs, call.inputs, call.operands, strict=True)
        ]
        # A scalar network has too many sums and products to look for twins among them.
        if op in _CHEAP and type(node) is Value and terms[0].constant is None:
            known[node] = Term(op, terms, NO_PARAMS, (), float64, True)
            self.results.append(known[node])
        else:
            known[node] = self._simplified(op, terms, call.params, *_kind(node))

    def _simplified(
        self, op: Op, inputs: list[Term], params: Mapping[str, Any], *kind: Any
    ) -> Term:
        if op is shapes.cast and kind[2] and inputs[0].dtype.kind in "fi":
            op, params = shapes.clone, NO_PARAMS  # Value(x) is scalar work.
        if op in _COPIES and kind == _kind_of(inputs[0]):
            return inputs[0]
        # Powers are slow, and most of them are squares or the derivatives of squares.
        if op is arithmetic.pow and inputs[1].is_number and inputs[0].dtype.kind == "f":
            x, power = inputs[0], inputs[1].constant
            if power == 1:
                return x
            if power in (2, 3, 4):
                square = self._result(arithmetic.mul, [x, x], params, *kind)
                if power == 2:
                    return square
                op, inputs = arithmetic.mul, [square, x if power == 3 else square]
            elif power == -1:
                op, inputs = arithmetic.div, [self.constant(1.0), x]
            elif power == 0.5:
                op, inputs = arithmetic.sqrt, [x]
        if op in (chain_product, arithmetic.mul):
            for factor, other in (inputs, inputs[::-1]):
                if (
                    factor.constant is not None
                    and kind == _kind_of(other)
                    and np.all(factor.constant == 1)
                ):
                    return other
            if inputs[0].constant is not None and np.all(inputs[0].constant):
                op = arithmetic.mul
        return self._result(op, inputs, params, *kind)

    def _result(self, op: Op, inputs: list[Term], params: Mapping[str, Any], *kind: Any) -> Term:
        key = (op, *inputs, repr(params) if params and is_built_in(op) else id(params), kind[2])
        term = self._known.get(key)
        if term is None:
            term = self._known[key] = Term(op, inputs, params, *kind)
            self.results.append(term)
        return term


def _kind_of(term: Term) -> tuple[Shape, np.dtype[Any], bool]:
    return term.shape, term.dtype, term.is_number


def is_built_in(op: Op) -> bool:
    return OPS.get(op.name) is op


def _kind(node: Node) -> tuple[Shape, np.dtype[Any], bool]:
    data = node._data
    return (data.shape, data.dtype, False) if type(data) is np.ndarray else ((), float64, True)


def needed(results: Sequence[Term], roots: Iterable[Term]) -> list[Term]:
    """Those of the results that the roots depend on."""
    wanted = set(roots)
    for term in reversed(results):
        if term in wanted:
            wanted.update(term.inputs)
    return [term for term in results if term in wanted]
