"""Decoupled-Tsallis-INF of Rouyer & Seldin (2020), and its coupled ancestors."""

from dataclasses import KW_ONLY, dataclass
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._engine.numerics import Floats, Ints, State, Stream, copy, kernel, scale
from .._engine.tsallis import tsallis_argmin
from . import centring, query_rules
from ._base import Decoupled, Policy, known
from .centring import note_step

_MAX_LOSS = 1e90
_TINY = 1e-300  # under a square root, it keeps q positive where p·x underflows


@kernel
def best_query(p: Floats, alpha: float, q: Floats) -> None:
    """Lemma 2: turn `q` from the solver's x = p^(1−α) into q ∝ p^(1−α/2) = √(p·x)."""
    Z = 0.0
    if alpha == 2 / 3:  # then √(p·x) = x²
        for i in range(p.size):
            q[i] = q[i] * q[i]
            Z += q[i]
    else:
        for i in range(p.size):
            q[i] = sqrt(p[i] * q[i] + _TINY)
            Z += q[i]
    scale(q, 1 / Z)


@kernel
def distributions_for(s: State, eta: float, p: Floats, q: Floats, rng: Stream) -> None:
    """Fill p and q for the step size `eta`."""
    note_step(s, eta)  # for `reduced_variance`
    # p = argmin ⟨p, L⟩ − Σ (p_i^α − α p_i)/(η α (1−α)). It leaves p^(1−α) in q.
    tsallis_argmin(s.L, eta, s.alpha, s.z, out=p, room=q)
    best_query(p, s.alpha, q)  # q ∝ p^(1−α/2)


class FallingStep(Policy):
    """What the two forms with η ∝ 1/√t share."""

    step: float
    reduced_variance: bool
    _per_arm = ("L",)
    _private = ("z",)
    _scratch = ("centre_eta",)

    @property
    def _multiple(self) -> float:
        """Of the printed η: `step`, and twice that with reduced variance."""
        return 2 * self.step if self.reduced_variance else self.step


@dataclass(frozen=True)
class DecoupledTsallisINF(FallingStep, Decoupled):
    """Rouyer & Seldin's Algorithm 1, with the query rule of their Lemma 2.

    With L the importance-weighted sums of the losses 1 − reward, round t uses::

        η = 2 k^(1/2−α) / √t
        p = argmin ⟨p, L⟩ − Σ (p_i^α − α p_i) / (η α (1−α))
        q ∝ p^(1−α/2)

    For a schedule of your own, override `distributions`, work out η there, and call
    ``DecoupledTsallisINF.distributions_for(s, eta, p, q, rng)``.

    State: ``alpha``; ``eta``, which is η in round 1; and ``L``, one number an arm.

    Args:
        alpha: The power of the entropy, in (0, 1). Corollary 5 uses 2/3.
        query: Another query rule: ``"uniform"``, a power of p in [0, 1], or a vector.
        step: Multiplies η. Any value but 1 departs from the paper.
        reduced_variance: Double η, and centre the estimate as `TsallisINF` does, on the
            arms with q ≥ η p^(1−α). For α = ⅔ that is q ≥ η²Z, where Z = Σ p^(2/3).
            This form is our own. The book proves its bounds for α = ⅔, with the other
            arguments at their defaults.
        queries: Independent queries a round. c of them multiply η by √c, which is our
            own tuning: it balances the proof of Theorem 3 with k/c in place of k.
        observe_played: Whether the played arm's reward is seen too.
        sticky: Change the arm played as seldom as p allows. Expected regret is the
            same, unless the environment reacts to the play.

    Example:
        >>> learner = DecoupledTsallisINF().start(arms=4)
        >>> learner.observe(0, reward=0.0, probability=1 / 4)
        >>> learner.p.round(3)
        array([0.039, 0.32 , 0.32 , 0.32 ])
    """

    alpha: float = 2 / 3
    _: KW_ONLY
    query: query_rules.Rule = None
    step: float = 1.0
    reduced_variance: bool = False

    _variants = (query_rules.wrap, centring.wrap)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alpha > 1 - 1e-9:  # p's relative error is about 1e-16/(1−α)
            raise ValueError(f"alpha={self.alpha} is too near 1: give at most 1 - 1e-9.")

    def learning_rate(self, arms: int, t: int) -> float:
        """η in round t. In the paper, the multiple and the number of queries are 1."""
        k = _checks.arms(arms)
        t = _checks.whole("t", t)
        return self._multiple * 2 * k ** (1 / 2 - self.alpha) * sqrt(self.queries / t)

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        """The estimated losses L start at 0."""
        return {
            "alpha": self.alpha,
            "eta": self.learning_rate(arms, 1),
            "L": np.zeros(arms),
            "z": np.array([arms ** (1 - self.alpha)]),  # where the solver starts
        }

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        """The arm to play is drawn from p, and the arm to query from q."""
        distributions_for(s, s.eta / sqrt(t), p, q, rng)

    distributions_for = staticmethod(distributions_for)

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        """L_i ← L_i + ℓ_i·1[i seen]/q_i."""
        for i, reward in zip(seen, rewards):
            loss = 1 - reward
            s.L[i] += loss / q[i]

    def distributions_at(self, losses: ArrayLike, t: int) -> tuple[Floats, Floats]:
        """p and q in round t, given each arm's estimated cumulative loss."""
        L = np.asarray(losses, dtype=float)
        if L.ndim != 1 or not np.all(np.abs(L) <= _MAX_LOSS):
            raise _checks.refusal("losses", losses, "one finite number an arm")
        learner = self.start(L.size, seed=0)
        learner._jump(_checks.whole("t", t, 1, _checks.MAX_ROUNDS), L=L)
        return learner.p, learner.q


