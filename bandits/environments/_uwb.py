"""The ultra-wide band channels of Avner, Mannor & Shamir's section 6."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _checks
from .._engine import state
from .._engine.draws import uniform
from .._engine.numerics import Floats, State, Stream, kernel, strict_kernel
from ._base import Environment

TOP = 6.0  # the paper's rewards lie in [0, 6]


@kernel
def between(low: float, high: float, rng: Stream) -> float:
    return low + (high - low) * uniform(rng)


@kernel
def stay(mean: float, rng: Stream) -> int:
    """An exponential waiting time, rounded up to whole rounds."""
    return 1 + int(-mean * math.log(1 - uniform(rng)))


@kernel
def truncated_normal(centre: float, deviation: float, rng: Stream) -> float:
    while True:
        radius = math.sqrt(-2 * math.log(1 - uniform(rng)))
        x = centre + deviation * radius * math.cos(2 * math.pi * uniform(rng))
        if 0 <= x <= TOP:
            return x


@strict_kernel
def truncated_mean(centre: float, deviation: float) -> float:
    """The mean of `truncated_normal`."""
    low = -centre / deviation
    high = (TOP - centre) / deviation
    mass = (math.erf(high / math.sqrt(2)) - math.erf(low / math.sqrt(2))) / 2
    fall = (math.exp(-low * low / 2) - math.exp(-high * high / 2)) / math.sqrt(2 * math.pi)
    return centre + deviation * fall / mass


@kernel
def redraw_good(s: State) -> None:
    s.good[0] = int(uniform(s.good_rng) * s.poor_until.size)
    s.good_until[0] += stay(s.good_stay, s.good_rng)
    s.good_law[0] = between(3.0, TOP, s.good_rng)
    s.good_law[1] = between(0.2, 1.0, s.good_rng)
    s.good_mean[0] = truncated_mean(s.good_law[0], s.good_law[1])


@dataclass(frozen=True)
class UWB(Environment, _checks.Checked):
    """One good channel, which moves, among poor and erratic ones.

    The paper's rewards lie in [0, 6]; these are the same divided by 6. Give a policy
    ``reward_scale=6`` to feed it the paper's. In the paper's units:

    - The good channel is Gaussian, truncated to [0, 6], with centre U(3, 6) and
      deviation U(0.2, 1). Its identity (any channel) and its law are redrawn at
      exponential times.
    - A poor channel alternates, at exponential times, between a uniform law on
      (0, U(0, 6)) and a truncated Gaussian with centre U(0, 3) and deviation U(0.2, 1).

    The paper fixes only [0, 6], U(3, 6) and the families of laws; the rest is our
    choice. Every replicate is a new realisation. A channel's mean is that of its present
    law. To repeat one realisation, use ``Table(UWB().sample(horizon, seed))``.

    State: ``good[0]``, the good channel, which round 1 draws; and the numbers
    ``good_stay`` and ``poor_stay``.

    Args:
        arms: The number of channels.
        good_stay: The mean number of rounds between redraws of the good channel.
        poor_stay: The same for each poor channel's law.

    Example:
        >>> UWB(arms=4).sample(horizon=100).shape
        (100, 4)
    """

    arms: int = 10
    good_stay: float = 2000.0
    poor_stay: float = 200.0

    _draws_ahead = True
    _private = (
        *("good", "good_law", "good_mean", "poor_level", "poor_deviation", "poor_mean"),
        *("good_rng", "good_until", "poor_gaussian", "poor_until", "law_draw", "law_mean"),
    )

    def setup(self, horizon: int, rng: np.random.Generator) -> dict[str, Any]:
        return {
            "good_stay": self.good_stay,
            "poor_stay": self.poor_stay,
            "good_rng": rng.integers(2**64, size=1, dtype=np.uint64),
            "good": np.zeros(1, np.int64),
            "good_until": np.zeros(1, np.int64),
            "good_law": np.zeros(2),
            "poor_gaussian": rng.random(self.arms) < 0.5,
            "poor_until": np.zeros(self.arms, np.int64),
            "poor_level": np.zeros(self.arms),
            "poor_deviation": np.zeros(self.arms),
            "good_mean": np.zeros(1),
            "poor_mean": np.zeros(self.arms),
            "law_draw": np.zeros(self.arms),  # this round's draws
            "law_mean": np.zeros(self.arms),  # and their means
        }

    @staticmethod
    def fill_means(s: State, t: int, mean: Floats, rng: Stream) -> None:
        if t > s.good_until[0]:
            redraw_good(s)
        for j in range(mean.size):
            if t > s.poor_until[j]:
                s.poor_until[j] += stay(s.poor_stay, rng)
                s.poor_gaussian[j] = not s.poor_gaussian[j]
                s.poor_level[j] = between(0.0, 3.0 if s.poor_gaussian[j] else TOP, rng)
                s.poor_deviation[j] = between(0.2, 1.0, rng)
                if s.poor_gaussian[j]:
                    s.poor_mean[j] = truncated_mean(s.poor_level[j], s.poor_deviation[j])
                else:
                    s.poor_mean[j] = s.poor_level[j] / 2
            if j == s.good[0]:
                value = truncated_normal(s.good_law[0], s.good_law[1], rng)
            elif s.poor_gaussian[j]:
                value = truncated_normal(s.poor_level[j], s.poor_deviation[j], rng)
            else:
                value = between(0.0, s.poor_level[j], rng)
            s.law_draw[j] = value / TOP
            law_mean = s.good_mean[0] if j == s.good[0] else s.poor_mean[j]
            mean[j] = s.law_mean[j] = law_mean / TOP

    @staticmethod
    def reward(s: State, t: int, arm: int, mean: float, u: float) -> float:
        value, law_mean = s.law_draw[arm], s.law_mean[arm]
        # A subclass may have changed the mean. The draw then moves towards 0 or 1 with it.
        if mean < law_mean:
            return value * mean / law_mean
        if mean > law_mean:
            return 1 - (1 - value) * (1 - mean) / (1 - law_mean)
        return value

    def good_channels(
        self, horizon: int, seed: int = 0, replicate: int = 0
    ) -> dict[int, int]:
        """Map each round in which the good channel is drawn to the channel drawn."""
        T = _checks.horizon(horizon)
        s = state.for_environment(self, T, seed, replicate)
        drawn = {}
        while (t := int(s.good_until[0]) + 1) <= T:
            redraw_good(s)
            drawn[t] = int(s.good[0])
        return drawn
