"""The course models in JAX, in each of the ways of writing them that might be the fastest."""

from functools import partial
from itertools import product

import course_models_tasks as tasks
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("jax_cpu_enable_async_dispatch", False)  # faster for steps as short as these

# A variant takes one entry from each choice. The first entries are the usual way to write it.
CONVOLUTIONS = ["NHWC", "NCHW", "unfolded windows"]
POOLING = ["reduce_window", "pooling by reshape"]
ATTENTION = ["heads first", "dot_product_attention"]
LOOPS = ["scan", "scan, input hoisted", "unrolled by 4, input hoisted", "unrolled, input hoisted"]
GENERATORS = ["threefry2x32", "unsafe_rbg"]
DONATION = ["copying", "donating"]
# XLA hands some ops to the YNNPACK library, which pays only on larger arrays.
BACK_ENDS = {"YNNPACK": {}, "no YNNPACK": {"xla_cpu_experimental_ynn_fusion_type": ""}}


def within(weights, prefix):
    return {key.removeprefix(prefix): w for key, w in weights.items() if key.startswith(prefix)}


def linear(p, prefix, x):
    rows = x.reshape(-1, x.shape[-1]) @ p[prefix + "weight"] + p[prefix + "bias"]
    return rows.reshape(*x.shape[:-1], -1)


def layer_norm(p, prefix, x):
    centred = x - x.mean(-1, keepdims=True)
    scale = lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5)
    return centred * scale * p[prefix + "weight"] + p[prefix + "bias"]


def convolve(way, x, weight, stride, padding):
    if "unfolded windows" not in way:
        layouts = ("NCHW", "OIHW", "NCHW") if "NCHW" in way else ("NHWC", "HWIO", "NHWC")
        pads = [(padding, padding)] * 2
        return lax.conv_general_dilated(x, weight, (stride,) * 2, pads, dimension_numbers=layouts)
    x = jnp.pad(x, [(0, 0), (padding, padding), (padding, padding), (0, 0)])
    span = x.shape[1] - len(weight) + 1
    corners = product(range(len(weight)), repeat=2)
    windows = [x[:, i : i + span : stride, j : j + span : stride] for i, j in corners]
    return jnp.concatenate(windows, -1) @ weight.reshape(-1, weight.shape[-1])


