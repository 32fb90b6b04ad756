"""Turn a kernel, and all that it calls, into functions that numba can compile.

The originals are never changed. Each is copied with its globals and closure as they are
now, so that an edited helper is never answered with old machine code.
"""

import inspect
import random
import types
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core.errors import TypingError
from numba.extending import is_jitted

from . import arithmetic, diagnosis, identity, jit, keys, seeds
from .binding import Kernel, Owner

# Machine code holds a large array by its address alone, and is kept for good. So is this.
_held: list[np.ndarray] = []


class Rebuilder:
    """Copies for one compilation.

    Args:
        key: Goes into every copy's name, by which numba tells machine code apart.
        declare: How a copy is handed to numba, such as `jit.guarded`.
    """

    def __init__(self, key: str, declare: Callable[..., Any]) -> None:
        self._key = key
        self._declare = declare
        self._copies: dict[Any, Any] = {}

    def kernel(self, kernel: Kernel, trust_library: bool) -> Any:
        """A kernel as numba needs it.

        With `trust_library`, the library's own kernels are used as they are, unguarded.
        """
        if trust_library and jit.is_declared(kernel):
            return kernel
        function = kernel.py_func if is_jitted(kernel) else kernel
        if function not in self._copies:
            self._copy(kernel, function, trust_library)
        return self._copies[function]

    def _copy(self, kernel: Any, function: Any, trust_library: bool) -> None:
        scope = function.__globals__ | {"__name__": __name__}  # numba's cache imports it
        originals = function.__closure__ or ()
        cells = tuple(types.CellType() for _ in originals)
        copy = types.FunctionType(function.__code__, scope, closure=cells)
        copy.__qualname__ = f"{function.__name__}_{len(self._copies)}_{self._key}"
        copy.__defaults__ = function.__defaults__  # numba reads its signature at once
        # `jit.kernel` counts no references to arrays, and all other ways do. Code of the
        # two kinds must not hand arrays back to each other, or memory is freed wrongly.
        counts_references = self._declare is not jit.kernel
        if is_jitted(kernel) and counts_references:  # the user's own @numba.njit(...)
            options = kernel.targetoptions | {"locals": kernel.locals}
            self._copies[function] = self._declare(copy, **options)
        elif jit.declared_types(kernel):
            raise TypingError("only `jit.allocating` can keep a declared signature")
        elif identity.is_foreign(function) and self._declare is not jit.guarded:
            self._copies[function] = self._declare(copy, fastmath=set(jit.USERS_MATH))
        else:
            self._copies[function] = self._declare(copy)

        if identity.is_foreign(function):
            # A user's code may hand the library's kernels arrays of any size.
            trust_library = trust_library and not counts_references
        names = keys.names(function.__code__)
        for name in scope.keys() & names:
            scope[name] = self._value(scope[name], names, trust_library)
        copy.__defaults__ = self._value(function.__defaults__, names, trust_library)
        for cell, original in zip(cells, originals):
            cell.cell_contents = self._value(original.cell_contents, names, trust_library)
        if signatures := jit.declared_types(kernel):
            for signature in signatures:
                self._copies[function].compile(signature)
            self._copies[function].disable_compile()

    def _value(self, value: Any, names: tuple[str, ...], trust_library: bool) -> Any:
        """What stands for a global or a closure's `value`, in code that uses `names`."""
        if _is_unseeded(value):  # a kernel that uses it then fails to compile
            return diagnosis.Unseeded()
        if value is np.clip:
            return arithmetic.clip
        if _is_compiled_with_us(value):
            return self.kernel(value, trust_library)
        if jit.is_vectorised(value):
            copy = self.kernel(value._dispatcher.py_func, trust_library)
            return jit.vectorised_like(value, getattr(copy, "py_func", copy))
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, tuple):
            items = (self._value(item, names, trust_library) for item in value)
            return getattr(value, "_make", tuple)(items)
        if not (_holds_kernels(value) or (value is np and {"random", "clip"} & set(names))):
            return value
        # numba reads attributes off modules only, so a class becomes one too. That is how
        # `Parent.update(s, ...)` compiles.
        key = value, names
        if key not in self._copies:
            stand_in = self._copies[key] = types.ModuleType(value.__name__)
            for name in set(dir(value)).intersection(names):
                member = self._value(getattr(value, name), names, trust_library)
                setattr(stand_in, name, member)
        return self._copies[key]

    def _array(self, array: np.ndarray) -> np.ndarray:
        """A copy that nobody can change or free."""
        if id(array) not in self._copies:
            self._copies[id(array)] = own = array.copy("K")
            _held.append(own)
        return self._copies[id(array)]


def _is_compiled_with_us(value: Any) -> bool:
    """Whether it is a function of the user's or the library's that works on arrays."""
    function = value.py_func if is_jitted(value) else value
    if not inspect.isfunction(function):
        return False
    if identity.is_ours(function):
        return not jit.is_primitive(function)
    return identity.is_foreign(function) and not jit.is_users_stub(function)


def _holds_kernels(value: Any) -> bool:
    if inspect.ismodule(value):
        return identity.is_foreign(value) or identity.is_ours(value)
    return inspect.isclass(value) and issubclass(value, Owner)


def _is_unseeded(value: Any) -> bool:
    """numba would run these generators, from a state that the run's seed does not decide."""
    generator = getattr(value, "__self__", value)
    return value is np.random or value is random or isinstance(generator, seeds.GENERATORS)
