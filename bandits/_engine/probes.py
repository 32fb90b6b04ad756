"""Find out how a user's `update` weighs a reading, by trying it. The learner stays as it is."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from . import state, stepping

if TYPE_CHECKING:
    from .live import Learner


def reads_its_q(learner: Learner, seen: list[int]) -> bool:
    """Whether what `update` learns from these arms depends on its argument `q`."""
    return any(
        _learnt(learner, seen, reward, 1.0) != _learnt(learner, seen, reward, 0.1)
        for reward in (0.0, 1.0)
    )


def reads_a_kept_q(learner: Learner, seen: list[int]) -> bool:
    """Whether it depends on a copy of q in the state, which no `probability` can reach."""
    kept = [name for name, x in _arrays(learner).items() if np.array_equal(x, learner.q)]
    return bool(kept) and any(
        _learnt(learner, seen, reward, 0.0, kept, 1.0)
        != _learnt(learner, seen, reward, 0.0, kept, 0.1)
        for reward in (0.0, 1.0)
    )


def _arrays(learner: Learner) -> dict[str, np.ndarray]:
    return {name: x for name, x in vars(learner._s).items() if state.is_mutable(x)}


def _learnt(
    learner: Learner,
    seen: list[int],
    reward: float,
    chance: float,
    kept: Any = (),
    factor: float = 1.0,
) -> list[bytes]:
    """The rest of the state after these readings, with the `kept` arrays scaled first."""
    b, arrays = learner._b, _arrays(learner)
    before = [(array, array.copy()) for array in learner._at_risk]
    try:
        b.seen[:], b.rewards[:], b.chances[:] = seen, reward, chance
        for name in kept:
            arrays[name][...] = factor * arrays[name]
        action = stepping.CATCH_UP if kept else stepping.OBSERVE
        with suppress(IndexError, ArithmeticError):  # a real round will report it
            learner._step(learner._act, learner._s, learner._r, b, action)
        return [x.tobytes() for name, x in arrays.items() if name not in kept]
    finally:
        for array, values in before:
            array[...] = values
