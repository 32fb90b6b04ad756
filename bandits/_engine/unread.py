"""Code cannot use a name that it never mentions. Refuse what a user meant it to use."""

import inspect
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Real
from types import FunctionType
from typing import Any

import numpy as np

from .. import _checks
from . import keys
from .origin import is_foreign
from .overrides import declared_members, is_overridden, library_base

_OUTSIDE_A_RUN = ("setup", "tuning", "__init__", "__post_init__")
_READ_ANY_NAME = ("getattr", "attrgetter", "vars", "__dict__", "asdict", "astuple")
_WRITTEN_BY_DATACLASS = ("__eq__", "__hash__", "__repr__")


def is_mentioned(name: str, code: Iterable[Any]) -> bool:
    """Whether these functions, or any that they reach, have `name` in them."""

    def is_in(things: Iterable[Any]) -> bool:
        functions = (x for x in things if isinstance(x, FunctionType))
        return any(name in keys.names(function.__code__) for function in functions)

    def is_outside(thing: Any) -> bool:
        return isinstance(thing, FunctionType) and thing.__name__ in _OUTSIDE_A_RUN

    code = list(code)
    return is_in(code) or is_in(keys.reached(code, skip=is_outside))


def is_read(owner: Any, name: str) -> bool:
    """Whether a kernel may read ``s.name``."""
    return is_mentioned(name, (getattr(owner, kernel) for kernel in owner._kernels))


def refuse_entries(owner: Any, own: dict[str, Any]) -> None:
    """Look at the entries that a subclass's `setup` adds, such as Bernoulli's "means"."""
    base = library_base(owner)
    settings = {*_checks.PARAMETERS, *getattr(base, "__dataclass_fields__", ())}
    for name in own.keys() & {*settings, *owner._per_arm}:
        if inspect.isabstract(base) or np.array_equal(own[name], getattr(owner, name, ())):
            continue
        if not is_read(owner, name):
            raise ValueError(
                f"{type(owner).__name__}.setup returned {name!r}, which no kernel reads: "
                f"replace an entry that {base.__name__} lists as its state. If it is only "
                "to be recorded, give it another name."
            )


def refuse_settings(owner: Any, values: dict[str, Any]) -> None:
    """``eta = 0.1`` does nothing in a class whose own methods do not read it."""
    base = library_base(owner)
    declared = declared_members(owner)
    ours = {*dir(base), *getattr(base, "__dataclass_fields__", ()), "arms"}
    hooks = ours.intersection(declared) - set(owner._kernels) | {"__post_init__"}
    has_hook = any(
        isinstance(inspect.getattr_static(type(owner), name, None), FunctionType | property)
        and is_overridden(owner, name)
        for name in hooks
    )
    settings = {"learning_rate", "tuning", *values, *_checks.PARAMETERS}
    code = [getattr(member, "__func__", member) for member in declared.values()]
    for name in sorted(settings.intersection(declared) - ours):
        value = inspect.getattr_static(owner if name in values else type(owner), name, None)
        is_data = isinstance(value, Real | str | np.ndarray)
        is_new = is_data and not np.array_equal(value, values.get(name, ()))
        if has_hook and (inspect.isabstract(base) or not is_new or _is_used(owner, name)):
            continue
        # A kernel may read `Mine.window`, but where it names `eta` it means `s.eta`.
        if name in values or not is_mentioned(name, filter(inspect.isfunction, code)):
            raise ValueError(
                f"{type(owner).__name__} defines `{name}`, but {base.__name__} does not "
                "read it: use it in a `setup` of your own, or remove it."
            )


def _is_used(owner: Any, name: str) -> bool:
    """Whether one of the user's methods, or a function that it calls, may read it."""

    def is_in(things: Iterable[Any]) -> bool:
        return any(
            not {name, *_READ_ANY_NAME}.isdisjoint(keys.names(x.__code__))
            for x in things
            if isinstance(x, FunctionType) and is_foreign(x)
            if x.__name__ not in (*owner._kernels, *_WRITTEN_BY_DATACLASS)
        )

    return is_in(vars(type(owner)).values()) or is_in(keys.reached(type(owner)))


def refuse_methods(owner: Any) -> None:
    """`distribution`, for `distributions`, would leave the parent's kernel in charge."""
    base = library_base(owner)
    hooks = [name for name in ("setup", "tuning", *owner._kernels) if hasattr(base, name)]
    declared = [
        (cls, name, function)
        for cls in type(owner).__mro__
        if cls not in base.__mro__
        for name, member in vars(cls).items()
        if inspect.isfunction(function := getattr(member, "__func__", member))
    ]
    in_use = [function for _, name, function in declared if name in hooks]
    for cls, name, function in declared:
        if name in hooks and getattr(type(owner), name) is getattr(base, name):
            if function is not getattr(base, name) and not _has_own(owner, name):
                raise ValueError(
                    f"{cls.__name__}.{name} is hidden by {base.__name__}'s: list "
                    f"{cls.__name__} first among the bases of {type(owner).__name__}."
                )
        elif not (name.startswith("_") or hasattr(base, name) or function in in_use):
            hook = _look_alike(name, function, base, hooks)
            callers = (each for *_, each in declared)
            if hook and not (is_mentioned(name, callers) or is_read(owner, name)):
                raise ValueError(
                    f"{cls.__name__}.{name} looks like {hook}, but a run never calls it: "
                    f"name it as one of {', '.join(hooks)}, or move it out of the class."
                )


def _has_own(owner: Any, name: str) -> bool:
    """Whether one of the user's classes has chosen the library's `name` on purpose."""
    chooser = next(cls for cls in type(owner).__mro__ if name in vars(cls))
    return chooser not in library_base(owner).__mro__


def _look_alike(name: str, function: Any, base: Any, hooks: list[str]) -> str:
    arguments = _arguments(function)
    for hook in get_close_matches(name, hooks, cutoff=0.8):
        if len(arguments) == len(_arguments(getattr(base, hook))):
            return f"the {'kernel' if hook in base._kernels else 'method'} `{hook}`"
    return "a kernel" if arguments[:2] == ["s", "t"] else ""


def _arguments(function: Any) -> list[str]:
    return [name for name in inspect.signature(function).parameters if name != "self"]
