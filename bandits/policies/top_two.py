"""A rule for finding the best arm, used as a decoupled learner."""

from dataclasses import dataclass
from math import inf, log
from typing import Any

import numpy as np

from .._engine.draws import draw, uniform
from .._engine.numerics import Floats, State, Stream, fill, kernel
from .._engine.simplex import follow
from ._base import Decoupled
from ._divergence import kl
from .stochastic import UCB


@dataclass(frozen=True)
class TopTwo(Decoupled):
    """Play the best average, and query it or its challenger, each with probability ½.

    It is our reading of the rule EB-TCI, of the family of Jourdan et al. (2022), and has
    no guarantee against an adversary. It first queries the arms in turn, once each. Then,
    with n_j looks at arm j, an average of m_j and the leader b, the challenger minimises::

        n_b kl(m_b, x) + n_j kl(m_j, x) + ln n_j

    where x is the average of both arms' looks together. Tied leaders share p, and b is a
    random one of them. An arm that is seen twice in a round counts as one look.

    State: each arm's looks ``n`` and its ``mean``.

    Example:
        >>> learner = TopTwo().start(arms=3)
        >>> for arm, reward in enumerate([0.2, 0.9, 0.7]):
        ...     learner.observe(arm, reward)
        >>> learner.p, learner.q
        (array([0., 1., 0.]), array([0. , 0.5, 0.5]))
    """

    _per_arm = ("n", "mean")
    _weighs_readings = False

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        return {"n": np.zeros(arms), "mean": np.zeros(arms)}

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        follow(s, s.mean, p)
        fill(q, 0.0)
        for n in range(q.size):
            j = (t - 1 + n) % q.size  # so that an arm with no reading blocks no other
            if s.n[j] == 0:
                q[j] = 1.0
                return
        leader = draw(p, uniform(rng))
        q[leader] = 0.5
        q[_challenger(leader, s.n, s.mean)] = 0.5

    update = staticmethod(UCB.update)  # both keep each arm's looks and average


@kernel
def _challenger(b: int, n: Floats, m: Floats) -> int:
    challenger = 0
    least_cost = inf
    for j in range(n.size):
        x = (n[b] * m[b] + n[j] * m[j]) / (n[b] + n[j])
        cost = n[b] * kl(m[b], x) + n[j] * kl(m[j], x) + log(n[j])
        if j != b and cost < least_cost:
            challenger = j
            least_cost = cost
    return challenger