@dataclass(frozen=True, kw_only=True)
class TsallisINF(FallingStep, _checks.Checked):
    """Zimmert & Seldin's coupled Tsallis-INF: α = ½, q = p and η = 2/√t.

    State: ``eta``, which is η in round 1, and ``L``, each arm's estimated loss. A
    schedule of your own is written as for `DecoupledTsallisINF`.

    Args:
        step: Multiplies η. Any value but 1 departs from their paper.
        reduced_variance: The second form in their paper in JMLR 22(28), 2021, with
            η = 4/√t. It takes ½ off the loss of an arm whose p is at least η², before
            the importance weight, and adds it back afterwards.

    Example:
        >>> TsallisINF(reduced_variance=True).learning_rate(arms=10, t=100)
        0.4
    """

    step: float = 1.0
    reduced_variance: bool = False

    coupled = True
    _variants = (centring.wrap,)

    def learning_rate(self, arms: int, t: int) -> float:
        """η in round t."""
        return self._multiple * 2 / sqrt(_checks.whole("t", t))

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        return {
            "eta": self.learning_rate(arms, 1),
            "L": np.zeros(arms),
            "z": np.array([sqrt(arms)]),
        }

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        # Calling `distributions_for` would round η otherwise, and move the last digits.
        tsallis_argmin(s.L, s.eta / sqrt(t), 1 / 2, s.z, out=p, room=q)
        copy(p, q)
        note_step(s, sqrt(s.eta**2 / t))

    @staticmethod
    def distributions_for(s: State, eta: float, p: Floats, q: Floats, rng: Stream) -> None:
        """Fill p and q for the step size `eta`."""
        tsallis_argmin(s.L, eta, 1 / 2, s.z, out=p, room=q)
        copy(p, q)
        note_step(s, eta)

    update = staticmethod(DecoupledTsallisINF.update)


@dataclass(frozen=True)
class INF(Policy):
    """Audibert & Bubeck's coupled INF, on losses: α = ½, q = p and our η = √(8/T).

    State: ``eta``, and ``L``, each arm's estimated loss.
    """

    coupled = True
    _per_arm = ("L",)
    _private = ("z",)

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        eta = sqrt(8 / known(self, horizon))
        return {"eta": eta, "L": np.zeros(arms), "z": np.array([sqrt(arms)])}

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        tsallis_argmin(s.L, s.eta, 1 / 2, s.z, out=p, room=q)
        copy(p, q)

    update = staticmethod(DecoupledTsallisINF.update)
