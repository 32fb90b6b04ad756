"""What can be entered in a comparison, and how each is tuned by one number, `step`."""

import copy
import dataclasses
import inspect
from collections.abc import Callable
from numbers import Real
from typing import Any

from .. import _checks, policies
from .._engine.identity import is_ours
from .._engine.keys import key

# The library's learners that have no step size, and what `step` changes instead.
_DIALS: dict[type, Callable[[Any, float], dict[str, Any]]] = {
    policies.ChangeDetector: lambda old, step: {"threshold": old.threshold / step},
    policies.GLRklUCB: lambda old, step: {"exploration": old.exploration / step},
    policies.GreedyRoundRobin: lambda old, step: {"discount": old.discount**step},
    policies.SlidingWindowUCB: lambda old, step: {
        "window": max(1, round(old.window * step))
    },
}


def is_maker(entrant: Any) -> bool:
    return isinstance(entrant, type) or (
        callable(entrant) and not hasattr(entrant, "start")
    )


def _changes(entrant: Any, multiple: float) -> dict[str, Any]:
    """The fields that differ at this multiple of the step."""
    fields = dataclasses.fields(entrant) if dataclasses.is_dataclass(entrant) else ()
    if any(field.name == "step" and field.init for field in fields) and entrant.step:
        return {"step": multiple * entrant.step}
    for family, dial in _DIALS.items():
        if isinstance(entrant, family):
            turned = dial(entrant, multiple).items()
            return {name: new for name, new in turned if new != getattr(entrant, name)}
    return {}


def has_step(entrant: Any) -> bool:
    return is_maker(entrant) or bool(_changes(entrant, 0.5))


def at_step(entrant: Any, multiple: float = 1.0, regime: str | None = None) -> Any:
    """The learner, with its step multiplied. A function may ask for the regime's name."""
    if is_maker(entrant):
        wanted = inspect.signature(entrant)
        preset = getattr(wanted.parameters.get("step"), "default", None)
        given: dict[str, Any] = {"step": multiple}
        if isinstance(preset, Real):
            given["step"] *= preset
        if "regime" in wanted.parameters:
            given["regime"] = regime
        try:
            wanted.bind(**given)
        except TypeError as error:
            raise ValueError(
                f"{entrant!r} could not be called with step={multiple} ({error}): enter a "
                "learner, such as `Mine()`, or a function, such as `lambda step: Mine(step)`."
            ) from None
        return entrant(**given)
    if multiple == 1:
        return entrant
    if not has_step(entrant):
        raise ValueError(f"{entrant!r} has no `step` to multiply: enter a function of it.")
    if not _is_its_fields(entrant):
        raise ValueError(
            f"{entrant!r} cannot be made again from its fields, so its step cannot be "
            "changed: enter a function, such as `lambda step: Mine(step=step)`."
        )
    return dataclasses.replace(entrant, **_changes(entrant, multiple))


def _is_its_fields(entrant: Any) -> bool:
    """A field whose default is None may have been worked out from the old step."""
    finish = getattr(type(entrant), "__post_init__", None)
    blanks = [x.name for x in dataclasses.fields(entrant) if x.init and x.default is None]
    are_filled = any(getattr(entrant, name) is not None for name in blanks)
    if are_filled and finish and not is_ours(finish):
        return False
    try:
        return _state(dataclasses.replace(entrant)) == _state(entrant)
    except TypeError:  # its constructor takes other arguments
        return False


def _state(entrant: Any) -> str:
    """Its key, without what a `cached_property` has kept."""
    twin = copy.copy(entrant)
    _checks.forget_cached(twin)
    return key(twin)
