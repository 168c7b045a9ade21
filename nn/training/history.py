"""What `fit` reports."""

from collections.abc import Iterator
from dataclasses import dataclass, field

BLOWN_UP = 1e10  # A loss has diverged once it is this many times the first one.


@dataclass(repr=False)
class History:
    """The losses of a run, one for each epoch. `history["loss"]` is `history.loss`.

    loss         the mean training loss during the epoch, each batch's from before its update
    val_loss     the validation loss after the epoch; empty without validation data
    interrupted  whether Ctrl-C ended the run early
    stopped      whether the callback ended it
    """

    loss: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)
    interrupted: bool = False
    stopped: bool = False

    def keys(self) -> list[str]:
        """The curves that there are, so that `dict(history)` works."""
        return ["loss", "val_loss"] if self.val_loss else ["loss"]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __getitem__(self, name: str) -> list[float]:
        return {"loss": self.loss, "val_loss": self.val_loss}[name]

    def __repr__(self) -> str:
        parts = [f"{len(self.loss)} epochs"]
        parts += [
            f"{name} {self[name][0]:.4g} → {self[name][-1]:.4g}" for name in self if self[name]
        ]
        parts += ["interrupted"] * self.interrupted + ["stopped"] * self.stopped
        return f"History({', '.join(parts)})"


class DivergenceError(RuntimeError):
    """The loss blew up. `.history` has the epochs up to then."""

    history: History
