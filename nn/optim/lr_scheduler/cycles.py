"""Schedules in which the rate rises as well as falls."""

from collections.abc import Callable
from math import cos, floor, pi
from typing import Any

from chalkgrad.nn.arguments import amount, count, one_of, positive
from chalkgrad.nn.optim.lr_scheduler.base import LRScheduler, for_each_group
from chalkgrad.nn.optim.optimizer import Optimizer


def _between(start: float, end: float, share: float) -> float:
    return (1 - share) * start + share * end


def _eased(share: float) -> float:
    """From 0 to 1 along half a cosine wave."""
    return (1 - cos(pi * share)) / 2


class CosineAnnealingWarmRestarts(LRScheduler):
    """Fall to `eta_min` along half a cosine wave in `T_0` epochs, and start again.

    t epochs into a fall of length T, lr = eta_min + (lr₀ − eta_min) · (1 + cos(π t / T)) / 2. Each
    fall takes `T_mult` times as long as the one before.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0.0,
        last_epoch: int = -1,
    ) -> None:
        self.T_0, self.T_mult = count("T_0", T_0), count("T_mult", T_mult)
        self.eta_min = amount("eta_min", eta_min)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        fallen = _eased(self.T_cur / self.T_i)
        return [_between(base, self.eta_min, fallen) for base in self.base_lrs]

    def step(self, epoch: Any = None) -> None:
        """Move on to the next epoch, or to `epoch`, which may have a fraction for the batch."""
        t = self.last_epoch + 1 if epoch is None else amount("epoch", epoch)
        self.T_cur: float = t % self.T_0 if self.T_mult == 1 else t  # the time since the restart
        self.T_i: int = self.T_0  # the length of this fall
        while self.T_cur >= self.T_i:
            self.T_cur, self.T_i = self.T_cur - self.T_i, self.T_i * self.T_mult
        super().step(floor(t))


class _Cycle(LRScheduler):
    """The momentum may move against the rate: it is lowest where the rate is highest."""

    def _begin(self, optimizer: Optimizer, rates: list[float], last_epoch: int) -> None:
        """Start from these rates in place of the optimizer's, unless a run is being resumed."""
        if last_epoch == -1:
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["initial_lr"] = rate
        LRScheduler.__init__(self, optimizer, last_epoch)

    def _note_momentum(self, optimizer: Optimizer, cycles: bool, low: Any, high: Any) -> None:
        """Write the range of the momentum into each group, if it `cycles`."""
        self.cycle_momentum = cycles
        if not cycles:
            return
        lows = for_each_group("base_momentum", low, optimizer)
        highs = for_each_group("max_momentum", high, optimizer)
        if not {"momentum", "betas"} & optimizer.defaults.keys():
            raise ValueError(
                f"{type(optimizer).__name__} has no momentum to cycle: pass cycle_momentum=False"
            )
        for group, low, high in zip(optimizer.param_groups, lows, highs, strict=True):
            group["base_momentum"] = amount("base_momentum", low, 1)
            group["max_momentum"] = amount("max_momentum", high, 1)

    def _set_momentum(self, height: float) -> None:
        """`height` is 0 at the foot of the cycle and 1 at its peak."""
        for group in self.optimizer.param_groups if self.cycle_momentum else ():
            momentum = _between(group["max_momentum"], group["base_momentum"], height)
            if "betas" in group:
                group["betas"] = (momentum, *group["betas"][1:])
            else:
                group["momentum"] = momentum


