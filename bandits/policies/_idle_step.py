"""A subclass inherits the option `step`, but its own schedule may never read it."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import _checks
from .._engine import stepping
from .._engine.live import Learner
from .._engine.numerics import Floats
from .._engine.overrides import library_base

_ROUNDS = 10_000  # that are tried from the start, and as many up to the horizon


def refuse(policy: Any, arms: int, horizon: int | None) -> None:
    """Play it beside a twin with ``step=1``, until their p or q differ."""
    base = library_base(policy)
    if type(policy) is base or not hasattr(base, "step") or policy.step == 1:
        return
    twin = copy.copy(policy)
    _checks.assign(twin, step=1.0)
    ours, theirs = (_laws(each, arms, horizon) for each in (policy, twin))
    try:
        is_idle = all(map(np.array_equal, ours, theirs))
    except (ValueError, ArithmeticError):  # if a real run fails so, it says why
        return
    if is_idle:
        raise ValueError(
            f"{type(policy).__name__} makes the same plays at every step, so "
            f"step={policy.step!r} has no effect: make its η a multiple of `s.eta` or of "
            "its parent's `tuning`."
        )


def _laws(policy: Any, arms: int, horizon: int | None) -> Iterator[list[Floats]]:
    """p and q in each round, with random rewards."""
    learner = Learner(policy, arms, horizon, seed=0)
    rng = np.random.default_rng(0)
    b, r = learner._b, learner._r
    for first in 1, max((horizon or 0) - _ROUNDS, _ROUNDS + 1):
        for t in range(first, first + _ROUNDS):
            yield [r.p, r.q]
            learner._take(stepping.CHOOSE)
            b.round[0], b.seen[:], b.rewards[:] = t, r.seen, rng.random()
            learner._take(stepping.OBSERVE)
