"""Notice when training has blown up, or can't work at all, and say what to do."""

from math import isfinite

import numpy as np

from chalkgrad.nn.optim import Optimizer
from chalkgrad.nn.training.history import BLOWN_UP, DivergenceError


class DivergenceGuard:
    """Watches the losses and the weights of one run."""

    def __init__(self, optimizer: Optimizer) -> None:
        self._optimizer = optimizer
        self._first: float | None = None

    def check_loss(self, loss: float, epoch: int) -> None:
        """Call this after each step. A loss is judged against the first one."""
        if self._first is None:
            self._check_start(loss)
            self._first = loss
        if not abs(loss) <= BLOWN_UP * max(abs(self._first), 1):  # A nan fails this too.
            raise self._error(f"the loss went from {self._first:.4g} to {loss:.4g}", epoch)

    def check_weights(self, epoch: int) -> None:
        """An update can overflow before any loss has shown it."""
        if not all(np.isfinite(p.value).all() for p in self._optimizer.parameters()):
            raise self._error("the weights are no longer finite", epoch)

    def _check_start(self, loss: float) -> None:
        if not any(p.has_grad for p in self._optimizer.parameters()):
            raise ValueError(
                "the loss depends on none of the optimizer's parameters. If you have made a new"
                " model, make a new optimizer for it"
            )
        if not isfinite(loss):
            raise DivergenceError(
                f"the loss is {loss} before any training. To find the op where that begins, run"
                " loss(model(X), y).backward()"
            )

    def _error(self, symptom: str, epoch: int) -> DivergenceError:
        groups = self._optimizer.param_groups
        rates = " and ".join(f"{group['lr']:g}" for group in groups if "lr" in group)
        return DivergenceError(
            f"training diverged: by epoch {epoch}, {symptom}. Try a learning rate below {rates}, or"
            " scale X and y to about 1. The weights have been put back as they were before this"
            " call"
        )
