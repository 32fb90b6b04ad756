"""Send a policy or an environment to another process, with the code that it has here.

A worker that lives long may hold an older version of a user's module. So such modules
travel with the work, and so do keys, by which the worker checks what it had to import.
"""

import argparse
import dataclasses
import sys
import threading
import types
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from .._engine import keys, origin

_registry = threading.Lock()  # cloudpickle has one list of the modules that it sends whole
_PLAIN = (
    list,
    dict,
    np.ndarray,
    pd.Series,
    pd.DataFrame,
    types.SimpleNamespace,
    argparse.Namespace,
)


def pickled(thing: Any, *others: Any) -> bytes:
    """cloudpickle carries classes defined in a notebook, which a worker could not import."""
    try:
        return bytes(cloudpickle.dumps((thing, *others)))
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
    # If a module cannot be sent, the worker imports it, and the keys keep that safe.
    with suppress(ValueError), _sent_whole(set(map(origin.module_name, code))):
        return pickled(thing, versions)
    return pickled(thing, versions)


def unpack(data: bytes) -> Any:
    thing, sent = cloudpickle.loads(data)
    known = dict(sent)  # a module that only one side has imported cannot be compared
    stale = [name for name, _ in _versions(_code(thing)) - sent if name in known]
    if stale:
        raise ValueError(
            f"A worker has another version of `{min(stale)}` than this process: restart "
            "the workers, with the same files and packages everywhere."
        )
    return thing


@contextmanager
def _sent_whole(names: set[str]) -> Iterator[None]:
    with _registry:
        new = names - cloudpickle.list_registry_pickle_by_value()
        registered = [sys.modules[name] for name in new if _is_imported(name)]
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


def _code(thing: Any) -> list[Any]:
    return [part for part in keys.reached(thing) if isinstance(part, keys.CODE)]


def _versions(reached: list[Any]) -> set[tuple[str, str]]:
    """The names and keys of what must be the same in a worker.

    Installed code may keep state of its own, so only a user's variables count.
    """
    versions = set()
    for code in reached:
        parts: dict[str, Any] = {}
        if isinstance(code, types.FunctionType):
            if origin.is_foreign(code) or origin.is_ours(code):
                parts[code.__code__.co_qualname] = code.__code__
            if origin.is_editable(code):
                parts |= keys.variables(code) | keys.held(code)
        elif isinstance(code, type) and origin.is_editable(code):
            # Pickling rebuilds slots, and what a metaclass keeps under private names.
            parts = {
                name: member
                for name, member in keys.variables(code).items()
                if "._" not in name and not isinstance(member, types.MemberDescriptorType)
            }
            parts[code.__name__] = tuple(parts)
        for name, part in parts.items():
            key = keys.key(part, skip=_may_change_on_the_way)
            versions.add((f"{origin.module_name(code)}.{name}", key))
    return versions


def _may_change_on_the_way(thing: Any) -> bool:
    """Only plain data is sure to come out of a pickle with the key that it went in with."""
    kind = type(thing)
    is_plain = kind in _PLAIN or isinstance(thing, np.generic) or hasattr(kind, "_asdict")
    is_record = dataclasses.is_dataclass(kind) or _is_a_users_plain_class(kind)
    return not (is_plain or (is_record and not hasattr(kind, "__slots__")))


def _is_a_users_plain_class(kind: type) -> bool:
    """Whether pickle carries its objects as their attributes, and nothing more."""
    recipes = {"__reduce__", "__reduce_ex__", "__getstate__", "__setstate__"}
    return "__dict__" in dir(kind) and all(
        origin.is_editable(cls) and recipes.isdisjoint(vars(cls))
        for cls in kind.__mro__[:-1]
    )
