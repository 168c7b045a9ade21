"""Recurrent networks. A cell takes one step, and a layer loops the same step over a sequence.

Each step starts from two affine maps: `from_x` is W_ih x + b_ih, and `from_h` is W_hh h + b_hh.
Their columns hold the gates side by side, in PyTorch's order.
"""

import warnings
from typing import Any

from chalkgrad.autograd.functions.masks import where
from chalkgrad.autograd.node import Operand, Shape
from chalkgrad.autograd.ops.activations import relu, sigmoid, tanh
from chalkgrad.autograd.ops.joining import cat, stack
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor, zeros
from chalkgrad.nn.arguments import amount, count, one_of
from chalkgrad.nn.layers.dense import linear
from chalkgrad.nn.layers.regularization import dropout
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel, Unrolling
from chalkgrad.nn.parameter import uniform_parameter
from chalkgrad.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

State = tuple[Operand, ...]  # (h,), or an LSTM's (h, c)

_NONLINEARITIES = {"tanh": tanh, "relu": relu}
_WEIGHTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


class _Recurrent(Module):
    """What all cells and layers share. A subclass gives the equations of one step."""

    _name, _gates = "RNN", 1
    _state_names: tuple[str, ...] = ("h",)
    _adds_maps = True  # whether a step uses only the sum of the two affine maps

    def __init__(self, input_size: int, hidden_size: int, bias: bool) -> None:
        self.input_size = count("input_size", input_size)
        self.hidden_size = count("hidden_size", hidden_size)
        self.bias = bias

    def _step(self, from_x: Operand, from_h: Operand, state: State) -> State:
        raise NotImplementedError

    def _gate(self, gates: Operand, k: int) -> Operand:
        """The columns of gate number k."""
        return gates[..., k * self.hidden_size : (k + 1) * self.hidden_size]

    def _add_weights(self, suffix: str, inputs: int, dtype: Any) -> None:
        rows, bound = self._gates * self.hidden_size, self.hidden_size**-0.5
        shapes = [(rows, inputs), (rows, self.hidden_size), (rows,), (rows,)]
        for name, shape in zip(_WEIGHTS, shapes, strict=True):
            weight = None
            if self.bias or name.startswith("weight"):
                weight = uniform_parameter(shape, bound, dtype)
            setattr(self, name + suffix, weight)

    def _weights(self, suffix: str) -> list[Operand]:
        return [getattr(self, name + suffix) for name in _WEIGHTS]

    def _symbol(self, name: str) -> str | None:
        if not name.startswith(_WEIGHTS):
            return None
        name = name.replace("weight", "W").replace("bias", "b")
        return name.removesuffix("_l0") if len(self._parameters) <= len(_WEIGHTS) else name

    def _checked_input(self, input: Operand, *axes: str) -> Tensor:
        x = as_tensor(input)
        if x.ndim not in (len(axes), len(axes) + 1) or x.shape[-1] != self.input_size:
            raise ValueError(
                f"this {type(self).__name__} takes shape ({', '.join(axes)}, {self.input_size}),"
                f" with or without the batch axis, but the input has shape {x.shape}"
            )
        return x

    def _checked_state(self, given: Any, shape: Shape) -> State:
        name, names = type(self).__name__, self._state_names
        parts = given if len(names) > 1 else [given]
        if not isinstance(parts, tuple | list) or len(parts) != len(names):
            raise TypeError(f"an {name}'s state is a pair (h, c), each of shape {shape}")
        state = tuple(map(as_tensor, parts))
        for letter, part in zip(names, state, strict=True):
            if part.shape != shape:
                raise ValueError(
                    f"for this input, the {name}'s state {letter} needs shape {shape}, not"
                    f" {part.shape}"
                )
        return state

    def _zero_state(self, from_x: Operand) -> State:
        shape = (*from_x.shape[:-1], self.hidden_size)
        return tuple([zeros(shape, dtype=from_x.dtype) for _ in self._state_names])

    def extra_repr(self) -> str:
        usual = {"num_layers": 1, "nonlinearity": "tanh", "bias": True, "batch_first": False}
        usual |= {"dropout": 0, "bidirectional": False}
        changed = [name for name in usual if getattr(self, name, usual[name]) != usual[name]]
        settings = [f"{name}={getattr(self, name)!r}" for name in changed]
        return ", ".join([f"{self.input_size}, {self.hidden_size}", *settings])


