"""Watch what could tie one replicate of a plain learner to another.

Copying the learner does not part two things: variables outside it, such as class
attributes and globals, and generators whose state the seed does not decide.
"""

import copy
import random
import types
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._engine import keys, origin
from .._engine.live import Learner
from .._engine.seeds import GENERATORS, GLOBAL_GENERATORS
from .._engine.state import is_mutable

_METHODS = (staticmethod, classmethod, property)


def uncopied(learner: Any) -> list[Any]:
    """What its code can name, and so must be one object in the code and in every copy."""
    named = [x for _, x in _named(learner)]
    listed = [x for x in _code(named, learner) if "<locals>" not in x.__qualname__]
    return named + listed


def parts(world: Any, learner: Any) -> list[Any]:
    """A world, and all in which its `setup` could leave word for this learner."""
    reached = keys.reached(world, skip=lambda thing: thing is learner)
    return [x for x in reached if not isinstance(x, keys.CODE + GENERATORS)]


def outside(learner: Any) -> list[tuple[str, Any]]:
    """The variables that all copies of a learner have in common, with their names."""
    return [
        each for each in _named(learner) if not isinstance(each[1], keys.CODE + _METHODS)
    ]


def _named(learner: Any) -> list[tuple[str, Any]]:
    shared: list[tuple[str, Any]] = []
    for code in _code(learner, learner):
        shared += keys.variables(code).items()
    # A method's defaults and closure are shared, but those of a learner's lambda are not.
    for code in _code(shared, learner):
        if isinstance(code, types.FunctionType):
            shared += keys.held(code).items()
    return shared


def contents(learner: Any) -> set[tuple[str, str]]:
    """The name and the key of each `outside` variable. `drawing` watches the generators."""

    def is_watched_apart(thing: Any) -> bool:
        return isinstance(thing, keys.CODE + GENERATORS)

    variables = {(name, keys.key(x, skip=is_watched_apart)) for name, x in outside(learner)}
    return variables | {
        (getattr(f, "__name__", "a cache"), str(f.cache_info())) for f in _memoised(learner)
    }


def forget(learner: Any) -> None:
    """Empty the caches of a learner's functions, which an earlier run may have spoilt."""
    for function in _memoised(learner):
        function.cache_clear()


@contextmanager
def reversed_arms(learner: Any, names: set[str], arms: int) -> Iterator[bool]:
    """Turn round those of these `outside` variables that have one entry an arm, if any.

    One that earlier runs have trained would otherwise give the same choices every time.
    """
    named = {id(x): x for name, x in outside(learner) if name in names}.values()
    by_arm = [x for x in named if _is_by_arm(x, arms)]
    before = [[copy.copy(x[j]) for j in range(arms)] for x in by_arm]

    def put(order: range) -> None:
        for x, entries in zip(by_arm, before):
            for j, source in enumerate(order):
                x[j] = copy.copy(entries[source])

    put(range(arms)[::-1])
    try:
        yield bool(by_arm)
    finally:
        put(range(arms))


def _is_by_arm(thing: Any, arms: int) -> bool:
    if isinstance(thing, dict):
        return thing.keys() == set(range(arms))
    is_array = is_mutable(thing) and thing.ndim > 0
    return (is_array or isinstance(thing, list)) and len(thing) == arms


@dataclass(frozen=True)
class Drawn:
    """The names of the generators that changed, by a key of their state."""

    by_first_state: dict[str, str]
    by_last_state: dict[str, str]


@contextmanager
def drawing(learner: Any, new_ones_too: bool = False) -> Iterator[Drawn]:
    """Watch the generators that a learner can reach. The result is filled in at the end.

    One that is made meanwhile has no first state, so its last stands for that.
    """
    first = {each: _state(each) for each in _generators(learner)}
    drawn = Drawn({}, {})
    yield drawn
    attributes = {f"self.{name}": x for name, x in getattr(learner, "__dict__", {}).items()}
    names = {id(x): name for name, x in (attributes | GLOBAL_GENERATORS).items()}
    last = _generators(learner) if new_ones_too else []
    for generator in dict.fromkeys([*first, *last]):
        after = _state(generator)
        if after and after != first.get(generator):
            name = names.get(id(generator), type(generator).__name__)
            drawn.by_first_state[first.get(generator, after)] = name
            drawn.by_last_state[after] = name


def _generators(learner: Any) -> list[Any]:
    reached = _reached(learner, learner) + list(GLOBAL_GENERATORS.values())
    return [each for each in reached if isinstance(each, (*GENERATORS, Learner))]


def _memoised(learner: Any) -> list[Any]:
    cached = [x for x in _reached(learner, learner) if isinstance(x, keys.CACHED_FUNCTION)]
    return [each for each in cached if origin.is_foreign(each.__wrapped__)]


def _reached(thing: Any, learner: Any) -> list[Any]:
    """What `thing` reaches, through a user's code and that of the learner's own package."""
    home = origin.package(type(learner))

    def is_other_code(part: Any) -> bool:
        if not isinstance(part, keys.CODE) or origin.is_editable(part):
            return False
        return not (origin.is_foreign(part) and origin.package(part) == home)

    return keys.reached(thing, skip=is_other_code)


def _code(thing: Any, learner: Any) -> list[Any]:
    return [x for x in _reached(thing, learner) if isinstance(x, type | types.FunctionType)]


def _state(generator: Any) -> str:
    if isinstance(generator, Learner):
        return f"{generator.seed} {generator.round}"
    if isinstance(generator, np.random.Generator):
        return keys.key(generator.bit_generator.state)
    if isinstance(generator, np.random.RandomState):
        return keys.key(generator.get_state(legacy=False))
    if isinstance(generator, random.SystemRandom):  # it has no state
        return ""
    return str(hash(generator.getstate()[1]))
