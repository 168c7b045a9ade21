"""PyTorch's way to add an op: a class with `forward` and `backward`. Each use is one op."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np

from chalkgrad.autograd.arrays import are_equal
from chalkgrad.autograd.mode import active_tracer, enable_grad, no_grad, run_traced
from chalkgrad.autograd.node import Array, Node, Operand
from chalkgrad.autograd.ops.structural import Structural
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor


class Context:
    """The `ctx` in which `forward` leaves things for `backward`. It takes any attribute."""

    def __init__(self, needs_input_grad: tuple[bool, ...]) -> None:
        self.needs_input_grad = needs_input_grad
        self.saved_tensors: tuple[Any, ...] = ()
        self._constants: tuple[Tensor, ...] = ()

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keep these tensors, for `backward` to find in `saved_tensors`."""
        self.saved_tensors = tensors

    def mark_non_differentiable(self, *outputs: Tensor) -> None:
        """Let no gradient flow back from these outputs."""
        self._constants = outputs

    def mark_dirty(self, *tensors: Tensor) -> NoReturn:
        """Raise an error, since `forward` gets copies of its inputs."""
        raise RuntimeError("a Function can't change its inputs in chalkgrad; return a new tensor")


class Function:
    """An op of your own: define the static methods `forward` and `backward`, and call `apply`.

    >>> class Cube(cg.autograd.Function):
    ...     @staticmethod
    ...     def forward(ctx, x):
    ...         ctx.save_for_backward(x)
    ...         return x**3
    ...     @staticmethod
    ...     def backward(ctx, g):
    ...         (x,) = ctx.saved_tensors
    ...         return 3 * x**2 * g
    >>> cg.grad(Cube.apply)(2.0)
    12.0
    """

    @staticmethod
    def forward(*args: Any) -> Any:
        """Compute the outputs from `ctx` and the inputs. With `setup_context`, there is no ctx."""
        raise NotImplementedError("a Function needs a static method forward(ctx, *inputs)")

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        """Optionally, fill in `ctx` here and not in `forward`."""

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        """From a gradient for each output, give one for each input, or None."""
        raise NotImplementedError("this Function has no static method backward(ctx, *gradients)")

    def __call__(self, *args: Any) -> NoReturn:
        raise TypeError(f"a Function is used as {type(self).__name__}.apply(x), with no instance")

    @classmethod
    def apply(cls, *args: Any) -> Any:
        """Run `forward`, and record it as one op."""
        nodes = [as_tensor(x) for x in args if isinstance(x, Node)]
        use = _Use(cls, args)
        if not nodes:
            with no_grad():
                return use.call_forward(())[1]
        rules = [partial(use.rule, position) for position in range(len(nodes))]
        op = _FunctionOp(cls.__name__, use.forward, *rules, doc=cls.__doc__, built_in=False)
        op.use = use
        return use.unpack(op(*nodes))


class _FunctionOp(Structural):
    use: _Use

    def vjps(
        self, positions: Sequence[int], args: Sequence[Operand], params: Mapping[str, Any]
    ) -> Any:
        if active_tracer():
            return super().vjps(positions, args, params)
        g, *inputs, out = args  # One call of `backward` answers for every input.
        if any(isinstance(x, Node) for x in args):
            return self.use.backward_on_nodes(g, inputs, out)
        return self.use.backward(g, inputs, out)


class _Run(NamedTuple):
    """One call of `forward`."""

    ctx: Context
    numbers: list[Array]  # those of the inputs, and then those of the op's result
    inputs: list[Tensor]
    output: Any


