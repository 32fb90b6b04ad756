"""Find out what a user's kernels do with q, by trying them. The learner stays as it is."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
    """Whether it depends on what each round notes afresh in the state, such as q or 1/q.

    No `probability` can reach that.
    """
    kept = [name for name, x in _arrays(learner).items() if _is_noted_afresh(learner, x)]
    return bool(kept) and any(
        _learnt(learner, seen, reward, 0.0, kept, 1.0)
        != _learnt(learner, seen, reward, 0.0, kept, 0.1)
        for reward in (0.0, 1.0)
    )


def draws_from_its_q(learner: Learner) -> bool:
    """Whether `sense` queries an arm that has all of its argument `q`."""
    r = learner._r
    for arm in 0, r.q.size - 1:
        with _undone(learner):
            r.q[:] = np.arange(r.q.size) == arm
            _try(learner, stepping.CHOOSE)
            if (r.queried != arm).any():
                return False
    return True


def _arrays(learner: Learner) -> dict[str, np.ndarray]:
    return {name: x for name, x in vars(learner._s).items() if state.is_mutable(x)}


def _is_noted_afresh(learner: Learner, array: np.ndarray) -> bool:
    """Whether `distributions` or `sense` writes it, whatever it held before."""

    def written(factor: float) -> bytes:
        with _undone(learner):
            array[...] = factor * array
            _try(learner, stepping.PREPARE)
            _try(learner, stepping.CHOOSE)
            return array.tobytes()

    can_be_scaled = array.dtype.kind == "f" and not np.array_equal(array, array / 2, True)
    return can_be_scaled and written(1.0) == written(0.5)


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
    with _undone(learner):
        b.seen[:], b.rewards[:], b.chances[:] = seen, reward, chance
        for name in kept:
            arrays[name][...] = factor * arrays[name]
        _try(learner, stepping.CATCH_UP if kept else stepping.OBSERVE)
        return [x.tobytes() for name, x in arrays.items() if name not in kept]


def _try(learner: Learner, action: int) -> None:
    with suppress(IndexError, ArithmeticError, ValueError):  # a real round will report it
        learner._step(learner._act, learner._s, learner._r, learner._b, action)


@contextmanager
def _undone(learner: Learner) -> Iterator[None]:
    before = [(array, array.copy()) for array in learner._at_risk]
    try:
        yield
    finally:
        for array, values in before:
            array[...] = values
