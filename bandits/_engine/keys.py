"""One key for a value and all the code that it reaches, the same in every process.

It serves compiling, the cache and workers. The key is a hash of a pickle in which functions
and classes are written out, where an ordinary pickle would only name them.
"""

import dis
import hashlib
import os
import pickle
import sys
import types
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numba.extending import is_jitted

from .jit import declared_types
from .origin import is_editable, is_foreign, is_ours, module_name

Skip = Callable[[Any], bool]  # picks the things that count by their name alone
CODE = (type, types.FunctionType, types.ModuleType)
CACHED_FUNCTION: Any = type(cache(len))

# Written wherever they occur: it must not matter whether two equal ones are one object.
_VALUES = {type(None), bool, int, float, complex, str, bytes, tuple, types.CodeType}
_PROCESS = os.urandom(16)
_unreadable: dict[int, Any] = {}  # held for good, so that no other object gets their ids
_first_code: WeakKeyDictionary[types.FunctionType, str] = WeakKeyDictionary()


def key(*things: Any, skip: Skip = lambda thing: False) -> str:
    """A hash of `things`. Docstrings, comments and layout do not count."""
    digest = hashlib.sha256()
    _Writer(digest.update, skip).write(things)
    return digest.hexdigest()


def reached(thing: Any, skip: Skip = lambda thing: False) -> list[Any]:
    """The objects, functions, classes and modules on which the key of `thing` depends."""
    arrays = []

    def is_left_unread(part: Any) -> bool:
        if _is_numeric_array(part):
            arrays.append(part)
            return True
        return skip(part)

    return _Writer(len, is_left_unread).write(thing) + arrays


class _Writer(pickle.Pickler):
    """Numbers each object when it is met and writes it later, so any depth is in reach."""

    def __init__(self, write: Callable[[bytes], Any], skip: Skip) -> None:
        super().__init__(types.SimpleNamespace(write=write), protocol=4)
        self.fast = True  # no memo, which would tell equal strings apart
        self._skip = skip
        self._things: list[Any] = []
        self._places: dict[int, int] = {}
        self._due: Any = None

    def write(self, root: Any) -> list[Any]:
        self.persistent_id([root])
        for thing in self._things:  # which grows meanwhile
            if isinstance(thing, types.FunctionType) and is_ours(thing):
                _refuse_if_rewritten(thing)
            self._due = thing
            try:
                self.dump(thing)
            except Exception:  # a lock, say: all that can be told is which object it is
                _unreadable[id(thing)] = thing
                self.dump((_PROCESS, id(thing)))
        return self._things

    def persistent_id(self, thing: Any) -> Any:
        if type(thing) in _VALUES or thing is tuple:
            return None
        if thing is self._due:
            self._due = None
            return _members_in_order(thing) if isinstance(thing, set | frozenset) else None
        if self._places and self._skip(thing):
            return (thing if isinstance(thing, CODE) else type(thing)).__name__
        if type(thing) is np.ndarray or isinstance(thing, np.generic):
            return _array(thing)
        if id(thing) not in self._places:
            self._places[id(thing)] = len(self._things)
            self._things.append(thing)
        return self._places[id(thing)]

    def reducer_override(self, thing: Any) -> Any:
        parts = None if thing is tuple else _written_out(thing)
        return NotImplemented if parts is None else (tuple, (type(thing).__name__, *parts))


def _written_out(thing: Any) -> tuple[Any, ...] | None:
    """What decides how `thing` behaves, or None where pickle's own recipe says that."""
    if isinstance(thing, types.CodeType):
        return (_code_key(thing),)
    if isinstance(thing, types.ModuleType):
        return (thing.__name__,)  # `variables` has the parts that a function reads
    if isinstance(thing, (type, types.FunctionType)):
        return _of_code(thing)
    if isinstance(thing, (staticmethod, classmethod)):
        return (thing.__func__,)
    if isinstance(thing, types.MethodType):
        return thing.__func__, thing.__self__
    if isinstance(thing, property):
        return (thing.fget,)
    if isinstance(thing, cached_property):
        return (thing.func,)
    if isinstance(thing, types.MappingProxyType):
        return tuple(thing.items())
    if isinstance(thing, (pd.Series, pd.DataFrame)):  # whose inner layout varies
        table = pd.DataFrame(thing)
        columns = [column.to_numpy() for _, column in table.items()]
        return list(table), list(map(str, table.dtypes)), table.index.to_numpy(), *columns
    if is_jitted(thing):
        return (
            thing.py_func,
            thing.targetoptions,
            str([declared_types(thing), thing.locals]),
        )
    if isinstance(thing, CACHED_FUNCTION):
        return (thing.__wrapped__,)
    return None


def _of_code(code: Any) -> tuple[Any, ...]:
    name = module_name(code), code.__qualname__
    if not (is_ours(code) or is_foreign(code)):
        return *name, vars(code).get("__wrapped__")
    if isinstance(code, type):
        return code.__name__, code.__bases__, *variables(code).items()
    return code.__code__, *held(code).items(), *variables(code).items()


