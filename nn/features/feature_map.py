"""Any function as a fixed feature map, which the graph holds as the one step Φ(X)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import as_array
from chalkgrad.autograd.mode import active_tracer, is_grad_enabled
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import holds_nodes
from chalkgrad.autograd.ops.joining import stack
from chalkgrad.autograd.ops.structural import Structural
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.transforms.derivatives import grad
from chalkgrad.autograd.transforms.pullback import Pullback
from chalkgrad.nn.arguments import holds_values, shape_of, tensor_or_array
from chalkgrad.nn.module import Module


class _NotFixed(Exception):
    """φ uses a node other than its input, so one step from X would hide that node."""


class FeatureMap(Module):
    """Φ(X): apply φ to each row of X. φ takes one example and returns its features.

    With batched=True, φ takes all of X at once, which is faster. `name` is the step's symbol in
    drawings. Gradients flow to X if it needs them. A φ that uses a parameter is not fixed, and is
    recorded op by op, so that the parameter gets its gradient.

    >>> Phi = cg.features.FeatureMap(lambda x: [x[0] ** 2, x[1] ** 2])
    >>> Phi([[1, 2], [3, 4]]).tolist()
    [[1.0, 4.0], [9.0, 16.0]]
    """

    def __init__(
        self, phi: Callable[[Any], Any], name: str = "Φ", *, batched: bool = False
    ) -> None:
        if not callable(phi):
            raise TypeError(
                f"make the map first and then call it, FeatureMap(phi)(X); got {phi!r:.40}"
            )
        self.phi, self.name, self.batched = phi, name, batched

    def forward(self, X: Any) -> Operand:
        if holds_values(X) and len(shape_of(X)) == 1 and not self.batched:
            return self._on_values(X)
        X = as_tensor(X)
        try:
            if X.requires_grad and is_grad_enabled():
                return self._with_gradient(X)
            return self._step(self._on_numbers, None)(X)
        except _NotFixed:
            return as_tensor(self._apply(X if X.dtype.kind == "f" else X.double()))

    def _step(self, forward: Callable[..., Any], rule: Callable[..., Any] | None) -> Structural:
        latex = r"\Phi" if self.name == "Φ" else function(self.name).latex
        notation = Notation("apply feature map", self.name, latex)
        return Structural("feature_map", forward, rule, notation=notation, built_in=False)

    def _on_values(self, example: Any) -> Operand:
        """A list of Values gives a list, recorded gate by gate for a circuit."""
        x = np.fromiter(example, object)  # so that φ can write x**2, as it can for numbers
        features = self.phi(x)
        is_several = isinstance(features, list | tuple) or np.ndim(features) > 0
        return list(features) if is_several else [features]

    def _on_numbers(self, X: Any) -> Any:
        # φ gets a copy, which it may change. Arrays are fast, and NumPy and math can take them.
        X = as_array(X, None if X.dtype.kind == "f" else float)
        try:
            features = self._apply(X.copy())
        except AttributeError:  # φ calls a Tensor's methods, such as x.relu().
            features = self._apply(Tensor(X))
        if not isinstance(features, Node):
            return features
        if features.requires_grad or active_tracer():
            raise _NotFixed
        return np.asarray(features._numbers)

    def _with_gradient(self, X: Tensor) -> Operand:
        if active_tracer():
            raise _NotFixed
        start = Tensor(X, requires_grad=True)
        features = as_tensor(self._apply(start))
        pullback = Pullback(features, [start])
        if pullback.reaches_other:
            raise _NotFixed

        def rule(g: Operand, x: Operand, out: Operand) -> Operand:
            if isinstance(x, Node):  # A higher derivative needs this one as a graph.
                return grad(lambda x: (as_tensor(self._apply(x)) * g).sum())(x)
            return pullback(g)[0]

        return self._step(lambda x: features._numbers, rule)(X)

    def _apply(self, X: Operand) -> Operand:
        """A row of features for each row of X. An X with fewer than two axes is one example."""
        if self.batched:
            features = _result(self.phi(X))
            if X.ndim > 1 and features.shape[:1] != X.shape[:1]:
                raise ValueError(
                    f"φ must return a row for each of the {len(X)} examples, but gave shape"
                    f" {features.shape}; join columns with cg.stack(columns, dim=1)"
                )
            return features[:, None] if X.ndim > 1 and features.ndim == 1 else features
        if X.ndim < 2:
            return self._one(X, "for points on a line, pass X.reshape(-1, 1)")
        if not len(X):
            raise ValueError("X has no rows, so the number of features is unknown")
        rows = [self._one(x, "to give it the whole table, pass batched=True") for x in X]
        if len(sizes := {len(row) for row in rows}) > 1:
            raise ValueError(
                f"φ must give every example as many features, but gave {sorted(sizes)}"
            )
        return stack(rows) if holds_nodes(rows) else np.array(rows)

    def _one(self, x: Operand, advice: str) -> Operand:
        try:
            features = _result(self.phi(x))
        except IndexError as error:
            error.add_note(f"φ takes one example, here of shape {x.shape}; {advice}")
            raise
        if features.ndim > 1 and sum(size > 1 for size in features.shape) > 1:
            raise ValueError(
                f"φ takes one example and returns a vector, but from shape {x.shape} it made"
                f" {features.shape}; {advice}"
            )
        return features if features.ndim == 1 else features.reshape(-1)

    def extra_repr(self) -> str:
        return getattr(self.phi, "__name__", "")


def _result(features: Any) -> Operand:
    if features is None:
        raise TypeError("φ returned None; it must return the features")
    if isinstance(features, list | tuple):
        shapes = {getattr(x, "shape", ()) for x in features}
        if shapes == {(), (1,)}:  # as in [1, x, x**2], where x is a row of one number
            features = [x[0] if getattr(x, "shape", ()) else x for x in features]
    features = as_tensor(features) if isinstance(features, Node) else tensor_or_array(features)
    return features if features.dtype.kind == "f" else features.astype(float)
