"""A decoupled learner that watches every arm for a change."""

from dataclasses import dataclass, field
from math import sqrt
from typing import Any

from .._engine.numerics import Floats, Ints, State, is_first_look, reading
from . import _change_test
from ._base import Decoupled
from ._change_test import add, best_split, forget
from .leaders import GreedyRoundRobin


@dataclass(frozen=True)
class ChangeDetector(Decoupled):
    """Query the arms in turn, play the best average, and drop an arm's past if it changes.

    After each reading it runs the test of `GLRklUCB` on that arm, with δ = 1/√t in round t.
    If the test fires, it keeps only the readings after the likeliest change. The learner
    is our own. It needs no horizon, and has no guarantee against an adversary. An arm not
    yet seen counts as 0, ties break at random, and an arm seen twice in a round counts once.

    Args:
        threshold: Multiplies the evidence that the test needs. Lower is quicker, and
            gives more false alarms.
        resolution: As for `GLRklUCB`.

    `queries`, `observe_played` and `sticky` are as for `GreedyRoundRobin`.

    State: ``n``, ``sum`` and ``mean``, of each arm's readings since its last change;
    and ``threshold``. A kernel may restart an arm by setting the first three to 0,
    but not change ``n`` otherwise.

    Example:
        >>> learner = ChangeDetector().start(arms=2)
        >>> for first_arm in [1.0] * 100 + [0.0] * 5:
        ...     learner.observe(0, first_arm)
        ...     learner.observe(1, 0.5)
        >>> learner.p
        array([0., 1.])
    """

    threshold: float = 1.0
    resolution: int = field(default=4, kw_only=True)

    _per_arm = ("n", "sum", "mean")
    _private = (*_change_test.PRIVATE, "queries")
    _weighs_readings = False
    _needs_stand_ins = False

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        test = _change_test.setup(arms, self.threshold, self.resolution)
        return test | {"queries": self.queries}

    distributions = staticmethod(GreedyRoundRobin.distributions)
    sense = staticmethod(GreedyRoundRobin.sense)

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        for n, arm in enumerate(seen):
            if not is_first_look(s, seen, n):
                continue
            reward = reading(s, seen, rewards, n)
            add(s, arm, reward)
            split = best_split(s, arm, 1 / sqrt(t))
            if split >= 0:
                forget(s, arm, s.split_n[arm, split], s.split_sum[arm, split])
