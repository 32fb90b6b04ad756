"""Bind a policy's or an environment's kernels into the loop, once, and remember it."""

import dis
import inspect
import itertools
import random
import threading
import types
import warnings
from abc import ABC
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import is_jitted

from . import diagnosis, identity, jit

POLICY_KERNELS = {
    "distributions": "s, t, p, q, rng",
    "sense": "s, t, play, q, queried, rng",
    "update": "s, t, seen, rewards, q",
}
ENVIRONMENT_KERNELS = {
    "fill_means": "s, t, mean, rng",
    "reward": "s, t, arm, mean, u",
    "observation": "s, t, played, queried, reward, u",
    "react": "s, t, played, queried",
}
_UNSEEDED = (np.random.Generator, np.random.RandomState, random.Random)
# numba drops its disk cache when a function's file changes, so we name one that does not.
_HOME = str(Path(__file__).with_name("__init__.py"))

_compiled: dict[str, jit.Compiled] = {}
_lock = threading.Lock()


class Owner(ABC):  # noqa: B024 - its subclasses say what is abstract
    """A class whose static methods are kernels. The library's own are compiled unguarded."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for member in vars(cls).values():
            is_kernel = isinstance(member, staticmethod) and not member.__isabstractmethod__
            if is_kernel and identity.is_ours(member):
                jit.kernel(member.__func__)


def specialise(template: Any, owners: tuple[Any, ...], *arguments: Any) -> jit.Compiled:
    """Compile a template, such as `loop.act`, for the kernels of `owners` and these arguments.

    The result skips numba's dispatch: call it only with arguments of the same types.
    """
    kernels = {name: kernel for owner in owners for name, kernel in _kernels(owner).items()}
    checked = not all(identity.is_ours(type(owner)) for owner in owners)
    signature = tuple(map(numba.typeof, arguments))
    # numba finds machine code by a function's name, and never looks at what it calls.
    # With this digest in the name, edited code cannot be confused with old code.
    key = identity.digest(template, kernels, checked, str(signature))[:24]
    with _lock:
        if key not in _compiled:
            rebuilt: dict[Any, Any] = {}
            scope = {name: _jitted(k, key, rebuilt) for name, k in kernels.items()}
            code = template.__code__.replace(co_filename=_HOME, co_firstlineno=1)
            bound = types.FunctionType(code, template.__globals__ | scope)
            bound.__globals__["CHECKED"] = checked
            bound.__qualname__ = f"{template.__name__}_{key}"
            try:
                _compiled[key] = _build(bound, signature)
            except (NumbaError, UnsupportedBytecodeError) as error:
                raise ValueError(diagnosis.explain_compiler(owners, error)) from None
    return _compiled[key]


def _build(function: Any, signature: tuple[Any, ...]) -> jit.Compiled:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Cannot cache")  # large global arrays
            return jit.build(function, signature, on_disk=True)
    except (NumbaError, UnsupportedBytecodeError):
        raise
    except Exception:  # an unwritable, full or damaged cache must only cost time
        return jit.build(function, signature, on_disk=False)


def _kernels(owner: Any) -> dict[str, Any]:
    wanted = POLICY_KERNELS if hasattr(owner, "distributions") else ENVIRONMENT_KERNELS
    kernels = {name: getattr(type(owner), name) for name in wanted}
    for name, kernel in kernels.items():
        code = getattr(getattr(kernel, "py_func", kernel), "__code__", None)
        count = code and code.co_argcount
        if inspect.ismethod(kernel) or count != len(wanted[name].split()):
            raise ValueError(
                f"{type(owner).__name__}.{name} has the wrong arguments: define it as a "
                f"@staticmethod, `def {name}({wanted[name]})`, and read parameters from `s`."
            )
    return kernels


def _jitted(thing: Any, key: str, rebuilt: dict[Any, Any]) -> Any:
    """Compile a user's function, and the helpers it calls, as they are defined now."""
    function = thing.py_func if is_jitted(thing) else thing
    if not (inspect.isfunction(function) and identity.is_foreign(function)):
        return thing
    if function not in rebuilt:
        _refuse_unseeded(function)
        scope = function.__globals__ | {"__name__": __name__}  # the cache imports it
        cells = tuple(types.CellType() for _ in function.__closure__ or ())
        clone = types.FunctionType(function.__code__, scope, closure=cells)
        clone.__qualname__ = f"{function.__name__}_{key}"
        clone.__defaults__ = function.__defaults__
        rebuilt[function] = jit.guarded(clone, getattr(thing, "targetoptions", None))
        names = identity.names_used(function.__code__)

        def fresh(value: Any) -> Any:
            if not (inspect.ismodule(value) and identity.is_foreign(value)):
                return _jitted(value, key, rebuilt)
            module = types.ModuleType(value.__name__)
            for name in vars(value).keys() & names:
                setattr(module, name, _jitted(vars(value)[name], key, rebuilt))
            return module

        scope.update({name: fresh(scope[name]) for name in names if name in scope})
        for cell, original in zip(cells, function.__closure__ or ()):
            cell.cell_contents = fresh(original.cell_contents)
    return rebuilt[function]


def _refuse_unseeded(function: Any) -> None:
    """numba would run these generators, from a state that the run's seed does not decide."""
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    scope = function.__globals__ | dict(zip(function.__code__.co_freevars, cells))
    codes = [function.__code__]
    for code in codes:
        codes += [inner for inner in code.co_consts if inspect.iscode(inner)]
        for step, after in itertools.pairwise(dis.get_instructions(code)):
            if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
                value = scope.get(step.argval)
                if value is np and after.argval == "random":
                    value = np.random
                owner = getattr(value, "__self__", value)
                if value is np.random or value is random or isinstance(owner, _UNSEEDED):
                    raise ValueError(
                        f"{function.__qualname__} draws from NumPy's or Python's "
                        f"generator, which the run's seed does not decide. {diagnosis.DRAWS}"
                    )
