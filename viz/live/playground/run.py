"""One run of training, a step at a time. It takes the same steps as `fit` with the same seed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import numbers_of
from chalkgrad.autograd.diagnosis import quietly
from chalkgrad.autograd.mode import enable_grad
from chalkgrad.autograd.node import Array, Node, ancestors
from chalkgrad.autograd.tensors.generators import Generator, drawing_from
from chalkgrad.autograd.value import Value
from chalkgrad.nn import Module
from chalkgrad.nn.data import DataLoader, TensorDataset
from chalkgrad.nn.features.splits import Data, rows_of
from chalkgrad.nn.layers.lazy import Lazy
from chalkgrad.nn.training.batch_loss import LossFunction, batch_loss, is_made_of_values, predict
from chalkgrad.nn.training.batches import pairs_in, read_data
from chalkgrad.nn.training.history import BLOWN_UP, DivergenceError
from chalkgrad.viz.formula.terms import number
from chalkgrad.viz.graph.units import is_trainable
from chalkgrad.viz.live.playground.settings import OPTIMIZERS, Settings
from chalkgrad.viz.live.playground.task import task_for
from chalkgrad.viz.live.playground.trainee import trainee

MOST_MEASURED = 1000  # Each frame measures the losses, on at most this many examples of each part.


@dataclass(frozen=True)
class Measurement:
    """How the model does with its current weights, in eval mode."""

    losses: list[float]  # training, then held out
    accuracies: list[float]  # the same, or none for a regression
    gradients: dict[Node, Array]  # of the training loss


class Run:
    def __init__(
        self,
        model: Module,
        data: Data,
        loss: LossFunction | None,
        validation: Any,
        settings: Settings,
    ) -> None:
        self.settings = settings
        training, held_out = read_data(data[0], data[1], validation, None, True, settings.seed)
        self.parts: list[Data] = [*training, *(held_out or [])]
        self.samples = [spread(part, MOST_MEASURED) for part in self.parts]
        self.steps = self.examples_seen = 0
        self.was_retuned = False
        self.failure: Exception | None = None
        self.problem = ""  # the failure, in words for the page
        self._order, self._noise = (Generator().manual_seed(settings.seed) for _ in range(2))
        with _isolated(self._noise):  # Lazy layers draw their weights now, as they do in `fit`.
            few = spread(self.parts[0], 8)
            self.model = trainee(model, loss, few)
            self.by_example = is_made_of_values(self.model)
            Module.train(self.model, False)
            output = predict(self.model, few[0], self.by_example)
            targets = np.concatenate(
                [y.value.reshape(-1, *few[1].shape[1:]) for _, y in self.parts]
            )
            self.task = task_for(output, targets, loss)
        self._parameters = [p for p in self.model.parameters() if p.requires_grad]
        if not self._parameters:
            raise ValueError("the model has no parameters to train")
        self._loss_on = batch_loss(self.model, self.task.loss, self.by_example)
        self._refuse_other_weights(few)
        self._make_optimizer()
        self._start_epoch()
        if any(isinstance(module, Lazy) for module in model.modules()):
            next(self._batches)  # `fit` spends its first shuffle on sizing them.
            self._start_epoch()
        self.latest = self._measure()
        self._first_loss = self.latest.losses[0]
        if not np.isfinite(self.latest.losses).all():
            raise ValueError(
                "the loss is not finite even before training; check the model and loss"
            )
        if not self.latest.gradients:
            raise ValueError("the loss depends on none of the model's parameters")

    @property
    def size(self) -> int:
        return len(self.parts[0][0])

    @property
    def epochs(self) -> float:
        return self.examples_seen / self.size

    @property
    def is_batched(self) -> bool:
        return (self.settings.batch_size or self.size) < self.size

    def retune(self, settings: Settings) -> None:
        """Go on from the same weights, with another optimizer, rate, decay or batch size."""
        old, self.settings = self.settings, settings
        self.was_retuned |= self.steps > 0 and settings != old
        if settings.optimizer != old.optimizer:
            self._make_optimizer()
        self._optimizer.param_groups[0].update(lr=settings.lr, weight_decay=settings.weight_decay)
        if settings.batch_size != old.batch_size:
            self._start_epoch()

    def train(self, steps: int) -> None:
        """Take these steps, or the rest of the epoch if that is less, and then measure."""
        if self.problem:
            return
        try:
            with _isolated(self._noise):
                Module.train(self.model, True)
                for _ in range(steps):
                    self._step()
                    if not self._left:
                        self._start_epoch()
                        break
            self.latest = self._measure()
            self._check(self.latest.losses[0])
        except DivergenceError as error:
            self.failure = error
            self.problem = (
                f"Training diverged at step {self.steps}: {error}. "
                f"Choose a learning rate below {self.settings.lr:g}, then reset."
            )
        except Exception as error:  # The user's model may raise anything, as on a batch of one.
            self.failure = error
            self.problem = (
                f"Training stopped after step {self.steps}. {type(error).__name__}: {error}"
            )
        if self.failure:
            self.latest = self._measure_after_failure()

    @contextmanager
    def observed(self) -> Iterator[None]:
        """Run the model without changing what training does next."""
        with _isolated(Generator()):
            Module.train(self.model, False)
            yield

    def outputs(self, X: Any) -> Array:
        """A row for each example."""
        outputs = numbers_of(predict(self.model, X, self.by_example))
        return np.asarray(outputs, float).reshape(len(X), -1)

    def _make_optimizer(self) -> None:
        kind, options = OPTIMIZERS[self.settings.optimizer]
        self._optimizer = kind(
            self._parameters, self.settings.lr, weight_decay=self.settings.weight_decay, **options
        )

    def _start_epoch(self) -> None:
        batches: Any = self.parts[:1]
        if self.is_batched:
            examples = TensorDataset(*self.parts[0])
            batches = DataLoader(examples, self.settings.batch_size, True, generator=self._order)
        self._batches, self._left = pairs_in(batches), len(batches)

    def _step(self) -> None:
        X, y = next(self._batches)
        self._left -= 1
        loss = self._loss_on(X, y)
        self._check(loss.item())
        self._optimizer.zero_grad()
        loss.backward()
        self._optimizer.step()
        self.steps += 1
        self.examples_seen += len(X)
        if not all(np.isfinite(p.value).all() for p in self._parameters):
            raise DivergenceError("the weights are no longer finite")

    def _check(self, loss: float) -> None:
        if not abs(loss) <= BLOWN_UP * max(abs(self._first_loss), 1):
            first, latest = number(self._first_loss).text, number(loss).text
            raise DivergenceError(f"the loss went from {first} to {latest}")

    def _measure(self) -> Measurement:
        with self.observed():
            losses = [self._loss_on(X, y) for X, y in self.samples]
            self._optimizer.zero_grad()
            if losses[0].requires_grad:
                losses[0].backward()
            gradients = {p: np.array(p._grad) for p in self._parameters if p.has_grad}
            self._optimizer.zero_grad()
            predicts = self.task.labels and np.isfinite(losses[0].item())
            accuracies = [self._accuracy(*part) for part in self.samples if predicts]
        return Measurement([float(loss.item()) for loss in losses], accuracies, gradients)

    def _measure_after_failure(self) -> Measurement:
        try:
            return self._measure()
        except Exception:  # Some losses refuse nan. The page already says what went wrong.
            unknown = {p: np.full(p.shape, np.nan) for p in self._parameters}
            return Measurement([np.nan] * len(self.parts), [], unknown)

    def _refuse_other_weights(self, few: Data) -> None:
        """A function that names the user's model would go on reading it, and change its `.grad`."""
        start, own = Value(0.0).serial, set(self._parameters)
        with self.observed():
            leaves = filter(is_trainable, ancestors(self._loss_on(*few)))
        if any(leaf.serial < start and leaf not in own for leaf in leaves):
            raise ValueError(
                "the loss uses weights that are not in the playground's copy of the model, as when"
                " a function reads model.parameters(). For an L2 penalty, use weight_decay="
            )

    def _accuracy(self, X: Any, y: Any) -> float:
        predicted = self.task.scores(self.outputs(X)).argmax(axis=1)
        return float(np.mean(predicted == self.task.classes_in(y.value)))


def spread(data: Data, most: int) -> Data:
    """At most this many of the examples, evenly spaced, since they may be sorted by class."""
    n = len(data[0])
    return data if n <= most else rows_of(data, np.arange(most) * n // most)


@contextmanager
def _isolated(generator: Generator) -> Iterator[None]:
    """Leave the user's generator alone, and give no warnings: the page reports divergence."""
    with drawing_from(generator), enable_grad(), np.errstate(all="ignore"), quietly():
        yield
