"""A live learner's steps. Each is one compiled call, so Ctrl-C cannot leave it half done.

`s` and `r` are as in `loop`. `b`, the learner's *books*, holds the rest of what changes.
"""

from typing import Any

import numpy as np

from . import loop, state
from .jit import call, strict_kernel
from .numerics import State, copy

# CATCH_UP takes readings as OBSERVE does, but the round, its p and its q stay as they are.
# TRY is OBSERVE up to the end of `update`, for `probes`.
PREPARE, CHOOSE, OBSERVE, CATCH_UP, TRY, SKIP, STAND_IN = range(7)
# What `b.asked[0]` may be. A file that does not say what was asked for allows any arm.
NOTHING, SEEN, ANYTHING = range(3)
# For each arm: its readings so far and their recent average, the readings that are still
# missing, and how many of those that were stood in for have come after all.
READINGS = ("count", "average", "missing", "late")
_MEMORY = 50  # readings, roughly, in an arm's average


def books(arms: int, looks: int, has_bonus: bool) -> State:
    counters = ("round", "switches", "asked")
    return state.pack(
        {
            **{name: np.zeros(1, np.int64) for name in counters},
            "has_bonus": has_bonus,
            "last_play": np.full(1, -1),
            # The readings that are handed in. A chance of 0 stands for the learner's q.
            "seen": np.zeros(looks, np.int64),
            "rewards": np.zeros(looks),
            "chances": np.zeros(looks),
            "own_q": np.zeros(looks),
            "own_seen": np.zeros(looks, np.int64),
            **{name: np.zeros(arms) for name in READINGS},
        }
    )


def step(policy: Any, s: State, r: State, b: State, action: int) -> int:
    """Take one action. `policy` is the address of its `act`. Return the rule broken."""
    t = b.round[0]
    if action == PREPARE:
        return call(policy, s, r, t, loop.PREPARE)
    if action == CHOOSE:
        fault = call(policy, s, r, t, loop.CHOOSE)
        if b.last_play[0] >= 0 and b.last_play[0] != r.play[0]:
            b.switches[0] += 1
        b.last_play[0] = r.play[0]
        b.asked[0] = SEEN
        return fault

    if action in (OBSERVE, CATCH_UP, TRY):
        _take_readings(r, b, action == CATCH_UP)
        call(policy, s, r, t if action == CATCH_UP else t + 1, loop.LEARN)
        for n in range(b.seen.size):
            r.q[b.seen[n]] = b.own_q[n]
            r.seen[n] = b.own_seen[n]
    elif b.asked[0] == SEEN and action == SKIP:
        for arm in r.seen:
            b.missing[arm] += 1
    elif b.asked[0] == SEEN and _stand_in(r, b):
        call(policy, s, r, t + 1, loop.LEARN)
    if action in (CATCH_UP, TRY):
        return loop.DONE
    b.round[0] = t + 1
    b.asked[0] = NOTHING
    return call(policy, s, r, t + 1, loop.PREPARE)


@strict_kernel
def _take_readings(r: State, b: State, are_late: bool) -> None:
    """Note the readings, and put them and their chances where `update` will look."""
    for n, arm in enumerate(b.seen):
        b.count[arm] += 1
        b.average[arm] += (b.rewards[n] - b.average[arm]) / min(b.count[arm], _MEMORY)
        was_asked = b.asked[0] == SEEN and r.seen[n] == arm
        if b.missing[arm] and (are_late or (b.chances[n] > 0 and not was_asked)):
            b.missing[arm] -= 1
            b.late[arm] += 1
        b.own_q[n] = r.q[arm]
    copy(r.seen, b.own_seen)
    copy(b.seen, r.seen)
    copy(b.rewards, r.rewards)
    for n, arm in enumerate(b.seen):
        if b.chances[n] and b.has_bonus:  # which must go by one q for all the arms
            r.rewards[n] *= r.q[arm] / b.chances[n]
        elif b.chances[n]:
            r.q[arm] = b.chances[n]


@strict_kernel
def _stand_in(r: State, b: State) -> bool:
    """Let each arm's average stand in for its missing reading. Say whether to learn them.

    A sum of readings over q needs a term for every query, or an arm that is hard to read
    seems to lose less than it does. A reading that came late was a term too many, and so
    it takes the place of the next stand-in.
    """
    is_covered = True
    for n, arm in enumerate(r.seen):
        r.rewards[n] = b.average[arm]
        is_covered &= b.late[arm] > 0
    for arm in r.seen:
        b.missing[arm] += 1
        if is_covered:
            b.late[arm] = max(b.late[arm] - 1, 0.0)
    return not is_covered and _has_read_anything(b)


@strict_kernel
def _has_read_anything(b: State) -> bool:
    for count in b.count:  # noqa: SIM110 - numba has no `any` of a generator
        if count:
            return True
    return False
