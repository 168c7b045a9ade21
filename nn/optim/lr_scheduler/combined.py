"""Schedules made of others: one after another, or all at once."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Any

from chalkgrad.nn.optim.lr_scheduler.base import LRScheduler
from chalkgrad.nn.optim.lr_scheduler.plateau import ReduceLROnPlateau
from chalkgrad.nn.optim.optimizer import Optimizer


class _Combined(LRScheduler):
    def __init__(self, optimizer: Optimizer | None, schedulers: Sequence[LRScheduler]) -> None:
        self._schedulers = list(schedulers)
        if not schedulers or not all(isinstance(x, LRScheduler) for x in schedulers):
            raise TypeError(f"schedulers is a list of one or more of them, not {schedulers!r:.40}")
        self.optimizer = optimizer or schedulers[0].optimizer
        if any(x.optimizer is not self.optimizer for x in schedulers):
            raise ValueError("schedulers that are combined must all have the same optimizer")
        if any(isinstance(x, ReduceLROnPlateau) for x in schedulers):
            raise ValueError("ReduceLROnPlateau needs a measure at each step, so step it by itself")
        self.last_epoch, self._last_lr = 0, self._rates()

    def _take_over(self) -> None:
        self._set_rates([group["initial_lr"] for group in self.optimizer.param_groups])
        self._start()

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"_schedulers": [x.state_dict() for x in self._schedulers]}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        if len(states := state_dict.get("_schedulers", ())) != len(self._schedulers):
            raise ValueError(
                f"this state is for {len(states)} schedulers, but there are {len(self._schedulers)}"
            )
        super().load_state_dict({**state_dict, "_schedulers": self._schedulers})
        for scheduler, state in zip(self._schedulers, states, strict=True):
            scheduler.load_state_dict(state)


class SequentialLR(_Combined):
    """One scheduler after another, such as a warm-up and then a decay.

    `milestones` are the epochs at which the second, the third and so on take over. Each then counts
    its own epochs from 0. Call `step()` on this scheduler alone.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        schedulers: Sequence[LRScheduler],
        milestones: Sequence[int],
        last_epoch: int = -1,
    ) -> None:
        super().__init__(optimizer, schedulers)
        self._milestones = list(milestones)
        if len(milestones) != len(schedulers) - 1 or self._milestones != sorted(milestones):
            raise ValueError(
                f"{len(schedulers)} schedulers need {len(schedulers) - 1} milestones between them,"
                f" in rising order, not {milestones}"
            )
        self._take_over()  # Each of them changed the rates when it was made.
        for _ in range(last_epoch + 1):
            self.step()

    def _current(self) -> LRScheduler:
        return self._schedulers[bisect_right(self._milestones, self.last_epoch)]

    def _start(self, last_epoch: int = -1) -> None:
        self.last_epoch = 0
        self._current()._start()
        self._last_lr = self._rates()

    def step(self) -> None:  # type: ignore[override]
        """Step the scheduler whose turn it is."""
        self._advance()
        if self.last_epoch in self._milestones:
            self._current()._take_over()
        else:
            self._current().step()
        self._last_lr = self._rates()


class ChainedScheduler(_Combined):
    """Several schedulers that all step together, so that their factors multiply.

    Call `step()` on this scheduler alone.
    """

    def __init__(
        self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None = None
    ) -> None:
        super().__init__(optimizer, schedulers)

    def _start(self, last_epoch: int = -1) -> None:
        for scheduler in self._schedulers:
            scheduler._start()
        self.last_epoch, self._last_lr = 0, self._rates()

    def step(self) -> None:  # type: ignore[override]
        """Step each of them."""
        self._advance()
        for scheduler in self._schedulers:
            scheduler.step()
        self._last_lr = self._rates()
