"""Hypothesis strategies for one op on random shapes, with 0-d and empty arrays among them.

A case is an expression and the arrays `a`, `b` and `c` for it. With `lib` for the library, it
reads the same in chalkgrad, NumPy and PyTorch.
"""

from dataclasses import dataclass

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import chalkgrad as cg

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
SIDES = {"min_dims": 0, "max_dims": 3, "min_side": 0, "max_side": 3}
NOT_EMPTY = {**SIDES, "min_dims": 1, "min_side": 1}


@dataclass
class Case:
    expression: str
    shapes: list
    key: object = None

    def __call__(self, *inputs, lib=cg):
        names = dict(zip("abc", inputs, strict=False))
        return eval(self.expression, {"lib": lib, "key": self.key, **names})

    def point(self, seed=0):
        """Positive, and with no ties."""
        rng = np.random.default_rng(seed)
        return [np.array(rng.uniform(0.5, 1.5, shape)) for shape in self.shapes]


@st.composite
def broadcasts(draw):
    shapes = draw(arrays.mutually_broadcastable_shapes(num_shapes=3, **SIDES)).input_shapes
    forms = ["a + b - c", "a * b / c", "a ** b * c", "lib.where(a > 1, b, c) * a"]
    forms += ["lib.maximum(a, b) * lib.minimum(b, c)", "lib.clip(a, b - 0.5, c + 0.5)"]
    return Case(draw(st.sampled_from(forms)), list(shapes))


@st.composite
def products(draw):
    fitting = arrays.mutually_broadcastable_shapes(
        signature=np.matmul.signature, **{**SIDES, "max_dims": 2}
    )
    return Case("a @ b", list(draw(fitting).input_shapes))


@st.composite
def reductions(draw):
    name = draw(st.sampled_from(["sum", "prod", "cumsum", "mean", "amax", "amin", "var", "std"]))
    sides = {**SIDES, "min_dims": 1} if name in ("sum", "prod", "cumsum") else NOT_EMPTY
    shape = draw(arrays.array_shapes(**sides))
    axis = draw(st.integers(-len(shape), len(shape) - 1))
    if name == "cumsum":
        return Case(f"lib.cumsum(a, axis={axis})", [shape])
    if name != "prod":  # PyTorch multiplies along one axis only.
        axis = draw(st.just(axis) | arrays.valid_tuple_axes(len(shape), min_size=1))
    more = ", correction=0" if name in ("var", "std") else ""
    return Case(f"lib.{name}(a, axis={axis}, keepdims={draw(st.booleans())}{more})", [shape])


@st.composite
def rearrangements(draw):
    shape = draw(arrays.array_shapes(**{**SIDES, "min_dims": 1}))
    i, j = (draw(st.integers(-len(shape), len(shape) - 1)) for _ in range(2))
    forms = [f"lib.stack([a, b, a], {i})", f"a.reshape({shape[::-1]})", "a.squeeze()", "a.ravel()"]
    forms += [f"lib.broadcast_to(a, {(2, *shape)})", f"lib.stack([a, b], {j}).mT"]
    return Case(draw(st.sampled_from(forms)), [shape, shape])


@st.composite
def indexings(draw):
    shape = draw(arrays.array_shapes(**NOT_EMPTY))
    picks = arrays.array_shapes(min_dims=1, max_dims=2, min_side=0, max_side=3)
    fancy = arrays.integer_array_indices(shape, result_shape=picks)
    key = draw(
        arrays.basic_indices(shape, allow_newaxis=True)
        | fancy
        | fancy.map(lambda key: (Ellipsis, key[-1]))
        | fancy.map(lambda key: (key[0], slice(None), key[2]) if len(key) == 3 else key[0])
        | arrays.arrays(bool, shape)
        | arrays.arrays(bool, shape[:1])
    )
    return Case("a[key] * a[key] + a.sum()", [shape], key)


KINDS = [broadcasts, products, reductions, rearrangements, indexings]
