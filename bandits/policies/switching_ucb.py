"""The usual coupled baselines for rewards whose laws change."""

from dataclasses import KW_ONLY, dataclass
from math import ceil, inf, log, sqrt
from typing import Any

import numpy as np

from .._checks import Checked
from .._engine.numerics import (
    Floats,
    Ints,
    State,
    Stream,
    copy,
    fill,
    is_first_look,
    kernel,
    reading,
)
from .._engine.simplex import follow
from . import _change_test
from ._base import Policy, known
from ._change_test import add, best_split, forget
from ._divergence import kl, upper_bound

_CHANGED = (
    "A kernel has changed `n`, which must count the readings in the window, since each is "
    "taken off again when it leaves: keep arrays of your own."
)


@dataclass(frozen=True)
class SlidingWindowUCB(Policy, Checked):
    """Garivier & Moulines's (2011) SW-UCB: UCB on the latest `window` readings alone.

    After n readings it plays the largest mean + √(ξ ln min{n, window} / n_j), where the
    mean and the count n_j are of arm j's readings in the window. An arm with none there
    comes first, and ties break at random. It needs no horizon.

    Args:
        window: How many readings it keeps. Their bound for C changes in T rounds takes
            2√(T ln T / C).
        xi: The constant ξ. Smaller explores less.

    State: ``n`` and ``sum``, of each arm's readings in the window, and the number ``xi``.
    A kernel may read ``n``, but not change it.

    Example:
        >>> learner = SlidingWindowUCB(window=2).start(arms=2)
        >>> for arm, reward in (0, 0.0), (1, 1.0), (1, 1.0):
        ...     learner.observe(arm, reward)
        >>> learner.choose()  # arm 0 has left the window
        (0, 0)
    """

    window: int
    xi: float = 0.6

    coupled = True
    _per_arm = ("n", "sum")
    _private = ("readings", "kept_arm", "kept_reward", "as_left")
    _weighs_readings = False

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        return {
            "xi": self.xi,
            "n": np.zeros(arms),
            "sum": np.zeros(arms),
            "readings": np.zeros(1, np.int64),
            "kept_arm": np.zeros(self.window, np.int64),  # a ring
            "kept_reward": np.zeros(self.window),
            "as_left": np.full(arms, -1.0),  # n, once `update` has set it
        }

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        ln_n = log(max(min(s.readings[0], s.kept_arm.size), 1))
        for j in range(p.size):  # q lends its room to the scores
            q[j] = s.sum[j] / s.n[j] + sqrt(s.xi * ln_n / s.n[j]) if s.n[j] else inf
        follow(s, q, p)
        copy(p, q)

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        for n, arm in enumerate(seen):
            if not is_first_look(s, seen, n):
                continue
            reward = reading(s, seen, rewards, n)
            place = s.readings[0] % s.kept_arm.size
            if s.readings[0] >= s.kept_arm.size:  # the oldest reading leaves
                _count(s, s.kept_arm[place], -1, s.kept_reward[place])
            s.kept_arm[place] = arm
            s.kept_reward[place] = reward
            _count(s, arm, 1, reward)
            s.readings[0] += 1


@kernel
def _count(s: State, arm: int, sign: int, reward: float) -> None:
    """Let a reading enter the window, or leave it."""
    if s.as_left[arm] >= 0 and s.n[arm] != s.as_left[arm]:
        raise ValueError(_CHANGED)
    s.n[arm] += sign
    s.sum[arm] += sign * reward
    s.as_left[arm] = s.n[arm]


@dataclass(frozen=True)
class GLRklUCB(Policy, Checked):
    """Besson, Kaufmann, Maillard & Seznec's (2022) Algorithm 1: kl-UCB with restarts.

    It plays the largest u_j with n_j kl(m_j, u_j) ≤ ln τ_j, where arm j has had n_j
    readings, with the average m_j, in the τ_j rounds since its restart. Ties break at
    random. In the e-th episode between restarts, it instead plays each arm once in the
    first k of every ⌈k/α⌉ rounds, where α = √(e k ln T / T). It restarts when the played
    arm's n readings split into two parts, with averages a and b, such that::

        c kl(a, m) + (n − c) kl(b, m) ≥ ln(n^(3/2)/δ),      δ = 1/√T

    α and δ are those of their experiments. These test every tenth round and every fifth
    split, at a cost that grows with n. We test every round, on O(ln n) splits. Their proofs
    add 3 ln ln τ_j to the index's ln τ_j, and their own code leaves that out, as we do.

    Args:
        threshold: Multiplies the right side of the test.
        exploration: Multiplies α.
        local: Restart only the arm that changed. Their main theorem restarts all.
        resolution: A split d readings back has one that is tried within d/resolution of it.
            From n/2 up, every split is tried.

    State: ``n``, ``sum`` and ``mean``, of each arm's readings since its restart;
    ``restarted``, the round of that restart; ``episode[0]``; and the numbers ``threshold``,
    ``delta`` and ``alpha``, which is α in the first episode. A kernel may restart an arm
    by setting the first three to 0 and ``restarted`` to t, but not change ``n`` otherwise.

    Example:
        >>> learner = GLRklUCB().start(arms=3, horizon=10_000)
        >>> learner.choose()
        (0, 0)
    """

    threshold: float = 1.0
    _: KW_ONLY
    exploration: float = 1.0
    local: bool = False
    resolution: int = 4

    coupled = True
    _per_arm = ("n", "sum", "mean")
    _private = (*_change_test.PRIVATE, "local")
    _weighs_readings = False

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        T = max(known(self, horizon), 2)
        return _change_test.setup(arms, self.threshold, self.resolution) | {
            "alpha": self.exploration * sqrt(arms * log(T) / T),  # in the first episode
            "delta": 1 / sqrt(T),
            "local": self.local,
            "episode": np.ones(1),
            "restarted": np.zeros(arms),
        }

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        k = p.size
        alpha = min(s.alpha * sqrt(s.episode[0]), 1.0)
        turn = (t - 1) % ceil(k / alpha)
        if turn < k:
            fill(p, 0.0)
            p[turn] = 1.0
        else:
            _contenders_bounds(s, t, q)  # q lends its room to the scores
            follow(s, q, p)
        copy(p, q)

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        for n, arm in enumerate(seen):
            if not is_first_look(s, seen, n):
                continue
            reward = reading(s, seen, rewards, n)
            add(s, arm, reward)
            if best_split(s, arm, s.delta) < 0:
                continue
            s.episode[0] += 1
            for j in range(q.size):
                if j == arm or not s.local:
                    forget(s, j, s.n[j], s.sum[j])
                    s.restarted[j] = t


@kernel
def _contenders_bounds(s: State, t: int, u: Floats) -> None:
    """Fill in u_j, or 0 where one divergence shows it to be below the most played arm's."""
    favourite = 0
    for j in range(u.size):
        u[j] = log(max(t - 1 - s.restarted[j], 1.0)) / max(s.n[j], 1.0)  # kl's allowance
        if s.n[j] > s.n[favourite]:
            favourite = j
    to_beat = upper_bound(s.mean[favourite], u[favourite])
    for j in range(u.size):
        if s.n[j] == 0:
            u[j] = inf
        elif s.mean[j] < to_beat and kl(s.mean[j], to_beat) > u[j] + 1e-3:
            u[j] = 0.0
        else:
            u[j] = upper_bound(s.mean[j], u[j])
