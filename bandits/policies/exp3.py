"""Exponential weights without decoupling: Auer et al.'s (2002) Exp3 family, and Hedge."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass, field
from math import e, log, sqrt
from typing import Any

import numpy as np

from .. import _checks
from .._engine.jit import vector_max
from .._engine.numerics import Floats, Ints, State, Stream, exp, fill, largest
from .._engine.overrides import is_overridden
from .._engine.simplex import normalise, refuse_nan, sparse_weights, weights
from ._base import Policy, Tuning, known
from .ams import DecoupledExp3S


@dataclass(frozen=True, kw_only=True)
class _Coupled(Policy, _checks.Checked):
    coupled = True
    reward_scale: float = 1.0

    _per_arm = ("log_w", "weights_memo", "w")

    @abstractmethod
    def tuning(self, arms: int, horizon: int) -> Tuning:
        """η, β and γ."""

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        eta, beta, gamma = self.tuning(arms, known(self, horizon))
        return {"eta": eta, "beta": beta, "gamma": gamma, "reward_scale": self.reward_scale}

    def _initial(self, arms: int, horizon: int | None) -> dict[str, Any]:
        initial = super()._initial(arms, horizon)
        has_bonus = self._has_bonus or is_overridden(self, "update")
        if initial.get("beta") and not has_bonus:
            raise ValueError(
                f"{type(self).__name__}'s `tuning` or `setup` gives a beta, but the update "
                "that it inherits has no bonus: subclass Exp3P, or override `update`."
            )
        return initial


@dataclass(frozen=True)
class Exp3(_Coupled):
    """Auer et al.'s (2002) Exp3: η = γ/k, no bonus, γ = min{1, √(k ln k/((e−1)T))}.

    State: ``log_w``, one an arm, and the numbers ``eta``, ``gamma``, ``reward_scale`` and
    ``beta``, which is 0.

    Example:
        >>> round(Exp3().tuning(arms=10, horizon=10_000).gamma, 4)
        0.0366
    """

    _private = _scratch = ("weights_memo",)

    def tuning(self, arms: int, horizon: int) -> Tuning:
        k = _checks.arms(arms)
        T = _checks.horizon(horizon)
        gamma = min(1.0, sqrt(k * log(k) / ((e - 1) * T)))
        return Tuning(eta=gamma / k, beta=0.0, gamma=gamma)

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        log_w = np.zeros(arms)
        memo = np.array([log_w, np.exp(log_w)])
        return super().setup(arms, horizon) | {"log_w": log_w, "weights_memo": memo}

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        w, W = sparse_weights(s, s.weights_memo)  # w = exp(s.log_w), and W = Σw
        for j in range(p.size):
            p[j] = q[j] = (1 - s.gamma) * w[j] / W + s.gamma / p.size

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        for j, g in zip(seen, rewards):
            s.log_w[j] += s.eta * s.reward_scale * g / q[j]


@dataclass(frozen=True)
class Exp3P(_Coupled):
    """Auer et al.'s (2002) Exp3.P, whose bound holds with probability 1 − δ.

    γ = min{3/5, 2√(3k ln k/(5T))}, η = γ/(3k) and β = 2√(ln(kT/δ)/(kT)).

    State: ``log_w``, one an arm, and the numbers ``eta``, ``beta``, ``gamma`` and
    ``reward_scale``.
    """

    delta: float = 0.05

    _has_bonus = True

    def tuning(self, arms: int, horizon: int) -> Tuning:
        k = _checks.arms(arms)
        T = _checks.horizon(horizon)
        gamma = min(3 / 5, 2 * sqrt(3 * k * log(k) / (5 * T)))
        beta = 2 * sqrt((log(k * T) - log(self.delta)) / (k * T))
        return Tuning(eta=gamma / (3 * k), beta=beta, gamma=gamma)

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        return super().setup(arms, horizon) | {"log_w": np.zeros(arms)}

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        w, W = weights(s, room=p)  # w = exp(s.log_w), and W = Σw
        for j in range(p.size):
            p[j] = q[j] = (1 - s.gamma) * w[j] / W + s.gamma / p.size

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        for j in range(q.size):
            s.log_w[j] += s.eta * s.beta / q[j]
        for j, g in zip(seen, rewards):
            s.log_w[j] += s.eta * s.reward_scale * g / q[j]


@dataclass(frozen=True)
class Exp3S(_Coupled):
    """Auer et al.'s (2002) Exp3.S, for a comparator with S `segments`.

    η = γ/k, no bonus, γ = min{1, √(k(S ln(kT) + e)/((e−1)T))}, and weight sharing.
    `step` multiplies η and γ together, though γ stops at 1.

    State: ``w``, one an arm with Σw = 1, and the numbers ``eta``, ``gamma``, ``share``,
    ``reward_scale`` and ``beta``, which is 0.
    """

    segments: int
    step: float = field(default=1.0, kw_only=True)

    def tuning(self, arms: int, horizon: int) -> Tuning:
        k = _checks.arms(arms)
        T = _checks.horizon(horizon)
        gamma = min(1.0, sqrt(k * (self.segments * log(k * T) + e) / ((e - 1) * T)))
        gamma *= self.step
        return Tuning(eta=gamma / k, beta=0.0, gamma=min(1.0, gamma))

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        k = arms
        T = known(self, horizon)
        return super().setup(k, T) | {"share": e / (k * T), "w": np.full(k, 1 / k)}

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        for j in range(p.size):  # `update` keeps Σw = 1
            p[j] = q[j] = (1 - s.gamma) * s.w[j] + s.gamma / p.size

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        refuse_nan(s, rewards)
        for j, g in zip(seen, rewards):
            s.w[j] *= exp(s.eta * s.reward_scale * g / q[j])
        for j in range(q.size):
            s.w[j] += s.share
        normalise(s.w)


def _segments_or_none(name: str, value: Any) -> int | None:
    return None if value is None else _checks.parameter(name, value)


@dataclass(frozen=True)
class Exp3OnLosses(Policy, _checks.Checked):
    """Exp3 with w ← w·exp(−η(1 − g)/p) on the played arm, so that no weight jumps up.

    It borrows the η and γ of Algorithm 1, with Theorem 2's μ and no bonus. That makes it
    the coupled control for Avner, Mannor & Shamir's rates. The pairing is our own.

    Args:
        segments: Given S, it has the η and γ of Algorithm 2, and shares weight as
            `Exp3S` does.
        step: Multiplies η.
        mixing: Multiplies γ, by at most 1.
        sharing: Multiplies the weight that is shared.

    State: ``w``, one an arm with Σw = 1, and the numbers ``eta``, ``gamma`` and ``share``.

    Example:
        >>> learner = Exp3OnLosses().start(arms=2, horizon=1000)
        >>> learner.observe(0, reward=0.0, probability=0.5)
        >>> learner.p.round(2)
        array([0.48, 0.52])
    """

    segments: int | None = None
    _: KW_ONLY
    step: float = 1.0
    mixing: float = 1.0
    sharing: float = 1.0

    coupled = True
    _per_arm = ("w",)
    _rules = {
        "segments": (_segments_or_none,),
        "mixing": (_checks.number, 0, 1),
        "sharing": (_checks.number, 0, 1e100),
    }

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        T = known(self, horizon)
        decoupled = DecoupledExp3S(self.segments or 1, "theorem2", bonus=0)
        eta, _, gamma = decoupled.tuning(arms, T)
        share = e / (arms * T) if self.segments else 0.0
        return {
            "eta": self.step * eta,
            "gamma": min(1.0, self.mixing * gamma),
            "share": self.sharing * share,
            "w": np.full(arms, 1 / arms),
        }

    distributions = staticmethod(Exp3S.distributions)

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        refuse_nan(s, rewards)
        for j, g in zip(seen, rewards):
            s.w[j] *= exp(-s.eta * (1 - g) / q[j])
        for j in range(q.size):
            s.w[j] += s.share
        normalise(s.w)


@dataclass(frozen=True)
class Hedge(Policy):
    """Exponential weights that see every arm: p ∝ exp(η G) with η = 2√(ln k / t).

    State: ``G``, each arm's total reward, and ``eta``, the η of round 1.
    """

    queries = "all"
    _per_arm = ("G",)
    _weighs_readings = False

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        return {"eta": 2 * sqrt(log(arms)), "G": np.zeros(arms)}

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        eta = s.eta / sqrt(t)
        refuse_nan(s, s.G)
        top = largest(s.G)
        for j in range(p.size):
            p[j] = exp(
                vector_max(eta * (s.G[j] - top), -300.0)
            )  # denormal products are slow
        normalise(p)
        fill(q, 1 / q.size)

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        for j, g in zip(seen, rewards):
            s.G[j] += g
