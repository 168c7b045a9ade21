"""What every scheduler shares: it counts epochs, and writes each group's "lr"."""

from collections.abc import Mapping, Sequence
from copy import copy
from numbers import Integral
from typing import Any

from chalkgrad.autograd.mode import active_tracer
from chalkgrad.nn.optim.optimizer import Optimizer


class LRScheduler:
    """The base class. A subclass sets its attributes, calls this `__init__`, and writes `get_lr`.

    last_epoch  as an attribute, the epoch t: how many times `step()` has been called
    base_lrs    each group's rate before any schedule, which the formulas call lr₀
    """

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        """Set the optimizer's rates for epoch t = 0. Each call of `step()` then adds 1 to t.

        lr₀ is the rate that the optimizer was made with. To resume a run, load the optimizer's
        state_dict, and pass the number of the last finished epoch as `last_epoch`.
        """
        self.optimizer = checked_optimizer(optimizer)
        groups = optimizer.param_groups
        if last_epoch != -1 and not all("initial_lr" in group for group in groups):
            raise KeyError(
                'last_epoch resumes a schedule, but the optimizer has no "initial_lr" from one.'
                " Load the optimizer's state_dict first"
            )
        self.base_lrs = [group.setdefault("initial_lr", group["lr"]) for group in groups]
        self._start(last_epoch)

    def _start(self, last_epoch: int = -1) -> None:
        self.last_epoch, self._step_count = last_epoch, 0
        self.step()

    def _take_over(self) -> None:
        """Begin from epoch 0, after another scheduler has had its turn."""
        self.step(0)

    def get_lr(self) -> list[float]:
        """Compute each group's rate for epoch `self.last_epoch`."""
        raise NotImplementedError(f"{type(self).__name__} needs a get_lr(self) method")

    def _get_lr_after_jump(self) -> list[float]:
        """The same, when the present rates are not those of the epoch before."""
        return self.get_lr()

    def step(self, epoch: Any = None) -> None:
        """Move on to the next epoch, or jump to `epoch`, and give the optimizer its rates."""
        if epoch is not None and not isinstance(epoch, Integral):
            raise TypeError(
                f"{type(self).__name__}.step() takes no loss, only ReduceLROnPlateau's does. Call"
                " it with no argument, or with an epoch as an int"
            )
        self._advance(epoch)
        self._step_count += 1
        self._set_rates(self.get_lr() if epoch is None else self._get_lr_after_jump())

    def _advance(self, epoch: Any = None) -> None:
        if tracer := active_tracer():
            tracer.on_schedule()
        self.last_epoch = self.last_epoch + 1 if epoch is None else int(epoch)

    def _rates(self) -> list[float]:
        return [group["lr"] for group in self.optimizer.param_groups]

    def _set_rates(self, rates: Sequence[float]) -> None:
        groups = self.optimizer.param_groups
        if len(rates) != len(groups):
            raise ValueError(
                f"{type(self).__name__} has {len(rates)} rates for {len(groups)} groups of"
                " parameters. Make the scheduler after the last add_param_group"
            )
        self._last_lr = [float(rate) for rate in rates]
        for group, rate in zip(groups, self._last_lr, strict=True):
            group["lr"] = rate

    def get_last_lr(self) -> list[float]:
        """The rate that each group was last given."""
        return list(self._last_lr)

    def state_dict(self) -> dict[str, Any]:
        """A copy of the settings and the progress, for `cg.save`. Functions are left out."""
        kept = {name: x for name, x in vars(self).items() if name != "optimizer"}
        return {name: copy(x) for name, x in kept.items() if not _holds_functions(x)}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Carry on from a `state_dict`. The present rates are in the optimizer's, so load both."""
        if missing := self.state_dict().keys() - state_dict.keys():
            raise ValueError(
                f"this state is not from {type(self).__name__}: it lacks {sorted(missing)}"
            )
        vars(self).update({name: copy(x) for name, x in state_dict.items()})


def _holds_functions(x: Any) -> bool:
    return any(map(callable, x if isinstance(x, list) else [x]))


def checked_optimizer(optimizer: Any) -> Optimizer:
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"a scheduler takes an optimizer first, not {optimizer!r:.40}")
    return optimizer


def for_each_group(name: str, given: Any, optimizer: Optimizer) -> list[Any]:
    """A setting that is one for all the groups of parameters, or a list with one for each."""
    groups = len(checked_optimizer(optimizer).param_groups)
    if not isinstance(given, list | tuple):
        return [given] * groups
    if len(given) != groups:
        raise ValueError(f"{name} has {len(given)} entries for {groups} groups of parameters")
    return list(given)
