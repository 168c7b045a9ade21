"""Every built-in layer, loss and optimizer compiles to native code that equals the eager step."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from replays import assert_equal, eagerly

import chalkgrad as cg
from chalkgrad import nn, optim
from chalkgrad.autograd.transforms.trees import entries_of


class Call:
    """A class and its arguments, which may be calls too. It is built afresh for each model."""

    def __init__(self, kind, *args, **settings):
        self.kind, self.args, self.settings = kind, args, settings

    def __call__(self, *first):
        args = [x() if isinstance(x, Call) else x for x in self.args]
        return self.kind(*first, *args, **self.settings)

    def __repr__(self):
        args = [getattr(x, "__name__", repr(x)) for x in self.args]
        args += [f"{name}={value!r}" for name, value in self.settings.items()]
        return f"{self.kind.__name__}({', '.join(args)})"

    def on(self, *inputs, **keywords):
        return Case(self, inputs, keywords)


PLAIN_SGD = Call(optim.SGD, lr=0.01)


@dataclass
class Case:
    layer: Call
    inputs: tuple  # each draws an array from a generator
    keywords: dict = field(default_factory=dict)  # each does the same, or is a constant
    optimizer: Call = PLAIN_SGD
    training: bool = True
    dtype: str = "float64"

    def draw(self, seed):
        rng = np.random.default_rng(seed)
        inputs = [draw(rng) for draw in self.inputs]
        inputs = [x.astype(self.dtype) if x.dtype == float else x for x in inputs]
        keywords = {k: cg.tensor(x(rng)) if callable(x) else x for k, x in self.keywords.items()}
        return [cg.tensor(x) for x in inputs], keywords

    def __str__(self):
        words = [self.layer, *self.keywords]
        for name in ("optimizer", "training", "dtype"):
            if getattr(self, name) != getattr(Case, name):
                words.append(f"{name}={getattr(self, name)}")
        return " ".join(map(str, words))


def normal(*shape):
    return lambda rng: rng.normal(size=shape)


def integers(limit, *shape):
    return lambda rng: rng.integers(limit, size=shape)


def probabilities(rng):
    return rng.dirichlet([20] * 4, size=6)


def signs(rng):
    return rng.choice([-1, 1], size=(6, 4))


def future(rng):
    return ~np.tri(5, dtype=bool)


def padding(rng):
    return np.arange(5) >= rng.integers(1, 6, size=(3, 1))


def both_modes(*cases):
    return [replace(case, training=training) for case in cases for training in (True, False)]


ROWS, LABELS, POINT = normal(6, 4), integers(4, 6), normal(4)
SIGNALS, IMAGES, TOKENS = normal(3, 4, 9), normal(3, 4, 7, 6), normal(5, 3, 4)
WEIGHTS = [1.0, 2.0, 0.5, 3.0]
ACTIVATIONS = [
    *[nn.ELU, nn.GELU, nn.Hardtanh, nn.Identity, nn.LeakyReLU, nn.LogSigmoid, nn.PReLU, nn.ReLU],
    *[nn.ReLU6, nn.SiLU, nn.Sigmoid, nn.Softplus, nn.Step, nn.Tanh],
]
DENSE = [
    *[Call(kind).on(ROWS) for kind in ACTIVATIONS],
    Call(nn.GELU, "tanh").on(ROWS),
    Call(nn.PReLU, 4).on(IMAGES),
    Call(nn.Activation, cg.sin).on(ROWS),
    *[Call(kind, dim).on(TOKENS) for kind in (nn.Softmax, nn.LogSoftmax) for dim in (1, -1)],
    Call(nn.Linear, 4, 3).on(ROWS),
    Call(nn.Linear, 4, 3, bias=False).on(TOKENS),
    Call(nn.LazyLinear, 3).on(ROWS),
    Call(nn.Neuron, 4).on(POINT),
    Call(nn.Layer, 4, 2).on(POINT),
    Call(nn.MLP, 4, [3, 2], activation="tanh").on(ROWS),
    Call(nn.Sequential, Call(nn.Flatten), Call(nn.Linear, 36, 2)).on(SIGNALS),
    Call(nn.DataParallel, Call(nn.Linear, 4, 3)).on(ROWS),
    Call(nn.Flatten, 1, 2).on(IMAGES),
    Call(nn.Unflatten, 1, (2, 2)).on(ROWS),
    Call(nn.Embedding, 5, 3).on(integers(5, 4, 6)),
    Call(nn.Embedding, 5, 3, padding_idx=1).on(integers(5, 4, 6)),
    *both_modes(Call(nn.Dropout, 0.3).on(ROWS), Call(nn.Dropout2d, 0.3).on(IMAGES)),
]
CONVOLUTIONS = [
    Call(nn.Conv1d, 4, 2, 3).on(SIGNALS),
    Call(nn.Conv1d, 4, 6, 3, stride=2, padding=2, dilation=2, groups=2).on(SIGNALS),
    Call(nn.Conv2d, 4, 5, 3).on(IMAGES),
    Call(nn.Conv2d, 4, 5, 1, bias=False).on(IMAGES),
    Call(nn.Conv2d, 4, 2, (3, 2), stride=(2, 1), padding=(1, 2)).on(IMAGES),
    Call(nn.Conv2d, 4, 2, 3, dilation=2, padding="same").on(IMAGES),
    *[Call(nn.Conv2d, 4, 8, 3, groups=groups).on(IMAGES) for groups in (2, 4)],
    *[
        Call(nn.Conv2d, 4, 2, 3, padding=2, padding_mode=mode).on(IMAGES)
        for mode in ("reflect", "replicate", "circular")
    ],
    Call(nn.LazyConv1d, 2, 3).on(SIGNALS),
    Call(nn.LazyConv2d, 2, 3).on(IMAGES),
    Call(nn.ConvTranspose1d, 4, 2, 3, stride=2).on(SIGNALS),
    Call(nn.ConvTranspose2d, 4, 2, 3, stride=2, padding=1, output_padding=1).on(IMAGES),
    Call(nn.ConvTranspose2d, 4, 2, 2, groups=2, dilation=2).on(IMAGES),
]
RESAMPLING = [
    Call(nn.MaxPool1d, 2).on(SIGNALS),
    Call(nn.MaxPool2d, 2).on(IMAGES),
    Call(nn.MaxPool2d, 3, stride=2, padding=1, ceil_mode=True).on(IMAGES),
    Call(nn.MaxPool2d, 2, stride=1, dilation=2).on(IMAGES),
    Call(nn.MaxPool2d, 2, return_indices=True).on(IMAGES),
    Call(nn.AvgPool1d, 2).on(SIGNALS),
    Call(nn.AvgPool2d, 2).on(IMAGES),
    Call(nn.AvgPool2d, 3, stride=2, padding=1, ceil_mode=True).on(IMAGES),
    Call(nn.AvgPool2d, 3, stride=2, padding=1, count_include_pad=False).on(IMAGES),
    *[Call(kind, 4).on(SIGNALS) for kind in (nn.AdaptiveAvgPool1d, nn.AdaptiveMaxPool1d)],
    *[
        Call(kind, size).on(IMAGES)
        for kind in (nn.AdaptiveAvgPool2d, nn.AdaptiveMaxPool2d)
        for size in (1, (3, 4))
    ],
    Call(nn.ZeroPad1d, (1, 2)).on(SIGNALS),
    Call(nn.ConstantPad1d, 2, 0.5).on(SIGNALS),
    Call(nn.ConstantPad2d, (1, -1, 0, 2), 0.5).on(IMAGES),
    *[Call(kind, 2).on(IMAGES) for kind in (nn.ZeroPad2d, nn.ReflectionPad2d, nn.ReplicationPad2d)],
    Call(nn.PixelShuffle, 2).on(IMAGES),
    Call(nn.Upsample, scale_factor=2).on(IMAGES),
    Call(nn.Upsample, size=(9, 4)).on(IMAGES),
    Call(nn.Upsample, size=12, mode="linear", align_corners=True).on(SIGNALS),
    Call(nn.Upsample, scale_factor=2, mode="bilinear").on(IMAGES),
]
NORMALIZATION = [
    *both_modes(Call(nn.BatchNorm1d, 4).on(ROWS), Call(nn.BatchNorm2d, 4).on(IMAGES)),
    Call(nn.BatchNorm1d, 4, momentum=None).on(SIGNALS),
    Call(nn.BatchNorm2d, 4, affine=False, track_running_stats=False).on(IMAGES),
    Call(nn.LazyBatchNorm1d).on(ROWS),
    Call(nn.LazyBatchNorm2d).on(IMAGES),
    Call(nn.InstanceNorm1d, 4).on(SIGNALS),
    Call(nn.InstanceNorm2d, 4, affine=True).on(IMAGES),
    Call(nn.GroupNorm, 2, 4).on(IMAGES),
    Call(nn.LayerNorm, 4).on(TOKENS),
    Call(nn.LayerNorm, (7, 6), elementwise_affine=False).on(IMAGES),
    Call(nn.RMSNorm, 4).on(TOKENS),
]
RECURRENT = [
    *[Call(kind, 4, 3).on(ROWS) for kind in (nn.RNNCell, nn.GRUCell, nn.LSTMCell)],
    Call(nn.GRUCell, 4, 3, bias=False).on(ROWS, normal(6, 3)),
    *[
        Call(kind, 4, 3, **settings).on(TOKENS)
        for kind in (nn.RNN, nn.GRU, nn.LSTM)
        for settings in ({}, {"num_layers": 2, "bidirectional": True, "batch_first": True})
    ],
    Call(nn.RNN, 4, 2, nonlinearity="relu", bias=False).on(TOKENS, normal(1, 3, 2)),
    *both_modes(Call(nn.GRU, 4, 3, num_layers=2, dropout=0.3).on(TOKENS)),
]
QKV = TOKENS, TOKENS, TOKENS
ENCODER = Call(nn.TransformerEncoderLayer, 4, 2, 8, dropout=0.0)
DECODER = Call(nn.TransformerDecoderLayer, 4, 2, 8, dropout=0.0)
ATTENTION = [
    Call(nn.MultiheadAttention, 4, 2).on(*QKV),
    Call(nn.MultiheadAttention, 4, 2).on(*QKV, attn_mask=future, key_padding_mask=padding),
    Call(nn.MultiheadAttention, 4, 2).on(*QKV, attn_mask=normal(6, 5, 5), need_weights=False),
    Call(nn.MultiheadAttention, 4, 1, dropout=0.3, kdim=2, vdim=3, batch_first=True).on(
        TOKENS, normal(5, 6, 2), normal(5, 6, 3)
    ),
    *both_modes(Call(nn.TransformerEncoderLayer, 4, 2, 8).on(TOKENS)),
    Call(nn.TransformerEncoderLayer, 4, 2, 8, activation="gelu", norm_first=True).on(
        TOKENS, src_mask=future, is_causal=True
    ),
    DECODER.on(TOKENS, TOKENS, tgt_mask=future, memory_key_padding_mask=padding),
    Call(nn.TransformerEncoder, ENCODER, 2).on(TOKENS, src_key_padding_mask=padding),
    Call(nn.TransformerDecoder, DECODER, 1, Call(nn.LayerNorm, 4)).on(TOKENS, TOKENS),
    Call(nn.Transformer, 4, 2, 1, 1, 8).on(TOKENS, TOKENS, tgt_mask=future),
]
LOSSES = [
    *[Call(kind).on(ROWS, ROWS) for kind in (nn.L1Loss, nn.SmoothL1Loss, nn.HuberLoss)],
    *[Call(nn.MSELoss, reduction=how).on(ROWS, ROWS) for how in ("mean", "sum", "none")],
    Call(nn.HingeLoss).on(ROWS, signs),
    Call(nn.BCELoss).on(probabilities, integers(2, 6, 4)),
    Call(nn.BCELoss, WEIGHTS).on(probabilities, probabilities),
    Call(nn.BCEWithLogitsLoss).on(ROWS, integers(2, 6, 4)),
    Call(nn.BCEWithLogitsLoss, WEIGHTS, pos_weight=WEIGHTS).on(ROWS, probabilities),
    *[
        Call(kind, **settings).on(ROWS, LABELS)
        for kind in (nn.CrossEntropyLoss, nn.NLLLoss)
        for settings in ({}, {"weight": WEIGHTS}, {"ignore_index": 1}, {"reduction": "none"})
    ],
    Call(nn.CrossEntropyLoss, label_smoothing=0.1).on(ROWS, LABELS),
    Call(nn.CrossEntropyLoss, WEIGHTS, ignore_index=1, label_smoothing=0.1).on(ROWS, LABELS),
    Call(nn.CrossEntropyLoss, reduction="sum").on(IMAGES, integers(4, 3, 7, 6)),
    Call(nn.CrossEntropyLoss, WEIGHTS).on(ROWS, probabilities),
    Call(nn.KLDivLoss, reduction="batchmean").on(ROWS, probabilities),
    Call(nn.KLDivLoss, reduction="sum", log_target=True).on(ROWS, ROWS),
    Call(nn.TripletMarginLoss).on(ROWS, ROWS, ROWS),
    Call(nn.TripletMarginLoss, p=1.0, swap=True).on(ROWS, ROWS, ROWS),
]
OPTIMIZERS = [
    *map(Call, [optim.Adadelta, optim.Adagrad, optim.Adam, optim.AdamW, optim.Adamax]),
    Call(optim.RMSprop),
    Call(optim.SGD, momentum=0.9, dampening=0.2, weight_decay=0.1),
    Call(optim.SGD, momentum=0.9, nesterov=True, maximize=True),
    Call(optim.Adadelta, weight_decay=0.1),
    Call(optim.Adagrad, lr_decay=0.1, weight_decay=0.1, initial_accumulator_value=0.5),
    Call(optim.Adam, weight_decay=0.1, amsgrad=True),
    Call(optim.AdamW, amsgrad=True, maximize=True),
    Call(optim.Adamax, weight_decay=0.1),
    Call(optim.RMSprop, weight_decay=0.1, momentum=0.5, centered=True),
]
IN_FLOAT32 = [
    Call(nn.Conv2d, 4, 5, 3, padding=1).on(IMAGES),
    Call(nn.MaxPool2d, 2).on(IMAGES),
    Call(nn.BatchNorm2d, 4).on(IMAGES),
    Call(nn.Embedding, 5, 3).on(integers(5, 4, 6)),
    Call(nn.LSTM, 4, 3).on(TOKENS),
    Call(nn.TransformerEncoderLayer, 4, 2, 8, activation="gelu").on(TOKENS, src_mask=future),
    Call(nn.CrossEntropyLoss).on(ROWS, LABELS),
]
CASES = [
    *[*DENSE, *CONVOLUTIONS, *RESAMPLING, *NORMALIZATION, *RECURRENT, *ATTENTION, *LOSSES],
    *[replace(Call(nn.Linear, 4, 3).on(ROWS), optimizer=optimizer) for optimizer in OPTIMIZERS],
    *[replace(case, dtype="float32") for case in IN_FLOAT32],
]


class Probe(nn.Module):
    """A layer with a parameter added to each input, so that the inputs' gradients count too."""

    def __init__(self, layer, inputs):
        super().__init__()
        self.layer = layer
        self.offsets = nn.ParameterList([nn.Parameter(cg.zeros(x.shape)) for x in inputs])

    def forward(self, inputs, keywords):
        pairs = zip(inputs, self.offsets, strict=True)
        inputs = [x + offset if x.is_floating_point() else x for x, offset in pairs]
        outputs = entries_of(self.layer(*inputs, **keywords))
        # The curve gives each entry of each output a gradient of its own.
        return sum(cg.softplus(out + 1).sum() for out in outputs if out is not None)


