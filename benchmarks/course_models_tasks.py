"""The models of a course and their data, written once for chalkgrad and PyTorch.

`library` is either of the two. This file imports neither, so a new process pays only for its own.
"""

from dataclasses import dataclass

import numpy as np

HEADS = 4
RATES = {"SGD": 0.01, "Adam": 0.001, "AdamW": 0.001}


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


class Task:
    """A model with its data, loss and optimizer."""

    optimizer = "SGD"
    dropout = 0.0

    def data(self):
        """Inputs of shape `self.shape`, and targets for regression."""
        return normal(*self.shape), normal(*self.shape, seed=1)

    def loss(self, library, model, X, y):
        return library.nn.functional.mse_loss(model(X), y)


class Classification(Task):
    def loss(self, library, model, X, y):
        return library.nn.functional.cross_entropy(model(X), y)


@dataclass
class CNN(Classification):
    shape: tuple
    layers: list  # each a class in `nn`, by name, and its arguments
    optimizer: str = "SGD"

    def data(self):
        return normal(*self.shape), np.arange(self.shape[0]) % 10

    def model(self, library):
        nn = library.nn
        return nn.Sequential(*[getattr(nn, name)(*arguments) for name, *arguments in self.layers])


def two_layer_cnn(batch, side, kernel, first, second, padding):
    last = ((side + 2 * padding - kernel + 1) // 2 + 2 * padding - kernel + 1) // 2
    layers = [
        *[("Conv2d", 1, first, kernel, 1, padding), ("ReLU",), ("MaxPool2d", 2)],
        *[("Conv2d", first, second, kernel, 1, padding), ("ReLU",), ("MaxPool2d", 2)],
        *[("Flatten",), ("Linear", second * last**2, 10)],
    ]
    return CNN((batch, 1, side, side), layers)


@dataclass
class Block(Task):
    shape: tuple  # batch, tokens, width

    def model(self, library):
        width = self.shape[-1]
        return library.nn.TransformerEncoderLayer(width, HEADS, 4 * width, 0.0, batch_first=True)


class HandWrittenBlock(Block):
    """The same block from plain ops. It takes only its parameters from the built-in layer."""

    def loss(self, library, model, X, y):
        batch, tokens, width = X.shape

        def linear(x, layer):
            return x @ layer.weight.T + layer.bias

        def layer_norm(x, layer):
            centred = x - x.mean(-1, keepdim=True)
            variance = (centred**2).mean(-1, keepdim=True)
            return centred / (variance + 1e-5).sqrt() * layer.weight + layer.bias

        attention = model.self_attn
        projected = X @ attention.in_proj_weight.T + attention.in_proj_bias
        q, k, v = (
            part.reshape(batch, tokens, HEADS, -1).transpose(1, 2)
            for part in projected.chunk(3, -1)
        )
        scores = q @ k.transpose(-2, -1) / (width // HEADS) ** 0.5
        mixed = (scores.softmax(-1) @ v).transpose(1, 2).reshape(X.shape)
        x = layer_norm(X + linear(mixed, attention.out_proj), model.norm1)
        x = layer_norm(x + linear(linear(x, model.linear1).relu(), model.linear2), model.norm2)
        return ((x - y) ** 2).mean()


@dataclass
class Recurrent(Task):
    shape: tuple  # steps, batch, width
    kind: str

    def model(self, library):
        return getattr(library.nn, self.kind)(self.shape[-1], self.shape[-1])

    def loss(self, library, model, X, y):
        return library.nn.functional.mse_loss(model(X)[0], y)


class HandWrittenLSTM(Recurrent):
    """The cell's equations in a Python loop, on the parameters of the built-in layer."""

    def loss(self, library, model, X, y):
        h = c = library.zeros_like(X[0])
        outputs = []
        for x in X:
            gates = x @ model.weight_ih_l0.T + model.bias_ih_l0
            gates = gates + h @ model.weight_hh_l0.T + model.bias_hh_l0
            i, f, g, o = gates.chunk(4, 1)
            c = f.sigmoid() * c + i.sigmoid() * g.tanh()
            h = o.sigmoid() * c.tanh()
            outputs.append(h)
        return ((library.stack(outputs) - y) ** 2).mean()


@dataclass
class LanguageModel(Task):
    shape: tuple
    width: int
    characters = 65

    def data(self):
        return tuple(np.random.default_rng(0).integers(self.characters, size=(2, *self.shape)))

    def loss(self, library, model, X, y):
        scores = model["head"](self.features(library, model, X))
        return library.nn.functional.cross_entropy(scores.flatten(0, 1), y.flatten())


@dataclass
class GPT(LanguageModel):
    dropout: float = 0.0
    optimizer = "AdamW"
    depth = 2

    def model(self, library):
        nn, width = library.nn, self.width
        settings = {"activation": "gelu", "batch_first": True, "norm_first": True}
        blocks = [
            nn.TransformerEncoderLayer(width, HEADS, 4 * width, self.dropout, **settings)
            for _ in range(self.depth)
        ]
        parts = {
            "characters": nn.Embedding(self.characters, width),
            "positions": nn.Embedding(self.shape[1], width),
            "blocks": nn.ModuleList(blocks),
            "norm": nn.LayerNorm(width),
            "head": nn.Linear(width, self.characters),
        }
        return nn.ModuleDict(parts)

    def features(self, library, model, X):
        positions = library.arange(X.shape[1])
        future = positions[None, :] > positions[:, None]
        x = model["characters"](X) + model["positions"](positions)
        for block in model["blocks"]:
            x = block(x, src_mask=future, is_causal=True)
        return model["norm"](x)


class LSTMLanguageModel(LanguageModel):
    optimizer = "Adam"

    def model(self, library):
        nn, width = library.nn, self.width
        parts = {
            "characters": nn.Embedding(self.characters, width),
            "lstm": nn.LSTM(width, width),
            "head": nn.Linear(width, self.characters),
        }
        return nn.ModuleDict(parts)

    def features(self, library, model, X):
        return model["lstm"](model["characters"](X))[0]


COURSE = {
    "small CNN: 32 images of 8×8": two_layer_cnn(32, 8, 3, 8, 16, 1),
    "large CNN: 64 images of 28×28": two_layer_cnn(64, 28, 5, 6, 16, 0),
    "small transformer block: batch 8, 8 tokens, width 16": Block((8, 8, 16)),
    "large transformer block: batch 16, 32 tokens, width 64": Block((16, 32, 64)),
    "RNN: batch 16, 16 steps, width 32": Recurrent((16, 16, 32), "RNN"),
    "GRU: batch 16, 16 steps, width 32": Recurrent((16, 16, 32), "GRU"),
    "LSTM: batch 16, 16 steps, width 32": Recurrent((16, 16, 32), "LSTM"),
}
ODD_LAYERS = [
    *[("Conv2d", 3, 12, 3, 2, 1), ("BatchNorm2d", 12), ("ReLU",)],
    *[("Conv2d", 12, 20, 3, 1, 1), ("BatchNorm2d", 20), ("ReLU",), ("AvgPool2d", 2)],
    *[("Flatten",), ("Linear", 500, 10)],
]
OTHERS = {
    "odd CNN: 50 images of 3×20×20, stride, BatchNorm, average pooling, Adam": CNN(
        (50, 3, 20, 20), ODD_LAYERS, "Adam"
    ),
    "GPT: batch 12, 40 tokens, width 48, 2 layers, AdamW": GPT((12, 40), 48),
    "GPT with dropout 0.1": GPT((12, 40), 48, dropout=0.1),
    "hand-written attention and LayerNorm: batch 10, 20 tokens, width 40": HandWrittenBlock(
        (10, 20, 40)
    ),
    "hand-written LSTM: batch 20, 12 steps, width 24": HandWrittenLSTM((12, 20, 24), "LSTM"),
    "LSTM language model: batch 20, 25 steps, width 100, Adam": LSTMLanguageModel((25, 20), 100),
}
TASKS = COURSE | OTHERS


def named(words):
    """The first task whose name holds these words."""
    for name, task in TASKS.items():
        if words in name:
            return task
    raise ValueError(f"no row's name holds {words!r}; the rows are:\n" + "\n".join(TASKS))


def new_model(library, task, weights=None):
    library.manual_seed(0)
    model = task.model(library).float()
    if weights:
        model.load_state_dict({key: library.tensor(array) for key, array in weights.items()})
    return model


def new_optimizer(library, task, model, **settings):
    kind = getattr(library.optim, task.optimizer)
    return kind(model.parameters(), lr=RATES[task.optimizer], **settings)


def compiled_step(cg, task):
    """chalkgrad's compiled step, and the tensors to call it with."""
    model = new_model(cg, task)
    step = cg.compile(lambda X, y: task.loss(cg, model, X, y), new_optimizer(cg, task, model))
    return step, *map(cg.tensor, task.data())


def eager_step(loss_fn, optimizer, X, y):
    def step():
        optimizer.zero_grad()
        loss = loss_fn(X, y)
        loss.backward()
        optimizer.step()
        return loss

    return step


def new_memory(task, weights):
    """What `updated` starts from: nothing for SGD; for Adam, two moments and a count of steps."""
    if task.optimizer == "SGD":
        return []
    return [*[[0 * w for w in weights] for _ in range(2)], [0 * weights[0].sum()]]


def updated(task, weights, gradients, memory):
    """The optimizer's rule as plain arithmetic, for a peer to compile into its step."""
    rate = RATES[task.optimizer]
    if task.optimizer == "SGD":
        return [w - rate * g for w, g in zip(weights, gradients, strict=True)], memory
    means = [0.9 * m + 0.1 * g for m, g in zip(memory[0], gradients, strict=True)]
    squares = [0.999 * v + 0.001 * g * g for v, g in zip(memory[1], gradients, strict=True)]
    t = memory[2][0] + 1
    kept = 1 - 0.01 * rate if task.optimizer == "AdamW" else 1
    size, correction = rate / (1 - 0.9**t), 1 / (1 - 0.999**t)
    weights = [
        kept * w - size * m / ((correction * v) ** 0.5 + 1e-8)
        for w, m, v in zip(weights, means, squares, strict=True)
    ]
    return weights, [means, squares, [t]]