def pool(way, x, size, largest):
    window = (1, 1, size, size) if "NCHW" in way else (1, size, size, 1)
    if "reduce_window" in way:
        start, op = (-jnp.inf, lax.max) if largest else (0.0, lax.add)
        pooled = lax.reduce_window(x, start, op, window, window, "VALID")
    else:
        split = x.reshape([n for m, w in zip(x.shape, window, strict=True) for n in (m // w, w)])
        pooled = (split.max if largest else split.sum)((1, 3, 5, 7))
    return pooled if largest else pooled / size**2


def cnn(task, way, weights, x, key):
    others = (0, 2, 3) if "NCHW" in way else (0, 1, 2)
    per_channel, statistics = partial(jnp.expand_dims, axis=others), {}
    for number, layer in enumerate(task.layers):
        p = within(weights, f"{number}.")
        match layer:
            case "Conv2d", _, _, _, stride, padding:
                x = convolve(way, x, p["weight"], stride, padding) + per_channel(p["bias"])
            case "BatchNorm2d", channels:
                mean, variance, count = x.mean(others), x.var(others), x.size // channels
                scale = p["weight"] * lax.rsqrt(variance + 1e-5)
                x = (x - per_channel(mean)) * per_channel(scale) + per_channel(p["bias"])
                statistics[f"{number}.running_mean"] = mean
                statistics[f"{number}.running_var"] = variance * count / (count - 1)
            case "MaxPool2d" | "AvgPool2d" as kind, size:
                x = pool(way, x, size, largest=kind == "MaxPool2d")
            case ("ReLU",):
                x = jax.nn.relu(x)
            case ("Flatten",):
                x = (x if "NCHW" in way else x.transpose(0, 3, 1, 2)).reshape(len(x), -1)
            case "Linear", _, _:
                x = linear(p, "", x)
            case _:
                raise ValueError(f"{layer} has not been written in JAX")
    return x, statistics


def attention(way, p, x, causal=False, drop=lambda x: x):
    projected = linear(p, "self_attn.in_proj_", x).reshape(*x.shape[:2], 3 * tasks.HEADS, -1)
    if "dot_product_attention" in way:
        mixed = jax.nn.dot_product_attention(*jnp.split(projected, 3, 2), is_causal=causal)
    else:
        q, k, v = jnp.split(projected.swapaxes(1, 2), 3, 1)
        scores = q @ k.mT * q.shape[-1] ** -0.5
        if causal:
            scores = jnp.where(np.tri(x.shape[1], dtype=bool), scores, -jnp.inf)
        mixed = (drop(jax.nn.softmax(scores)) @ v).swapaxes(1, 2)
    return linear(p, "self_attn.out_proj.", mixed.reshape(x.shape))


def block(task, way, p, x, key):
    x = layer_norm(p, "norm1.", x + attention(way, p, x))
    hidden = jax.nn.relu(linear(p, "linear1.", x))
    return layer_norm(p, "norm2.", x + linear(p, "linear2.", hidden)), {}


def gpt(task, way, weights, characters, key):
    keys = iter(jax.random.split(key, 4 * task.depth)) if task.dropout else None

    def drop(x):
        if not task.dropout:
            return x
        kept = 1 - task.dropout
        return jnp.where(jax.random.bernoulli(next(keys), kept, x.shape), x / kept, 0)

    x = weights["characters.weight"][characters] + weights["positions.weight"]
    for number in range(task.depth):
        p = within(weights, f"blocks.{number}.")
        x += drop(attention(way, p, layer_norm(p, "norm1.", x), causal=True, drop=drop))
        hidden = jax.nn.gelu(linear(p, "linear1.", layer_norm(p, "norm2.", x)), approximate=False)
        x += drop(linear(p, "linear2.", drop(hidden)))
    return linear(weights, "head.", layer_norm(weights, "norm.", x)), {}


def rnn_cell(from_x, from_h, h):
    return (jnp.tanh(from_x + from_h),)


def gru_cell(from_x, from_h, h):
    (xr, xz, xn), (hr, hz, hn) = jnp.split(from_x, 3, 1), jnp.split(from_h, 3, 1)
    new = jnp.tanh(xn + jax.nn.sigmoid(xr + hr) * hn)
    return (new + jax.nn.sigmoid(xz + hz) * (h - new),)


def lstm_cell(from_x, from_h, h, c):
    i, f, g, o = jnp.split(from_x + from_h, 4, 1)
    c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
    return jax.nn.sigmoid(o) * jnp.tanh(c), c


def scan(kind, way, p, xs):
    cell, states = {"RNN": (rnn_cell, 1), "GRU": (gru_cell, 1), "LSTM": (lstm_cell, 2)}[kind]
    unroll = dict(zip(LOOPS, [1, 1, 4, True], strict=True))[way[0]]
    hoisted = "hoisted" in way[0]

    def project(x):
        return x @ p["weight_ih_l0"] + p["bias_ih_l0"]

    def step(state, x):
        from_h = state[0] @ p["weight_hh_l0"] + p["bias_hh_l0"]
        state = cell(x if hoisted else project(x), from_h, *state)
        return state, state[0]

    start = (jnp.zeros_like(xs[0]),) * states
    return lax.scan(step, start, project(xs) if hoisted else xs, unroll=unroll)[1]


def recurrent(task, way, weights, xs, key):
    return scan(task.kind, way, weights, xs), {}


def lstm_language_model(task, way, weights, characters, key):
    outputs = scan("LSTM", way, within(weights, "lstm."), weights["characters.weight"][characters])
    return linear(weights, "head.", outputs), {}


def forward_and_choices(task):
    """The model, which gives its outputs and any batch statistics, and the ways to write it."""
    match task:
        case tasks.CNN():
            return cnn, [CONVOLUTIONS, POOLING]
        case tasks.Block():
            return block, [ATTENTION]
        case tasks.GPT():  # JAX's own attention has no dropout.
            return gpt, [ATTENTION[:1], GENERATORS] if task.dropout else [ATTENTION]
        case tasks.Recurrent():
            return recurrent, [LOOPS]
        case tasks.LSTMLanguageModel():  # Fully unrolled, it is slow to compile and no faster.
            return lstm_language_model, [LOOPS[:-1]]


def laid_out(way, name, weight):
    """A weight from PyTorch's layout in JAX's, so that no step has to transpose it."""
    if weight.ndim == 4:
        return weight if "NCHW" in way else weight.transpose(2, 3, 1, 0)
    return weight if name.startswith(("characters.", "positions.")) else weight.T


def variant(task, start, way):
    forward, _ = forward_and_choices(task)
    X, y = task.data()
    if X.ndim == 4 and "NCHW" not in way:
        X = X.transpose(0, 2, 3, 1)
    running = {name: array for name, array in start.items() if ".running_" in name}
    names = [name for name in start if name not in running and "num_batches" not in name]
    weights = [laid_out(way, name, start[name]) for name in names]
    state = weights, tasks.new_memory(task, weights), running
    X, y, state = jax.device_put(jax.tree.map(lambda a: np.array(a, order="C"), (X, y, state)))
    state = *state, jax.random.key(0, impl=way[1]) if task.dropout else None

    def loss_of(weights, X, y, key):
        out, statistics = forward(task, way, dict(zip(names, weights, strict=True)), X, key)
        if y.shape == out.shape:
            return ((out - y) ** 2).mean(), statistics
        chosen = jax.nn.one_hot(y, out.shape[-1])
        return -(jax.nn.log_softmax(out) * chosen).sum(-1).mean(), statistics

    donated = 0 if "donating" in way else ()

    @partial(jax.jit, donate_argnums=donated, compiler_options=BACK_ENDS[way[-1]])
    def step(state, X, y):
        weights, memory, running, key = state
        key, used = jax.random.split(key) if task.dropout else (None, None)
        (loss, seen), gradients = jax.value_and_grad(loss_of, has_aux=True)(weights, X, y, used)
        running = {name: 0.9 * old + 0.1 * seen[name] for name, old in running.items()}
        return (*tasks.updated(task, weights, gradients, memory), running, key), loss

    def work():
        nonlocal state
        state, loss = step(state, X, y)
        return loss.block_until_ready()

    return work


def ways(task):
    return list(product(*forward_and_choices(task)[1], DONATION, BACK_ENDS))


def variants(task, start):
    return {", ".join(way): variant(task, start, way) for way in ways(task)}
