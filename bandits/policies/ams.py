"""The two algorithms of Avner, Mannor & Shamir (2012)."""

from dataclasses import KW_ONLY, dataclass
from math import e, log, sqrt
from typing import Any, Literal

import numpy as np

from .._checks import MAX_ARMS, number_or
from .._engine.numerics import Floats, Ints, State, Stream, exp, scale
from .._engine.simplex import normalise, refuse_nan, weights
from . import _ams_inputs as inputs
from . import doubling, query_rules
from ._base import Decoupled, Tuning, known


@dataclass(frozen=True)
class DecoupledExp3(Decoupled):
    """Avner, Mannor & Shamir's Algorithm 1::

        η = 1/√(μT)     β = 2η √(6 ln(3k/δ))     γ = (kη(1+β))²
        p = (1−γ) w/Σw + γ/k                     q ∝ √p
        w_j ← w_j exp(η (g_j·1[j seen] + β)/q_j)   for every arm j

    Args:
        mu: A number in [1, k]; None for k; ``"theorem2"`` for that theorem's value; or
            ``"doubling"``, which starts at 1 and restarts with twice μ (at most k)
            whenever the ½-norms of p since the last restart sum to more than μT. A restart
            puts back every array of `setup`, a subclass's too.
        delta: The probability with which the guarantee may fail.
        bonus: Multiplies β. Any value but 1 departs from the paper; the book's explicit
            form of Theorem 1 covers 0 < β ≤ 1.
        query: Another query rule: ``"uniform"``, a power of p in [0, 1], or a vector.
        reward_scale: Multiplies rewards in the update. Above 1 is outside the theorem.
        queries: Independent queries a round. c of them multiply η by √c, and β and γ
            follow. The paper gives no tuning for this; it is our own.
        observe_played: Whether the played arm's reward is seen too.
        sticky: Change the arm played as seldom as p allows. Pseudo-regret is the same,
            but the paper's bounds with high probability need independent plays.

    State: ``log_w``, one an arm, and the numbers ``eta``, ``beta``, ``gamma`` and
    ``reward_scale``.

    Example:
        >>> round(DecoupledExp3(mu=1).tuning(arms=10, horizon=10_000).beta, 4)
        0.1239
    """

    mu: float | Literal["theorem2", "doubling"] | None = None
    delta: float = 0.05
    bonus: float = 1.0
    _: KW_ONLY
    query: query_rules.Rule = None
    reward_scale: float = 1.0

    _variants = (doubling.wrap, query_rules.wrap)
    _per_arm = ("log_w",)
    _has_bonus = True

    def tuning(self, arms: int, horizon: int) -> Tuning:
        """η, β and γ. The paper has queries = bonus = 1."""
        k, T, mu = inputs.resolve(arms, horizon, self.mu)
        eta = sqrt(self.queries / (mu * T))
        beta = self.bonus * 2 * eta * sqrt(6 * (log(3 * k) - log(self.delta)))
        gamma = eta**2 * (1 + beta) ** 2 * k**2
        return Tuning(eta, beta, gamma)

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        """Every weight starts at 1. We keep their logarithms."""
        eta, beta, gamma = inputs.admissible(self.tuning, arms, known(self, horizon))
        return {
            "eta": eta,
            "beta": beta,
            "gamma": gamma,
            "reward_scale": self.reward_scale,
            "log_w": np.zeros(arms),
        }

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        """The arm to play is drawn from p, and the arm to query from q."""
        k = p.size
        w, W = weights(s, room=p)  # w = exp(s.log_w), and W = Σw
        Z = 0.0  # Σ√p
        for j in range(k):
            p[j] = (1 - s.gamma) * w[j] / W + s.gamma / k
            q[j] = sqrt(p[j])
            Z += q[j]
        scale(q, 1 / Z)

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        """w_j ← w_j exp(η g̃_j), where g̃_j = (g_j·1[j seen] + β)/q_j."""
        for j in range(q.size):
            s.log_w[j] += s.eta * s.beta / q[j]
        for j, g in zip(seen, rewards):
            s.log_w[j] += s.eta * s.reward_scale * g / q[j]


@dataclass(frozen=True)
class DecoupledExp3S(Decoupled):
    """Avner, Mannor & Shamir's Algorithm 2, for a best arm that changes.

    It is Algorithm 1 with η = √(S/(μT)), and with (e/(kT))·Σw added to every weight.

    Args:
        segments: S, the number of stretches of the comparator: its switches plus one.
        mu: A number in [1, k], None for k, or ``"theorem2"``.
        step: Multiplies η, and leaves β and γ as they are. Any value but 1 departs from
            the paper.

    The other arguments are those of `DecoupledExp3`.

    State: ``w``, one an arm with Σw = 1, and the numbers ``eta``, ``beta``, ``gamma``,
    ``share`` and ``reward_scale``.

    Example:
        >>> DecoupledExp3S(segments=4, mu=1).tuning(arms=10, horizon=10_000).eta
        0.02
    """

    segments: int
    mu: float | Literal["theorem2"] | None = None
    delta: float = 0.05
    bonus: float = 1.0
    _: KW_ONLY
    query: query_rules.Rule = None
    reward_scale: float = 1.0
    step: float = 1.0

    _variants = (query_rules.wrap,)
    _per_arm = ("w", "gain")
    _private = ("gain",)
    _rules = {"mu": (number_or, 1, MAX_ARMS, None, "theorem2")}
    _scratch = ("gain",)
    _has_bonus = True

    def tuning(self, arms: int, horizon: int) -> Tuning:
        """η, β and γ, for S segments. The paper has queries = bonus = step = 1."""
        k, T, mu = inputs.resolve(arms, horizon, self.mu)
        eta = sqrt(self.segments * self.queries / (mu * T))
        beta = self.bonus * 2 * eta * sqrt(6 * (log(3 * k) - log(self.delta)))
        gamma = eta**2 * (1 + beta) ** 2 * k**2
        return Tuning(self.step * eta, beta, gamma)

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        """The weights start equal. Only their ratios matter, so we keep Σw = 1."""
        k = arms
        T = known(self, horizon)
        eta, beta, gamma = inputs.admissible(self.tuning, k, T)
        return {
            "eta": eta,
            "beta": beta,
            "gamma": gamma,
            "share": e / (k * T),  # the paper's eα/k, with α = 1/T
            "reward_scale": self.reward_scale,
            "w": np.full(k, 1 / k),
            "gain": np.zeros(k),  # room for g̃
        }

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        """The arm to play is drawn from p, and the arm to query from q."""
        k = p.size
        Z = 0.0  # Σ√p
        for j in range(k):
            p[j] = (1 - s.gamma) * s.w[j] + s.gamma / k
            q[j] = sqrt(p[j])
            Z += q[j]
        scale(q, 1 / Z)

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        """w_j ← w_j exp(η g̃_j) + share·Σw, where g̃_j = (g_j·1[j seen] + β)/q_j."""
        for j in range(q.size):
            s.gain[j] = s.beta / q[j]
        for j, g in zip(seen, rewards):
            s.gain[j] += s.reward_scale * g / q[j]
        refuse_nan(s, s.gain)
        for j in range(q.size):
            s.w[j] = s.w[j] * exp(s.eta * s.gain[j]) + s.share
        normalise(s.w)