class _ElmanStep(_Recurrent):
    nonlinearity: str

    def _step(self, from_x: Operand, from_h: Operand, state: State) -> State:
        return (_NONLINEARITIES[self.nonlinearity](from_x + from_h),)


class _GRUStep(_Recurrent):
    _name, _gates, _adds_maps = "GRU", 3, False

    def _step(self, from_x: Operand, from_h: Operand, state: State) -> State:
        (h,) = state
        both = from_x + from_h
        r = sigmoid(self._gate(both, 0))  # the reset gate
        z = sigmoid(self._gate(both, 1))  # the update gate
        n = tanh(self._gate(from_x, 2) + r * self._gate(from_h, 2))  # the candidate for h
        return ((1 - z) * n + z * h,)


class _LSTMStep(_Recurrent):
    _name, _gates, _state_names = "LSTM", 4, ("h", "c")

    def _step(self, from_x: Operand, from_h: Operand, state: State) -> State:
        _, c = state
        both = from_x + from_h
        i, f, g, o = [self._gate(both, k) for k in range(4)]  # input, forget, candidate, output
        c = sigmoid(f) * c + sigmoid(i) * tanh(g)
        h = sigmoid(o) * tanh(c)
        return h, c


class _Cell(_Recurrent):
    """One step, for a loop that the user writes."""

    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, *, dtype: Any = None
    ) -> None:
        super().__init__(input_size, hidden_size, bias)
        self._add_weights("", input_size, dtype)

    def forward(self, input: Operand, hx: Any = None) -> Any:
        """The state after one more input. `hx` is the state before it, or None for zeros."""
        x = self._checked_input(input, "batch")
        weight_ih, weight_hh, bias_ih, bias_hh = self._weights("")
        from_x = linear(x, weight_ih, bias_ih)
        shape = (*x.shape[:-1], self.hidden_size)
        state = self._zero_state(from_x) if hx is None else self._checked_state(hx, shape)
        state = self._step(from_x, linear(state[0], weight_hh, bias_hh), state)
        return state if len(state) > 1 else state[0]

    def block_label(self) -> BlockLabel:
        return BlockLabel(f"{self._name} cell, {self.hidden_size}", "recurrent")


