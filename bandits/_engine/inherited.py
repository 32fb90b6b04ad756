"""What a user's `setup` takes from the library's, by `super()` or from another object."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

import numpy as np

from .overrides import library_base

Taken = list[tuple[Any, dict[str, Any]]]  # each owner, and what its `setup` returned

_OFF = {
    "query": None,
    "mu": None,
    "queries": 1,
    "reduced_variance": False,
    "sticky": False,
    "observe_played": False,
}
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
        for option, value in _options(lender).items() if lender is not owner else ():
            if _options(owner).get(option) != value:
                raise ValueError(
                    f"{cls}.setup borrows from a {type(lender).__name__} with "
                    f"{option}={value!r}, which would be lost: subclass that policy, "
                    f"and give `{option}` to your own class."
                )


def _is_array(value: Any, kinds: str) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in kinds


def _options(owner: Any) -> dict[str, Any]:
    """Those of the library's that are turned on, and that the state does not carry."""
    base = library_base(owner)
    values = {name: getattr(owner, name) for name in _OFF if hasattr(base, name)}
    if values.get("mu") != "doubling":
        values.pop("mu", None)
    return {name: value for name, value in values.items() if value != _OFF[name]}
