"""Say what a policy or an environment is: its parameters, and a digest of its code."""

import ast
import dataclasses
import dis
import hashlib
import os
import sys
import types
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle
import numba
import numpy as np

_LIBRARIES = {"bandits", "numba", "numpy", "pandas", "scipy", "xarray"}
_STABLE = _LIBRARIES | sys.stdlib_module_names  # code that no user is editing
_LISTED = 1000  # the longest array that a description spells out
_PROCESS = os.urandom(16)
VERSIONS = f"{sys.version_info[:2]} numba {numba.__version__} numpy {np.__version__}"

# All of the library that can alter a simulation's result.
_PATTERNS = (
    "_checks.py",
    "bounds.py",
    "_engine/**/*.py",
    "environments/**/*.py",
    "policies/**/*.py",
    "_run/experiment.py",
    "_run/plain.py",
)


def _read(package: Path) -> tuple[bytes, ...]:
    paths = (path for pattern in _PATTERNS for path in sorted(package.glob(pattern)))
    return tuple(path.read_bytes() for path in paths if path.stem.isidentifier())


# Read on import, so that it is the code in memory even if the files change later.
_SOURCES = _read(Path(__file__).parent.parent)


@cache
def _meaning(sources: tuple[bytes, ...]) -> str:
    """A hash of source files that ignores their docstrings, comments and layout."""
    trees = [ast.parse(source) for source in sources]
    blocks: list[Any] = list(trees)
    for block in blocks:
        if ast.get_docstring(block, clean=False) is not None:
            del block.body[0]
        blocks += [x for x in block.body if isinstance(x, (ast.FunctionDef, ast.ClassDef))]
    return hashlib.sha256("\0".join(map(ast.unparse, trees)).encode()).hexdigest()


def __getattr__(name: str) -> str:
    """`CORE` names the simulator's code. It is worked out when first needed."""
    if name == "CORE":
        return _meaning(_SOURCES)
    raise AttributeError(name)


def is_ours(thing: Any) -> bool:
    """Whether a class or function was defined by this library."""
    return thing.__module__.split(".")[0] == "bandits"


def is_foreign(thing: Any) -> bool:
    """Whether a module, class or function is one whose code a user may be editing."""
    name = thing.__name__ if isinstance(thing, types.ModuleType) else thing.__module__
    return str(name).split(".")[0] not in _STABLE


