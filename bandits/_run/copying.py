"""Copy a plain learner, so that its parts stand to one another as the original's do.

`copy.deepcopy` leaves a lambda, or a method such as ``self.rng.random``, tied to the
original. cloudpickle parts two closures from the variable that they share, and code from
its globals. Both part a view from its array. Each gives a learner that does not learn.
"""

import copy
import io
import pickle
import threading
import types
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numba.extending import is_jitted

from .._engine import keys, origin
from .._engine.seeds import GLOBAL_GENERATORS

_NEVER_COPIED = (
    type,
    types.ModuleType,
    types.CodeType,
    io.IOBase,
    type(threading.Lock()),
    type(threading.RLock()),
)


@dataclass(frozen=True)
class Mould:
    """An object as it was at one moment. Pickled, it comes back as that object."""

    pickled: bytes = field(repr=False)
    shared: list[Any] = field(repr=False)  # what all copies have in common, such as code

    def cast(self) -> Any:
        return _cast(self.pickled, self.shared)

    def shares(self, things: Iterable[Any]) -> bool:
        """Whether the copies have any of these in common."""
        return not {id(part) for part, _ in self.shared}.isdisjoint(map(id, things))

    def __reduce__(self) -> tuple[Any, ...]:
        return _cast, (self.pickled, self.shared)


def mould(thing: Any, kept: Iterable[Any] = ()) -> Mould:
    """Prepare to copy `thing`, and all that it holds except what is `kept`."""
    file = io.BytesIO()
    pickler = _Pickler(file, kept)
    pickler.dump(thing)
    return Mould(file.getvalue(), pickler.shared)


def _cast(pickled: bytes, shared: list[Any]) -> Any:
    return _Unpickler(io.BytesIO(pickled), shared).load()


@dataclass(frozen=True)
class _Original:
    """A function that stands for itself, as the source of a copy's code and globals."""

    function: types.FunctionType


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, kept: Iterable[Any]) -> None:
        super().__init__(file, protocol=4)
        self.shared: list[Any] = []
        self._kept = {id(thing): thing for thing in kept}

    def persistent_id(self, thing: Any) -> int | None:
        """A thing's place in `shared`, which says if it copies itself. None pickles it."""
        is_shared = id(thing) in self._kept or _is_unchanging(thing)
        if not (is_shared or _copies_itself(thing)):
            return None
        self.shared.append((thing, not is_shared))
        return len(self.shared) - 1

    def reducer_override(self, thing: Any) -> Any:
        for name, generator in GLOBAL_GENERATORS.items():
            if thing is generator:  # a frozen SciPy law holds one, which `start` may seed
                return _global_generator, (name,)
        if isinstance(thing, types.FunctionType):
            held = thing.__closure__, thing.__defaults__, thing.__kwdefaults__, vars(thing)
            return _function, (_Original(thing), *held)
        if isinstance(thing, types.CellType) and thing != types.CellType():
            # Filled after it is made, since it may hold the function that holds it.
            return _cell, (), [thing.cell_contents], None, None, _fill_cell
        if isinstance(thing, types.CellType):
            return _cell, ()
        if isinstance(thing, types.MethodType):
            return types.MethodType, (thing.__func__, thing.__self__)
        if isinstance(thing, keys.CACHED_FUNCTION):
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        if type(thing) is weakref.ref and thing() is not None:
            return weakref.ref, (thing(),)
        if _is_view(thing):
            offset = thing.ctypes.data - thing.base.ctypes.data
            layout = thing.shape, thing.dtype, thing.base, offset, thing.strides
            return np.ndarray, layout
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, shared: list[Any]) -> None:
        super().__init__(file)
        self._shared = shared
        self._copied: dict[int, Any] = {}

    def persistent_load(self, place: int) -> Any:
        thing, copies_itself = self._shared[place]
        return copy.deepcopy(thing, self._copied) if copies_itself else thing


def _is_unchanging(thing: Any) -> bool:
    if type(thing) is float:
        return thing != thing  # a NaN can be told only by `is`
    if isinstance(thing, types.FunctionType):
        # Only a closure, a default or an attribute can tie a function to a learner.
        holds = thing.__closure__ or thing.__defaults__ or thing.__kwdefaults__
        return not (origin.is_foreign(thing) and (holds or vars(thing)))
    if isinstance(thing, (*_NEVER_COPIED, _Original)) or is_jitted(thing):
        return True
    is_cached_function = isinstance(thing, keys.CACHED_FUNCTION)
    return is_cached_function and not _is_made_for_a_learner(thing.__wrapped__)


def _is_made_for_a_learner(function: Any) -> bool:
    return isinstance(function, types.MethodType) or not _is_unchanging(function)


def _copies_itself(thing: Any) -> bool:
    return hasattr(type(thing), "__deepcopy__") and origin.is_foreign(type(thing))


def _is_view(thing: Any) -> bool:
    if type(thing) is not np.ndarray or thing.dtype.hasobject:
        return False
    return type(thing.base) is np.ndarray and thing.base.flags.forc and thing.size > 0


def _function(
    original: _Original, cells: Any, defaults: Any, keywords: Any, attributes: Any
) -> types.FunctionType:
    source = original.function
    function = types.FunctionType(source.__code__, source.__globals__, closure=cells)
    function.__name__ = source.__name__
    function.__qualname__ = source.__qualname__
    function.__defaults__ = defaults
    function.__kwdefaults__ = keywords
    function.__dict__ = attributes
    return function


def _global_generator(name: str) -> Any:
    return GLOBAL_GENERATORS[name]


def _cached(function: Any, options: dict[str, Any]) -> Any:
    return lru_cache(**options)(function)


def _cell() -> types.CellType:
    return types.CellType()


def _fill_cell(cell: types.CellType, contents: list[Any]) -> None:
    (cell.cell_contents,) = contents
