"""Find out what a user's kernels use, by trying them. The learner stays as it is."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from . import state, stepping

if TYPE_CHECKING:
    from .live import Learner

_AHEAD, _TELLING = 200, 20  # the most rounds to play on for, and the most with an uneven q


def reads_its_q(learner: Learner, seen: list[int]) -> bool:
    """Whether what `update` learns from these arms depends on its argument `q`."""
    return any(
        _learnt(learner, seen, reward, 1.0) != _learnt(learner, seen, reward, 0.1)
        for reward in (0.0, 1.0)
    )


def reads_every_q(learner: Learner, seen: list[int]) -> bool:
    """Whether it also depends on the q of arms that were not seen, as a bonus does."""
    as_it_is = _learnt(learner, seen, 0.5, 0.5)
    with state.undone(learner._at_risk):
        learner._r.q[:] /= 3
        return _learnt(learner, seen, 0.5, 0.5) != as_it_is


def reads_a_kept_q(learner: Learner, seen: list[int]) -> bool:
    """Whether it depends on a copy of q or 1/q in the state, which no option can reach.

    An array may hold such a number by chance, so it must go on doing so while q is uneven.
    """
    b, r = learner._b, learner._r
    arrays = _arrays(learner)
    kept = [name for name, x in arrays.items() if x.dtype.kind == "f"]
    uneven_rounds = 0
    with state.undone(learner._at_risk), np.errstate(all="ignore"):
        for n in range(_AHEAD):
            _try(learner, stepping.CHOOSE)
            chance = r.q[r.queried.clip(0, r.q.size - 1)[0]]
            kept = [name for name in kept if _holds(arrays[name], chance)]
            uneven_rounds += np.unique(r.q[r.q > 0]).size > 1
            if not kept or uneven_rounds == _TELLING or learner.round == learner.horizon:
                break
            b.seen[:], b.rewards[:], b.chances[:] = r.seen.clip(0), n % 2, 0.0
            _try(learner, stepping.OBSERVE)
        return bool(kept and uneven_rounds) and any(
            _learnt(learner, seen, reward, 0.0, kept, 1.0)
            != _learnt(learner, seen, reward, 0.0, kept, 0.1)
            for reward in (0.0, 1.0)
        )


def uses_reading(learner: Learner, n: int, arms: int) -> bool:
    """Whether `update` learns from a round's n-th reading, if they are of so many arms."""
    places = np.arange(learner._r.seen.size)
    seen = (places % arms).tolist()
    low, high = (np.where(places == n, reward, 0.5) for reward in (0.0, 1.0))
    return _learnt(learner, seen, low, 0.0) != _learnt(learner, seen, high, 0.0)


def draws_from_its_q(learner: Learner) -> bool:
    """Whether `sense` queries an arm that has all of its argument `q`."""
    r = learner._r
    for arm in 0, r.q.size - 1:
        with state.undone(learner._at_risk):
            r.q[:] = np.arange(r.q.size) == arm
            _try(learner, stepping.CHOOSE)
            if (r.queried != arm).any():
                return False
    return True


def _arrays(learner: Learner) -> dict[str, np.ndarray]:
    return {name: x for name, x in vars(learner._s).items() if state.is_mutable(x)}


def _holds(array: np.ndarray, chance: float) -> bool:
    """Whether one of its entries is this chance, or the inverse."""
    return any((abs(x - 1) < 1e-6).any() for x in (array / chance, array * chance))


def _learnt(
    learner: Learner,
    seen: list[int],
    reward: Any,
    chance: float,
    kept: Any = (),
    factor: float = 1.0,
) -> list[bytes]:
    """The rest of the state after these readings, with the `kept` arrays scaled first."""
    b, arrays = learner._b, _arrays(learner)
    with state.undone(learner._at_risk):
        b.seen[:], b.rewards[:], b.chances[:] = seen, reward, chance
        for name in kept:
            arrays[name][...] = factor * arrays[name]
        _try(learner, stepping.TRY)
        return [x.tobytes() for name, x in arrays.items() if name not in kept]


def _try(learner: Learner, action: int) -> None:
    with suppress(IndexError, ArithmeticError, ValueError):  # a real round will report it
        learner._step(learner._act, learner._s, learner._r, learner._b, action)