def variables(code: Any) -> dict[str, Any]:
    """A class's members, or the globals and modules' attributes that a function names."""
    if isinstance(code, type):
        counts = _is_run_directly if is_ours(code) else _is_written
        members = sorted(vars(code).items())
        return {f"{code.__name__}.{name}": x for name, x in members if counts(name, x)}
    scope = code.__globals__
    named = _operands(code.__code__, "LOAD_GLOBAL", "LOAD_NAME")
    found = {name: scope[name] for name in named if name in scope} | imported(code)
    queue, opened = list((found | held(code)).items()), set()
    for path, module in queue:  # which grows meanwhile
        is_new = isinstance(module, types.ModuleType) and module not in opened
        if is_new and (is_ours(module) or is_foreign(module)):
            opened.add(module)
            present = [name for name in names(code.__code__) if name in vars(module)]
            attributes = {f"{path}.{name}": vars(module)[name] for name in present}
            found |= attributes
            queue += attributes.items()
    if is_ours(code):  # leave out the library's locks and caches, and what holds them
        kinds = (types.FunctionType, int, float)
        return {name: value for name, value in found.items() if isinstance(value, kinds)}
    return found


def held(function: types.FunctionType) -> dict[str, Any]:
    """A function's defaults, the variables of its closure, and its attributes."""
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    found = dict(zip(reversed(positional), reversed(function.__defaults__ or ())))
    found |= function.__kwdefaults__ or {}
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):  # it has no value yet
            found[name] = cell.cell_contents
    found |= {f"__dict__.{name}": value for name, value in vars(function).items()}
    return {f"{code.co_name}.{name}": value for name, value in found.items()}


@cache
def names(code: types.CodeType) -> tuple[str, ...]:
    """The globals and attributes that `code`, or any function inside it, mentions."""
    return tuple(sorted({name for part in nested(code) for name in part.co_names}))


def nested(code: types.CodeType) -> Iterator[types.CodeType]:
    """`code`, and that of every function and comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from nested(constant)


def checksum(array: Any) -> str:
    flat = np.ascontiguousarray(array).reshape(-1)
    return hashlib.sha256(flat.view(np.uint8).data).hexdigest()


def _is_numeric_array(thing: Any) -> bool:
    return isinstance(thing, np.ndarray) and not thing.dtype.hasobject


def _array(array: Any) -> tuple[Any, ...]:
    content = array.tolist() if array.dtype.hasobject else checksum(array)
    return type(array).__name__, str(array.dtype), array.shape, content


def _members_in_order(things: Any) -> tuple[Any, ...]:
    """A set's own order differs from process to process."""
    return type(things), *sorted(things, key=repr)


def _is_run_directly(name: str, member: Any) -> bool:
    """The rest of a class of the library's is covered by the hash of its source files."""
    return isinstance(member, staticmethod) or name == "setup"


def _is_written(name: str, member: Any) -> bool:
    """Whether a member of a user's class is more than Python's own bookkeeping."""
    if not name.startswith(("__", "_abc")):
        return True
    if name.startswith("__annotate"):  # from Python 3.14; it holds the whole class body
        return False
    function = getattr(member, "__func__", member)
    function = getattr(function, "__wrapped__", function)
    return isinstance(function, types.FunctionType) and is_foreign(function)


def imported(function: types.FunctionType) -> dict[str, types.ModuleType]:
    """The user's loaded modules that a function imports in its body."""
    home = function.__globals__.get("__package__")
    found = {}
    for name in _operands(function.__code__, "IMPORT_NAME"):
        for full in name, name.partition(".")[0], f"{home}.{name}".rstrip("."):
            if sys.modules.get(full) and is_editable(sys.modules[full]):
                found[full] = sys.modules[full]
    return found


@cache
def _steps(code: types.CodeType) -> tuple[tuple[str, Any], ...]:
    """Each operation with its operand. A docstring is among none of them."""
    return tuple(
        (step.opname, code.co_consts[step.arg or 0])
        if step.opcode in dis.hasconst
        else (step.opname, step.argval)
        for step in dis.get_instructions(code)
    )


@cache
def _operands(code: types.CodeType, *operations: str) -> tuple[str, ...]:
    steps = (step for part in nested(code) for step in _steps(part))
    return tuple(sorted({name for operation, name in steps if operation in operations}))


@cache
def _code_key(code: types.CodeType) -> str:
    arguments = code.co_argcount, code.co_kwonlyargcount, code.co_varnames
    return key(_steps(code), arguments, code.co_freevars, code.co_exceptiontable)


def _refuse_if_rewritten(function: types.FunctionType) -> None:
    """numba compiles each of the library's functions once, and would keep its old code."""
    code = _code_key(function.__code__)
    if _first_code.setdefault(function, code) != code:
        raise ValueError(
            f"The library's `{function.__qualname__}` was rewritten after its first use, as "
            "by %autoreload, and compiled code cannot follow: restart Python."
        )
