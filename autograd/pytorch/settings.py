"""PyTorch's global switches: recording, printing, threads and the GPU libraries."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from chalkgrad.autograd.methods.tensor import PRINT_OPTIONS
from chalkgrad.autograd.mode import enable_grad, is_grad_enabled, no_grad, set_recording
from chalkgrad.autograd.pytorch.amp import GradScaler, autocast
from chalkgrad.autograd.pytorch.missing import explain_module


class set_grad_enabled:
    """Turn recording on or off: from now on, for a `with` block, or for a decorated function."""

    def __init__(self, mode: bool) -> None:
        self._mode, self._earlier = bool(mode), is_grad_enabled()
        set_recording(self._mode)

    def __enter__(self) -> None:
        set_recording(self._mode)

    def __exit__(self, *error: object) -> None:
        set_recording(self._earlier)

    def __call__(self, function: Callable[..., Any]) -> Any:
        set_recording(self._earlier)
        return enable_grad(function) if self._mode else no_grad(function)


def inference_mode(mode: Any = True) -> Any:
    """The same as `no_grad`, or with False as `enable_grad`."""
    if callable(mode):
        return no_grad(mode)
    return no_grad() if mode else enable_grad()


_PROFILES = {
    "default": dict(PRINT_OPTIONS),
    "short": PRINT_OPTIONS | {"precision": 2, "edgeitems": 2},
    "full": PRINT_OPTIONS | {"threshold": sys.maxsize},
}


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Choose how tensors print. A `profile` of "default", "short" or "full" starts afresh.

    `.data` and `.grad` are arrays, and follow `np.set_printoptions`.
    """
    if profile is not None:
        if profile not in _PROFILES:
            raise ValueError(f"profile is one of {list(_PROFILES)}, not {profile!r}")
        PRINT_OPTIONS.clear()
        PRINT_OPTIONS.update(_PROFILES[profile])
    given: dict[str, Any] = {
        "precision": precision,
        "threshold": threshold,
        "edgeitems": edgeitems,
        "max_line_width": linewidth,
    }
    PRINT_OPTIONS.update({name: x for name, x in given.items() if x is not None})
    if sci_mode is not None:
        formatter = {"float_kind": _in_scientific_notation} if sci_mode else None
        PRINT_OPTIONS.update(suppress_small=not sci_mode, formatter=formatter)


def _in_scientific_notation(x: float) -> str:
    return f"{x:.{PRINT_OPTIONS['precision']}e}"


def set_num_threads(threads: int) -> None:
    """Accept a number of threads. Ops run in one, and OMP_NUM_THREADS governs matrix products."""
    if threads < 1:
        raise ValueError(f"the number of threads must be at least 1, not {threads}")


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Nothing need be done, since every op is deterministic."""


def set_float32_matmul_precision(precision: str) -> None:
    """Accept PyTorch's leave to round more coarsely. Products keep their full precision."""
    if precision not in ("highest", "high", "medium"):
        raise ValueError(f'precision is "highest", "high" or "medium", not {precision!r}')


def _module(name: str, doc: str, **members: Any) -> Any:
    """A module that is too small for a file, and can be imported as `chalkgrad.<name>`."""
    module = sys.modules[f"chalkgrad.{name}"] = ModuleType(f"chalkgrad.{name}", doc)
    vars(module).update(members)
    return module


def _is_available() -> bool:
    """False, as there is only the CPU."""
    return False


def _device_count() -> int:
    """0, as there is only the CPU."""
    return 0


def _on_each_gpu(*args: Any) -> None:
    """There is no GPU, so there is nothing to do."""


_NO_GPU: dict[str, Any] = {"is_available": _is_available, "device_count": _device_count}
_NO_GPU |= dict.fromkeys(
    ("manual_seed", "manual_seed_all", "synchronize", "empty_cache"), _on_each_gpu
)
_ABSENT = "Reports that there is no such device, so that PyTorch code chooses the CPU."
cuda, mps = (_module(name, _ABSENT, **_NO_GPU) for name in ("cuda", "mps"))
cuda.amp = _module(
    "cuda.amp", "Mixed precision, which is off.", autocast=autocast, GradScaler=GradScaler
)
accelerator = _module("accelerator", _ABSENT, **_NO_GPU, current_accelerator=lambda **_: None)
backends = _module(
    "backends",
    "PyTorch's switches for GPU libraries, none of which is present.",
    mps=_module("backends.mps", _ABSENT, is_available=_is_available, is_built=_is_available),
    cudnn=_module(
        "backends.cudnn",
        _ABSENT,
        is_available=_is_available,
        enabled=False,
        deterministic=True,
        benchmark=False,
    ),
)
explain_module(cuda.__name__, "cuda")
