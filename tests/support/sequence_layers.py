"""Seeded random settings and inputs for the normalisation, recurrent and attention layers.

A case is `make(library)`, which builds the layer; its float inputs; and `call(layer, convert,
*inputs)`, where `convert` turns an array into one of the library's tensors.
"""

import random

import numpy as np

from chalkgrad.autograd.transforms.trees import entries_of


def _plainly(layer, convert, *inputs):
    return layer(*inputs)


def _maker(name, *args, **settings):
    return lambda library: getattr(library.nn, name)(*args, **settings)


def _flags(rng, *names):
    return {name: rng.random() < 0.6 for name in names}


def _mask(rng, shape, is_bool):
    """A mask that leaves each query its first key."""
    numbers = np.random.default_rng(rng.randrange(1000)).normal(size=shape)
    hidden = (numbers > 0.3) & (np.arange(shape[-1]) > 0)
    return hidden if is_bool else np.where(hidden, -np.inf, numbers)


def _batch_norm(name, rng):
    rest = (2, 3) if name.endswith("2d") else rng.choice([(), (2,)])
    settings = _flags(rng, "affine", "track_running_stats")
    settings |= {"momentum": rng.choice([None, 0.1, 0.7]), "eps": rng.choice([1e-5, 0.1])}
    return _maker(name, 3, **settings), [(4, 3, *rest)], _plainly


def _layer_norm(name, rng):
    settings = _flags(rng, "elementwise_affine", *["bias"] * (name == "LayerNorm"))
    shape = rng.choice([4, (3, 4), [2, 3, 4]])
    return _maker(name, shape, **settings, **rng.choice([{}, {"eps": 0.1}])), [(2, 3, 4)], _plainly


def _group_norm(name, rng):
    make = _maker(name, rng.choice([1, 2]), 6, **_flags(rng, "affine"))
    return make, [(2, 6, *rng.choice([(), (2,), (1, 2)]))], _plainly


def _recurrent(name, rng):
    settings, batch = _flags(rng, "bias"), rng.choice([(), (2,), (2,)])
    if name.startswith("RNN"):
        settings["nonlinearity"] = rng.choice(["tanh", "relu"])
    x, h = (*batch, 3), (*batch, 2)
    if not name.endswith("Cell"):
        settings |= _flags(rng, "batch_first", "bidirectional") | {"num_layers": rng.randint(1, 2)}
        x = (*batch, 3, 3) if settings["batch_first"] else (3, *x)
        h = (settings["num_layers"] * (1 + settings["bidirectional"]), *h)
    states = [h] * rng.choice([0, 1, 1]) * (2 if name.startswith("LSTM") else 1)

    def call(layer, convert, x, *state):
        return layer(x, state) if len(state) == 2 else layer(x, *state)

    return _maker(name, 3, 2, **settings), [x, *states], call


def _tokens(settings, batch, length, width=4):
    return (*batch, length, width) if settings["batch_first"] else (length, *batch, width)


def _masked_call(rng, batch, masks, paddings, **others):
    """A call with some of these masks, given by name with their queries and keys."""
    is_bool = rng.random() < 0.5
    heads = rng.choice([(), (2 * (batch[0] if batch else 1),)])
    shapes = {name: (*heads, *shape) for name, shape in masks.items()}
    shapes |= {name: (*batch, keys) for name, keys in paddings.items()}
    given = {name: _mask(rng, x, is_bool) for name, x in shapes.items() if rng.random() < 0.6}

    def call(layer, convert, *inputs):
        return layer(*inputs, **{name: convert(x) for name, x in given.items()}, **others)

    return call


def _attention(name, rng):
    settings, batch = _flags(rng, "bias", "batch_first"), rng.choice([(), (3,), (3,)])
    settings |= rng.choice([{}, {"kdim": 3, "vdim": 2}])
    shapes = [_tokens(settings, batch, 2)]
    shapes += [_tokens(settings, batch, 3, settings.get(size, 4)) for size in ("kdim", "vdim")]
    others = _flags(rng, "need_weights", "average_attn_weights")
    call = _masked_call(rng, batch, {"attn_mask": (2, 3)}, {"key_padding_mask": 3}, **others)
    return _maker(name, 4, 2, **settings), shapes, call


def _transformer(name, rng):
    settings, batch = _flags(rng, "bias", "batch_first", "norm_first"), rng.choice([(), (2,), (2,)])
    settings |= {"dim_feedforward": 3, "dropout": 0.0, "activation": rng.choice(["relu", "gelu"])}
    source, target = _tokens(settings, batch, 3), _tokens(settings, batch, 2)
    masks, paddings = {"src_mask": (3, 3)}, {"src_key_padding_mask": 3}
    if name == "TransformerEncoderLayer":
        return _maker(name, 4, 2, **settings), [source], _masked_call(rng, batch, masks, paddings)
    masks |= {"tgt_mask": (2, 2), "memory_mask": (2, 3)}
    paddings |= {"tgt_key_padding_mask": 2, "memory_key_padding_mask": 3}
    call = _masked_call(rng, batch, masks, paddings)
    return _maker(name, 4, 2, 2, 1, **settings), [source, target], call


KINDS = {
    **dict.fromkeys(["BatchNorm1d", "BatchNorm2d"], _batch_norm),
    **dict.fromkeys(["LayerNorm", "RMSNorm"], _layer_norm),
    "GroupNorm": _group_norm,
    **dict.fromkeys(["RNN", "GRU", "LSTM", "RNNCell", "GRUCell", "LSTMCell"], _recurrent),
    "MultiheadAttention": _attention,
    **dict.fromkeys(["TransformerEncoderLayer", "Transformer"], _transformer),
}
MODES = [True, True, False, True]  # train() or eval(), for one call after another


def case(name, seed):
    make, shapes, call = KINDS[name](name, random.Random(f"{name} {seed}"))
    numbers = np.random.default_rng(seed)
    return make, lambda: [numbers.normal(1, 2, shape) for shape in shapes], call


def outputs_and_loss(output):
    """The output's tensors, and a loss to which each entry matters in its own way."""
    outputs = [x for x in entries_of(output) if x is not None]
    return outputs, sum((x.flatten().cumsum(0) / 3).sin().sum() for x in outputs)


def run(library, layer, call, batches, wrap=None):
    """Take an SGD step on each batch, and list the outputs, gradients, weights and buffers."""
    inputs = [library.tensor(x, requires_grad=True) for x in batches[0]]
    trained = [*inputs, *layer.parameters()]
    optimizer = library.optim.SGD(trained, lr=0.01)

    def forward(*batch):
        shifted = [x + y for x, y in zip(inputs, batch, strict=True)]
        outputs, loss = outputs_and_loss(call(layer, library.tensor, *shifted))
        return loss, outputs

    def eager_step(*batch):
        loss, outputs = forward(*batch)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss, outputs

    step, seen = wrap(forward, optimizer) if wrap else eager_step, []
    for mode, batch in zip(MODES, batches, strict=True):
        layer.train(mode)
        _, outputs = step(*map(library.tensor, batch))
        found = [*outputs, *[x.grad for x in trained], *layer.state_dict().values()]
        seen += [np.array(x.tolist()) for x in found]
    assert not wrap or (step.recordings <= 2 and step.eager_calls == 0)
    return seen


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-8, strict=True)
