"""Our reading of the perturbed leader of Kim, Lee & Oh."""

from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np

from .. import _checks
from .._engine.draws import uniform
from .._engine.numerics import Floats, Ints, State, Stream, exp, fill, kernel, log
from .._engine.simplex import normalise
from ._base import Decoupled
from .rouyer_seldin import DecoupledTsallisINF


@kernel
def distributions_for(s: State, eta: float, p: Floats, q: Floats, rng: Stream) -> None:
    """Fill p and q for the step size `eta`."""
    _sort(s.order, by=s.L)
    if s.fresh_noise or s.noise[0] == 0:  # none has been drawn yet
        _draw_pareto(s.noise, rng)
    least = s.L[s.order[0]]
    play = 0
    top_score = 0.0  # the leader's is at least 1
    for rank, i in enumerate(s.order):
        x = eta * (s.L[i] - least)
        q[i] = min(1 / (1 + x), s.cap[rank]) ** 2
        if s.noise[i] - x > top_score:
            play = i
            top_score = s.noise[i] - x
    normalise(q)
    fill(p, 0.0)
    p[play] = 1.0


@dataclass(frozen=True, kw_only=True)
class PerturbedLeader(Decoupled):
    """Follow the leader after adding Pareto noise: our reading of Kim, Lee & Oh.

    We have the formulas from others' summaries, and not from the paper: check them
    against it before you cite a result as its algorithm's. With L as in
    `DecoupledTsallisINF`, σ_i the rank of L_i and U_i uniform, round t uses::

        η = 2 k^(−1/6) / √t         x_i = η (L_i − min L)
        play argmax (U_i^(−1/3) − x_i)
        q_i ∝ min{1/(1 + x_i), σ_i^(−1/3)}²

    The leader has rank 1, and tied arms are ranked by their numbers, which is our rule.
    There is no formula for p: it is all on the arm drawn.

    State: ``eta``, which is η in round 1, and ``L``, each arm's estimated loss. A
    schedule of your own is written as for `DecoupledTsallisINF`.

    Args:
        step: Multiplies η.
        sticky: Keep the first round's noise for ever. Each play has the same law as
            before, but the runs differ more from one another.

    `queries` and `observe_played` are as for `DecoupledTsallisINF`.

    Example:
        >>> PerturbedLeader().start(arms=3).q.round(2)
        array([0.47, 0.3 , 0.23])
    """

    step: float = 1.0

    _per_arm = ("L", "noise", "cap")
    _private = ("fresh_noise", "cap", "order", "noise")

    def learning_rate(self, arms: int, t: int) -> float:
        """η in round t. Our source has one query a round."""
        k = _checks.arms(arms)
        t = _checks.whole("t", t)
        return self.step * 2 * k ** (-1 / 6) * sqrt(self.queries / t)

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        cap = np.arange(1, arms + 1) ** (-1 / 3)  # σ^(−1/3), for each rank σ
        cap.flags.writeable = False
        return {
            "eta": self.learning_rate(arms, 1),
            "fresh_noise": not self.sticky,
            "cap": cap,
            "L": np.zeros(arms),
            "order": np.arange(arms),  # the arms, best first
            "noise": np.zeros(arms),
        }

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        distributions_for(s, s.eta / sqrt(t), p, q, rng)

    distributions_for = staticmethod(distributions_for)
    update = staticmethod(DecoupledTsallisINF.update)


@kernel
def _draw_pareto(noise: Floats, rng: Stream) -> None:
    """Fill `noise` with U^(−1/3). The powers have a loop to themselves, which vectorises."""
    for i in range(noise.size):
        noise[i] = 1 - uniform(rng)
    for i in range(noise.size):
        noise[i] = exp(-log(noise[i]) / 3)


@kernel
def _sort(order: Ints, by: Floats) -> None:
    """Insertion sort, which takes one pass when only a few arms have moved."""
    for n in range(1, order.size):
        arm = order[n]
        place = n
        while place > 0 and (by[arm], arm) < (by[order[place - 1]], order[place - 1]):
            order[place] = order[place - 1]
            place -= 1
        order[place] = arm
