"""What import statements say: which parts of chalkgrad a site needs, and what a browser lacks."""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path, PurePosixPath

import chalkgrad
from chalkgrad.site.skipping import is_for_drawing

_ENGINE = ("chalkgrad.autograd", "chalkgrad.nn")
# The largest parts of the engine load on first use. Every way to use one spells out this word.
_ON_REQUEST = {"chalkgrad.autograd.compiler": b"compile", "chalkgrad.autograd.check": b"gradcheck"}
# Parts of the standard library that Pyodide lacks, or that its Python no longer has.
_NOT_IN_PYODIDE = {
    *("curses", "dbm", "ensurepip", "fcntl", "grp", "idlelib", "msvcrt", "pwd", "readline"),
    *("resource", "syslog", "termios", "tkinter", "turtle", "venv", "winreg", "winsound"),
    *("aifc", "asynchat", "asyncore", "audioop", "cgi", "cgitb", "chunk", "crypt", "distutils"),
    *("imghdr", "imp", "lib2to3", "pipes", "sndhdr", "sunau", "telnetlib", "uu", "xdrlib"),
}


def no_such_library(name: str) -> str:
    return (
        f"a browser has no {name}, only NumPy, chalkgrad and the modules in the script's folder. "
        f"Use {name} in another script, save the result with np.save, and np.load it here"
    )


def check_imports(files: Mapping[str, bytes]) -> None:
    """Refuse an import that a browser lacks, even on a line that only a slider reaches."""
    sources = [name for name in files if name.endswith(".py")]
    present = {"numpy", "chalkgrad", *(sys.stdlib_module_names - _NOT_IN_PYODIDE)}
    present |= {part.removesuffix(".py") for x in sources for part in PurePosixPath(x).parts}
    for name in sources:
        for statement in _imports(ast.parse(files[name]), is_optional_too=False):
            for module in _modules(statement):
                library = module.partition(".")[0]
                if library not in present and not is_for_drawing(library):
                    place = f"{name}, line {statement.lineno} ({ast.unparse(statement)})"
                    raise ValueError(f"{place}: {no_such_library(library)}")


def library_files(loaded: Iterable[str], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The engine, the public modules, those that were `loaded`, and all that these may import.

    Whatever needs a drawing library is left out, and so are the compiler and the gradient checker
    if the user's `files` never name them.
    """
    sources = _sources()
    code = b"\n".join(text for name, text in files.items() if name.endswith(".py")).lower()
    unnamed = tuple(package for package, word in _ON_REQUEST.items() if word not in code)
    needed = {name for name in sources if name.startswith(_ENGINE) and not name.startswith(unnamed)}
    waiting = [*loaded, *(f"chalkgrad.{name}" for name in chalkgrad.__all__)]
    while waiting:
        if (name := waiting.pop()) in sources and name not in needed and _can_load(name):
            needed.add(name)
            waiting.append(name.rpartition(".")[0])
            waiting += (x for statement in _imports(_tree(name)) for x in _modules(statement))
    library = {}
    for name in needed:
        ending = "/__init__.py" if sources[name].stem == "__init__" else ".py"
        library[name.replace(".", "/") + ending] = sources[name].read_bytes()
    return library


@cache
def _sources() -> dict[str, Path]:
    """Each module's file. In a clone of the repository, the packages are in separate folders."""
    sources = {}
    for package in ("chalkgrad", *_ENGINE, "chalkgrad.viz"):
        folder = Path(import_module(package).__path__[0])
        for path in folder.rglob("*.py"):
            name = ".".join([package, *path.relative_to(folder).with_suffix("").parts])
            sources[name.removesuffix(".__init__")] = path
    return sources


@cache
def _tree(module: str) -> ast.Module:
    return ast.parse(_sources()[module].read_bytes())


def _can_load(module: str) -> bool:
    """Whether importing a module brings in no drawing library."""
    seen, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if is_for_drawing(name):
            return False
        if name not in seen and name in _sources() and not name.startswith(_ENGINE):
            seen.add(name)
            waiting.append(name.rpartition(".")[0])
            waiting += (x for statement in _tree(name).body for x in _modules(statement))
    return True


def _imports(node: ast.AST, is_optional_too: bool = True) -> Iterator[ast.stmt]:
    """The import statements that can run. An optional one is in a `try` that catches errors."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node
    passed_over: list[ast.stmt] = []
    if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
        passed_over = node.body
    if isinstance(node, ast.Try) and node.handlers and not is_optional_too:
        passed_over = node.body
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr) and child not in passed_over:
            yield from _imports(child, is_optional_too)


def _modules(statement: ast.stmt) -> list[str]:
    """The names that a statement imports, any of which may be a module."""
    match statement:
        case ast.Import(names):
            return [x.name for x in names]
        case ast.ImportFrom(str(module), names, 0):
            return [module, *(f"{module}.{x.name}" for x in names)]
    return []