class _Layers(_Recurrent):
    """The loop over a sequence's steps, for each layer and each direction."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        *,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias)
        if proj_size:
            raise NotImplementedError("chalkgrad has no proj_size; put an nn.Linear after the LSTM")
        self.num_layers, self.batch_first = count("num_layers", num_layers), batch_first
        self.dropout, self.bidirectional = amount("dropout", dropout, 1), bidirectional
        if dropout and num_layers == 1:
            message = "dropout acts between recurrent layers, so with num_layers=1 it does nothing"
            warnings.warn(message, stacklevel=3)
        for layer in range(num_layers):
            suffixes = self._suffixes(layer)
            for suffix in suffixes:
                inputs = len(suffixes) * hidden_size if layer else input_size
                self._add_weights(suffix, inputs, dtype)

    def _suffixes(self, layer: int) -> list[str]:
        """How the names of a layer's weights end, for each direction."""
        return [f"_l{layer}", f"_l{layer}_reverse"] if self.bidirectional else [f"_l{layer}"]

    def _unrolling(self) -> Unrolling:
        weights = [
            [self._weights(suffix) for suffix in self._suffixes(layer)]
            for layer in range(self.num_layers)
        ]
        text = f"{self._name}, {self.hidden_size}"
        return Unrolling(text, self._state_names, weights, self.dropout)

    def forward(self, input: Operand, hx: Any = None) -> tuple[Operand, Any]:
        """The top layer's h at every step, and the last state. `hx` is the first, by default 0."""
        axes = ("batch", "steps") if self.batch_first else ("steps", "batch")
        lengths = None
        if isinstance(input, PackedSequence):
            input, lengths = pad_packed_sequence(input, self.batch_first)
        x: Operand = self._checked_input(input, *axes)
        time = axes.index("steps") if x.ndim == 3 else 0
        if not x.shape[time]:
            raise ValueError(f"a sequence needs at least one step, but its shape is {x.shape}")
        if hx is not None:
            batch = (x.shape[1 - time],) if x.ndim == 3 else ()
            runs = self.num_layers * len(self._suffixes(0))
            hx = self._checked_state(hx, (runs, *batch, self.hidden_size))
        output, state = self._run_layers(x, time, hx, lengths)
        if lengths is not None:
            output = pack_padded_sequence(output, lengths, self.batch_first, enforce_sorted=False)
        return output, state if len(state) > 1 else state[0]

    def _run_layers(
        self, x: Operand, time: int, first_states: State | None, lengths: Operand
    ) -> tuple[Operand, State]:
        """Each layer on the output of the one below. States have a row for each `_run`."""
        last_states: list[State] = []
        for layer in range(self.num_layers):
            x = dropout(x, self.dropout, self.training) if layer else x
            outputs = []
            for suffix in self._suffixes(layer):
                row = len(last_states)
                first = tuple([part[row] for part in first_states]) if first_states else None
                output, last = self._run(x, time, suffix, first, lengths)
                outputs.append(output)
                last_states.append(last)
            x = cat(outputs, -1) if self.bidirectional else outputs[0]
        return x, tuple(map(stack, zip(*last_states, strict=True)))

    def _run(
        self, x: Tensor, time: int, suffix: str, state: State | None, lengths: Operand
    ) -> tuple[Operand, State]:
        """One layer in one direction: h at every step along the axis `time`, and the last state."""
        weight_ih, weight_hh, bias_ih, bias_hh = self._weights(suffix)
        if self._adds_maps and bias_hh is not None:  # Their sum is the textbooks' one bias.
            bias_ih, bias_hh = bias_ih + bias_hh, None
        # The inputs' part doesn't depend on the state, so one product covers all the steps.
        all_from_x = linear(x, weight_ih, bias_ih)
        steps, hs = range(x.shape[time]), {}
        for t in reversed(steps) if suffix.endswith("reverse") else steps:
            from_x = all_from_x[:, t] if time else all_from_x[t]
            state = state or self._zero_state(from_x)
            old, state = state, self._step(from_x, linear(state[0], weight_hh, bias_hh), state)
            if lengths is not None:  # Padding leaves a sequence's state as it is.
                is_entry = lengths[:, None] > t
                state = tuple([where(is_entry, a, b) for a, b in zip(state, old, strict=True)])
            hs[t] = state[0]
            hs[t].label = f"h{t + 1}"
        assert state
        return stack([hs[t] for t in steps], time), state

    @property
    def _flat_weights_names(self) -> list[str]:
        """PyTorch's private list, over which textbooks loop to set the weights."""
        return list(self._parameters)

    def flatten_parameters(self) -> None:
        """Do nothing. In PyTorch this packs the weights for a GPU."""

    def block_label(self) -> BlockLabel:
        text = f"{self._name}, {self.hidden_size}"
        text += f"\n{self.num_layers} layers" * (self.num_layers > 1)
        return BlockLabel(text + "\nbidirectional" * bool(self.bidirectional), "recurrent")