def parameters(thing: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(thing):
        return {f.name: getattr(thing, f.name, None) for f in dataclasses.fields(thing)}
    return dict(getattr(thing, "__dict__", {}))


def describe(thing: Any) -> dict[str, Any]:
    """The class and parameters, fit for JSON. What is not plain data stands as a hash."""
    values = {}
    for name, value in parameters(thing).items():
        try:
            values[name] = _plain(value, set())
        except (TypeError, RecursionError):
            values[name] = _hash(value)
    return {"class": type(thing).__name__, "parameters": values}


def _plain(value: Any, seen: set[int]) -> Any:
    if isinstance(value, (np.ndarray, np.generic)):
        if value.size > _LISTED and value.dtype != object:
            return {"shape": list(value.shape), "sha256": _checksum(value)}
        value = (value.astype(str) if value.dtype.kind in "Mm" else value).tolist()
    if isinstance(value, (list, tuple)):
        return [_plain(item, seen) for item in value]
    if isinstance(value, (str, int, float, type(None))):
        return value
    if not dataclasses.is_dataclass(type(value)) or id(value) in seen:
        raise TypeError("not a tree of plain data")
    seen.add(id(value))
    inner = {name: _plain(item, seen) for name, item in parameters(value).items()}
    return {"class": type(value).__name__, "parameters": inner}


def _checksum(array: Any) -> str:
    flat = np.ascontiguousarray(array).reshape(-1)
    return hashlib.sha256(flat.view(np.uint8).data).hexdigest()


def names_used(code: types.CodeType) -> list[str]:
    """The globals and attributes that `code`, or any function inside it, mentions."""
    inner = [c for c in code.co_consts if isinstance(c, types.CodeType)]
    return sorted({*code.co_names, *(name for c in inner for name in names_used(c))})


def digest(*things: Any) -> str:
    """A hash of values and of all the code they reach, the same in every process."""
    return _hash((_meaning(_SOURCES), VERSIONS, *things))


def _hash(thing: Any) -> str:
    text = "\0".join(_parts(thing))
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def _parts(root: Any) -> Iterator[str]:
    """Walk all that `root` reaches. What is met again stands as its number."""
    met: dict[Any, tuple[int, Any]] = {}  # holds the things, so that no id is reused
    stack: list[tuple[Any, list[str]]] = [(root, [])]
    while stack:
        thing, names = stack.pop()
        key = (id(thing), *names) if isinstance(thing, types.ModuleType) else id(thing)
        yield type(thing).__name__
        if isinstance(thing, (str, bytes, int, float, complex, np.generic, type(None))):
            yield repr(thing)
        elif isinstance(thing, np.ndarray) and thing.dtype != object:
            yield f"{thing.dtype} {thing.shape} {_checksum(thing)}"
        elif key in met:
            yield f"again {met[key][0]}"
        else:
            met[key] = len(met), thing
            if isinstance(thing, types.FunctionType):
                names = names_used(thing.__code__)
            contents = _contents(thing, names)
            yield str(len(contents))
            stack += [(item, names) for item in contents]


@cache
def _instructions(code: types.CodeType) -> str:
    """Bytecode with its constants written in, which leaves out the docstring."""
    steps = [
        (x.opname, code.co_consts[x.arg or 0] if x.opcode in dis.hasconst else x.argval)
        for x in dis.get_instructions(code)
    ]
    return _hash([steps, code.co_varnames, code.co_freevars, code.co_exceptiontable])


def _contents(thing: Any, names: list[str]) -> list[Any]:
    """What `thing` depends on. `names` are those that the enclosing function uses."""
    if isinstance(thing, (list, tuple)):
        return [*getattr(thing, "_fields", ()), *thing]
    if isinstance(thing, dict):
        return [*thing, *thing.values()]
    if isinstance(thing, (set, frozenset)):
        return sorted(thing, key=repr)
    if isinstance(thing, np.ndarray):
        return [thing.tolist()]
    if isinstance(thing, (staticmethod, classmethod)):
        return [thing.__func__]
    if isinstance(thing, property):
        return [thing.fget]
    if numba.extending.is_jitted(thing):
        return [thing.py_func, thing.targetoptions]
    if isinstance(thing, types.CodeType):
        return [_instructions(thing)]
    if isinstance(thing, types.FunctionType):
        empty = types.CellType()
        cells = [cell.cell_contents for cell in thing.__closure__ or () if cell != empty]
        if not is_foreign(thing):  # one of ours may wrap a user's
            return [thing.__module__, thing.__qualname__, cells if is_ours(thing) else None]
        used = [thing.__globals__[name] for name in names if name in thing.__globals__]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, used, cells]
    if isinstance(thing, types.ModuleType):
        used = [vars(thing)[name] for name in names if name in vars(thing)]
        return used if is_foreign(thing) else [thing.__name__]
    if isinstance(thing, type):
        if not is_foreign(thing):
            return [thing.__module__, thing.__qualname__]
        own = {"__post_init__", "__call__"}
        if not dataclasses.is_dataclass(thing):
            own.add("__init__")
        members = {
            name: member
            for name, member in sorted(vars(thing).items())
            if name in own or not name.startswith(("__", "_abc"))
        }
        return [thing.__bases__, members]
    is_users = is_foreign(type(thing)) and hasattr(thing, "__dict__")
    if is_users or dataclasses.is_dataclass(thing):
        return [type(thing), parameters(thing)]
    try:
        return [cloudpickle.dumps(thing)]
    except Exception:  # a lock, say: all that can be told is which object it is
        return [_PROCESS, id(thing)]
