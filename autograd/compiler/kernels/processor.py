"""The processor that kernels are written for."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding


class Processor(NamedTuple):
    name: str  # as LLVM knows it
    features: str
    vector_bytes: int
    registers: int  # for vectors


@cache
def host() -> Processor:
    name = binding.get_host_cpu_name()
    if not binding.get_process_triple().startswith("x86_64"):
        return Processor(name, "", 16, 32)  # ARM's NEON
    features = binding.get_host_cpu_features()
    if features["avx512f"]:
        return Processor(name, features.flatten(), 64, 32)
    return Processor(name, features.flatten(), 32 if features["avx"] else 16, 16)


def lanes_of(dtype: np.dtype[Any]) -> int:
    """How many such numbers fill a vector."""
    return host().vector_bytes // max(dtype.itemsize, 4)


def registers() -> int:
    return host().registers
