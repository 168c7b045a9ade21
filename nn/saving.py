"""Save weights as a `.npz` file, which holds no pickle and so can't run code when it is opened.

Version 1 is a zip of `.npy` files: one for each array, named by its key, and `__chalkgrad__.npy`,
a JSON string {"version": 1, "contents": tree}. A tree is a JSON number, string, boolean or null,
or one of {"array": name}, {"list": [tree, …]}, {"tuple": [tree, …]}, {"dict": [[key, tree], …]}.
"""

import io
import json
import os
import re
import zipfile
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib.format import read_array, write_array

from chalkgrad.autograd.files import replacing
from chalkgrad.autograd.node import Array
from chalkgrad.autograd.pytorch.devices import check_device
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.nn.arguments import numbers_in

VERSION = 1
_HEADER = "__chalkgrad__"

File = str | os.PathLike[str] | IO[bytes]


def save(
    obj: Any = None, f: File | None = None, *, state_dict: Any = None, path: File | None = None
) -> None:
    """Write `obj`, such as `model.state_dict()`, to `f`, which is a path or an open binary file.

    A checkpoint, such as {"model": model.state_dict(), "epoch": 3}, can be saved as well: tensors,
    numbers and text, alone or in dicts, lists and tuples. If writing to a path fails or is
    interrupted, the old file stays. `state_dict` and `path` are other names for `obj` and `f`.
    """
    obj, f = _either(obj, state_dict, "something to save"), _either(f, path, "a path")
    if not _is_file(f) or hasattr(obj, "state_dict"):
        raise TypeError(
            f"cg.save takes tensors and then a path, but got a {type(obj).__name__} and a"
            f" {type(f).__name__}: write cg.save(model.state_dict(), path)"
        )
    arrays = {_HEADER: np.array("")}
    contents = _described(obj, "", arrays)
    arrays[_HEADER] = np.array(json.dumps({"version": VERSION, "contents": contents}))
    target: Any = replacing(f) if isinstance(f, str | os.PathLike) else nullcontext(f)
    with target as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                write_array(entry, array, allow_pickle=False)


def _either(given: Any, by_other_name: Any, what: str) -> Any:
    if (given is None) == (by_other_name is None):
        raise TypeError(f"give {what} once, as in cg.save(model.state_dict(), path), cg.load(path)")
    return by_other_name if given is None else given


def _is_file(f: Any) -> bool:
    return isinstance(f, str | os.PathLike) or hasattr(f, "write")


def _described(x: Any, path: str, arrays: dict[str, Array]) -> Any:
    """x as a tree for JSON. Its arrays are added to `arrays`."""
    x = x.item() if isinstance(x, np.generic) else x
    if x is None or isinstance(x, str | int | float):
        return x
    if isinstance(x, Mapping):
        for key in x:
            if not isinstance(key, str | int):
                raise TypeError(f"cannot save the key {key!r:.40}: keys are text or whole numbers")
        return {"dict": [[key, _described(x[key], f"{path}/{key}", arrays)] for key in x]}
    if isinstance(x, list | tuple):
        entries = [_described(entry, f"{path}/{i}", arrays) for i, entry in enumerate(x)]
        return {"list" if isinstance(x, list) else "tuple": entries}
    if not hasattr(x, "__array__"):
        hint = "; save its .state_dict()" if hasattr(x, "state_dict") else ""
        raise TypeError(f"cannot save {path[1:]!r}, which is a {type(x).__name__}{hint}")
    name = re.sub(r"[^\w.]", "_", path[1:])[:200] or "tensor"
    while name in arrays:
        name += f"_{len(arrays)}"
    arrays[name] = numbers_in(x)
    return {"array": name}


def load(
    f: File | None = None,
    map_location: Any = None,
    *,
    weights_only: bool | None = True,
    path: File | None = None,
) -> Any:
    """Read what `cg.save` wrote, with each array as a Tensor, for `model.load_state_dict`.

    `f`, or `path`, is a path or an open binary file. The other arguments are accepted for
    PyTorch's sake. Nothing is ever unpickled.
    """
    if not callable(map_location):  # A function chooses among devices, and there is only one.
        check_device(map_location)
    source = _either(f, path, "a path")
    data = source.read() if hasattr(source, "read") else Path(source).expanduser().read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            header = json.loads(_read(archive, _HEADER).item())
            version = header["version"]
            if version <= VERSION:
                return _rebuilt(header["contents"], archive)
    except Exception as error:  # zipfile, NumPy and json each have their own kinds.
        raise ValueError(
            f"cannot load {source}: it is damaged, or was not written by cg.save ({error})"
        ) from None
    raise ValueError(
        f"cannot load {source}: it is in version {version} of the format, and this chalkgrad reads"
        f" up to version {VERSION}. Upgrade chalkgrad"
    )


def _read(archive: zipfile.ZipFile, name: str) -> Array:
    # Reading the whole entry first is what makes zipfile compare its checksum.
    array: Array = read_array(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
    return array


def _rebuilt(tree: Any, archive: zipfile.ZipFile) -> Any:
    match tree:
        case {"array": name}:
            return Tensor(_read(archive, name))
        case {"dict": pairs}:
            return {key: _rebuilt(branch, archive) for key, branch in pairs}
        case {"list": branches}:
            return [_rebuilt(branch, archive) for branch in branches]
        case {"tuple": branches}:
            return tuple(_rebuilt(branch, archive) for branch in branches)
    return tree
