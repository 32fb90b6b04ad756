"""A subclass inherits options such as `step` and `query`, but its kernels may pass them by."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from .. import _checks
from .._engine import probes, state, stepping
from .._engine.live import Learner
from .._engine.overrides import is_overridden, library_base

_ROUNDS = 10_000  # that are tried from the start, and as many up to the horizon


def refuse(policy: Any, arms: int, horizon: int | None) -> None:
    base = library_base(policy)
    if type(policy) is not base and hasattr(base, "step") and policy.step != 1:
        _refuse_idle_step(policy, arms, horizon)
    is_exposed = is_overridden(policy, "sense") or is_overridden(policy, "update")
    if is_exposed and hasattr(base, "query") and policy.query is not None:
        _refuse_idle_query(policy, arms, horizon)
    looks = 1 if policy.queries == "all" else state.looks(policy, arms)
    if looks > 1 and is_overridden(policy, "update") and not inspect.isabstract(base):
        _refuse_idle_readings(policy, arms, horizon, last=min(looks, arms) - 1)


def _refuse_idle_readings(policy: Any, arms: int, horizon: int | None, last: int) -> None:
    """An `update` that was written for one reading a round would get the wrong weight."""
    learner = Learner(policy, arms, horizon, seed=0)
    if _uses_only_a_kept_q(learner):
        raise ValueError(
            f"{type(policy).__name__}.update uses a copy of q, which is not the chance of "
            "being seen with `queries` or `observe_played`: divide by its argument `q`."
        )
    if not probes.uses_reading(learner, 0, arms):
        return
    rounds = _rounds(policy, arms, horizon)
    if not any(probes.uses_reading(each, last, arms) for each in rounds):
        raise ValueError(
            f"{type(policy).__name__}.update learns from `rewards[0]` but never from "
            f"`rewards[{last}]`: loop over `seen`, or leave out `queries` and `observe_played`."
        )
    is_weighted = probes.reads_its_q(learner, [0] * learner._r.seen.size)
    may_repeat = not is_overridden(policy, "sense")
    if is_weighted and may_repeat and not probes.uses_reading(learner, 0, arms=1):
        raise ValueError(
            f"{type(policy).__name__}.update drops the first reading of an arm that is seen "
            "twice, as `x[seen] += ...` does, though q counts both: loop over `seen`. If "
            "your weight allows for counting it once, use its first reading."
        )


def _refuse_idle_query(policy: Any, arms: int, horizon: int | None) -> None:
    """`query=` replaces q, so the draw and the weight must both come from that q."""
    learner = Learner(_twin(policy, query=None), arms, horizon, seed=0)
    if not probes.draws_from_its_q(learner):
        slip = "`sense` does not draw from its argument `q`"
    elif _uses_only_a_kept_q(learner):
        slip = "`update` uses a copy of q, and not its argument `q`"
    else:
        return
    raise ValueError(
        f"query={policy.query!r} would bias {type(policy).__name__}, whose {slip}: use that "
        "argument, or leave `query` out."
    )


def _uses_only_a_kept_q(learner: Learner) -> bool:
    seen = [0] * learner._r.seen.size
    return not probes.reads_its_q(learner, seen) and probes.reads_a_kept_q(learner, seen)


def _refuse_idle_step(policy: Any, arms: int, horizon: int | None) -> None:
    """Play it beside twins with other steps, until their p or q differ.

    One has a tiny step, since both of two large ones may run into a cap.
    """

    def plays_alike(step: float) -> bool:
        twin = _twin(policy, step=step)
        both = (_rounds(each, arms, horizon) for each in (policy, twin))
        same = (np.array_equal([a.p, a.q], [b.p, b.q]) for a, b in zip(*both))
        return twin.step == step and next(same, False) and all(same)

    if plays_alike(1.0) and plays_alike(1e-6):
        raise ValueError(
            f"{type(policy).__name__} makes the same plays at every step, so "
            f"step={policy.step!r} has no effect: make its η a multiple of `s.eta` or of "
            "its parent's `tuning`."
        )


def _twin(policy: Any, **changes: Any) -> Any:
    """A copy with these fields, and with whatever it works out from them."""
    twin = copy.copy(policy)
    _checks.assign(twin, **changes)
    _checks.forget_cached(twin)
    with suppress(AttributeError, TypeError):  # it has none, or one that takes arguments
        twin.__post_init__()
    return twin


def _rounds(policy: Any, arms: int, horizon: int | None) -> Iterator[Learner]:
    """The learner before each of its first and last rounds, with random rewards."""
    T = horizon or 2 * _ROUNDS
    times = chain(
        range(1, min(T, _ROUNDS) + 1), range(max(T - _ROUNDS, _ROUNDS) + 1, T + 1)
    )
    rng = np.random.default_rng(0)
    with suppress(ValueError, ArithmeticError):  # if a real run fails so, it says why
        learner = Learner(policy, arms, horizon, seed=0)
        b, r = learner._b, learner._r
        for t in times:
            yield learner
            learner._take(stepping.CHOOSE)
            b.round[0], b.seen[:], b.rewards[:] = t, r.seen, rng.random()
            learner._take(stepping.OBSERVE)
