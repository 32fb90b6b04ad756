"""Independent arms whose means are constant, or constant in stretches."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._engine.draws import beta
from .._engine.numerics import Floats, State, Stream, copy
from ._base import Environment

_ANOTHER_TABLE = (
    "`setup` replaces 'table', from which the parent's `fill_means` takes one row of means "
    "for each stretch of rounds: keep its shape, or give yours another name."
)


class Segments(Environment, _checks.Checked):
    """Bernoulli arms with one row of means for each stretch of rounds."""

    _per_arm = ("table",)
    _private = ("switches", "segment", "rng")

    @staticmethod
    def fill_means(s: State, t: int, mean: Floats, rng: Stream) -> Any:
        n = max(s.segment[0], 1)  # round t lies between switches n − 1 and n
        while t > s.switches[n]:
            n += 1
        while n > 1 and t <= s.switches[n - 1]:  # a subclass may keep its own clock
            n -= 1
        # A user's kernel may have changed the means, or the table, since the last round.
        if n != s.segment[0] or not s._own_kernels:
            if len(s.table) != s.switches.size - 1:
                raise ValueError(_ANOTHER_TABLE)
            copy(s.table[n - 1], mean)
            s.segment[0] = n
        return t < s.switches[n]  # whether the next round is like this one


def segments(table: ArrayLike, switches: ArrayLike = ()) -> dict[str, Any]:
    """The state of `Segments`. Row n+1 of `table` takes over after round `switches[n]`."""
    return {
        "table": np.array(table, dtype=float, ndmin=2),
        "switches": np.array([0, *np.asarray(switches), 2**62], dtype=np.int64),
        "segment": np.zeros(1, np.int64),
    }


def arranged(values: Floats, shuffle: bool, rng: np.random.Generator) -> Floats:
    """One value an arm: as given, or with `shuffle` in this replicate's own order."""
    return rng.permutation(values) if shuffle else values


@dataclass(frozen=True, eq=False)
class _Arms(Segments):
    means: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.assign(self, arms=self.means.shape[-1])


@dataclass(frozen=True, eq=False)
class _Shuffled(_Arms):
    shuffle: bool = field(default=False, kw_only=True)


@dataclass(frozen=True, eq=False)
class Bernoulli(_Shuffled):
    """Independent rewards of 0 or 1, with one mean an arm.

    State: ``table``, whose one row holds the means.

    Args:
        means: Each arm's mean.
        shuffle: Give each replicate its own random order of arms, so that no learner
            gains by the way it breaks ties. Results for each arm are then by place, and so
            are the arms in a subclass's kernels: only `means` is reordered.

    Example:
        >>> Bernoulli([1.0, 0.0]).sample(horizon=2)
        array([[1., 0.],
               [1., 0.]])
    """

    def setup(self, horizon: int, rng: np.random.Generator) -> dict[str, Any]:
        return segments(arranged(self.means, self.shuffle, rng))


@dataclass(frozen=True, eq=False)
class Beta(_Shuffled):
    """Independent rewards between 0 and 1, with one mean an arm.

    An arm with mean m draws from Beta(c·m, c·(1 − m)), whose variance is
    m(1 − m)/(c + 1). A mean of 0 or 1 is paid exactly.

    State: ``table`` and ``concentration``.

    Args:
        means: Each arm's mean.
        concentration: The number c. The larger it is, the less noise there is.
        shuffle: As for `Bernoulli`.
    """

    concentration: float

    def setup(self, horizon: int, rng: np.random.Generator) -> dict[str, Any]:
        stream = np.zeros(1, np.uint64)
        means = arranged(self.means, self.shuffle, rng)
        return {**segments(means), "concentration": self.concentration, "rng": stream}

    @staticmethod
    def reward(s: State, t: int, arm: int, mean: float, u: float) -> float:
        if mean == 0 or mean == 1:
            return mean
        s.rng[0] = np.uint64(u * 2.0**53)  # the same round and arm give the same draws
        return beta(s.rng, s.concentration * mean, s.concentration * (1 - mean))


@dataclass(frozen=True, eq=False)
class Corrupted(_Shuffled):
    """Bernoulli arms whose best one an oblivious adversary hides for as long as it can.

    From round 1, every best arm pays 0 and every other arm pays 1. A round costs the
    largest change of any mean. What is left of `budget` after the last such round moves
    the next round's means part of the way, so that the rounds' costs add up to the budget.
    From then on the arms have their own `means`.

    All regrets are measured on the corrupted means, which are what the learner is paid.
    Pseudo-regret on the clean means differs by at most twice the budget. To get it,
    record ``played`` and weight the counts by the gaps. `shuffle` is as for `Bernoulli`.
    """

    budget: float

    def setup(self, horizon: int, rng: np.random.Generator) -> dict[str, Any]:
        means = arranged(self.means, self.shuffle, rng)
        corrupted = np.where(means < means.max(), 1.0, 0.0)
        cost = float(np.abs(corrupted - means).max())  # of one round
        affordable = min(self.budget / cost, horizon) if cost else 0
        rounds, fraction = divmod(affordable, 1)
        partly = means + fraction * (corrupted - means)
        return segments([corrupted, partly, means], [rounds, rounds + 1])


@dataclass(frozen=True)
class GoodSet(Segments):
    """The setting of Avner, Mannor & Shamir's Theorem 2.

    The first `good` arms are Bernoulli with mean (1 + gap)/2, the rest (1 − gap)/2.
    `shuffle` is as for `Bernoulli`.

    Example:
        >>> GoodSet(arms=3, gap=0.2).sample(horizon=1, expected=True)
        array([[0.6, 0.4, 0.4]])
    """

    arms: int
    gap: float
    good: int = 1
    shuffle: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.assign(self, good=_checks.whole("good", self.good, 1, self.arms - 1))

    def setup(self, horizon: int, rng: np.random.Generator) -> dict[str, Any]:
        is_good = np.arange(self.arms) < self.good
        means = (1 - self.gap) / 2 + self.gap * is_good
        return segments(arranged(means, self.shuffle, rng))


@dataclass(frozen=True, eq=False)
class Piecewise(_Shuffled):
    """Bernoulli arms whose means switch at given rounds.

    Args:
        means: A segments × arms table.
        switches: The last round of each segment but the final one. By default the
            segments share the horizon equally.
        shuffle: As for `Bernoulli`. One order serves all the segments.

    Example:
        >>> Piecewise([[1, 0], [0, 1]], switches=[2]).sample(horizon=3).tolist()
        [[1.0, 0.0], [1.0, 0.0], [0.0, 1.0]]
    """

    switches: Sequence[int] | None = None
    _rules = {"means": (_checks.rewards, 2)}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.switches is not None:
            given = np.ravel(self.switches).tolist()
            count = len(self.means) - 1
            rounds = [_checks.whole("switches", t, 1, _checks.MAX_ROUNDS) for t in given]
            if len(rounds) != count or np.any(np.diff(rounds) <= 0):
                wanted = f"{count} increasing rounds for {count + 1} rows of means"
                raise _checks.refusal("switches", self.switches, wanted)
            _checks.assign(self, switches=tuple(rounds))

    def setup(self, horizon: int, rng: np.random.Generator) -> dict[str, Any]:
        count = len(self.means)
        evenly = np.arange(1, count) * horizon // count
        by_arm = arranged(self.means.T, self.shuffle, rng)
        return segments(np.ascontiguousarray(by_arm.T), self.switches or evenly)
