"""The usual coupled baselines for rewards whose laws do not change."""

from dataclasses import dataclass
from math import inf, log, sqrt
from typing import Any

import numpy as np

from .._engine.binding import Binding
from .._engine.draws import beta, uniform, uniform_at
from .._engine.jit import bits
from .._engine.numerics import (
    Floats,
    Ints,
    State,
    Stream,
    copy,
    is_first_look,
    reading,
    total,
)
from .._engine.overrides import is_overridden
from .._engine.simplex import follow, refuse_nan
from ._base import Policy

_NO_COIN = (
    "ThompsonSampling.update rounds a reward at random, with a coin that only its own class "
    "tosses: subclass ThompsonSampling, or write the update yourself."
)


def _with_coin(inner: Binding, arms: int, horizon: int | None) -> Binding:
    """Toss the coin of `update` for a subclass whose `distributions` does not."""
    if "coin" not in inner.values or not is_overridden(inner.owner, "distributions"):
        return inner
    distributions = inner.kernels["distributions"]

    def and_toss(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        s.coin[0] = -1.0
        distributions(s, t, p, q, rng)
        if s.coin[0] < 0:
            s.coin[0] = uniform(rng)

    return inner.wrapped({}, distributions=and_toss)


@dataclass(frozen=True)
class ThompsonSampling(Policy):
    """Play the arm with the best draw from its Beta posterior, from a uniform prior.

    A reward g counts as a success with probability g, so it need not be 0 or 1. There
    is no formula for p: it is all on the arm drawn.

    State: ``a`` and ``b``, the two parameters of each arm's posterior.

    Example:
        >>> play, query = ThompsonSampling().start(arms=5).choose()
        >>> play == query
        True
    """

    coupled = True
    _variants = (_with_coin,)
    _per_arm = ("a", "b")
    _private = ("coin",)
    _weighs_readings = False
    _needs_stand_ins = False

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        return {"a": np.ones(arms), "b": np.ones(arms), "coin": np.zeros(1)}

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        for j in range(p.size):  # q lends its room to the scores
            q[j] = beta(rng, s.a[j], s.b[j])
        follow(s, q, p)
        copy(p, q)
        s.coin[0] = uniform(rng)  # for `update`, which has no random stream

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        refuse_nan(s, rewards)
        for n, j in enumerate(seen):
            if not is_first_look(s, seen, n):
                continue
            reward = reading(s, seen, rewards, n)
            success = s.coin[0] < reward
            s.a[j] += success
            s.b[j] += 1 - success
            if 0 < reward < 1:  # it has used the coin, and another reading may follow
                if s.coin[0] == 0:
                    raise ValueError(_NO_COIN)
                s.coin[0] = uniform_at(np.uint64(bits(s.coin[0])), 0)


@dataclass(frozen=True)
class UCB(Policy):
    """UCB1: try every arm once, then play the largest mean + √(2 ln n / n_j).

    Here n_j counts arm j's plays so far and n all plays. Ties break at random.

    State: each arm's plays ``n`` and its ``mean``.

    Example:
        >>> learner = UCB().start(arms=2)
        >>> learner.observe(0, reward=0.2)
        >>> learner.observe(1, reward=0.9)
        >>> learner.choose()
        (1, 1)
    """

    coupled = True
    _per_arm = ("mean", "n")
    _weighs_readings = False

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        return {"mean": np.zeros(arms), "n": np.zeros(arms)}

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        ln_n = log(max(total(s.n), 1.0))
        for j in range(p.size):  # q lends its room to the scores
            q[j] = s.mean[j] + sqrt(2 * ln_n / s.n[j]) if s.n[j] else inf
        follow(s, q, p)
        copy(p, q)

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        for n, j in enumerate(seen):
            if is_first_look(s, seen, n):
                reward = reading(s, seen, rewards, n)
                s.n[j] += 1
                s.mean[j] += (reward - s.mean[j]) / s.n[j]
