"""Compile a kernel when it is first needed, and keep it on disk for every later run."""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.errors import NumbaError

Pointer: TypeAlias = Any
Loop: TypeAlias = Callable[..., bool]
F = TypeVar("F", bound=Callable[..., Any])

_loaded: list[object] = []  # A kernel's machine code lives only as long as its Python object.


def inline(function: F, fused: bool = False) -> F:
    """A helper that is compiled into its callers. If `fused`, a·b + c may round only once."""
    fastmath = {"contract"} if fused else False
    return cast(F, numba.njit(function, forceinline=True, error_model="numpy", fastmath=fastmath))


def variant(function: Any, name: str, **replacements: Any) -> Any:
    """A copy of `function`, under a name of its own, that sees other values for some globals."""
    copy = FunctionType(
        function.__code__, function.__globals__ | replacements, name, None, function.__closure__
    )
    copy.__qualname__ = name
    return copy


@cache
def _sources() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def cached(decorator: Callable[..., Any], function: Any, recipe: str = "", **names: Any) -> Any:
    """Compile `function` with `names` among its globals; `recipe` must describe those fully.

    Numba notices changes only to the file that defines a function. Here the name that it files the
    machine code under depends on all that went into it, so an upgrade can't find a stale kernel.
    """
    fingerprint = sha256(_sources() + recipe.encode()).hexdigest()[:16]
    function = variant(function, f"{function.__name__}_{fingerprint}", **names)
    try:
        compiled = _load_or_build(decorator, function)
    except (RuntimeError, OSError):  # Numba found no folder that it can write to.
        compiled = decorator(cache=False)(function)
    _loaded.append(compiled)
    return compiled


def _load_or_build(decorator: Callable[..., Any], function: Any) -> Any:
    try:
        return decorator(cache=True)(function)
    except NumbaError:  # The function itself is at fault.
        raise
    except Exception:  # Numba unpickles its files, and a damaged pickle can raise anything.
        FunctionCache(function).flush()  # With an empty index, it writes both files anew.
        return decorator(cache=True)(function)


def kernel(
    loop: Loop, *dtypes: np.dtype[Any], recipe: str = "", reorder: bool = False, **names: Any
) -> int:
    """The address of `loop`, compiled for pointers to these dtypes. The last one repeats.

    With `reorder`, it may add numbers up in any order, which lets it add several at a time.
    """
    pointers = [*dtypes, *[dtypes[-1]] * (4 - len(dtypes)), np.dtype(np.int64)]
    signature = numba.boolean(*[numba.types.CPointer(numba.from_dtype(x)) for x in pointers])
    fastmath = {"reassoc", "nsz"} if reorder else False

    def decorator(cache: bool) -> Any:
        return numba.cfunc(signature, cache=cache, error_model="numpy", fastmath=fastmath)

    return int(cached(decorator, loop, f"{signature} {recipe}", **names).address)
