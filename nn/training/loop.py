"""`fit`: the usual training loop."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import Context, copy_context
from copy import copy
from importlib.util import find_spec
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import numbers_of
from chalkgrad.autograd.diagnosis import quietly
from chalkgrad.autograd.mode import no_grad
from chalkgrad.autograd.tensors.generators import random_state_kept
from chalkgrad.nn.arguments import count
from chalkgrad.nn.layers.lazy import Lazy
from chalkgrad.nn.module import Module
from chalkgrad.nn.optim import Adam, Optimizer
from chalkgrad.nn.parameter import set_data
from chalkgrad.nn.training.batch_loss import LossFunction, batch_loss, is_made_of_values
from chalkgrad.nn.training.batches import Batches, pairs_in, read_data
from chalkgrad.nn.training.divergence import DivergenceGuard
from chalkgrad.nn.training.history import DivergenceError, History


def fit(
    model: Callable[[Any], Any],
    X: Any,
    y: Any = None,
    loss: LossFunction | None = None,
    optimizer: Optimizer | None = None,
    *,
    epochs: int = 100,
    lr: float | None = None,
    batch_size: int | None = None,
    validation: Any = None,
    shuffle: bool = True,
    seed: int | None = None,
    compile: bool = False,
    progress: bool | None = None,
    callback: Callable[[History], Any] | None = None,
) -> History:
    """Train `model` to make `loss(model(X), y)` small, and return the History of the losses.

    model       a module of Values or Tensors, or with an optimizer any function of a batch
    X, y        the examples; or a DataLoader alone, as in fit(model, loader, loss=F.mse_loss)
    loss        a function of the predictions and y that gives one number, such as F.cross_entropy
    optimizer   by default Adam, with the learning rate `lr` or else 0.01
    epochs      how many times to go through the examples
    batch_size  by default every step uses all the examples
    validation  (X_val, y_val), a DataLoader, or the fraction of the examples to hold out
    shuffle     whether the batches are dealt anew for each epoch
    seed        for that split and the order of the batches; `cg.manual_seed` also covers dropout
    compile     replay each step natively with `cg.compile`
    progress    whether to show a bar; by default, in a terminal or notebook after a second
    callback    `callback(history)` runs after each epoch, and stops the run by returning True. The
                model is then in eval mode, and the random state is put back afterwards.

    If the loss diverges, this puts the weights back and raises `nn.DivergenceError`. Ctrl-C stops
    early and keeps what has been learned. The model ends in the mode, train or eval, that it had.

    >>> model = nn.Sequential(nn.Linear(2, 16), nn.Tanh(), nn.Linear(16, 2))
    >>> X, y = cg.datasets.xor()
    >>> history = cg.fit(model, X, y, F.cross_entropy, epochs=200, lr=0.05)
    >>> model(X).argmax(1).tolist()
    [0, 1, 1, 0]
    """
    training, held_out = read_data(X, y, validation, batch_size, shuffle, seed)
    if isinstance(loss, type) or not callable(loss):
        raise TypeError(f"loss is a function such as F.mse_loss or nn.MSELoss(), not {loss!r:.60}")
    if callback is not None and not callable(callback):
        raise TypeError(f"callback is a function that takes the history, not {callback!r:.60}")
    optimizer = _optimizer_for(model, optimizer, lr)
    epochs = count("epochs", epochs, 0)
    by_example = is_made_of_values(model)
    loss_on = batch_loss(model, loss, by_example)
    step = _compiled(loss_on, optimizer, by_example) if compile else _eager(loss_on, optimizer)
    modules = model.modules() if isinstance(model, Module) else []
    if any(isinstance(module, Lazy) for module in modules):
        _size_lazy_layers(model, loss_on, training)

    history, guard, callers_context = History(), DivergenceGuard(optimizer), copy_context()
    with _restored_on_failure(modules, optimizer, history), _bar(epochs, progress) as bar:
        _set_training(model, True)
        for epoch in range(1, epochs + 1):
            mean = _Mean()
            for batch in pairs_in(training):
                latest = step(*batch)
                guard.check_loss(latest, epoch)
                mean.add(latest, len(batch[0]))
            if held_out is not None:
                _set_training(model, False)
                history.val_loss.append(_mean_loss(loss_on, held_out))
                _set_training(model, True)
            history.loss.append(mean.value)
            if bar is not None:
                bar.set_postfix_str(f"loss {mean.value:.4g}", refresh=False)
                bar.update()
            if callback is not None:
                guard.check_weights(epoch)
                history.stopped = _call_back(callback, history, model, callers_context)
                if history.stopped:
                    break
        guard.check_weights(epochs)
    return history


def _call_back(
    callback: Callable[[History], Any], history: History, model: Any, context: Context
) -> bool:
    """Whether the callback asks to stop. It may run the model without changing what comes next."""
    _set_training(model, False)
    # In a copy of the caller's context it gets the warnings that the loop mutes.
    with random_state_kept():
        answer = numbers_of(context.copy().run(callback, history))
    _set_training(model, True)
    # Only a truth value counts, as a lambda may return a plot or a path without meaning to.
    is_truth = isinstance(answer, bool | np.bool_ | np.ndarray) and np.result_type(answer) == "bool"
    return is_truth and np.size(answer) == 1 and bool(answer)


class _Mean:
    """The mean loss of the examples so far, from batches that may differ in size."""

    value, examples = 0.0, 0

    def add(self, loss: float, examples: int) -> None:
        self.examples += examples
        share = examples / self.examples
        self.value = (1 - share) * self.value + share * loss


def _mean_loss(loss_on: LossFunction, batches: Batches) -> float:
    mean = _Mean()
    for X, y in pairs_in(batches):
        mean.add(float(loss_on(X, y).item()), len(X))
    return mean.value


def _size_lazy_layers(model: Any, loss_on: LossFunction, batches: Batches) -> None:
    """Their weights must exist before they can be compiled, or copied in case of divergence."""
    with _modes_restored(model.modules()), no_grad():
        _set_training(model, False)
        loss_on(*next(pairs_in(batches)))


def _optimizer_for(model: Any, optimizer: Any, lr: float | None) -> Optimizer:
    if optimizer is None:
        if not isinstance(model, Module):
            raise TypeError(
                "a model that is not an nn.Module needs an optimizer for its parameters"
            )
        return Adam(model.parameters(), 0.01 if lr is None else lr)
    if not isinstance(optimizer, Optimizer):
        raise TypeError(
            "optimizer is one such as cg.optim.SGD(model.parameters(), lr=0.1), not"
            f" {optimizer!r:.60}"
        )
    if lr is not None:
        raise TypeError("the optimizer has its own learning rate, so leave out lr=")
    return optimizer


def _eager(loss_on: LossFunction, optimizer: Optimizer) -> Callable[..., float]:
    def step(X: Any, y: Any) -> float:
        loss = loss_on(X, y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return step


def _compiled(
    loss_on: LossFunction, optimizer: Optimizer, by_example: bool
) -> Callable[..., float]:
    from chalkgrad.autograd.compiler import compile

    step = compile(loss_on, optimizer)
    if by_example:  # An array's entries reach the function as Values.
        return lambda X, y: float(step(X.value, y.value).item())
    return lambda X, y: float(step(X, y).item())


def _set_training(model: Any, mode: bool) -> None:
    if isinstance(model, Module):
        # A user's own `train` may be a training loop, so only those of the children are called.
        Module.train(model, mode)


@contextmanager
def _modes_restored(modules: list[Module]) -> Iterator[None]:
    modes = [module.training for module in modules]
    try:
        yield
    finally:
        for module, mode in zip(modules, modes, strict=True):
            module.training = mode


@contextmanager
def _restored_on_failure(
    modules: list[Module], optimizer: Optimizer, history: History
) -> Iterator[None]:
    """However the run ends, leave a model that can be used and trained again."""
    buffers = modules[0].buffers() if modules else []
    weights = {p: copy(p.value) for p in optimizer.parameters() + buffers}
    state = optimizer.state_dict()
    try:
        # One error that says what to do is more use than a warning for each overflow.
        with np.errstate(all="ignore"), quietly(), _modes_restored(modules):
            yield
    except DivergenceError as error:
        for p, data in weights.items():
            set_data(p, data)
        optimizer.load_state_dict(state)
        error.history = history
        raise
    except KeyboardInterrupt:
        history.interrupted = True
        del history.val_loss[len(history.loss) :]
        print(f"Interrupted after {len(history.loss)} epochs; the model is kept.", file=sys.stderr)
    finally:
        optimizer.zero_grad()


def _bar(epochs: int, progress: bool | None) -> Any:
    if not find_spec("tqdm"):  # as in a browser, on a site
        return nullcontext()
    from tqdm import tqdm

    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    shown = is_watched if progress is None else progress
    delay = 0 if progress else 1
    # With leave=None, a bar that is inside another one is cleared when it ends.
    return tqdm(total=epochs, unit="epoch", disable=not shown, delay=delay, leave=None)
