"""A model has no graph until it is run. This runs one, for drawing, and leaves it as it was."""

from collections.abc import Callable
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.mode import enable_grad
from chalkgrad.autograd.node import Node, ancestors
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.generators import Bookmark
from chalkgrad.nn.module.members import nodes_in
from chalkgrad.viz.graph.snapshot import as_roots
from chalkgrad.viz.graph.units import form_of, is_trainable

STAND_IN_ROWS = 2
# A run changes a model for a moment, and another thread must not take that for its true state.
MODEL_LOCK = RLock()

_MOST_RAW_FEATURES = 16
_NEEDS_INPUT = (
    "can't tell what input this model takes; give it one, as in draw(model, x=X). Zeros will do,"
    " such as x=cg.zeros(1, 1, 28, 28) for one image, or x=cg.tensor([0]) for one token. A tuple"
    " is several inputs"
)


class Run(NamedTuple):
    inputs: tuple[Any, ...]
    outputs: list[Node]


def outputs_of(model: Any, example: Any) -> list[Node]:
    """The model's outputs for an input, or if that is None, for zeros that fit its first layer."""
    return run_model(model, example).outputs


def run_model(model: Any, example: Any) -> Run:
    """The same, together with the inputs. A tuple of tensors or arrays is several inputs."""
    if example is not None:
        is_several = isinstance(example, tuple) and any(map(_is_array, example))
        return _run(model, example if is_several else (example,))
    sizes = (getattr(module, "in_features", None) for module in model.modules())
    if (size := next(filter(None, sizes), None)) is None:
        raise ValueError(_NEEDS_INPUT)
    if run := _on_zeros(model, size):
        layers = (node for node in ancestors(*run.outputs) if form_of(node) == "affine")
        if any(node.inputs[0].op is None for node in layers):
            return run
    # After a feature map, the layer's size is not the input's. The narrowest that fits is.
    for width in range(1, min(size, _MOST_RAW_FEATURES) + 1):
        if found := _on_zeros(model, width):
            if width == 1 and _on_zeros(model, 2):  # Any width fits.
                break
            return found
    raise ValueError(_NEEDS_INPUT)


def _on_zeros(model: Any, width: int) -> Run | None:
    """The run on an input of this width, or None if the model can't take it."""
    try:
        with np.errstate(all="ignore"):
            return _run(model, (Tensor(np.zeros((STAND_IN_ROWS, width))),))
    except (ValueError, IndexError, TypeError):
        return None


def _is_array(x: Any) -> bool:
    return isinstance(x, Tensor | np.ndarray)


def _mapped(change: Callable[[Any], Any], x: Any) -> Any:
    if type(x) in (tuple, list):
        return type(x)(_mapped(change, each) for each in x)
    return {key: _mapped(change, each) for key, each in x.items()} if type(x) is dict else change(x)


class _Copies:
    """A model may write to its input, as ``ReLU(inplace=True)`` does, so it runs on copies."""

    def __init__(self) -> None:
        self._copies: dict[Tensor, Tensor] = {}
        self._serials: dict[Tensor, int] = {}

    def of(self, inputs: tuple[Any, ...]) -> Any:
        return _mapped(self._copy, inputs)

    def _copy(self, x: Any) -> Any:
        if isinstance(x, np.ndarray):
            return x.copy()
        if not isinstance(x, Tensor) or is_trainable(x):  # The engine guards a trainable leaf.
            return x
        if x not in self._copies:
            copy = x.clone() if x.requires_grad else Tensor(np.array(x.value), dtype=x.dtype)
            copy.label = x.label
            self._copies[x], self._serials[x] = copy, copy.serial
        return self._copies[x]

    def given_back(self, roots: list[Node]) -> list[Node]:
        """Where a copy was only read, the user's tensor takes its place in the graph."""
        for x, copy in list(self._copies.items()):
            if copy.serial == self._serials[x]:
                copy._hand_uses_to(x)
                roots = [x if root is copy else root for root in roots]
                del self._copies[x]
        return roots

    def as_they_went_in(self, inputs: tuple[Any, ...], roots: list[Node]) -> Any:
        """After a write, a copy is the op's result, and its old self has its serial number."""
        if not self._copies:
            return inputs
        by_serial = {node.serial: node for node in reversed(ancestors(*roots))}
        old = {id(x): by_serial.get(self._serials[x], x) for x in self._copies}
        return _mapped(lambda x: old.get(id(x), x), inputs)


def _run(model: Any, inputs: tuple[Any, ...]) -> Run:
    with MODEL_LOCK:
        # In evaluation mode, dropout doesn't show as a mask and no running statistic moves.
        modes = [(module, module.training) for module in model.modules()]
        bookmark = Bookmark()  # A variational autoencoder draws numbers even so.
        attributes = [(module, dict(vars(module))) for module in model.modules()]
        copies = _Copies()
        try:
            model.eval()
            with enable_grad():
                outputs = model(*copies.of(inputs))
            # A model may also return None, or keep its results in a dict.
            roots = copies.given_back(as_roots(nodes_in(outputs) or outputs))
            return Run(copies.as_they_went_in(inputs, roots), roots)
        finally:
            bookmark.rewind()
            for module, before in attributes:  # such as a state that goes from batch to batch
                for name, old in before.items():
                    new = vars(module).get(name)
                    if new is not old and not all(map(is_trainable, nodes_in(new))):
                        vars(module)[name] = old
            for module, training in modes:
                module.training = training
