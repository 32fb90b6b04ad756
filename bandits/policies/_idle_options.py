"""A subclass inherits the options `step` and `query`, but its kernels may pass them by."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from .. import _checks
from .._engine import probes, stepping
from .._engine.live import Learner
from .._engine.numerics import Floats
from .._engine.overrides import is_overridden, library_base

_ROUNDS = 10_000  # that are tried from the start, and as many up to the horizon


def refuse(policy: Any, arms: int, horizon: int | None) -> None:
    base = library_base(policy)
    if type(policy) is not base and hasattr(base, "step") and policy.step != 1:
        _refuse_idle_step(policy, arms, horizon)
    is_exposed = is_overridden(policy, "sense") or is_overridden(policy, "update")
    if is_exposed and hasattr(base, "query") and policy.query is not None:
        _refuse_idle_query(Learner(policy, arms, horizon, seed=0))


def _refuse_idle_query(learner: Learner) -> None:
    """`query=` replaces q, so the draw and the weight must both come from that q."""
    learner.choose()
    seen = learner._r.seen.tolist()
    if not probes.draws_from_its_q(learner):
        slip = "`sense` does not draw from its argument `q`"
    elif probes.reads_a_kept_q(learner, seen) and not probes.reads_its_q(learner, seen):
        slip = "`update` uses a copy of q, and not its argument `q`"
    else:
        return
    raise ValueError(
        f"query={learner.policy.query!r} would bias {type(learner.policy).__name__}, whose "
        f"{slip}: use that argument, or leave `query` out."
    )


def _refuse_idle_step(policy: Any, arms: int, horizon: int | None) -> None:
    """Play it beside a twin with ``step=1``, until their p or q differ."""
    twin = copy.copy(policy)
    _checks.assign(twin, step=1.0)
    with suppress(AttributeError, TypeError):  # a constructor may work out the schedule
        twin.__post_init__()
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
