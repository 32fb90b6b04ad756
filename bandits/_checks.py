"""Refusals that name the argument, its value and the fix."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

MAX_ARMS = 100_000
MAX_ROUNDS = 10**12
MAX_BYTES = 4 * 10**9


def refusal(name: str, value: Any, wanted: str) -> ValueError:
    return ValueError(f"{name}={value!r} is not allowed: give {wanted}.")


def _refusal_of_value(name: str, value: Any, wanted: str) -> ValueError:
    """YAML and the command line hand over "1e3" as text, which a message must point out."""
    if isinstance(value, str):
        return ValueError(f"{name}={value!r} is text: give {wanted}.")
    return refusal(name, value, wanted)


def whole(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    """Return `value` as an int. Whole floats such as 1e6 are welcome."""
    is_whole = type(value) is int or (
        not isinstance(value, bool)
        and isinstance(value, Real)
        and (isinstance(value, Integral) or float(value).is_integer())
    )
    if not (is_whole and least <= value <= most):
        limit = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise _refusal_of_value(name, value, f"a whole number {limit}")
    return int(value)


def number(name: str, value: Any, low: float, high: float, ends: str = "[]") -> float:
    """Return `value` as a float in the interval whose brackets are `ends`."""
    is_number = isinstance(value, (float, int, np.bool_, Real))
    if is_number:
        above = value >= low if ends[0] == "[" else value > low
        below = value <= high if ends[1] == "]" else value < high
        if above and below:
            return float(value)
    wanted = f"a number in {ends[0]}{low:g}, {high:g}{ends[1]}"
    raise _refusal_of_value(name, value, wanted)


def number_or(name: str, value: Any, low: float, high: float, *others: str | None) -> Any:
    """Return `value` as a float from `low` to `high`, unless it is one of `others`."""
    if not isinstance(value, str | None):
        return number(name, value, low, high)
    if value not in others:
        raise _refusal_of_value(name, value, f"a number or one of {others}")
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise _refusal_of_value(name, value, "True or False")
    return bool(value)


def rewards(name: str, values: Any, ndim: int) -> NDArray[np.float64]:
    """Return a read-only copy of values in [0, 1] whose last axis is the arms."""
    fix = "give one number an arm" if ndim == 1 else "give a table with one column an arm"
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries: fill them, as in `x.filled(0)`.")
    try:
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not an array of numbers ({error}): {fix}.") from None
    if array.ndim != ndim or not array.size:
        raise ValueError(f"{name} has shape {array.shape}: {fix}.")
    if not 2 <= array.shape[-1] <= MAX_ARMS:
        raise ValueError(f"{name} has {array.shape[-1]} arms: give 2 to {MAX_ARMS:,} arms.")
    if not (array.min() >= 0 and array.max() <= 1):
        where = np.argwhere(~((array >= 0) & (array <= 1)))[0].tolist()
        raise ValueError(
            f"{name}{where} is {array[*where]}: rescale every value to a number in [0, 1]."
        )
    array.flags.writeable = False
    return array


def order(function: str, given: Sequence[str], wanted: str) -> None:
    """Refuse a user's `function` that has our names for its arguments in other places."""
    names = wanted.split(", ")
    if sum(x in names and x != name for x, name in zip(given, names)) > 1:
        raise ValueError(f"{function} has its arguments out of order: take ({wanted}).")


def query_rule(name: str, rule: Any) -> Any:
    if isinstance(rule, str) and rule != "uniform":
        raise refusal(name, rule, "'uniform', a power of p, or one probability an arm")
    if np.ndim(rule) == 0:
        return number_or(name, rule, 0, 1, None, "uniform")
    fixed = rewards(name, rule, ndim=1)
    if fixed.min() < 1e-12 or abs(fixed.sum() - 1) > 1e-9:
        raise refusal(name, rule, "positive numbers that sum to 1")
    return tuple(fixed.tolist())


# What each parameter may be, wherever it appears: its check, then that check's limits.
PARAMETERS: dict[str, tuple[Any, ...]] = {
    "alpha": (number, 0, 1, "()"),
    "arms": (whole, 2, MAX_ARMS),
    "bernoulli": (flag,),
    "bonus": (number, 0, 1e100),
    "budget": (number, 0, MAX_ROUNDS),
    "concentration": (number, 1e-3, 1e9),
    "delta": (number, 0, 1, "()"),
    "discount": (number, 0, 1, "(]"),
    "exploration": (number, 1e-6, 1e6),
    "gap": (number, 0, 1),
    "gaps": (rewards, 1),
    "good_stay": (number, 1, MAX_ROUNDS),
    "growth": (number, 1.1, 1000),
    "horizon": (whole, 1, MAX_ROUNDS),
    "level": (number, 0, 1, "()"),
    "local": (flag,),
    "means": (rewards, 1),
    "mu": (number_or, 1, MAX_ARMS, None, "theorem2", "doubling"),
    "observe_played": (flag,),
    "poor_stay": (number, 1, MAX_ROUNDS),
    "queries": (whole, 1, MAX_ARMS),
    "query": (query_rule,),
    "reduced_variance": (flag,),
    "resolution": (whole, 1, 10_000),
    "reward_scale": (number, 0, 100, "(]"),
    "scale": (number, 0, math.inf, "()"),
    "seed": (whole, 0),
    "segments": (whole, 1, 10**18),
    "shuffle": (flag,),
    "step": (number, 1e-6, 1e6),
    "sticky": (flag,),
    "threshold": (number, 1e-6, 1e6),
    "window": (whole, 1, 10**8),
    "xi": (number, 0, 1e6),
}


def parameter(name: str, value: Any, rules: dict[str, Any] = PARAMETERS) -> Any:
    """Return `value` as the rule for `name` wants it."""
    check, *limits = rules[name]
    return check(name, value, *limits)


arms = partial(parameter, "arms")
horizon = partial(parameter, "horizon")
seed = partial(parameter, "seed")


class Checked:
    """A frozen dataclass whose fields follow `PARAMETERS`, or else its own `_rules`."""

    _rules: ClassVar[dict[str, tuple[Any, ...]]] = {}

    def __post_init__(self) -> None:
        # The fields that a user's subclass adds are theirs, whatever their names.
        bases: Any = type(self).__mro__
        ours = next(base for base in bases if base.__module__.startswith("bandits."))
        rules = PARAMETERS | ours._rules
        for name in ours.__dataclass_fields__:
            if name in rules:
                assign(self, **{name: parameter(name, getattr(self, name), rules)})


def assign(frozen: Any, **values: Any) -> None:
    """Store checked values on a frozen dataclass."""
    for name, value in values.items():
        object.__setattr__(frozen, name, value)


def forget_cached(thing: Any) -> None:
    """Let each `cached_property` work out its value again."""
    for name in list(getattr(thing, "__dict__", ())):
        if isinstance(getattr(type(thing), name, None), cached_property):
            del vars(thing)[name]
