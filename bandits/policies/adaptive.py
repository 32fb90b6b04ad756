"""Decoupled-Tsallis-INF with a step size that adapts to p. This learner is our own."""

from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np

from .._engine.numerics import Floats, State, Stream, dot
from .._engine.tsallis import tsallis_argmin
from . import query_rules
from ._base import Decoupled
from .rouyer_seldin import DecoupledTsallisINF, best_query


@dataclass(frozen=True, kw_only=True)
class AdaptiveTsallisINF(Decoupled):
    """`DecoupledTsallisINF` with α = ⅔ and a step size that falls slowly once p settles::

        η_t = 2/√W_t     W_1 = k^(1/3)     W_{t+1} = W_t + Z_t     Z_t = Σ p_{t,i}^(2/3)

    The printed step size is this one with k^(1/3), the largest Z_t, in every round. The
    book proves its bounds, which no person has refereed. They are for ``step=1``, one
    query a round and the default query rule. They cover tied best arms, or corruption
    with one best arm.

    State: ``eta``, the numerator of η_t; ``W[0]``; and ``L``, each arm's estimated loss.

    Args:
        step: Multiplies η.

    `query`, `queries`, `observe_played` and `sticky` are as for `DecoupledTsallisINF`.

    Example:
        >>> learner = AdaptiveTsallisINF().start(arms=4)
        >>> learner.observe(0, reward=0.0, probability=1 / 4)
        >>> learner.p.round(3)
        array([0.039, 0.32 , 0.32 , 0.32 ])
    """

    query: query_rules.Rule = None
    step: float = 1.0

    _variants = (query_rules.wrap,)
    _per_arm = ("L",)
    _private = ("z",)

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        """The estimated losses L start at 0, and W at k^(1/3)."""
        return {
            "eta": self.step * 2 * sqrt(self.queries),
            "W": np.array([arms ** (1 / 3)]),
            "L": np.zeros(arms),
            "z": np.array([arms ** (1 / 3)]),  # where the solver starts
        }

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        """As in Decoupled-Tsallis-INF, with W in place of k^(1/3)·t."""
        eta = s.eta / sqrt(s.W[0])
        tsallis_argmin(s.L, eta, 2 / 3, s.z, out=p, room=q)  # leaves p^(1/3) in q
        s.W[0] += dot(q, q)  # Z = Σ p^(2/3)
        best_query(p, 2 / 3, q)

    update = staticmethod(DecoupledTsallisINF.update)