class CyclicLR(_Cycle):
    """Rise in a line from `base_lr` to `max_lr` and fall back, over and over. Step it each batch.

    step_size_up    the number of steps in each rise
    step_size_down  the number in each fall; by default the same
    mode            "triangular"; "triangular2", which halves the height with each cycle; or
                    "exp_range", which multiplies it by gammaᵗ at step t
    scale_fn        in place of `mode`, a factor of your own for the height. It takes the cycle's
                    number, from 1, or with scale_mode="iterations" the step t.
    cycle_momentum  also take the momentum, or Adam's β₁, from `max_momentum` down to
                    `base_momentum` as the rate rises, and back as it falls
    """

    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: Any,
        max_lr: Any,
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[int], float] | None = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: Any = 0.8,
        max_momentum: Any = 0.9,
        last_epoch: int = -1,
    ) -> None:
        lows = [amount("base_lr", x) for x in for_each_group("base_lr", base_lr, optimizer)]
        self.max_lrs = [amount("max_lr", x) for x in for_each_group("max_lr", max_lr, optimizer)]
        self.step_size_up = positive("step_size_up", step_size_up)
        down = step_size_up if step_size_down is None else step_size_down
        self.step_size_down = amount("step_size_down", down)
        if scale_fn is None:
            one_of("mode", mode, "triangular", "triangular2", "exp_range")
        self.mode, self.gamma, self.scale_fn = mode, amount("gamma", gamma), scale_fn
        self.scale_mode = one_of("scale_mode", scale_mode, "cycle", "iterations")
        self._note_momentum(optimizer, cycle_momentum, base_momentum, max_momentum)
        self._begin(optimizer, lows, last_epoch)

    def _peak(self, cycle: int, t: int) -> float:
        if self.scale_fn is not None:
            return self.scale_fn(cycle if self.scale_mode == "cycle" else t)
        if self.mode == "triangular2":
            return 0.5 ** (cycle - 1)
        return self.gamma**t if self.mode == "exp_range" else 1.0

    def get_lr(self) -> list[float]:
        up, down = self.step_size_up, self.step_size_down
        finished, t = divmod(self.last_epoch, up + down)
        triangle = t / up if t <= up else 1 - (t - up) / down
        height = triangle * self._peak(int(finished) + 1, self.last_epoch)
        self._set_momentum(height)
        return [_between(*ends, height) for ends in zip(self.base_lrs, self.max_lrs, strict=True)]


class OneCycleLR(_Cycle):
    """Rise to `max_lr`, and then fall far below the start. Step it after each batch.

    total_steps       the length of the run; or give `epochs` and `steps_per_epoch`
    pct_start         the share of the run that rises
    anneal_strategy   the shape of each phase, "cos" or "linear"
    cycle_momentum    also take the momentum, or Adam's β₁, from `max_momentum` down to
                      `base_momentum` as the rate rises, and back as it falls
    div_factor        the first rate is max_lr / div_factor, whatever the optimizer's was
    final_div_factor  the last rate is the first / final_div_factor
    three_phase       fall back to the first rate as fast as it rose, and only then to the last
    """

    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: Any,
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: Any = 0.85,
        max_momentum: Any = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        if total_steps is None:
            if epochs is None or steps_per_epoch is None:
                raise ValueError("OneCycleLR needs total_steps, or epochs and steps_per_epoch")
            total_steps = count("epochs", epochs) * count("steps_per_epoch", steps_per_epoch)
        self.total_steps = count("total_steps", total_steps)
        self.anneal_strategy = one_of("anneal_strategy", anneal_strategy, "cos", "linear")
        rise = amount("pct_start", pct_start, 1) * total_steps - 1
        # A corner of the curve is (step, rate / first rate, height for `_set_momentum`).
        self._corners = [(0.0, 1.0, 0.0), (rise, div_factor, 1.0)]
        self._corners += [(2 * rise, 1.0, 0.0)] if three_phase else []
        self._corners += [(total_steps - 1, 1 / final_div_factor, 0.0)]
        peaks = [amount("max_lr", x) for x in for_each_group("max_lr", max_lr, optimizer)]
        self._note_momentum(optimizer, cycle_momentum, base_momentum, max_momentum)
        self._begin(optimizer, [peak / div_factor for peak in peaks], last_epoch)

    def get_lr(self) -> list[float]:
        t, corners = self.last_epoch, self._corners
        if t > self.total_steps:
            raise ValueError(
                f"this is step {t} of a OneCycleLR of {self.total_steps}. Set total_steps to the"
                " number of batches in the whole run"
            )
        phase = next((i for i in range(1, len(corners)) if t <= corners[i][0]), len(corners) - 1)
        (start, factor0, height0), (end, factor1, height1) = corners[phase - 1 : phase + 1]
        share = (t - start) / (end - start) if end != start else 1.0
        share = _eased(share) if self.anneal_strategy == "cos" else share
        self._set_momentum(_between(height0, height1, share))
        return [base * _between(factor0, factor1, share) for base in self.base_lrs]
