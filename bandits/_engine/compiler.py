"""Bind a policy's or an environment's kernels into the loop, once, and remember it."""

import copy
import threading
import types
import warnings
from pathlib import Path
from typing import Any

import numba
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from .. import _checks
from . import diagnosis, identity, jit, keys
from .binding import Binding, Kernel
from .overrides import is_overridden
from .rebuild import Rebuilder

# numba itself trips, with an AttributeError, over an `x *= y` that it cannot do.
_REFUSALS = (NumbaError, UnsupportedBytecodeError, AttributeError)
# numba drops its disk cache when a function's file changes, so we name one that does not.
_HOME = str(Path(__file__).with_name("__init__.py"))

_compiled: dict[str, jit.Compiled] = {}
_lock = threading.Lock()


def is_checked(owner: Any) -> bool:
    """Whether its kernels get bounds checks, and their results are checked every round."""
    return bool(owner.checked) and not identity.is_ours(type(owner))


def guarded(owner: Any) -> Any:
    """`owner`, or a copy of it that has the checks on."""
    if owner.checked:
        return owner
    twin = copy.copy(owner)
    _checks.assign(twin, checked=True)
    return twin


def toolchain() -> tuple[Any, ...]:
    """What decides a kernel's machine code, though the kernel does not name it."""
    return identity.setting(), *jit.users_overloads()


def specialise(template: Any, binding: Binding | None, *arguments: Any) -> jit.Compiled:
    """Compile a template, such as `loop.act`, for these kernels and these arguments.

    The result skips numba's dispatch: call it only with arguments of the same types.
    """
    kernels = binding.kernels if binding else {}
    checked = binding is not None and is_checked(binding.owner)
    # Inherited kernels are safe without bounds checks only on the library's own arrays.
    trust_library = not (binding and checked and is_overridden(binding.owner, "setup"))
    signature = tuple(map(numba.typeof, arguments))
    # numba finds machine code by a function's name, and never looks at what it calls.
    # With this key in the name, edited code cannot be confused with old code.
    how = checked, trust_library, str(signature)
    key = keys.key(toolchain(), template, kernels, how)[:24]
    with _lock:
        if key not in _compiled:
            try:
                _compiled[key] = _compile(
                    template, kernels, signature, key, checked, trust_library
                )
            except _REFUSALS as error:
                owner = binding.owner if binding else template
                raise ValueError(diagnosis.explain_compiler(owner, error)) from None
    return _compiled[key]


def _compile(
    template: Any,
    kernels: dict[str, Kernel],
    signature: tuple[Any, ...],
    key: str,
    checked: bool,
    trust_library: bool,
) -> jit.Compiled:
    def attempt(declare: Any) -> jit.Compiled:
        rebuilder = Rebuilder(key, declare)
        scope = template.__globals__ | {"CHECKED": checked}
        for name, kernel in kernels.items():
            scope[name] = rebuilder.kernel(kernel, trust_library)
        code = template.__code__.replace(co_filename=_HOME, co_firstlineno=1)
        bound = types.FunctionType(code, scope)
        bound.__qualname__ = f"{template.__name__}_{key}"
        return _build(bound, signature)

    if checked:
        return attempt(jit.guarded)
    try:
        return attempt(jit.kernel)
    except _REFUSALS:  # the library's way forbids new arrays, which a user may need
        return attempt(jit.allocating)


def _build(function: Any, signature: tuple[Any, ...]) -> jit.Compiled:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Cannot cache")  # large global arrays
            return jit.build(function, signature, on_disk=True)
    except _REFUSALS:
        raise
    except Exception:  # an unwritable, full or damaged cache must only cost time
        return jit.build(function, signature, on_disk=False)
