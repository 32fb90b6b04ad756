"""What a user's `setup` takes from the library's, by `super()` or from another object."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

import numpy as np

from .overrides import library_base

Taken = list[tuple[Any, dict[str, Any]]]  # each owner, and what its `setup` returned

_OPTIONS = ("query", "mu", "queries", "reduced_variance", "sticky", "observe_played")
_taken: ContextVar[Taken] = ContextVar("what the running setup has taken")


def noted(setup: Callable[..., dict[str, Any]]) -> Callable[..., dict[str, Any]]:
    """A `setup` of the library's, that tells `noting` what it hands out."""

    @wraps(setup)
    def wrapper(owner: Any, *arguments: Any, **named: Any) -> dict[str, Any]:
        values = setup(owner, *arguments, **named)
        _taken.get([]).append((owner, dict(values)))
        return values

    return wrapper


@contextmanager
def noting() -> Iterator[Taken]:
    taken: Taken = []
    token = _taken.set(taken)
    try:
        yield taken
    finally:
        _taken.reset(token)


def is_inside_setup() -> bool:
    return _taken.get(None) is not None


def refuse_losses(owner: Any, values: dict[str, Any], taken: Taken) -> None:
    """Refuse `values` that lose a parent's private entry, its fractions, or a lender's option."""
    cls = type(owner).__name__
    for lender, lent in taken:
        arrays = [name for name, x in lent.items() if isinstance(x, np.ndarray)]
        are_all_copied = all(values.get(name) is not lent[name] for name in arrays)
        for name in values.keys() & lent.keys() & set(lender._private):
            is_kept = any(values[name] is each.get(name) for _, each in taken)
            # One array of zeros may be the user's own, and equal ours only by chance.
            is_telling = are_all_copied or np.any(lent[name])
            is_copy = is_telling and np.array_equal(values[name], lent[name])
            if not (is_kept or is_copy):
                raise ValueError(
                    f"{cls}.setup replaces {name!r}, which the library's kernels keep for "
                    "themselves: give yours another name."
                )
        for name in values.keys() & lent.keys():
            if _is_array(lent[name], "f") and _is_array(values[name], "biu"):
                raise ValueError(
                    f"{cls}.setup returned whole numbers for {name!r}, where the library's "
                    "kernels write fractions: make it an array of floats."
                )
        for option in _OPTIONS if lender is not owner else ():
            value = getattr(lender, option, None)
            has_it = (
                hasattr(library_base(owner), option) and getattr(owner, option) == value
            )
            if _acts_outside_setup(option, value) and not has_it:
                raise ValueError(
                    f"{cls}.setup borrows from a {type(lender).__name__} with "
                    f"{option}={value!r}, which would be lost: subclass that policy, "
                    f"and give `{option}` to your own class."
                )


def _is_array(value: Any, kinds: str) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in kinds


def _acts_outside_setup(option: str, value: Any) -> bool:
    """Whether the option is turned on, and the state does not carry it."""
    if option == "mu":
        return bool(value == "doubling")
    return not (value is None or value is False or (option == "queries" and value == 1))
