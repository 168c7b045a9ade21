"""Whole training loops, as courses write them, stay compiled and give the eager results."""

import numpy as np
import pytest
from replays import assert_equal

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F
from chalkgrad.optim import lr_scheduler as schedulers
from chalkgrad.utils.data import DataLoader, TensorDataset

pytestmark = pytest.mark.filterwarnings("error")

EPOCHS, EXAMPLES, BATCH_SIZE, BATCHES = 4, 10, 4, 3
WORDS, LENGTH, WIDTH = 7, 3, 4


def cnn():
    return nn.Sequential(
        *[nn.Conv2d(1, 2, 3, padding=1, bias=False), nn.BatchNorm2d(2), nn.ReLU()],
        *[nn.MaxPool2d(2), nn.Flatten(), nn.Dropout(0.25), nn.Linear(8, 3)],
    )


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.places = nn.Embedding(WORDS, WIDTH), nn.Embedding(LENGTH, WIDTH)
        self.block = nn.TransformerEncoderLayer(WIDTH, 2, 8, dropout=0.1, batch_first=True)
        self.head = nn.Linear(WIDTH, WORDS)

    def forward(self, tokens):
        length = tokens.shape[1]
        mask = nn.Transformer.generate_square_subsequent_mask(length)
        x = self.words(tokens) + self.places(cg.arange(length))
        return self.head(self.block(x, src_mask=mask, is_causal=True))


class LanguageModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.dropout = nn.Embedding(WORDS, WIDTH), nn.Dropout(0.2)
        self.lstm, self.head = nn.LSTM(WIDTH, WIDTH, batch_first=True), nn.Linear(WIDTH, WORDS)

    def forward(self, tokens):
        states, _ = self.lstm(self.words(tokens))
        return self.head(self.dropout(states))


def images():
    return cg.randn(EXAMPLES, 1, 4, 4), cg.randint(3, (EXAMPLES,))


def text():
    tokens = cg.randint(WORDS, (EXAMPLES, LENGTH + 1))
    return tokens[:, :-1], tokens[:, 1:]


def points():
    return cg.randn(EXAMPLES, 2), cg.randint(3, (EXAMPLES,))


def adamw(parameters):
    return cg.optim.AdamW(parameters, 0.01)


def sgd(parameters):
    return cg.optim.SGD(parameters, 0.05, momentum=0.9)


def one_cycle(optimizer):
    return schedulers.OneCycleLR(optimizer, 0.05, total_steps=EPOCHS * BATCHES)


def warm_up(optimizer):
    return schedulers.LinearLR(optimizer, 0.1, total_iters=3)


def decay(optimizer):
    return schedulers.ExponentialLR(optimizer, 0.9)


SCHEDULERS = {
    "step": lambda o: schedulers.StepLR(o, 2, 0.5),
    "milestones": lambda o: schedulers.MultiStepLR(o, [2, 5]),
    "exponential": decay,
    "linear": warm_up,
    "lambda": lambda o: schedulers.LambdaLR(o, lambda step: 1 / (1 + step)),
    "cosine": lambda o: schedulers.CosineAnnealingLR(o, 12),
    "restarts": lambda o: schedulers.CosineAnnealingWarmRestarts(o, 4),
    "cyclic": lambda o: schedulers.CyclicLR(o, 0.01, 0.05, step_size_up=3),
    "one cycle": one_cycle,
    "sequential": lambda o: schedulers.SequentialLR(o, [warm_up(o), decay(o)], [3]),
    "chained": lambda o: schedulers.ChainedScheduler([warm_up(o), decay(o)]),
    "plateau": lambda o: schedulers.ReduceLROnPlateau(o, "max", patience=0),
}


def train(make_model, make_data, make_optimizer, make_scheduler, compiles):
    """All that the loop computes, and its two functions. `compiles` names those to compile."""
    cg.manual_seed(0)
    model, data = make_model(), TensorDataset(*make_data())
    optimizer = make_optimizer(model.parameters())
    scheduler = make_scheduler(optimizer)
    needs_loss = isinstance(scheduler, schedulers.ReduceLROnPlateau)

    def loss_on(X, y):
        logits = model(X)
        return F.cross_entropy(logits.reshape(-1, logits.shape[-1]), y.reshape(-1)), logits

    def step(X, y):
        optimizer.zero_grad()
        loss, _ = loss_on(X, y)
        loss.backward()
        size = nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimizer.step()
        return loss, size

    def evaluate(X, y):
        loss, logits = loss_on(X, y)
        return loss, (logits.argmax(-1) == y).sum()

    step, evaluate = (cg.compile(f) if f.__name__ in compiles else f for f in (step, evaluate))
    log = []
    for _ in range(EPOCHS):
        model.train()
        for X, y in DataLoader(data, BATCH_SIZE, shuffle=True):
            log += [x.item() for x in step(X, y)]
            if not needs_loss:
                scheduler.step()
        model.eval()
        with cg.no_grad():
            for X, y in DataLoader(data, BATCH_SIZE):
                log += [x.item() for x in evaluate(X, y)]
        if needs_loss:
            scheduler.step(log[-2])
    gradients = [p.grad for p in model.parameters()]
    return [log, model.state_dict(), gradients, optimizer.param_groups[0]["lr"]], step, evaluate


def assert_stays_compiled(*loop, compiles):
    found, *functions = train(*loop, compiles)
    assert_equal(found, train(*loop, ())[0], 1e-7)
    for function in functions[: len(compiles)]:  # A full batch and a short one each have theirs.
        assert (function.recordings, function.eager_calls) == (2, 0)


@pytest.mark.parametrize("compiles", [("step",), ("step", "evaluate")], ids=" and ".join)
@pytest.mark.parametrize(
    ("model", "data", "optimizer"),
    [(cnn, images, sgd), (Transformer, text, adamw), (LanguageModel, text, adamw)],
)
def test_each_model(model, data, optimizer, compiles):
    assert_stays_compiled(model, data, optimizer, one_cycle, compiles=compiles)


@pytest.mark.parametrize("optimizer", [sgd, adamw])
@pytest.mark.parametrize("scheduler", SCHEDULERS.values(), ids=SCHEDULERS)
def test_each_scheduler(scheduler, optimizer):
    assert_stays_compiled(lambda: nn.Linear(2, 3), points, optimizer, scheduler, compiles=["step"])


def test_one_function_for_training_and_for_evaluation():
    def run(prepare):
        cg.manual_seed(0)
        model, data = cnn(), TensorDataset(*images())
        optimizer = sgd(model.parameters())

        @prepare
        def on_batch(X, y):
            loss = F.cross_entropy(model(X), y)
            if model.training:
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
            return loss

        log = []
        for is_training in [True, False] * EPOCHS:
            model.train(is_training)
            log += [on_batch(X, y).item() for X, y in DataLoader(data, BATCH_SIZE, shuffle=True)]
        return [log, model.state_dict()], on_batch

    found, on_batch = run(cg.compile)
    assert_equal(found, run(lambda function: function)[0], 1e-9)
    assert (on_batch.recordings, on_batch.eager_calls) == (4, 0)


def test_a_short_batch_moves_no_parameters():
    model = nn.Linear(2, 3)
    step = cg.compile(lambda X: (model(X) ** 2).mean(), adamw(model.parameters()))
    arrays = []
    for size in [4, 4, 2] * 3:
        step(np.ones((size, 2)))
        arrays.append(model.weight._numbers)
    assert len(set(map(id, arrays[3:]))) == 2  # the two banks, once both sizes are recorded
