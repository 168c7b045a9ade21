"""Watch a function while it is recorded, and stop it wherever numbers would leave the graph.

A number that leaves the graph becomes a constant of the program, and would go stale. The eager
classes pay nothing for these checks: their attributes are swapped only while a recording lasts,
and for other threads the replacements do just what the originals did.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import copy_context
from inspect import getattr_static
from typing import Any

import numpy as np

from chalkgrad.autograd import pullback, randomness, transforms
from chalkgrad.autograd.compiler import assumptions
from chalkgrad.autograd.compiler.patches import PatchTotals
from chalkgrad.autograd.compiler.recorder import Recorder, active
from chalkgrad.autograd.compiler.terms import is_built_in
from chalkgrad.autograd.compiler.user_ops import recordable
from chalkgrad.autograd.node import Node
from chalkgrad.autograd.numpy_protocol import array_function
from chalkgrad.autograd.op import Elementwise, Op, Structural
from chalkgrad.autograd.ops import choices
from chalkgrad.autograd.ops.joining import holds_nodes, stack
from chalkgrad.autograd.pullback import Pullback
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tracing import Trace, always_on_nodes, entries_of
from chalkgrad.autograd.value import Value


def watch(run: Callable[[], Any], recorder: Recorder) -> Any:
    """Call `run` with the replacements in place. Only one thread at a time may do so."""

    def switched_on() -> Any:
        active.set(recorder)
        always_on_nodes.set(True)
        assumptions.collected.set(recorder.assumptions)
        with np.errstate(all="ignore"):
            return run()

    def restore() -> None:
        for owner, name, original in originals:
            if original is not None:
                setattr(owner, name, original)
            elif name in vars(owner):  # It was inherited.
                delattr(owner, name)
        recorder.draws.rewind()

    replacements = [*_REPLACEMENTS, (randomness, "_generator", lambda _: recorder.draws)]
    originals = [(owner, name, vars(owner).get(name)) for owner, name, _ in replacements]
    try:
        for owner, name, replace in replacements:
            setattr(owner, name, replace(getattr_static(owner, name)))
        output = copy_context().run(switched_on)  # The switches go away with the copy.
        recorder.draws.refuse_unless_repeatable()
    finally:
        try:
            restore()
        except KeyboardInterrupt:
            restore()
            raise
    if recorder.refusal:
        raise recorder.refusal
    return output


def _refused(deed: str, way_out: str) -> Callable[[Any], property]:
    """A replacement that refuses to touch an attribute of any node that varies."""

    def replace(original: Any) -> property:
        def check(node: Node) -> None:
            recorder = active.get()
            if recorder and recorder.varies(node):
                recorder.refuse(deed, way_out)

        def get(node: Node) -> Any:
            check(node)
            return original.__get__(node, type(node))

        def set(node: Node, value: Any) -> None:
            check(node)
            original.__set__(node, value)

        return property(get, set)

    return replace


def _keep_history(forget: Callable[[Node], None]) -> Callable[[Node], None]:
    """no_grad and detach stop gradients, but a replay must still compute their results."""

    def stop_gradient(node: Node) -> None:
        recorder = active.get()
        if recorder is None or node.serial < recorder.start or node.op is None:
            return forget(node)
        node._set_call(node.call._replace(wanted=()))
        node._needs_grad = False
        recorder.cut.append(node)

    return stop_gradient


def _note_source(start: Callable[..., None]) -> Callable[..., None]:
    """Value(x) and Tensor(x) make a leaf, whose numbers a replay must take from x again."""

    def start_leaf(leaf: Node, data: Any, *args: Any, **kwargs: Any) -> None:
        recorder = active.get()
        is_list = recorder and isinstance(leaf, Tensor) and holds_nodes(data)
        if is_list and not (stacked := stack(data))._needs_grad:
            data = stacked
        if recorder and isinstance(data, Node) and recorder.varies(data):
            if isinstance(leaf, Tensor) or not data._needs_grad:  # Otherwise eager code raises.
                recorder.copies[leaf], data = data, data._data
        elif recorder and recorder.draws.made and data is recorder.draws.made[-1].result:
            recorder.draws.made[-1].node = leaf
        start(leaf, data, *args, **kwargs)

    return start_leaf


def _recorded(op: Elementwise) -> Callable[[Any], Any]:
    """Values compare to a plain bool. As a node, the answer can go into `where` instead."""

    def replace(compare: Callable[[Value, Any], Any]) -> Any:
        def method(value: Value, other: Any) -> Any:
            answer = compare(value, other)
            return op(value, other) if active.get() and type(answer) is bool else answer

        return method

    return replace


def _recorded_by_numpy(original: Callable[..., Any]) -> Callable[..., Any]:
    """The same for a comparison with one of NumPy's numbers, which reaches us as a ufunc."""

    def ufunc(value: Value, function: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        if active.get() and method == "__call__":
            return array_function(value, function, (), args, kwargs)
        return original(value, function, method, *args, **kwargs)

    return ufunc


def _note_root(start: Callable[..., None]) -> Callable[..., None]:
    def start_pullback(pullback: Pullback, root: Node, *args: Any, **kwargs: Any) -> None:
        start(pullback, root, *args, **kwargs)
        if recorder := active.get():
            recorder.differentiated.append(root)
            for node, _ in pullback.order:
                if node.op and not is_built_in(node.op) and node.serial > recorder.start:
                    node.op = recordable(node.op)

    return start_pullback


def _note_risks(record: Any) -> Any:
    """Indexing can fail, and x[mask] can change shape, which matters even to `len(x[mask])`."""

    def record_op(op: Op, args: Any, params: Any) -> Any:
        out = record(op, args, params)
        if (recorder := active.get()) and isinstance(op, Structural):
            has_indices = any(isinstance(x, Tensor) and x.dtype.kind != "f" for x in args[1:])
            if has_indices or not is_built_in(op):
                recorder.risky.append(out)
        return out

    return staticmethod(record_op)


def _silent(warn: Callable[[Node], None]) -> Callable[[Node], None]:
    """The first replay will fail its check, and the eager run after it gives the warning."""
    return lambda loss: None if active.get() else warn(loss)


def _note_arguments(start: Callable[..., None]) -> Callable[..., None]:
    def start_trace(trace: Trace, f: Any, args: Any, *rest: Any) -> None:
        if recorder := active.get():
            recorder.given[trace] = [x for x in entries_of(list(args)) if isinstance(x, Node)]
        start(trace, f, args, *rest)

    return start_trace


def _note_result(deliver: Callable[..., Any]) -> Callable[..., Any]:
    def deliver_result(trace: Trace, *args: Any) -> Any:
        result = deliver(trace, *args)
        if (recorder := active.get()) and isinstance(result, Node):
            recorder.given[result] = recorder.given[trace]
        return result

    return deliver_result


def _vector_of_stand_ins(as_vector: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """To `jacobian`, a list of plain numbers is a vector. So is a list of their stand-ins."""

    def convert(x: Any) -> Any:
        if (recorder := active.get()) and isinstance(x, list) and holds_nodes(x):
            nodes = [entry for entry in entries_of(x) if isinstance(entry, Node)]
            if all(isinstance(node, Value) and recorder.is_plain(node) for node in nodes):
                return stack(x)
        return as_vector(x)

    return convert


_reads = _refused(
    "reads or branches on a node's numbers (if, .item(), .data, float(), max(), …)",
    "A replay would keep the first call's answer. Choose with cg.where, cg.maximum or cg.clip,"
    " stop a gradient with .detach(), and return whatever you want to print or keep",
)
_gradients = _refused(
    "calls backward() or uses .grad",
    "Return the loss and give the optimizer to cg.compile(loss_fn, optimizer), or compile"
    " cg.value_and_grad(f)",
)
_writes = _refused(
    "changes a tensor in place",
    "A replay would not repeat the change. Build a new tensor with cg.where, cg.stack or cg.cat,"
    " and leave updates to the optimizer that you give to cg.compile",
)
_REPLACEMENTS: list[tuple[object, str, Callable[[Any], Any]]] = [
    *[(kind, name, _reads) for kind in (Value, Tensor) for name in ("data", "value", "item")],
    (Tensor, "tolist", _reads),
    *[(kind, name, _gradients) for kind in (Value, Tensor) for name in ("grad", "backward")],
    (Tensor, "_replace", _writes),
    (Tensor, "__setitem__", _writes),
    *[(kind, "_forget", _keep_history) for kind in (Value, Tensor)],
    *[(kind, "__init__", _note_source) for kind in (Value, Tensor)],
    (Value, "__lt__", _recorded(choices.less)),
    (Value, "__le__", _recorded(choices.less_equal)),
    (Value, "__gt__", _recorded(choices.greater)),
    (Value, "__ge__", _recorded(choices.greater_equal)),
    (Value, "__eq__", _recorded(choices.equal)),
    (Value, "__ne__", _recorded(choices.not_equal)),
    (Value, "__array_ufunc__", _recorded_by_numpy),
    (Tensor, "_record", _note_risks),
    (transforms, "warn_about_loss", _silent),
    (Pullback, "__init__", _note_root),
    (Trace, "__init__", _note_arguments),
    (Trace, "deliver", _note_result),
    (pullback, "Totals", lambda totals: lambda: PatchTotals() if active.get() else totals()),
    (transforms, "_as_vector", _vector_of_stand_ins),
]