class _Use:
    """One call of `apply`. The op's inputs are the arguments that are nodes.

    An op has one result, so several outputs are laid end to end and then taken apart. `gradcheck`
    and `compile` run the op again on other numbers, so each run has a context of its own.
    """

    def __init__(self, function: type[Function], args: Sequence[Any]) -> None:
        self.function, self.name = function, function.__name__
        self.places = [i for i, x in enumerate(args) if isinstance(x, Node)]
        self.needs_grad = tuple(isinstance(x, Node) and x.requires_grad for x in args)
        self.constants = [None if isinstance(x, Node) else x for x in args]
        self.runs: list[_Run] = []  # the first and the latest

    def call_forward(self, inputs: Sequence[Tensor]) -> tuple[Context, Any]:
        ctx, args = Context(self.needs_grad), list(self.constants)
        for place, x in zip(self.places, inputs, strict=True):
            args[place] = x
        if self.function.setup_context is Function.setup_context:
            return ctx, self.function.forward(ctx, *args)
        output = self.function.forward(*args)
        self.function.setup_context(ctx, tuple(args), output)
        return ctx, output

    def forward(self, *operands: Any) -> Array:
        inputs = [Tensor(x) for x in operands]
        numbers = [x._save() for x in inputs]
        with no_grad():
            ctx, output = run_traced(None, partial(self.call_forward, inputs))
        parts = [x._numbers for x in _tensors_in(output)]
        if not parts:
            raise TypeError(f"{self.name}.forward must return a tensor, not {output!r:.40}")
        if len(parts) == 1:
            out: Array = parts[0].copy()
        else:
            out = np.concatenate(parts, axis=None)
        self.runs[1:] = [_Run(ctx, [*numbers, out], inputs, output)]
        return out

    def split(self, out: Tensor) -> list[Tensor]:
        """The op's result, or its gradient, as one tensor for each output."""
        likes = _tensors_in(self.runs[0].output)
        if len(likes) == 1:
            return [out]
        parts, stop = [], 0
        for like in likes:
            start, stop = stop, stop + like.numel()
            parts.append(out[start:stop].reshape(like.shape).to(like.dtype))
        return parts

    def unpack(self, out: Tensor) -> Any:
        ctx, _, _, output = self.runs[0]
        pairs = zip(self.split(out), _tensors_in(output), strict=True)
        parts = (x.detach() if id(like) in map(id, ctx._constants) else x for x, like in pairs)
        outputs = tuple(next(parts) if isinstance(x, Tensor) else x for x in _as_tuple(output))
        return outputs if isinstance(output, tuple) else outputs[0]

    def run_for(self, *numbers: Any) -> _Run:
        """The run that took these inputs to this result."""
        for run in self.runs:
            if all(map(are_equal, run.numbers, numbers)):
                return run
        if not are_equal(self.forward(*numbers[:-1]), numbers[-1]):
            raise RuntimeError(
                f"{self.name}.forward had to be run again, and gave another result. Draw its"
                " random numbers outside it, and pass them as an input"
            )
        return self.runs[-1]

    def call_backward(self, ctx: Context, g: Tensor, inputs: Sequence[Operand]) -> list[Any]:
        """A Tensor for each of the op's inputs."""
        parts = iter(self.split(g))
        outputs = _as_tuple(self.runs[0].output)
        given = [next(parts) if isinstance(x, Tensor) else None for x in outputs]
        found = _as_tuple(self.function.backward(ctx, *given))
        count = len(self.constants)
        if len(found) < count or any(x is not None for x in found[count:]):
            raise ValueError(
                f"{self.name}.backward gave {len(found)} gradient(s) for {count} input(s). Return"
                " one for each argument of apply, with None for those that need none"
            )
        gradients = []
        for place, x in zip(self.places, inputs, strict=True):
            gradient = as_tensor(np.zeros(x.shape) if found[place] is None else found[place])
            sizes = zip(x.shape[::-1], gradient.shape[::-1], strict=False)
            if gradient.ndim < x.ndim or any(size not in (1, other) for size, other in sizes):
                raise ValueError(
                    f"{self.name}.backward gave shape {gradient.shape} for input {place}, which"
                    f" has shape {x.shape}"
                )
            gradients.append(gradient)
        return gradients

    def backward(self, g: Array, inputs: Sequence[Any], out: Array) -> list[Array]:
        ctx = _with_tensors(self.run_for(*inputs, out).ctx, {})
        with no_grad():
            found = self.call_backward(ctx, Tensor(g), inputs)
        return [x._save() for x in found]

    def backward_on_nodes(self, g: Operand, inputs: Sequence[Operand], out: Tensor) -> list[Any]:
        """Record `backward`, with each saved tensor as the function of the inputs that it is."""
        inputs, g = [as_tensor(x) for x in inputs], as_tensor(g)
        run = self.run_for(*[x._numbers for x in (*inputs, out)])
        ctx, given, output = run.ctx, run.inputs, run.output
        known = set(map(id, (*given, *_tensors_in(output))))
        if any(x.dtype.kind == "f" and id(x) not in known for x in _kept_tensors(ctx)):
            # Something else was saved. Recording `forward` shows how it depends on the inputs.
            clones = [x.clone() for x in inputs]
            again, result = self.call_forward(clones)
            pairs = zip(_tensors_in(result), _tensors_in(output), strict=True)
            if all(are_equal(a._numbers, b._numbers) for a, b in pairs):
                ctx, given, output = again, clones, result
        nodes = dict(zip(map(id, _tensors_in(output)), self.split(out), strict=True))
        nodes |= zip(map(id, given), inputs, strict=True)
        found = self.call_backward(_with_tensors(ctx, nodes), g.clone(), inputs)

        # A gradient that is not 0 depends on g. If the graph doesn't show that, it has been cut.
        probed = found
        if not g.requires_grad and not any(x.requires_grad for x in found):
            with enable_grad():
                probe = Tensor(g._numbers, requires_grad=True).clone()
                probed = self.call_backward(_with_tensors(ctx, nodes), probe, inputs)
        if any(x.requires_grad for x in probed) or not any(x._numbers.any() for x in found):
            return found
        return [self.opaque_rule(i)(g, *inputs, out) for i in range(len(inputs))]

    def rule(self, position: int, g: Operand, *args: Operand) -> Operand:
        """The gradient at one input. A compiled program calls `backward` anew in each replay."""
        if any(isinstance(x, Node) for x in (g, *args)):
            return self.opaque_rule(position)(g, *args)
        return run_traced(None, lambda: self.backward(g, args[:-1], args[-1])[position])

    def opaque_rule(self, position: int) -> Structural:
        """The rule as a single op, which has no derivative."""

        def refuse(*args: Operand) -> NoReturn:
            raise RuntimeError(
                f"{self.name}.backward can't be differentiated here. Write it with tensor ops and"
                " without NumPy or .data. Under cg.compile, use cg.structural in its place"
            )

        rules = [refuse] * (len(self.places) + 2)
        forward = partial(self.rule, position)
        return Structural(f"{self.name}_backward", forward, *rules, built_in=False)


def _as_tuple(x: Any) -> tuple[Any, ...]:
    return x if isinstance(x, tuple) else (x,)


def _tensors_in(output: Any) -> list[Tensor]:
    return [x for x in _as_tuple(output) if isinstance(x, Tensor)]


def _kept_tensors(ctx: Context) -> list[Tensor]:
    return [x for kept in vars(ctx).values() for x in _tensors_in(kept)]


def _with_tensors(ctx: Context, nodes: Mapping[int, Tensor]) -> Context:
    """A copy of ctx for one backward pass to write to, in which `nodes` replace tensors, by id."""

    def swapped(x: Any) -> Any:
        if type(x) is tuple:
            return tuple(map(swapped, x))
        return nodes.get(id(x), x).clone() if isinstance(x, Tensor) else x

    twin = copy(ctx)
    vars(twin).update({name: swapped(x) for name, x in vars(ctx).items()})
    return twin
