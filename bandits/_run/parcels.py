"""Send a policy or an environment to another process, with the code that it has here.

A worker that lives long may hold an older version of a user's module. So such modules
travel with the work, and so do keys, by which the worker checks what it had to import.
"""

import argparse
import collections
import dataclasses
import enum
import io
import operator
import sys
import threading
import types
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from numbers import Number
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from .._engine import keys, origin
from .._engine.binding import Owner

_registry = threading.Lock()  # cloudpickle has one list of the modules that it sends whole
_PLAIN = (
    list,
    dict,
    collections.Counter,
    collections.OrderedDict,
    collections.defaultdict,
    collections.deque,
    np.ndarray,
    pd.Series,
    pd.DataFrame,
    types.SimpleNamespace,
    argparse.Namespace,
)


class _Pickler(cloudpickle.Pickler):
    """Keeps a module that is sent whole as the globals of its own functions.

    They start out with a blank one, which is filled where the module itself is met.
    """

    def __init__(self, file: io.BytesIO, whole: Sequence[types.ModuleType]) -> None:
        super().__init__(file)
        self._blanks = {module: _Blank(module) for module in whole}
        for module, blank in self._blanks.items():
            self.globals_ref[id(vars(module))] = _Globals(blank)

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, types.ModuleType) and thing in self._blanks:
            state = {name: x for name, x in vars(thing).items() if name != "__builtins__"}
            return operator.getitem, ([self._blanks[thing]], 0), state
        return super().reducer_override(thing)


@dataclasses.dataclass
class _Blank:
    module: types.ModuleType

    def __reduce__(self) -> tuple[Any, ...]:
        known = vars(self.module)
        place = {x: known[x] for x in ("__package__", "__path__", "__file__") if x in known}
        return types.ModuleType, (self.module.__name__,), place


@dataclasses.dataclass
class _Globals:
    module: _Blank

    def __reduce__(self) -> tuple[Any, ...]:
        return vars, (self.module,)


def pickled(thing: Any, *others: Any, whole: Sequence[types.ModuleType] = ()) -> bytes:
    """cloudpickle carries classes defined in a notebook, which a worker could not import."""
    try:
        file = io.BytesIO()
        _Pickler(file, whole).dump((thing, *others))
        return file.getvalue()
    except Exception as error:
        for part in thing if isinstance(thing, list) else ():
            pickled(part)  # so that the one at fault is named
        raise ValueError(
            f"{thing!r:.100} cannot be pickled for a worker ({error}): keep files, locks "
            "and connections out of its fields and its methods."
        ) from None


def pack(thing: Any) -> bytes:
    """Pickle `thing` with its keys."""
    code = _code(thing)
    versions = _versions(code)
    modules = [part for part in code if isinstance(part, types.ModuleType)]
    functions = [part for part in code if isinstance(part, types.FunctionType)]
    names = set(filter(_is_imported, map(origin.module_name, code)))
    names -= {name for function in functions for name in _homes_of_imports(function)}
    # If a module cannot be sent, the worker imports it, and the keys keep that safe.
    with suppress(ValueError), _sent_whole(names):
        return pickled(thing, versions, whole=[x for x in modules if x.__name__ in names])
    return pickled(thing, versions)


def unpack(data: bytes) -> Any:
    thing, sent = cloudpickle.loads(data)
    known = dict(sent)  # a module that only one side has imported cannot be compared
    stale = [name for name, _ in _versions(_code(thing)) - sent if name in known]
    if stale:
        raise ValueError(
            f"A worker has another version of `{min(stale)}` than this process: restart "
            "the workers, with the same files and packages everywhere. If your script sets "
            "it, give it to the constructor. In a package, start a memo's name with `_`."
        )
    return thing


@contextmanager
def _sent_whole(names: set[str]) -> Iterator[None]:
    with _registry:
        new = names - cloudpickle.list_registry_pickle_by_value()
        registered = [sys.modules[name] for name in new]
        for module in registered:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            for module in registered:
                cloudpickle.unregister_pickle_by_value(module)


def _is_imported(name: str) -> bool:
    module = sys.modules.get(name)
    return getattr(module, "__name__", None) == name and origin.is_editable(module)


def _homes_of_imports(function: types.FunctionType) -> set[str]:
    """The modules of the classes that it imports. Sent whole, each would exist twice."""
    classes = (x for x in keys.variables(function).values() if isinstance(x, type))
    return keys.imported(function).keys() & {cls.__module__ for cls in classes}


def _code(thing: Any) -> list[Any]:
    return [part for part in keys.reached(thing) if isinstance(part, keys.CODE)]


def _versions(reached: list[Any]) -> set[tuple[str, str]]:
    """The names and keys of what must be the same in a worker."""
    homes = {origin.package(code) for code in reached if _is_users_part(code)}
    versions = set()
    for code in reached:
        parts: dict[str, Any] = {}
        if isinstance(code, types.FunctionType):
            if origin.is_foreign(code) or origin.is_ours(code):
                parts[code.__code__.co_qualname] = code.__code__
                parts |= _settings(code, homes)
        elif isinstance(code, type) and origin.is_foreign(code):
            # Pickling rebuilds slots, and what a metaclass keeps under private names.
            parts = {
                name: member
                for name, member in _settings(code, homes).items()
                if "._" not in name and not isinstance(member, types.MemberDescriptorType)
            }
            parts[code.__name__] = tuple(parts)
        for name, part in parts.items():
            key = keys.key(part, skip=_may_change_on_the_way)
            versions.add((f"{origin.module_name(code)}.{name}", key))
    return versions


def _settings(code: Any, homes: set[str]) -> dict[str, Any]:
    """The variables of a function or a class that count.

    Installed code may keep state of its own. So its variables count only if they are
    public, and in one of `homes`, the packages of the policies and the environments.
    """
    is_editable = origin.is_editable(code)
    if not (is_editable or origin.package(code) in homes):
        return {}
    variables = keys.variables(code)
    if isinstance(code, types.FunctionType):
        variables |= keys.held(code)
    if is_editable:
        return variables
    return {name: x for name, x in variables.items() if "._" not in f".{name}"}


def _is_users_part(code: Any) -> bool:
    """Whether it is the class of a policy, a plain learner or an environment."""
    if not (isinstance(code, type) and origin.is_foreign(code)):
        return False
    return issubclass(code, Owner) or {"choose", "observe"} <= set(dir(code))


def _may_change_on_the_way(thing: Any) -> bool:
    """Only plain data is sure to come out of a pickle with the key that it went in with."""
    kind = type(thing)
    if kind in (set, frozenset):  # whose key goes by the order of its members' text
        return not all(isinstance(x, Number | str | tuple | enum.Enum) for x in thing)
    is_plain = (
        kind in _PLAIN
        or isinstance(thing, np.generic | enum.Enum)
        or hasattr(kind, "_asdict")
    )
    is_record = dataclasses.is_dataclass(kind) or _is_a_users_plain_class(kind)
    return not (is_plain or (is_record and not hasattr(kind, "__slots__")))


def _is_a_users_plain_class(kind: type) -> bool:
    """Whether pickle carries its objects as their attributes, and nothing more."""
    recipes = {"__reduce__", "__reduce_ex__", "__getstate__", "__setstate__"}
    return "__dict__" in dir(kind) and all(
        origin.is_editable(cls) and recipes.isdisjoint(vars(cls))
        for cls in kind.__mro__[:-1]
    )
