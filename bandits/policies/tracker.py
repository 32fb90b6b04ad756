"""A learner that follows a changing best arm, with no parameter. It is our own."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._engine.jit import vector_min
from .._engine.numerics import (
    Floats,
    Ints,
    State,
    Stream,
    copy,
    fill,
    is_first_look,
    kernel,
    largest,
    reading,
    refuse_unless_in_range,
)
from .._engine.simplex import normalise
from ._base import Decoupled


@dataclass(frozen=True, kw_only=True)
class Tracker(Decoupled):
    """Follow a best arm that changes, without being told when or how often.

    Each of k + 8 *tipsters* names an arm. Tipster i < k always names arm i. The others
    name the best discounted average, with the discounts 1 − 1/4, 1 − 1/8, …, 1 − 1/512.
    Tipster e has J = 10 bettors, with rates η_j = ½·4^(−j) and wealth w_je, who bet that
    its arm i beats the learner. With B the arm queried, round t is::

        λ_je = min{η_j, a_i}
        p_i ∝ Σ λ_je w_je, over the bettors on arm i        q = ⅔ a + ⅓ p

        r_i = (g_B − ½)(1[B = i] − p_B)/q_B
        w_je ← (t·w_je (1 + λ_je r_i) + 1/n)/(t + 1)        n = (k + 8)J
        a_i ← 1/(2k) + ½ p_i(1 − p_i)/Σ_l p_l(1 − p_l)

    The book proves its bounds, for one query a round, and no person has refereed them.
    Its bets are safe only at its own q, so a live one refuses any other `probability`.

    Args:
        queries: Independent queries a round. It averages r over them.
        observe_played: Whether the played arm's reward is seen too. With c queries, no
            bet then exceeds a_i·c/(c + 1).
        sticky: Change the arm played as seldom as p allows.

    Example:
        >>> learner = Tracker().start(arms=4, seed=0)
        >>> for t in range(2000):
        ...     play, query = learner.choose()
        ...     best = 1 if t < 1000 else 3
        ...     learner.observe(query, reward=0.8 if query == best else 0.4)
        >>> int(learner.p.argmax())
        3

    State:
        ``s.eta`` holds the rates, and ``s.w`` the wealth, rates × tipsters. One number a
        tipster: ``s.tip`` is its arm, ``s.limit`` its largest bet, ``s.stake`` what its
        bettors stake and ``s.r`` the last estimate for its arm. One number an arm: ``s.a``
        is the attention and ``s.p`` this round's p. ``s.mean`` and ``s.visits`` have a row
        of averages and of counts for each ``s.discount``; an arm not yet seen has the
        average −1. ``s.caution`` is c/(c + 1) with `observe_played`, and otherwise 1.
        Each round overwrites the limits, stakes, r and p. For other discounts, resize all the
        arrays that go by tipster or by discount.
    """

    _per_arm = ("a", "p")
    _private = ("p",)
    _needs_own_q = True

    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        """The greedy tipsters know nothing yet, so their bettors start with no wealth."""
        eta = 0.5 / 4.0 ** np.arange(10)
        discount = 1 - 0.25 / 2.0 ** np.arange(8)
        tipsters = arms + discount.size
        w = np.zeros((eta.size, tipsters))
        w[:, :arms] = 1 / (eta.size * arms)
        return {
            "eta": eta,
            "w": w,
            "tip": np.arange(tipsters) % arms,
            "limit": np.zeros(tipsters),
            "stake": np.zeros(tipsters),
            "r": np.zeros(tipsters),
            "a": np.full(arms, 1 / arms),
            "p": np.zeros(arms),
            "discount": discount,
            "mean": np.full((discount.size, arms), -1.0),
            "visits": np.zeros((discount.size, arms)),
            "caution": self.queries / (self.queries + self.observe_played),
        }

    def _initial(self, arms: int, horizon: int | None) -> dict[str, Any]:
        initial = super()._initial(arms, horizon)
        discounts = np.size(initial.get("discount", ()))
        wanted: dict[str, tuple[int, ...]] = {
            "w": (np.size(initial.get("eta", ())), arms + discounts),
            **dict.fromkeys(["tip", "limit", "stake", "r"], (arms + discounts,)),
        }
        for name, shape in wanted.items():
            if "discount" in initial and np.shape(initial.get(name, ())) != shape:
                raise ValueError(
                    f"{type(self).__name__}.setup gives sizes that do not fit together: "
                    f"for its rates and discounts, {name!r} needs the shape {shape}."
                )
        return initial

    @staticmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        """Play in proportion to the stakes. Query by attention, and a little by p."""
        for e, i in enumerate(s.tip):
            s.limit[e] = s.caution * s.a[i]
        fill(s.stake, 0.0)
        for j, eta in enumerate(s.eta):
            for e in range(s.tip.size):
                s.stake[e] += vector_min(eta, s.limit[e]) * s.w[j, e]
        fill(p, 0.0)
        for e, i in enumerate(s.tip):
            p[i] += s.stake[e]
        normalise(p)
        for i in range(p.size):
            q[i] = 2 / 3 * s.a[i] + p[i] / 3
        copy(p, s.p)

    @staticmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        """Settle the bets and pay the income. Then move the attention and the tips."""
        fill(s.r, 0.0)
        for B, g in zip(seen, rewards):
            refuse_unless_in_range(s, g)
            weighted, p_B = (g - 0.5) / q[B], s.p[B]
            for e in range(s.tip.size):
                s.r[e] += weighted * ((s.tip[e] == B) - p_B)
        tax = 1 / (t + 1)
        income = tax / s.w.size
        for j, eta in enumerate(s.eta):
            for e in range(s.tip.size):
                bet = vector_min(eta, s.limit[e])
                s.w[j, e] = (1 - tax) * s.w[j, e] * (1 + bet * s.r[e]) + income
        _attend(s.p, s.a)
        for n in range(seen.size):
            if is_first_look(s, seen, n):
                _revise_tips(s, seen[n], reading(s, seen, rewards, n))


@kernel
def _attend(p: Floats, a: Floats) -> None:
    """Half of the attention goes to all arms alike, and half to the contenders."""
    for i in range(p.size):
        a[i] = p[i] * (1 - p[i])
    normalise(a)
    for i in range(p.size):
        a[i] = 0.5 / p.size + 0.5 * a[i]


@kernel
def _revise_tips(s: State, B: int, g: float) -> None:
    """A greedy tipster keeps its arm until another has a better average."""
    k = s.p.size
    for d, discount in enumerate(s.discount):
        mean, i = s.mean[d], s.tip[k + d]
        to_beat = mean[i]
        s.visits[d, B] = discount * s.visits[d, B] + 1
        mean[B] += (g - mean[B]) / s.visits[d, B]
        if mean[B] > to_beat:
            i = B
        elif mean[i] < to_beat:  # its own arm has fallen
            best = largest(mean)
            while mean[i] < best:
                i = (i + 1) % k
        s.tip[k + d] = i
