"""Bernoulli arms whose means jump or drift. Each replicate draws its own."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _checks
from .._engine.numerics import Floats, State, Stream
from ._base import Environment
from ._stochastic import Segments, segments

_FASTEST = 0.1  # a mean that moves further in one round jumps, and does not drift


@dataclass(frozen=True)
class RandomChanges(Segments):
    """Bernoulli arms whose means are all drawn afresh at random rounds.

    Every mean is uniform on [0, 1], so a change may leave the same arm best. The changes
    fall at distinct rounds, and at the same fractions of any horizon, up to rounding.

    Args:
        arms: The number of arms.
        changes: How often the means change. There are S = changes + 1 segments.

    Example:
        >>> means = RandomChanges(arms=3, changes=4).sample(1000, expected=True)
        >>> len(np.unique(means, axis=0))
        5
    """

    arms: int
    changes: int

    def __post_init__(self) -> None:
        super().__post_init__()
        most = _checks.MAX_BYTES // (8 * self.arms) - 1
        _checks.assign(self, changes=_checks.whole("changes", self.changes, 0, most))

    def setup(self, horizon: int, rng: np.random.Generator) -> dict[str, Any]:
        if horizon <= self.changes:
            wanted = f"more rounds than the {self.changes} changes"
            raise _checks.refusal("horizon", horizon, wanted)
        means = rng.random((self.changes + 1, self.arms))
        # Each segment gets one round, and a random share of those that are left.
        spare = np.sort(rng.random(self.changes)) * (horizon - self.changes)
        return segments(means, spare // 1 + np.arange(1, self.changes + 1))


@dataclass(frozen=True)
class Drifting(Environment, _checks.Checked):
    """Bernoulli arms whose means glide up and down between 0 and 1.

    Each mean starts at a uniform place, in a random direction. It moves by
    budget/(T − 1) a round, and turns back at 0 and at 1.

    State: ``drift_speed``, and each arm's ``drift_start`` on its lap of length 2.

    Args:
        arms: The number of arms.
        budget: The total variation: the sum, over the rounds, of the largest change of
            any mean. Only a round in which every arm turns spends less than its share.

    Example:
        >>> means = Drifting(arms=3, budget=2).sample(1000, expected=True)
        >>> round(float(abs(np.diff(means, axis=0)).max(axis=1).sum()), 9)
        2.0
    """

    arms: int
    budget: float

    def setup(self, horizon: int, rng: np.random.Generator) -> dict[str, Any]:
        speed = self.budget / (horizon - 1) if horizon > 1 else 0.0
        if speed > _FASTEST:
            raise ValueError(
                f"budget={self.budget:g} in {horizon} rounds would move a mean by more than "
                f"{_FASTEST} a round: give a smaller budget or a longer horizon."
            )
        return {"drift_speed": speed, "drift_start": 2 * rng.random(self.arms)}

    @staticmethod
    def fill_means(s: State, t: int, mean: Floats, rng: Stream) -> None:
        travelled = s.drift_speed * (t - 1) % 2  # down from 1 to 0 and back is a lap of 2
        for j in range(mean.size):
            mean[j] = abs(abs(s.drift_start[j] + travelled - 2) - 1)