def model_and_optimizer(case):
    cg.manual_seed(0)
    inputs, keywords = case.draw(0)
    model = Probe(case.layer(), inputs)
    if case.dtype == "float32":
        model.float()
    model(inputs, keywords)  # This sizes lazy layers, and moves running statistics off 0 and 1.
    return model.train(case.training), case.optimizer(model.parameters())


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_step_equals_eager_and_is_all_native(case):
    (model, optimizer), (twin, twins_optimizer) = (model_and_optimizer(case) for _ in range(2))
    step, eager = cg.compile(model, optimizer), eagerly(twin, twins_optimizer)
    for seed in (1, 2, 3):
        cg.manual_seed(seed)
        loss = step(*case.draw(seed))
        cg.manual_seed(seed)
        assert_equal(loss, eager(*case.draw(seed)), 1e-10)
        assert_equal(dict(model.state_dict()), dict(twin.state_dict()), 1e-10)
    assert (step.recordings, step.eager_calls) == (1, 0)
    assert [line for line in str(step).splitlines() if "by NumPy" in line] == []


def public_subclasses(module, base):
    found = [getattr(module, name) for name in module.__all__]
    return {x for x in found if isinstance(x, type) and issubclass(x, base)} - {base}


def test_the_table_has_every_layer_and_loss():
    never_called = {nn.ModuleDict, nn.ModuleList, nn.ParameterDict, nn.ParameterList}
    assert {case.layer.kind for case in CASES} == public_subclasses(nn, nn.Module) - never_called


def test_the_table_has_every_optimizer_but_lbfgs_which_is_refused():
    tested = {case.optimizer.kind for case in CASES}
    assert public_subclasses(optim, optim.Optimizer) - tested == {optim.LBFGS}
    model = nn.Linear(2, 1)
    with pytest.raises(cg.CompileError, match="LBFGS"):
        cg.compile(lambda x: model(x).sum(), optim.LBFGS(model.parameters()))(cg.ones(2))