class RNNCell(_ElmanStep, _Cell):
    """One step of an `RNN`: h ← tanh(W_ih x + b_ih + W_hh h + b_hh).

    `h = cell(x, h)` takes x as (batch, input_size) and h as (batch, hidden_size). Without h, it
    starts from zeros. `nonlinearity` is "tanh" or "relu".

    >>> nn.RNNCell(3, 8)(cg.zeros(4, 3)).shape
    (4, 8)
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        *,
        dtype: Any = None,
    ) -> None:
        self.nonlinearity = one_of("nonlinearity", nonlinearity, *_NONLINEARITIES)
        super().__init__(input_size, hidden_size, bias, dtype=dtype)


class GRUCell(_GRUStep, _Cell):
    """One step of a `GRU`, whose help gives the equations.

    `h = cell(x, h)` takes x as (batch, input_size) and h as (batch, hidden_size). Without h, it
    starts from zeros.
    """


class LSTMCell(_LSTMStep, _Cell):
    """One step of an `LSTM`, whose help gives the equations.

    `h, c = cell(x, (h, c))` takes x as (batch, input_size), and h and c as (batch, hidden_size).
    Without them, it starts from zeros.
    """


class RNN(_ElmanStep, _Layers):
    """Elman's network: h ← tanh(W_ih x + b_ih + W_hh h + b_hh) at each step of a sequence.

    Call it as `output, h = rnn(x, h)`. Without h, it starts from zeros. The batch axis may be left
    out, and x may be a PackedSequence.

    x       (steps, batch, input_size)
    output  (steps, batch, directions · hidden_size): the top layer's h at every step
    h       (num_layers · directions, batch, hidden_size): each layer's first or last state

    num_layers     how many are stacked, each reading the output of the one below
    nonlinearity   "tanh" or "relu"
    batch_first    x and the output are (batch, steps, …) instead; h keeps its shape
    dropout        the probability of dropout between layers
    bidirectional  also read the sequence backwards, with other weights, so that directions is 2

    The first layer's parameters are `weight_ih_l0`, `weight_hh_l0`, `bias_ih_l0` and `bias_hh_l0`.
    They start uniform in ±1/√hidden_size.

    >>> output, h = nn.RNN(3, 8, num_layers=2)(cg.zeros(5, 4, 3))
    >>> output.shape, h.shape
    ((5, 4, 8), (2, 4, 8))
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        *,
        dtype: Any = None,
    ) -> None:
        self.nonlinearity = one_of("nonlinearity", nonlinearity, *_NONLINEARITIES)
        settings = (num_layers, bias, batch_first, dropout, bidirectional)
        super().__init__(input_size, hidden_size, *settings, dtype=dtype)


class GRU(_GRUStep, _Layers):
    """Gated recurrent units, in which a gate z blends the old state with a candidate n:

        r = σ(W_ir x + b_ir + W_hr h + b_hr)            the reset gate
        z = σ(W_iz x + b_iz + W_hz h + b_hz)            the update gate
        n = tanh(W_in x + b_in + r ⊙ (W_hn h + b_hn))   the candidate
        h ← (1 − z) ⊙ n + z ⊙ h

    Call it as `output, h = gru(x, h)`. Without h, it starts from zeros.

    x       (steps, batch, input_size), or with `batch_first` (batch, steps, input_size)
    output  the top layer's h at every step, laid out as x is
    h       (num_layers · directions, batch, hidden_size)

    The arguments are as for `RNN`, and `proj_size` must be 0. Each weight, such as `weight_ih_l0`,
    stacks the rows of r, z and n in that order.
    """


class LSTM(_LSTMStep, _Layers):
    """Long short-term memory, in which gates write to, erase and read a memory c:

        i = σ(W_ii x + b_ii + W_hi h + b_hi)      the input gate
        f = σ(W_if x + b_if + W_hf h + b_hf)      the forget gate
        g = tanh(W_ig x + b_ig + W_hg h + b_hg)   the candidate
        o = σ(W_io x + b_io + W_ho h + b_ho)      the output gate
        c ← f ⊙ c + i ⊙ g
        h ← o ⊙ tanh(c)

    Call it as `output, (h, c) = lstm(x, (h, c))`. Without a state, it starts from zeros.

    x       (steps, batch, input_size), or with `batch_first` (batch, steps, input_size)
    output  the top layer's h at every step, laid out as x is
    h, c    (num_layers · directions, batch, hidden_size)

    The arguments are as for `RNN`, and `proj_size` must be 0. Each weight, such as `weight_ih_l0`,
    stacks the rows of i, f, g and o in that order.

    >>> output, (h, c) = nn.LSTM(3, 8, batch_first=True)(cg.zeros(4, 5, 3))
    >>> output.shape, c.shape
    ((4, 5, 8), (1, 4, 8))
    """
