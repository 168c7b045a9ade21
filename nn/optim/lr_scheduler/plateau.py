"""A schedule that follows a measure, such as the validation loss, instead of the clock."""

from math import inf
from typing import Any

from chalkgrad.nn.arguments import amount, count, one_of
from chalkgrad.nn.optim.lr_scheduler.base import LRScheduler, for_each_group
from chalkgrad.nn.optim.optimizer import Optimizer


class ReduceLROnPlateau(LRScheduler):
    """Multiply the rate by `factor` after more than `patience` epochs without progress.

    After each epoch, call `scheduler.step(measure)`, for example with the validation loss.

    mode       "min" for a loss, or "max" for an accuracy
    threshold  the least gain that counts: a share of the best so far, or with
               threshold_mode="abs" an amount
    cooldown   epochs after a cut in which none is counted as bad
    min_lr     the lowest rate; a cut smaller than `eps` is not made
    """

    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: Any = 0.0,
        eps: float = 1e-8,
    ) -> None:
        self.min_lrs = [amount("min_lr", x) for x in for_each_group("min_lr", min_lr, optimizer)]
        self.optimizer, self.mode = optimizer, one_of("mode", mode, "min", "max")
        self.factor, self.eps = amount("factor", factor, 1), amount("eps", eps)
        self.patience, self.cooldown = amount("patience", patience), count("cooldown", cooldown, 0)
        self.threshold = amount("threshold", threshold)
        self.threshold_mode = one_of("threshold_mode", threshold_mode, "rel", "abs")
        self.best = inf if mode == "min" else -inf
        self.last_epoch = self.num_bad_epochs = self.cooldown_counter = 0
        self._last_lr = self._rates()

    def _is_progress(self, measure: float) -> bool:
        margin = -self.threshold if self.mode == "min" else self.threshold
        goal = self.best * (1 + margin) if self.threshold_mode == "rel" else self.best + margin
        return measure < goal if self.mode == "min" else measure > goal

    def _cut(self, rate: float, lowest: float) -> float:
        lower = max(rate * self.factor, lowest)
        return lower if rate - lower > self.eps else rate

    def step(self, metrics: Any) -> None:  # type: ignore[override]
        """Report this epoch's measure, and cut the rates if it is time to."""
        measure = float(metrics.item() if hasattr(metrics, "item") else metrics)
        self._advance()
        if self._is_progress(measure):
            self.best, self.num_bad_epochs = measure, 0
        else:
            self.num_bad_epochs += 1
        if self.cooldown_counter:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown_counter - 1, 0
        rates = self._rates()
        if self.num_bad_epochs > self.patience:
            rates = list(map(self._cut, rates, self.min_lrs))
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
        self._set_rates(rates)
