"""Schedules that multiply the first rate by a factor, which is a formula of the epoch t."""

from bisect import bisect_right
from collections.abc import Iterable
from math import cos, pi
from typing import Any

from chalkgrad.nn.arguments import amount, count, positive
from chalkgrad.nn.optim.lr_scheduler.base import LRScheduler, for_each_group
from chalkgrad.nn.optim.optimizer import Optimizer


class _Scaled(LRScheduler):
    """lr = eta_min + (first rate − eta_min) · scale(t).

    Each step changes the present rate by scale(t) / scale(t − 1). That gives the same numbers,
    and lets several schedulers, or the user, change one optimizer's rate together.
    """

    eta_min = 0.0

    def scale(self, t: int) -> float:
        """The factor at epoch t."""
        raise NotImplementedError

    def get_lr(self) -> list[float]:
        t, low = self.last_epoch, self.eta_min
        if t and self._step_count == 1:  # The optimizer of a resumed run has its rates already.
            return self._rates()
        now, before = self.scale(t), self.scale(t - 1) if t else 1.0
        if now == before:
            return self._rates()
        if before == 0:  # The ratio would divide by 0.
            pairs = zip(self._rates(), self.base_lrs, strict=True)
            return [lr + (base - low) * now for lr, base in pairs]
        return [low + (lr - low) * (now / before) for lr in self._rates()]

    def _get_lr_after_jump(self) -> list[float]:
        low = self.eta_min
        return [low + (base - low) * self.scale(self.last_epoch) for base in self.base_lrs]


class StepLR(_Scaled):
    """Multiply the rate by `gamma` every `step_size` epochs: lr = lr₀ · gamma^⌊t / step_size⌋.

    >>> optimizer = cg.optim.SGD([Value(0.0)], lr=1.0)
    >>> scheduler = cg.optim.lr_scheduler.StepLR(optimizer, step_size=2, gamma=0.5)
    >>> for epoch in range(4):
    ...     print(scheduler.get_last_lr(), end=" ")
    ...     optimizer.step()
    ...     scheduler.step()
    [1.0] [1.0] [0.5] [0.5]
    """

    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        positive("step_size", step_size)
        self.step_size, self.gamma = step_size, amount("gamma", gamma)
        super().__init__(optimizer, last_epoch)

    def scale(self, t: int) -> float:
        return self.gamma ** (t // self.step_size)


class MultiStepLR(_Scaled):
    """Multiply the rate by `gamma` at each epoch in `milestones`.

    At epoch t, lr = lr₀ · gammaᵏ, where k milestones are at or before t.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Iterable[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:
        self.milestones, self.gamma = sorted(milestones), amount("gamma", gamma)
        super().__init__(optimizer, last_epoch)

    def scale(self, t: int) -> float:
        return self.gamma ** bisect_right(self.milestones, t)


class ExponentialLR(_Scaled):
    """Multiply the rate by `gamma` every epoch: at epoch t, lr = lr₀ · gammaᵗ."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = amount("gamma", gamma)
        super().__init__(optimizer, last_epoch)

    def scale(self, t: int) -> float:
        return self.gamma**t


class ConstantLR(_Scaled):
    """Use `factor` times the rate for the first `total_iters` epochs, and then the rate itself."""

    def __init__(
        self,
        optimizer: Optimizer,
        factor: float = 1 / 3,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        self.factor = amount("factor", factor, 1)
        self.total_iters = count("total_iters", total_iters, 0)
        super().__init__(optimizer, last_epoch)

    def scale(self, t: int) -> float:
        return self.factor if t < self.total_iters else 1.0


class LinearLR(_Scaled):
    """Go in a line from `start_factor` to `end_factor` times the rate, as in a warm-up.

    At epoch t, lr = lr₀ · (start_factor + (end_factor − start_factor) · min(t / total_iters, 1)).
    """

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        self.start_factor = amount("start_factor", start_factor, 1)
        self.end_factor = amount("end_factor", end_factor, 1)
        self.total_iters = amount("total_iters", total_iters)
        super().__init__(optimizer, last_epoch)

    def scale(self, t: int) -> float:
        done = _share_done(t, self.total_iters)
        return (1 - done) * self.start_factor + done * self.end_factor


class PolynomialLR(_Scaled):
    """Take the rate to 0, where it stays: at epoch t, lr = lr₀ · (1 − t / total_iters)^power."""

    def __init__(
        self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1
    ) -> None:
        self.total_iters, self.power = amount("total_iters", total_iters), amount("power", power)
        super().__init__(optimizer, last_epoch)

    def scale(self, t: int) -> float:
        return float((1 - _share_done(t, self.total_iters)) ** self.power)


def _share_done(t: int, total: float) -> float:
    return t / total if t < total else 1.0


class CosineAnnealingLR(_Scaled):
    """Take the rate down to `eta_min` in `T_max` epochs, along half a cosine wave.

    At epoch t, lr = eta_min + (lr₀ − eta_min) · (1 + cos(π t / T_max)) / 2. After `T_max`, it
    rises again.
    """

    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        positive("T_max", T_max)
        self.T_max, self.eta_min = T_max, amount("eta_min", eta_min)
        super().__init__(optimizer, last_epoch)

    def scale(self, t: int) -> float:
        return (1 + cos(pi * t / self.T_max)) / 2


class _OfFunctions(LRScheduler):
    def __init__(self, optimizer: Optimizer, lr_lambda: Any, last_epoch: int = -1) -> None:
        self.lr_lambdas = for_each_group("lr_lambda", lr_lambda, optimizer)
        if not all(map(callable, self.lr_lambdas)):
            raise TypeError(f"lr_lambda is a function of the epoch, not {lr_lambda!r:.40}")
        super().__init__(optimizer, last_epoch)

    def _times_factors(self, rates: list[float]) -> list[float]:
        return [lr * f(self.last_epoch) for lr, f in zip(rates, self.lr_lambdas, strict=False)]


class LambdaLR(_OfFunctions):
    """At epoch t, lr = lr₀ · lr_lambda(t). A list has a function for each group of parameters."""

    def get_lr(self) -> list[float]:
        return self._times_factors(self.base_lrs)


class MultiplicativeLR(_OfFunctions):
    """At each epoch t after the first, multiply the present rate by `lr_lambda(t)`."""

    def get_lr(self) -> list[float]:
        return self._rates() if self._step_count == 1 else self._times_factors(self._rates())
