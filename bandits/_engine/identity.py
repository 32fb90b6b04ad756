"""Say what a run was made by: the library's code, the machine, and the parameters."""

import ast
import dataclasses
import hashlib
import platform
import sys
import threading
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np

from . import jit, keys
from .origin import is_foreign, is_ours

__all__ = ["describe", "is_foreign", "is_ours", "machine", "parameters", "setting"]

VERSIONS = f"{sys.version_info[:2]} numba {numba.__version__} numpy {np.__version__}"
_LISTED = 1000  # the longest array that a description spells out

# All of the library that can alter a simulation's result.
_PATTERNS = (
    "_checks.py",
    "bounds.py",
    "_engine/**/*.py",
    "environments/**/*.py",
    "policies/**/*.py",
    "_run/copying.py",
    "_run/experiment.py",
    "_run/independence.py",
    "_run/plain.py",
)
_parsing = threading.Lock()  # some releases of Python 3.11 cannot parse on two threads


def _read(package: Path) -> tuple[bytes, ...]:
    paths = [path for pattern in _PATTERNS for path in sorted(package.glob(pattern))]
    modules = [path for path in paths if path.stem.isidentifier()]  # no editor's backups
    return tuple(path.read_bytes() for path in modules)


# Read on import, so that it is the code in memory even if the files change later.
_SOURCES = _read(Path(__file__).parent.parent)


@cache
def _meaning(sources: tuple[bytes, ...]) -> str:
    """A hash of source files that ignores their docstrings, comments and layout."""
    with _parsing:
        trees = [ast.parse(source) for source in sources]
    for tree in trees:
        _drop_docstrings(tree)
    text = "\0".join(map(ast.unparse, trees))
    return hashlib.sha256(text.encode()).hexdigest()


def _drop_docstrings(block: ast.Module | ast.FunctionDef | ast.ClassDef) -> None:
    if ast.get_docstring(block, clean=False) is not None:
        del block.body[0]
    for statement in block.body:
        if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            _drop_docstrings(statement)


def __getattr__(name: str) -> str:
    """`CORE` names the simulator's code. It is worked out when first needed."""
    if name == "CORE":
        return _meaning(_SOURCES)
    raise AttributeError(name)


def setting() -> str:
    """The software that decides what a given piece of code computes."""
    interpreted = bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined]
    return f"{_meaning(_SOURCES)} {VERSIONS} {interpreted=}"


@cache
def machine() -> str:
    """All that decides a result's last digits: the `setting`, the CPU and its system."""
    return keys.key(setting(), jit.target(), platform.libc_ver())


def parameters(thing: Any) -> dict[str, Any]:
    """The fields of a dataclass, or the attributes of any other object."""
    if dataclasses.is_dataclass(thing):
        names = [field.name for field in dataclasses.fields(thing)]
        return {name: getattr(thing, name, None) for name in names}
    return dict(getattr(thing, "__dict__", {}))


def describe(thing: Any) -> dict[str, Any]:
    """The class and parameters, fit for JSON.

    Numbers, strings, and lists, dicts and dataclasses of them, are spelt out. Anything else
    stands as its ``key``, which can be compared only with one from the same ``setting``.
    """
    values = {name: describe_value(value) for name, value in parameters(thing).items()}
    return {"class": type(thing).__name__, "parameters": values}


def describe_value(value: Any) -> Any:
    try:
        return _spelt_out(value, set())
    except (TypeError, RecursionError):
        return {"key": keys.key(value), "setting": keys.key(setting())}


def _spelt_out(value: Any, seen: set[int]) -> Any:
    if isinstance(value, (np.ndarray, np.generic)):
        if value.size > _LISTED and value.dtype != object:
            return {"shape": list(value.shape), "sha256": keys.checksum(value)}
        is_time = value.dtype.kind in "Mm"
        value = (value.astype(str) if is_time else value).tolist()
    if isinstance(value, (list, tuple)):
        return [_spelt_out(item, seen) for item in value]
    if isinstance(value, (str, int, float, type(None))):
        return value
    if type(value) is dict and len(value) <= _LISTED:
        return {"items": _spelt_out(list(value.items()), seen)}
    if not dataclasses.is_dataclass(type(value)) or id(value) in seen:
        raise TypeError("not a tree of plain data")
    seen.add(id(value))
    inner = {name: _spelt_out(item, seen) for name, item in parameters(value).items()}
    return {"class": type(value).__name__, "parameters": inner}
