"""`torch.cuda.amp`. Mixed precision acts only on a GPU, so PyTorch too turns it off on the CPU."""

from contextlib import ContextDecorator
from typing import Any


class autocast(ContextDecorator):
    """Lower the precision of ops on the GPU, in a block or a function. Here there are none."""

    def __init__(self, enabled: bool = True, dtype: Any = None) -> None:
        self.enabled, self.dtype = enabled, dtype

    def __enter__(self) -> None:
        """Ops on the CPU keep their precision."""

    def __exit__(self, *error: object) -> None:
        """Nothing was changed."""


class GradScaler:
    """Scale the loss so that half-precision gradients survive. Here the scale is always 1."""

    def __init__(self, *, enabled: bool = True) -> None:
        self.enabled = enabled

    def scale(self, outputs: Any) -> Any:
        """The loss, as it is."""
        return outputs

    def unscale_(self, optimizer: Any) -> None:
        """The gradients have their true size already."""

    def step(self, optimizer: Any) -> Any:
        """Take the optimizer's step."""
        return optimizer.step()

    def update(self) -> None:
        """The scale stays 1."""
