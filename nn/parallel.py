"""PyTorch's wrapper for several GPUs, as it behaves on a machine that has none."""

from collections.abc import Sequence
from typing import Any

from chalkgrad.autograd.pytorch.devices import check_device
from chalkgrad.nn.module import Module


class DataParallel(Module):
    """Call `module` on the whole batch. Its keys in a state_dict start with "module."."""

    def __init__(self, module: Module, device_ids: Sequence[Any] | None = None) -> None:
        for device in device_ids or ():
            check_device(device)
        self.module = module

    def forward(self, *inputs: Any, **settings: Any) -> Any:
        return self.module(*inputs, **settings)
