"""Run a script where the drawing libraries are missing, by skipping the statements that use them.

A script's pictures are made when its site is written, so a browser has no need to draw them again.
"""

import ast
import builtins
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any, NoReturn

import chalkgrad
from chalkgrad.viz.files.sequences import FrameSequence

_DRAWING_LIBRARIES = (
    *("matplotlib", "mpl_toolkits", "PIL", "pygraphviz", "graphviz", "networkx", "pptx"),
    *("rich", "blessed", "pygments"),
)
SKIP = "__chalkgrad_skip__"  # the name by which the script reaches `Skipper.skip`


def is_for_drawing(module: str) -> bool:
    return module.partition(".")[0] in _DRAWING_LIBRARIES


def _is_about_drawing(error: ImportError) -> bool:
    # A site leaves out the parts of chalkgrad that can't be imported there.
    name = error.name or ""
    return is_for_drawing(name) or name.startswith("chalkgrad.")


class Absent:
    """What a skipped statement would have made. Using it skips that statement too."""

    def __init__(self, module: str | None) -> None:
        self.__module = module

    def __getattr__(self, name: str) -> "Absent":
        # Failing only at the call lets its arguments draw their random numbers, as they should.
        return self._fail() if name.startswith("__") else self

    def _fail(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ModuleNotFoundError(f"a browser has no {self.__module}", name=self.__module)

    __call__ = __iter__ = __len__ = __bool__ = __float__ = __index__ = __format__ = _fail
    __getitem__ = __setitem__ = __enter__ = __exit__ = __eq__ = __lt__ = __gt__ = _fail
    __add__ = __sub__ = __mul__ = __truediv__ = __or__ = __neg__ = _fail
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = _fail


class Skipper:
    """Skips statements of the script, and of the modules in its folder, and notes their `lines`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.lines: set[tuple[str, int]] = set()

    def install(self) -> None:
        """From now on skip, and make names such as `cg.draw` absent, where they would fail."""
        vars(builtins)[SKIP] = self.skip
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        for module in (chalkgrad, chalkgrad.viz):
            vars(module)["__getattr__"] = partial(_load, vars(module)["__getattr__"])
        # A stepper opens its file before it draws, in a folder that a browser may not have.
        FrameSequence.save = Absent("matplotlib")  # type: ignore[method-assign]

    def skip(self, file: str, line: int) -> Absent:
        """Let the ImportError that is being handled pass, if it is about drawing."""
        error = sys.exception()
        assert isinstance(error, ImportError)
        if not _is_about_drawing(error):
            raise error
        self.lines.add((Path(file).relative_to(self._folder).as_posix(), line))
        return Absent(error.name)

    def find_spec(self, name: str, path: Sequence[str] | None, *_: Any) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        file = Path((spec and spec.origin) or "")
        if spec and file.suffix == ".py" and file.is_relative_to(self._folder):
            spec.loader = _GuardingLoader(name, str(file))
        return spec


def _load(load: Callable[[str], Any], name: str) -> Any:
    try:
        return load(name)
    except ImportError as error:
        if not _is_about_drawing(error):
            raise
        return Absent(error.name)


class _GuardingLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return guarded_code(Path(self.path))


def guarded_code(file: Path) -> CodeType:
    """The file's code, in which a `Skipper` can skip each statement."""
    tree = _Guard(file).visit(ast.parse(file.read_bytes(), file))
    assert isinstance(tree, ast.Module)
    return compile(tree, file, "exec")


class _Guard(ast.NodeTransformer):
    """Turns `x = f()` into `try: x = f()`, `except ImportError: x = SKIP(file, line)`."""

    def __init__(self, file: Path) -> None:
        self._file = str(file)

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node, ast.stmt) or not _can_be_skipped(node):
            return node
        targets = "".join(f"{name} = " for name in _names_bound_by(node))
        text = f"try: pass\nexcept ImportError: {targets}{SKIP}({self._file!r}, {node.lineno})"
        guard = ast.parse(text).body[0]
        assert isinstance(guard, ast.Try)
        for part in ast.walk(guard):
            ast.copy_location(part, node)
        guard.body = [node]
        return guard


def _can_be_skipped(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant()) | ast.ImportFrom("__future__"):
            return False  # These mean something only at the top of their block.
    # Without its return or raise, a function would run on into lines that it should not reach.
    return not any(isinstance(node, ast.Return | ast.Raise) for node in ast.walk(statement))


def _names_bound_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Import(names) | ast.ImportFrom(_, names):
            return [(x.asname or x.name).partition(".")[0] for x in names if x.name != "*"]
        case ast.Assign(targets):
            pass
        case ast.AnnAssign(target) | ast.AugAssign(target):
            targets = [target]
        case _:
            return []
    nodes = (node for target in targets for node in ast.walk(target))
    return [x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)]
