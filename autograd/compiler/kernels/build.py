"""Turn descriptions of kernels into machine code. Each takes LLVM a few milliseconds."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cache
from threading import Lock
from time import perf_counter
from typing import Any, NamedTuple, Protocol

from llvmlite import binding, ir

from chalkgrad.autograd.compiler.kernels import processor
from chalkgrad.autograd.compiler.kernels.code import Code

_MOST_KEPT = 2000  # kernels, beyond those that programs still use
_PATIENCE = 0.5  # seconds, after which we say what the wait is for


class Kernel(Protocol):
    def write(self, code: Code) -> None: ...


class Built(NamedTuple):
    address: int
    engine: Any  # The machine code lives only as long as this.


_built: dict[Any, Built] = {}  # the oldest first
_lock = Lock()

binding.initialize_native_target()
binding.initialize_native_asmprinter()


def build(kernels: Sequence[Kernel]) -> list[Built]:
    """The machine code for each kernel. Equal descriptions share it."""
    host = processor.host()
    keys = [(host, type(kernel), kernel) for kernel in kernels]
    with _lock:
        if new := [key for key in dict.fromkeys(keys) if key not in _built]:
            engine = _compiled(written([kernel for _, _, kernel in new]), host)
            for i, key in enumerate(new):
                _built[key] = Built(engine.get_function_address(f"kernel{i}"), engine)
        found = [_built[key] for key in keys]
        for key in list(_built)[:-_MOST_KEPT]:
            del _built[key]
    return found


def written(kernels: Sequence[Kernel]) -> str:
    """The kernels in LLVM's own language."""
    module, deadline = ir.Module(), perf_counter() + _PATIENCE
    for i, kernel in enumerate(kernels):
        code = Code(module, f"kernel{i}")
        kernel.write(code)
        code.finish()
        if perf_counter() > deadline:
            print(f"chalkgrad: compiling {len(kernels)} kernels…", file=sys.stderr, flush=True)
            deadline = float("inf")
    return str(module)


def _new_machine(host: processor.Processor) -> Any:
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(host.name, host.features, jit=True)


_shared_machine = cache(_new_machine)


def _compiled(text: str, host: processor.Processor) -> Any:
    """An engine that holds the machine code, and little else.

    A target machine that has compiled something keeps most of a megabyte. So one of them compiles
    everything, and each engine only loads the result.
    """
    # A context of its own is freed with the module, where the global one would only grow.
    machine, module = _shared_machine(host), binding.parse_assembly(text, binding.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _new_machine(host))
    engine.add_object_file(binding.ObjectFileRef.from_data(machine.emit_object(module)))
    engine.finalize_object()
    return engine
