"""Simple baselines: two that never learn, and two that trust the empirical means."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._engine.draws import uniform
from .._engine.numerics import Floats, Ints, State, Stream, fill, is_first_look, reading
from .._engine.simplex import follow
from ._base import Decoupled, Policy


class _Blind(Policy):
    coupled = True
    _weighs_readings = False

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        return {}

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        pass


@dataclass(frozen=True)
class Uniform(_Blind):
    """Play a uniformly random arm. A bound that this policy meets tests nothing."""

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        fill(p, 1 / p.size)
        fill(q, 1 / q.size)


@dataclass(frozen=True)
class RoundRobin(_Blind):
    """Play the arms in turn, starting with arm 0."""

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        turn = (t - 1) % p.size
        for j in range(p.size):
            p[j] = q[j] = 1.0 if j == turn else 0.0


class _Leader(Decoupled):
    _per_arm = ("sum", "visits", "mean")
    _private = ("queries",)
    _weighs_readings = False
    _needs_stand_ins = False

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        arrays = {name: np.zeros(arms) for name in ("sum", "visits", "mean")}
        return {"discount": 1.0, "queries": self.queries, **arrays}

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        for n, arm in enumerate(seen):
            if is_first_look(s, seen, n):
                reward = reading(s, seen, rewards, n)
                s.sum[arm] = s.discount * s.sum[arm] + reward
                s.visits[arm] = s.discount * s.visits[arm] + 1
                s.mean[arm] = s.sum[arm] / s.visits[arm]


@dataclass(frozen=True)
class FollowTheLeader(_Leader):
    """Query a uniformly random arm, and play the best empirical mean.

    An arm not yet seen counts as 0, and ties break at random.

    State: each arm's ``visits``, the ``sum`` of its rewards, and their ``mean``; and
    ``discount``, which is 1.
    """

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        follow(s, s.mean, p)
        fill(q, 1 / q.size)


@dataclass(frozen=True)
class GreedyRoundRobin(_Leader):
    """Query the arms in turn, and play the best empirical mean.

    An arm not yet seen counts as 0, and ties break at random.

    State: ``discount``, and each arm's discounted ``visits``, ``sum`` and ``mean``.

    Args:
        discount: Each look at an arm multiplies the weight of its earlier ones by this.
            The default of 1 is the rival in Avner, Mannor & Shamir's experiment.
    """

    discount: float = 1.0

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        return super().setup(arms, horizon) | {"discount": self.discount}

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        follow(s, s.mean, p)
        fill(q, 0.0)
        for n in range(s.queries):
            q[((t - 1) * s.queries + n) % q.size] += 1 / s.queries

    @staticmethod
    def sense(s: State, t: int, play: int, q: Floats, queried: Ints, rng: Stream) -> None:
        """Lay q out from this round's turn, and query at evenly spaced points of it.

        That gives the arms in turn. It also follows any other q that a subclass has.
        """
        first = (t - 1) * s.queries % q.size
        passed, covered = 0, q[first]
        offset = uniform(rng)
        for n in range(queried.size):
            while covered <= (n + offset) / queried.size and passed < 2 * q.size:
                passed += 1
                covered += q[(first + passed) % q.size]
            queried[n] = (first + passed) % q.size
