"""One look at what a user's subclass declares: each change takes effect, or is refused.

A run reads the fields, calls `setup` (which may call `tuning`), and compiles the kernels.
Whatever else looks like a way to change it is refused here, by name.
"""

import copy
import dataclasses
import inspect
from typing import Any

import numpy as np

from .. import _checks
from .identity import is_ours, parameters

_ABSENT = object()
_SCHEDULE = (
    "write the schedule in a kernel. Override `distributions(s, t, p, q, rng)`, work out η "
    "there (the printed one is `s.eta / np.sqrt(t)`), and call "
    "`{base}.distributions_for(s, eta, p, q, rng)`. For a constant factor, give step="
)
_KERNELS = "change `setup` or a kernel ({kernels})"
# The library's methods that a subclass may not replace, and what to write instead.
_FINAL = {
    "learning_rate": _SCHEDULE,
    "distributions_for": "override `distributions`, and call your own function there",
    "distributions_at": _KERNELS,
    "good_channels": _KERNELS,
    "sample": _KERNELS,
}


def library_base(owner: Any) -> Any:
    """The nearest of the library's classes that `owner` belongs to."""
    return next(cls for cls in type(owner).__mro__ if is_ours(cls))


def is_overridden(owner: Any, name: str) -> bool:
    """Whether `owner` has a `name` other than the one that the library gave it."""
    base = library_base(owner)
    if type(owner) is base:
        return False
    theirs = inspect.getattr_static(owner, name, _ABSENT)
    return theirs is not inspect.getattr_static(base, name, _ABSENT)


def refuse_lost_members(owner: Any) -> None:
    """Look at the class, before its `setup` is called."""
    cls, base = type(owner).__name__, library_base(owner)
    if type(owner) is base:
        return
    _checks.flag(f"{cls}.checked", owner.checked)
    _refuse_shadowed_fields(owner)
    for name in declared_members(owner):
        if name in _FINAL and hasattr(base, name) and is_overridden(owner, name):
            fix = _FINAL[name].format(base=base.__name__, kernels=", ".join(owner._kernels))
            raise ValueError(f"{cls} overrides `{name}`, which is not allowed: {fix}.")
        if inspect.isfunction(getattr(base, name, None)) and not callable(
            getattr(owner, name)
        ):
            raise ValueError(
                f"{cls}.{name} is {getattr(owner, name)!r}, but in {base.__name__} it is a "
                "method: override it with a method that takes the same arguments."
            )
        is_by_hand = name in ("choose", "observe") and name not in parameters(owner)
        if is_by_hand and hasattr(base, "start") and not is_overridden(owner, "start"):
            raise ValueError(
                f"{cls} defines `{name}`, but a Policy is run by its kernels: override "
                "`distributions` or `update`, or write a plain class."
            )


def refuse_unusable_state(owner: Any, values: dict[str, Any], arms: int) -> None:
    """Look at what `setup` returned, as the inherited kernels will read it."""
    base = library_base(owner)
    if type(owner) is base:
        return
    abstract = next(
        cls for cls in base.__mro__ if "_kernels" in vars(cls)
    ).__abstractmethods__
    if all(is_overridden(owner, name) for name in abstract):
        return  # the whole algorithm is the user's, and so are its names
    for key in owner._per_arm:
        array = np.asarray(values.get(key, np.zeros(arms)))
        if array.shape[-1:] != (arms,) or array.dtype.kind != "f":
            raise ValueError(
                f"{type(owner).__name__}.setup returned {key!r} with shape {array.shape} "
                f"and type {array.dtype}, but the kernels that it inherits need one float "
                f"for each of the {arms} arms."
            )


def declared_members(owner: Any) -> dict[str, Any]:
    """The public members and the fields that the user's own classes declare."""
    members: dict[str, Any] = {}
    for cls in reversed(type(owner).__mro__):
        if cls not in library_base(owner).__mro__:
            members |= dict.fromkeys(inspect.get_annotations(cls)) | dict(vars(cls))
    return {name: members[name] for name in sorted(members) if not name.startswith("_")}


def _refuse_shadowed_fields(owner: Any) -> None:
    """``alpha = 0.5`` in a class body is hidden by the value that `__init__` stores."""
    fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
    defaults: dict[str, Any] = {field.name: field.default for field in fields}
    if dataclasses.is_dataclass(library_base(owner)):
        defaults.setdefault("arms", _ABSENT)  # some environments work it out
    for name, default in defaults.items():
        written = inspect.getattr_static(type(owner), name, default)
        if written is default or inspect.isdatadescriptor(written):
            continue
        # On a worker, a default and the class's attribute are equal, but two objects.
        is_default = np.array_equal(written, default)
        if not is_default and not np.array_equal(written, getattr(owner, name)):
            raise ValueError(
                f"{type(owner).__name__} sets `{name}` in its class body, which has no "
                f"effect: the object has {name}={getattr(owner, name)!r}. Give it to the "
                "constructor, or make it a field: annotate its type, and put "
                "@dataclass(frozen=True) on the class."
            )


def refuse_uncalled_methods(owner: Any, arms: int, horizon: int | None) -> None:
    """Only some of our policies call `tuning`. In any other, the user's `setup` must."""
    base = library_base(owner)
    for name in "tuning", "learning_rate":
        method = getattr(owner, name, None)
        if not callable(method) or hasattr(base, name) or inspect.isabstract(base):
            continue
        twin = copy.copy(owner)
        _checks.assign(twin, **{name: None})
        try:
            twin.setup(arms, horizon)
        except TypeError:  # it has tried to call None
            continue
        raise ValueError(
            f"{type(owner).__name__} defines `{name}`, but {base.__name__} does not call "
            "it: call it in your `setup`, or give it another name."
        )
