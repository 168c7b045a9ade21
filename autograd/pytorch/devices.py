"""PyTorch's ways to choose a device. There is only the CPU, so they all lead there."""

from typing import Any

ONLY_THE_CPU = (
    'chalkgrad runs only on the CPU. Write device = "cuda" if torch.cuda.is_available() else'
    ' "cpu", and then .to(device)'
)


class device:
    """Where a tensor lives, which is always the CPU.

    >>> cg.device("cpu")
    device(type='cpu')
    """

    __slots__ = ()
    type = "cpu"
    index = None

    def __init__(self, type: Any = "cpu", index: int | None = None) -> None:
        check_device(f"{type}:{index}" if index else type)

    def __repr__(self) -> str:
        return "device(type='cpu')"

    def __str__(self) -> str:
        return "cpu"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device)

    def __hash__(self) -> int:
        return hash("cpu")


def is_device(x: Any) -> bool:
    """Whether an argument of `.to` names a device, and not a type."""
    if isinstance(x, str):
        return x.partition(":")[0] in ("cpu", "cuda", "mps", "xpu", "xla", "meta")
    return isinstance(x, device) or type(x) is int


def check_device(wanted: Any) -> None:
    """Accept None and each way to name the CPU, and refuse any other device."""
    is_cpu = isinstance(wanted, device) or (isinstance(wanted, str) and wanted in ("cpu", "cpu:0"))
    if wanted is not None and not is_cpu:
        raise ValueError(f"there is no device {wanted!r}: {ONLY_THE_CPU}")


def set_default_device(device: Any) -> None:
    """Accept the CPU, where every tensor is made."""
    check_device(device)
